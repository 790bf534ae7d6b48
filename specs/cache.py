"""The process's one cache of stage results, and the sharing of runs that are under way."""

import sys
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Any, Protocol

import numpy as np
import pandas as pd
import psutil

from whyboard.engines.common.job import Cancelled, Job, compile_news

ABSENT: Any = object()


class Holder(Protocol):
    def keys_in_use(self) -> set[str]: ...


class Ledger:
    """The keys of all that was computed for one private session, so that it can be forgotten with it."""

    def __init__(self) -> None:
        self.keys: set[str] = set()
        self.closed = False


present_ledger: ContextVar[Ledger | None] = ContextVar("ledger", default=None)


@contextmanager
def noting(ledger: Ledger | None) -> Iterator[None]:
    token = present_ledger.set(ledger)
    try:
        yield
    finally:
        present_ledger.reset(token)


class _SharedRun(Job):
    """A run with several waiters: all hear its progress, and it stops only when all have left."""

    def __init__(self) -> None:
        super().__init__()
        self.waiters: list[Job] = []
        self.finished = threading.Event()
        self.value = ABSENT
        self.error: Exception | None = None

    @property
    def cancelled(self) -> bool:
        return all(waiter.cancelled for waiter in self.waiters)

    def tell(self, message: str, fraction: float | None) -> None:
        for waiter in self.waiters:
            if not waiter.cancelled:
                waiter.tell(message, fraction)


class Cache:
    """Least recently used out first, except for what a live holder in `pins` uses."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.pins: weakref.WeakSet[Holder] = weakref.WeakSet()
        self._entries: OrderedDict[str, tuple[Any, int]] = OrderedDict()
        self._bytes = 0
        self._running: dict[str, _SharedRun] = {}
        self._lock = threading.RLock()

    def get(self, key: str) -> Any:
        with self._lock:
            if key not in self._entries:
                return ABSENT
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: str, value: Any) -> None:
        size = size_of(value, set())
        with self._lock:
            if ledger := present_ledger.get():
                if ledger.closed:
                    return
                ledger.keys.add(key)
            self._bytes += size - self._entries.pop(key, (None, 0))[1]
            self._entries[key] = value, size
            if self._bytes > self.limit:
                pinned = set().union(*(holder.keys_in_use() for holder in self.pins))
                for old in [old for old in self._entries if old not in pinned]:
                    if self._bytes > self.limit:
                        self._bytes -= self._entries.pop(old)[1]

    def pin(self, holder: Holder) -> None:
        with self._lock:
            self.pins.add(holder)

    def unpin(self, holder: Holder) -> None:
        with self._lock:
            self.pins.discard(holder)

    def forget(self, ledger: Ledger) -> None:
        with self._lock:
            ledger.closed = True
            self._bytes -= sum(self._entries.pop(key)[1] for key in ledger.keys & set(self._entries))

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self._bytes = 0

    def compute(self, key: str, work: Callable[[Job], Any], job: Job) -> Any:
        """The cached value, or that of a run under way, or else `work`'s, done in this thread."""
        while True:
            job.check()
            with self._lock:
                if (value := self.get(key)) is not ABSENT:
                    return value
                first = key not in self._running
                run = self._running.setdefault(key, _SharedRun())
                run.waiters.append(job)
            if first:
                self._lead(key, run, work)
            while not run.finished.wait(0.05):
                job.check()
            if run.error:
                raise run.error
            if run.value is not ABSENT:
                return run.value
            # The run was given up just as this waiter joined it.

    def _lead(self, key: str, run: _SharedRun, work: Callable[[Job], Any]) -> None:
        try:
            with compile_news(run):
                run.value = work(run)
            self.put(key, run.value)
        except Cancelled:
            pass
        except Exception as error:
            run.error = error
        finally:
            with self._lock:
                del self._running[key]
            run.finished.set()


def size_of(value: Any, seen: set[int], depth: int = 0) -> int:
    """Roughly the bytes that a value holds; long collections are judged by their first items."""
    if id(value) in seen or depth > 6:
        return 0
    seen.add(id(value))
    if isinstance(value, pd.DataFrame):
        return sum(_array_size(column) for _, column in value.items())
    if isinstance(value, np.ndarray | pd.Series | pd.Index) or hasattr(type(value), "nbytes"):
        return _array_size(value)
    if isinstance(value, dict):
        parts: Any = value.values()
    elif isinstance(value, list | tuple | set | frozenset):
        parts = value
    else:
        parts = getattr(value, "__dict__", {}).values()
    # An object's fields differ in size; a collection's items are alike.
    sample = list(islice(parts, 8 if len(parts) > 32 else 32))
    held = sum(size_of(part, seen, depth + 1) for part in sample)
    return sys.getsizeof(value) + held * len(parts) // max(len(sample), 1)


def _array_size(array: Any) -> int:
    if getattr(array, "dtype", None) != np.dtype(object):
        return int(array.nbytes)
    # `nbytes` counts only the pointers.
    sample = np.asarray(array).flat[:32]
    return int(array.nbytes + array.size * sum(map(sys.getsizeof, sample)) // max(len(sample), 1))


cache = Cache(limit=psutil.virtual_memory().total // 4)
