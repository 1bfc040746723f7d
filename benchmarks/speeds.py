"""Measure every speed that the README and the docs give, and write their tables.

Each measurement goes to speeds.csv as soon as it is made. The tables, and the two files that the
paper draws, are then written from that file. benchmarks/README.md says how to install the peers.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import pandas as pd
from timing import measurement, pages, paper
from timing.cases import Job, jobs
from timing.launch import CAP, Launcher, check_out_release

HAS_RSTANARM = ["-e", 'for (name in c("rstanarm", "bridgesampling", "betareg")) find.package(name)']
HAS_PYMC = ["-c", "from importlib.metadata import version; version('pymc'); version('nutpie')"]


def existing(text: str) -> Path:
    """Links are kept, since a virtual environment's Python is one."""
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {text}")
    return Path(text).absolute()


def parse_arguments() -> argparse.Namespace:
    names = list(dict.fromkeys(job.case for job in jobs()))
    runners = sorted({job.runner for job in jobs()})
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Cases: {', '.join(names)}.")
    add = parser.add_argument
    add("names", nargs="*", metavar="CASE", help="measure only these, and keep the other rows")
    add("--write", action="store_true", help="measure nothing, and only write the tables")
    add("--jobs", type=int, default=1, help="processes at a time (default: 1)")
    add("--runner", action="append", choices=runners, help="measure only its times; repeatable")
    add("--cap", type=float, default=CAP, help=f"stop a run after these CPU seconds ({CAP})")
    add("--rscript", type=existing, help="an Rscript with rstanarm (default: that on the PATH)")
    add("--pymc-python", type=existing, help="a Python with PyMC and nutpie (default: the PATH's)")
    add("--roaches", type=existing, help="rstanarm's table of roaches, as CSV")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in names]:
        parser.error(f"no case is named {', '.join(unknown)}. --help lists them")
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    return arguments


def on_path(program: str, check: list[str]) -> Path | None:
    """The program on the PATH, if it passes a check that it has the packages."""
    found = shutil.which(program)
    if found and subprocess.run([found, *check], capture_output=True).returncode == 0:
        return Path(found).absolute()
    return None


def chosen_jobs(arguments: argparse.Namespace, launcher: Launcher) -> list[Job]:
    chosen = []
    for job in jobs():
        if arguments.names and job.case not in arguments.names:
            continue
        if arguments.runner and job.runner not in arguments.runner:
            continue
        if reason := launcher.lacks(job):
            print(f"{job.case}, {job.runner}: left out: {reason}")
        else:
            chosen.append(job)
    return chosen


def without(table: pd.DataFrame, job: Job) -> pd.DataFrame:
    return table[(table["case"] != job.case) | (table["runner"] != job.runner)]


def in_order(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of today's jobs, in the order of the jobs."""
    keys = pd.DataFrame([(job.case, job.runner) for job in jobs()], columns=["case", "runner"])
    return keys.merge(table)


def measure(arguments: argparse.Namespace, launcher: Launcher) -> bool:
    """Whether every job ran without an error. A whole run keeps no row of an earlier one."""
    table = measurement.read()
    if not (arguments.names or arguments.runner):
        table = table[:0]
    succeeded = True
    pool = ThreadPoolExecutor(arguments.jobs)
    try:
        running = {pool.submit(launcher.run, job): job for job in chosen_jobs(arguments, launcher)}
        for finished in as_completed(running):
            rows = finished.result()
            for row in rows.itertuples():
                print(f"{row.case}, {row.runner}, {row.task}: {row.seconds:.3g} s, {row.status}")
            succeeded &= "failed" not in set(rows["status"])
            table = in_order(pd.concat([without(table, running[finished]), rows]))
            measurement.save(table)
    finally:
        pool.shutdown(cancel_futures=True)
    return succeeded


def main() -> int:
    arguments = parse_arguments()
    sys.stdout.reconfigure(line_buffering=True)
    succeeded = True
    if not arguments.write:
        with tempfile.TemporaryDirectory() as folder:
            launcher = Launcher(
                rscript=arguments.rscript or on_path("Rscript", HAS_RSTANARM),
                pymc_python=arguments.pymc_python or on_path("python", HAS_PYMC),
                roaches=arguments.roaches,
                release=check_out_release(Path(folder)),
                cap=arguments.cap,
            )
            succeeded = measure(arguments, launcher)
    table = measurement.read()
    for path, text in (pages.written(table) | paper.written(table)).items():
        path.write_text(text)
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
