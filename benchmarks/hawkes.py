"""Hawkes: the fit beside tick, refits, scale, the worth of feedback, and the browser."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import whyboard as wb
from benchmarks.harness import Row, apart, timed
from benchmarks.hawkes_feedback import scripted_feedback
from benchmarks.repaint import repaint_seconds
from tests.browser import driver
from tests.engines.hawkes.helpers import WORKLOADS, f1, fitted_strengths, for_tick
from tests.specs.hawkes.helpers import spec_of, table_of
from whyboard.engines.common.parallel import cores
from whyboard.engines.hawkes.design import prepare
from whyboard.engines.hawkes.fit import Request, fit_all, fit_effect, gradient_noise
from whyboard.engines.hawkes.simulate import random_workload
from whyboard.specs.cache import cache

QUICK_CHANGE = {"reference": [["0", "1"]]}
SIZES = {"small": (20, 10_000, 100), "usual": WORKLOADS["S"], "large": (20, 990_000, 10_000)}
# The ratio that each peer must be beaten by, on S and on L.
TARGETS = {"HawkesSumGaussians": (30, 30), "HawkesADM4": (4, 4), "HawkesExpKern": (1, 2)}


def write_workload(workload: tuple[int, int, int], seed: int, path: Path) -> Path:
    table = table_of(random_workload(*workload, seed)[1])
    table.to_parquet(path) if path.suffix == ".parquet" else table.round(6).to_csv(path, index=False)
    spec_of(path, start="start", end="end").save(path.with_suffix(".toml"))
    return path.with_suffix(".toml")


def spec_file(size: str, seed: int, folder: Path) -> Path:
    return write_workload(SIZES[size], seed, folder / f"hawkes-{size}.csv")


def warm_up() -> None:
    spec_of(table_of(random_workload(4, 500, 10, 0)[1])).results.table("edges")


def tick_fit(peer: str, size: str, seed: int) -> Callable[[], np.ndarray]:
    """With its own defaults, a decay or window that suits the lags, and as many threads as we use."""
    from tick import hawkes

    events = random_workload(*WORKLOADS[size], seed)[1].events()
    sequences = for_tick(events)
    if peer == "HawkesExpKern":
        return lambda: _fitted(hawkes.HawkesExpKern(1.0, gofit="least-squares", penalty="l1"), sequences)
    model = getattr(hawkes, peer)(1.0 if peer == "HawkesADM4" else 4.0, n_threads=cores())
    return partial(_fitted, model, sequences, events.length)


def _fitted(model: Any, *data: Any) -> np.ndarray:
    model.fit(*data)
    return model.get_kernel_norms().T


def beside_tick(seed: int) -> Iterator[Row]:
    warm_up()
    for place, size in enumerate(WORKLOADS):
        process, sample = random_workload(*WORKLOADS[size], seed)
        seconds, found = timed(lambda sample=sample: fitted_strengths(sample.events()))
        for peer, ratios in TARGETS.items():
            theirs = apart(tick_fit, peer, size, seed, cap=max(1.15 * ratios[place] * seconds, 5))
            note = f"F1 {f1(found, process.strength):.2f}; " + (
                "the peer was stopped"
                if theirs.capped
                else f"the peer's {f1(theirs.value, process.strength):.2f}, or "
                f"{f1(theirs.value, process.strength, 0.01):.2f} counting only strengths over 0.01"
            )
            what = f"Fit {size}: {sample.types} types, {len(sample.time):,} events"
            yield Row(what, seconds, f"tick {peer}", theirs.seconds, theirs.capped, f"{ratios[place]}x", note)


def refits(seed: int) -> Iterator[Row]:
    """Twenty true edges, each deleted in turn."""
    warm_up()
    for size, workload in WORKLOADS.items():
        process, sample = random_workload(*workload, seed)
        doomed = np.random.default_rng(seed).permutation(np.argwhere(process.strength))[:20].tolist()
        with tempfile.TemporaryDirectory() as folder:
            spec = wb.load(write_workload(workload, seed, Path(folder) / "log.csv"))
            cache.clear()
            first = timed(lambda spec=spec: spec.results.edges, 1)[0]
            again = [
                timed(partial(spec.clone(deleted=[pair]).results.table, "edges"), 1)[0] for pair in doomed
            ]
        yield _refit_row(f"Refit {size} after a deletion, from spec to `edges`", first, again)
        first, fits = timed(lambda sample=sample: fit_all(prepare(sample.events())))
        design = prepare(sample.events())
        shared = design, 1.0, gradient_noise(design), fits
        again = [timed(partial(fit_effect, Request(b, deleted=(a,)), *shared), 1)[0] for a, b in doomed]
        yield _refit_row(f"Refit {size} after a deletion, engine alone", first, again)


def _refit_row(what: str, first: float, again: list[float]) -> Row:
    note = f"median of {len(again)}; the slowest {max(again) * 1000:.0f} ms"
    return Row(what, statistics.median(again), "our first fit", first, target="10x", note=note)


def spec_fit(path: Path) -> Callable[[], Any]:
    warm_up()
    return lambda: wb.load(path).results.edges


def scale(seed: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for events, target in ((500_000, ""), (5_000_000, "under 4 GB; about 10x the time of the row above")):
            run = apart(
                spec_fit, write_workload((20, events, events // 100), seed, Path(folder) / "log.parquet")
            )
            note = (
                f"from a Parquet file; {(run.value.cause != run.value.effect).sum()} links found, of 60 true"
            )
            yield Row(
                f"{events:,} events of 20 types",
                run.seconds,
                target=target,
                note=note,
                megabytes=run.megabytes,
            )


def in_browser(seed: int) -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory() as folder,
        driver.serving(write_workload(WORKLOADS["L"], seed, Path(folder) / "log.parquet")) as address,
        driver.chromium() as browser,
        driver.visiting(browser, address) as page,
    ):
        driver.data(page, "graph_nodes")
        driver.open_tab(page, "Verify")
        driver.sees(page, "1 to 15 of")

        def median(gesture: Callable[[int], Any], sources: list[str]) -> float:
            times = []
            for turn in range(1, 8):
                time.sleep(0.4)
                times.append(repaint_seconds(page, partial(gesture, turn), sources))
            return statistics.median(times)

        def pick_link(turn: int) -> None:
            page.locator(".MuiFormControl-root:visible", has_text="Effect to explain").get_by_role(
                "combobox"
            ).click()
            page.locator(".MuiMenuItem-root:visible").get_by_text(str(turn), exact=True).click()

        def tap_band(_: int) -> None:
            page.mouse.click(*driver.on_screen(page, "flow", 0.5, 80))

        yield Row(
            "L: select an edge, to the verification view's repaint",
            median(pick_link, ["flow"]),
            target="300 ms",
        )
        yield Row(
            "L: select a band, to the sequence list's repaint",
            median(tap_band, ["sequences"]),
            target="100 ms",
        )


PARTS = [beside_tick, refits, scale, scripted_feedback, in_browser]
