"""Two saved analyses as one adjacency matrix, and any of its cells held against both cohorts."""

from typing import Any

import numpy as np
import pandas as pd
from bokeh import models
from bokeh.palettes import interp_palette

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.comparison import ComparisonView, DifferencesView
from whyboard.dashboards.common.table import DataTable
from whyboard.dashboards.common.text import Text, legend, markup, ramp, swatch
from whyboard.dashboards.hawkes.flow import LEGEND, FlowPlot
from whyboard.engines.hawkes.contrast import seriate
from whyboard.specs.pairs import Pair
from whyboard.specs.wording import count, digits

MOST_TYPES = 30
MOST_OTHERS = 3


class MatrixView(DifferencesView):
    help = "Causes are rows, and effects columns. Click a cell or a row of the table to verify it in both."
    needs = ("differences", "headline")
    follows = ("cell",)
    narrowest = 560

    def build_details(self) -> list[Any]:
        self.plot = plot = plots.figure(400, x_range=(0, 1), y_range=(1, 0), x_axis_location="above")
        plots.label_axes(plot, "Effect", "Cause")
        plot.grid.ticker = models.FixedTicker(ticks=np.arange(MOST_TYPES + 1) - 0.5)
        plot.xaxis.major_label_orientation = np.pi / 2
        columns = ["x", "y", "outer", "inner", "marked", "tip"]
        self.marks = source = models.ColumnDataSource({name: [] for name in columns}, name="matrix")
        self.opened = models.ColumnDataSource({"x": [], "y": []})
        plot.rect(
            "x", "y", 200, 1, source=self.opened, fill_color=theme.SELECTED, fill_alpha=0.15, line_color=None
        )
        plot.rect(
            "x", "y", 1, 200, source=self.opened, fill_color=theme.SELECTED, fill_alpha=0.15, line_color=None
        )
        cells = plot.rect(
            "x", "y", 0.92, 0.92, source=source, fill_color="outer", line_color=theme.GREY, line_width=0.5
        )
        plot.rect("x", "y", 0.5, 0.5, source=source, fill_color="inner", line_color=None)
        plot.rect(
            "x",
            "y",
            1,
            1,
            source=source,
            fill_alpha=0,
            line_color=theme.RED,
            line_alpha="marked",
            line_width=3,
        )
        plots.hover(plot, cells)
        plots.on_tap(plot, self._tapped)
        self.legend = Text()
        self.types: list[str] = []
        self.table = DataTable(lambda place: self._open(*self.results.differences.iloc[place, :2]), rows=5)
        return [plots.pane(plot), self.legend, self.table]

    def draw_details(self) -> None:
        self.details.visible = not self.results.differences.empty
        if self.details.visible:
            self._draw_matrix(self.results.differences)
            self._draw_table(self.results.differences)
            self.follow()

    def follow(self) -> None:
        pair = opened_cell(self)
        places = [self.types.index(name) for name in pair] if pair and set(pair) <= set(self.types) else []
        self.opened.data = {"y": places[:1], "x": places[1:]}

    def _draw_matrix(self, table: pd.DataFrame) -> None:
        involved = pd.unique(table[["cause", "effect"]].to_numpy().ravel())
        types = pd.Index(sorted(involved[:MOST_TYPES]))
        table = table[table.cause.isin(types) & table.effect.isin(types)]
        strength = np.zeros((len(types), len(types)))
        strength[types.get_indexer(table.cause), types.get_indexer(table.effect)] = (
            table["first"] + table["second"]
        )
        types = types[seriate(strength)]
        self.types, names = list(types), self.side_names
        strongest = max(float(np.quantile(table[["first", "second"]], 0.95)), 0.01)
        palette = interp_palette((theme.paper(self.dark), *theme.magnitude(self.dark)[::21]), 64)
        plots.label_matrix(self.plot, self.types, 18)
        self.plot.height = 120 + int(np.clip(26 * len(types), 120, 480))
        self.marks.data = {
            "x": types.get_indexer(table.effect),
            "y": types.get_indexer(table.cause),
            "outer": theme.shades(table["first"] / strongest, palette),
            "inner": theme.shades(table["second"] / strongest, palette),
            "marked": table.differs.to_numpy(float),
            "tip": [_tip(row, names) for row in table.itertuples()],
        }
        entries = [
            f"Outer: {names[0]}",
            f"Inner: {names[1]}",
            ramp("Extra effects per cause", palette, 0, f"{digits(strongest)}+"),
            *[swatch(theme.RED, "differs beyond sampling noise")] * bool(table.p_value.notna().any()),
            *[f"showing the {len(types)} of {count(len(involved), 'type')} that differ most"]
            * (len(involved) > len(types)),
        ]
        self.legend.say(legend(*entries))

    def _draw_table(self, table: pd.DataFrame) -> None:
        shown = {
            "Edge": table.cause + " → " + table.effect,
            "Outer": table["first"],
            "Inner": table["second"],
        }
        if table.p_value.notna().any():
            shown["Differs"] = table.differs.map({True: "yes", False: "no"}).mask(
                table.p_value.isna(), "untested"
            )
        self.table.show(pd.DataFrame(shown))

    def _tapped(self, x: float, y: float) -> None:
        if cell := plots.cell_at(x, y, self.types):
            self._open(*cell)

    def _open(self, cause: str, effect: str) -> None:
        self.selection.cell = cause, effect


def _tip(row: Any, names: list[str]) -> str:
    lines = [
        f"{row.cause} → {row.effect}",
        f"{names[0]}: {digits(row.first)}",
        f"{names[1]}: {digits(row.second)}",
    ]
    if np.isfinite(row.q_value):
        lines.append(
            f"Difference {digits(row.difference)} ± {digits(row.standard_error)}, q = {digits(row.q_value)}"
        )
    return "\n".join(lines)


def opened_cell(view: ComparisonView) -> Pair | None:
    """The cell that was clicked, or else the surest difference."""
    if view.results is None or (table := view.results.differences).empty:
        return None
    return view.selection.cell or (table.cause.iloc[0], table.effect.iloc[0])


class BothFlowsView(ComparisonView):
    title = "One edge in both"
    needs = ("differences", "cohorts")
    follows = ("cell",)
    narrowest = 500

    def build(self) -> list[Any]:
        self.sides = [(Text(), FlowPlot(f"flow_{side}", 235, self.narrowest)) for side in ("first", "second")]
        self.legend = Text()
        return [*(part for sentence, flow in self.sides for part in (sentence, flow.layout)), self.legend]

    def draw(self) -> None:
        pair = opened_cell(self)
        self.legend.say(LEGEND if pair else "A cell of the comparison opens here.")
        for place, (sentence, flow) in enumerate(self.sides):
            flow.layout.visible, finding = False, "it lacks one of these types."
            if pair and set(pair) <= set(self.results.get("cohorts").logs[place].types):
                flow.layout.visible, finding = True, self._draw_side(place, pair)
            sentence.say(markup("<b>{}:</b> {}", self.side_names[place], finding) if pair else "")

    def _draw_side(self, place: int, pair: Pair) -> str:
        cohorts, table = self.results.get("cohorts"), self.results.differences
        log = cohorts.logs[place]
        rivals = table[(table.effect == pair[1]) & ~table.cause.isin(pair) & table.cause.isin(log.types)]
        others = rivals.cause[(rivals["first"] + rivals["second"]).nlargest(MOST_OTHERS).index]
        return self.sides[place][1].show(
            log, pair, list(others), cohorts.window, cohorts.steps[place], self.dark
        )
