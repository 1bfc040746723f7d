# %% [markdown]
# # Are the terms expensive and the sum cheap?
#
# The timings are committed tables from `benchmarks/`. They depend on the machine, so no check
# rests on them.

# %%
import pandas as pd
from matplotlib import pyplot as plt

from allfolds.engines.sampling.tolerance import DRAWN_ERROR, PARTICLE_TOLERANCE, TOLERANCE
from allfolds.pipeline.paper.section import Section
from allfolds.plots.style import GREY, WIDTH, colour, letter, log_axis

section = Section(files=["benchmarks/costs.csv", "benchmarks/pima.csv"])
costs = pd.read_csv(section.file("benchmarks/costs.csv"))
pima = (
    pd.read_csv(section.file("benchmarks/pima.csv")).groupby("task", sort=False)["seconds"].mean()
)

# %%
MODELS = {
    "enumeration": "all subsets",
    "closed form": "a coin",
    "regression": "linear regression",
    "any covariance": "Gaussian process",
    "any evidence": "any known evidence",
    "particles": "logistic regression",
}
TASKS = "PyMC: LOO", "PyMC: evidence", "here: both", "here: whole curve"
figure, (left, right) = plt.subplots(1, 2, figsize=(WIDTH, 2.35), width_ratios=(2.5, 1))
for index, (engine, rows) in enumerate(costs.groupby("engine", sort=False)):
    curve, alone = (rows[rows["task"] == task] for task in ("curve", "evidence"))
    left.plot(
        curve["d"],
        curve["seconds"],
        marker="o",
        markersize=2.5,
        color=colour(index),
        label=MODELS[engine],
    )
    left.plot(alone["d"], alone["seconds"], ls="--", lw=1, color=colour(index))
left.set(yscale="log", ylabel="CPU seconds")
log_axis(left, "number of data $d$")
left.legend(loc="center left", bbox_to_anchor=(0.98, 0.5), fontsize=7, handlelength=1.2)
right.barh(range(len(pima)), pima, color=[GREY, GREY, colour(5), colour(5)], height=0.4)
for place, task in enumerate(TASKS):
    right.text(0, place - 0.28, " " + task, size=7)
right.set(yticks=[], xlabel="CPU seconds", ylim=(len(pima) - 0.6, -0.7))
letter([left, right], ["The curve, and the evidence alone (dashed)", "Logistic regression"])
section.figure("costs", figure)


# %%
def largest(engine: str, task: str = "curve") -> pd.Series:
    return costs[(costs["engine"] == engine) & (costs["task"] == task)].iloc[-1]


section.value("tolerance", TOLERANCE)
section.value("particle_tolerance", PARTICLE_TOLERANCE)
section.value("drawn_error", DRAWN_ERROR, ".1f")
section.value("enumerated_d", largest("enumeration")["d"])
section.value("enumerated_seconds", largest("enumeration")["seconds"], ".0f")
section.value("regression_d", largest("regression")["d"])
section.value("regression_seconds", largest("regression")["seconds"], ".0f")
section.value("regression_evidence", largest("regression", "evidence")["seconds"], ".2f")
for name, seconds in zip(("loo", "evidence", "ends", "curve"), pima, strict=True):
    section.value(f"pima_{name}", seconds, ".1f" if seconds >= 1 else ".2f")
