"""CPU time, with numba's compilation counted apart."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from numba.core import event

#: Work is repeated until it has had this many seconds, or this many runs.
ENOUGH_SECONDS = 2
ENOUGH_RUNS = 3


class Timing(NamedTuple):
    #: The least time of a run, without compiling.
    seconds: float
    #: The time that all the runs spent on compiling, or on loading compiled code.
    compiling: float
    #: What the work returned.
    result: Any


class CappedError(BaseException):
    """The work passed its cap. As with Ctrl-C, `except Exception` does not catch this."""


class Clock(event.Listener):
    """Times work in this process, and stops a run that takes more than `cap` seconds.

    numba holds one lock whenever it compiles or reads its cache. Leaving out the time under that
    lock needs no warm-up, which could miss a loop that only the full data reach.
    """

    def __init__(self, cap: float) -> None:
        self.cap = cap
        #: The seconds under that lock so far.
        self.compiling = 0.0
        self._depth = 0
        self._locked_at = 0.0
        event.register("numba:compiler_lock", self)

    def on_start(self, _: event.Event) -> None:
        if self._depth == 0:
            self._locked_at = time.process_time()
        self._depth += 1

    def on_end(self, _: event.Event) -> None:
        if self._depth == 1:
            self.compiling += time.process_time() - self._locked_at
        self._depth -= 1

    def once(self, work: Callable[[], Any]) -> Timing:
        compiled_before = self.compiling
        started = self._now()
        with self._capped(started):
            result = work()
        return Timing(self._now() - started, self.compiling - compiled_before, result)

    def best(self, work: Callable[[], Any]) -> Timing:
        """Short work is repeated, since its first run also pays for imports."""
        runs = [self.once(work)]
        while len(runs) < ENOUGH_RUNS and sum(run.seconds for run in runs) < ENOUGH_SECONDS:
            runs.append(self.once(work))
        least = min(run.seconds for run in runs)
        return Timing(least, sum(run.compiling for run in runs), runs[-1].result)

    def _now(self) -> float:
        return time.process_time() - self.compiling

    @contextmanager
    def _capped(self, started: float) -> Iterator[None]:
        def check(*_: object) -> None:
            if self._depth == 0 and self._now() - started > self.cap:
                raise CappedError

        signal.signal(signal.SIGALRM, check)
        signal.setitimer(signal.ITIMER_REAL, 0.5, 0.5)
        try:
            yield
        except SystemError as error:
            # This is what becomes of an exception raised while compiled code calls Python.
            if self._now() - started > self.cap:
                raise CappedError from error
            raise
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
