"""The workflow's own costs in a large sweep."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import ROOT, peak_megabytes

from allfolds.pipeline.jobs import aggregate_study
from allfolds.pipeline.packs import Arrays, Entry, writing_pack
from allfolds.pipeline.planning.project import Project
from timing.clock import Clock
from timing.measurement import Measurement

ROWS = 1_000_000


def config(replicates: int, **more: Any) -> dict[str, Any]:
    study = {
        "name": "large",
        "hypotheses": [
            {"name": "zero", "family": "normal", "mean": 0, "sd": 1},
            {"name": "shifted", "family": "normal_mean", "sd": 1, "prior_sd": 1},
        ],
        "truths": ["zero"],
        "sizes": [10],
        "replicates": replicates,
        "write_data": False,
        "write_curves": False,
    }
    return {"results_dir": "results", "comparisons": [], "studies": [study | more]}


def planning(case: str, clock: Clock) -> Iterator[Measurement]:
    """A dry run of a sweep in which every job has a setting of its own."""
    sweep = [
        {"name": "effect", "set": ["truths.zero.mean"], "values": list(range(100))},
        {"name": "width", "set": ["hypotheses.shifted.prior_sd"], "values": list(range(1, 99))},
    ]
    Path("sweep.yaml").write_text(json.dumps(config(1, sweep=sweep) | {"job_seconds": 1e-6}))
    command = [sys.executable, "-m", "snakemake", "studies", "--dry-run", "--quiet", "rules"]
    command += ["--snakefile", str(ROOT / "Snakefile"), "--configfile", "sweep.yaml"]
    run = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    printed = run.stdout.read()
    _, status, usage = os.wait4(run.pid, 0)
    if status:
        raise RuntimeError(printed)
    jobs = int(re.findall(r"^total +(\d+)", printed, re.MULTILINE)[0])
    seconds = usage.ru_utime + usage.ru_stime
    yield Measurement("dry run", seconds, d=jobs, megabytes=usage.ru_maxrss / 1000)


def random_scores(count: int, rng: np.random.Generator) -> Arrays:
    names = "log_evidence", "loo", "elpd_loo_se", "log_evidence_mcse", "loo_mcse"
    return {name: rng.normal(size=count) for name in names} | {"converged": np.ones(count, bool)}


def aggregating(case: str, clock: Clock) -> Iterator[Measurement]:
    """The jobs' files are filled with random scores, since only their gathering is measured."""
    rng = np.random.default_rng(0)
    project = Project(config(ROWS // 2))
    for job in project.studies["large"].jobs.values():
        with writing_pack(job, project.results) as pack:
            for each in job.ranges:
                replicates = range(each.start, each.stop)
                if job.scores:
                    pack.add(each.key, "scores", replicates, random_scores(len(replicates), rng))
                pack.entries.append(Entry(range=each, read={}, failures={}))
    job = project.tables["studies/large"][0]
    timing = clock.once(partial(aggregate_study.run, job, project.results))
    yield Measurement("aggregation", timing.seconds, d=ROWS, megabytes=peak_megabytes())
