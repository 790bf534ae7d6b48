"""What a fit says about each edge, and about the model as a whole."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, chdtrc

from whyboard.engines.hawkes.baseline import HOURS
from whyboard.engines.hawkes.basis import Basis
from whyboard.engines.hawkes.design import Design
from whyboard.engines.hawkes.fit import EffectFit


@dataclass(frozen=True)
class Edges:
    cause: np.ndarray
    effect: np.ndarray
    kernels: np.ndarray  # edges by basis functions
    strength: np.ndarray  # the kernel's integral: extra effect events per cause event
    share: np.ndarray  # of the effect's events
    observed: np.ndarray  # the part of the strength that falls before the ends of the sequences
    lag: np.ndarray  # the kernel's median, in the data's unit
    statistic: np.ndarray
    p_value: np.ndarray


def measure_edges(design: Design, fits: list[EffectFit]) -> Edges:
    effect = np.concatenate([np.full(len(fit.model.causes), fit.effect) for fit in fits])
    kernels = np.concatenate([fit.model.kernels for fit in fits])
    statistic = np.concatenate([fit.statistic for fit in fits])
    cause = np.concatenate([fit.model.causes for fit in fits])
    strength = kernels @ design.basis.masses()
    whole, seen = strength * design.events.counts[cause], np.sum(kernels * design.integrals[cause], axis=1)
    return Edges(
        cause=cause,
        effect=effect,
        kernels=kernels,
        strength=strength,
        observed=np.divide(seen, whole, out=np.ones(len(whole)), where=whole > 0),
        share=np.concatenate([fit.attributed for fit in fits]) / np.maximum(design.events.counts[effect], 1),
        lag=median_lags(design.basis, kernels) * design.window,
        statistic=statistic,
        p_value=p_values(statistic, design.basis.size),
    )


def median_lags(basis: Basis, kernels: np.ndarray) -> np.ndarray:
    grid = basis.grid()
    integrals, half = basis.integrals(grid), kernels @ basis.masses() / 2
    low, high = np.zeros(len(kernels), int), np.full(len(kernels), len(grid) - 1)
    while np.any(low < high):
        middle = (low + high) // 2
        reached = np.sum(integrals[middle] * kernels, axis=1) >= half
        low, high = np.where(reached, low, np.minimum(middle + 1, high)), np.where(reached, middle, high)
    return np.where(half > 0, grid[low], np.nan)


def p_values(statistic: np.ndarray, coefficients: int) -> np.ndarray:
    """For a likelihood ratio on non-negative coefficients: the binomial mix of chi-squares.

    The mix is exact for orthogonal functions, and errs on the safe side for overlapping ones.
    """
    freedom = np.arange(coefficients + 1)
    weights = np.diff(bdtr(freedom, coefficients, 0.5))
    return np.where(statistic > 1e-9, chdtrc(freedom[1:], statistic[:, None]) @ weights, 1.0)


def nested_p_value(first: list[EffectFit], second: list[EffectFit]) -> float:
    """The likelihood-ratio test between two models on one design; NaN unless one has all the other's edges."""
    edges = [{(cause, fit.effect) for fit in fits for cause in fit.model.causes} for fits in (first, second)]
    if edges[1] < edges[0]:
        return nested_p_value(second, first)
    if not edges[0] < edges[1]:
        return float("nan")
    small, large = (log_likelihood(fits) + sum(fit.shrinkage for fit in fits) for fits in (first, second))
    coefficients = len(edges[1] - edges[0]) * second[0].model.kernels.shape[1]
    return float(p_values(np.array([max(2 * (large - small), 0)]), coefficients)[0])


def log_likelihood(fits: list[EffectFit]) -> float:
    return float(sum(fit.log_likelihood for fit in fits))


def bic(design: Design, fits: list[EffectFit]) -> float:
    """-2 L + ln(explained events) x parameters: every function of every edge, and the baselines."""
    parameters = sum(
        fit.model.kernels.size + len(fit.model.baseline) + (HOURS - 1) * (fit.rhythm is not None)
        for fit in fits
    )
    return -2 * log_likelihood(fits) + parameters * float(np.log(sum(len(rows) for rows in design.rows)))


def strength_matrix(edges: Edges, types: int) -> np.ndarray:
    """Causes by effects."""
    matrix = np.zeros((types, types))
    matrix[edges.cause, edges.effect] = edges.strength
    return matrix


def spectral_radius(edges: Edges, types: int) -> float:
    """By how much each generation of events multiplies in the long run. From 1 up, the process explodes."""
    relays = np.intersect1d(edges.cause, edges.effect)
    return float(
        np.abs(np.linalg.eigvals(strength_matrix(edges, types)[np.ix_(relays, relays)])).max(initial=0)
    )
