"""The consensus graph."""

from dataclasses import replace
from typing import Any

import numpy as np

from whyboard.dashboards.common import theme
from whyboard.dashboards.common.graph import Edge, Graph, Node
from whyboard.dashboards.common.text import Text, legend, shortened, swatch
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import row
from whyboard.dashboards.discovery import drawing
from whyboard.dashboards.discovery.buttons import Buttons
from whyboard.dashboards.discovery.selection import pair_in_focus
from whyboard.specs.discovery.dataset import Variable
from whyboard.specs.wording import count, percent

MOST_EDGES = 600
MOST_LEGIBLE = 60  # nodes; a larger graph opens on one neighbourhood
NEIGHBOURHOOD = 35
MOST_NODES = 300


class CausesView(View):
    title = "What causes what"
    help = "Click an edge to see its evidence, and to forbid, require or reverse it."
    needs = ("edges", "less_stable", "associations", "dataset", "prior")
    reads = ("resamples",)
    follows = ("edge", "node")
    narrowest = 560
    size = 520, 620

    def build(self) -> list[Any]:
        self.graph = Graph(
            *self.size,
            on_node=lambda name: self.selection.param.update(node=name),
            on_edge=lambda pair: self.selection.param.update(edge=pair, node=None),
            on_nothing=lambda: self.selection.param.update(node=None),
        )
        self.legend = Text(styles={"flex": "1 1 300px"})
        self._whole = self._pale = False
        self.buttons = Buttons()
        return [self.graph.pane, row(self.legend, self.buttons)]

    def draw(self) -> None:
        variables, edges = self.results.get("dataset").variables, self.results.edges
        names = self._names_shown()
        shown, weak = (
            each[each.source.isin(names) & each.target.isin(names)].head(MOST_EDGES)
            for each in (edges, self.results.get("less_stable"))
        )
        self._show_buttons(len(variables), len(weak))
        weak = weak if self._pale else weak[:0]
        resampled = bool(self.results.values["resamples"])
        dashed = [
            Edge(
                a,
                b,
                f"{a} and {b} are associated ({percent(share)}), in a tier without edges",
                width=1.3,
                head="none",
                dashed=True,
            )
            for a, b, share in self.results.associations.head(MOST_EDGES).itertuples(index=False)
            if a in names and b in names
        ]
        nodes = [_node(variable) for variable in variables if variable.name in names]
        pale = [replace(edge, colour=theme.GREY, width=1.5) for edge in drawing.arrows(weak, resampled)]
        self.graph.show(
            nodes, drawing.arrows(shown, resampled) + dashed + pale, self.dark, self._bands(names)
        )
        entries = [
            *drawing.mark_legend([*shown.mark, *weak.mark]),
            *["dashed: associated, within a tier without edges"] * bool(dashed),
            *["wider: in more resamples"] * (resampled and len(shown) > 0),
            *drawing.verdict_legend(drawing.verdicts(shown)),
            *["thin and grey: in the whole data, but in too few resamples"] * bool(pale),
            *[f"showing {len(nodes)} variables around the chosen pair"] * (len(nodes) < len(variables)),
            *[f"showing the {MOST_EDGES} best supported edges"] * (len(shown) == MOST_EDGES),
        ]
        entries += [swatch(f"{theme.SELECTED}80", "selected")] * bool(entries and self.board.runner.live)
        self.legend.say(legend(*entries or ["No edge is frequent enough to be shown."]))
        self._highlight()

    def follow(self) -> None:
        in_sight = {node.name for node in self.graph.nodes} >= set(self.selection.edge or ())
        self._highlight() if in_sight else self.draw()

    def _highlight(self) -> None:
        node, pair = self.selection.node, pair_in_focus(self.results, self.selection)
        touching = [(e.source, e.target) for e in self.graph.edges if node in (e.source, e.target)]
        marked = touching if node else [pair, pair[::-1]] if self.board.runner.live else []
        self.graph.highlight([node], marked)

    def _names_shown(self) -> set[str]:
        """All of them, or as many as can be read, spreading out from the pair in focus."""
        names, edges = self.results.get("dataset").names, self.results.edges
        if len(names) <= (MOST_NODES if self._whole else MOST_LEGIBLE):
            return set(names)
        near = dict.fromkeys(pair_in_focus(self.results, self.selection))
        while len(near) < NEIGHBOURHOOD and len(
            rest := edges[~(edges.source.isin(near) & edges.target.isin(near))]
        ):
            touching = rest[rest.source.isin(near) | rest.target.isin(near)]
            near |= dict.fromkeys(
                (touching if len(touching) else rest.head(1))[["source", "target"]].to_numpy().ravel()
            )
        return set(list(near)[:NEIGHBOURHOOD])

    def _show_buttons(self, variables: int, weak: int) -> None:
        actions = {}
        if weak:
            actions[f"{'Hide' if self._pale else 'Show'} {count(weak, 'less stable edge')}"] = (
                self._toggle_pale
            )
        if MOST_LEGIBLE < variables <= MOST_NODES:
            actions["Show fewer" if self._whole else "Show all"] = self._toggle_extent
        self.buttons.show(actions | {"Tidy": self._tidy}, self.dark)

    def _toggle_pale(self) -> None:
        self._pale = not self._pale
        self._tidy()

    def _toggle_extent(self) -> None:
        self._whole = not self._whole
        self.draw()

    def _tidy(self) -> None:
        self.draw()
        self.graph.tidy()

    def _bands(self, shown: set[str]) -> dict[str, list[str]]:
        dataset, known = self.results.get("dataset"), self.results.get("prior").knowledge
        visits = dataset.people.visits if dataset.people else ()
        waves = sorted({variable.visit or 0 for variable in dataset.variables})
        if known.tier.max() < 0 and len(waves) == 1:
            return {}
        bands: dict[str, list[str]] = {}
        for v in np.lexsort((known.tier, known.tier < 0, known.time)):
            parts = [shortened(visits[waves[known.time[v]]], 9)] * (len(waves) > 1) if visits else []
            parts += [f"tier {known.tier[v]}" if known.tier[v] >= 0 else "no tier"] * int(
                known.tier.max() >= 0
            )
            if (name := dataset.variables[v].name) in shown:
                bands.setdefault(", ".join(parts), []).append(name)
        return bands


class LinkedCausesView(CausesView):
    """The same graph again, beside the views of another tab."""

    help = "It follows what you pick and change here."
    in_report = False
    narrowest = 480
    size = 500, 520


def _node(variable: Variable) -> Node:
    kind = f"Categories: {shortened(', '.join(variable.levels), 120)}" if variable.levels else "Continuous"
    return Node(variable.name, f"{variable.name}\n{kind}", colour=theme.GREY)
