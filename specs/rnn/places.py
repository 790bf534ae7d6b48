"""Whose readings make up each feature: one site's, or the mean of the sites in a cell of the rings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.engines.rnn.rings import DIRECTIONS, cells_of, distance_and_bearing
from whyboard.specs.sources.guessing import named_like
from whyboard.specs.sources.table import Table, folded


@dataclass(frozen=True)
class Place:
    name: str  # empty in a table without sites
    sites: tuple[int, ...]
    ring: int = -1  # -1 for a single site
    direction: int = -1


def ring_places(
    table: Table, site: str, names: Sequence[str], centre: int, rings: Sequence[float], notes: list[str]
) -> list[Place]:
    """The target site, then each cell that holds a site, ring by ring and clockwise from north."""
    ring, direction = cells_of(
        *distance_and_bearing(*_coordinates(table, site, names), centre), np.array(rings)
    )
    others = np.arange(len(names)) != centre
    if beyond := np.flatnonzero(ring == len(rings)).tolist():
        notes.append(f"Left out {listing(names[s] for s in beyond)}: beyond the last ring, {rings[-1]:g} km.")
    places, edges = [Place(names[centre], (centre,))], [0, *rings]
    for cell in sorted(set(zip(ring[others].tolist(), direction[others].tolist()))):
        if cell[0] < len(rings):
            members = np.flatnonzero(others & (ring == cell[0]) & (direction == cell[1]))
            name = f"{edges[cell[0]]:g}-{edges[cell[0] + 1]:g} km {DIRECTIONS[cell[1]]}"
            places.append(Place(name, tuple(members.tolist()), *cell))
    return places


def _coordinates(table: Table, site: str, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    latitude = named_like(table.columns, "latitude", _word("lat"), "^lat")
    longitude = named_like(table.columns, "longitude", _word("lon|lng"), r"^long\W*$", _word("long"), "^lon")
    rest = [column for column in table.columns if column not in (latitude, longitude)]
    if latitude is None or longitude is None or not rest:
        raise WhyboardError(
            f"`sites` needs the columns {site!r}, 'latitude' and 'longitude', in degrees. "
            f"{table.name} has {listing(table.columns)}."
        )
    # Other spellings are forgiven unless that would confuse two sites.
    spelt = _site_key if len(set(map(_site_key, names))) == len(names) else str
    wanted = [spelt(name) for name in names]
    keys = {column: table.text(column).fillna("").map(spelt) for column in rest}
    key = max(rest, key=lambda column: (keys[column].isin(wanted).sum(), folded(column) == folded(site)))
    known = pd.DataFrame(
        {"site": keys[key], "north": _degrees(table, latitude), "east": _degrees(table, longitude)}
    )
    known = known[known.site.isin(wanted)].dropna().drop_duplicates().set_index("site")
    if twice := [name for name, each in zip(names, wanted) if (known.index == each).sum() > 1]:
        raise WhyboardError(f"{table.name} gives more than one place for {listing(twice)}.")
    if absent := [name for name, each in zip(names, wanted) if each not in known.index]:
        raise WhyboardError(
            f"{table.name} has no coordinates for {listing(absent)}. Add them, or filter with `rows`."
        )
    north, east = known.loc[wanted].to_numpy().T
    if np.abs(north).max() > 90 or np.abs(east).max() > 360:
        raise WhyboardError(
            f"The coordinates in {table.name} are not degrees. Are latitude and longitude swapped?"
        )
    return north, east


def _word(pattern: str) -> str:
    return f"(?<![a-z])({pattern})(?![a-z])"


def _site_key(name: str) -> str:
    """Spreadsheets turn 007 into 7, and data frames 7 into 7.0."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", folded(name))


def _degrees(table: Table, column: str) -> np.ndarray:
    """No angle has thousands, so the comma in 39,929 is a decimal mark. S and W count as negative."""
    text = table.text(column).str.replace(",", ".").str.replace("°", "").str.upper()
    text = text.str.replace(r"^([\d.]+) *[NE]$", r"\1", regex=True).str.replace(
        r"^([\d.]+) *[SW]$", r"-\1", regex=True
    )
    cells = text.set_axis(table.cells.index).to_frame(column)
    return replace(table, cells=cells, options={"decimal": "."}).numbers(column)
