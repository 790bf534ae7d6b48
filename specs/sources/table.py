"""A table as read: cells that become text, numbers or times when an analysis says what they are for."""

import datetime
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype, is_timedelta64_dtype

from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.specs.sources.columns import as_text, cell_text, compass_degrees, parse_numbers, without_markers
from whyboard.specs.sources.dates import COUNTED_DATES, from_counts, in_zone, parse_dates, refuse_serial_days

TIME_PARTS = ["year", "month", "day", "hour", "minute", "second"]


def folded(name: str) -> str:
    """A name without what people vary by accident: letter case, spaces and underscores."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def label_key(label: str) -> str:
    """Equal for two spellings of one label. In short codes, such as `aa` and `Aa`, letter case has meaning."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return key if len(key) > 3 or key in ("yes", "no", "men", "low", "old") else label


def match_name(what: str, name: str, known: Iterable[str], place: str = "") -> str:
    """`name` as it is spelt in `known`. Case and spaces are forgiven where only one name fits."""
    known = known if isinstance(known, Collection) else list(known)
    if name in known:
        return name
    alike = [each for each in known if folded(each) == folded(name)]
    if len(alike) != 1:
        raise unknown(what, name, known, place)
    return alike[0]


@dataclass(frozen=True)
class Table:
    """Every method takes a column's name as the user spelt it, and returns values by position."""

    cells: pd.DataFrame  # its index holds the row numbers that messages cite
    name: str
    options: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what was skipped or left out, for `results.text`

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def columns(self) -> list[str]:
        return self.cells.columns.tolist()

    def column(self, name: str) -> str:
        return match_name("column", name, self.columns, self.name)

    def take(self, rows: np.ndarray) -> "Table":
        """The rows of a mask, or at some positions."""
        return replace(self, cells=self.cells.iloc[rows])

    def text(self, name: str) -> pd.Series:
        """Identifiers and labels: `NA`, `None` and `007` are values here."""
        return as_text(self.cells[self.column(name)]).reset_index(drop=True)

    def numbers(self, name: str) -> np.ndarray:
        """Floats, NaN where missing; degrees for a compass column."""
        numbers, unread = self._numbers(self.column(name))
        if len(unread):
            raise WhyboardError(
                f"Cannot read {unread.iloc[0]!r} (row {unread.index[0]}) in {self._place(name)} as a number. "
                "Mend that cell, list it under `missing`, or set the column to `category` under `types`."
            )
        return numbers

    def times(self, names: str | Sequence[str]) -> pd.Series:
        """Clock times, or floats for a column of numbers. Several columns make one time together."""
        columns = [self.column(name) for name in ([names] if isinstance(names, str) else names)]
        place, zone = self._place(" + ".join(columns)), self.options.get("timezone")
        first, spelling = self.cells[columns[0]], self.options.get("date_format")
        if len(columns) == 1 and is_datetime64_any_dtype(first):
            times = in_zone(first.dt.as_unit("us"), place, zone)
        elif len(columns) == 1 and is_timedelta64_dtype(first):
            times = first.dt.total_seconds()
        elif len(columns) == 1 and spelling in COUNTED_DATES:
            times = from_counts(self.numbers(columns[0]), spelling, place, zone)
        elif len(columns) == 1 and not spelling and self._mostly_numbers(columns[0]):
            times = pd.Series(self.numbers(columns[0]))
            if not self.declared(columns[0]) and first.dtype == "str":
                refuse_serial_days(times, place)
        elif len(columns) > 2 and all(map(self._mostly_numbers, columns)):
            times = in_zone(self._assembled(columns, place), place, zone)
        else:
            text, *others = (without_markers(as_text(self.cells[column])) for column in columns)
            times = parse_dates(text.str.cat(others, sep=" ") if others else text, place, spelling, zone)
        return times.reset_index(drop=True)

    def declared(self, name: str) -> str | None:
        """The column's entry under `types`, by name or else by pattern."""
        column, types = self.column(name), self.options.get("types", {})
        exact = [kind for key, kind in types.items() if folded(key) == folded(column)]
        return next(iter(exact or [kind for key, kind in types.items() if fnmatchcase(column, key)]), None)

    def kind(self, name: str) -> str:
        """`number`, `category`, `text` or `compass`: as declared, or else by what the cells hold."""
        column = self.column(name)
        if declared := self.declared(column):
            return declared
        cells = self.cells[column]
        if is_numeric_dtype(cells) and not is_bool_dtype(cells):
            return "number"
        if isinstance(cells.dtype, pd.CategoricalDtype):
            return "category"
        spellings = without_markers(as_text(cells.drop_duplicates())).dropna()
        if spellings.empty or spellings.str.fullmatch("0[0-9]+").any():
            return "category"
        unread = min(np.isnan(parse_numbers(spellings, mark)).sum() for mark in ".,")
        # A stray word among many numbers is a fault for `numbers` to name, not a reason for categories.
        return "number" if unread == 0 or (unread <= 3 and len(spellings) >= 10 + unread) else "category"

    def typed(self, names: Iterable[str] | None = None) -> pd.DataFrame:
        """Columns as floats where their kind is a number or a compass point, and else as text."""
        columns = self.columns if names is None else [self.column(name) for name in names]
        numeric = {column: self.kind(column) in ("number", "compass") for column in columns}
        typed = {
            name: self.numbers(name) if is_number else self.text(name) for name, is_number in numeric.items()
        }
        return pd.DataFrame(typed, index=pd.RangeIndex(len(self)))

    def rows(self, positions: np.ndarray) -> pd.DataFrame:
        """Input rows for the user, indexed by position, with numbers where a column holds only those."""
        shown = self.cells.iloc[positions].set_axis(positions)
        for column in shown.columns[shown.dtypes == "str"]:
            if self.kind(column) == "number" and not len((read := self._numbers(column))[1]):
                exact = np.nanmax(np.abs(read[0]), initial=0) < 2**53
                shown[column] = read[0][positions] if exact else shown[column]
        return shown

    def mask(self, conditions: Mapping[str, Any]) -> np.ndarray:
        """The rows that pass a filter."""
        keep = np.ones(len(self), bool)
        for name, condition in conditions.items():
            keep &= self._passes(self.column(name), condition)
        return keep

    def holds(self, name: str, values: Any) -> np.ndarray:
        """Where a column has one of these values. A value that it never has is taken for a slip."""
        values = list(values) if isinstance(values, list | tuple) else [values]
        if self.kind(name) == "number" and not any(isinstance(value, str) for value in values):
            return np.isin(self.numbers(name), values)
        text = self.text(name)
        known = dict.fromkeys(text.dropna().unique().tolist())
        wanted = [match_name("value", cell_text(value), known, self._place(name)) for value in values]
        return text.isin(wanted).to_numpy()

    def _passes(self, column: str, condition: Any) -> np.ndarray:
        if not isinstance(condition, Mapping):
            return self.holds(column, condition)
        text = self.text(column)
        missing = (without_markers(text) if self.kind(column) == "number" else text).isna().to_numpy()
        if set(condition) == {"missing"}:
            return missing == condition["missing"]
        keep = ~missing
        if "not" in condition:
            keep &= ~self.holds(column, condition["not"])
        for key, sign in (("min", 1), ("max", -1)):
            if key in condition:
                keep &= sign * self._above(column, condition[key], key) >= 0
        return keep | (missing & condition.get("missing", False))

    def _above(self, column: str, bound: Any, key: str) -> np.ndarray:
        """By how much each value exceeds a bound."""
        if not isinstance(bound, str | datetime.date):
            return self.numbers(column) - bound
        times = self.times(column)
        if not is_datetime64_any_dtype(times):
            raise WhyboardError(f"`{key}` for {self._place(column)} must be a number, not {bound!r}.")
        limit = parse_dates(pd.Series([str(bound)], dtype="str"), f"`{key}` of {column!r}", None, None)[0]
        if times.dt.tz is None or limit.tz is None:
            times, limit = times.dt.tz_localize(None), limit.tz_localize(None)
        # A bound without a clock includes its whole day.
        return ((times if ":" in str(bound) else times.dt.normalize()) - limit).dt.total_seconds().to_numpy()

    def _place(self, name: str) -> str:
        return f"column {name!r} of {self.name}"

    def _mostly_numbers(self, column: str) -> bool:
        sample = without_markers(as_text(self.cells[column].dropna().head(200))).dropna()
        return min(np.isnan(parse_numbers(sample, mark)).sum() for mark in ".,") <= len(sample) / 2

    def _assembled(self, columns: list[str], place: str) -> pd.Series:
        named = all(folded(column) in TIME_PARTS for column in columns)
        parts = pd.DataFrame(
            {
                folded(column) if named else part: self.numbers(column)
                for column, part in zip(columns, TIME_PARTS)
            },
            self.cells.index,
        )
        if not set(TIME_PARTS[:3]) <= set(parts):
            raise WhyboardError(f"A time made of {place} needs a year, a month and a day.")
        times = pd.to_datetime(parts, errors="coerce").dt.as_unit("us")
        if len(bad := parts.index[times.isna() & parts.notna().all(axis=1)]):
            raise WhyboardError(
                f"Row {bad[0]} of {place} is not a date. Give them as year, month, day, hour."
            )
        return times

    def _numbers(self, column: str) -> tuple[np.ndarray, pd.Series]:
        """The numbers, and the cells that are not one."""
        cells = self.cells[column]
        if is_numeric_dtype(cells):
            numbers = cells.to_numpy(float, na_value=np.nan)
            return numbers, as_text(cells[np.isinf(numbers)])
        text = without_markers(as_text(cells))
        numbers = parse_numbers(text, self._decimal(column, text))
        if self.declared(column) == "compass":
            return np.where(np.isnan(numbers), compass_degrees(text), numbers), text[:0]
        return numbers, text[np.isnan(numbers) & text.notna()]

    def _decimal(self, column: str, text: pd.Series) -> str:
        if mark := self.options.get("decimal") or _evident_mark(text) or self._usual_mark:
            return mark
        with_comma = text[text.str.fullmatch(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")]
        if len(with_comma):
            raise WhyboardError(
                f"{with_comma.iloc[0]!r} (row {with_comma.index[0]}) in {self._place(column)} is ambiguous. "
                'Set decimal = "," if the comma is a decimal mark, or "." if it separates thousands.'
            )
        return "."

    @cached_property
    def _usual_mark(self) -> str | None:
        """The decimal mark that the table's other columns show, if they agree."""
        sample = self.cells.head(1000).select_dtypes("str")
        marks = {_evident_mark(cells) for _, cells in sample.items()} - {None}
        return marks.pop() if len(marks) == 1 else None


def _evident_mark(text: pd.Series) -> str | None:
    """The decimal mark under which more cells are numbers."""
    marked = text[text.str.contains("[.,]")].head(2000)
    point, comma = (np.isfinite(parse_numbers(marked, mark)).sum() for mark in ".,")
    return None if point == comma else "." if point > comma else ","
