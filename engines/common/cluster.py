"""The tasks of `Job.map` on a Dask cluster."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from whyboard.engines.common.errors import WhyboardError

CONNECT_SECONDS = 3
WORKER_SECONDS = 30
TRIES = 3


class _Parcel:
    """Dask would search a list, a dict or a dataclass for keys, and send its arrays with every task."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _run(task: _Parcel, shared: _Parcel) -> Any:
    function, item = task.content
    return function(item, *shared.content)


def connect(address: str) -> Any:
    """Make the scheduler at this address the one that `Job.map` uses."""
    try:
        from distributed import Client
    except ImportError:
        raise WhyboardError(
            'A cluster needs Dask. In the whyboard folder, run: pip install ".[dask]"'
        ) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise WhyboardError(
            f"No Dask scheduler answers at {address!r}. Is `dask scheduler` running there?"
        ) from error


def active_client() -> Any:
    with suppress(KeyError, ValueError):
        return sys.modules["distributed"].default_client()
    return None


def results_from_cluster(
    client: Any, function: Callable[..., Any], items: Sequence[Any], shared: tuple, check: Callable[[], None]
) -> Iterator[Any]:
    """`shared` travels to each worker once. Dask reruns a lost task, but cannot remake a lost input."""
    from distributed import KilledWorker

    done = 0
    for _ in range(TRIES):
        futures = []
        try:
            [parcel] = client.scatter([_Parcel(shared)], broadcast=True, hash=False, timeout=WORKER_SECONDS)
            futures = client.map(
                _run, [_Parcel((function, item)) for item in items[done:]], shared=parcel, pure=False
            )
            for future in futures:
                yield _result(future, check)
                done += 1
            return
        except (CancelledError, KilledWorker):
            continue
        except TimeoutError:
            raise WhyboardError(
                "The Dask cluster has no workers. Start one with `dask worker ADDRESS`."
            ) from None
        finally:
            for future in futures:
                future.release()
    raise WhyboardError("The Dask cluster keeps losing its workers or its scheduler. See their logs.")


def _result(future: Any, check: Callable[[], None]) -> Any:
    while True:
        check()
        with suppress(TimeoutError):
            return future.result(timeout=0.2)
