"""A few cases side by side: how their features moved, and which of them the forecast used when."""

from functools import partial
from typing import Any

import numpy as np
import panel_material_ui as mui

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.layers import Layer, text_layer
from whyboard.dashboards.common.text import Text, legend, shortened, swatch
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import FIELD, Input, Picker, button, row
from whyboard.dashboards.rnn import marks
from whyboard.engines.common.job import Job
from whyboard.specs.stages import Results
from whyboard.specs.wording import digits

# Across, each case is one wide; down, places are pixels.
WIDE, HEADING, CLUSTERS, RUN = 0.94, 50, 300, 19
TRENDS, BANDS = 5, 3
# Folded and opened: a run is a stretch of steps among the first so many, and so many features are listed.
FOLDED, OPENED = (3, 6), (10, 20)
Explained = dict[int, tuple[np.ndarray, Any]]


def runs_of(flags: np.ndarray) -> np.ndarray:
    """The start and stop of each stretch of true values."""
    return np.flatnonzero(np.diff(np.r_[0, flags, 0])).reshape(-1, 2)


class IndividualView(View):
    title = "Single cases"
    needs = ("explainer", "clusters", "gradients")
    reads = ("baseline",)
    follows = ("opened", "features")
    individual = True

    def build(self) -> list[Any]:
        self.plot = plot = plots.figure(500, "Lag: steps before the newest", x_range=(0, 1), y_range=(1, 0))
        plot.grid.visible = False
        plot.yaxis.update(axis_line_color=None, major_tick_line_color=None)
        self.frames = Layer(plot.quad, "left right top bottom color", fill_alpha=0.07, line_alpha=0.3)
        self.bars = Layer(plot.quad, "left right top bottom fill_color tip", "case_bars", line_color=None)
        self.trends = Layer(plot.multi_line, "xs ys line_color line_width tip", "case_trends")
        self.runs = Layer(
            plot.quad, "left right top bottom color fill_alpha tip name", "case_runs", line_alpha=0
        )
        self.words = text_layer(plot, "x y text text_color", "case_words")
        plots.hover(plot, self.trends.renderer, self.bars.renderer, self.runs.renderer)
        plots.on_tap(plot, self._tapped)
        self.number = Input(
            mui.TextInput(label="Open case number", **FIELD | {"sizing_mode": None, "width": 170}),
            self._typed,
        )
        self.notable = Picker("Open a notable case", self._open, "(choose)", sizing_mode=None, width=210)
        self.more = button("Show more features", self._unfold)
        close = button("Close all", lambda: self.selection.param.update(opened=()))
        self.depth, self.legend, self.remark = FOLDED, Text(), Text(look="muted")
        controls = row(self.number.widget, self.notable.widget, self.more, close)
        return [controls, self.remark, plots.pane(plot), self.legend]

    def draw(self) -> None:
        self.explained: Explained = {}
        forecast, values = self.results.get("gradients").forecast, self.results.get("windowed").values
        error = np.abs(forecast - self.results.get("windowed").truth)
        self.notables = {
            "Highest forecast": int(forecast.argmax()),
            "Typical forecast": int(np.argsort(forecast)[len(forecast) // 2]),
            "Lowest forecast": int(forecast.argmin()),
            "Latest": len(forecast) - 1,
        } | ({"Largest error": int(np.nanargmax(error))} if np.isfinite(error).any() else {})
        self.lowest = np.fmin.reduce(values)
        self.extent = np.fmax.reduce(values) - self.lowest
        self.follow()

    def follow(self) -> None:
        defaults = [self.notables["Highest forecast"], self.notables["Typical forecast"]]
        cases = list(dict.fromkeys(self.selection.opened or defaults))
        self.notable.offer(self.notables, None)
        self.background(partial(_explain, self.results, cases, self.explained), self._show)

    def _show(self, explained: Explained) -> None:
        self.explained, results = explained, self.results
        series, labels = results.get("series"), results.get("clusters").features
        order, steps = marks.cluster_order(labels), results.get("windowed").steps
        self.row = int(np.clip(CLUSTERS / len(order), 30, 70))
        self.runs_top = HEADING + self.row * len(order) + 8
        listed = min(self.depth[1], len(labels))
        height = self.runs_top + RUN * listed + 4
        self.colours, self.lit = marks.feature_colours(series), np.isin(series.names, self.selection.features)
        self.members = [np.flatnonzero(labels == label) for label in order]
        self.cluster_names = [marks.cluster_name("Features", label) for label in order]
        sizes = {
            case: np.array([np.abs(values[:, each]).mean(axis=1) for each in self.members])
            for case, (values, _) in explained.items()
        }
        band = float(np.quantile(list(sizes.values()), 0.99)) / BANDS or 1
        self.listed: list[list[str]] = []
        for column, (case, (values, integrated)) in enumerate(explained.items()):
            edges = column + np.linspace(0, WIDE, steps + 1)
            self._add_heading(column, case, integrated)
            self._add_trends(edges, case, np.abs(values).sum(axis=0))
            self._add_horizons(edges, sizes[case], band)
            self._add_runs(edges, values)
        for layer in (self.frames, self.bars, self.trends, self.runs, self.words):
            layer.flush()
        self.plot.height = height + 50
        plots.set_range(self.plot.x_range, -0.01, len(explained) - 0.04)
        plots.set_range(self.plot.y_range, height, 0)
        rows = {HEADING + (place + 0.5) * self.row: name for place, name in enumerate(self.cluster_names)}
        plots.label_ticks(self.plot.yaxis, rows | {self.runs_top + RUN / 2: "Top features"})
        lags = marks.lag_ticks(steps, 18 // len(explained))
        plots.label_ticks(
            self.plot.xaxis,
            {n + WIDE * (1 - (lag + 0.5) / steps): str(lag) for n in range(len(explained)) for lag in lags},
        )
        self._explain_marks(band)

    def _add_heading(self, column: int, case: int, integrated: Any) -> None:
        lines = marks.case_tips(self.results, np.array([case]))[0].split("\n")
        if integrated:
            lines.append(f"Baseline {digits(integrated.baseline_forecast, 3)}, gap {integrated.gap:.1g}")
        ink = theme.ink(self.dark)
        for place, line in enumerate(lines):
            colour = marks.CASE_COLOURS[column] if self.selection.opened and not place else ink
            self.words.add(column, 9 + 15 * place, line, colour)

    def _add_trends(self, edges: np.ndarray, case: int, totals: np.ndarray) -> None:
        windowed, names = self.results.get("windowed"), self.results.get("series").names
        window = windowed.values[windowed.ends[case] + 1 - windowed.steps : windowed.ends[case] + 1]
        scaled = (window - self.lowest) / np.where(self.extent > 0, self.extent, 1)
        for place, members in enumerate(self.members):
            top = HEADING + place * self.row
            frame = theme.SELECTED if self.lit[members].any() else theme.GREY
            self.frames.add(edges[0], edges[-1], top, top + self.row - 3, frame)
            for feature in members[np.lexsort((-totals[members], ~self.lit[members]))[:TRENDS]]:
                low, high = (
                    digits(value, 3) for value in (window[:, feature].min(), window[:, feature].max())
                )
                self.trends.add(
                    (edges[1:] + edges[:-1]) / 2,
                    top + 2 + 0.55 * self.row * (1 - scaled[:, feature]),
                    self.colours[feature],
                    3 if self.lit[feature] else 1.2,
                    f"{names[feature]}\nFrom {low} to {high}",
                )

    def _shades(self) -> list[str]:
        return theme.shades(np.linspace(0, 1, BANDS), theme.magnitude(self.dark))

    def _add_horizons(self, edges: np.ndarray, sizes: np.ndarray, band: float) -> None:
        """A bar that is too tall for its strip starts again from the floor, in a stronger shade."""
        shades, gap = self._shades(), 0.06 * (edges[1] - edges[0])
        for (place, step), size in np.ndenumerate(sizes):
            floor = HEADING + (place + 1) * self.row - 3
            tip = f"{self.cluster_names[place]}, lag {sizes.shape[1] - 1 - step}\nMean importance {digits(size)}"
            for level in range(min(int(np.ceil(size / band - 0.02)), BANDS)):
                top = floor - 0.32 * self.row * min(size / band - level, 1)
                self.bars.add(edges[step] + gap, edges[step + 1] - gap, top, floor, shades[level], tip)

    def _add_runs(self, edges: np.ndarray, values: np.ndarray) -> None:
        names, sizes = self.results.get("series").names, np.abs(values)
        leads = (sizes >= np.sort(sizes, axis=1)[:, ::-1][:, : self.depth[0]][:, -1:]) & (sizes > 0)
        totals = sizes.sum(axis=0)
        features = [feature for feature in np.argsort(-totals, kind="stable") if leads[:, feature].any()]
        self.listed.append([names[feature] for feature in features[: self.depth[1]]])
        for place, feature in enumerate(features[: self.depth[1]]):
            top, name = self.runs_top + place * RUN, names[feature]
            if self.lit[feature]:
                self.frames.add(edges[0], edges[-1], top - 1, top + RUN - 1, theme.SELECTED)
            for start, stop in runs_of(leads[:, feature]):
                lags = f"lags {len(values) - 1 - start} to {len(values) - stop}"
                tip = f"{name}\nAttribution over {lags}: {digits(values[start:stop, feature].sum())}"
                strength = 0.2 + 0.45 * sizes[start:stop, feature].max() / sizes.max()
                colour = self.colours[feature]
                self.runs.add(edges[start], edges[stop], top + 1, top + RUN - 2, colour, strength, tip, name)
            label = f"{shortened(name, 21 if len(self.explained) > 2 else 36)}: {digits(values[:, feature].sum())}"
            self.words.add(edges[0] + 0.008, top + RUN / 2, label, theme.ink(self.dark))

    def _explain_marks(self, band: float) -> None:
        values = self.results.values
        measures = {
            "gradient": "the size of the gradient, per standard deviation",
            "gradient_x_input": "gradient x input",
            "integrated": f"integrated gradients from {'the mean' if values['baseline'] == 'mean' else 'zero'}. "
            "The gap is by how much they fail to add up",
        }
        hint = "" if self.selection.opened else "The highest and a typical forecast, until you open others. "
        self.remark.say(f"{hint}Importance here is {measures[values['attribution']]}.")
        series = self.results.get("series")
        self.legend.say(
            legend(
                *marks.type_legend(series, range(len(series.features))),
                f"lines: each cluster's {TRENDS} most used features, from their lowest (0) to their highest (1)",
                "bars: the cluster's mean importance",
                *(swatch(shade, f"from {digits(band * n)}") for n, shade in enumerate(self._shades())),
                f"runs: steps at which a feature is among the top {self.depth[0]}, deeper where it matters more",
            )
        )

    def _unfold(self) -> None:
        self.depth = OPENED if self.depth == FOLDED else FOLDED
        self.more.label = "Show more features" if self.depth == FOLDED else "Show fewer features"
        self.follow()

    def _open(self, case: int | None) -> None:
        if case is not None:
            self.selection.open(case)

    def _typed(self, text: str) -> None:
        number, cases = text.strip().replace(",", ""), len(self.results.get("windowed"))
        if number.isdecimal() and len(number) < 12 and int(number) < cases:
            self.selection.open(int(number))
        elif number:
            self.remark.say(f"There is no case {shortened(number, 20)!r}: they run from 0 to {cases - 1:,}.")

    def _tapped(self, x: float, y: float) -> None:
        if not self.explained or not 0 <= x < len(self.listed) or y < HEADING:
            return
        names, listed = self.results.get("series").names, self.listed[int(x)]
        if (place := int((y - HEADING) // self.row)) < len(self.members):
            self.selection.highlight([names[feature] for feature in self.members[place]])
        elif 0 <= (place := int((y - self.runs_top) // RUN)) < len(listed):
            self.selection.highlight([listed[place]])


def _explain(results: Results, cases: list[int], known: Explained, job: Job) -> Explained:
    return {case: known.get(case) or results.get("explainer", job).explain(case) for case in cases}
