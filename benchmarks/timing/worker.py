"""A job's own process: python -m timing.worker MODULE.FUNCTION CASE CAP OUTPUT"""

import sys
from collections.abc import Iterator
from importlib import import_module

from timing.clock import CappedError, Clock
from timing.measurement import Measurement, as_table


def measurements(function: str, case: str, cap: float) -> Iterator[Measurement]:
    module, name = function.split(".")
    measure = getattr(import_module(f"timing.work.{module}"), name)
    try:
        yield from measure(case, Clock(cap))
    except CappedError:
        yield Measurement("job", cap, "capped")


if __name__ == "__main__":
    function, case, cap, output = sys.argv[1:]
    as_table(measurements(function, case, float(cap))).to_csv(output, index=False)
