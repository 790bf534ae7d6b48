"""The times of the events and the sequences' observed intervals, on one scale."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.hawkes.events import DAY
from whyboard.specs.hawkes.owners import Owners

MICROSECONDS = 1_000_000
HOUR_TICKS, DAY_TICKS = 3_600 * MICROSECONDS, DAY * MICROSECONDS


@dataclass(frozen=True)
class Timing:
    """In ticks: microseconds for clock times, which floats hold exactly, and else the numbers as they are."""

    ticks: np.ndarray  # of each row; NaN for none
    begins: np.ndarray  # of each sequence; NaN for none
    ends: np.ndarray
    clock: np.ndarray | None = None  # each row's seconds after midnight

    @property
    def scale(self) -> int:
        """The ticks in a unit of time."""
        return 1 if self.clock is None else MICROSECONDS


def read_timing(
    owners: Owners, time: list[str], start: str | None, end: str | None, notes: list[str]
) -> Timing:
    table, owner = owners.tables[0]
    times = table.times(time)
    bounds = [_bound(owners, column, times) for column in (start, end)]
    if not is_datetime64_any_dtype(times):
        return Timing(*(each.to_numpy(float, copy=True) for each in (times, *bounds)))

    if _dates_only(times):
        if not all(map(_dates_only, bounds)):
            notes.append("Events have dates only, so each sequence's interval counts in whole days.")
        times, *bounds = (each.dt.tz_localize(None).dt.normalize() for each in (times, *bounds))
    origin, wall = times.min(), times.dt.tz_localize(None)
    ticks, begins, ends = (_ticks(each, origin) for each in (times, *bounds))
    if times.dt.tz is not None and _dates_across_clock_changes(ticks):
        return Timing(_nearest_day(ticks), _nearest_day(begins), _nearest_day(ends), np.zeros(len(ticks)))
    late = (ticks - ends[owner])[owner >= 0]
    if _dates_only(bounds[1]) and np.any((late > 0) & (late < DAY_TICKS)):
        ends += DAY_TICKS
        notes.append(f"{end!r} has dates only, so each sequence is watched to the end of its last day.")
    return Timing(ticks, begins, ends, _ticks(wall, wall.dt.normalize()) / MICROSECONDS)


def _bound(owners: Owners, column: str | None, times: pd.Series) -> pd.Series:
    if column is None or (bound := owners.times(column)).isna().all():
        return times[:0].reindex(range(len(owners.identifiers)))
    kinds = {
        (is_datetime64_any_dtype(each), getattr(each.dtype, "tz", None) is None) for each in (bound, times)
    }
    if len(kinds) > 1:
        raise WhyboardError(
            f"{column!r} and `time` must be alike: numbers, dates, or dates with a time zone. "
            "`timezone` gives a zone to times that have none, and `date_format` reads dates stored as numbers."
        )
    return bound


def _ticks(times: pd.Series, origin: Any) -> np.ndarray:
    return ((times - origin) / pd.Timedelta(microseconds=1)).to_numpy(float, na_value=np.nan, copy=True)


def _dates_only(times: pd.Series) -> bool:
    wall = times.dropna().dt.tz_localize(None)
    return bool((wall == wall.dt.normalize()).all())


def _nearest_day(ticks: np.ndarray) -> np.ndarray:
    return np.round(ticks / DAY_TICKS) * DAY_TICKS


def _dates_across_clock_changes(ticks: np.ndarray) -> bool:
    """Midnights written with their offsets, as XES has dates, are whole days apart but for summer time's hour."""
    instants = pd.unique(ticks[~np.isnan(ticks)])
    days = _nearest_day(instants)
    return set(np.unique(np.abs(instants - days))[:3]) == {0, HOUR_TICKS} and len(np.unique(days)) == len(
        days
    )
