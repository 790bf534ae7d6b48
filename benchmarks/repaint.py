"""From a gesture to the repaint that answers it, timed inside the page."""

from collections.abc import Callable, Sequence
from typing import Any

ARM = """names => {
    const models = Bokeh.documents.flatMap(document => [...document.all_models])
    const waiting = new Set(names)
    let start
    const begin = () => start = performance.now()
    for (const kind of ["pointerup", "keydown"]) addEventListener(kind, begin, true)
    window.repaint = null
    for (const model of models.filter(model => waiting.has(model.name))) {
        const changed = () => {
            if (start === undefined || !waiting.delete(model.name) || waiting.size) return
            const began = start
            // The first frame paints; the task after it sees the end of that work.
            requestAnimationFrame(() => setTimeout(() => setTimeout(() => window.repaint = performance.now() - began)))
        }
        for (const signal of [model.change, model.patching]) signal?.connect(changed)
    }
}"""


def repaint_seconds(page: Any, gesture: Callable[[], Any], sources: Sequence[str]) -> float:
    """From the gesture's last pointer-up or key to the paint after all these named models have changed."""
    page.evaluate(ARM, list(sources))
    gesture()
    return page.wait_for_function("window.repaint", polling=100).json_value() / 1000
