"""One edge: its measures, its kernel over time, and the viewer's verdict on it."""

from typing import Any

import holoviews as hv
import numpy as np

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.text import Text, facts
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import Picker, button, column, row
from whyboard.dashboards.hawkes.feedback import FeedbackButtons
from whyboard.specs.hawkes.findings import LITTLE_OBSERVED
from whyboard.specs.hawkes.model import Pair
from whyboard.specs.wording import digits, p_value, percent, span, time_unit


class EdgeView(View):
    title = "One link"
    help = "Tap an arrow, or pick any pair."
    needs = ("edges", "pairs", "cohort", "design", "fits", "feedback")
    follows = ("edge", "pending")
    narrowest = 340

    def exhibits(self) -> list[Any]:
        """The pickers that name the pair are no part of a report."""
        return [Text(" → ".join(self.selection.focus(self.results))), *super().exhibits()]

    def build(self) -> list[Any]:
        self.ends = [Picker(label, lambda _: self._pick()) for label in ("Cause", "Effect")]
        self.plot = plots.render(hv.Area(([0, 1], [0, 0])), 170)
        self.area = self.plot.renderers[0]
        self.area.glyph.update(fill_color=theme.BLUE, fill_alpha=0.3, line_color=None)
        self.line = self.plot.line(
            "x", "y", source={"x": [], "y": [], "tip": []}, color=theme.BLUE, line_width=2
        )
        plots.hover(self.plot, self.line, mode="vline")
        verify = button("Verify", lambda: self.board.shell.open("Verify"))
        self.kernel, self.facts, self.buttons = (
            column(plots.pane(self.plot)),
            Text(),
            FeedbackButtons(self, verify),
        )
        return [row(*(end.widget for end in self.ends)), self.facts, self.kernel, self.buttons.layout]

    def draw(self) -> None:
        cohort, edges = self.results.get("cohort"), self.results.edges
        cause, effect = pair = self.selection.focus(self.results)
        for end, name in zip(self.ends, pair):
            end.offer(cohort.types, name)
        self.buttons.show(pair)
        found = edges[(edges.cause == cause) & (edges.effect == effect) & (edges.strength > 0)]
        self.kernel.visible = not found.empty
        if found.empty:
            self.facts.say(self._why_absent(pair))
            return
        edge = found.iloc[0]
        rows = {
            "Strength": f"{digits(edge.strength)} extra per cause event",
            "Share": f"{percent(edge.share)} of the effect's events",
            "Coverage": f"{percent(edge.coverage)} of sequences",
            "Typical lag": span(edge.lag, cohort.clock),
            "Test": f"{p_value(edge.p_value)}, not adjusted for selection",
        }
        if edge.observed < LITTLE_OBSERVED:
            rows["Caution"] = (
                f"Sequences end so soon that only {percent(edge.observed)} of this strength is seen"
            )
        self.facts.say(facts(rows))
        self._draw_kernel(cohort.types.index(cause), cohort.types.index(effect), cohort.clock)

    def _why_absent(self, pair: Pair) -> str:
        feedback = self.results.get("feedback")
        if pair in feedback["deleted"]:
            return "You deleted this edge, so it is held at zero."
        if pair in feedback["confirmed"]:
            return "You confirmed this edge, but the data give it no strength."
        return "The model has no such edge. Confirm it to fit it without a penalty."

    def _draw_kernel(self, cause: int, effect: int, clock: bool) -> None:
        design, model = self.results.get("design"), self.results.get("fits")[effect].model
        kernel, grid = model.kernels[list(model.causes).index(cause)], design.basis.grid()
        mass = design.basis.integrals(grid) @ kernel
        # Up to where nearly all of the effect has come, and at least three steps of a time grid.
        last = min(max(int(np.searchsorted(mass, 0.97 * mass[-1])), 2), len(grid) - 1)
        lags = grid[np.unique(np.linspace(0, last, 120).astype(int))]
        size, unit = time_unit(lags[-1] * design.window) if clock else (1.0, "time units")
        x, y = lags * design.window / size, design.basis.values(lags) @ kernel * size / design.window
        tips = [
            f"{digits(rate)} extra per {unit.removesuffix('s') or unit} after {digits(lag)} {unit}"
            for lag, rate in zip(x, y)
        ]
        self.line.data_source.data = {"x": x, "y": y, "tip": tips}
        self.area.data_source.data = {"x": np.r_[x, x[-1], x[0]], "y": np.r_[y, 0, 0]}
        self.plot.x_range.update(start=0, end=x[-1])
        self.plot.y_range.update(start=0, end=1.05 * y.max())
        plots.label_axes(
            self.plot, f"Time after the cause ({unit})", f"Extra per {unit.removesuffix('s') or unit}"
        )

    def _pick(self) -> None:
        self.selection.inspect(tuple(end.value for end in self.ends))
