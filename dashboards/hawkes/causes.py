"""The causal graph: whole, or unfolded from an outcome layer by layer."""

from typing import Any

import numpy as np
import pandas as pd
import panel_material_ui as mui

from whyboard.dashboards.common import theme
from whyboard.dashboards.common.graph import Edge, Graph, Node
from whyboard.dashboards.common.text import Text, legend, ramp, shortened, swatch
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import Input, Picker, button, row
from whyboard.specs.wording import count, digits, percent, span

MOST_EDGES = 1_500
MOST_NEAR_MISSES = 25
# A score is a norm over eight functions: among independent types, two pairs in five pass 2, and one in seven this.
NEAR_MISS_SCORE = 3.0


class CausesView(View):
    title = "What brings on what"
    help = "Arrows run from cause to effect. Click one to inspect it; double-click an event to unfold its causes."
    needs = ("edges", "pairs", "cohort", "feedback")
    follows = ("edge", "node", "unfolded", "pending")
    narrowest = 620

    def build(self) -> list[Any]:
        self.graph = Graph(
            on_node=lambda name: self.selection.param.update(node=name),
            on_edge=self.selection.inspect,
            on_double=self._unfold,
            on_nothing=lambda: self.selection.param.update(node=None),
        )
        self.outcome = Picker(
            "Outcome", self._pick_outcome, nothing="(the whole graph)", sizing_mode=None, width=210
        )
        self.unfolder = row(sizing_mode=None)
        self.near_misses = Input(
            mui.Switch(label="Near misses", size="small", align="center"), lambda _: self.draw()
        )
        self.legend = Text()
        controls = row(
            self.outcome.widget, self.near_misses.widget, button("Tidy", self.graph.tidy), self.unfolder
        )
        return [controls, self.graph.pane, self.legend]

    def draw(self) -> None:
        cohort, unfolded = self.results.get("cohort"), self.selection.unfolded
        self._drawn_for = unfolded, self.selection.pending
        self.outcome.offer(cohort.types, unfolded[0] if unfolded else None)
        edges = self.results.edges
        strongest = max(float(edges.strength.quantile(0.95)), 0.01) if len(edges) else 1.0
        layers = self._layers(edges)
        names = [name for layer in layers.values() for name in layer] or cohort.types
        edges = edges[edges.effect.isin(unfolded) & edges.cause.isin(names)] if unfolded else edges
        solid = self._arrows(edges.head(MOST_EDGES), strongest, cohort.clock)
        faint = self._near_misses(names) if self.near_misses.widget.value else []
        nodes = self._nodes(names, edges)
        self.graph.show(nodes, solid + faint, self.dark, layers, shape=solid)
        entries = [
            ramp("Extra effects per cause", theme.magnitude(self.dark), 0, f"{digits(strongest)}+"),
            swatch(theme.SELECTED, "selected"),
            *[swatch(theme.GREEN, "confirmed")] * any(edge.colour == theme.GREEN for edge in solid),
            *[swatch(theme.RED, "to be deleted")] * ("deleted" in self.selection.pending.values()),
            *["dashed: a near miss"] * bool(faint),
            *[f"showing the {MOST_EDGES:,} best supported edges"] * (len(edges) > MOST_EDGES),
        ]
        if unfolded:
            entries.append(swatch(theme.BLUE, "unfolded"))
        if any(node.ring for node in nodes):
            ring = f"ring: share of sequences where {shortened(unfolded[-1], 24)} follows it"
            entries.append(swatch(theme.PURPLE, ring))
        self.legend.say(legend(*entries))
        self._highlight()

    def follow(self) -> None:
        wanted = self.selection.unfolded, self.selection.pending
        self._highlight() if self._drawn_for == wanted else self.draw()

    def _highlight(self) -> None:
        node = self.selection.node
        touching = [(e.source, e.target) for e in self.graph.edges if node in (e.source, e.target)]
        self.graph.highlight([node], touching if node else [self.selection.focus(self.results)])
        self.unfolder.visible = node is not None
        if node is not None:
            if not self.unfolder.objects:
                self.unfolder.append(button("", lambda: self._unfold(self.selection.node)))
            verb = "Fold" if node in self.selection.unfolded else "Unfold"
            self.unfolder[0].label = f"{verb} {shortened(node, 20)}"

    def _layers(self, edges: pd.DataFrame) -> dict[str, Any]:
        """The outcome at the bottom, and each shown cause as many layers up as it is steps away."""
        layers = [list(self.selection.unfolded[:1])]
        while opened := [name for name in layers[-1] if name in self.selection.unfolded]:
            seen = {name for layer in layers for name in layer}
            layers.append(sorted(set(edges.cause[edges.effect.isin(opened)]) - seen))
        named = {
            count(n, "step") + " back" if n else "outcome": layer for n, layer in enumerate(layers) if layer
        }
        return dict(reversed(named.items()))

    def _nodes(self, names: Any, edges: pd.DataFrame) -> list[Node]:
        cohort, unfolded = self.results.get("cohort"), self.selection.unfolded
        counts = dict(zip(cohort.types, cohort.events.counts))
        into = edges[edges.effect.isin(unfolded[-1:])]
        coverage = dict(zip(into.cause, into.coverage))
        nodes = []
        for name in names:
            tip = f"{name}\n{count(counts[name], 'event')}"
            if name in coverage:
                tip += f"\nFollowed by {unfolded[-1]} in {percent(coverage[name])} of sequences"
            colour = theme.BLUE if name in unfolded else theme.GREY
            nodes.append(Node(name, tip, colour=colour, ring=coverage.get(name, 0.0)))
        return nodes

    def _arrows(self, edges: pd.DataFrame, strongest: float, clock: bool) -> list[Edge]:
        level = np.minimum(edges.strength / strongest, 1)
        verdict_colours = {"confirmed": theme.GREEN, "deleted": theme.RED}
        arrows = []
        for edge, shade, size in zip(
            edges.itertuples(), theme.shades(level, theme.magnitude(self.dark)), level
        ):
            verdict = self.selection.pending.get((edge.cause, edge.effect), edge.status)
            tip = (
                f"{edge.cause} → {edge.effect}\n{digits(edge.strength)} extra per cause event\n"
                f"{percent(edge.share)} of the effect's events\ntypically {span(edge.lag, clock)} later"
            )
            arrows.append(
                Edge(edge.cause, edge.effect, tip, verdict_colours.get(verdict, shade), 1.3 + 2.2 * size)
            )
        return arrows

    def _near_misses(self, names: Any) -> list[Edge]:
        pairs, edges = self.results.pairs, self.results.edges
        taken = {*zip(edges.cause, edges.effect), *self.results.get("feedback")["deleted"]}
        effects = set(self.selection.unfolded or names) & set(names)
        pairs = pairs[(pairs.score > NEAR_MISS_SCORE) & pairs.cause.isin(names) & pairs.effect.isin(effects)]
        pairs = pairs.head(len(taken) + MOST_NEAR_MISSES)
        return [
            Edge(
                cause,
                effect,
                f"{cause} → {effect}\nA near miss, with a score of {digits(score)}",
                width=1.2,
                dashed=True,
            )
            for cause, effect, score in pairs.itertuples(index=False)
            if (cause, effect) not in taken
        ][:MOST_NEAR_MISSES]

    def _pick_outcome(self, name: str | None) -> None:
        self.selection.param.update(unfolded=() if name is None else (name,), node=None)

    def _unfold(self, name: str) -> None:
        unfolded = self.selection.unfolded
        folded = unfolded[: unfolded.index(name)] if name in unfolded else None
        self.selection.param.update(unfolded=(*unfolded, name) if folded is None else folded, node=None)
