"""Where the tasks of `Job.map` run."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from whyboard.engines.common.cluster import active_client, results_from_cluster


@cache
def cores() -> int:
    """The cores that this process may use, within a container's quota."""
    from joblib import cpu_count

    return cpu_count()


def results_in_order(
    function: Callable[..., Any], items: Sequence[Any], shared: tuple[Any, ...], check: Callable[[], None]
) -> Iterator[Any]:
    if client := active_client():
        yield from results_from_cluster(client, function, items, shared, check)
        return

    def run(item: Any) -> Any:
        check()
        return function(item, *shared)

    # Not joblib's threads: they are polled every 10 ms, which is as long as a whole refit.
    with ThreadPoolExecutor(cores(), thread_name_prefix="whyboard-task") as pool:
        yield from pool.map(run, items)
