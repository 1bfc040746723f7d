"""Do the particles' errors cover? python benchmarks/particle_calibration.py [SEEDS] [NAMES]

Every case runs under the default settings, against a closed form or quadrature.
"""

import sys

import numpy as np
from common import ROOT

import allfolds as af

sys.path.append(str(ROOT / "tests"))
from support.hard_cases import cases, errors

if __name__ == "__main__":
    seeds = int((sys.argv[1:] or [200])[0])
    wanted = sys.argv[2:] or [""]
    print("| Case | Scores | Too high / too low | Worst k | LOO | Evidence | Bias |")
    for name, hypothesis, data, truth in cases():
        if any(part in name for part in wanted):
            exact = truth()
            runs = (af.decompose(hypothesis, data, "y", seed=s, cores=1) for s in range(seeds))
            z = np.array([errors(curve, exact) for curve in runs])
            *scores, loo, evidence = np.mean(np.abs(z) <= 1.96, axis=0)
            sides = f"{np.mean(z[:, :-2] > 1.96):.1%} / {np.mean(z[:, :-2] < -1.96):.1%}"
            worst = f"{min(scores):.1%} (k = {np.argmin(scores) + 1})"
            bias = np.abs(z.mean(axis=0))
            cells = f"{np.mean(scores):.1%}", sides, worst, f"{loo:.1%}", f"{evidence:.1%}"
            row = " | ".join([name[0].upper() + name[1:], *cells]).replace("%", " %")
            print(f"| {row} | {bias.max():.2f} |", flush=True)
