"""From a wide or a long table to one row a time and one column a feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from whyboard import registry
from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.engines.common.job import Job
from whyboard.engines.rnn.windows import ticks_of
from whyboard.specs.rnn.columns import encode, missing_marker, reason_to_skip
from whyboard.specs.rnn.places import Place, ring_places
from whyboard.specs.settings import listed
from whyboard.specs.sources.table import Table, folded, match_name
from whyboard.specs.sources.tables import read_table
from whyboard.specs.stages import Pipeline
from whyboard.specs.wording import count, digits, percent, time_unit

pipeline = Pipeline("rnn")

MOST_FEATURES = 5_000
MOST_CELLS = 250_000_000
# A clock change repeats an hour a year. Many more repeats mean that the table holds several series.
MOST_REPEATED = 0.02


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
        size, unit = time_unit(2 * self.step)
        length = steps * self.step / size
        return f"{length:.4g} {unit.removesuffix('s') if length == 1 and unit == 'days' else unit}"

    def labels(self, moments: Any) -> list[str]:
        if not self.clock:
            return [f"{time:.10g}" for time in self.times[moments]]
        spelling = "%Y-%m-%d" + " %H:%M" * (self.step < 80_000) + ":%S" * (self.step < 60)
        return self.times[moments].strftime(spelling).tolist()


@dataclass(frozen=True)
class Feature:
    name: str
    column: str  # what is measured
    place: Place


@dataclass(frozen=True)
class Series:
    features: tuple[Feature, ...]
    values: np.ndarray  # times x features, NaN where missing
    target_name: str
    target: np.ndarray
    notes: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def own_feature(self) -> int | None:
        """The feature that holds the target's own past."""
        return self.names.index(self.target_name) if self.target_name in self.names else None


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


@pipeline.stage
def own_model(model: Any) -> bool:
    return model is not None


@pipeline.stage
def series(
    data_table: Table,
    timeline: Timeline,
    target: str | None,
    features: Any,
    site: str | None,
    sites: Any,
    target_site: str | None,
    rings: Any,
    stored_features: tuple[str, ...] | None,
    own_model: bool,
    job: Job,
) -> Series:
    job.progress("Building the features")
    if target is None and not own_model:
        raise WhyboardError(
            f"`target` is not set. Choose the column to forecast from {listing(data_table.columns)}."
        )
    if not site and (sites is not None or target_site):
        raise WhyboardError(
            "`sites` and `target_site` need `site`: the column that says where each row is from."
        )
    if site and target and "@" in target and target not in data_table.columns:
        target, _, target_site = target.rpartition("@")
    if target_site is None and len(timeline.site_names) > 1 and (target or sites is not None):
        raise WhyboardError(f"`target_site` is not set. Choose from {listing(timeline.site_names)}.")
    names, notes = timeline.site_names, list(timeline.notes)
    centre = names.index(match_name("site", target_site, names, data_table.name)) if target_site else 0
    places = [Place(name, (code,)) for code, name in enumerate(names)]
    home = places[centre]
    if sites is not None:
        places = ring_places(site_table := read_table(sites, "sites"), str(site), names, centre, rings, notes)
        notes += site_table.notes

    table = data_table.take(timeline.rows) if len(timeline.rows) < len(data_table) else data_table
    target = target and table.column(target)
    if target and table.kind(target) != "number":
        raise WhyboardError(
            f"The target {target!r} must hold numbers, but it is a {table.kind(target)} column."
        )
    wanted = list(stored_features or listed(features))
    columns = _columns(table, timeline, wanted, target, notes)
    if not own_model:  # Training then gives one model, whatever the order of the columns.
        columns, wanted = sorted(columns), sorted(wanted)
    _refuse_size(len(columns) * len(places), len(timeline.times))
    encoded = {column: encode(table, column, notes) for column in dict.fromkeys([*columns, *listed(target)])}
    if "missing" not in table.options:
        _blank_marker(encoded, notes)
    offered = {
        _named(measure, place): (Feature(_named(measure, place), column, place), values)
        for place in places
        for column in columns
        for measure, values in encoded[column].items()
    }
    chosen = _chosen(offered, wanted, table) if wanted else list(offered)
    _refuse_size(len(chosen), len(timeline.times))
    members = {place: np.flatnonzero(np.isin(timeline.site, place.sites)) for place in places}
    values = np.empty((len(timeline.times), len(chosen)), order="F")
    for position, name in enumerate(chosen):
        job.check()
        feature, cells = offered[name]
        values[:, position] = _mean_by_time(cells, members[feature.place], timeline)
    truth = (
        _mean_by_time(encoded[target][target], members[home], timeline) if target else values[:, 0] * np.nan
    )
    target_name = _named(target, home) if target else ""
    if not own_model:
        chosen, values = _without_sparse(chosen, values, [target_name, *wanted], notes)
    if not chosen:
        raise WhyboardError(f"{table.name} has no column to use as a feature. Name some in `features`.")
    return Series(tuple(offered[name][0] for name in chosen), values, target_name, truth, tuple(notes))


def _named(measure: str, place: Place) -> str:
    return f"{measure}@{place.name}" if place.name else measure


def _columns(
    table: Table, timeline: Timeline, wanted: list[str], target: str | None, notes: list[str]
) -> list[str]:
    """The columns that the wanted features come from, or else all that look like measurements."""
    if wanted:
        return list(dict.fromkeys(_column_of(name, table) for name in wanted))
    stacked = not isinstance(table.options.get("path"), pd.DataFrame) and table.columns[-1] == "file"
    columns = []
    for column in table.columns:
        if column not in timeline.keys and not (stacked and column == "file"):
            if column != target and (reason := reason_to_skip(table, column, timeline.moment)):
                notes.append(f"The column {column!r} is no feature, since {reason}.")
            else:
                columns.append(column)
    return columns


def _column_of(name: str, table: Table) -> str:
    """A feature's name is its column's, with an ending such as "=NW", " sin" or "@Dongsi"."""
    if name in table.cells.columns:
        return name
    stems = [
        c for c in table.columns if any(name.startswith(c + mark) for mark in ("@", "=", " sin", " cos"))
    ]
    return max(stems, key=len) if stems else table.column(name)


def _chosen(offered: dict[str, tuple[Feature, np.ndarray]], wanted: list[str], table: Table) -> list[str]:
    """In the order given. A column stands for all of its features."""
    by_column: dict[str, list[str]] = {}
    for name, (feature, _) in offered.items():
        by_column.setdefault(folded(feature.column), []).append(name)
    chosen = []
    for name in wanted:
        whole = name not in offered and by_column.get(folded(name))
        chosen += whole or [name if name in offered else match_name("feature", name, offered, table.name)]
    return list(dict.fromkeys(chosen))


def _refuse_size(features: int, times: int) -> None:
    if features > MOST_FEATURES or features * times > MOST_CELLS:
        raise WhyboardError(
            f"{count(features, 'feature')} at {count(times, 'time')} exceed the limit of {MOST_FEATURES:,} features "
            f"and {MOST_CELLS:,} values. Name fewer in `features`, or group the sites with `sites`."
        )


def _blank_marker(encoded: dict[str, dict[str, np.ndarray]], notes: list[str]) -> None:
    numeric = {column: parts[column] for column, parts in encoded.items() if column in parts}
    if (marker := missing_marker(list(numeric.values()))) is not None:
        cells = sum(int((values == marker).sum()) for values in numeric.values())
        encoded |= {
            column: {column: np.where(each == marker, np.nan, each)} for column, each in numeric.items()
        }
        notes.append(
            f"Read {digits(marker)} as missing in {count(cells, 'cell')}, since it lies far below all other values. "
            "If it is a real value, set `missing = []` for the table."
        )


def _mean_by_time(cells: np.ndarray, members: np.ndarray, timeline: Timeline) -> np.ndarray:
    known = members[~np.isnan(cells[members])]
    # Summed site by site, so that the order of the rows cannot move the last digit.
    known = known[np.argsort(timeline.site[known], kind="stable")]
    moments, times = timeline.moment[known], len(timeline.times)
    with np.errstate(invalid="ignore"):
        return np.bincount(moments, cells[known], times) / np.bincount(moments, minlength=times)


def _without_sparse(
    names: list[str], values: np.ndarray, asked_for: Sequence[str], notes: list[str]
) -> tuple[list[str], np.ndarray]:
    """A feature that is mostly missing would cost most windows."""
    missing = np.isnan(values).mean(axis=0)
    sparse = (missing > 0.5) & ~np.isin(names, asked_for)
    if not sparse.any():
        return names, values
    notes.append(
        f"Left out {listing(np.array(names)[sparse])}, missing at {percent(missing[sparse].min())} of the times"
        f"{' or more' * int(sparse.sum() > 1)}. Name a feature in `features` to keep it."
    )
    return [name for name, gone in zip(names, sparse) if not gone], values[:, ~sparse]
