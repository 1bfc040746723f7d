"""Copies of the library share their machine code, as long as their kernels are the same."""

import os
import shutil
import subprocess
import sys

from support import ROOT

SCRIPT = """
from allfolds.numerics.simd import aligned
aligned(1, 16)
print(aligned.stats.cache_hits.total())
"""


def test_a_copy_elsewhere_compiles_only_after_an_edit(tmp_path):
    def is_cached(sources):
        own = {"PYTHONPATH": str(sources), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return int(subprocess.check_output([sys.executable, "-c", SCRIPT], env=os.environ | own))

    copy = shutil.copytree(ROOT / "src", tmp_path / "src")
    assert not is_cached(ROOT / "src")
    assert is_cached(copy)
    with (copy / "allfolds/numerics/simd.py").open("a") as file:
        file.write("EDITED = True\n")
    assert not is_cached(copy)
