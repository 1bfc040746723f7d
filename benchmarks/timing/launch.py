"""Runs each job in a process of its own, on one core."""

import os
import platform
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from timing import measurement
from timing.cases import RELEASE, Job
from timing.measurement import Measurement

ROOT = Path(__file__).parents[2]
#: The CPU seconds after which a run is stopped.
RELEASE_CAP = 60
CAP = 600
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


@dataclass(frozen=True)
class Launcher:
    """What the jobs need from this machine. What is absent is None."""

    rscript: Path | None
    pymc_python: Path | None
    roaches: Path | None
    #: The folder from which the release is imported.
    release: Path | None
    cap: float

    def lacks(self, job: Job) -> str | None:
        """Why a job cannot run here."""
        if job.runner == "rstanarm" and not self.rscript:
            return "no Rscript with rstanarm (--rscript)"
        if job.needs_pymc and not self.pymc_python:
            return "no Python with PyMC and nutpie (--pymc-python)"
        if job.runner == "release" and not self.release:
            return f"git does not have commit {RELEASE}"
        if job.case == "roaches" and not self.roaches:
            return "no table of roaches (--roaches)"
        return None

    def run(self, job: Job) -> pd.DataFrame:
        """The job's rows of speeds.csv. If it fails, its output goes to standard error."""
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "measurements.csv")
            process = subprocess.run(
                self._command(job, output),
                cwd=folder,
                env=self._environment(job, Path(folder)),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            if process.returncode:
                print(process.stdout, file=sys.stderr)
                failure = Measurement("job", None, "failed")
                measurement.as_table([failure]).to_csv(output, index=False)
            rows = measurement.read(output)
        commit = RELEASE if job.runner == "release" else git("rev-parse", "--short", "HEAD")
        return rows.assign(case=job.case, runner=job.runner, commit=commit, processor=processor())

    def _command(self, job: Job, output: Path) -> list[str]:
        if job.runner == "rstanarm":
            script = ROOT / "benchmarks/timing/work" / job.function
            return list(map(str, [self.rscript, script, job.case, ROOT / "resources", output]))
        python = self.pymc_python if job.needs_pymc else sys.executable
        cap = min(self.cap, RELEASE_CAP) if job.runner == "release" else self.cap
        return list(map(str, [python, "-m", "timing.worker", job.function, job.case, cap, output]))

    def _environment(self, job: Job, folder: Path) -> dict[str, str]:
        library = self.release if job.runner == "release" else ROOT / "src"
        paths = [library, ROOT / "benchmarks", ROOT / "tests"]
        environment = os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
        if self.roaches:
            environment["ROACHES_CSV"] = str(self.roaches)
        if job.empty_numba_cache:
            environment["NUMBA_CACHE_DIR"] = str(folder / "numba")
        if job.empty_pytensor_cache:
            environment["PYTENSOR_FLAGS"] = f"base_compiledir={folder / 'pytensor'}"
        return environment


def git(*arguments: str) -> str | None:
    """What git prints, or None if it fails."""
    process = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True)
    return None if process.returncode else process.stdout.strip()


def check_out_release(folder: Path) -> Path | None:
    archive = folder / "release.tar"
    if git("archive", "--output", str(archive), RELEASE, "src") is None:
        return None
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
    return folder / "src"


def processor() -> str:
    description = Path("/proc/cpuinfo").read_text()
    name = description.partition("model name")[2].partition("\n")[0].strip("\t :")
    vectors = " with AVX-512" if "avx512f" in description else ""
    return (name or platform.machine()) + vectors
