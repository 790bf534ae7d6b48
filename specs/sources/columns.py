"""Cells to text and numbers. A column is converted by the role that it plays, never by a guess alone."""

import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

# Missing only in a column of numbers or dates, in any letter case.
NOT_AVAILABLE = ["na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "*", "-", "–", "—", "."]
COMPASS = ["N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE", "S", "SSW", "SW", "WSW", "W", "WNW", "NW", "NNW"]


def cell_text(cell: Any) -> str:
    """How a typed value would be written in a file: 7.0 is "7"."""
    if isinstance(cell, float | np.floating) and float(cell).is_integer() and abs(float(cell)) < 1e16:
        return str(int(cell))
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time() and not cell.tzinfo:
        return cell.date().isoformat()
    return str(cell)


def as_text(column: pd.Series) -> pd.Series:
    """Text without spaces around it; empty cells are missing."""
    if not isinstance(column.dtype, pd.StringDtype):
        if column.dtype == object:
            column = column.map(cell_text, na_action="ignore")
        else:
            codes, values = pd.factorize(column)
            texts = pd.array([cell_text(value) for value in values], dtype="str")
            column = pd.Series(texts.take(codes, allow_fill=True), column.index, name=column.name)
    text = column.astype("str").str.strip()
    return text.mask(text == "")


def without_markers(text: pd.Series) -> pd.Series:
    return text.mask(text.str.lower().isin(NOT_AVAILABLE))


def parse_numbers(text: pd.Series, decimal: str) -> np.ndarray:
    """NaN where a cell is not a finite number written with this decimal mark."""
    try:
        plain = text.str.replace(".", "!").str.replace(",", ".") if decimal == "," else text
        numbers = pa.array(plain).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        codes, spellings = pd.factorize(text)
        numbers = np.append(_parse_spellings(pd.Series(spellings), decimal), np.nan)[codes]
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _parse_spellings(text: pd.Series, decimal: str) -> np.ndarray:
    """Also with thousands separators, a currency or percent sign, and the ways in which people write a minus."""
    text = text.str.normalize("NFKC").str.replace("[−–]", "-", regex=True)
    text = text.str.replace(r"^([-(]?)[$€£] ?(.*)$", r"\1\2", regex=True).str.replace(
        " ?[€£]$", "", regex=True
    )
    text = text.str.replace(" ?%$", "e-2", regex=True)
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True).str.replace(
        r"^([\d.,]+)-$", r"-\1", regex=True
    )
    group, mark = (r"[. '’]", ",") if decimal == "," else (r"[, '’]", r"\.")
    whole = rf"(?:[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[0-9]+)"
    valid = text.str.fullmatch(rf"[-+]?(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?")
    digits = text.where(valid).str.replace(group, "", regex=True).str.replace(",", ".")
    return digits.astype(float).to_numpy()


def evident_mark(text: pd.Series) -> str | None:
    """The decimal mark under which more cells are numbers."""
    marked = text[text.str.contains("[.,]")].head(2000)
    if marked.empty:
        return None
    point, comma = (np.isfinite(parse_numbers(marked, mark)).sum() for mark in ".,")
    return None if point == comma else "." if point > comma else ","


def compass_degrees(text: pd.Series) -> np.ndarray:
    """NaN for anything that is not one of the 16 points."""
    return text.str.upper().map({point: 22.5 * turn for turn, point in enumerate(COMPASS)}).to_numpy(float)
