"""Each parameter that needs no refit, changed in the browser on the examples."""

import time
from collections.abc import Iterator
from typing import Any

from benchmarks.harness import Row
from tests.browser.driver import chromium, open_tab, sees, serving, visiting
from whyboard.specs import links

# By analysis and by a tab that shows the change. The first change of each only warms that path.
CHANGES: dict[str, dict[str, dict[str, list[Any]]]] = {
    "hawkes": {"Causes": {"title": ["A", "B", "C", "D"]}},
    "discovery": {tab: {"min_frequency": [0.5, 0.3, 0.6, 0.95]} for tab in ("Graph", "Stability")},
    "bayes": {
        "Explanation": {
            "state": ["no", None, "no", None],
            "target": ["bronc", "tub", "either", "bronc"],
            "alpha": [0.5, 0.1, 0.2, 0.9],
            "do": [{name: state} for name in ("bronc", "tub") for state in ("yes", "no")],
        },
        "Network": {"evidence": [{name: "yes"} for name in ("xray", "dysp", "smoke", "asia")]},
    },
    "classifier": {tab: {"threshold": [0.3, 0.4, 0.6, 0.7]} for tab in ("Summary", "Explanations", "Curves")},
    "rnn": {
        "Clusters": {
            "unit_clusters": [3, 4, 7, 8],
            "feature_clusters": [2, 3, 7, 8],
            "clustering": ["spectral", "coclustering", "spectral", "coclustering"],
        }
    },
}
NOTE_PAINTS = """
const Socket = WebSocket
WebSocket = class extends Socket {
    constructor(...given) {
        super(...given)
        const note = () => window.painted = performance.now()
        const painted = () => setTimeout(() => setTimeout(note))
        this.addEventListener("message", () => note() && requestAnimationFrame(painted))
    }
}"""
QUIET = "since => window.painted > since && performance.now() - window.painted > 1000"


def _settled(page: Any, action: str = "0") -> float:
    """Seconds from a script's start to the paint after the server's last answer."""
    start = page.evaluate(f"(() => {{ const start = performance.now(); {action}; return start }})()")
    page.wait_for_function(QUIET, arg=start if action != "0" else 0, polling=100)
    return (page.evaluate("window.painted") - start) / 1000


def quick_changes(_seed: int) -> Iterator[Row]:
    with serving() as address, chromium() as browser, visiting(browser, "about:blank") as page:
        page.add_init_script(NOTE_PAINTS)
        for kind, tabs in CHANGES.items():
            for tab, parameters in tabs.items():
                page.goto("about:blank")
                page.goto(f"{address}?spec={kind}")
                sees(page, "Findings")
                open_tab(page, tab)
                while (
                    time.sleep(1) or page.get_by_role("button", name="Cancel").locator("visible=true").count()
                ):
                    pass
                _settled(page)
                for name, values in parameters.items():
                    fragments = [links.pack({"changes": {name: value}}) for value in values]
                    times = [_settled(page, f"location.hash = '{fragment}'") for fragment in fragments]
                    note = "the slowest of three changes, after a first"
                    yield Row(f"{kind}, {tab} tab: `{name}`", max(times[1:]), target="300 ms", note=note)
