"""Where to draw the nodes of a graph: stress majorization (Gansner, Koren and North 2004) on rows.

Causes take rows above their effects. Each node owns a box that holds its label, and boxes in a row are
kept apart, so no two labels can overlap.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.sparse.csgraph import shortest_path

Link = tuple[int, int]
TALLEST_ROW = 125.0


@dataclass(frozen=True)
class Layout:
    x: np.ndarray  # of each box's left side
    y: np.ndarray  # of its middle; y grows upwards
    bands: dict[int, tuple[float, float]]  # each tier's top and bottom


def lay_out(
    widths: np.ndarray,
    box_height: float,
    links: Sequence[Link],
    canvas: tuple[float, float],
    tiers: np.ndarray | None = None,
    undirected: Sequence[Link] = (),
) -> Layout:
    """`links` come most important first: where a cycle forces one to point up, it is a later one."""
    count = len(widths)
    # A graph too large for the canvas gets a larger one of the same shape, and is shown smaller.
    growth = max(np.sqrt(1.35 * widths.sum() * box_height / (canvas[0] * canvas[1])), 1.0)
    width, height = max(canvas[0] * growth, widths.max()), canvas[1] * growth
    adjacent = np.zeros((count, count), bool)
    for a, b in [*links, *undirected]:
        adjacent[a, b] = adjacent[b, a] = a != b
    # Without tiers, nodes that have no edge go below the rest.
    group = np.where(adjacent.any(axis=1), 0, 1) if tiers is None else tiers
    groups = np.unique(group)
    room = int(height / box_height)
    most_rows = {g: max(round(room * np.mean(group == g)), 2) for g in groups}
    # Where rows are nearly full, long chains would leave their nodes no choice of row.
    chain = {g: rows if growth == 1 else max(2 * rows // 3, 2) for g, rows in most_rows.items()}
    longest = _longest_paths([link for link in links if group[link[0]] == group[link[1]]], group, chain)

    distance = shortest_path(adjacent, unweighted=True)
    distance[np.isinf(distance)] = distance[np.isfinite(distance)].max() + 1
    level = (longest.max(axis=0) - longest.max(axis=1)) / 2 + 2 * np.searchsorted(groups, group)
    x = _majorize(_first_guess(distance, level), level * 0.8, distance)
    row, first_rows = np.zeros(count, int), [0]
    for g in groups:
        members = np.flatnonzero(group == g)
        paths = longest[np.ix_(members, members)]
        rows = _assign_rows(paths, level[members], widths[members], width, most_rows[g])
        row[members] = first_rows[-1] + np.unique(rows, return_inverse=True)[1]
        first_rows.append(row[members].max() + 1)
    pitch = float(np.clip(height / first_rows[-1], box_height, max(TALLEST_ROW, box_height)))

    unit = max(1.6 * pitch, widths.mean())
    x = _majorize(x, row * pitch / unit, distance) * unit
    used = min(width, max(2.2 * np.bincount(row, widths).max(), 1.5 * np.ptp(x) + widths.max()))
    # Nodes with no edge are spread by themselves, or they would push the rest to one side.
    for part in [group == g for g in groups] if tiers is None else [np.ones(count, bool)]:
        x[part] = _spread(x[part]) * (used - widths[part])
    for each in np.unique(row):
        members = np.flatnonzero(row == each)
        members = members[np.argsort(x[members], kind="stable")]
        x[members] = _keep_apart(x[members], widths[members], used)
    bands = {
        int(g): ((0.5 - a) * pitch, (0.5 - b) * pitch) for g, a, b in zip(groups, first_rows, first_rows[1:])
    }
    return Layout(x, -row * pitch, bands if tiers is not None else {})


def _spread(x: np.ndarray) -> np.ndarray:
    """From 0 to 1, half by position and half by rank."""
    if np.ptp(x) < 1e-9:
        return (np.arange(len(x)) + 0.5) / len(x)
    return 0.5 * (x - x.min()) / np.ptp(x) + 0.5 * np.argsort(np.argsort(x)) / (len(x) - 1)


def _longest_paths(links: Sequence[Link], group: np.ndarray, most_rows: dict[int, int]) -> np.ndarray:
    """Over the links that neither close a cycle nor make a chain too long; -inf where there is no path."""
    longest = np.where(np.eye(len(group), dtype=bool), 0.0, -np.inf)
    for a, b in links:
        into, out_of = longest[:, a].copy(), longest[b].copy()
        if out_of[a] < 0 and into.max() + out_of.max() + 1 < most_rows[group[a]]:
            block = np.ix_(into >= 0, out_of >= 0)
            longest[block] = np.maximum(longest[block], into[into >= 0, None] + 1 + out_of[out_of >= 0])
    return longest


def _first_guess(distance: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Classical scaling of what the levels leave unexplained, by power iteration."""
    squares = np.maximum(distance**2 - np.subtract.outer(level, level) ** 2, 0)
    inner = -(squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()) / 2
    x = jitter = np.sin(np.arange(len(level)) * 2.4)
    for _ in range(40):
        x = inner @ x + x
        x /= np.abs(x).max() or 1
    return x * distance.max() / 2 + 0.01 * jitter


def _majorize(x: np.ndarray, y: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Lower sum w (|p_i - p_j| - d_ij)^2, with w = 1 / d^2, by moving along x only."""
    weight = np.divide(1, distance**2, out=np.zeros_like(distance), where=distance > 0)
    total, rise = np.maximum(weight.sum(axis=1), 1e-9), np.subtract.outer(y, y) ** 2 + 1e-9
    for _ in range(60 if len(x) <= 300 else 15):
        run = np.subtract.outer(x, x)
        wanted = (weight @ x + (weight * distance * run / np.sqrt(run**2 + rise)).sum(axis=1)) / total
        x = 0.2 * x + 0.8 * wanted
    return x


def _assign_rows(
    longest: np.ndarray, level: np.ndarray, widths: np.ndarray, width: float, most: int
) -> np.ndarray:
    above, below = longest.max(axis=0).astype(int), longest.max(axis=1).astype(int)
    needed = widths.sum() / width
    rows = max(above.max() + 1, int(np.ceil(needed * 1.15)))
    if above.max() or needed > 1:
        rows = max(rows, min(most, int(np.ceil(needed * 2.2))))
    wanted = (level - level.min()) / max(np.ptp(level), 1e-9) * (rows - 1)
    row, filled, options = np.full(len(level), -1), np.zeros(rows), np.arange(rows)
    for node in np.lexsort((level, above)):
        placed = (longest[:, node] > 0) & (row >= 0)
        first = int((row[placed] + longest[placed, node]).max(initial=0))
        # An overfull row would shrink the whole drawing, which is worse than an arrow that points up.
        misplaced = np.maximum(first - options, 0) + np.maximum(options + 1 - rows + below[node], 0)
        overflow = np.maximum(filled + widths[node] - width, 0)
        cost = np.abs(options - wanted[node]) + 2 * (filled / width) ** 2 + 10 * misplaced + 100 * overflow
        row[node] = cost.argmin()
        filled[row[node]] += widths[node]
    return row


def _keep_apart(x: np.ndarray, widths: np.ndarray, width: float) -> np.ndarray:
    """The nearest positions at which boxes in this order do not overlap."""
    before = np.cumsum(widths) - widths
    return np.clip(isotonic_regression(x - before).x, 0, max(width - widths.sum(), 0)) + before
