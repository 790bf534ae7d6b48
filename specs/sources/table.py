"""A table as read: cells that become text, numbers or times when an analysis says what they are for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype, is_timedelta64_dtype

from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.specs.sources import dates
from whyboard.specs.sources.columns import (
    as_text,
    cell_text,
    compass_degrees,
    evident_mark,
    parse_numbers,
    without_markers,
)
from whyboard.specs.sources.filters import passes


def folded(name: str) -> str:
    """A name without what people vary by accident: letter case, spaces and underscores."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def label_key(label: str) -> str:
    """Equal for two spellings of one label. In short codes, such as `aa` and `Aa`, letter case has meaning."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return key if len(key) > 3 or key in ("yes", "no", "men", "low", "old") else label


def respelt(text: pd.Series, known: Iterable[str]) -> pd.Series:
    """Values as `known` spells them, where just one differs only as `Fever` from `fever`, or `7.0` from `7`."""

    def key(label: str) -> str:
        return label_key(re.sub(r"^(-?[0-9]+)[.,]0+$", r"\1", label))

    known, used = set(known), set(text.dropna().unique().tolist())
    if used <= known:
        return text
    alike = defaultdict(list)
    for label in known:
        alike[key(label)].append(label)
    # A spelling that is in use as it stands is another label, or the reader would have merged the two.
    changes = {
        label: match[0]
        for label in used - known
        if len(match := alike[key(label)]) == 1 and (match[0] not in used or label[-1] == "0")
    }
    return text.map(changes).astype("str").fillna(text) if changes else text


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
    separator: str | None = None
    # The whole table that a column was joined or filtered from, whose keys and cells say how it is written.
    origins: Mapping[str, "Table"] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def columns(self) -> list[str]:
        return self.cells.columns.tolist()

    def column(self, name: str) -> str:
        return match_name("column", name, self.cells.columns, self.name)

    def take(self, rows: np.ndarray) -> "Table":
        """The rows of a mask, or at some positions."""
        origins = {column: self._origin(column) for column in self.columns}
        return replace(self, cells=self.cells.iloc[rows], origins=origins)

    def text(self, name: str) -> pd.Series:
        """Identifiers and labels: `NA`, `None` and `007` are values here."""
        return as_text(self.cells[self.column(name)]).reset_index(drop=True)

    def numbers(self, name: str) -> np.ndarray:
        """Floats, NaN where missing; degrees for a compass column."""
        numbers, unread = self._numbers(self.column(name))
        if len(unread):
            raise WhyboardError(
                f"Cannot read {unread.iloc[0]!r} (row {unread.index[0]}) in {self.place(name)} as a number. "
                "Mend that cell, list it under `missing`, or set the column to `category` under `types`."
            )
        return numbers

    def times(self, names: str | Sequence[str]) -> pd.Series:
        """Clock times, or floats for a column of numbers. Several columns make one time together."""
        columns = [self.column(name) for name in ([names] if isinstance(names, str) else names)]
        place, first, origin = (
            self.place(" + ".join(columns)),
            self.cells[columns[0]],
            self._origin(columns[0]),
        )
        zone, spelling = origin.options.get("timezone"), origin.options.get("date_format")
        if len(columns) == 1 and is_datetime64_any_dtype(first):
            times = dates.in_zone(first.dt.as_unit("us"), place, zone)
        elif len(columns) == 1 and is_timedelta64_dtype(first):
            times = first.dt.total_seconds()
        elif len(columns) == 1 and spelling in dates.COUNTED_DATES:
            times = dates.from_counts(self.numbers(columns[0]), spelling, place, zone)
        elif len(columns) == 1 and not spelling and self._mostly_numbers(columns[0]):
            times = pd.Series(self.numbers(columns[0]))
            if not self.declared(columns[0]):
                times = dates.from_digits(times, place, zone, from_text=first.dtype == "str")
        elif len(columns) > 2 and all(map(self._mostly_numbers, columns)):
            parts = pd.DataFrame(
                {folded(column): self.numbers(column) for column in columns}, self.cells.index
            )
            times = dates.in_zone(dates.assembled(parts, place), place, zone)
        elif dates.is_elapsed(text := self._time_text(columns)):
            times = pd.to_timedelta(text).dt.total_seconds()
        else:
            filtered = len(origin) > len(self) and set(columns) <= set(origin.columns)
            context = partial(origin._time_text, columns) if filtered else None
            times = dates.parse_dates(text, place, spelling, zone, context)
        return times.reset_index(drop=True)

    def declared(self, name: str) -> str | None:
        """The column's entry under `types`, by name or else by pattern."""
        column, types = self.column(name), self.options.get("types", {})
        exact = [kind for key, kind in types.items() if folded(key) == folded(column)]
        return next(iter(exact or [kind for key, kind in types.items() if fnmatchcase(column, key)]), None)

    def kind(self, name: str) -> str:
        """`number`, `category`, `text` or `compass`: as declared, or else by what the cells hold."""
        if (column := self.column(name)) not in self._kinds:
            self._kinds[column] = self.declared(column) or self._evident_kind(self.cells[column])
        return self._kinds[column]

    @staticmethod
    def _evident_kind(cells: pd.Series) -> str:
        if is_numeric_dtype(cells) and not is_bool_dtype(cells):
            return "number"
        if isinstance(cells.dtype, pd.CategoricalDtype):
            return "category"
        spellings = without_markers(as_text(cells.drop_duplicates())).dropna()
        if not spellings.str.contains("[0-9]").any() or spellings.str.fullmatch("0[0-9]+").any():
            return "category"
        unread = min(np.isnan(parse_numbers(spellings, mark)).sum() for mark in ".,")
        # A stray word among many numbers is a fault for `numbers` to name, not a reason for categories.
        strays = unread <= max(3, min(len(spellings) // 20, 10)) and len(spellings) >= 10 + unread
        return "number" if unread == 0 or strays else "category"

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
            keep &= passes(self, self.column(name), condition)
        return keep

    def holds(self, name: str, values: Any) -> np.ndarray:
        """Where a column has one of these values. A value that it never has is taken for a slip."""
        values = list(values) if isinstance(values, list | tuple) else [values]
        # Floats cannot tell long identifiers apart.
        if self.kind(name) == "number" and all(isinstance(v, int | float) and abs(v) < 2**53 for v in values):
            return np.isin(self.numbers(name), values)
        text = self.text(name)
        known = dict.fromkeys(text.dropna().unique().tolist())
        wanted = [match_name("value", cell_text(value), known, self.place(name)) for value in values]
        return text.isin(wanted).to_numpy()

    def place(self, name: str) -> str:
        return f"column {name!r} of {self.name}"

    def _time_text(self, columns: list[str]) -> pd.Series:
        text, *others = (without_markers(as_text(self.cells[column])) for column in columns)
        if len(others) == 1 and not self._origin(columns[0]).options.get("date_format"):
            others = [others[0].str.replace(r"^([0-9]{1,2})$", r"\1:00", regex=True)]  # a whole hour
        return text.str.cat(others, sep=" ") if others else text

    def _mostly_numbers(self, column: str) -> bool:
        sample = without_markers(as_text(self.cells[column].dropna().head(200))).dropna()
        return min(np.isnan(parse_numbers(sample, mark)).sum() for mark in ".,") <= len(sample) / 2

    def _numbers(self, column: str) -> tuple[np.ndarray, pd.Series]:
        """The numbers, and the cells that are not one."""
        cells = self.cells[column]
        if is_numeric_dtype(cells):
            numbers = cells.to_numpy(float, na_value=np.nan)
            infinite = cells[np.isinf(numbers)]
            return numbers, as_text(infinite) if len(infinite) else infinite
        text = without_markers(as_text(cells))
        numbers = parse_numbers(text, self.decimal(column, text))
        if self.declared(column) == "compass":
            return np.where(np.isnan(numbers), compass_degrees(text), numbers), text[:0]
        return numbers, text[np.isnan(numbers) & text.notna()]

    def decimal(self, column: str, text: pd.Series) -> str:
        """The decimal mark: as set, or as the column shows it, or else as the file's other columns do."""
        origin = self._origin(column)
        text = text if origin is self else as_text(origin.cells[column])
        if mark := origin.options.get("decimal") or evident_mark(text):
            return mark
        # Semicolons suggest a decimal comma, so with them a point needs evidence and is not evidence enough.
        usual, semicolons = origin._usual_mark, origin.separator == ";"
        doubtful = {None: "," + "." * semicolons, ".": "," * semicolons, ",": ""}[usual]
        if doubtful and len(
            unclear := text[text.str.fullmatch(rf"[-+]?[1-9][0-9]{{0,2}}[{doubtful}][0-9]{{3}}")]
        ):
            raise WhyboardError(
                f"{unclear.iloc[0]!r} (row {unclear.index[0]}) in {origin.place(column)} is ambiguous. "
                'Set decimal = "," or "." to say which mark is the decimal one; the other separates thousands.'
            )
        return usual or "."

    def _origin(self, column: str) -> "Table":
        return self.origins.get(column, self)

    @cached_property
    def _kinds(self) -> dict[str, str]:
        return {}

    @cached_property
    def _usual_mark(self) -> str | None:
        """The decimal mark that the table's columns show, if they agree."""
        sample = self.cells.head(1000).select_dtypes("str")
        marks = {evident_mark(cells) for name, cells in sample.items() if name not in self.origins} - {None}
        return marks.pop() if len(marks) == 1 else None
