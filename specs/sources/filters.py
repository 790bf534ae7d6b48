"""One condition of a filter, tried on a table's column."""

import datetime
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.sources.columns import without_markers
from whyboard.specs.sources.dates import parse_dates

if TYPE_CHECKING:
    from whyboard.specs.sources.table import Table


def passes(table: "Table", column: str, condition: Any) -> np.ndarray:
    if not isinstance(condition, Mapping):
        return table.holds(column, condition)
    text = table.text(column)
    values = without_markers(text)
    dated = values.notna().any() and values.dropna().str.match(r"\d{1,4}[-./ ]\w{1,9}[-./ ]\d{2}").all()
    missing = (values if dated or table.kind(column) == "number" else text).isna().to_numpy()
    if set(condition) == {"missing"}:
        return missing == condition["missing"]
    keep = ~missing
    if "not" in condition:
        keep &= ~table.holds(column, condition["not"])
    for key, sign in (("min", 1), ("max", -1)):
        if key in condition:
            keep &= sign * _above(table, column, condition[key], key) >= 0
    return keep | (missing & condition.get("missing", False))


def _above(table: "Table", column: str, bound: Any, key: str) -> np.ndarray:
    """By how much each value exceeds a bound."""
    if not isinstance(bound, str | datetime.date):
        return table.numbers(column) - bound
    times = table.times(column)
    if not is_datetime64_any_dtype(times):
        raise WhyboardError(f"`{key}` for {table.place(column)} must be a number, not {bound!r}.")
    limit = parse_dates(pd.Series([str(bound)], dtype="str"), f"`{key}` of {column!r}", None, None)[0]
    if times.dt.tz is None or limit.tz is None:
        times, limit = times.dt.tz_localize(None), limit.tz_localize(None)
    # A bound includes the whole of the day, month or year that it names.
    if key == "max" and re.fullmatch(r"\d{4}(-\d\d?)?", str(bound)):
        limit += pd.offsets.MonthEnd() if "-" in str(bound) else pd.offsets.YearEnd()
    return ((times if ":" in str(bound) else times.dt.normalize()) - limit).dt.total_seconds().to_numpy()
