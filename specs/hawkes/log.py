"""From tables to an event log, and from the log to a cohort."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.engines.hawkes.events import Events, arrange
from whyboard.specs.hawkes.owners import Owners, in_natural_order, pipeline
from whyboard.specs.hawkes.timing import read_timing
from whyboard.specs.settings import listed
from whyboard.specs.sources.table import Table, label_key, match_name
from whyboard.specs.wording import count

MOST_TYPES = 2_000


@dataclass(frozen=True)
class Log:
    events: Events
    rows: np.ndarray  # each event's position in the data table
    types: tuple[str, ...]
    sequences: pd.Index  # their identifiers
    clock: bool  # whether times are clock times, in seconds
    notes: tuple[str, ...]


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
    key = str if any(table.declared(column) == "text" for column in columns) else label_key
    usual: dict[str, str] = {}
    for code in np.argsort(-np.bincount(codes[codes >= 0]), kind="stable"):
        name = names[code]
        kept = usual.setdefault(key(name), name)
        if kept != name:
            notes.append(f"Counted the event type {name!r} as {kept!r}.")
    types = in_natural_order(pd.Index(list(usual.values()), dtype="str"))
    merged = types.get_indexer([usual[key(name)] for name in names])
    return np.append(merged, -1)[codes], tuple(types)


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
    notes = [note for each, _ in owners.tables for note in each.notes] + list(owners.notes)
    type_, types = _event_types(table, roles["event"], notes)
    timing = read_timing(owners, roles["time"], start, end, notes)
    ticks, begins, ends = timing.ticks, timing.begins, timing.ends
    usable = np.ones(len(table), bool)
    for role, absent in (("sequence", owner < 0), ("time", np.isnan(ticks)), ("event", type_ < 0)):
        if lost := int((absent & usable).sum()):
            notes.append(f"Left out {count(lost, 'row')} with no {role}.")
        usable &= ~absent
    if not usable.any():
        raise WhyboardError(f"No row of {table.name} has a sequence, a time and an event.")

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
    clock = None if timing.clock is None else timing.clock[rows]
    events, order = arrange(
        owner[rows], ticks[rows], type_[rows], len(types), begins, ends, ticks=timing.scale, clock=clock
    )
    return Log(events, rows[order], types, owners.identifiers, clock is not None, tuple(notes))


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
    if uneventful := int((keep & (np.diff(whole.offsets) == 0)).sum()):
        notes.append(f"Counted {count(uneventful, 'sequence')} with an interval but no event as uneventful.")
    if keep.sum() < observed.sum():
        notes.append(f"The cohort holds {keep.sum():,} of {count(int(observed.sum()), 'sequence')}.")
    if not kept_types.all():
        notes.append(f"The cohort covers {kept_types.sum():,} of {count(whole.types, 'event type')}.")
    chosen, kept_events = whole.select(keep, kept_types)
    types = tuple(name for name, kept in zip(log.types, kept_types) if kept)
    return Log(chosen, log.rows[kept_events], types, log.sequences[keep], log.clock, tuple(notes))
