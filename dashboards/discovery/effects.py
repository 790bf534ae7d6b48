"""Effect sizes, and the graph in the formats of other tools."""

from functools import partial
from typing import Any

import numpy as np
from bokeh import models

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.downloads import Downloads
from whyboard.dashboards.common.table import DataTable
from whyboard.dashboards.common.text import Text, legend, shortened, swatch
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import Picker, button, row
from whyboard.specs.discovery.export import FORMATS
from whyboard.specs.wording import count, digits

MOST_EFFECTS = 25
FILES = {"Tetrad text": ("tetrad", "txt"), "DOT": ("dot", "dot"), "dagitty": ("dagitty", "dagitty.txt")}


class EffectsView(View):
    title = "How large the direct effects are"
    help = "From the graph of the whole data, wherever it settles all of a variable's causes. SD: standard deviations."
    needs = ("effects", "whole")

    def build(self) -> list[Any]:
        self.plot = plots.row_figure(300, "Effect, in the unit of its row")
        self.sizes = models.ColumnDataSource(
            {key: [] for key in ("y", "effect", "low", "high", "colour", "tip")}, name="effects"
        )
        self.plot.vspan(x=[0], line_color=theme.GREY)
        self.plot.segment("low", "y", "high", "y", source=self.sizes, color="colour", line_width=2)
        plots.hover(self.plot, self.plot.scatter("effect", "y", source=self.sizes, color="colour", size=9))
        self.pane, self.legend = plots.pane(self.plot), Text()
        self.table = DataTable(self._pick, rows=8)
        return [self.pane, self.legend, self.table]

    def draw(self) -> None:
        effects, whole = self.results.effects, self.results.whole
        shown = effects.loc[effects.effect.abs().nlargest(MOST_EFFECTS).index.sort_values()]
        self.pane.visible = self.table.visible = not effects.empty
        self.sizes.data = {key: shown[key].to_numpy() for key in ("effect", "low", "high")} | {
            "y": np.arange(len(shown)),
            "colour": [theme.RED if effect > 0 else theme.BLUE for effect in shown.effect],
            "tip": [
                f"{e.source} → {e.target}\n{digits(e.effect)} {e.unit}\n"
                f"95% interval: {digits(e.low)} to {digits(e.high)}"
                for e in shown.itertuples()
            ],
        }
        labels = [
            f"{shortened(e.source, 18)} → {shortened(e.target, 18)} ({shortened(e.unit, 40)})"
            for e in shown.itertuples()
        ]
        plots.label_rows(self.plot, labels, 90)
        self.plot.height = 60 + 20 * len(shown)
        open_edges = len(whole) - len(set(zip(effects.source, effects.target)))
        entries = [
            swatch(theme.RED, "raises"),
            swatch(theme.BLUE, "lowers"),
            "line: 95% interval, taking the graph as known",
        ] * (not effects.empty)
        entries += [f"showing the {MOST_EFFECTS} largest"] * (len(shown) < len(effects))
        entries += [
            f"The graph does not settle the size of {count(open_edges, 'edge')}. More knowledge may."
        ] * bool(open_edges)
        self.legend.say(legend(*entries or ["The graph of the whole data has no edge."]))
        self.table.show(effects.rename(columns=str.capitalize))

    def _pick(self, place: int) -> None:
        self.selection.param.update(edge=tuple(self.results.effects.iloc[place, :2]), node=None)


class ExportView(View):
    title = "Take the graph elsewhere"
    help = "A consensus shows what is stable, but need not be a valid graph. To go on, take the whole data's."
    needs = ("edges", "whole", "dataset")
    in_report = False

    def build(self) -> list[Any]:
        self.which, self.downloads = Picker("Graph", sizing_mode=None, width=220), Downloads()
        self.which.offer({"Of the whole data": "whole", "The consensus": "edges"})
        buttons = [button(label, partial(self._download, *file)) for label, file in FILES.items()]
        return [row(self.which.widget, *buttons, self.downloads)]

    def draw(self) -> None:
        pass

    def _download(self, form: str, ending: str) -> None:
        text = FORMATS[form](self.results.get("dataset").names, self.results.table(self.which.value))
        self.downloads.send(f"graph.{ending}", text)
