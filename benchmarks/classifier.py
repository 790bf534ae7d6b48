"""Classifier diagnostics beside a per-item greedy loop, shap and HoloViews' link_selections."""

import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import whyboard as wb
from benchmarks.harness import Row, apart, timed
from benchmarks.repaint import repaint_seconds
from tests.browser import driver
from tests.shared import DATA
from whyboard.specs.cache import cache
from whyboard.specs.classifier.example import VISITS, emergency
from whyboard.specs.wording import percent

QUICK_CHANGE = {"threshold": 0.7}
PEER_SECONDS = 1.5  # of each peer's run; its time for all items is extrapolated from those that it finished
BROWSER_ITEMS = 100_000
GESTURES = 7


def spec_file(size: str, seed: int, folder: Path) -> Path:
    visits = {"small": VISITS // 10, "usual": VISITS * 2, "large": VISITS * 20}[size]
    emergency(visits, seed).to_csv(folder / "visits.csv", index=False)
    spec = wb.ClassifierSpec(data=folder / "visits.csv", label="outcome", positive="admitted", seed=seed)
    spec.save(folder / "classifier.toml")
    return folder / "classifier.toml"


def _from_nothing(make: Callable[[], Any]) -> Any:
    """From making the spec to its tables, with nothing cached."""
    cache.clear()
    results = make().results
    for name in ("items", "groups", "summary"):
        results.table(name)
    return results


def _proven(results: Any) -> str:
    items = results.items
    return f"{items.status.isin(['minimum', 'unflippable']).mean():.2%} of {len(items):,} proven"


def _greedy(row: np.ndarray, baseline: np.ndarray, score: Callable, threshold: float) -> list[int] | None:
    """The paper's search with clean-up. All single removals of a step are scored in one call."""

    def without(sets: list[list[int]]) -> np.ndarray:
        rows = np.tile(row, (len(sets), 1))
        for each, removed in zip(rows, sets):
            each[removed] = baseline[removed]
        return score(rows)

    positive, removed = without([[]])[0] >= threshold, []
    present = np.flatnonzero(row != baseline).tolist()
    while present:
        scores = without([[*removed, each] for each in present])
        best = int(np.argmin(scores) if positive else np.argmax(scores))
        removed.append(present.pop(best))
        if (scores[best] >= threshold) != positive:
            while len(removed) > 1:
                flips = (
                    without([removed[:n] + removed[n + 1 :] for n in range(len(removed))]) >= threshold
                ) != positive
                if not flips.any():
                    break
                removed.pop(int(flips.argmax()))
            return removed
    return None


def _loop(work: Any, results: Any, seed: int) -> tuple[float, str]:
    from tests.specs.classifier.oracle import usual_baseline

    features, named = work.features, hasattr(work.model, "feature_names_in_")
    cells = features.to_numpy(object if named else float)
    baseline = np.array(list(usual_baseline(features).values()), cells.dtype)

    def score(rows: np.ndarray) -> np.ndarray:
        return work.model.predict_proba(pd.DataFrame(rows, columns=features.columns) if named else rows)[:, 1]

    sizes, start = {}, time.perf_counter()
    for item in np.random.default_rng(seed).permutation(len(cells)):
        sizes[item] = len(_greedy(cells[item], baseline, score, work.threshold) or ())
        if (spent := time.perf_counter() - start) > PEER_SECONDS:
            break
    equal = np.mean(results.items.explanation[list(sizes)].map(len) == list(sizes.values()))
    return spent * len(cells) / len(
        sizes
    ), f"the loop ran on {len(sizes):,}, and matched our size on {percent(equal)}"


def tables(seed: int) -> Iterator[Row]:
    from tests.specs.classifier.public_data import LEARNERS, workload

    if not (DATA / "classifier").exists():
        return
    for name in ("Diabetes", "Adult"):
        for learner in LEARNERS:
            work = workload(name, learner)
            _from_nothing(
                partial(work.spec, data=work.features.assign(y=work.label)[:200])
            )  # loads the kernels
            seconds, results = timed(partial(_from_nothing, work.spec), 1 if learner == "forest" else 3)
            loop_seconds, agreement = _loop(work, results, seed)
            peer = {"peer": "per-item greedy loop", "peer_seconds": loop_seconds}
            yield Row(
                f"{name}, {learner}", seconds, **peer, target="100x", note=f"{_proven(results)}; {agreement}"
            )
            if learner == "boosting":
                some = work.features.assign(y=work.label)[::4]
                opaque = partial(work.spec, model=partial(_as_function, work.model), data=some)
                peer["peer_seconds"] = loop_seconds * len(some) / len(work.label)
                opaque_seconds, results = timed(partial(_from_nothing, opaque), 1)
                yield Row(
                    f"{name}, boosting as a black box, a quarter of the items",
                    opaque_seconds,
                    **peer,
                    target="10x",
                    note=_proven(results),
                )
            if name == "Diabetes" and learner != "logistic regression":
                yield _shap(work, f"{name}, {learner}", seconds, 1_000 if learner == "boosting" else 2)


def _as_function(model: Any, rows: pd.DataFrame) -> np.ndarray:
    return model.predict_proba(rows if hasattr(model, "feature_names_in_") else rows.to_numpy())[:, 1]


def _shap(work: Any, what: str, seconds: float, sample: int) -> Row:
    import shap

    explainer, rows = shap.TreeExplainer(work.model), work.features.to_numpy(float)
    spent = timed(lambda: explainer.shap_values(rows[:sample], check_additivity=False), 1)[0]
    note = f"shap ran on {sample:,} items; it gives attributions, with no guarantee of a flip"
    return Row(what, seconds, "shap TreeExplainer", spent * len(rows) / sample, target="20x", note=note)


def as_published(seed: int) -> Iterator[Row]:
    from tests.specs.classifier.public_data import published

    with tempfile.TemporaryDirectory() as folder:
        for name in ("Adult", "Diabetes", "SMS") if (DATA / "classifier").exists() else ():
            spec = wb.load(published(name, Path(folder))).clone(seed=seed)
            seconds, results = timed(partial(_from_nothing, spec.clone), 1)
            note = f"{_proven(results)}; AUC {results.summary.auc[0]:.3f}"
            yield Row(f"{name} as published: read, train, explain", seconds, note=note)


def _given_model(items: int, seed: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    training = emergency(VISITS, seed + 1)
    model = HistGradientBoostingClassifier(random_state=0).fit(
        training.drop(columns=["sex", "outcome"]), training.outcome
    )
    return wb.ClassifierSpec(data=emergency(items, seed), label="outcome", positive="admitted", model=model)


def _million(seed: int) -> Callable[[], str]:
    spec = _given_model(1_000_000, seed)
    return lambda: _proven(_from_nothing(spec.clone))


def million_rows(seed: int) -> Iterator[Row]:
    run = apart(_million, seed, cap=120)
    yield Row(
        "One million rows, boosting",
        run.seconds,
        target="under 4 GB",
        note=run.value or "stopped",
        megabytes=run.megabytes,
    )


SUMMARY = [f"classifier_{name}" for name in ("scores", "confusion", "rates")]
# A brush leaves the bars as they are, and changes the band over them with the trail beneath.
EVERY_VIEW = [
    "classifier_status",
    *SUMMARY[1:],
    *(f"classifier_{name}" for name in ("first_look", "explorer", "patterns", "item")),
]

# The layer that shows the selection takes the name of its plot's axis.
NAME_PEER_LAYERS = """() => {
    const plots = [...(window.Bokeh?.documents[0]?.all_models ?? [])].filter(model => model.below?.length)
    for (const plot of plots) plot.renderers.at(-1).data_source.setv({name: plot.below[0].axis_label}, {sync: false})
    return plots.length == 4
}"""


def _median(page: Any, gesture: Callable[[int], Any], names: list[str]) -> float:
    times = []
    for turn in range(GESTURES + 1):
        times.append(repaint_seconds(page, partial(gesture, turn), names))
        page.wait_for_timeout(250)
    return statistics.median(times[1:])


def _brush(page: Any, plot: str, turn: int) -> None:
    driver.drag(page, plot, (0.05 + 0.55 * (turn % 2), 1_000), (0.4 + 0.55 * (turn % 2), 1_200))


def _threshold(page: Any) -> float:
    """The line is held down throughout, so a key press marks the start of each move."""
    points = [driver.on_screen(page, SUMMARY[0], x, 1_000) for x in (0.5, 0.3, 0.7)]
    page.mouse.move(*points[0])
    page.mouse.down()
    page.mouse.move(*points[2], steps=3)
    page.wait_for_timeout(500)
    seconds = _median(
        page, lambda turn: (page.keyboard.press("a"), page.mouse.move(*points[1 + turn % 2])), SUMMARY
    )
    page.mouse.up()
    return seconds


def browser(seed: int) -> Iterator[Row]:
    def serving(mode: str) -> Any:
        return driver.serving(file, command=(sys.executable, "-m", "benchmarks.classifier", mode))

    with tempfile.TemporaryDirectory() as folder, driver.chromium() as chromium:
        _given_model(BROWSER_ITEMS, seed).save(file := Path(folder) / "spec.toml")
        with serving("peer") as address, driver.visiting(chromium, address) as page:
            page.wait_for_function(NAME_PEER_LAYERS)
            page.wait_for_timeout(1_500)
            linked = _median(page, partial(_brush, page, "score"), ["score", "outcome", "group", "sex"])
        peer = {"peer": "link_selections", "peer_seconds": linked, "target": "100 ms, 4x"}
        with driver.serving(file) as address, driver.visiting(chromium, address) as page:
            driver.sees(page, "Excess:")
            page.wait_for_timeout(1_000)
            seconds = _median(page, partial(_brush, page, SUMMARY[0]), EVERY_VIEW[:4])
            note = "the peer draws the same four views as plain histograms"
            yield Row(f"Brush, {BROWSER_ITEMS:,} items, the Summary tab", seconds, **peer, note=note)
            driver.press(page, "Clear selection")
            driver.sees(page, "no other rows")
            yield Row("Threshold drag, to the summary's repaint", _threshold(page), target="100 ms")
        with serving("one-page") as address, driver.visiting(chromium, address, height=2_000) as page:
            driver.sees(page, "Status")
            page.wait_for_timeout(1_000)
            seconds = _median(page, partial(_brush, page, SUMMARY[0]), EVERY_VIEW)
            yield Row(
                "Brush, all seven views that follow it on one page",
                seconds,
                **peer,
                note="the peer draws four",
            )


def _serve_peer(file: str) -> None:
    """Scores, outcomes, a column and groups as linked HoloViews histograms, which is their fastest form there."""
    import holoviews as hv
    import panel as pn

    hv.extension("bokeh")
    spec = wb.load(file)
    items = spec.results.items
    columns = {
        "score": items.score,
        "outcome": 2.0 * items.label + items.prediction,
        "group": items.group.clip(upper=10),
    }
    frame = pd.DataFrame(columns | {"sex": spec.results.get("data_table").text("sex") == "male"}).astype(
        float
    )

    def page() -> Any:
        data, link = hv.Dataset(frame), hv.link_selections.instance()
        plots = [
            hv.operation.histogram(data, dimension=name, num_bins=bins)
            for name, bins in zip(frame, (40, 4, 11, 2))
        ]
        return pn.Row(
            link(hv.Layout([plot.opts(width=500, active_tools=["box_select"]) for plot in plots]).cols(2))
        )

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    place = {"address": "127.0.0.1", "port": port, "websocket_origin": f"127.0.0.1:{port}"}
    server = pn.serve(page, **place, show=False, start=False, verbose=False)
    print(f"http://127.0.0.1:{port}/", flush=True)
    server.run_until_shutdown()


def _serve_one_page() -> None:
    from whyboard.cli import main
    from whyboard.dashboards.classifier import ClassifierBoard

    pages = ClassifierBoard.pages
    pages["Summary"] += pages.pop("Explanations")
    main()


PARTS = [tables, as_published, million_rows, browser]

if __name__ == "__main__":
    _serve_peer(next(each for each in sys.argv if each.endswith(".toml"))) if sys.argv.pop(
        1
    ) == "peer" else _serve_one_page()
