"""A table's columns as numbers: categories become indicators, and compass directions a sine and a cosine."""

from collections.abc import Sequence

import numpy as np

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.specs.sources.columns import compass_degrees, without_markers
from whyboard.specs.sources.table import Table
from whyboard.specs.wording import count

MOST_CATEGORIES = 40
# Loggers mark a missing reading with a whole number such as -99 or -200.
HIGHEST_MARKER = -99


def encode(table: Table, column: str, notes: list[str]) -> dict[str, np.ndarray]:
    """The column's features by name, NaN where it is missing."""
    kind = table.kind(column)
    if kind == "number":
        return {column: table.numbers(column)}
    text = without_markers(table.text(column)) if _is_compass(table, column) else table.text(column)
    missing = np.where(text.isna(), np.nan, 0)
    if _is_compass(table, column):
        angle = np.radians(table.numbers(column) if kind == "compass" else compass_degrees(text))
        if len(calm := text[np.isnan(angle) & text.notna()]):
            notes.append(
                f"{count(len(calm), 'cell')} of {column!r} with no direction ({listing(sorted(set(calm)), 3)}) "
                "count as calm: 0 for both sine and cosine."
            )
        parts = {"sin": np.sin(angle), "cos": np.cos(angle)}
        return {f"{column} {name}": np.nan_to_num(part).round(12) + missing for name, part in parts.items()}
    levels = sorted(text.dropna().unique())
    if kind == "text" or len(levels) > MOST_CATEGORIES:
        raise WhyboardError(
            f"The column {column!r} holds {len(levels):,} different texts, and a category can have at most "
            f"{MOST_CATEGORIES}. Leave it out of `features`."
        )
    return {f"{column}={level}": (text == level).to_numpy() + missing for level in levels}


def _is_compass(table: Table, column: str) -> bool:
    if declared := table.declared(column):
        return declared == "compass"
    points = without_markers(table.text(column).drop_duplicates()).dropna()
    return len(points) >= 4 and bool(np.isfinite(compass_degrees(points)).all())


def reason_to_skip(table: Table, column: str, moment: np.ndarray) -> str:
    """Why a column is no feature unless asked for; empty if it is one. `moment` numbers each row's time."""
    kind = table.kind(column)
    if kind == "number":
        values = table.numbers(column)
        counts_rows = moment.max() >= 10 and (np.ptp(values - moment) == 0 or _counts_rows(values))
        return "it only counts the rows" if counts_rows else "it is empty" * bool(np.isnan(values).all())
    levels = table.text(column).nunique()
    if kind == "text" or (levels > MOST_CATEGORIES and kind != "compass"):
        return "it holds free text or identifiers"
    return ("it is empty", "it never changes")[levels] if levels < 2 else ""


def _counts_rows(values: np.ndarray) -> bool:
    return np.ptp(values) == len(values) - 1 and bool((np.diff(np.sort(values)) == 1).all())


def missing_marker(columns: Sequence[np.ndarray]) -> float | None:
    """A repeated whole number that lies further below the rest of some column than that rest is wide."""
    markers = set()
    for values in columns:
        lowest = np.fmin.reduce(values, initial=0)
        if lowest <= HIGHEST_MARKER and lowest % 1 == 0 and (values == lowest).sum() >= 3:
            rest = values[values > lowest]
            if len(np.unique(rest)) >= 10 and rest.min() - lowest > np.ptp(rest):
                markers.add(float(lowest))
    return min(markers, default=None)
