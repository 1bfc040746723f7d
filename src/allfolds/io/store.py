"""A comparison stored whole, so that it can be drawn and read again without computing."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from allfolds.arrays import Floats
from allfolds.engines import Ends, Estimate, Measured, ProbeTerms
from allfolds.errors import InputError, located
from allfolds.hypotheses.form import Form
from allfolds.hypotheses.regression.subsets import Member
from allfolds.io.archive import DAMAGED, read_arrays
from allfolds.io.files import FORMAT_VERSION, staged_file
from allfolds.io.study import StudyTables
from allfolds.results.comparison import Comparison
from allfolds.results.curve import Curve

#: A comparison at each point of its sweep; without a sweep, at the one empty point.
Results = list[tuple[dict[str, int | float | str], Comparison]]

STORE = "comparison.npz"
_MEASURED = "scores", "shapley", "loo", "log_evidence"


def load(path: str | Path) -> Comparison | Curve | Results | StudyTables:
    """Open a file that `save` stored, or the folder of a comparison or of a study.

    A comparison with a sweep gives a list of (point, comparison). A study has each of its tables
    as an attribute, such as `selection`.
    """
    path = Path(path)
    if path.is_dir():
        if not (path / STORE).exists():
            return StudyTables.open(path)
        path /= STORE
    results, lone_curve = _read(path)
    point, first = results[0]
    return first.curves[""] if lone_curve else results if point else first


def load_results(path: Path) -> Results:
    return _read(path)[0]


def save_curve(curve: Curve, path: Path) -> None:
    save([({}, Comparison({"": curve}, np.ones(1)))], path, lone_curve=True)


def save(results: Results, path: Path, *, lone_curve: bool = False) -> None:
    """Arrays are named variant/hypothesis/part by position; `index` is JSON with the rest."""
    arrays: dict[str, Any] = {}
    variants = []
    for variant, (point, result) in enumerate(results):
        curves = []
        for place, (name, curve) in enumerate(result.curves.items()):
            estimate, prefix = curve.estimate, f"{variant}/{place}"
            arrays[f"{prefix}/terms"] = estimate.terms
            arrays[f"{prefix}/probes"] = estimate.columns and estimate.columns.scales
            arrays[f"{prefix}/columns"] = estimate.columns and estimate.columns.halves
            for part in _MEASURED:
                arrays[f"{prefix}/{part}"] = getattr(estimate, part).value
                arrays[f"{prefix}/{part}_deviations"] = getattr(estimate, part).deviations
            curves.append(
                {
                    "name": name,
                    "notes": curve.model_notes,
                    "engine": estimate.engine,
                    "ruled_out_by": estimate.ruled_out_by,
                    "converged": estimate.converged,
                    "residual_z": estimate.residual_z,
                    "parameters": curve.parameters,
                    "form": curve.form,
                    "from_frequencies": curve.from_frequencies,
                }
            )
        arrays |= {f"{variant}/ends/{part}": each for part, each in _stacked(result.ends).items()}
        variants.append(
            {
                "point": point,
                "curves": curves,
                "labels": result.labels.tolist(),
                "prior": result.prior.tolist(),
                "group": result.group,
                "unit": result.unit,
                "dropped": result.dropped,
                "table_notes": result.table_notes,
                "ends": [(name, each.engine, each.exact) for name, each in result.ends.items()],
                "members": result.members,
            }
        )
    index = {"format_version": FORMAT_VERSION, "variants": variants, "lone_curve": lone_curve}
    present = {name: array for name, array in arrays.items() if array is not None}
    # Given a name, NumPy would add its own suffix.
    with staged_file(path) as scratch, scratch.open("wb") as file:
        np.savez(file, index=np.array(json.dumps(index, default=_tagged).encode()), **present)


def _stacked(ends: dict[str, Ends]) -> dict[str, Floats]:
    """Thousands of hypotheses share two arrays. Of an evidence's streams, its error is kept."""
    totals = [(each.log_evidence.value, each.log_evidence.mcse) for each in ends.values()]
    loo = [each.loo.value for each in ends.values()]
    return {"log_evidence": np.array(totals), "loo": np.array(loo)} if ends else {}


def _ends(variant: dict[str, Any], arrays: Any, number: int) -> dict[str, Ends]:
    parts = (arrays.get(f"{number}/ends/{part}", ()) for part in ("log_evidence", "loo"))
    return {
        name: Ends(Measured(loo), Measured(np.asarray(total), np.array([mcse, -mcse])), *kind)
        for (name, *kind), (total, mcse), loo in zip(variant.get("ends", ()), *parts, strict=True)
    }


def _columns(arrays: Any, prefix: str) -> ProbeTerms | None:
    """A result stored without them has them only if it has all of T."""
    if f"{prefix}/columns" in arrays:
        return ProbeTerms(arrays[f"{prefix}/probes"], arrays[f"{prefix}/columns"])
    terms = arrays.get(f"{prefix}/terms")
    return None if terms is None else ProbeTerms(np.arange(1, len(terms) + 1), terms[None])


def _form(stored: Any) -> Form | None:
    return None if stored is None else Form(stored[0], tuple(stored[1]))


def _tagged(label: Any) -> Any:
    """A label that JSON has no type for. Times keep theirs, and anything else becomes text."""
    return {"time": label.isoformat()} if isinstance(label, pd.Timestamp) else str(label)


def _label(stored: Any) -> Any:
    if isinstance(stored, list):
        return tuple(map(_label, stored))
    return pd.Timestamp(stored["time"]) if isinstance(stored, dict) else stored


def _read(path: Path) -> tuple[Results, bool]:
    with located(str(path)):
        arrays = read_arrays(path)
        try:
            index = json.loads(arrays["index"].item())
            if index["format_version"] <= FORMAT_VERSION:
                results = [
                    (variant["point"], _comparison(variant, arrays, number))
                    for number, variant in enumerate(index["variants"])
                ]
                return results, index.get("lone_curve", False)
        except (ValueError, KeyError, TypeError):
            raise InputError(DAMAGED) from None
        raise InputError("it was written by a later version of allfolds")


def _comparison(variant: dict[str, Any], arrays: Any, number: int) -> Comparison:
    curves, labels = {}, pd.Index(list(_label(variant["labels"])))
    for place, curve in enumerate(variant["curves"]):
        prefix = f"{number}/{place}"
        scores, shapley, loo, log_evidence = (
            Measured(arrays[f"{prefix}/{part}"], arrays.get(f"{prefix}/{part}_deviations"))
            for part in _MEASURED
        )
        estimate = Estimate(
            scores,
            shapley,
            loo,
            log_evidence,
            curve["engine"],
            arrays.get(f"{prefix}/terms"),
            tuple(curve["ruled_out_by"]),
            curve["converged"],
            curve["residual_z"],
            columns=_columns(arrays, prefix),
        )
        curves[curve["name"]] = Curve(
            estimate,
            labels,
            tuple(curve["notes"]),
            variant.get("unit", "nat"),
            curve.get("parameters"),
            _form(curve.get("form")),
            curve.get("from_frequencies", False),
        )
    return Comparison(
        curves,
        np.array(variant["prior"]),
        variant["group"],
        _label(variant["dropped"]),
        tuple(variant["table_notes"]),
        _ends(variant, arrays, number),
        tuple(Member(name, tuple(terms)) for name, terms in variant.get("members", ())),
    )
