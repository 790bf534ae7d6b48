"""The data behind one pair, adjusted for the effect's other parents. Brushing selects people."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh import models

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.text import Text, legend, shortened, swatch
from whyboard.dashboards.common.view import View
from whyboard.dashboards.discovery.buttons import Buttons
from whyboard.dashboards.discovery.selection import pair_in_focus
from whyboard.engines.discovery.effects import adjusted
from whyboard.specs.discovery.dataset import Dataset, Variable
from whyboard.specs.discovery.people import ROW
from whyboard.specs.wording import digits

MOST_MARKS = 1_500
JITTER = 0.3
TREND_POINTS = 10


@dataclass(frozen=True)
class Axis:
    """Each person's place along one variable: adjusted if it is continuous, else their category's, jittered."""

    variable: Variable
    places: np.ndarray
    label: str

    @classmethod
    def of(cls, variable: Variable, others: list[Variable], seed: int) -> "Axis":
        name = shortened(variable.name, 24)
        if variable.levels:
            return cls(
                variable,
                variable.values + np.random.default_rng(seed).uniform(-JITTER, JITTER, len(variable.values)),
                name,
            )
        if not others:
            return cls(variable, variable.values, name)
        return cls(variable, adjusted(variable.values, np.hstack([v.columns() for v in others])), name)

    def words(self, place: float) -> str:
        return f"{self.label}: {self.variable.levels[round(place)] if self.variable.levels else digits(place, 3)}"


class EvidenceView(View):
    title = "The data behind it"
    needs = ("edges", "dataset", "dag")
    follows = ("edge", "people")
    individual = True
    narrowest = 400

    def build(self) -> list[Any]:
        self._content: Any = None
        self.plot = plots.figure(265)
        self.marks = models.ColumnDataSource({"x": [], "y": [], "tip": []}, name="evidence")
        self.brushed = models.ColumnDataSource({"x": [], "y": []}, name="evidence_brushed")
        self.trend = models.ColumnDataSource({"x": [], "y": [], "tip": []})
        dots = self.plot.scatter(
            "x", "y", source=self.marks, size=4, color=theme.BLUE, alpha=0.55, line_color=None
        )
        self.plot.scatter("x", "y", source=self.brushed, size=4.5, color=theme.SELECTED, line_color=None)
        self.line = self.plot.line("x", "y", source=self.trend, line_width=2)
        self.means = self.plot.scatter("x", "y", source=self.trend, size=7)
        plots.hover(self.plot, dots, self.means)
        plots.on_brush(self.plot, self._brushed, "both")
        self.pane, self.legend, self.status = plots.pane(self.plot), Text(), Text(look="muted")
        self.buttons = Buttons()
        return [self.pane, self.legend, self.status, self.buttons]

    def draw(self) -> None:
        dataset = self.results.get("dataset")
        self._pair = source, target = pair_in_focus(self.results, self.selection)
        self.pane.visible = dataset.people is not None
        if dataset.people is None:
            self.legend.say("A covariance matrix has no rows to show.")
            self.status.say("")
            self.buttons.show({}, self.dark)
            self._content = None
            return
        variable = dict(zip(dataset.names, dataset.variables))
        others = [variable[a] for a, b in self.results.get("dag").edges if b == target and a != source]
        # Most edits leave this plot as it is.
        content = self.results.key("dataset"), self._pair, [v.name for v in others], self.dark
        if content == self._content:
            return self._draw_brush()
        self._content = content
        self._axes = x, y = Axis.of(variable[source], others, 0), Axis.of(variable[target], others, 1)
        self._known = known = np.flatnonzero(~np.isnan(x.places + y.places))
        self._shown = shown = np.sort(np.random.default_rng(0).permutation(known)[:MOST_MARKS])
        tips = [
            f"{x.words(a)}\n{y.words(b)}" for a, b in zip(x.places[shown].tolist(), y.places[shown].tolist())
        ]
        self.marks.data = {"x": x.places[shown], "y": y.places[shown], "tip": tips}
        self._draw_trend()
        self._label_axes()
        sampled = f"{len(shown):,} of " * (len(shown) < len(known))
        entries: list[Any] = [swatch(theme.BLUE, f"{sampled}{dataset.people.counted(len(known))}")]
        entries += [swatch(theme.ink(self.dark), "means")] * bool(len(self.trend.data["x"]))
        entries.append(swatch(theme.SELECTED, "drag to select"))
        if others:
            named = shortened(", ".join(v.name for v in others), 60)
            both = x.variable.levels and y.variable.levels
            entries.append(f"categories are not adjusted for {named}" if both else f"adjusted for {named}")
        self.legend.say(legend(*entries))
        self._draw_brush()

    def follow(self) -> None:
        same = self._pair == pair_in_focus(self.results, self.selection)
        self._draw_brush() if same and self.pane.visible else self.draw()

    def _label_axes(self) -> None:
        for (axis,), along in zip((self.plot.xaxis, self.plot.yaxis), self._axes):
            if levels := along.variable.levels:
                plots.label_ticks(axis, {n: shortened(level, 12) for n, level in enumerate(levels)})
            elif isinstance(axis.ticker, models.FixedTicker):
                axis.update(ticker=models.BasicTicker(), major_label_overrides={})
        plots.label_axes(self.plot, *(along.label for along in self._axes))

    def _draw_trend(self) -> None:
        """Means of a continuous variable, by the other's categories or by its tenths."""
        x, y = self._axes
        by, of = (y, x) if y.variable.levels else (x, y)
        along, values = by.places[self._known], of.places[self._known]
        if by.variable.levels:
            along = group = along.round()
        else:
            group = (
                np.searchsorted(np.quantile(along, np.arange(1, TREND_POINTS) / TREND_POINTS), along)
                if len(along)
                else along
            )
        groups = [] if of.variable.levels else [group == each for each in np.unique(group)]
        means = [(along[members].mean(), values[members].mean()) for members in groups]
        tips = [f"{by.words(a)}\nMean of {of.words(b)}" for a, b in means]
        columns = np.array(means).reshape(-1, 2).T
        self.trend.data = dict(zip("yx" if by is y else "xy", columns)) | {"tip": tips}
        ink = theme.ink(self.dark)
        # Categories have no order that a line could follow.
        self.line.visible, self.line.glyph.line_color = not by.variable.levels, ink
        self.means.glyph.update(fill_color=ink, line_color=ink)

    def _draw_brush(self) -> None:
        dataset, people = self.results.get("dataset"), self.selection.people
        marked = self._shown[np.isin(self._shown, [] if people is None else people)]
        self.brushed.data = {key: axis.places[marked] for key, axis in zip("xy", self._axes)}
        top = f"Select the top {'category' if self._axes[1].variable.levels else 'quarter'}"
        idle = {top: self._select_top if len(self._known) else None}
        busy = {"Make these the cohort": self._make_cohort, "Clear selection": self._clear}
        self.buttons.show(idle if people is None else busy, self.dark)
        self.status.say("" if people is None else _portrait(dataset, people))

    def _brushed(self, box: dict) -> None:
        inside = np.ones(len(self._known), bool)
        for key, axis in zip("xy", self._axes):
            low, high = sorted((box[f"{key}0"], box[f"{key}1"]))
            places = axis.places[self._known]
            # A category is taken whole or not at all: the jitter means nothing.
            places, slack = (places.round(), JITTER) if axis.variable.levels else (places, 0)
            inside &= (places >= low - slack) & (places <= high + slack)
        self.selection.people = self._known[inside] if inside.any() else None

    def _clear(self) -> None:
        self.selection.people = None

    def _select_top(self) -> None:
        y = self._axes[1]
        lowest = np.quantile(y.places[self._known], 1 if y.variable.levels else 0.75)
        self._brushed({"x0": -np.inf, "x1": np.inf, "y0": lowest, "y1": np.inf})

    def _make_cohort(self) -> None:
        rows = self.results.get("dataset").people.keys[self.selection.people]
        self.board.edit(where={**self.board.spec.where, ROW: np.sort(rows).tolist()})


def _portrait(dataset: Dataset, people: np.ndarray) -> str:
    """How many are selected, and on which continuous variables they stand out most."""
    assert dataset.people
    shifts = []
    for variable in dataset.variables:
        if not variable.levels and not np.isnan(theirs := variable.values[people]).all():
            shifts.append(((np.nanmean(theirs) - variable.centre) / variable.spread, variable.name))
    largest = sorted(shifts, key=lambda shift: -abs(shift[0]))[:3]
    standing = ", ".join(f"{shortened(name, 20)} {shift:+.1f} SD" for shift, name in largest)
    return (
        f"{dataset.people.counted(len(people))} selected"
        + f". Against everybody: {standing}" * bool(largest)
        + "."
    )
