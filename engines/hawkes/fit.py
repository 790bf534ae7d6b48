"""Which event types excite an effect (Xu, Farajtabar and Zha 2016; Jin et al. 2020).

    rate_v(t) = baseline_v(t) + sum over earlier events j of sum_z a[type_j, z] kappa_z(t - t_j),  a >= 0

The likelihood splits into one convex problem per effect v. A group lasso screens the causes, with each
pair's weight at tau times the noise of its gradient. The survivors are refitted without penalty, and
pruned while dropping one costs a likelihood ratio under tau^2 = 2 ln(types^2 / 0.05). The paper's method
stops after the lasso, which has one weight for all pairs.
"""

from dataclasses import dataclass

import numpy as np

from whyboard.engines.common.job import Job
from whyboard.engines.hawkes import solver
from whyboard.engines.hawkes.baseline import baseline_terms, daily_rhythm
from whyboard.engines.hawkes.design import Design


@dataclass(frozen=True)
class Coefficients:
    baseline: np.ndarray
    causes: np.ndarray  # ascending
    kernels: np.ndarray  # those causes by basis functions


@dataclass(frozen=True)
class Request:
    effect: int
    confirmed: tuple[int, ...] = ()
    deleted: tuple[int, ...] = ()


@dataclass(frozen=True)
class EffectFit:
    effect: int
    model: Coefficients
    rhythm: np.ndarray | None
    log_likelihood: float  # with time in the data's own unit
    statistic: np.ndarray  # for each of the model's causes, twice the likelihood lost without it
    attributed: np.ndarray  # for each of them, the effect's events that it accounts for
    evidence: np.ndarray  # for every type, a z-score in favour of an edge
    screened: Coefficients  # the lasso's solution, from which a refit with feedback starts


class EffectProblem:
    """The columns of one effect: baseline terms first, then a group for each cause taken in so far."""

    def __init__(self, design: Design, effect: int, rhythm: np.ndarray | None) -> None:
        self.design, self.rows = design, design.rows[effect]
        self.x, by_sequence = baseline_terms(design.events, design.exposure, self.rows, rhythm)
        self.integral = by_sequence.sum(axis=1)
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

    def load(self, model: Coefficients) -> None:
        self.add(model.causes)
        self.a = np.concatenate([model.baseline, model.kernels.ravel()])

    def coefficients(self) -> Coefficients:
        order = np.argsort(self.causes)
        return Coefficients(self.a[: self.terms], self.causes[order], self.kernels(self.a)[order])

    def without(self, places: np.ndarray | list[int]) -> np.ndarray:
        """The present coefficients, with the events of some causes handed to the constant baseline."""
        a = self.a.copy()
        a[0] += np.sum(self.kernels(a * self.integral)[places]) / self.integral[0]
        self.kernels(a)[places] = 0
        return a

    def solve(self, weights: np.ndarray, start: np.ndarray) -> np.ndarray:
        bounds = np.concatenate([[0], np.arange(self.terms, len(start) + 1, self.design.basis.size)])
        return solver.minimise(self.x, self.integral, bounds, np.concatenate([[0.0], weights]), start)

    def refit(self, dropped: int | None = None) -> np.ndarray:
        """The unpenalised optimum, with or without the cause at place `dropped`."""
        weights = np.zeros(len(self.causes))
        if dropped is None:
            return self.solve(weights, self.a)
        weights[dropped] = np.inf
        return self.solve(weights, self.without([dropped]))

    def log_likelihood(self, a: np.ndarray) -> float:
        return float(np.log(solver.intensity(self.x, a)).sum() - np.sum(self.integral * a))

    def pull(self) -> np.ndarray:
        """For every type, the norm of the likelihood's gradient into positive coefficients."""
        sums = self.design.weighted_sums(self.rows, 1 / solver.intensity(self.x, self.a))
        gradient = np.where(self.design.integrals > 0, sums - self.design.integrals, 0)
        return np.linalg.norm(np.maximum(gradient, 0), axis=1)


def gradient_noise(design: Design) -> np.ndarray:
    """Effects by causes: the standard deviation of a pair's gradient where there is no edge."""
    mean_gap = design.exposure.duration.sum() / np.maximum([len(rows) for rows in design.rows], 1)
    return np.sqrt(
        np.outer(mean_gap, np.maximum(design.events.counts, 1)) * design.basis.squared_norms().max()
    )


def screen(problem: EffectProblem, weights: np.ndarray) -> None:
    """Solve the group lasso, taking in the causes that most violate optimality until none does."""
    while True:
        problem.a = problem.solve(weights[problem.causes], problem.a)
        violation = problem.pull() / np.where(weights > 0, weights, np.inf)
        violation[problem.causes] = 0
        worst = np.argsort(-violation, kind="stable")[: max(8, len(problem.causes))]
        if violation[worst[0]] <= 1:
            break
        problem.add(worst[violation[worst] > 1])
    problem.keep(problem.kernels(problem.a).any(axis=1) | (weights[problem.causes] == 0))


def drop_one_statistics(problem: EffectProblem) -> np.ndarray:
    best = problem.log_likelihood(problem.refit())
    without = [problem.log_likelihood(problem.refit(place)) for place in range(len(problem.causes))]
    return np.maximum(2 * (best - np.array(without)), 0)


def prune(problem: EffectProblem, threshold: float, confirmed: tuple[int, ...]) -> np.ndarray:
    """Drop causes, weakest first, until each passes the test; return the statistics of those left."""
    problem.a = problem.refit()
    exact = False
    while True:
        best = problem.log_likelihood(problem.a)
        places = range(len(problem.causes))
        # Dropping a cause without a refit bounds its statistic from above, and settles most cases.
        starts = [problem.refit(place) if exact else problem.without([place]) for place in places]
        statistic = np.array([2 * (best - problem.log_likelihood(a)) for a in starts])
        weak = [p for p in np.argsort(statistic) if statistic[p] < threshold]
        suspects = [cause for cause in problem.causes[weak] if cause not in confirmed]
        if exact and not suspects:
            return np.maximum(statistic, 0)
        exact = True
        for cause in suspects:
            others = problem.causes != cause
            reduced = problem.refit(int(np.argmin(others)))
            remaining = problem.log_likelihood(reduced)
            # Tested anew, since it may have gained from the last one's removal.
            if 2 * (best - remaining) < threshold or cause == suspects[0]:
                problem.a, best = reduced, remaining
                problem.keep(others)


def fit_effect(
    request: Request,
    design: Design,
    penalty: float,
    noise: np.ndarray,
    earlier: list[EffectFit] | None = None,
) -> EffectFit:
    """`earlier`, the fits without feedback, only saves time: the lasso has one optimum."""
    effect, confirmed = request.effect, np.array(request.confirmed, int)
    rhythm = daily_rhythm(design.events, design.exposure, design.rows[effect])
    problem = EffectProblem(design, effect, rhythm)
    tau = penalty * np.sqrt(2 * np.log(design.events.types**2 / 0.05))
    weights = tau * (np.full(len(noise), np.median(noise)) if design.paper else noise[effect])
    weights[confirmed], weights[list(request.deleted)] = 0, np.inf
    if earlier:
        problem.load(earlier[effect].screened)
        deleted = np.isinf(weights[problem.causes])
        problem.a = problem.without(deleted)
        problem.keep(~deleted)
    problem.add(np.setdiff1d(confirmed, problem.causes))
    screen(problem, weights)
    screened = problem.coefficients()
    statistic = drop_one_statistics(problem) if design.paper else prune(problem, tau**2, request.confirmed)

    evidence = problem.pull() / noise[effect]
    evidence[problem.causes] = np.sqrt(statistic)
    order = np.argsort(problem.causes)
    explained = np.einsum("ci,i->c", problem.x, 1 / solver.intensity(problem.x, problem.a)) * problem.a
    return EffectFit(
        effect=effect,
        model=problem.coefficients(),
        rhythm=rhythm,
        log_likelihood=problem.log_likelihood(problem.a) - len(problem.rows) * np.log(design.window),
        statistic=statistic[order],
        attributed=problem.kernels(explained).sum(axis=1)[order],
        evidence=evidence,
        screened=screened,
    )


def fit_all(design: Design, penalty: float = 1.0, job: Job | None = None) -> list[EffectFit]:
    """Every effect, without feedback."""
    requests = [Request(effect) for effect in range(design.events.types)]
    shared = design, penalty, gradient_noise(design)
    return (job or Job()).map(fit_effect, requests, *shared, label="Finding the causes of each event type")
