"""One edge: its measures, its kernel over time, and the viewer's verdict on it."""

from typing import Any

import numpy as np

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.layers import Layer
from whyboard.dashboards.common.text import Text, facts
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import Picker, button, column, row
from whyboard.dashboards.hawkes.feedback import FeedbackButtons
from whyboard.specs.hawkes.findings import LITTLE_OBSERVED
from whyboard.specs.pairs import Pair
from whyboard.specs.wording import digits, p_value, percent, span, time_unit


class EdgeView(View):
    title = "One edge"
    help = "Click an arrow, or pick any pair."
    needs = ("edges", "pairs", "cohort", "design", "fits", "feedback")
    follows = ("edge", "pending")
    narrowest = 340

    def exhibits(self) -> list[Any]:
        """The pickers that name the pair are no part of a report."""
        return [Text(" → ".join(self.selection.focus(self.results))), *super().exhibits()]

    def build(self) -> list[Any]:
        self.ends = [Picker(label, lambda _: self._pick()) for label in ("Cause", "Effect")]
        self.plot = plot = plots.figure(170, x_range=(0, 1), y_range=(0, 1))
        plot.yaxis.ticker.desired_num_ticks = 4
        self.curve = Layer(plot.line, "x y tip", "kernel", color=theme.BLUE, line_width=2)
        plot.varea("x", 0, "y", source=self.curve.source, color=theme.BLUE, alpha=0.3)
        plots.hover(plot, self.curve.renderer, mode="vline")
        verify = button("Verify", lambda: self.board.shell.open("Verify"))
        self.kernel, self.facts = column(plots.pane(plot)), Text()
        self.buttons = FeedbackButtons(self, verify)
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
        size, unit = time_unit(lags[-1] * design.window, clock)
        x, y = lags * design.window / size, design.basis.values(lags) @ kernel * size / design.window
        per = f"per {unit.removesuffix('s') or unit}"
        self.curve.show(
            x, y, [f"{digits(rate)} extra {per} after {digits(lag)} {unit}" for lag, rate in zip(x, y)]
        )
        plots.set_range(self.plot.x_range, 0, x[-1])
        plots.set_range(self.plot.y_range, 0, 1.05 * y.max())
        plots.label_axes(self.plot, f"Time after the cause ({unit})", f"Extra {per}")

    def _pick(self) -> None:
        self.selection.inspect(tuple(end.value for end in self.ends))
