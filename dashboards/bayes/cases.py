"""A table of cases: the spread of their posteriors, what drives each, and the rows. A brush links all three."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar

import holoviews as hv
import numpy as np
from bokeh import models

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.table import DataTable
from whyboard.dashboards.common.text import Text, legend, ramp, shortened, swatch
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import Picker, row
from whyboard.specs.bayes.wording import SURPRISING, chance, event
from whyboard.specs.wording import count, digits

if TYPE_CHECKING:
    from whyboard.dashboards.bayes.board import BayesBoard

BINS, MOST_STRIPS, MOST_FINDINGS = 25, 80, 16


class FileView(View):
    board: "BayesBoard"
    needs: ClassVar[tuple[str, ...]] = ("file_study", "file_state", "case_file")
    follows = ("cases",)
    has_cases = False

    def fill(self) -> None:
        raise NotImplementedError

    def draw(self) -> None:
        self.study, self.state = self.results.get("file_study"), self.results.get("file_state")
        self.has_cases = self.study is not None
        self.show_or_hide()
        if self.has_cases:
            self.chances = self.study.posterior(self.study.target)[:, self.state]
            self.event = shortened(event(self.study, self.study.target, self.state), 44)
            self.fill()
            self.follow()

    def show_or_hide(self) -> None:
        self.card.visible = self.has_cases

    @property
    def in_report(self) -> bool:  # type: ignore[override]
        return self.board.spec.values()["cases"] is not None

    def select(self, rows: np.ndarray) -> None:
        self.selection.cases = rows if len(rows) else None


class SpreadView(FileView):
    title = "The spread of predictions"
    help = "Drag across the bars to select cases."
    narrowest = 360

    def build(self) -> list[Any]:
        self.edges = np.linspace(0, 1, BINS + 1)
        layer = hv.Histogram((self.edges, np.zeros(BINS)))
        self.plot = plots.render(layer * layer.clone(), 250, y_label="Cases")
        self.everything, self.brushed = self.plot.renderers
        for renderer, colour in ((self.everything, theme.BLUE), (self.brushed, theme.SELECTED)):
            renderer.glyph.update(fill_color=colour, line_color=None)
        self.everything.data_source.name, self.brushed.data_source.name = "spread", "spread_brushed"
        self.plot.xaxis.formatter = models.NumeralTickFormatter(format="0%")
        plots.hover(self.plot, self.everything)
        plots.on_brush(self.plot, self._brushed)
        self.picker = Picker("Select", self._picked, nothing="(all cases)")
        self.legend, self.absent = (
            Text(),
            Text("This analysis has no table of cases. Give its spec one, with a row for each case."),
        )
        self.parts = [plots.pane(self.plot), self.legend, row(self.picker.widget)]
        return [*self.parts, self.absent]

    def show_or_hide(self) -> None:
        self.absent.visible = not self.has_cases
        for part in self.parts:
            part.visible = self.has_cases

    def fill(self) -> None:
        self.bins = np.minimum(np.nan_to_num(self.chances, nan=1) * BINS, BINS - 1).astype(int)
        self.bins[np.isnan(self.chances)] = BINS
        counts = self._counts(self.bins)
        tips = [
            f"{low:.0%} to {high:.0%}: {count(n, 'case')}"
            for low, high, n in zip(self.edges, self.edges[1:], counts)
        ]
        self.everything.data_source.data.update(top=counts, tip=tips)
        self.plot.y_range.update(start=0, end=1.05 * max(counts.max(), 1))
        plots.label_axes(self.plot, f"Probability of {self.event}")
        self.groups = self._groups()

    def follow(self) -> None:
        if not self.has_cases:
            return
        picked = self.selection.cases
        self.brushed.data_source.data["top"] = self._counts(self.bins[[] if picked is None else picked])
        name = next((name for name, rows in self.groups.items() if rows is picked), "the selected cases")
        shown = [] if picked is None else [name]
        self.picker.offer(list(dict.fromkeys([*self.groups, *shown])), *shown)
        self.legend.say(
            legend(swatch(theme.BLUE, count(len(self.bins), "case")), swatch(theme.SELECTED, "selected"))
        )

    def _counts(self, bins: np.ndarray) -> np.ndarray:
        return np.bincount(bins, minlength=BINS + 1)[:BINS]

    def _groups(self) -> dict[str, np.ndarray]:
        study, outcomes = self.study, self.results.get("case_file").outcomes
        likeliest = np.nan_to_num(study.posterior(study.target)).round(12).argmax(axis=1)
        masks = {
            "probability above the prior": self.chances > study.prior(study.target)[self.state] + 1e-12,
            "probability of 50% or more": self.chances >= 0.5,
            "true outcome is this state": outcomes == self.state,
            "likeliest state is wrong": (outcomes >= 0) & (outcomes != likeliest) & ~np.isnan(self.chances),
            "surprising findings": study.conflict >= SURPRISING,
            "impossible findings": np.isnan(self.chances),
        }
        return {
            f"{name} ({mask.sum():,})": np.flatnonzero(mask) for name, mask in masks.items() if mask.any()
        }

    def _picked(self, name: str | None) -> None:
        self.selection.cases = self.groups.get(name, self.selection.cases) if name else None

    def _brushed(self, box: dict) -> None:
        low, high = sorted((box["x0"], box["x1"]))
        touched = np.flatnonzero((self.edges[1:] > low) & (self.edges[:-1] < high))
        self.select(np.flatnonzero(np.isin(self.bins, touched)))


class ImpactMapView(FileView):
    title = "What drives each case"
    help = "Drag across the map to select cases; click it to explain one."
    individual = True
    narrowest = 540

    def build(self) -> list[Any]:
        self.plot = plots.row_figure(300, x_range=(0, 1))
        self.plot.xgrid.visible = self.plot.toolbar_inner = False
        self.cells = models.ColumnDataSource({"x": [], "y": [], "colour": [], "tip": []}, name="impact_map")
        self.strips = models.ColumnDataSource({"x": [], "alpha": []}, name="impact_map_brushed")
        cells = self.plot.rect("x", "y", 1, 0.9, source=self.cells, color="colour")
        self.plot.rect(
            "x",
            -0.85,
            1,
            0.45,
            source=self.strips,
            fill_color=theme.SELECTED,
            fill_alpha="alpha",
            line_color=None,
        )
        plots.hover(self.plot, cells)
        plots.on_brush(self.plot, self._brushed)
        plots.on_tap(self.plot, self._tapped)
        self.legend = Text()
        return [plots.pane(self.plot), self.legend]

    def fill(self) -> None:
        explained, network = self.study.explanation, self.study.subject.network
        possible = np.flatnonzero(~np.isnan(self.chances))
        self.order = order = possible[np.argsort(self.chances[possible].round(12), kind="stable")]
        self.bounds = bounds = np.linspace(0, len(order), min(len(order), MOST_STRIPS) + 1).astype(int)
        signed = np.nan_to_num(
            explained.impact * np.sign(self.chances[:, None] - explained.without[:, :, self.state])
        )
        columns = np.argsort(-np.abs(signed).sum(axis=0).round(9), kind="stable")[:MOST_FINDINGS]
        sums = np.pad(np.cumsum(signed[np.ix_(order, columns)], axis=0), [(1, 0), (0, 0)])[bounds]
        means = np.diff(sums, axis=0) / np.diff(bounds)[:, None]
        titles = [network.title(variable) for variable in explained.findings.variables[columns]]
        strips = [self._strip_name(order[start:end]) for start, end in pairwise(bounds)]
        strongest = float(np.quantile(np.abs(means), 0.98) or np.abs(means).max()) if means.any() else 1.0
        x, y = np.indices(means.shape).reshape(2, -1)
        self.cells.data = {
            "x": x + 0.5,
            "y": y,
            "colour": theme.shades(0.5 + 0.5 * means.ravel() / strongest, theme.diverging(self.dark)),
            "tip": [f"{strips[a]}\n{titles[b]}: signed impact {means[a, b]:+.3f}" for a, b in zip(x, y)],
        }
        plots.label_rows(self.plot, titles, 22)
        self.plot.y_range.end, self.plot.x_range.end = -1.15, max(len(strips), 1)
        ticks = np.unique(np.linspace(0, len(strips) - 1, 6 * bool(strips)).astype(int))
        names = {tick + 0.5: chance(self.chances[self._middle(tick)]) for tick in map(int, ticks)}
        plots.label_ticks(self.plot.xaxis, names)
        plots.label_axes(self.plot, f"Cases, in order of the probability of {self.event}")
        keys: list[str] = [
            ramp(
                "Impact",
                theme.diverging(self.dark),
                f"lowers it, {digits(strongest)}",
                f"{digits(strongest)}, raises it",
            )
        ]
        keys += [swatch(theme.SELECTED, "selected")]
        keys += [f"a strip averages about {len(order) / MOST_STRIPS:,.0f} cases"] * (
            len(order) > 1.5 * MOST_STRIPS
        )
        self.legend.say(
            legend(*keys, *[f"the {MOST_FINDINGS} strongest findings"] * (signed.shape[1] > MOST_FINDINGS))
        )

    def follow(self) -> None:
        if self.has_cases:
            brushed = np.isin(self.order, [] if self.selection.cases is None else self.selection.cases)
            shares = np.diff(np.r_[0, np.cumsum(brushed)][self.bounds]) / np.diff(self.bounds)
            self.strips.data = {"x": np.arange(len(shares)) + 0.5, "alpha": np.sqrt(shares)}

    def _strip_name(self, rows: np.ndarray) -> str:
        low, high = map(chance, self.chances[rows[[0, -1]]])
        return (
            f"Case {rows[0]:,}, at {low}"
            if len(rows) == 1
            else f"Mean of {len(rows):,} cases, at {low} to {high}"
        )

    def _middle(self, strip: int) -> int:
        return self.order[(self.bounds[strip] + self.bounds[strip + 1] - 1) // 2]

    def _tapped(self, x: float, _: float) -> None:
        if self.has_cases and 0 <= x < len(self.bounds) - 1:
            self.board.explain_case(self._middle(int(x)))

    def _brushed(self, box: dict) -> None:
        low, high = np.clip(sorted((box["x0"], box["x1"])), 0, len(self.bounds) - 1)
        self.select(self.order[self.bounds[int(low)] : self.bounds[int(np.ceil(high))]])


class CaseTableView(FileView):
    title = "The cases"
    help = "The selected ones, or else all. Click a row to explain it."
    needs = (*FileView.needs, "case_table")
    individual = True

    def build(self) -> list[Any]:
        self.table = DataTable(
            lambda place: self.board.explain_case(self.table.frame["case"].iloc[place]), rows=7
        )
        return [self.table]

    def fill(self) -> None:
        self.rows = self.results.get("case_table").dropna(axis=1, how="all")

    def follow(self) -> None:
        if self.has_cases:
            picked = self.selection.cases
            self.table.show(self.rows if picked is None else self.rows.iloc[np.sort(picked)])
