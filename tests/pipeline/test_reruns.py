"""What reruns, and what stays as it was, on the real workflow."""

import copy
import json
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT
from support.workflows import SHIFTED, WIDTHS, ZERO, Workflow, study

from allfolds import InputError
from allfolds.pipeline.commands import project_of
from allfolds.pipeline.jobs import build_paper
from allfolds.pipeline.paper.plan import Paper
from allfolds.pipeline.paper.reference import departures, write_reference
from allfolds.pipeline.usage import remove, unused

KEYS = ["truth", "d", "width", "replicate", "hypothesis"]
LEAN = {"write_data": False, "write_curves": False}
NOTEBOOK = """
from allfolds.pipeline.paper.section import Section
section = Section(studies=["shift"], comparisons=["c"])
section.value("d", section.comparison("c").d)
section.claim("large", section.study("shift").config["replicates"] > 100)
"""
one_build = pytest.mark.xdist_group("reruns")


def test_a_growing_config_computes_only_what_is_new_and_a_shrinking_one_nothing(tmp_path):
    flow, other = Workflow(tmp_path), study("other", **LEAN)
    first = study(sweep=[WIDTHS])
    flow.configure(first, other).run_here()
    earlier, numbers = flow.table("replicates.parquet"), flow.numbers()
    untouched = (tmp_path / "results/studies/other/selection.csv").stat().st_mtime_ns
    # Two truths and two sizes; "zero" is scored once for both widths.
    assert flow.replicates_scored() == 2 * 2 * 30 * (3 + 2)

    grown = study(
        hypotheses=[ZERO | {"name": "wide", "sd": 2}, ZERO, SHIFTED],
        sizes=[5, 8, 12],
        replicates=45,
        sweep=[WIDTHS | {"values": [1, 3, 10]}],
        write_data=False,
    )
    assert flow.configure(grown, other).run_here()["aggregate_study"] == 1
    assert flow.replicates_scored() == 2 * 3 * 45 * 5 + 2 * 2 * 30 * 2
    later = earlier[KEYS].merge(flow.table("replicates.parquet"))
    assert later[["log_evidence", "loo"]].equals(earlier[["log_evidence", "loo"]])

    # Snakemake has no records of these files, yet the larger tables are not taken for fresh.
    assert not {"simulate_data", "score_replicates"} & set(flow.configure(first).run())
    assert flow.numbers() == numbers
    assert (tmp_path / "results/studies/other/selection.csv").stat().st_mtime_ns == untouched

    data = flow.table("data.parquet").set_index(["truth", "replicate", "row"])
    assert data.query("width == 1")["y"].equals(data.query("width == 10")["y"])
    assert data.query("d == 5")["y"].equals(data.query("d == 12 and row <= 5")["y"])
    record = json.loads((tmp_path / "results/studies/shift/provenance.json").read_text())
    assert (record["format_version"], record["seed"]) == (1, 1)
    assert record["config"]["hypotheses"][1]["prior_mean"] == 0
    assert record["dependencies"]["pandas"] == pd.__version__


def test_numbers_do_not_depend_on_batches_or_the_order_of_the_config(tmp_path):
    line = {
        "name": "line",
        "family": "linear_regression",
        "formula": "x",
        "prior_sd": 1,
        "noise_sd": 1,
    }
    shared = {
        "covariates": {
            "x": {"distribution": "normal"},
            "site": {"distribution": "blocks", "size": 2},
        },
        "group": "site",
        "criteria": ["scale", {"k_fold": [2]}],
        "test_size": 3,
        "replicates": 7,
        "method": "sampled",
        "tolerance": 0.1,
    }
    one = Workflow(tmp_path / "one")
    one.configure(study(hypotheses=[ZERO, line], truths=["zero", "line"], **shared)).run_here()
    two = Workflow(tmp_path / "two")
    turned = study(hypotheses=[line, ZERO], truths=["line", "zero"], sizes=[12, 5], **shared)
    assert two.configure(turned, job_seconds=0.004).run_here()["score_replicates"] > 2
    assert one.numbers() == two.numbers()
    assert one.table("loss.csv")["loss"].between(2, 20).all()
    assert one.table("curves.parquet")["mcse"].max() > 0


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A clone with a study, a comparison and a tiny paper. Its configs differ in YAML 1.1."""
    flow = Workflow(tmp_path_factory.mktemp("original"), copy=True)
    own = {"name": "own", "family": "python", "object": "model.py:model"}
    files = {
        "model.py": "import allfolds as af\nfrom helper import SD\nmodel = af.Normal(0, SD)\n",
        "paper/manuscript.typ": '#import "generated.typ": *\n#claim("one.large")[#n("one.d")]',
        "paper/notebooks/one.py": NOTEBOOK,
        "paper/described-config.txt": "0 studies shift",
        "helper.py": "SD = 2\n",
        "t.csv": "y\n1\n2\n",
        "c.yaml": json.dumps({"data": "t.csv", "outcome": "y", "hypotheses": [ZERO, own]}),
        "config/config.yaml": "seed: 0123\n",
        "mine.yaml": f"""
            comparisons: [c.yaml]
            studies:
              - name: shift
                hypotheses:
                  - {{name: no, family: normal, mean: 0, sd: 1}}
                  - {SHIFTED}
                  - {own}
                truths: [no, shifted]
                sizes: [5, 010]
                replicates: 30
                sweep: [{{name: width, set: [hypotheses.shifted.prior_sd], values: [1e3]}}]
                write_curves: false
        """,
    }
    for notebook in flow.folder.glob("paper/notebooks/*.py"):
        notebook.unlink()
    for name, text in files.items():
        (flow.folder / name).write_text(text)
    flow.run("all")
    return flow


@pytest.fixture
def moved(original, tmp_path):
    """That clone in another place, with its dates and Snakemake's records."""
    flow = copy.copy(original)
    flow.folder = shutil.copytree(original.folder, tmp_path / "moved with spaces")
    return flow


@one_build
def test_configs_are_read_as_the_command_reads_them(original):
    record = json.loads((original.folder / "results/studies/shift/provenance.json").read_text())
    assert record["seed"] == 123
    rows = original.table("replicates.parquet")
    assert set(rows["truth"]) == {"no", "shifted"}
    assert set(rows["d"]) == {5, 10}
    assert set(rows["width"]) == {1000.0}


@one_build
def test_results_copied_into_a_fresh_clone_rerun_nothing(moved):
    shutil.rmtree(moved.folder / ".snakemake")
    # The worst dates: each job's inputs, and all of the code, are later than its outputs.
    stages = ["**/figures/*", "**/*.parquet", "**/*.csv", "*/*/provenance.json", "work/**/*"]
    patterns = [*(f"results/{stage}" for stage in stages), "workflow/**/*", "src/**/*"]
    for step, pattern in enumerate(patterns):
        for path in moved.folder.glob(pattern):
            os.utime(path, (1e9 + 60 * step,) * 2)
    assert not moved.planned("all")
    shutil.rmtree(moved.folder / "results/work")
    moved.edit("paper/manuscript.typ", "\nOne more sentence.\n")
    assert moved.planned("all") == {"build_paper": 1}


@one_build
def test_a_forced_job_takes_those_downstream_with_it(moved):
    downstream = {"score_replicates", "aggregate_study", "export_table", "draw_study"}
    assert downstream <= set(moved.run("studies", "--dry-run", "--forcerun", "simulate_data"))


@one_build
def test_the_archive_holds_the_users_files(moved):
    subprocess.run(["git", "init", "--quiet"], cwd=moved.folder, check=True)
    moved.run("results", "--archive", "all.tar")
    with tarfile.open(moved.folder / "all.tar") as archive:
        assert {"model.py", "helper.py", "t.csv", "c.yaml"} <= set(archive.getnames())


@one_build
def test_edits_rerun_what_they_touch(moved):
    def files():
        found = (moved.folder / "results").rglob("*")
        return {path: path.stat().st_mtime_ns for path in found}

    def after_editing(path, text="3\n"):
        before = (moved.folder / path).read_bytes()
        moved.edit(path, text)
        planned = set(moved.planned("all"))
        (moved.folder / path).write_bytes(before)
        return planned

    untouched, paper = files(), {"run_notebook", "build_paper"}
    drawing = paper | {"draw_study", "draw_comparison"}
    assert after_editing("src/allfolds/plots/style.py") == drawing
    assert after_editing("t.csv") == paper | {"run_comparison", "draw_comparison"}
    scoring = drawing | {"score_replicates", "aggregate_study", "export_table", "run_comparison"}
    assert after_editing("src/allfolds/engines/blocks/linear.py") == scoring
    assert after_editing("src/allfolds/engines/blocks/linear.py", "# A typo.\n") == set()
    assert files() == untouched


@one_build
def test_a_new_figure_is_one_function_and_a_lost_table_is_made_again(moved):
    moved.edit("src/allfolds/pipeline/jobs/draw_study.py", "def extra(study): return curves(study)")
    moved.edit("paper/notebooks/one.py")
    (moved.folder / "results/comparisons/c/summary.csv").unlink()
    assert set(moved.planned("all")) == {
        "draw_study",
        "run_comparison",
        "draw_comparison",
        "run_notebook",
        "build_paper",
    }
    assert "results/studies/shift/figures/extra.png" in moved.output


@one_build
def test_an_edit_of_a_users_helper_rescores_only_that_hypothesis(moved):
    before, mine = moved.replicates_scored(), moved.folder / "mine.yaml"
    moved.edit("helper.py", "SD = 3.0\n")
    mine.write_text(
        mine.read_text().replace("write_curves", "write_data: false\n                write_curves")
    )
    ran = moved.run("results", "--omit-from", "draw_study", "draw_comparison")
    assert set(ran) == {"score_replicates", "aggregate_study", "run_comparison"}
    assert moved.replicates_scored() - before == 2 * 2 * 30
    assert not (moved.folder / "results/studies/shift/data.parquet").exists()
    summary = pd.read_csv(moved.folder / "results/comparisons/c/summary.csv")
    assert summary["log_evidence"][0] == pytest.approx(-4.3128794)


@pytest.fixture
def project(moved, monkeypatch):
    monkeypatch.chdir(moved.folder)
    return project_of([Path("mine.yaml")])


@one_build
def test_under_the_described_config_a_contradicted_sentence_fails_the_build(project, moved):
    assert (project.results / "paper.pdf").read_bytes().startswith(b"%PDF")
    job = Paper(project, moved.folder).manuscript.model_copy(update={"notebooks": {"one": True}})
    with pytest.raises(InputError, match=r"contradict the paper's text: one\.large"):
        build_paper.run(job, project.results)


@one_build
def test_verify_passes_on_the_same_results_and_fails_on_others(project, tmp_path):
    write_reference(project, kept := tmp_path / "reference")
    assert list(departures(project, kept)) == []
    summary = pd.read_csv(path := kept / "comparisons/c/summary.csv")
    summary.loc[0, "log_evidence"] += 0.001
    summary.to_csv(path, index=False)
    (kept / "studies/shift/selection.csv").unlink()
    missing, changed = departures(project, kept)
    assert "shift/selection.csv" in missing
    assert "c/summary.csv: log_evidence" in changed


@one_build
def test_clean_removes_what_the_config_made_and_nothing_else(project):
    spared = [project.results / "studies" / name for name in ("shift/notes.txt", "mine/loss.csv")]
    for path in spared:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    for files in unused(project, with_own=True).values():
        remove(files, project.results)
    assert {path for path in project.results.rglob("*") if path.is_file()} == set(spared)


@one_build
def test_a_removed_study_is_retired_by_a_real_run_and_pruning_reruns_nothing(moved, cli):
    os.chdir(moved.folder)
    Path("mine.yaml").write_text("comparisons: [c.yaml]\nstudies: []")
    # With no target, the paper would be out of date.
    assert not moved.run("--dry-run")
    assert Path("results/studies/shift").exists()
    assert not moved.run("--keep-going")
    assert "no longer lists studies/shift" in moved.output
    assert not Path("results/studies/shift").exists()
    assert "Removed" in cli("prune", "mine.yaml", "--yes").output
    assert not [*Path("results").rglob("shift")]
    assert not moved.run("--dry-run")


@pytest.mark.parametrize(
    ("stated", "wanted"),
    [({"studies": [study(**LEAN)]}, {"draw_study"}), ({}, {"draw_study", "build_paper"})],
)
def test_with_no_target_a_config_means_what_it_lists_or_else_the_paper(stated, wanted, tmp_path):
    flow = Workflow(tmp_path, copy=True)
    paper = {"studies": [study("other")], "comparisons": ["config/comparisons/pima.yaml"]}
    (tmp_path / "config/config.yaml").write_text(json.dumps(paper))
    (tmp_path / "mine.yaml").write_text(json.dumps(stated))
    planned = set(flow.run("--dry-run", "--config", "seed=2"))
    assert planned & {"draw_study", "build_paper"} == wanted
    assert ("run_comparison" in planned) == ("build_paper" in wanted)


def test_the_papers_results_are_safe_from_a_users_config(tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text(json.dumps({"studies": [study(**LEAN)]}))
    flow = Workflow(tmp_path)
    flow.configure(study(**LEAN)).run_here(tmp_path)
    with pytest.raises(InputError, match="would overwrite"):
        flow.configure(study(replicates=3)).run_here(tmp_path)
    assert flow.configure(study("mine", **LEAN)).run_here(tmp_path)["aggregate_study"] == 1


def test_a_bad_config_is_refused_before_any_job(tmp_path):
    flow = Workflow(tmp_path).configure(study(), study("bad", replicate=3))
    refused = flow.attempt("studies")
    assert refused.returncode
    assert "studies.bad: unknown key 'replicate'; did you mean 'replicates'?" in refused.stdout
    assert not (tmp_path / "results").exists()


def test_a_failing_replicate_stops_its_study_and_is_named(tmp_path):
    positive = ZERO | {"name": "positive", "transform": "log"}
    truths = [ZERO | {"name": "near", "mean": 3}]
    flow = Workflow(tmp_path).configure(
        study(hypotheses=[positive], truths=truths, replicates=300), seed=7
    )
    failed = flow.attempt("studies")
    assert failed.returncode
    assert "truth 'near', d = 5, hypothesis 'positive', replicate" in failed.stdout
    assert "seed 7" in failed.stdout
    assert not (tmp_path / "results/studies/shift/selection.csv").exists()


def test_a_repeated_key_is_refused(tmp_path):
    (tmp_path / "mine.yaml").write_text("seed: 1\nseed: 2\n")
    refused = Workflow(tmp_path).attempt("studies", "--dry-run")
    assert refused.returncode
    assert 'mine.yaml: line 2 is not valid YAML: found duplicate key "seed"' in refused.stdout


@pytest.mark.parametrize(("stated", "seconds"), [({}, 600), ({"job_seconds": 100}, 100)])
def test_a_dry_run_names_its_jobs_and_writes_nothing(stated, seconds, tmp_path):
    """A job's length is the user's, or else the profile's."""
    large = study(sizes=[5], replicates=4 * 10**8, **LEAN)
    flow = Workflow(tmp_path).configure(large, **stated)
    profile = "--profile", ROOT / "workflow/profiles/slurm"
    planned = flow.run("studies", "--dry-run", *profile, "--config", "seed=2")
    assert planned["simulate_data"] > 1
    # A full job asks for five minutes, and five times its length.
    assert max(
        map(int, re.findall(r"runtime=(\d+)", flow.output.partition("rule aggregate")[0]))
    ) == (pytest.approx(5 + seconds / 12, abs=1.1))
    first_job = flow.output.partition("rule simulate_data")[2]
    assert int(re.search(r"disk_mb=(\d+)", first_job)[1]) < 20_000
    assert re.search(r"truth=zero\S*, d=5, replicates=0-\d+", flow.output)
    assert not (tmp_path / "results").exists()


def test_use_as_a_module_with_a_prefix_and_the_report(tmp_path):
    flow = Workflow(tmp_path, has_snakefile=True)
    (tmp_path / "folds.yaml").write_text(json.dumps({"studies": [study(**LEAN)]}))
    page = (ROOT / "docs/cluster.md").read_text()
    snakefile = page.partition("```snakemake\n")[2].partition("```")[0]
    (tmp_path / "Snakefile").write_text(snakefile)
    flow.run("folds_studies")
    rows = pd.read_parquet(tmp_path / "folds/results/studies/shift/replicates.parquet")
    assert len(rows) == 2 * 2 * 30 * 2
    assert not (tmp_path / "results").exists()
    flow.run("folds_studies", "--report", "report.html")
    assert "Ties are shared equally" in (tmp_path / "report.html").read_text().replace("\\n", " ")
