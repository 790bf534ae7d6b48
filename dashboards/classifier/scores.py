"""The histogram of scores, with the threshold to drag."""

from typing import Any

import holoviews as hv
import numpy as np
from bokeh import models

from whyboard.dashboards.classifier.marks import (
    COLOURS,
    HATCH,
    LOOK,
    NAMES,
    Clickable,
    MarkedView,
    outcome_legend,
)
from whyboard.dashboards.classifier.selection import NEEDS, score_step
from whyboard.dashboards.classifier.trail import Trail
from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.text import Text, markup, swatch
from whyboard.engines.classifier.outcomes import FN, FP, TN, TP
from whyboard.specs.classifier.findings import class_name

BINS = 40
STACK = [FP, FN, TP, TN]  # errors at the bottom, where they are easiest to compare
EDGES = np.arange(BINS + 1) / BINS
GRIP = 0.012  # half the width of the band around the threshold that the pointer can take hold of
# The band reports every move. This moves the line with it, and marks the end of a drag in its tags.
ON_MOVE = """
line.setv({location: band.left + grip}, {sync: false})
if (band.is_watched) return
band.is_watched = true
band.pan.connect(([phase]) => { if (phase == "pan:end") band.tags = [band.left + grip, Date.now()] })
"""


class ScoresView(MarkedView):
    title = "Scores"
    help = "Drag the line to move the threshold. Drag across the bars to filter the other views."
    needs = (*NEEDS, "beside")
    follows = ("trail", "threshold")
    narrowest = 440

    def build(self) -> list[Any]:
        self.plot = plots.render(hv.Histogram((EDGES, np.zeros(BINS))), 205, y_label="Items")
        self.plot.x_range.update(start=-0.005, end=1.005)
        self.whole = self.plot.renderers[0]
        self.whole.glyph.update(fill_color=theme.GREY, fill_alpha=0.25, line_color=None)
        # Errors are a layer of their own: Bokeh is slow to hatch bar by bar.
        fields = ("left", "right", "bottom", "top", "colour", "tip")
        self.layers = [
            models.ColumnDataSource({key: [] for key in fields}, name=name)
            for name in ("classifier_scores", "classifier_errors")
        ]
        look = {"left": "left", "right": "right", "bottom": "bottom", "top": "top", "fill_color": "colour"}
        bars = [self.plot.quad(source=layer, line_color=None, **look) for layer in self.layers]
        bars[1].glyph.update(hatch_pattern="/", hatch_color=HATCH, hatch_scale=7, hatch_alpha=0.8)
        self.other = self.plot.step([], [], mode="after", line_dash="dotted", line_width=1.5)
        plots.hover(self.plot, *bars)
        plots.on_brush(self.plot, self._brushed).visible = False
        self.plot.toolbar_inner = False  # Inside, it would cover the highest scores.
        self.brush = models.BoxAnnotation(
            fill_color=theme.SELECTED, fill_alpha=0.15, line_color=theme.SELECTED, level="underlay"
        )
        self.line = models.Span(dimension="height", line_width=2)
        self.band = models.BoxAnnotation(left=0, right=0, editable=True, resizable="none", movable="x")
        self.band.update(fill_color=theme.GREY, fill_alpha=0.2, line_color=None, hover_fill_alpha=0.4)
        moved = models.CustomJS(args={"line": self.line, "grip": GRIP}, code=f"const band = cb_obj{ON_MOVE}")
        self.band.js_on_change("left", moved)
        self.band.on_change("left", lambda _, __, left: self._dragged(left + GRIP))
        self.band.on_change("tags", lambda _, __, tags: self._released(tags[0]))
        for annotation in (self.brush, self.line, self.band):
            self.plot.add_layout(annotation)
        self.trail = Trail(self)
        self.counts: Any = None
        self.legend, self.status = Text(), Clickable("classifier_status", **self.trail.actions)
        return [plots.pane(self.plot), self.legend, self.status]

    def draw(self) -> None:
        scored, other, cut = (self.results.get(stage) for stage in ("diagnosed", "beside", "cut"))
        self.bin = np.searchsorted(EDGES[1:-1], scored.scores, side="right")
        whole = np.bincount(self.bin, minlength=BINS)
        self.whole.data_source.data = {"left": EDGES[:-1] + 0.001, "right": EDGES[1:] - 0.001, "top": whole}
        outline = (
            np.histogram(other.scores, EDGES)[0] * len(scored.rows) / len(other.rows)
            if other
            else np.zeros(BINS)
        )
        self.other.data_source.data = {"x": EDGES, "y": np.append(outline, outline[-1])}
        self.other.update(visible=other is not None)
        self.other.glyph.line_color = self.line.line_color = theme.ink(self.dark)
        self.plot.y_range.update(start=0, end=1.05 * max(whole.max(), outline.max()))
        plots.label_axes(self.plot, f"Score for “{class_name(self.results.get('labels'), True)}”")
        self.beside = [markup("┈ {} rows, scaled", other.name)] if other else []
        self.origin = f"Threshold {cut.value:.3f}: {cut.origin}."
        self.follow()

    def follow(self) -> None:
        chosen, outcome = (
            self.selection.chosen(self.results, but="scores"),
            self.selection.outcome(self.results),
        )
        counts = np.bincount((4 * self.bin + outcome)[chosen], minlength=4 * BINS).reshape(BINS, 4)[:, STACK]
        if not np.array_equal(counts, self.counts):
            self.counts = counts
            self._stack(counts)
        hidden = [] if chosen.all() else [swatch(f"{theme.GREY}40", "not selected")]
        self.legend.say(LOOK + outcome_legend(*self.beside, *hidden))
        self._annotate()

    def _stack(self, counts: np.ndarray) -> None:
        for wrong, source in enumerate(self.layers):
            place, layer = np.nonzero(counts * (np.array(STACK) % 2 == wrong))
            kinds, tops, sizes = (
                np.take(STACK, layer),
                counts.cumsum(axis=1)[place, layer],
                counts[place, layer],
            )
            source.data = {
                "left": EDGES[place] + 0.001,
                "right": EDGES[place + 1] - 0.001,
                "bottom": tops - sizes,
                "top": tops,
                "colour": [COLOURS[kind] for kind in kinds],
                "tip": [
                    f"{size:,} {NAMES[kind]}\nscore {EDGES[at]:.3f} to {EDGES[at + 1]:.3f}"
                    for size, kind, at in zip(sizes, kinds, place)
                ],
            }

    def _annotate(self) -> None:
        brushed, dragged = self.selection.step("scores"), self.selection.threshold
        self.brush.update(visible=bool(brushed), left=(brushed or (0, 0))[0], right=(brushed or (0, 0))[1])
        if dragged is None:
            self.line.location = cut = self.selection.cut(self.results)
            self.band.update(left=cut - GRIP, right=cut + GRIP)
        words = self.origin if dragged is None else f"Threshold {dragged:.3f}: release to set it."
        self.status.say(self.trail.markup(words), markup("<p>{}</p>", words))

    def _brushed(self, box: dict) -> None:
        """Whole bars are taken, so that what is selected is what is seen."""
        low, high = np.clip(np.round(np.sort([box["x0"], box["x1"]]) * BINS), 0, BINS) / BINS
        if low < high:
            self.selection.add(score_step(low, high))
        else:
            self.selection.drop("scores")

    def _dragged(self, location: float) -> None:
        if abs(location - self.selection.cut(self.results)) > 1e-9:
            self.selection.threshold = _rounded(location)

    def _released(self, location: float) -> None:
        if _rounded(location) == self.results.get("cut").value:
            self.selection.threshold = None
        else:
            self.board.edit(threshold=_rounded(location))


def _rounded(location: float) -> float:
    return round(min(max(float(location), 0.0), 1.0), 3)
