"""What a viewer of the classifier dashboard has picked: a trail of filters, a group and an item."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import param

from whyboard.dashboards.common.view import Selection
from whyboard.engines.classifier.outcomes import outcomes
from whyboard.specs.stages import Results

# These steps choose items, and there is at most one of each. The others choose among groups.
ITEM_STEPS = ("scores", "outcome", "slice")
NEEDS = ("diagnosed", "cut", "slicer", "labels")


@dataclass(frozen=True)
class Step:
    """`value` is a range of scores, an outcome, (column, condition), a search term or (measure, sign, number)."""

    kind: str
    value: Any
    words: str


def score_step(low: float, high: float) -> Step:
    return Step("scores", (low, high), f"score {low:g} to {high:g}")


class ClassifierSelection(Selection):
    trail = param.Parameter((), doc="The filters in force, oldest first.")
    threshold = param.Parameter(None, doc="Where the threshold is while it is being dragged.")
    group = param.Parameter(None, doc="The key of the group being inspected.")
    rolled_up = param.Boolean(False, doc="Whether groups are by single feature.")
    members = param.Parameter(None, doc="The items of the pattern that was clicked.")

    def step(self, kind: str) -> Any:
        return next((step.value for step in self.trail if step.kind == kind), None)

    def add(self, *steps: Step) -> None:
        replaced = {step.kind for step in steps if step.kind in ITEM_STEPS}
        kept = (step for step in self.trail if step.kind not in replaced and step not in steps)
        self.retrace((*kept, *steps))

    def toggle(self, step: Step) -> None:
        self.drop(step.kind) if step in self.trail else self.add(step)

    def drop(self, *kinds: str) -> None:
        self.retrace(tuple(step for step in self.trail if step.kind not in kinds))

    def retrace(self, trail: tuple[Step, ...]) -> None:
        if trail != self.trail:
            self.param.update(trail=trail, members=None)

    def cut(self, results: Results) -> float:
        return results.get("cut").value if self.threshold is None else self.threshold

    def outcome(self, results: Results) -> np.ndarray:
        scored = results.get("diagnosed")
        return outcomes(scored.truth, scored.scores >= self.cut(results))

    def chosen(self, results: Results, but: str = "") -> np.ndarray:
        """The diagnosed items that pass the trail. A view leaves out its own kind of step."""
        scores = results.get("diagnosed").scores
        mask = np.ones(len(scores), bool)
        for step in self.trail:
            if step.kind == but:
                continue
            if step.kind == "scores":
                mask &= (scores >= step.value[0]) & ((scores < step.value[1]) | (step.value[1] >= 1))
            elif step.kind == "outcome":
                mask &= self.outcome(results) == step.value
            elif step.kind == "slice":
                slices = results.get("slicer").by(step.value[0])
                mask &= slices.code == slices.conditions.index(step.value[1])
        return mask

    def groups(self, results: Results) -> Any:
        return results.get("by_feature" if self.rolled_up else "by_explanation")
