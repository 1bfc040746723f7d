"""Other likelihoods, wrappers and presets, under the default settings, on one core.

python benchmarks/families.py [NAMES] prints each one's times and, where there is an independent
value, how far its evidence and its elpd_loo are from it.
"""

import sys
from functools import partial

from common import ROOT, timed

import allfolds as af

sys.path.append(str(ROOT / "tests"))
from support.ends import ends
from support.published import REFERENCES, table

HALF_NORMAL = {"distribution": "half_normal", "sd": 1}
#: By name: a hypothesis, and its table.
WORK = {name: (reference.hypothesis, name) for name, reference in REFERENCES.items()} | {
    "anova": (af.LinearRegression("len ~ supp * C(dose)", priors="jzs"), "toothgrowth"),
    "student": (
        af.StudentRegression(
            "dist ~ scale(speed)",
            prior_sd=50,
            df=4,
            scale={"formula": "scale(speed)", "prior_mean": {"Intercept": 2}, "prior_sd": 1},
        ),
        "cars",
    ),
    "zeros": (
        af.NegativeBinomialRegression(
            "art ~ fem + kid5 + scale(ment)",
            prior_sd=2.5,
            shape={"distribution": "gamma", "shape": 2, "rate": 0.5},
            zero_inflation={"formula": "scale(ment)", "prior_sd": 2.5},
        ),
        "biochemists",
    ),
    "flat": (
        af.LogisticRegression("switch ~ distance + arsenic", priors="unit_information"),
        "wells",
    ),
    "judges": (
        af.OrdinalRegression(
            "rating ~ temp + contact + (1 | judge)",
            prior_sd=2.5,
            cutpoints={"mean": 0, "sd": 2.5},
            random_sd=HALF_NORMAL,
        ),
        "wine",
    ),
}


def measure(name: str) -> str:
    hypothesis, source = WORK[name]
    frame = table(source)
    # The first of the two runs compiles.
    of_ends, _ = timed(partial(ends, hypothesis, frame), 2)
    of_curve, curve = timed(partial(af.decompose, hypothesis, frame, cores=1))
    line = f"{name}: curve {of_curve:.1f} s, evidence and LOO {of_ends:.1f} s, "
    line += "converged" if curve.converged else "NOT CONVERGED"
    if reference := REFERENCES.get(name):
        line += f", evidence {curve.log_evidence - reference.log_evidence:+.3f}"
        line += f", elpd_loo {curve.elpd_loo - reference.elpd_loo:+.3f}"
    return line


if __name__ == "__main__":
    for each in sys.argv[1:] or WORK:
        print(measure(each), flush=True)
