"""When and where each row of the table is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from whyboard import registry
from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.engines.common.job import Job
from whyboard.engines.rnn.windows import ticks_of
from whyboard.specs.settings import listed
from whyboard.specs.sources.table import Table
from whyboard.specs.sources.tables import read_table
from whyboard.specs.stages import Pipeline
from whyboard.specs.wording import count, time_unit

pipeline = Pipeline("rnn")

# A clock change repeats an hour a year. Many more repeats mean that the table holds several series.
MOST_REPEATED = 0.02
MONTH = 365.25 / 12 * 86_400  # seconds


@dataclass(frozen=True)
class Timeline:
    times: pd.Index  # distinct and ascending
    seconds: np.ndarray  # the same as numbers; in the column's own unit if it is no clock
    ticks: np.ndarray  # the same in steps
    step: float
    site_names: tuple[str, ...]
    rows: np.ndarray  # positions in the table that have a time and a site
    moment: np.ndarray  # for each of those, its place in `times`
    site: np.ndarray
    keys: tuple[str, ...]  # the columns that say when and where
    notes: tuple[str, ...]

    @property
    def clock(self) -> bool:
        return isinstance(self.times, pd.DatetimeIndex)

    def duration(self, steps: int) -> str:
        if not self.clock:
            return count(steps, "step")
        months = round(self.step / MONTH)
        if months and abs(self.step - months * MONTH) < 1.5 * 86_400:
            return count(steps * months, "month") if months % 12 else count(steps * months // 12, "year")
        size, unit = time_unit(2 * self.step)
        length = steps * self.step / size
        return f"{length:.4g} {unit.removesuffix('s') if length == 1 and unit == 'days' else unit}"

    def labels(self, moments: Any) -> list[str]:
        if not self.clock:
            return [f"{time:.10g}" for time in self.times[moments]]
        times = self.times[moments]
        clock = self.step < 80_000 or bool((times.hour > 0).any())
        return times.strftime(
            "%Y-%m-%d" + " %H:%M" * clock + ":%S" * (self.step < 60) + " %Z" * (clock and bool(times.tz))
        ).tolist()


@pipeline.stage
def data_table(data: Any, job: Job) -> Table:
    registry.analysis("rnn").check_installed()
    job.progress("Reading the data")
    return read_table(data)


@pipeline.stage
def timeline(data_table: Table, time: Any, site: str | None) -> Timeline:
    if not listed(time):
        raise WhyboardError(f"`time` is not set. Choose from {listing(data_table.columns)}.")
    stamps = data_table.times(listed(time))
    sites = data_table.text(site) if site else pd.Series("", stamps.index)
    rows = np.flatnonzero(stamps.notna() & sites.notna())
    if not len(rows):
        raise WhyboardError(f"No row of {data_table.name} has a time{' and a site' * bool(site)}.")
    notes = list(data_table.notes)
    if lost := len(data_table) - len(rows):
        notes.append(f"Left out {count(lost, 'row')} without a time{' or a site' * bool(site)}.")
    moment, times = pd.factorize(stamps.iloc[rows], sort=True)
    codes, names = pd.factorize(sites.iloc[rows], sort=True)
    repeats = pd.Series(moment * len(names) + codes).duplicated()
    if repeats.sum() > max(MOST_REPEATED * len(rows), 2):
        advice = "Add the time of day to `time`" + ", or name the column that tells them apart in `site`" * (
            not site
        )
        raise WhyboardError(
            f"{repeats.sum():,} rows of {data_table.name} repeat a time{' at one site' * bool(site)}, such as "
            f"{times[moment[repeats.argmax()]]}. {advice}."
        )
    if repeats.any():
        notes.append(f"Averaged {count(int(repeats.sum()), 'row')} with another of the same time.")
    clock = is_datetime64_any_dtype(times)
    seconds = times.as_unit("us").asi8 / 1e6 if clock else times.to_numpy(float)
    keys = tuple(map(data_table.column, [*listed(time), *listed(site)]))
    return Timeline(times, seconds, *ticks_of(seconds), tuple(names), rows, moment, codes, keys, tuple(notes))


@pipeline.stage
def column_choices(data_table: Table) -> list[str]:
    return data_table.columns


@pipeline.stage
def site_choices(timeline: Timeline) -> list[str]:
    return [name for name in timeline.site_names if name]
