"""Which rows train, which set the threshold, and which are diagnosed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.classifier.content import cell_keys, row_order
from whyboard.specs.classifier.rows import Labels, pipeline
from whyboard.specs.sources.table import Table
from whyboard.specs.wording import count

HELD_OUT, VALIDATION = 0.25, 0.2  # the second is a share of the training rows
FEWEST_TO_TRAIN = 20


@dataclass(frozen=True)
class Parts:
    """Row positions."""

    held_out: np.ndarray
    training: np.ndarray  # for our own model, in an order that the table's order has no part in
    validation: np.ndarray
    notes: tuple[str, ...]


@pipeline.stage
def built_in(model: Any) -> bool:
    return model is None


@pipeline.stage
def group_codes(data_table: Table, group: str | None) -> np.ndarray | None:
    """From 0, and -1 for a row with no group."""
    if group is None:
        return None
    known, codes = ~data_table.mask({group: {"missing": True}}), np.full(len(data_table), -1)
    codes[known] = np.unique(cell_keys(data_table, data_table.column(group))[known], return_inverse=True)[1]
    return codes


@pipeline.stage
def draw(
    data_table: Table, labels: Labels, built_in: bool, group_codes: np.ndarray | None, seed: int
) -> np.ndarray | None:
    """A place between 0 and 1 for each row, by its content: even within each class, or else alike within a group."""
    if not built_in:
        return None
    rng, place, order = np.random.default_rng(seed), np.empty(len(data_table)), row_order(data_table)
    for side in (True, False):
        rows = order[labels.truth[order] == side]
        place[rows] = (rng.permutation(len(rows)) + rng.random()) / len(rows)
    if group_codes is None:
        return place
    groups = max(group_codes.max() + 1, 1)
    # The row's own place only orders it within its group.
    return np.where(group_codes < 0, place, (rng.permutation(groups)[group_codes] + place) / groups)


@pipeline.stage
def parts(
    data_table: Table,
    labels: Labels,
    cohort: np.ndarray,
    draw: np.ndarray | None,
    split: Mapping,
    group: str | None,
    group_codes: np.ndarray | None,
) -> Parts:
    """The random split is made before `where` applies, so that a row keeps its side in every cohort."""
    codes, place = group_codes, draw
    if draw is not None and codes is not None:
        place = np.where(codes < 0, draw, np.floor(draw * (codes.max() + 1)) / max(codes.max() + 1, 1))
    chosen = data_table.mask(split) if split or place is None else place < HELD_OUT
    held_out, training = np.flatnonzero(cohort & chosen), np.flatnonzero(cohort & ~chosen)
    if not len(held_out):
        raise WhyboardError("No row is left to diagnose. Check `split` and `where`.")
    notes = [f"`where` kept {cohort.sum():,} of {count(len(cohort), 'row')}."] * (not cohort.all())
    if codes is not None and len(
        both := np.intersect1d(codes[held_out], codes[training][codes[training] >= 0])
    ):
        notes.append(
            f"`split` puts {count(len(both), 'value')} of {group!r} on both sides, which can flatter the model."
        )
    if draw is None or place is None:
        return Parts(held_out, training, training[:0], tuple(notes))
    training = training[np.argsort(draw[training], kind="stable")]
    validating = place[training] >= 1 - VALIDATION * (1 if split else 1 - HELD_OUT)
    fitting = training[~validating]
    if len(fitting) < FEWEST_TO_TRAIN or len(np.unique(labels.truth[fitting])) < 2:
        raise WhyboardError(
            f"Training needs at least {FEWEST_TO_TRAIN} rows and both classes, but is left with "
            f"{labels.truth[fitting].sum():,} positive and {(~labels.truth[fitting]).sum():,} negative. Check "
            "`split` and `where`, or give a `model`."
        )
    return Parts(held_out, fitting, training[validating], tuple(notes))
