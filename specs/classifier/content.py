"""What a column holds, however its cells are spelt."""

import re

import numpy as np
import pandas as pd
from pandas.util import hash_array

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.classifier.schema import FALSE_OR_TRUE
from whyboard.specs.sources.guessing import DATE_NAME, holds_dates
from whyboard.specs.sources.identifiers import IDENTIFIER
from whyboard.specs.sources.table import Table, folded

# A measure can have one of these names too, as a price index does, but then some of its values repeat.
COUNTER = re.compile(r"(^|[\W_])(key|index|row|no|nr|nbr|number)\.?$|^#$", re.IGNORECASE)
PRIME = np.uint64(1_000_003)


def caseless(name: str) -> tuple[str, str]:
    """A key to sort by, so that letter case and spacing settle no tie."""
    return folded(name), name


def identifies(table: Table, name: str) -> bool:
    """Whether a column looks like identifiers or dates, from which a model should not learn."""
    cells, named = table.cells[name], IDENTIFIER.search(name) or COUNTER.search(name)
    if (cells.dtype.kind in "biuf" and not named) or table.declared(name):
        return False
    if (variety := table.text(name).nunique()) <= 20:
        return False
    if table.kind(name) != "number":
        return variety > cells.count() / 2 or _dates(table, name)
    if DATE_NAME.search(name) and _dates(table, name):
        return True
    numbers = _numbers(table, name) if named else None
    if numbers is None or np.nansum(numbers % 1):
        return False
    return variety == cells.count() or bool(IDENTIFIER.search(name) and variety > max(len(cells) / 20, 50))


def truth_values(text: pd.Series) -> np.ndarray | None:
    """1, 0 and NaN, if a column holds only true and false."""
    codes, spellings = pd.factorize(text)
    if not len(spellings) or not spellings.str.lower().isin(FALSE_OR_TRUE).all():
        return None
    return np.append(spellings.str.lower() == "true", np.nan)[codes]


def row_order(table: Table) -> np.ndarray:
    """The rows in an order that depends only on what they say. Dates and identifiers merely break ties."""
    ties, content = np.zeros((2, len(table)), np.uint64)
    for name in sorted(table.columns, key=caseless):
        total = ties if IDENTIFIER.search(name) or COUNTER.search(name) or _dates(table, name) else content
        if isinstance(cells := table.cells[name].array, pd.arrays.SparseArray):
            total *= PRIME
            total[cells.sp_index.to_int_index().indices] += _hashed(cells.sp_values.astype(float))
        elif ((keys := cell_keys(table, name)) != keys[0]).any():
            total[:] = total * PRIME + keys
    return np.lexsort((ties, content))


def cell_keys(table: Table, name: str) -> np.ndarray:
    """Equal for 1,5 and 1.50, and for two texts that differ in letter case, spacing or a closing stop."""
    # Long identifiers lose their last digits as floats.
    if (numbers := _numbers(table, name)) is not None and not (np.abs(numbers) >= 2**53).any():
        return _hashed(numbers)
    codes, spellings = pd.factorize(table.text(name), use_na_sentinel=False)
    if (flags := truth_values(pd.Series(spellings))) is not None:
        return _hashed(flags)[codes]
    plain = (
        spellings.fillna("")
        .str.normalize("NFKC")
        .str.lower()
        .str.replace(r"\s+", " ", regex=True)
        .str.rstrip(".")
    )
    return hash_array(plain.to_numpy(object), categorize=False)[codes]


def _hashed(numbers: np.ndarray) -> np.ndarray:
    """Fractions count to seven digits, since a spreadsheet rounds the last ones."""
    with np.errstate(invalid="ignore", over="ignore"):
        whole, rounded = numbers.astype(np.int64), np.nan_to_num(numbers, nan=0.1234567).astype(np.float32)
    return hash_array(np.where(whole == numbers, whole, rounded.view(np.int32)))


def _numbers(table: Table, name: str) -> np.ndarray | None:
    try:
        return table.numbers(name) if table.kind(name) == "number" else None
    except WhyboardError:  # It is raised again if the column is used.
        return None


def _dates(table: Table, name: str) -> bool:
    cells = table.cells[name]
    if cells.dtype.kind in "biuf" or not cells.count():
        return False
    # Parsing is slow, and any date has three digits.
    return sum(map(str.isdigit, str(cells.iloc[cells.notna().argmax()]))) >= 3 and holds_dates(table, name)
