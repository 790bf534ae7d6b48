"""The top features: a box plot for each step, over all cases or the brushed ones."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh import models

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.layers import Layer
from whyboard.dashboards.common.text import Text, legend, shortened
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import Picker, row
from whyboard.dashboards.rnn import marks
from whyboard.engines.common.job import Job
from whyboard.engines.rnn.windows import evenly
from whyboard.specs.wording import count, digits, percent

ROWS, ROW_HEIGHT, FAINT_LINES = 10, 43, 12
TALL = 0.8  # of a row is its axis
LARGEST_ZOOM = 12
# Seconds. The box plots take longer to draw than a brush's highlight, and would hold it up.
HIGHLIGHT_FIRST = 0.1


@dataclass(frozen=True)
class Boxes:
    first: int  # the rank of the top row
    places: np.ndarray  # among the kept features
    totals: np.ndarray
    quantiles: np.ndarray  # (least, lower quartile, median, upper quartile, most) x rows x steps
    single: np.ndarray  # rows x steps x a few cases
    cases: int


def box_plots(kept: np.ndarray, cases: np.ndarray | None, first: int, wanted: list[int], job: Job) -> Boxes:
    """The page of features that starts at rank `first`, or else the one that holds the best of `wanted`."""
    values = kept if cases is None else np.take(kept, cases, axis=2)
    totals = np.array([np.abs(each).mean(axis=1).sum() for each in values])
    order = np.argsort(-totals, kind="stable")
    if wanted:
        first = int(np.isin(order, wanted).argmax()) // ROWS * ROWS
    places, size = order[first : first + ROWS], values.shape[2]
    job.check()
    ordered = np.sort(values[places], axis=2)
    ranks = np.linspace(0, size - 1, 5)
    below, above = ordered[:, :, ranks.astype(int)], ordered[:, :, np.ceil(ranks).astype(int)]
    quantiles = np.moveaxis(below + (above - below) * (ranks % 1), 2, 0)
    return Boxes(
        first, places, totals[places], quantiles, values[:, :, evenly(size, FAINT_LINES)][places], size
    )


class ImportanceView(View):
    title = "What the forecast uses"
    needs = ("gradients", "skip_term")
    reads = ("attribution",)
    follows = ("cases", "opened", "features")
    narrowest = 480

    def build(self) -> list[Any]:
        self.plot = plot = plots.figure(ROWS * ROW_HEIGHT + 50, x_range=(1, 0), y_range=(0, 1))
        plot.xgrid.visible = plot.ygrid.visible = False
        plot.add_layout(models.LinearAxis(major_label_text_font=theme.FONT), "right")
        for axis in plot.yaxis:
            axis.update(axis_line_color=None, major_tick_line_color=None, major_label_standoff=0)
        self.bands = Layer(plot.hstrip, "y0 y1", color=theme.SELECTED, fill_alpha=0.2, line_alpha=0)
        self.floors = Layer(plot.hspan, "y", line_color=theme.GREY, line_alpha=0.5)
        self.faint = Layer(plot.line, "x y", line_color=theme.GREY, line_alpha=0.22)
        self.whiskers = Layer(plot.segment, "x0 y0 x1 y1 line_color")
        self.boxes = Layer(
            plot.vbar, "x bottom top color tip name", "importance_boxes", width=0.6, fill_alpha=0.55
        )
        self.medians = Layer(plot.segment, "x0 y0 x1 y1", line_width=1.5)
        self.diamonds = Layer(plot.scatter, "x y color tip", marker="diamond", size=9)
        self.traces = Layer(plot.multi_line, "xs ys line_color tip", "importance_traces", line_width=1.8)
        plots.hover(plot, self.boxes.renderer, self.diamonds.renderer, self.traces.renderer)
        plots.on_tap(plot, self._tapped)
        self.page = Picker("Ranks", lambda _: self._request([]), sizing_mode=None, width=110)
        self.highlight = Picker("Highlight a feature", self._pick, nothing="(none)")
        self.status, self.legend = Text(look="muted"), Text()
        self.shown: Boxes | None = None
        return [
            self.status,
            plots.pane(plot),
            self.legend,
            row(self.page.widget, self.highlight.widget, margin=marks.BELOW_LEGEND),
        ]

    def draw(self) -> None:
        self.plot.xaxis.ticker = list(marks.lag_ticks(self.results.get("windowed").steps))
        step = self.results.get("timeline").duration(1)
        plots.label_axes(self.plot, f"Lag: steps before the newest{f', each {step}' * (step != '1 step')}")
        kept = len(self.results.get("gradients").top)
        self._pages = {f"{n + 1} to {min(n + ROWS, kept)}": n for n in range(0, kept, ROWS)}
        self.page.offer(self._pages, self.page.value)
        self.medians.renderer.glyph.line_color = theme.ink(self.dark)
        self._brushed, self._highlighted = self.selection.cases, self.selection.features
        self.show(box_plots(*self._question(self._highlighted_places()), Job()))

    def follow(self) -> None:
        picked = self.selection
        highlighted = self._highlighted_places() if picked.features != self._highlighted else []
        in_sight = self.shown is not None and np.isin(highlighted, self.shown.places).any()
        self._highlighted = picked.features
        if picked.cases is not self._brushed or (highlighted and not in_sight):
            self._brushed = picked.cases
            self._request(highlighted, HIGHLIGHT_FIRST)
        else:
            self._show_selection()

    def _highlighted_places(self) -> list[int]:
        names, top = self.results.get("series").names, self.results.get("gradients").top
        return [place for place, feature in enumerate(top) if names[feature] in self.selection.features]

    def _question(self, wanted: list[int]) -> tuple[np.ndarray, Any, int, list[int]]:
        self._job.cancel()
        return self.results.get("gradients").kept, self.selection.cases, self.page.value, wanted

    def _request(self, wanted: list[int], delay: float = 0) -> None:
        question = self._question(wanted)

        def work(job: Job) -> Boxes:
            time.sleep(delay * self.board.runner.live)
            return box_plots(*question, job)

        self.background(work, self.show)

    def show(self, boxes: Boxes) -> None:
        self.shown = boxes
        series, gradients = self.results.get("series"), self.results.get("gradients")
        features, steps = gradients.top[boxes.places], len(gradients.mean)
        self._names = names = [series.features[feature].name for feature in features]
        signed = self.results.values["attribution"] == "gradient_x_input"
        self._set_axis(boxes, features, signed)
        rows, lags = np.arange(len(features)), np.arange(steps)[::-1].astype(float)
        x, colours = np.tile(lags, len(rows)), np.repeat(marks.feature_colours(series)[features], steps)
        least, lower, median, upper, most = (self._heights(each).ravel() for each in boxes.quantiles)
        flat, owners = boxes.quantiles.reshape(5, -1), np.repeat(np.array(names, object), steps)
        tips = [
            "{}, lag {:.0f}\nMedian {}, quartiles {} to {}\nRange {} to {}".format(
                name, lag, *(digits(value) for value in values[[2, 1, 3, 0, 4]])
            )
            for name, lag, values in zip(owners, x, flat.T)
        ]
        self.boxes.show(x, lower, upper, colours, tips, owners)
        self.whiskers.show(x, least, x, most, colours)
        self.medians.show(x - 0.3, median, x + 0.3, median)
        self.floors.show(self._heights(np.zeros((len(rows), 1))).ravel())
        # One line with breaks draws faster than many.
        faint = np.pad(self._heights(boxes.single), [(0, 0), (0, 1), (0, 0)], constant_values=np.nan)
        y = faint.transpose(0, 2, 1).ravel().astype(np.float32)
        self.faint.show(np.resize(np.r_[lags, np.nan], len(y)).astype(np.float32), y)
        extremes = np.abs(np.r_[flat[4].clip(0), flat[0].clip(None, 0)]) / np.tile(
            np.repeat(self._limits, steps), 2
        )
        beyond = np.flatnonzero(extremes > 1)
        furthest = max(extremes.max(), 2)
        self.diamonds.show(
            np.r_[x, x][beyond],
            np.r_[most, least][beyond],
            theme.shades(np.log(extremes[beyond]) / np.log(furthest), theme.magnitude(self.dark)),
            [tips[place % len(tips)] for place in beyond],
        )
        self._label(boxes, features, signed)
        self.page.offer(self._pages, boxes.first)
        self._show_selection()

    def _set_axis(self, boxes: Boxes, features: np.ndarray, signed: bool) -> None:
        """Each row has its own scale, within limits, so that the unimportant stays small.

        The skip term would flatten the rest of its row, so it may run off the scale.
        """
        sizes = np.abs(boxes.quantiles[[1, 3]]).max(axis=0)
        reach = 1.3 * np.where(self.results.get("skip_term").T[features] > 0, 0, sizes).max(axis=1)
        reach = np.maximum(reach, reach.max() / LARGEST_ZOOM or sizes.max() or 1)
        self._limits = np.array([float(f"{each:.2g}") for each in reach])
        self._floors = -self._limits * signed
        rows, steps = sizes.shape
        plots.set_range(self.plot.x_range, steps - 0.5, -0.5)
        plots.set_range(self.plot.y_range, -rows - 0.1, 0)
        self.plot.height = max(rows, 5) * ROW_HEIGHT + 50
        tops = {TALL - 1 - row: f"{'±' * signed}{limit:g}" for row, limit in enumerate(self._limits)}
        plots.label_ticks(self.plot.right[0], tops)

    def _heights(self, values: np.ndarray) -> np.ndarray:
        """Values of each row, along the first axis, as places on the plot."""
        shares = np.clip((values.T - self._floors) / (self._limits - self._floors), 0, 1)
        return (TALL * shares - 1 - np.arange(len(values))).T

    def _label(self, boxes: Boxes, features: np.ndarray, signed: bool) -> None:
        gradients, skip = self.results.get("gradients"), self.results.get("skip_term").sum(axis=0)
        whole, everything, names = gradients.mean.sum() or 1, self._brushed is None, {}
        for place, (name, feature, total) in enumerate(zip(self._names, features, boxes.totals)):
            size = f"{percent(total / whole)} of all" if everything else f"{digits(total)} in total"
            if everything and skip[feature]:
                size = f"{percent(max(total - skip[feature], 0) / whole)} + {percent(skip[feature] / whole)} skip term"
            names[TALL / 2 - 1 - place] = f"{shortened(name, 24)}\n{size}"
        plots.label_ticks(self.plot.left[0], names)
        measure = (
            "Gradient x input" if signed else "The forecast's change per standard deviation of a feature"
        )
        cases = f"all {count(boxes.cases, 'case')}" if everything else count(boxes.cases, "selected case")
        self.status.say(f"{measure}, in {cases}.")
        self._entries = [
            *marks.type_legend(self.results.get("series"), features),
            "box: quartiles; whisker: range; faint: single cases",
            "right: the top of each row's scale",
            f"◆ beyond it, {'lighter' if self.dark else 'darker'} the further",
        ]

    def _show_selection(self) -> None:
        assert self.shown is not None
        picked, kept = self.selection, self.results.get("gradients").kept
        rows = np.flatnonzero([name in picked.features for name in self._names])
        self.bands.show(-rows - 1.08, -rows - 0.08)
        lags = np.arange(kept.shape[1])[::-1].astype(float)
        for case, colour in zip(picked.opened, marks.CASE_COLOURS):
            for heights in self._heights(kept[self.shown.places, :, case]):
                self.traces.add(lags, heights, colour, f"Case {case}")
        self.traces.flush()
        self.legend.say(legend(*self._entries, *marks.case_legend(picked.opened)))
        names = self.results.get("series").names
        offered = [names[feature] for feature in self.results.get("gradients").top] + list(
            picked.features[:1]
        )
        self.highlight.offer(list(dict.fromkeys(offered)), picked.feature)

    def _pick(self, name: str | None) -> None:
        self.selection.highlight([name] if name else [])

    def _tapped(self, _: float, y: float) -> None:
        if 0 <= -y < len(self._names):
            self._pick(self._names[int(-y)])
