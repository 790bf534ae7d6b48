"""An explanation for every item: a smallest set of its features whose removal flips its label.

Where a model's structure is known it proposes the sets, and the model itself checks them. Rounding is
settled in favour of a flip, so that "no smaller set" and "no set" are proofs, and only a proposal can fail.
An item whose proposal fails, or whose score the structure does not reproduce, gets the general search.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from whyboard.engines.classifier import lockstep
from whyboard.engines.classifier.encoded import Encoder
from whyboard.engines.classifier.items import Explanations, Items, Scorer
from whyboard.engines.classifier.linear import Linear
from whyboard.engines.classifier.trees import Trees
from whyboard.engines.common.job import Job

# Items a task. It bounds memory, and the wait for a cancellation.
GENERAL_BATCH, MOST_TRIALS = 1_024, 2**22  # the second is of items times their budget
BUDGET_FOR_TIES = 4_096


@dataclass(frozen=True)
class Structure:
    """score = link(offset + scale * sum), to within `tolerance`."""

    encoder: Encoder
    core: Linear | Trees
    offset: float = 0.0
    scale: float = 1.0
    logistic: bool = True
    tolerance: float = 1e-9

    def score(self, total: np.ndarray) -> np.ndarray:
        raw = self.offset + self.scale * total
        return expit(raw) if self.logistic else raw

    def reproduces(self, items: Items, scorer: Scorer) -> bool:
        ones = np.ones(len(items))
        own = self.core.search(
            items, self.encoder.changes(items), ones, ones * np.inf, Explanations.blank(items)
        )
        return bool((np.abs(self.score(own) - scorer(items)) <= self.tolerance).all())

    def total(self, score: np.ndarray) -> np.ndarray:
        return ((logit(score.clip(0, 1)) if self.logistic else score) - self.offset) / self.scale


def explain(
    items: Items,
    scores: np.ndarray,
    scorer: Scorer,
    structure: Structure | None,
    threshold: float,
    budget: int,
    job: Job,
) -> Explanations:
    """`budget` is the number of model rows that the general search may spend on proving one item."""
    if structure and not structure.reproduces(items.baseline(), scorer):
        structure = None
    step = _general_batch(budget) if structure is None else structure.core.batch
    distinct, copy_of = items.distinct(scores >= threshold)
    parts = np.array_split(distinct, -(-len(distinct) // step))
    batches = [(items.take(part), scores[part]) for part in parts]
    shared = scorer, structure, threshold, budget
    found = Explanations.joined(job.map(_explain_batch, batches, *shared, label="Finding explanations"))
    return found.take(items.take(distinct), copy_of)


def _general_batch(budget: int) -> int:
    return min(GENERAL_BATCH, max(MOST_TRIALS // budget, 1))


def _explain_batch(
    batch: tuple[Items, np.ndarray],
    scorer: Scorer,
    structure: Structure | None,
    threshold: float,
    budget: int,
) -> Explanations:
    items, scores = batch
    if structure is None:
        return lockstep.search(items, scores, scorer, threshold, budget)
    found, positive = Explanations.blank(items), scores >= threshold
    towards = np.where(positive, -1.0, 1.0)
    sign = towards * np.sign(structure.scale)
    need = sign * structure.total(threshold - towards * structure.tolerance)
    changes = structure.encoder.changes(items)
    own = structure.score(structure.core.search(items, changes, sign, need, found))
    understood = changes.traced & (np.abs(own - scores) <= structure.tolerance)
    proposed = np.flatnonzero(found.explained & understood)
    found.flipped_score[proposed] = scorer(items.without(found.removed).take(proposed))
    failed = proposed[(found.flipped_score[proposed] >= threshold) == positive[proposed]]
    for again, rows in ((np.flatnonzero(~understood), budget), (failed, max(budget, BUDGET_FOR_TIES))):
        for start in range(0, len(again), step := _general_batch(rows)):
            part = again[start : start + step]
            found.overwrite(
                items, part, lockstep.search(items.take(part), scores[part], scorer, threshold, rows)
            )
    return found
