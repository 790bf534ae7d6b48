"""The RNN analysis at the paper's size: 600 features, a GRU of 128 units, 24 steps."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import whyboard as wb
from benchmarks.harness import Apart, Row, apart, timed
from benchmarks.repaint import repaint_seconds
from whyboard.engines.common.job import Job
from whyboard.engines.rnn.simulate import drifting

FEATURES, UNITS, STEPS = 600, 128, 24
WINDOWS = (8_000, 35_000)
# Windows, features and units. A tenth of the paper's features keeps ten times the data within a few minutes.
SHAPES = {"small": (500, 12, 16), "usual": (3_500, 60, 64), "large": (35_000, 60, 64)}
QUICK_CHANGE = {"feature_clusters": 4}


def spec_file(size: str, seed: int, folder: Path) -> Path:
    return write_spec(*SHAPES[size], seed, folder)


def trained_example(folder: Path) -> list[str]:
    """Options under which `whyboard run rnn` prints the same findings, with the training done beforehand."""
    wb.example("rnn").save_model(path := folder / "example.safetensors")
    return ["--set", f"model='{path}'"]


def write_spec(windows: int, features: int, units: int, seed: int, folder: Path) -> Path:
    """Series that share slow factors, a tenth of them mostly zero like rain, and a GRU with random weights."""
    import safetensors.torch

    from whyboard.engines.rnn.forecaster import Architecture, Forecaster
    from whyboard.engines.rnn.network import initialise

    rng, rows = np.random.default_rng(seed), windows + STEPS - 1
    values = drifting((rows, 15), 0.97, rng)[:, np.arange(features) % 15] * rng.uniform(0.3, 1, features)
    values += 0.5 * drifting((rows, features), 0.8, rng)
    values[:, 9::10] = np.maximum(values[:, 9::10] - 1, 0)
    frame = pd.DataFrame(values.round(2), columns=[f"x{number}" for number in range(features)])
    frame.assign(time=pd.date_range("2020", periods=rows, freq="h")).to_parquet(folder / "rnn.parquet")
    model = Forecaster(Architecture(features, "gru", units))
    initialise(model, seed)
    safetensors.torch.save_file(dict(model.named_parameters()), folder / "rnn.safetensors")
    spec = wb.RNNSpec(data=folder / "rnn.parquet", time="time", target="x0", model=folder / "rnn.safetensors")
    spec.save(folder / "rnn.toml")
    return folder / "rnn.toml"


@cache
def paper_size(windows: int, seed: int) -> tuple[Path, Any]:
    """The spec, and its folder, which lasts as long as it is held."""
    folder = tempfile.TemporaryDirectory()
    return write_spec(windows, FEATURES, UNITS, seed, Path(folder.name)), folder


def scipy_response(states: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For one feature, over all units at once."""
    from scipy.stats import ks_2samp

    lower, upper = np.quantile(values, [0.25, 0.75])
    masks = values < lower, (values >= lower) & (values <= upper), values > upper
    groups = [states[:, mask].astype(float) for mask in masks if mask.any()]
    return np.max(
        [ks_2samp(a, b, axis=1, method="asymp").statistic for a, b in combinations(groups, 2)], axis=0
    )


@cache
def response_rows(windows: int, seed: int) -> dict[str, Row]:
    from whyboard.engines.rnn.layers import Recorder
    from whyboard.engines.rnn.response import quartile_groups, response

    results = wb.load(paper_size(windows, seed)[0]).results
    every, values = results.get("prepared").windows, results.get("windowed").values
    recorder, pooled = Recorder(results.get("network"), "rnn"), np.empty((UNITS, windows, STEPS), np.float32)
    for cases, batch in every.batches():
        pooled[:, cases] = recorder.states(batch).permute(2, 0, 1)

    def ours(states: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return response(states, quartile_groups(values, rows), Job())

    ours(pooled[:1, :99, 0], every.ends[:99])
    scipy_response(pooled[:1, :99, 0], values[:99, 0])
    found = {}
    for mode, steps, units in (("last", slice(-1, None), 64), ("all", slice(None), 2)):
        states, rows = (
            np.ascontiguousarray(pooled[:, :, steps]).reshape(UNITS, -1),
            every.rows()[:, steps].ravel(),
        )
        seconds, matrix = timed(partial(ours, states, rows), 3 if mode == "last" else 1)
        peer = [timed(partial(scipy_response, states[:units], values[rows, f]), 1) for f in (0, 1)]
        difference = np.abs(matrix[:units, :2].T - [each[1] for each in peer]).max()
        found[mode] = Row(
            f"Response, {windows:,} windows, states = {mode}",
            seconds,
            "scipy ks_2samp",
            min(each[0] for each in peer) * FEATURES * UNITS / units,
            target="100x",
            note=f"peer scaled from {2 * units} of {FEATURES * UNITS:,} cells, which differ by {difference:.0e}",
        )
    return found


def response_matrix(seed: int) -> Iterator[Row]:
    for windows in WINDOWS:
        yield from response_rows(windows, seed).values()


def _whole_analysis(path: Path) -> Callable[[], Any]:
    import openTSNE  # noqa: F401
    import torch  # noqa: F401

    def work() -> tuple[np.ndarray, np.ndarray, float]:
        results = wb.load(path).results
        results.get("text")
        results.get("profiles")
        seconds, points = timed(partial(results.get, "embedding"), 1)
        return results.get("profiles"), points, seconds

    return work


@cache
def analysed(windows: int, seed: int) -> Apart:
    return apart(_whole_analysis, paper_size(windows, seed)[0])


def whole_analysis(seed: int) -> Iterator[Row]:
    from captum.attr import Saliency
    from sklearn.manifold import TSNE

    results = wb.load(paper_size(WINDOWS[0], seed)[0]).results
    network = results.get("network")
    batch = network.tensor(results.get("prepared").windows.take(slice(256)).array()).requires_grad_()
    per_gradient = timed(partial(Saliency(network.module).attribute, batch))[0] / 256
    per_point = timed(partial(TSNE().fit_transform, analysed(WINDOWS[0], seed).value[0][::16]), 1)[0] / 500
    for windows in WINDOWS:
        ours, rest = analysed(windows, seed), windows * (per_gradient + per_point)
        yield Row(
            f"Whole analysis from files, {windows:,} windows",
            ours.seconds,
            "scipy, captum and scikit-learn",
            (response_rows(windows, seed)["all"].peer_seconds or 0) + rest,
            target="10x" + "; under 2 GB" * (windows == WINDOWS[-1]),
            note=f"peer scaled linearly from samples; captum and t-SNE are {rest:.0f} s of it. "
            "Ours includes the untrained network",
            megabytes=ours.megabytes,
        )


def neighbour_recall(points: np.ndarray, layout: np.ndarray) -> float:
    """The share of each point's 10 nearest neighbours that are so in the layout too, over 1,000 points."""
    from sklearn.neighbors import NearestNeighbors

    sample = slice(None, None, max(len(points) // 1000, 1))
    before, after = (
        NearestNeighbors(n_neighbors=11).fit(each).kneighbors(each[sample])[1][:, 1:]
        for each in (points, layout)
    )
    return float((before[:, :, None] == after[:, None, :]).any(axis=2).mean())


def _default_tsne(points: np.ndarray, seed: int) -> Callable[[], np.ndarray]:
    from openTSNE import TSNE

    return lambda: np.array(TSNE(random_state=seed).fit(points))


def projection(seed: int) -> Iterator[Row]:
    for windows in WINDOWS:
        points, layout, seconds = analysed(windows, seed).value
        peer = apart(_default_tsne, points, seed, cap=60 if windows == WINDOWS[0] else 2.05 * seconds)
        theirs = (
            "unknown, as it was stopped" if peer.capped else f"{neighbour_recall(points, peer.value):.2f}"
        )
        yield Row(
            f"Projection, {windows:,} cases",
            seconds,
            "openTSNE's defaults",
            peer.seconds,
            peer.capped,
            "2x",
            f"recall of 10 neighbours {neighbour_recall(points, layout):.2f}; the peer's {theirs}",
        )


def browser(seed: int) -> Iterator[Row]:
    from tests.browser import driver

    def median(gestures: list[Callable[[], Any]], *sources: str) -> float:
        times = []
        for gesture in gestures:
            times.append(repaint_seconds(page, gesture, sources))
            time.sleep(0.5)
        return statistics.median(times[1:])

    path = paper_size(WINDOWS[0], seed)[0]
    # The gestures do not depend on `states`, and the page opens sooner.
    wb.load(path).clone(states="last").save(path := path.with_name("last.toml"))
    with (
        driver.serving(path) as address,
        driver.chromium() as launched,
        driver.visiting(launched, address) as page,
    ):
        driver.sees(page, "t-SNE. Click")
        brushes = [
            partial(driver.drag, page, "projection", (0.05 * n, 0.1), (0.5 + 0.05 * n, 0.9)) for n in range(6)
        ]
        highlight = median(brushes, "projection_brush", "timeline_brush")
        yield Row("Brush to highlight, 8,000 cases", highlight, target="100 ms")
        yield Row("Brush to importance view", median(brushes[:4], "importance_boxes"), target="1 s")
        driver.open_tab(page, "Cases")
        driver.data(page, "case_runs")
        typing = [partial(driver.type_into, page, "Open case number", str(997 * n)) for n in range(1, 7)]
        yield Row("Opening a case", median(typing, "case_runs"), target="300 ms", note="three side by side")


PARTS = [response_matrix, whole_analysis, projection, browser]
