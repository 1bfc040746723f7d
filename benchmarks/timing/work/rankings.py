"""The time to rank all 1,024 subsets of ten predictors."""

from collections.abc import Callable, Iterator
from functools import partial

from common import example, peak_megabytes

import allfolds as af
from timing.clock import CappedError, Clock
from timing.measurement import Measurement
from timing.work.problems import half_normal, table


def diabetes() -> Callable[[], af.Comparison]:
    frame = example("diabetes", "full")[1]
    base = af.LinearRegression("1", prior_sd=1, noise_sd=0.7)
    rivals = {"model": af.subsets_of(base, list(frame.columns.drop("y")))}
    return partial(af.compare, rivals, frame, "y", cores=1)


def mtcars() -> Callable[[], af.Comparison]:
    predictors = ["cyl", "disp", "hp", "drat", "wt", "qsec", "vs", "am", "gear", "carb"]
    base = af.LinearRegression(
        "1", prior_mean={"Intercept": 20}, prior_sd=5, noise_sd=half_normal(5)
    )
    rivals = {"model": af.subsets_of(base, [f"scale({name})" for name in predictors])}
    return partial(af.compare, rivals, table("mtcars"), "mpg", cores=1, curve=False)


def ranking(case: str, clock: Clock) -> Iterator[Measurement]:
    work = {"diabetes-subsets": diabetes, "mtcars-subsets": mtcars}[case]()
    try:
        timing = clock.best(work)
    except CappedError:
        yield Measurement("ranking", clock.cap, "capped")
    except af.InputError:
        yield Measurement("ranking", None, "refused")
    else:
        count = len(timing.result.names)
        yield Measurement("ranking", timing.seconds, d=count, megabytes=peak_megabytes())
