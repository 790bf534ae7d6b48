"""The network, with the flow from the significant findings to the target."""

from functools import partial
from typing import Any

import numpy as np
import panel_material_ui as mui
from markupsafe import Markup

from whyboard.dashboards.bayes.looks import AGAINST, FOR, ROLE_COLOURS, CaseView
from whyboard.dashboards.common import theme
from whyboard.dashboards.common.graph import Edge, Graph, Node
from whyboard.dashboards.common.text import Text, legend, swatch
from whyboard.dashboards.common.widgets import Input, Picker, button, row
from whyboard.engines.bayes.outlook import Joints
from whyboard.engines.bayes.paths import flow
from whyboard.specs.bayes.studies import Study
from whyboard.specs.bayes.wording import ROLE_WORDS, chance
from whyboard.specs.wording import digits

MOST_WHOLE, MOST_NODES, MOST_TIP_STATES = 120, 500, 8
TARGET, BETWEEN, FORCED = theme.BLUE, theme.SKY, theme.RED
# A node's states take turns among these.
STATE_COLOURS = ("#3f6fa8", "#b9c4d0", "#c9a227", "#5f6b78")


class NetworkView(CaseView):
    title = "The network"
    help = "Arrows are the network's own. Click a variable to set a finding on it."
    needs = ("case_study", "quick_outlook")
    follows = ("node",)

    def build(self) -> list[Any]:
        size = len(self.results.get("case_study").subject.model.network)
        self.graph = Graph(
            500, 860 if size > 35 else 720, on_node=self._pick, on_nothing=lambda: self._pick(None)
        )
        small = {"sizing_mode": None, "width": 210}
        self.variable = Picker("Variable", self._pick, nothing="(click one)", **small)
        self.finding = Picker("Finding", self._enter, nothing="unknown", **small)

        self.only_flow = Input(
            mui.Switch(label="Only the flow", value=size > MOST_WHOLE, size="small", align="center"),
            lambda _: self._draw_graph(),
        )
        self.legend = Text()
        controls = row(
            self.variable.widget, self.finding.widget, self.only_flow.widget, button("Tidy", self.graph.tidy)
        )
        return [controls, self.legend, self.graph.pane]

    def draw(self) -> None:
        """The bars need the whole network. Where that is costly, they come after the graph."""
        study, self._outlook = map(self.results.get, self.needs)
        self._pending = self._outlook is None and not study.errors
        self.stop()
        self._draw_graph()
        if self._pending:
            self.background(partial(self.results.get, "outlook"), self._add_bars)

    def _add_bars(self, outlook: Joints | None) -> None:
        self._outlook, self._pending = outlook, False
        self._draw_graph()

    def _draw_graph(self) -> None:
        study = self.results.get("case_study")
        network, lit = study.subject.model.network, _lit_arcs(study)
        arcs = [(parent, child) for child, parents in enumerate(network.parents) for parent in parents]
        variables = list(range(len(network)))
        if self.only_flow.widget.value or len(network) > MOST_NODES:
            # With no flow to show, the target's own neighbours.
            ends = {end for arc in lit or [arc for arc in arcs if study.target in arc] for end in arc}
            variables = sorted({study.target, *sorted(ends)[:MOST_NODES]})
            arcs = [arc for arc in arcs if set(arc) <= set(variables)]
        edges = [
            Edge(
                network.names[parent],
                network.names[child],
                f"{network.title(parent)} → {network.title(child)}",
                theme.BLUE if (parent, child) in lit else theme.GREY,
                faint=bool(lit) and (parent, child) not in lit,
            )
            for parent, child in arcs
        ]
        self.graph.show(self._nodes(study, variables), edges, self.dark)
        kinds = {
            TARGET: "target",
            FOR: "supports",
            AGAINST: "works against",
            theme.ink(self.dark): "other finding",
        }
        kinds |= {BETWEEN: "intermediate", theme.GREY: "unknown"}
        kinds |= {FORCED: "intervention"} if study.subject.model.interventions else {}
        keys = [swatch(colour, label) for colour, label in kinds.items()]
        states = [swatch(colour, label) for colour, label in zip(STATE_COLOURS, ("1st", "2nd", "3rd", "4th"))]
        part = [f"{len(variables):,} of {len(network):,} variables"] * (len(variables) < len(network))
        lacking = Markup("<b>working out the other bars…</b>") if self._pending else "too costly for the rest"
        lacks = [lacking] * (self._outlook is None and not study.errors)
        self.legend.say(
            legend(*keys, "blue arrows: the flow", *part)
            + legend("Bars: the probability of each state, in order:", *states, *lacks)
        )
        self.follow()

    def follow(self) -> None:
        subject, name = self.results.get("case_study").subject, self.selection.node
        network = subject.model.network
        self.graph.highlight([name])
        self.variable.offer(
            dict(sorted((network.title(v), each) for v, each in enumerate(network.names))), name
        )
        variable = network.names.index(name) if name in network.names else subject.model.target
        self.finding.widget.disabled = variable == subject.model.target
        seen = subject.given
        states = () if self.finding.widget.disabled else network.states[variable]
        self.finding.offer(
            {f"is {state}": state for state in states}, states[seen[variable]] if variable in seen else None
        )

    def _nodes(self, study: Study, variables: list[int]) -> list[Node]:
        subject, explained, outlook = study.subject, study.explanation, self._outlook
        network, forced = subject.model.network, subject.model.interventions
        columns = {
            subject.owner(variable): column
            for column, variable in enumerate(subject.findings.variables.tolist())
        }
        known = subject.given | forced
        between = set(explained.queries.variables[explained.carries[0].any(axis=1)].tolist())
        nodes = []
        for variable in variables:
            states, lines = network.states[variable], [network.title(variable)]
            colour = TARGET if variable == study.target else BETWEEN if variable in between else theme.GREY
            if variable in known:
                shares = np.arange(len(states)) == known[variable]
                lines[0] += f" {'is set to' if variable in forced else '='} {states[known[variable]]}"
            elif outlook or (variable == study.target and not study.errors):
                shares = (
                    outlook.marginal(variable)
                    if outlook and variable != study.target
                    else study.posterior(variable)[0]
                )
                likeliest = np.sort(np.argsort(-shares, kind="stable")[:MOST_TIP_STATES])
                lines += [f"{states[state]}: {chance(shares[state])}" for state in likeliest]
            else:
                shares = np.zeros(0)
            if variable in columns and not study.errors:
                role, impact = explained.role[0, columns[variable]], explained.impact[0, columns[variable]]
                significant = explained.significant[0, columns[variable]]
                colour = ROLE_COLOURS[role] if significant else theme.ink(self.dark)
                lines.append(f"Impact {digits(impact)}: {ROLE_WORDS[role]}")
            bars = tuple(
                (float(share), STATE_COLOURS[n % 4]) for n, share in enumerate(shares) if share > 0.002
            )
            colour = FORCED if variable in forced else colour
            nodes.append(
                Node(network.names[variable], "\n".join(lines), network.title(variable), colour, bars=bars)
            )
        return nodes

    def _pick(self, name: str | None) -> None:
        self.selection.node = name

    def _enter(self, state: str | None) -> None:
        self.board.enter(self.results.get("original").names.index(self.selection.node), finding=state)

    def present(self, results: Any) -> None:
        if self.is_current(results):
            self.follow()  # A finding that was refused must leave the drop-down too.
        super().present(results)


def _lit_arcs(study: Study) -> set[tuple[int, int]]:
    explained, subject = study.explanation, study.subject
    variables, (queries, columns) = subject.findings.variables, np.nonzero(explained.carries[0])
    arcs = flow(
        subject.network.structure,
        subject.findings.widened(len(subject.network))[0],
        study.target,
        variables[explained.significant[0]].tolist(),
        zip(variables[columns].tolist(), explained.queries.variables[queries].tolist()),
    )
    return {arc for arc in arcs if arc[1] < len(subject.model.network)}
