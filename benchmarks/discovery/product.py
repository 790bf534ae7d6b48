"""Discovery as users meet it: a large spec, the browser, and the first use."""

import os
import statistics
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import whyboard as wb
from benchmarks.discovery.workload import one_search, workload
from benchmarks.harness import Row, apart
from benchmarks.repaint import repaint_seconds
from tests.browser import driver
from whyboard.engines.discovery.search import NAMES
from whyboard.engines.discovery.simulate import random_weights, simulate

QUICK_CHANGE = {"min_frequency": 0.5}
SHAPES = {"small": (300, 8), "usual": (1_000, 20), "large": (10_000, 20)}  # rows, variables


def spec_file(size: str, seed: int, folder: Path) -> Path:
    (rows, variables), rng = SHAPES[size], np.random.default_rng(seed)
    weights, names = random_weights(variables, 3, rng), [f"x{number:02}" for number in range(variables)]
    table, path = folder / f"discovery-{size}.csv", folder / f"discovery-{size}.toml"
    pd.DataFrame(simulate(weights, rows, rng), columns=names).round(4).to_csv(table, index=False)
    wb.DiscoverySpec(data=table, reference=[(names[a], names[b]) for a, b in np.argwhere(weights)]).save(path)
    return path


def _large_spec(seed: int) -> Callable[[], int]:
    one_search(workload(10, 2, seed)[0])
    spec = wb.DiscoverySpec(data=pd.DataFrame(workload(1000, 2, seed)[0]), resamples=10)
    return lambda: len(spec.results.edges)


def memory(seed: int) -> Iterator[Row]:
    run = apart(_large_spec, seed, cap=60)
    note = f"{run.value} edges; the true graph has 1,000"
    yield Row(
        "A spec of 1,000 variables with 10 resamples",
        run.seconds,
        target="2 GB",
        note=note,
        megabytes=run.megabytes,
    )


def in_the_browser(seed: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = spec_file("usual", seed, Path(folder))
        # Each from the graph that the last one left: forbidding an edge that has gone repaints nothing.
        spec, edges = wb.load(path), []
        for _ in range(6):
            edges.append(spec.results.edges.iloc[0])
            spec.forbidden += [(edges[-1].source, edges[-1].target)]
        with (
            driver.serving(path) as address,
            driver.chromium() as browser,
            driver.visiting(browser, address) as page,
        ):
            marks = driver.data(page, "evidence")
            x, y = (np.quantile(marks[axis], [0.1, 0.5, 0.9]) for axis in "xy")
            drags = [partial(driver.drag, page, "evidence", (x[n % 2], y[0]), (x[2], y[2])) for n in range(7)]
            brushes = [repaint_seconds(page, drag, ["evidence_brushed"]) for drag in drags]
            edits = []
            for edge in edges:
                driver.choose(page, "From", edge.source)
                page.wait_for_timeout(200)
                driver.choose(page, "To", edge.target)
                page.wait_for_timeout(400)
                edits.append(repaint_seconds(page, partial(driver.press, page, "Forbid"), ["graph_edges"]))
    what = "Chromium: forbid an edge, to the new graph of 100 resamples of 20 variables"
    yield Row(
        what,
        statistics.median(edits),
        target="0.5 s",
        note=f"median of {len(edits)}; at most {max(edits):.2f} s",
    )
    yield Row("Chromium: brush the data behind an edge", statistics.median(brushes), target="100 ms")


def _first_search(algorithm: str) -> Callable[[], np.ndarray]:
    return partial(one_search, workload(10, 2, 0)[0], algorithm)


def first_use(seed: int) -> Iterator[Row]:
    for algorithm, name in NAMES.items():
        with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, WHYBOARD_CACHE=folder):
            run = apart(_first_search, algorithm)
            kernels = len(list(Path(folder).rglob("*.nbi")))
        yield Row(
            f"First use of {name}, with compilation", run.seconds, target="30 s", note=f"{kernels} kernels"
        )
