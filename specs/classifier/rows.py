"""The first stages: the table, its labels, and which rows train, set the threshold and are diagnosed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.specs.sources.columns import cell_text
from whyboard.specs.sources.table import Table, match_name
from whyboard.specs.sources.tables import read_table
from whyboard.specs.stages import Pipeline
from whyboard.specs.wording import count

pipeline = Pipeline("classifier")

MOST_ROWS = 20_000_000
HELD_OUT, VALIDATION = 0.25, 0.2  # the second is a share of the training rows
FEWEST_TO_TRAIN = 20
EVIDENT = [("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("n", "y"), ("negative", "positive")]


@dataclass(frozen=True)
class Labels:
    column: str
    truth: np.ndarray
    known: np.ndarray
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    guessed: bool  # the positive class is merely the rarer one

    def name(self, positive: bool) -> str:
        return " or ".join(self.positive if positive else self.negative)


@dataclass(frozen=True)
class Parts:
    """Row positions."""

    held_out: np.ndarray
    training: np.ndarray  # for our own model, in an order that the table's order has no part in
    validation: np.ndarray
    notes: tuple[str, ...]


@pipeline.stage
def data_table(data: Any) -> Table:
    table = read_table(data)
    if len(table) > MOST_ROWS:
        raise WhyboardError(f"{table.name} has {len(table):,} rows, and the limit is {MOST_ROWS:,}.")
    return table


@pipeline.stage
def labels(data_table: Table, label: str | None, positive: Any) -> Labels:
    if label is None:
        raise WhyboardError(
            f"`label` is not set. Name the column of true labels: {listing(data_table.columns)}."
        )
    column = data_table.column(label)
    text = data_table.text(column)
    if data_table.kind(column) == "number":
        text = Table(pd.DataFrame({column: data_table.numbers(column)}), data_table.name).text(column)
    counts = text.value_counts().sort_index()
    classes, place = counts.index.tolist(), f"Column {column!r} of {data_table.name}"
    if len(classes) < 2:
        raise WhyboardError(f"{place} holds only one class, {listing(classes) or 'or none'}. Two are needed.")
    evident = tuple(sorted(each.lower() for each in classes)) in EVIDENT
    if positive is not None:
        wanted = [
            _class_named(each, classes, column)
            for each in (positive if isinstance(positive, tuple) else [positive])
        ]
    elif len(classes) > 2:
        raise WhyboardError(
            f"{place} holds {len(classes):,} classes: {listing(classes)}. Set `positive` to the one, or the "
            "list, that counts as positive."
        )
    else:
        wanted = [max(classes, key=str.lower) if evident else counts.idxmin()]
    if not (others := tuple(each for each in classes if each not in wanted)):
        raise WhyboardError(
            f"`positive` lists every class of column {column!r}, which leaves only one class."
        )
    truth, guessed = text.isin(wanted).to_numpy(), positive is None and not evident
    return Labels(column, truth, text.notna().to_numpy(), tuple(wanted), others, guessed)


def class_key(value: Any) -> str:
    """True, 1 and 1.0 name the same class."""
    text = cell_text(value).strip().casefold()
    return {"true": "1", "false": "0"}.get(text, text)


def _class_named(value: Any, classes: list[str], column: str) -> str:
    alike = [each for each in classes if class_key(each) == class_key(value)]
    return (
        alike[0] if len(alike) == 1 else match_name("class", cell_text(value), classes, f"column {column!r}")
    )


@pipeline.stage
def cohort(data_table: Table, labels: Labels, where: Mapping[str, Any]) -> np.ndarray:
    keep = data_table.mask(where)
    if not keep.any():
        raise WhyboardError("No row passes `where`. Widen the cohort.")
    if len(blank := data_table.cells.index[keep & ~labels.known]):
        raise WhyboardError(
            f"Column {labels.column!r} has {count(len(blank), 'missing label')}, the first in row {blank[0]}. Fill "
            f'them in, or leave those rows out: where = {{ "{labels.column}" = {{ missing = false }} }}'
        )
    return keep


@pipeline.stage
def own_model(model: Any) -> bool:
    return model is None


@pipeline.stage
def draw(
    data_table: Table, labels: Labels, own_model: bool, group: str | None, seed: int
) -> np.ndarray | None:
    """A place between 0 and 1 for each row, by its content: even within each class, or else alike within a group."""
    if not own_model:
        return None
    rng, content = np.random.default_rng(seed), np.zeros(len(data_table), np.uint64)
    for name in sorted(data_table.columns):
        cells = data_table.cells[name]
        content *= np.uint64(1_000_003)
        if isinstance(cells.dtype, pd.SparseDtype):
            content[cells.array.sp_index.to_int_index().indices] += pd.util.hash_array(cells.array.sp_values)
        else:
            content += pd.util.hash_pandas_object(
                cells.astype("str") if cells.dtype == object else cells, index=False
            ).to_numpy()
    place, order = np.empty(len(content)), np.argsort(content, kind="stable")
    for side in (True, False):
        rows = order[labels.truth[order] == side]
        place[rows] = (rng.permutation(len(rows)) + rng.random()) / len(rows)
    if group is None:
        return place
    codes, groups = pd.factorize(data_table.text(group), sort=True)
    # The row's own place only orders it within its group.
    return np.where(
        codes < 0, place, (np.append(rng.permutation(len(groups)), 0)[codes] + place) / max(len(groups), 1)
    )


@pipeline.stage
def parts(
    data_table: Table,
    labels: Labels,
    cohort: np.ndarray,
    draw: np.ndarray | None,
    split: Mapping,
    group: str | None,
) -> Parts:
    """The random split is made before `where` applies, so that a row keeps its side in every cohort."""
    codes = None if group is None else pd.factorize(data_table.text(group))[0]
    place = draw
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
