"""What follows from one graph: effect sizes where it determines them, and one DAG that it stands for."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from whyboard.engines.discovery.graph import ARROW, CIRCLE, NONE, TAIL, Found
from whyboard.engines.discovery.knowledge import Knowledge
from whyboard.engines.discovery.sample import Moments, Sample

Pair = tuple[int, int]


@dataclass(frozen=True)
class Effect:
    cause: int  # a column
    effect: int
    slope: float  # between standardised columns
    margin: float  # half of the 95% interval


def causal_marks(found: Found, knowledge: Knowledge) -> np.ndarray:
    """The marks without the associations."""
    return Found(found.edges[~knowledge.associated(*found.edges[:, :2].T)]).marks(len(knowledge.tier))


def direct_effects(
    marks: np.ndarray, sample: Sample, moments: Moments, time: np.ndarray, hidden_causes: bool
) -> Iterator[Effect]:
    """Regress each variable whose edges are all directed on its parents.

    With `hidden_causes`, each of those edges must also be visible (Zhang 2008): some variable points into
    the parent and is apart from the child, which rules out a hidden cause of the two.
    """
    directed = (marks == ARROW) & (marks.T == TAIL)
    for y in np.flatnonzero(directed.any(axis=0)).tolist():
        parents, joined = np.flatnonzero(directed[:, y]), marks[y] != NONE
        apart = ~joined & (np.arange(len(marks)) != y)
        visible = (marks[apart][:, parents] == ARROW).any(axis=0).all()
        if (joined & ~directed[y] & ~directed[:, y]).any() or (hidden_causes and not visible):
            continue
        matrix, causes = moments.correlation[time[y]], sample.columns(parents)
        freedom = moments.rows[time[y]] - len(causes) - 1
        inverse = np.linalg.pinv(matrix[np.ix_(causes, causes)], hermitian=True)
        for own in sample.columns([y]) if freedom > 0 else ():
            slopes = inverse @ matrix[causes, own]
            noise = max(1 - slopes @ matrix[causes, own], 0)
            margins = stdtrit(freedom, 0.975) * np.sqrt(noise * inverse.diagonal() / freedom)
            yield from (Effect(int(c), int(own), s, m) for c, s, m in zip(causes, slopes, margins))


def one_dag(
    marks: np.ndarray, order: np.ndarray | None, required: np.ndarray
) -> tuple[list[Pair], list[Pair]]:
    """The arrows of a DAG that the graph stands for, and the pairs that it has to leave out.

    Without an order from the search, o→ becomes →, and the o-o edges follow a maximum cardinality search, which
    makes no new collider. A ↔ is left out, and so is an arrow that closes a cycle, as errors in tests can cause.
    """
    place = np.argsort(_by_cardinality((marks == CIRCLE) & (marks.T == CIRCLE)) if order is None else order)
    undecided = (marks == marks.T) & (marks != ARROW) & (marks != NONE)
    pointing = (marks == ARROW) & (marks.T != ARROW)
    wanted = np.argwhere(pointing | (undecided & np.less.outer(place, place))).tolist()
    wanted.sort(key=lambda pair: (not required[pair[0], pair[1]], marks[pair[1], pair[0]] != TAIL))
    reach = np.eye(len(marks), dtype=bool)
    arrows, left_out = (
        [],
        [(a, b) for a, b in np.argwhere(np.triu((marks == ARROW) & (marks.T == ARROW))).tolist()],
    )
    for a, b in wanted:
        if reach[b, a] and not undecided[a, b]:
            left_out.append((a, b))
            continue
        a, b = (b, a) if reach[b, a] else (a, b)
        reach[reach[:, a]] |= reach[b]
        arrows.append((a, b))
    return sorted(arrows), sorted(left_out)


def _by_cardinality(joined: np.ndarray) -> np.ndarray:
    weight, order = np.zeros(len(joined)), []
    for _ in joined:
        order.append(int(weight.argmax()))
        weight += joined[order[-1]]
        weight[order[-1]] = -np.inf
    return np.array(order)


def adjusted(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A column with what `others` explain of it taken out, at its own mean. NaN wherever anything is missing."""
    known = ~np.isnan(values) & ~np.isnan(others).any(axis=1)
    result = np.full(len(values), np.nan)
    if known.any():
        centred = others[known] - others[known].mean(axis=0)
        slopes = np.linalg.lstsq(centred, values[known] - values[known].mean())[0]
        result[known] = values[known] - centred @ slopes
    return result
