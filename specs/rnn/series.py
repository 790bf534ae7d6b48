"""From a wide or a long table to one row a time and one column a feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.engines.common.job import Job
from whyboard.specs.rnn.columns import Reader, encode, reason_to_skip
from whyboard.specs.rnn.places import Place, ring_places
from whyboard.specs.rnn.timeline import Timeline, pipeline
from whyboard.specs.settings import listed
from whyboard.specs.sources.table import Table, folded, match_name
from whyboard.specs.sources.tables import read_table
from whyboard.specs.wording import count, percent

MOST_FEATURES = 5_000
MOST_CELLS = 250_000_000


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
def built_in(model: Any) -> bool:
    return model is None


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
    built_in: bool,
    job: Job,
) -> Series:
    job.progress("Building the features")
    if target is None and built_in:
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
    if built_in:  # Training then gives one model, whatever the order and letter case of the columns.
        columns, wanted = (sorted(sorted(each), key=str.casefold) for each in (columns, wanted))
    asked = set(map(folded, wanted or columns))
    whole = [column for column in columns if folded(column) in asked]
    _refuse_size(len(whole) * len(places), len(timeline.times))
    expected = [name.rpartition("@")[0] if site else name for name in stored_features or ()]
    encoded = encode(table, list(dict.fromkeys([*columns, *listed(target)])), dict.fromkeys(expected), notes)
    offered = {
        _named(measure, place): (Feature(_named(measure, place), column, place), read)
        for place in places
        for column in columns
        for measure, read in encoded[column].items()
    }
    chosen = _chosen(offered, wanted, table) if wanted else list(offered)
    _refuse_size(len(chosen), len(timeline.times))
    # Site by site, so that the order of the rows cannot move the last digit of a mean.
    by_site = np.split(np.argsort(timeline.site, kind="stable"), np.bincount(timeline.site).cumsum())
    members = {place: np.concatenate([by_site[code] for code in place.sites]) for place in places}
    values = np.empty((len(timeline.times), len(chosen)), order="F")
    for position, name in enumerate(chosen):
        job.check()
        feature, read = offered[name]
        values[:, position] = _mean_by_time(read, members[feature.place], timeline)
    truth = (
        _mean_by_time(encoded[target][target], members[home], timeline) if target else values[:, 0] * np.nan
    )
    target_name = _named(target, home) if target else ""
    if built_in:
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


def _chosen(offered: dict[str, tuple[Feature, Reader]], wanted: list[str], table: Table) -> list[str]:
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
    advice = "Name fewer in `features`, or group the sites with `sites`."
    if features > MOST_FEATURES:
        raise WhyboardError(f"There are {features:,} features, and the limit is {MOST_FEATURES:,}. {advice}")
    if features * times > MOST_CELLS:
        raise WhyboardError(
            f"{count(features, 'feature')} at {times:,} times make {features * times:,} values, and the limit is "
            f"{MOST_CELLS:,}. {advice}"
        )


def _mean_by_time(read: Reader, rows: np.ndarray, timeline: Timeline) -> np.ndarray:
    cells, times = read(rows), len(timeline.times)
    known = ~np.isnan(cells)
    moments = timeline.moment[rows[known]]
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
