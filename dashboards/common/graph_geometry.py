"""The shapes of a drawn graph: curves that avoid nodes and end at their rims, and the marks at their ends."""

import numpy as np

POINTS = 24
BENDS = np.array([0.08, -0.08, 0.16, -0.16, 0.26, -0.26, 0.38, -0.38])
MARK = 10.0  # an arrowhead's length


def _bezier(start: np.ndarray, control: np.ndarray, end: np.ndarray, t: np.ndarray) -> np.ndarray:
    t = t[:, None]
    return (1 - t) ** 2 * start + 2 * t * (1 - t) * control[..., None, :] + t**2 * end


def curve(centres: np.ndarray, source: int, target: int, radius: float, two_way: bool) -> np.ndarray:
    """From rim to rim, bent as little as will clear the other nodes. Two-way edges bend apart."""
    start, end = centres[source], centres[target]
    if source == target:
        return _loop(start, radius)
    bends = BENDS[BENDS > 0.1] if two_way else BENDS
    if abs(end[1] - start[1]) < radius:
        bends = bends[np.abs(bends) > 0.3]  # A flatter curve would run under the left node's label.
    across = np.array([end[1] - start[1], start[0] - end[0]])
    controls = (start + end) / 2 + bends[:, None] * across
    near = np.abs((centres - start) @ across) < 0.2 * (across @ across) + 2 * radius * np.hypot(*across)
    near[[source, target]] = False
    samples = _bezier(start, controls, end, np.linspace(0.05, 0.95, 19)) @ [1, 1j]
    clearance = np.abs(samples[:, :, None] - centres[near] @ [1, 1j]).min(axis=1, initial=np.inf)
    control = controls[np.argmin(np.maximum(radius + 8 - clearance, 0).sum(axis=1) + 20 * np.abs(bends))]
    t = np.linspace(0, 1, 100)
    fine = _bezier(start, control, end, t)
    leaves = np.interp(radius, np.maximum.accumulate(np.hypot(*(fine - start).T)), t)
    arrives = 1 - np.interp(radius, np.maximum.accumulate(np.hypot(*(fine[::-1] - end).T)), t)
    return _bezier(start, control, end, np.linspace(leaves, arrives, POINTS))


def _loop(centre: np.ndarray, radius: float) -> np.ndarray:
    """Most of a circle on the node's left, away from its label."""
    size = max(0.8 * radius, 9)
    offset = radius + 0.45 * size
    gap = np.arccos((offset**2 + size**2 - radius**2) / (2 * offset * size))
    angle = np.linspace(gap, 2 * np.pi - gap, POINTS)
    return centre + np.column_stack([size * np.cos(angle) - offset, size * np.sin(angle)])


def with_mark(line: np.ndarray, mark: str, size: float) -> tuple[np.ndarray, np.ndarray | None]:
    """Put "arrow", "circle" or "none" at a line's end: the line cut back to the mark, and the mark's outline."""
    if mark == "none":
        return line, None
    tip = line[-1]
    reach = np.hypot(*(line - tip).T)
    clear = np.flatnonzero(reach >= size)
    last = clear[-1] if len(clear) else 0
    along = (tip - line[last]) / max(reach[last], 1e-9)
    across, base = np.array([-along[1], along[0]]), tip - size * along
    if mark == "arrow":
        outline = np.array([tip, base + 0.42 * size * across, base - 0.42 * size * across])
    else:
        angle = np.linspace(0, 2 * np.pi, 14, endpoint=False)[:, None]
        outline = (tip + base) / 2 + size / 2 * (np.cos(angle) * along + np.sin(angle) * across)
    return np.vstack([line[: last + 1], base]), outline


def distance_to_line(line: np.ndarray, point: np.ndarray) -> float:
    start, step = line[:-1], np.diff(line, axis=0)
    along = np.clip(((point - start) * step).sum(axis=1) / np.maximum((step**2).sum(axis=1), 1e-9), 0, 1)
    return float(np.hypot(*(start + along[:, None] * step - point).T).min())


def text_width(text: str, size: float) -> float:
    """An upper estimate for a sans-serif font."""

    def em(letter: str) -> float:
        if letter in "iljtfr.,:;'|!()- ":
            return 0.36
        return 1.0 if letter in "MWmw@%…" or ord(letter) > 0x2E80 else 0.72 if letter.isupper() else 0.58

    return size * sum(map(em, text))
