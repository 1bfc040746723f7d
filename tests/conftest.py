import os
import subprocess
import tempfile
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits
from typer.testing import CliRunner

from allfolds.__main__ import app
from allfolds.numerics.compiled import NOTICE

pytest.register_assert_rewrite("support")
matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")
os.environ.pop("MAKEFLAGS", None)
# BLAS's threads spin while they wait for each other, so beside other tests a small QR takes many
# times as long. The variable reaches the processes that this one starts.
threadpool_limits(1, "blas")
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# So that what a test prints does not depend on what is cached.
NOTICE.is_due = False


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run the command line in an empty folder. An uncaught exception fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    from matplotlib import pyplot as plt

    plt.close("all")


@pytest.fixture
def slurm():
    """The prefix that runs a command beside a private one-node Slurm."""
    script = str(Path(__file__).parent / "support/local-slurm.sh")
    # Unix sockets need a short path.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)  # noqa: PTH101
        prefix = ["env", f"SLURM_DIR={folder}/slurm", script]
        subprocess.run([*prefix, "start"], check=True)
        try:
            yield [*prefix, "run"]
        finally:
            subprocess.run([*prefix, "stop"], check=True)
