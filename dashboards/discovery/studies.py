"""The paper's two studies, and each edge against the reference."""

from typing import Any

import pandas as pd

from whyboard.dashboards.common.graph import Edge, Graph, Node
from whyboard.dashboards.common.table import DataTable
from whyboard.dashboards.common.text import Text, legend, markup
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import column, row
from whyboard.dashboards.discovery import drawing
from whyboard.engines.discovery.evaluation import MOST_ADDITIONS
from whyboard.engines.discovery.search import NAMES
from whyboard.specs.discovery.studies import MOST_VARIABLES, Trial
from whyboard.specs.wording import count, percent

LEVELS = {"none": "no knowledge", "spec": "your knowledge", "visits": "and later visits"}


class SmallGraph:
    def __init__(self, large: bool) -> None:
        width = 500 if large else 240
        self.caption, self.graph = Text(), Graph(400 if large else 250, width, toolbar=False)
        self.layout = column(
            self.caption,
            self.graph.pane,
            styles={"flex": "1 1 40%" if large else "1 1 144px", "min-width": "0"},
        )


class StudyView(View):
    title = "Four algorithms, with more and more knowledge"
    help = "Each graph is a consensus. Later visits are drawn onto their measurements."
    needs = ("trials", "truth")
    reads = ("resamples",)
    slow = True

    def build(self) -> list[Any]:
        self.small: dict[tuple[str, str, bool], SmallGraph] = {}
        self._laid_out: dict[str, list[Any]] = {}
        self.legend, self.grid = Text(), column()
        return [self.legend, self.grid]

    def draw(self) -> None:
        trials, truth = self.results.get("trials"), self.results.get("truth")
        tables = [t.edges if truth.given else t.edges.drop(columns="verdict") for t in trials]
        lines: dict[str, list[Any]] = {}
        if trials:
            known = [Edge(truth.names[a], truth.names[b]) for a, b in zip(*truth.reference.arcs.nonzero())]
            found = {
                frozenset((e.source, e.target)): e for table in tables for e in drawing.arrows(table, False)
            }
            shape = known + [
                edge
                for pair, edge in found.items()
                if pair not in {frozenset((e.source, e.target)) for e in known}
            ]
            nodes = list(map(Node, truth.names))
        for trial, edges in zip(trials, tables):
            key = trial.algorithm, trial.knowledge, len(nodes) > 9
            if key not in self.small:
                self.small[key] = SmallGraph(key[2])
            small = self.small[key]
            small.caption.say(_caption(trial, truth.given))
            small.graph.show(
                nodes,
                drawing.arrows(edges, bool(self.results.values["resamples"]), 2.2),
                self.dark,
                shape=shape,
            )
            if self._laid_out:
                small.graph.tidy()  # One that is new must look like those that were laid out by an older shape.
            lines.setdefault(trial.knowledge, []).append(small.layout)
        if lines != self._laid_out:
            self.grid.objects, self._laid_out = [row(*line) for line in lines.values()], lines
        if not trials:
            return self.legend.say(f"This comparison takes at most {MOST_VARIABLES} variables. Choose fewer.")
        everything = pd.concat(tables)
        wider = ["wider: in more resamples"] * bool(self.results.values["resamples"])
        self.legend.say(
            legend(
                *drawing.mark_legend(everything.mark),
                *wider,
                *drawing.verdict_legend(drawing.verdicts(everything)),
            )
        )


def _caption(trial: Trial, scored: bool) -> Any:
    score = trial.scores["consensus"]
    result = count(len(trial.edges), "edge")
    if scored:
        rates = (f"{name} {percent(score[name])}" for name in ("precision", "recall"))
        result = " · ".join([f"{score['correct']:.0f} correct", *rates])
    return markup(
        '<b>{}</b>, {}<div class="muted">{}</div>', NAMES[trial.algorithm], LEVELS[trial.knowledge], result
    )


class OccurrenceView(View):
    title = "Each edge against the reference"
    help = "Shares of the resamples: the reference's edges first, then the false ones."
    needs = ("truth", "occurrence", "evaluation")
    narrowest = 560

    def build(self) -> list[Any]:
        self.summary, self.table = Text(), DataTable()
        return [self.summary, self.table]

    def draw(self) -> None:
        self.table.visible = self.results.get("truth").given
        if not self.table.visible:
            return self.summary.say("This needs a known graph: the spec's reference.")
        found, (consensus, mean) = self.results.occurrence, self.results.evaluation.itertuples()
        self.summary.say(
            f"The consensus has precision {percent(consensus.precision)} and recall {percent(consensus.recall)}; "
            f"a resample has {percent(mean.precision)} and {percent(mean.recall)} on average."
        )
        kinds = [
            "yes" if known else "as a path" if path else "no"
            for known, path in zip(found.in_reference, found.indirect)
        ]
        shares = {
            "Found": "occurrence",
            "Correct": "correct",
            "Semi-correct": "semi_correct",
            "Incorrect": "incorrect",
        }
        columns = {"From": found.source, "To": found.target, "In reference": kinds}
        self.table.show(
            pd.DataFrame(
                columns | {f"{label} %": (100 * found[name]).round() for label, name in shares.items()}
            )
        )


class RecoveryView(View):
    title = "Can SEM put deleted edges back?"
    help = f"The reference less one or two edges, and {MOST_ADDITIONS} additions by modification index."
    needs = ("truth", "recovery")
    slow = True
    narrowest = 400

    def build(self) -> list[Any]:
        self.summary, self.table = Text(), DataTable()
        return [self.summary, self.table]

    def draw(self) -> None:
        found = self.results.get("recovery")
        self.table.visible = not found.empty
        rates = [
            f"{count(deleted, 'deleted edge')}: {cases.sum()} of {len(cases)} recovered ({percent(cases.mean())})."
            for deleted, cases in found.recovered.groupby(found.deleted)
        ]
        self.summary.say(
            " ".join(rates)
            or f"This needs a reference without cycles, and at most {MOST_VARIABLES} variables."
        )
        outcome = [
            f"after {count(int(n), 'addition')}" if done else "no"
            for done, n in zip(found.recovered, found.additions)
        ]
        self.table.show(pd.DataFrame({"Deleted": found.edges, "Recovered": outcome}))
