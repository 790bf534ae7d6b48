"""From tables to an event log, and from the log to a cohort."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.engines.common.job import Job
from whyboard.engines.hawkes.events import DAY, Events, arrange
from whyboard.specs.settings import listed
from whyboard.specs.sources.table import Table, label_key, match_name
from whyboard.specs.sources.tables import read_table
from whyboard.specs.stages import Pipeline
from whyboard.specs.wording import count

MOST_TYPES = 2_000
MICROSECONDS = 1_000_000

pipeline = Pipeline("hawkes")


@dataclass(frozen=True)
class Log:
    events: Events
    rows: np.ndarray  # each event's position in the data table
    types: tuple[str, ...]
    sequences: pd.Index  # their identifiers
    clock: bool  # whether times are clock times, in seconds
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Owners:
    """Which sequence each row of the two tables belongs to; -1 for none."""

    identifiers: pd.Index
    column: str | None  # that holds them
    tables: tuple[tuple[Table, np.ndarray], ...]

    def attribute(self, name: str) -> Table:
        """A column of either table, as one row a sequence. It may be filled on any of a sequence's rows."""
        column = match_name(
            "column", name, dict.fromkeys(c for table, _ in self.tables for c in table.columns)
        )
        if column == self.column:
            return replace(self.tables[0][0], cells=self.identifiers.to_frame(index=False, name=column))
        table, owner = next(each for each in reversed(self.tables) if column in each[0].columns)
        values = table.numbers(column) if table.kind(column) == "number" else table.text(column)
        codes = pd.factorize(values)[0]
        filled = np.flatnonzero((codes >= 0) & (owner >= 0))
        chosen = np.full(len(self.identifiers), -1)
        chosen[owner[filled]] = filled
        if len(clash := filled[codes[filled] != codes[chosen[owner[filled]]]]):
            both = table.text(column)[[clash[0], chosen[owner[clash[0]]]]]
            raise WhyboardError(
                f"Column {column!r} must have one value a sequence, but {self.identifiers[owner[clash[0]]]!r} "
                f"has {listing(both)}. To select events rather than sequences, use `rows` of `data`."
            )
        cells = table.cells[[column]].iloc[chosen]
        return replace(table, cells=cells.where(pd.Series(chosen >= 0, cells.index), axis=0))


def in_natural_order(names: pd.Index) -> pd.Index:
    """With "bed 2" before "bed 10"."""
    keys = pd.DataFrame({"stem": names.str.rstrip("0123456789"), "length": names.str.len(), "name": names})
    return names[keys.sort_values(list(keys)).index]


@pipeline.stage
def data_table(data: Any, job: Job) -> Table:
    job.progress("Reading the log")
    return read_table(data)


@pipeline.stage
def attribute_table(attributes: Any) -> Table | None:
    return None if attributes is None else read_table(attributes, "attributes")


@pipeline.stage
def owners(data_table: Table, attribute_table: Table | None, sequence: str | None) -> Owners:
    if sequence is None:
        if attribute_table is not None:
            raise WhyboardError("`attributes` needs `sequence`, the column that both tables share.")
        return Owners(pd.Index(["all"]), None, ((data_table, np.zeros(len(data_table), int)),))
    tables = [data_table] if attribute_table is None else [data_table, attribute_table]
    coded = [pd.factorize(table.text(sequence)) for table in tables]
    if len(coded) == 2 and coded[0][1].intersection(coded[1][1]).empty:
        raise WhyboardError(f"No value of {sequence!r} in {data_table.name} occurs in {tables[1].name}.")
    identifiers = in_natural_order(coded[0][1].append([names for _, names in coded[1:]]).unique())
    places = [np.append(identifiers.get_indexer(names), -1)[codes] for codes, names in coded]
    return Owners(identifiers, data_table.column(sequence), tuple(zip(tables, places)))


def _event_types(table: Table, columns: list[str], notes: list[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    text = table.text(columns[0])
    for column in columns[1:]:
        more = table.text(column)
        text = (text + " " + more).fillna(text).fillna(more)
    codes, names = pd.factorize(text, sort=True)
    if len(names) > MOST_TYPES:
        raise WhyboardError(
            f"`event` has {len(names):,} different values, and the limit is {MOST_TYPES:,} event types. "
            f"Is {listing(columns)} the column that says what happened?"
        )
    usual: dict[str, str] = {}
    for code in np.argsort(-np.bincount(codes[codes >= 0]), kind="stable"):
        name = names[code]
        kept = usual.setdefault(label_key(name), name)
        if kept != name:
            notes.append(f"Counted the event type {name!r} as {kept!r}.")
    types = in_natural_order(pd.Index(list(usual.values()), dtype="str"))
    merged = types.get_indexer([usual[label_key(name)] for name in names])
    return np.append(merged, -1)[codes], tuple(types)


def _ticks(times: pd.Series, origin: Any) -> np.ndarray:
    """Microseconds from `origin` for clock times, which floats hold exactly; else the numbers themselves."""
    if origin is None:
        return times.to_numpy(float)
    return ((times - origin) / pd.Timedelta(microseconds=1)).to_numpy(float, na_value=np.nan)


def _bound(owners: Owners, column: str | None, times: pd.Series, origin: Any) -> np.ndarray:
    if column is None:
        return np.full(len(owners.identifiers), np.nan)
    bound = owners.attribute(column).times(column)
    zoned = [getattr(each.dtype, "tz", None) is not None for each in (bound, times)]
    if is_datetime64_any_dtype(bound) != (origin is not None) or zoned[0] != zoned[1]:
        raise WhyboardError(
            f"{column!r} and `time` must be alike: numbers, dates, or dates with a time zone."
        )
    return _ticks(bound, origin)


@pipeline.stage
def log(
    owners: Owners,
    sequence: str | None,
    time: Any,
    event: Any,
    start: str | None,
    end: str | None,
    outside: str,
) -> Log:
    table, owner = owners.tables[0]
    for name, value in (("time", time), ("event", event)):
        if not listed(value):
            raise WhyboardError(f"`{name}` is not set. Name one of the columns {listing(table.columns, 20)}.")
    roles = {"sequence": listed(sequence), "time": listed(time), "event": listed(event)}
    role_of: dict[str, str] = {}
    for role, columns in roles.items():
        for column in map(table.column, columns):
            if role_of.setdefault(column, role) != role:
                raise WhyboardError(f"Column {column!r} is named as both `{role_of[column]}` and `{role}`.")
    notes = [note for each, _ in owners.tables for note in each.notes]
    type_, types = _event_types(table, roles["event"], notes)
    times = table.times(roles["time"])
    origin = times.min() if is_datetime64_any_dtype(times) else None
    ticks = _ticks(times, origin)
    usable = np.ones(len(table), bool)
    for role, absent in (("sequence", owner < 0), ("time", np.isnan(ticks)), ("event", type_ < 0)):
        if lost := int((absent & usable).sum()):
            notes.append(f"Left out {count(lost, 'row')} with no {role}.")
        usable &= ~absent
    if not usable.any():
        raise WhyboardError(f"No row of {table.name} has a sequence, a time and an event.")

    begins, ends = (_bound(owners, column, times, origin) for column in (start, end))
    if (backwards := ends < begins).any():
        raise WhyboardError(f"Sequence {owners.identifiers[backwards.argmax()]!r} ends before it starts.")
    for stated, bound, which in ((start, begins, "first"), (end, ends, "last")):
        if stated and (lacking := len(np.unique(owner[usable & np.isnan(bound[owner])]))):
            notes.append(f"Used the {which} event of {count(lacking, 'sequence')} with no {stated!r}.")
    stray = usable & ((ticks < begins[owner]) | (ticks > ends[owner]))
    if stray.any():
        strays, first = count(int(stray.sum()), "event"), stray.argmax()
        if outside == "error":
            raise WhyboardError(
                f"Found {strays} outside `start` to `end`, the first in row {table.cells.index[first]} (sequence "
                f'{owners.identifiers[owner[first]]!r}). Set outside = "drop" or "extend".'
            )
        if outside == "drop":
            usable &= ~stray
            notes.append(f"Left out {strays} outside their sequence's interval.")
        else:
            with np.errstate(invalid="ignore"):
                np.minimum.at(begins, owner[stray], ticks[stray])
                np.maximum.at(ends, owner[stray], ticks[stray])
            notes.append(f"Extended intervals to take in {strays}.")

    if not len(rows := np.flatnonzero(usable)):
        raise WhyboardError("Every event lies outside `start` to `end`. Check those two columns.")
    clock = None
    if origin is not None:
        local = times.dt.tz_localize(None)
        clock = (_ticks(local, local.min().normalize())[rows] / MICROSECONDS) % DAY
    scale = 1 if origin is None else MICROSECONDS
    events, order = arrange(
        owner[rows], ticks[rows], type_[rows], len(types), begins, ends, ticks=scale, clock=clock
    )
    return Log(events, rows[order], types, owners.identifiers, origin is not None, tuple(notes))


def _kept_types(log: Log, counts: np.ndarray, events: Any) -> np.ndarray:
    keep = counts > 0
    if isinstance(events, Mapping):
        keep[np.argsort(-counts, kind="stable")[events["top"] :]] = False
    elif events:
        keep &= np.isin(
            log.types, [match_name("event type", name, log.types, "the log") for name in listed(events)]
        )
    return keep


@pipeline.stage
def cohort(log: Log, owners: Owners, where: Mapping[str, Any], contains: Any, events: Any) -> Log:
    """Types with no event in the cohort are left out. Each sequence keeps its observed interval."""
    whole = log.events
    observed = (np.diff(whole.offsets) > 0) | (whole.length > 0)
    keep = observed.copy()
    for column, condition in where.items():
        keep &= owners.attribute(column).mask({column: condition})
    for name in listed(contains):
        holders = whole.sequence[
            whole.by_type[log.types.index(match_name("event type", name, log.types, "the log"))]
        ]
        keep &= np.bincount(holders, minlength=len(keep)) > 0
    kept_types = _kept_types(
        log, np.bincount(whole.type[keep[whole.sequence]], minlength=whole.types), events
    )
    if not kept_types.any():
        raise WhyboardError("The cohort is empty: no events pass `where`, `contains` and `events` together.")
    notes = list(log.notes)
    if keep.sum() < observed.sum():
        notes.append(f"The cohort holds {keep.sum():,} of {count(int(observed.sum()), 'sequence')}.")
    if not kept_types.all():
        notes.append(f"It covers {kept_types.sum():,} of {count(whole.types, 'event type')}.")
    chosen, kept_events = whole.select(keep, kept_types)
    types = tuple(name for name, kept in zip(log.types, kept_types) if kept)
    return Log(chosen, log.rows[kept_events], types, log.sequences[keep], log.clock, tuple(notes))
