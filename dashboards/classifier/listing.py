"""Which groups the explorer lists, and in which order."""

import operator
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from whyboard.dashboards.classifier.selection import ClassifierSelection, Step, score_step
from whyboard.engines.classifier.groups import EXPLAINED, excess_errors
from whyboard.engines.classifier.outcomes import FN, FP, TN, TP, ratio
from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.specs.classifier.diagnosis import Groups
from whyboard.specs.stages import Results

SIGNS: dict[str, Any] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "=": np.isclose,
}
COMPARISON = re.compile(r"(.*?)\s*(>=|<=|>|<|=)\s*([-+]?[\d.]+(?:e[-+]?\d+)?)(%?)")


class Listing:
    """Counts are of the selected items. Odds ratios stay those of all items, since a selection may hold one class."""

    def __init__(self, results: Results, selection: ClassifierSelection, groups: Groups) -> None:
        self.groups, self._selection, self._diagnosis = groups, selection, results.get("diagnosis")
        self.counts = groups.grouping.tally(self._diagnosis.outcome, selection.chosen(results))

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    @cached_property
    def excess(self) -> np.ndarray:
        return excess_errors(self.counts, self.groups.totals)

    def of(self, *outcomes: int) -> np.ndarray:
        return self.counts[:, outcomes].sum(axis=1)

    def column(self, name: str) -> np.ndarray:
        return self.groups.table[name].to_numpy()

    def passing(self) -> np.ndarray:
        keep = self.sizes > 0
        for step in self._selection.trail:
            if step.kind == "search":
                names = [name.casefold() for name in self._diagnosis.schema.tags]
                term = step.value.casefold()
                # A whole name means that feature alone: "call" is not "calling".
                hits = {
                    n
                    for n, name in enumerate(names)
                    if (name == term if step.words.startswith("has") else term in name)
                }
                keep &= np.array([not hits.isdisjoint(tags) for tags in self.groups.grouping.tags], bool)
            elif step.kind == "measure":
                measure, sign, number = step.value
                keep &= SIGNS[sign](MEASURES[measure](self), number)
        return np.flatnonzero(keep)

    def ordered(self, sorts: list[tuple[str, bool]]) -> np.ndarray:
        """The first sort leads, and the later ones break its ties. True is for descending."""
        places = self.passing()
        keys = [
            MEASURES[name](self)[places] * (-1 if descending else 1) for name, descending in reversed(sorts)
        ]
        return places[np.lexsort(keys)]


MEASURES: dict[str, Callable[[Listing], Any]] = {
    "items": lambda each: each.sizes,
    "errors": lambda each: each.of(FP, FN),
    "excess errors": lambda each: each.excess,
    "odds ratio": lambda each: each.column("odds_ratio"),
    "lower limit": lambda each: each.column("low"),
    "upper limit": lambda each: each.column("high"),
    "interval width": lambda each: np.log(each.column("high") / each.column("low")),
    "uncertainty": lambda each: -np.abs(np.log(each.column("odds_ratio"))),
    "q value": lambda each: each.column("q_value"),
    "accuracy": lambda each: ratio(each.of(TP, TN), each.sizes),
    "precision": lambda each: ratio(each.of(TP), each.of(TP, FP)),
    "correct": lambda each: each.of(TP, TN),
    "positives": lambda each: each.of(TP, FN),
    "negatives": lambda each: each.of(FP, TN),
    "true positives": lambda each: each.of(TP),
    "false positives": lambda each: each.of(FP),
    "true negatives": lambda each: each.of(TN),
    "false negatives": lambda each: each.of(FN),
    "length": lambda each: (
        np.array([len(tags) for tags in each.groups.shown]) * (each.groups.grouping.kind == EXPLAINED)
    ),
    "name": lambda each: np.unique(
        [" ".join(tags).casefold() for tags in each.groups.shown], return_inverse=True
    )[1],
}
FILTERABLE = ["score", *(name for name in MEASURES if name != "name")]
ASCENDING_FIRST = ("odds ratio", "upper limit", "q value", "accuracy", "precision", "name")


def parse_steps(typed: str, features: list[str], scores: tuple[float, float]) -> list[Step]:
    """Terms with commas between them: a feature, part of one, or a comparison such as "items > 20"."""
    known = {name.casefold() for name in features}
    terms = (
        [typed.strip()] if typed.strip().casefold() in known else [term.strip() for term in typed.split(",")]
    )
    steps = []
    for term in filter(None, terms):
        compared = COMPARISON.fullmatch(term.casefold().replace("≥", ">=").replace("≤", "<="))
        measure = compared and compared[1].replace("_", " ").replace("count", "items")
        if term.casefold() in known:
            steps.append(Step("search", term, f"has {term}"))
        elif any(term.casefold() in name for name in known):
            steps.append(Step("search", term, f"matches “{term}”"))
        elif not compared:
            raise unknown("feature like", term, features, "any group")
        elif measure not in FILTERABLE:
            raise unknown("measure", measure, FILTERABLE)
        else:
            try:
                number = float(compared[3]) / (100 if compared[4] else 1)
            except ValueError:
                raise WhyboardError(f"{compared[3]!r} is not a number.") from None
            if measure == "score":
                low, high = scores
                scores = (
                    low if "<" in compared[2] else number,
                    high if ">" in compared[2] else number + 1e-9 * ("=" in compared[2]),
                )
                steps = [*(step for step in steps if step.kind != "scores"), score_step(*scores)]
            else:
                steps.append(
                    Step("measure", (measure, compared[2], number), f"{measure} {compared[2]} {number:g}")
                )
    return steps
