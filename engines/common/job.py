"""Progress, cancellation and parallelism for one piece of work."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

Result = TypeVar("Result")
Listener = Callable[[str, float | None], None]


class Cancelled(Exception):
    """Nobody waits for this work any more."""


class Job:
    """Engines take one of these. `Job()` is silent, and runs to the end unless cancelled."""

    def __init__(self, listener: Listener | None = None) -> None:
        self._listener = listener
        self._cancelled = False

    @property
    def cancelled(self) -> bool:
        return self._cancelled

    def cancel(self) -> None:
        self._cancelled = True

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def tell(self, message: str, fraction: float | None) -> None:
        if self._listener:
            self._listener(message, fraction)

    def progress(self, message: str, fraction: float | None = None) -> None:
        """Say what is going on, and stop here if cancelled."""
        self.check()
        self.tell(message, fraction)

    def map(
        self, function: Callable[..., Result], items: Sequence[Any], *shared: Any, label: str = "Working"
    ) -> list[Result]:
        """`function(item, *shared)` for each item, in parallel and in order.

        `function` must be at module level, so that a cluster can run it. Cancellation takes effect
        between items, so keep each one short.
        """
        self.progress(label, 0.0)
        if len(items) <= 1:
            return [function(item, *shared) for item in items]
        from whyboard.engines.common.parallel import results_in_order

        done: list[Result] = []
        for result in results_in_order(function, items, shared, self.check):
            done.append(result)
            self.progress(label, len(done) / len(items))
        return done


_running: list[Job] = []


@contextmanager
def compile_news(job: Job) -> Iterator[None]:
    """Let a job hear of any compilation meanwhile: it takes seconds, and holds everything else up."""
    _running.append(job)
    try:
        yield
    finally:
        _running.remove(job)


def announce_compilation() -> None:
    for job in list(_running):
        job.tell("Compiling, which happens only on first use", None)
