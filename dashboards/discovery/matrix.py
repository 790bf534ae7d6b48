"""How often each pair was joined, and which way."""

from typing import Any

import numpy as np
from bokeh import models

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.text import Text, legend, ramp, swatch
from whyboard.dashboards.common.view import View
from whyboard.dashboards.discovery.selection import pair_in_focus
from whyboard.engines.discovery.consensus import KINDS
from whyboard.engines.discovery.graph import ARROW
from whyboard.specs.wording import percent

MOST_VARIABLES = 25
MOST_NUMBERED = 15


class MatrixView(View):
    title = "How often, and which way"
    help = "Percent of resamples with an edge from row to column. Click a cell to pick it."
    needs = ("edges", "tallied", "dataset", "prior")
    follows = ("edge",)
    narrowest = 520

    def build(self) -> list[Any]:
        self.plot = plots.figure(510, "Effect", "Cause", x_range=(0, 1), y_range=(1, 0))
        self.plot.grid.visible = False
        self.plot.xaxis.major_label_orientation = 1.0
        columns = ["x", "y", "colour", "alpha", "label", "ink", "tip"]
        self.cells = models.ColumnDataSource({name: [] for name in columns}, name="matrix")
        self.marked = models.ColumnDataSource({"x": [], "y": []}, name="matrix_marked")
        cells = self.plot.rect(
            "x", "y", 0.94, 0.94, source=self.cells, fill_color="colour", fill_alpha="alpha", line_color=None
        )
        self.plot.text(
            "x",
            "y",
            "label",
            source=self.cells,
            text_color="ink",
            text_font={"value": theme.FONT},
            text_font_size="11px",
            text_align="center",
            text_baseline="middle",
        )
        self.plot.rect(
            "x", "y", 1, 1, source=self.marked, fill_color=None, line_color=theme.SELECTED, line_width=2.5
        )
        plots.hover(self.plot, cells)
        plots.on_tap(self.plot, self._tapped)
        self.legend = Text()
        return [plots.pane(self.plot), self.legend]

    def draw(self) -> None:
        names, known = self.results.get("dataset").names, self.results.get("prior").knowledge
        tallied = self.results.get("tallied")
        share, frequency = np.zeros((2, len(names), len(names)))
        a, b = tallied.edges[:, :2].T
        heads = KINDS == ARROW
        share[a, b] = tallied.shares[:, heads[:, 0] <= heads[:, 1]].sum(axis=1)
        share[b, a] = tallied.shares[:, heads[:, 0] >= heads[:, 1]].sum(axis=1)
        frequency[a, b] = frequency[b, a] = tallied.frequency
        focus = [names.index(name) for name in pair_in_focus(self.results, self.selection)]
        # In a large graph: the pair in focus, its neighbours, and theirs.
        closeness = frequency[focus].sum(axis=0)
        closeness += 0.01 * closeness @ frequency
        closeness[focus] = np.inf
        kept = np.sort(np.argsort(-closeness, kind="stable")[:MOST_VARIABLES])
        kept = kept[np.lexsort((known.tier[kept], known.tier[kept] < 0, known.time[kept]))]
        self.names = [names[v] for v in kept]
        y, x = np.nonzero(~np.eye(len(kept), dtype=bool))
        cause, effect = kept[y], kept[x]
        ruled_out = ~known.searchable()[cause, effect] | known.associated(cause, effect)
        shares = np.where(ruled_out, 0, share[cause, effect]).round(9)
        self.cells.data = {
            "x": x,
            "y": y,
            "colour": np.where(
                shares > 0, theme.shades(shares, theme.magnitude(self.dark)), theme.GREY
            ).tolist(),
            "alpha": np.where(shares > 0, 1, np.where(ruled_out, 0.35, 0.07)),
            "label": [f"{100 * s:.0f}" if s and len(kept) <= MOST_NUMBERED else "" for s in shares],
            "ink": np.where(shares > 0.45, theme.paper(self.dark), theme.ink(self.dark)).tolist(),
            "tip": [
                f"{names[c]} → {names[e]}\n{'Ruled out' if out else f'In {percent(s)} of resamples'}\n"
                f"Joined in any way in {percent(frequency[c, e])}"
                for c, e, s, out in zip(cause, effect, shares, ruled_out)
            ],
        }
        plots.label_matrix(self.plot, self.names, 16)
        entries = [
            ramp("Resamples", theme.magnitude(self.dark), "1%", "100%"),
            *[swatch(f"{theme.GREY}66", "ruled out by the knowledge")] * bool(ruled_out.any()),
            "an edge with like ends counts both ways",
            *[f"showing {len(kept)} of {len(names):,} variables, around the chosen pair"]
            * (len(kept) < len(names)),
        ]
        self.legend.say(legend(*entries))
        self._mark()

    def follow(self) -> None:
        self._mark() if set(self.selection.edge or ()) <= set(self.names) else self.draw()

    def _mark(self) -> None:
        source, target = pair_in_focus(self.results, self.selection)
        cells = [(self.names.index(target), self.names.index(source))] * self.board.runner.live
        self.marked.data = {"x": [x for x, _ in cells], "y": [y for _, y in cells]}

    def _tapped(self, x: float, y: float) -> None:
        if (cell := plots.cell_at(x, y, self.names)) and cell[0] != cell[1]:
            self.selection.param.update(edge=cell, node=None)
