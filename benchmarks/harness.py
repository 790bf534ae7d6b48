"""What every benchmark shares: a row of the table, and ways to time things."""

import multiprocessing
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SIZES = ("small", "usual", "large")  # large is ten times the usual data


@dataclass(frozen=True)
class Row:
    what: str
    seconds: float | None = None
    peer: str = ""
    peer_seconds: float | None = None
    capped: bool = False  # the peer was stopped, so its time and the ratio are lower bounds
    target: str = ""
    note: str = ""  # accuracy, ours then the peer's
    megabytes: float | None = None


@dataclass(frozen=True)
class Apart:
    value: Any  # None if it was stopped
    seconds: float
    megabytes: float
    capped: bool


def timed(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The median wall time, and the last value."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        value = work()
        times.append(time.perf_counter() - start)
    return statistics.median(times), value


def peak_megabytes(process: int | str = "self") -> float:
    """Linux only. Unlike `getrusage`, it leaves out what the parent held before the process began."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def apart(prepare: Callable[..., Callable[[], Any]], *arguments: Any, cap: float = 600) -> Apart:
    """Time `prepare(*arguments)()` in a new process, without the preparation, and stop it after `cap` seconds."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_run_apart, args=(theirs, prepare, arguments))
    process.start()
    theirs.close()
    try:
        ours.recv()
        return ours.recv() if ours.poll(cap) else Apart(None, cap, peak_megabytes(process.pid or 0), True)
    finally:
        process.kill()
        process.join()


def _run_apart(pipe: Any, prepare: Callable[..., Callable[[], Any]], arguments: tuple) -> None:
    work = prepare(*arguments)
    pipe.send("ready")
    seconds, value = timed(work, 1)
    pipe.send(Apart(value, seconds, peak_megabytes(), False))
