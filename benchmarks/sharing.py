"""Many viewers of one server. Run as a module, this is that server, which reports on itself when signalled."""

import gc
import json
import os
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any

import psutil

import whyboard as wb
from benchmarks import hawkes
from benchmarks.harness import Row, timed
from benchmarks.repaint import repaint_seconds
from tests.browser.driver import chromium, data, edge_on_screen, serving, type_into, visiting

EXPIRY = 60  # seconds in which Bokeh discards an unused session, and then some


def _status(folder: Path) -> dict[str, Any]:
    (folder / "status").unlink(missing_ok=True)
    os.kill(int((folder / "pid").read_text()), signal.SIGUSR1)
    while not (folder / "status").exists():
        time.sleep(0.1)
    return json.loads((folder / "status").read_text())


def _after_expiry(folder: Path) -> dict[str, Any]:
    deadline = time.monotonic() + EXPIRY
    while (status := _status(folder))["boards"] and time.monotonic() < deadline:
        time.sleep(3)
    return status


def viewers(seed: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        wb.example("hawkes").save(folder / "ward.toml")
        large = hawkes.spec_file("large", seed, folder)
        with serving(folder, command=(sys.executable, "-m", __name__, name)) as address:
            ward = f"{address}?spec=ward"
            with ExitStack() as stack:
                pages = [stack.enter_context(visiting(browser, ward)) for _ in range(20)]
                edges = [data(page, "graph_edges")["tip"] for page in pages]
                fits = _status(folder)["fits"]
                type_into(pages[0], "Penalty", "30")
                data(pages[0], "graph_edges", unlike={"tip": edges[0]})
                affected = sum(
                    data(page, "graph_edges")["tip"] != old for page, old in zip(pages[1:], edges[1:])
                )
                yield Row(
                    "20 viewers of one dashboard",
                    note=f"{fits} fit; one viewer's change reached {affected} others",
                )

            with visiting(browser, ward) as page:
                data(page, "graph_edges")
                time.sleep(2)  # for the layout to settle
                spots = [
                    edge_on_screen(page, *pair)
                    for pair in (("Fever", "CRP high"), ("Low oxygen", "Diuretic"))
                ]
                with visiting(browser, f"{address}?spec={large.stem}"):
                    waits = []
                    while not waits or _status(folder)["running"]:
                        for spot in spots * 2:
                            waits.append(
                                repaint_seconds(
                                    page, lambda s=spot: page.mouse.click(*s), ["graph_edge_halos"]
                                )
                            )
                            time.sleep(0.35)  # Quicker clicks count as double ones.
                note = f"median {statistics.median(waits) * 1000:.0f} ms over {len(waits)} clicks"
                yield Row(
                    "Slowest click while another viewer's large fit runs",
                    max(waits),
                    target="0.5 s",
                    note=note,
                )

            for total, more in ((22, 0), (36, 14), (50, 14)):
                for _ in range(more):
                    with visiting(browser, ward) as page:
                        data(page, "graph_edges")
                status = _after_expiry(folder)
                note = f"{status['boards']} dashboards left"
                yield Row(
                    f"The server after {total} sessions have expired",
                    megabytes=status["megabytes"],
                    note=note,
                )


def cluster(seed: int) -> Iterator[Row]:
    """What Dask costs on one machine, which tells from what size more machines pay."""
    from distributed import Client, LocalCluster

    from whyboard.specs.cache import cache

    def fit(path: Path) -> float:
        cache.clear()
        results = wb.load(path).results
        results.get("design")
        return timed(lambda: results.get("free_fits"), 1)[0]

    quiet = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **quiet) as workers:
        for size in ("usual", "large"):
            with tempfile.TemporaryDirectory() as folder:
                path = hawkes.spec_file(size, seed, Path(folder))
                threads = min(fit(path), fit(path))
                with Client(workers):
                    yield Row(
                        f"A {size} Hawkes fit on two Dask workers",
                        min(fit(path), fit(path)),
                        "two threads",
                        threads,
                    )


def _serve_and_report(folder: Path) -> None:
    from whyboard.cli import main
    from whyboard.dashboards.common.board import Board
    from whyboard.specs.cache import cache

    fits, stages = [], wb.HawkesSpec.pipeline.stages
    fit = stages["free_fits"].function
    stages["free_fits"] = replace(
        stages["free_fits"], function=wraps(fit)(lambda **given: fits.append(1) or fit(**given))
    )

    def report(*_: Any) -> None:
        status = {"fits": len(fits), "running": len(cache._running), "boards": -1}
        if not cache._running:
            gc.collect()
            status["boards"] = sum(issubclass(type(each), Board) for each in gc.get_objects())
        (folder / "next").write_text(
            json.dumps(status | {"megabytes": psutil.Process().memory_info().rss / 2**20})
        )
        (folder / "next").rename(folder / "status")

    signal.signal(signal.SIGUSR1, report)
    (folder / "pid").write_text(str(os.getpid()))
    main()


PARTS = [viewers, cluster]

if __name__ == "__main__":
    _serve_and_report(Path(sys.argv.pop(1)))
