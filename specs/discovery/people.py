"""From a table's rows to people, with one row for each of their visits, and from people to a cohort."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.engines.common.job import Job
from whyboard.specs.sources.columns import cell_text
from whyboard.specs.sources.guessing import holds_dates
from whyboard.specs.sources.table import Table, match_name
from whyboard.specs.sources.tables import read_table
from whyboard.specs.stages import Pipeline
from whyboard.specs.wording import count

ROW = "(row)"  # in `where`: a position in the data, from 0
MOST_VISITS = 12
FEWEST_ROWS = 10
SHORTEST_DAY = 22.5 / 24

pipeline = Pipeline("discovery")


@dataclass(frozen=True)
class Column:
    """A column of the table with one row a person."""

    measurement: str  # its name in the data
    visit: int | None  # None if it does not change
    rows: np.ndarray  # where each person's value is in the data; -1 for nowhere


@dataclass(frozen=True)
class People:
    table: Table
    rows: np.ndarray  # person x visit, as in `Column`
    columns: dict[str, Column]
    visits: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def keys(self) -> np.ndarray:
        """For each person, the row of their earliest visit."""
        return self.rows[np.arange(len(self)), (self.rows >= 0).argmax(axis=1)]

    def counted(self, number: int) -> str:
        return count(number, "person", "people") if self.visits else count(number, "row")

    def take(self, keep: np.ndarray) -> "People":
        kept = {id(column.rows): column.rows[keep] for column in self.columns.values()}
        columns = {name: replace(column, rows=kept[id(column.rows)]) for name, column in self.columns.items()}
        return replace(self, rows=self.rows[keep], columns=columns)

    def spellings(self) -> dict[str, list[str]]:
        """Every name that a user may write, with the columns that it stands for."""
        names = {name: [name] for name in self.columns}
        for name, column in self.columns.items():
            if column.visit is not None:
                names.setdefault(column.measurement, []).append(name)
        return names


@pipeline.stage
def data_table(data: Any, covariance: Any, job: Job) -> Table | None:
    if covariance is None:
        job.progress("Reading the table")
        return read_table(data)
    if data is not None:
        raise WhyboardError("Set either `data` or `covariance`, not both.")
    return None


@pipeline.stage
def people(
    data_table: Table | None, subject: str | None, visit: str | None, visits: Mapping
) -> People | None:
    if data_table is None:
        return None
    if (visit and not subject) or (visits and not visit):
        raise WhyboardError(
            "Visits need `subject`, the column that says whose they are, and `visit`, that says when."
        )
    roles = [data_table.column(name) for name in (subject, visit) if name]
    measured = [name for name in data_table.columns if name not in roles]
    if subject and visit:
        return _by_visit(data_table, measured, *roles, visits)  # type: ignore[call-arg, arg-type]
    if subject and data_table.text(subject).dropna().duplicated().any():
        raise WhyboardError(
            f"{subject!r} repeats, and a person's rows are not independent. Set `visit` to the column that tells "
            "them apart."
        )
    rows = np.arange(len(data_table))
    return People(data_table, rows[:, None], {name: Column(name, None, rows) for name in measured})


@pipeline.stage
def cohort(people: People | None, where: Mapping[str, Any]) -> People | None:
    """A measurement that changes is judged at the first visit, unless it is named as `name@visit`."""
    if people is None or not where:
        return people
    keep, spellings = np.ones(len(people), bool), people.spellings()
    for name, condition in where.items():
        if name == ROW:
            keep &= Table(pd.DataFrame({ROW: people.keys}), "the data").mask({ROW: condition})
            continue
        written = match_name(
            "column", name, dict.fromkeys([*spellings, *people.table.columns]), people.table.name
        )
        column = (
            people.columns[spellings[written][0]]
            if written in spellings
            else Column(written, None, people.keys)
        )
        if_absent = isinstance(condition, Mapping) and condition.get("missing", False)
        keep &= np.append(people.table.mask({column.measurement: condition}), if_absent)[column.rows]
    note = f"`where` kept {keep.sum():,} of {people.counted(len(people))}."
    if keep.sum() < FEWEST_ROWS:
        raise WhyboardError(f"{note} A search needs at least {FEWEST_ROWS}.")
    return replace(people.take(keep), notes=(*people.notes, note))


def _by_visit(table: Table, measured: list[str], subject: str, visit: str, visits: Mapping) -> People:
    person, identifiers = pd.factorize(table.text(subject), sort=True)
    distances = _distances(table, person, visit, visits)
    rows = np.column_stack(
        [_nearest(table, person, len(identifiers), visit, *each) for each in distances.items()]
    )
    used, seen = rows[rows >= 0], np.flatnonzero((rows >= 0).any(axis=1))
    columns: dict[str, Column] = {}
    per_visit = list(rows.T)
    for name in measured:
        steady = _steady_rows(table, name, rows)
        copies = {f"{name}@{label}": Column(name, n, per_visit[n]) for n, label in enumerate(distances)}
        columns |= copies if steady is None else {name: Column(name, None, steady)}
        if steady is None and (taken := set(copies) & set(measured)):
            raise WhyboardError(
                f"{table.name} already has a column {listing(taken)}. Rename it or the visit."
            )
    attendance = ", ".join(f"{n:,} at {label!r}" for label, n in zip(distances, (rows >= 0).sum(axis=0)))
    notes = [f"The visits became one row a person: {attendance}."]
    if len(unused := np.setdiff1d(np.arange(len(table)), used)):
        # Among names of visits, one that is left out may be a slip of the pen.
        others = sorted(table.text(visit).iloc[unused].dropna().unique()) if _are_named(visits) else []
        which = f" ({listing(others)})" * bool(others)
        notes.append(
            f"Left out {count(len(unused), 'row')} of other visits{which}, or without a subject or a time."
        )
    return People(table, rows, columns, tuple(distances), tuple(notes)).take(seen)


def _are_named(visits: Mapping) -> bool:
    return any(isinstance(each["at"], str) for each in visits.values())


def _distances(table: Table, person: np.ndarray, visit: str, visits: Mapping) -> dict[str, np.ndarray]:
    """For each visit, earliest first, how far after it each row is; NaN outside its range."""
    named = _are_named(visits)
    padded = not named and table.text(visit).dropna().str.isdecimal().all()  # 01, 02
    dated = holds_dates(table, visit)
    if table.kind(visit) != "number" and not (dated or padded):
        if not visits:
            labels = sorted(table.text(visit).dropna().unique())
            raise WhyboardError(
                f"{visit!r} holds names ({listing(labels)}), which have no order. List them in `visits`, earliest "
                'first, as in { before = { at = "pre" }, after = { at = "post" } }.'
            )
        if len({cell_text(each["at"]) for each in visits.values()}) < len(visits):
            raise WhyboardError("Two of `visits` have the same `at`.")
        return {label: np.where(table.holds(visit, each["at"]), 0, np.nan) for label, each in visits.items()}
    whole = named or all(each["at"] % 1 == 0 for each in visits.values())
    times = days_since_first(table.times(visit), person, whole) if dated else table.numbers(visit)
    if not visits:
        distinct = np.unique(times[~np.isnan(times)])
        if not 0 < len(distinct) <= MOST_VISITS:
            raise WhyboardError(
                f"{visit!r} has {len(distinct):,} different times. Say in `visits` which to take, as in "
                "{ first = { at = 0 }, later = { at = 730, within = 90 } }."
            )
        visits = {cell_text(time): {"at": time} for time in distinct}
    if named:
        unit = "days since a person's first row" if dated else "numbers"
        raise WhyboardError(f"`at` in `visits` must be a number, since {visit!r} gives {unit}.")
    ranges = sorted((each["at"], each.get("within", 0), label) for label, each in visits.items())
    for (at, within, label), (next_at, next_within, next_label) in pairwise(ranges):
        if at + within >= next_at - next_within:
            raise WhyboardError(f"The visits {label!r} and {next_label!r} overlap. Lower `within`.")
    for at, within, label in ranges:
        if not (np.abs(times - at) <= within).any():
            span = (
                f"from {pd.Series(times).min():g} to {pd.Series(times).max():g}"
                + " days after a person's first" * dated
            )
            raise WhyboardError(
                f"Nobody has the visit {label!r} at {at:g}: {visit!r} runs {span}. Choose other `visits`, or widen "
                "`within`." + " If those numbers are dates, set `date_format`." * (not dated)
            )
    return {label: np.where(np.abs(times - at) <= within, times - at, np.nan) for at, within, label in ranges}


def days_since_first(dates: pd.Series, person: Any, whole: bool = True) -> np.ndarray:
    """With `whole`, the hour of a visit and changes of the clock do not count, unless visits are hours apart."""
    days = (dates - dates.groupby(person).transform("min")) / pd.Timedelta(days=1)
    gaps = days.sort_values().groupby(pd.Series(person)).diff()
    hourly = ((gaps > 0) & (gaps < SHORTEST_DAY)).any()
    return (days.round() if whole and not hourly else days).to_numpy(float)


def _nearest(
    table: Table, person: np.ndarray, people: int, visit: str, label: str, after: np.ndarray
) -> np.ndarray:
    """Each person's row that is nearest to a visit; of two as near, the earlier."""
    rows = np.flatnonzero(~np.isnan(after) & (person >= 0))
    rows = rows[np.lexsort((after[rows], np.abs(after[rows]), person[rows]))]
    first = np.diff(person[rows], prepend=-1) != 0
    if first.sum() < FEWEST_ROWS:
        raise WhyboardError(
            f"Only {count(int(first.sum()), 'person has', 'people have')} the visit {label!r}, and a search needs "
            f"{FEWEST_ROWS}. Choose other `visits`, or widen `within`."
        )
    for tie in np.flatnonzero(first[:-1] & ~first[1:] & (np.diff(after[rows]) == 0)):
        if not (both := table.cells.iloc[rows[tie : tie + 2]]).duplicated().any():
            raise WhyboardError(
                f"Rows {both.index[0]} and {both.index[1]} of {table.name} are of one person and one {visit!r}, "
                "but differ. Keep one of them."
            )
    chosen = np.full(people, -1)
    chosen[person[rows[first]]] = rows[first]
    return chosen


def _steady_rows(table: Table, name: str, rows: np.ndarray) -> np.ndarray | None:
    """A row that holds each person's value, unless somebody's changes, or nobody has one at the first visit."""
    cells: Any = table.cells[name]
    if not is_numeric_dtype(cells):
        cells = table.text(name)
        # A cell that is no number is refused later, and only if its column is analysed.
        with suppress(WhyboardError):
            cells = table.numbers(name) if table.kind(name) == "number" else cells
    codes = np.append(pd.factorize(cells)[0], -1)[rows]
    filled = np.arange(len(rows)), (codes >= 0).argmax(axis=1)
    changes = ((codes >= 0) & (codes != codes[filled][:, None])).any()
    return None if changes or (codes[:, 0].max() < 0 <= codes.max()) else rows[filled]
