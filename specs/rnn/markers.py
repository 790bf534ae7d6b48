"""Numbers that loggers write in place of a missing reading, such as -200 or -999.9."""

import re

import numpy as np

from whyboard.specs.wording import count, series

HIGHEST_MARKER = -99
NINES = re.compile(r"-9{2,}(\.9+)?")
# With fewer different values, a column is a code or a switch, and its lowest value may well be real.
FEWEST_OTHERS = 10


def blank_markers(columns: dict[str, np.ndarray], notes: list[str]) -> dict[str, np.ndarray]:
    """A marker that one column shows also counts in the others, unless they have real values around it."""
    shown = {name: _markers(values) for name, values in columns.items()}
    markers = sorted(set().union(*shown.values()))
    if not markers:
        return columns
    blanked, cells = {}, 0
    for name, values in columns.items():
        lowest = np.fmin.reduce(values[~np.isin(values, markers)], initial=0)
        marked = np.isin(
            values, [marker for marker in markers if marker < 1.5 * lowest or marker in shown[name]]
        )
        blanked[name] = np.where(marked, np.nan, values) if marked.any() else values
        cells += int(marked.sum())
    notes.append(
        f"Read {series(f'{marker:.10g}' for marker in markers)} as missing in {count(cells, 'cell')}, far below "
        "all other values. To keep such values, set `missing = []` for the table."
    )
    return blanked


def _markers(values: np.ndarray) -> list[float]:
    """The lowest values, if they look like markers and the rest is never negative or narrower than the gap."""
    if np.fmin.reduce(values, initial=0) > HIGHEST_MARKER:
        return []
    distinct, uses = np.unique(values[~np.isnan(values)], return_counts=True)
    found: list[float] = []
    for place, value in enumerate(distinct[:-FEWEST_OTHERS][:3].tolist()):
        if value > HIGHEST_MARKER or not (
            NINES.fullmatch(f"{value:.7g}") or (value % 1 == 0 and uses[place] >= 3)
        ):
            break
        least, most = distinct[place + 1], distinct[-1]
        if least >= 0 or least - value > most - least:
            found = distinct[: place + 1].tolist()
    return found
