"""Every analysis through Python, the command line and the browser: start-up, and three sizes of data."""

import importlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import whyboard as wb
from benchmarks.changes import quick_changes
from benchmarks.harness import SIZES, Row, apart, timed
from benchmarks.rnn import trained_example
from tests.browser.driver import chromium, sees, serving, visiting
from whyboard.registry import ANALYSES, EXAMPLES

COMMAND = Path(sys.executable).with_name("whyboard")
PAINTED = """() => {
    const plots = [...(window.Bokeh?.index.all_views() ?? [])].filter(view => view.frame)
    return plots.length > 0 && plots.every(view => view.has_finished())
}"""


def command(*arguments: Any, repeats: int = 1, **options: Any) -> float:
    line = [COMMAND, *map(str, arguments)]
    return timed(lambda: subprocess.run(line, check=True, stdout=subprocess.DEVNULL, **options), repeats)[0]


def painted(page: Any, address: str) -> float:
    return timed(lambda: (page.goto(address), page.wait_for_function(PAINTED, polling=50)), 1)[0]


def command_line(_seed: int) -> Iterator[Row]:
    yield Row("`whyboard --help`", command("--help", repeats=5), target="0.3 s")
    for kind in ANALYSES:
        with tempfile.TemporaryDirectory() as cold:
            environment = os.environ | {"WHYBOARD_CACHE": cold}
            yield Row(
                f"`whyboard run {kind}`, first use", command("run", kind, env=environment), target="30 s"
            )
            options, name = [], f"`whyboard run {kind}`, again"
            if kind == "rnn":
                yield Row(f"{name}, with training", command("run", kind, env=environment, repeats=3))
                options, name = trained_example(Path(cold)), f"{name}, its model trained already"
            yield Row(name, command("run", kind, *options, env=environment, repeats=3), target="3 s")


def gallery(_seed: int) -> Iterator[Row]:
    with chromium() as browser, visiting(browser, "about:blank") as page:
        start = time.perf_counter()
        with serving(warm=True) as address:
            page.goto(address)
            sees(page, "Ask your data why")
            yield Row("`whyboard serve` to a painted gallery", time.perf_counter() - start, target="4 s")
            _wait_until_quiet()
            note = f"after the server's warm-up, which took {time.perf_counter() - start:.0f} s"
            for kind in EXAMPLES:
                yield Row(
                    f"Opening the {kind} example",
                    painted(page, f"{address}?spec={kind}"),
                    target="2 s",
                    note=note,
                )
                note = ""


def _wait_until_quiet() -> None:
    import psutil

    while psutil.cpu_percent(1.0) > 20:
        pass


def _in_python(path: Path, kind: str) -> Callable[[], Any]:
    change = importlib.import_module(f"benchmarks.{kind}").QUICK_CHANGE
    wb.example(kind).results.get("text")

    def work() -> tuple[float, float]:
        spec = wb.load(path)
        whole = timed(lambda: spec.results.text, 1)[0]
        spec.update(**change)
        return whole, timed(lambda: spec.results.text, 1)[0]

    return work


def sizes(seed: int) -> Iterator[Row]:
    with chromium() as browser:
        for kind in ANALYSES:
            module, runs = importlib.import_module(f"benchmarks.{kind}"), {}
            for size in SIZES:
                with tempfile.TemporaryDirectory() as folder:
                    path = module.spec_file(size, seed, Path(folder))
                    runs[size] = run = apart(_in_python, path, kind)
                    growth = {}
                    if size == "large":
                        ratios = (
                            run.value[0] / runs["usual"].value[0],
                            run.megabytes / runs["usual"].megabytes,
                        )
                        growth = {
                            "target": "15x, 10x",
                            "note": "{:.1f}x the time, {:.1f}x the memory".format(*ratios),
                        }
                    yield Row(f"{kind}, {size}: Python", run.value[0], megabytes=run.megabytes, **growth)
                    changed = ", ".join(module.QUICK_CHANGE)
                    yield Row(f"{kind}, {size}: changing `{changed}`", run.value[1], target="300 ms")
                    yield Row(f"{kind}, {size}: command line", command("run", path))
                    with serving(path) as address, visiting(browser, "about:blank") as page:
                        yield Row(f"{kind}, {size}: browser, on a new server", painted(page, address))


PARTS = [command_line, gallery, quick_changes, sizes]
