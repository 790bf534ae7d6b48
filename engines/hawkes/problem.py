"""The likelihood of one effect, as a linear model whose columns come and go."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyboard.engines.hawkes import solver
from whyboard.engines.hawkes.baseline import baseline_totals, baseline_values
from whyboard.engines.hawkes.design import Design

# Tolerances in nats: for coefficients that are reported, and for fits that only decide a test.
PRECISE, ROUGH = 1e-7, 1e-2


@dataclass(frozen=True)
class Coefficients:
    baseline: np.ndarray
    causes: np.ndarray  # ascending
    kernels: np.ndarray  # those causes by basis functions


class EffectProblem:
    """The columns of one effect: baseline terms first, then a group for each cause taken in so far."""

    def __init__(self, design: Design, effect: int, rhythm: np.ndarray | None) -> None:
        self.design, self.rows = design, design.rows[effect]
        self.x = baseline_values(design.events, design.exposure, self.rows, rhythm)
        self._baseline_totals = baseline_totals(design.exposure, rhythm)
        self.integral = self._baseline_totals.sum(axis=1)
        self.terms = len(self.integral)
        self.causes = np.empty(0, int)
        self.a = self._plain_baseline()

    def _plain_baseline(self) -> np.ndarray:
        a = np.zeros(len(self.integral))
        a[0] = len(self.rows) / self.integral[0]
        return a

    def kernels(self, a: np.ndarray) -> np.ndarray:
        return a[self.terms :].reshape(-1, self.design.basis.size)

    def add(self, causes: np.ndarray) -> None:
        if len(causes):
            self.x = np.concatenate([self.x, self.design.columns(self.rows, causes)])
            self.integral = np.concatenate([self.integral, self.design.integrals[causes].ravel()])
            self.causes = np.concatenate([self.causes, causes])
            self.a = np.concatenate([self.a, np.zeros(len(self.integral) - len(self.a))])

    def keep(self, mask: np.ndarray) -> None:
        if not mask.all():
            kept = np.concatenate([np.ones(self.terms, bool), np.repeat(mask, self.design.basis.size)])
            self.x, self.integral, self.a = self.x[kept], self.integral[kept], self.a[kept]
            self.causes = self.causes[mask]

    def load(self, model: Coefficients, more: Sequence[int] = ()) -> None:
        """Take in a model, and `more` causes at zero."""
        self.add(np.array([*model.causes, *more], int))
        self.a[: self.terms] = model.baseline
        self.kernels(self.a)[: len(model.causes)] = model.kernels

    def coefficients(self) -> Coefficients:
        order = np.argsort(self.causes)
        return Coefficients(self.a[: self.terms], self.causes[order], self.kernels(self.a)[order])

    def without(self, places: np.ndarray | list[int]) -> np.ndarray:
        """The present coefficients, with the events of some causes handed to the constant baseline."""
        a = self.a.copy()
        a[0] += self.kernels(a * self.integral)[places].sum() / self.integral[0]
        self.kernels(a)[places] = 0
        return a

    def solve(self, weights: np.ndarray, start: np.ndarray, tolerance: float) -> np.ndarray:
        bounds = np.concatenate([[0], np.arange(self.terms, len(start) + 1, self.design.basis.size)])
        return solver.minimise(self.x, self.integral, bounds, np.append(0.0, weights), start, tolerance)

    def refit(self, dropped: np.ndarray | list[int], tolerance: float = ROUGH) -> np.ndarray:
        """The unpenalised optimum, without the causes at the places `dropped`."""
        weights = np.zeros(len(self.causes))
        weights[dropped] = np.inf
        return self.solve(weights, self.without(dropped), tolerance)

    def rates(self) -> np.ndarray:
        """At the effect's events, per window."""
        return solver.intensity(self.x, self.a)

    def integrals_by_sequence(self) -> np.ndarray:
        """Columns by sequences."""
        return np.concatenate([self._baseline_totals, *map(self.design.integrals_by_sequence, self.causes)])

    def log_likelihood(self, a: np.ndarray) -> float:
        """With time in windows."""
        return float(solver.log_sum(solver.intensity(self.x, a)) - self.integral @ a)

    def log_likelihoods_without_each(self) -> list[float]:
        """As `without` leaves them, which keeps the integral as it is."""
        rates, size, total = self.rates(), self.design.basis.size, self.integral @ self.a
        handed = self.kernels(self.a * self.integral).sum(axis=1) / self.integral[0]
        groups = zip(
            self.x[self.terms :].reshape(len(handed), size, len(rates)), self.kernels(self.a), handed
        )
        return [solver.log_sum(rates - solver.intensity(x, a) + more) - total for x, a, more in groups]

    def pull(self) -> np.ndarray:
        """For every type, the norm of the likelihood's gradient into positive coefficients."""
        sums = self.design.weighted_sums(self.rows, 1 / self.rates())
        gradient = np.where(self.design.integrals > 0, sums - self.design.integrals, 0)
        return np.linalg.norm(np.maximum(gradient, 0), axis=1)
