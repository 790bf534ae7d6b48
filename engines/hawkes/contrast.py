"""Whether an edge's strength differs between two disjoint cohorts.

Both are refitted on the same edges, without penalty. A strength's variance is the sandwich estimate with
sequences as clusters, so it holds also where the model is wrong or sequences are unlike each other.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from whyboard.engines.hawkes.baseline import daily_rhythm
from whyboard.engines.hawkes.design import Design
from whyboard.engines.hawkes.problem import PRECISE, EffectProblem

FEWEST_SEQUENCES = 10  # with the cause, in each cohort


@dataclass(frozen=True)
class Estimates:
    """An entry for each edge."""

    strength: np.ndarray
    variance: np.ndarray
    fourth_moment: np.ndarray  # the sum of the sequences' influences to the fourth power
    cause_events: np.ndarray
    sequences: np.ndarray  # that hold the cause


def estimate_strengths(edges: tuple[int, tuple[int, ...]], design: Design) -> Estimates:
    """`edges` is an effect and its causes."""
    effect, causes, events = edges[0], np.array(edges[1], int), design.events
    problem = EffectProblem(design, effect, daily_rhythm(events, design.exposure, design.rows[effect]))
    problem.add(causes)
    problem.a = a = problem.refit([], PRECISE)
    active = np.flatnonzero(a > 0)
    # In units of the coefficients themselves, which keeps the information matrix well scaled.
    shares = problem.x[active] * a[active, None] / problem.rates()
    scores = -problem.integrals_by_sequence()[active] * a[active, None]
    for score, share in zip(scores, shares):
        score += np.bincount(events.sequence[problem.rows], share, events.sequences)
    parts = np.zeros((len(causes), len(a)))
    parts[:, problem.terms :] = np.kron(np.eye(len(causes)), design.basis.masses()) * a[problem.terms :]
    influence = parts[:, active] @ np.linalg.pinv(shares @ shares.T, 1e-12, hermitian=True) @ scores
    holders = np.array([len(np.unique(events.sequence[events.by_type[cause]])) for cause in causes])
    squares = influence**2 * (holders / np.maximum(holders - 1, 1))[:, None]
    return Estimates(
        parts.sum(axis=1), squares.sum(axis=1), (squares**2).sum(axis=1), events.counts[causes], holders
    )


def weigh_difference(first: Estimates, second: Estimates) -> tuple[np.ndarray, np.ndarray]:
    """The standard error of each difference, and its two-sided p-value; NaN with too few sequences."""
    sides = first, second
    # A strength at or near zero has next to no spread of its own, so none is taken for less than the pooled one.
    pooled = sum(side.variance * side.cause_events**2 for side in sides) / (
        first.cause_events + second.cause_events
    )
    error = np.sqrt(sum(np.maximum(side.variance, pooled / side.cause_events) for side in sides))
    testable = (np.minimum(first.sequences, second.sequences) >= FEWEST_SEQUENCES) & (error > 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        # Satterthwaite's degrees of freedom: few, where a handful of sequences carry the estimate.
        freedom = (first.variance + second.variance) ** 2 / (first.fourth_moment + second.fourth_moment)
        p_value = 2 * stdtr(freedom, -np.abs(first.strength - second.strength) / error)
    return np.where(testable, error, np.nan), np.where(testable, p_value, np.nan)


def seriate(strength: np.ndarray) -> np.ndarray:
    """An order of the types that puts linked ones side by side, and causes mostly before their effects."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.sparse.csgraph import shortest_path

    if len(strength) < 2:
        return np.arange(len(strength))
    both_ways = strength + strength.T
    distance = shortest_path(np.where(both_ways > 0, 1 / (both_ways + 0.2), 0))
    distance[np.isinf(distance)] = 2 * distance[np.isfinite(distance)].max() + 1
    order = leaves_list(
        linkage(distance[np.triu_indices(len(strength), 1)], "average", optimal_ordering=True)
    )
    ordered = strength[np.ix_(order, order)]
    return order if np.triu(ordered, 1).sum() >= np.tril(ordered, -1).sum() else order[::-1]
