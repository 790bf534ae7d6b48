"""A table's columns as numbers: categories become indicators, and compass directions a sine and a cosine."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.specs.rnn.markers import blank_markers
from whyboard.specs.sources.columns import compass_degrees, without_markers
from whyboard.specs.sources.table import Table, folded
from whyboard.specs.wording import count

MOST_CATEGORIES = 40
# From positions in the table to a feature's values there, NaN where missing. Indicators for all rows at once
# would take many times the table's memory before any limit is checked.
Reader = Callable[[np.ndarray], np.ndarray]


def encode(
    table: Table, columns: list[str], expected: Collection[str], notes: list[str]
) -> dict[str, dict[str, Reader]]:
    """Each column's features by name. An indicator that is `expected` exists even if its value never occurs."""
    kinds = {column: table.kind(column) for column in columns}
    numbers = {column: table.numbers(column) for column in columns if kinds[column] in ("number", "compass")}
    if "missing" not in table.options:
        numbers = blank_markers(numbers, notes)
    encoded: dict[str, dict[str, Reader]] = {}
    for column, kind in kinds.items():
        if kind == "number":
            encoded[column] = {column: numbers[column].__getitem__}
        elif kind == "compass" or _holds_compass_points(table, column):
            encoded[column] = _directions(table, column, numbers.get(column), notes)
        else:
            encoded[column] = _indicators(table, column, expected, notes)
    return encoded


def _holds_compass_points(table: Table, column: str) -> bool:
    points = without_markers(table.text(column).drop_duplicates()).dropna()
    return (
        not table.declared(column) and len(points) >= 4 and bool(np.isfinite(compass_degrees(points)).all())
    )


def _directions(table: Table, column: str, degrees: np.ndarray | None, notes: list[str]) -> dict[str, Reader]:
    text = without_markers(table.text(column))
    angle = np.radians(compass_degrees(text) if degrees is None else degrees)
    calm = text.notna().to_numpy() & np.isnan(angle if degrees is None else table.numbers(column))
    if calm.any():
        notes.append(
            f"{count(int(calm.sum()), 'cell')} of {column!r} with no direction "
            f"({listing(sorted(set(text[calm])), 3)}) count as calm: 0 for both sine and cosine."
        )
    parts = {"sin": np.sin(angle), "cos": np.cos(angle)}
    return {f"{column} {name}": np.where(calm, 0, part.round(12)).__getitem__ for name, part in parts.items()}


def _indicators(table: Table, column: str, expected: Collection[str], notes: list[str]) -> dict[str, Reader]:
    codes, levels = pd.factorize(table.text(column), sort=True)
    if table.kind(column) == "text" or len(levels) > MOST_CATEGORIES:
        raise WhyboardError(
            f"The column {column!r} holds {len(levels):,} different texts, and a category can have at most "
            f"{MOST_CATEGORIES}. Leave it out of `features`."
        )
    names = [f"{column}={level}" for level in levels]
    present = set(map(folded, names))
    if absent := [name for name in expected if name.startswith(f"{column}=") and folded(name) not in present]:
        notes.append(f"The model takes {listing(absent)}, which no row has: 0 throughout.")
    codes = codes.astype(np.int8)
    return {name: partial(_indicator, codes, code) for code, name in enumerate(names + absent)}


def _indicator(codes: np.ndarray, code: int, rows: np.ndarray) -> np.ndarray:
    return np.where(codes[rows] < 0, np.nan, codes[rows] == code)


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
