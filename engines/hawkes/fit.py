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
from whyboard.engines.hawkes.baseline import daily_rhythm
from whyboard.engines.hawkes.design import Design
from whyboard.engines.hawkes.problem import PRECISE, ROUGH, Coefficients, EffectProblem

INTAKE = 8  # the causes taken into the lasso at a time, while it holds fewer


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
    shrinkage: float  # the likelihood that the penalty costs these causes; 0 after a refit
    statistic: np.ndarray  # for each of the model's causes, twice the likelihood lost without it
    attributed: np.ndarray  # for each of them, the effect's events that it accounts for
    evidence: np.ndarray  # for every type, a score in favour of an edge
    screened: Coefficients  # the lasso's solution, from which a refit with feedback starts


def gradient_noise(design: Design) -> np.ndarray:
    """Effects by causes: the standard deviation of a pair's gradient where there is no edge."""
    mean_gap = design.exposure.duration.sum() / np.maximum([len(rows) for rows in design.rows], 1)
    return np.sqrt(
        np.outer(mean_gap, np.maximum(design.events.counts, 1)) * design.basis.squared_norms().max()
    )


def screen(problem: EffectProblem, weights: np.ndarray, tolerance: float) -> None:
    """Solve the group lasso, taking in the causes that most violate optimality until none does."""
    while True:
        problem.a = problem.solve(weights[problem.causes], problem.a, tolerance)
        violation = problem.pull() / np.where(weights > 0, weights, np.inf)
        violation[problem.causes] = 0
        worst = np.argsort(-violation, kind="stable")[: max(INTAKE, len(problem.causes))]
        if violation[worst[0]] <= 1:
            break
        problem.add(worst[violation[worst] > 1])
    problem.keep(problem.kernels(problem.a).any(axis=1) | (weights[problem.causes] == 0))


def drop_one_statistics(problem: EffectProblem, best: float, *, exact: bool = True) -> np.ndarray:
    """Twice the likelihood lost without each cause. Skipping the refit gives a cheap upper bound."""
    if exact:
        remaining = [problem.log_likelihood(problem.refit([place])) for place in range(len(problem.causes))]
    else:
        remaining = problem.log_likelihoods_without_each()
    return np.maximum(2 * (best - np.array(remaining)), 0)


def prune(problem: EffectProblem, threshold: float, confirmed: tuple[int, ...]) -> np.ndarray:
    """Drop causes, weakest first, until each passes the test; return the statistics of those left."""
    problem.a, exact = problem.refit([]), False
    spared = np.isin(np.arange(problem.design.events.types), confirmed)
    while True:
        if exact:
            problem.a = problem.refit([], PRECISE)
        best = problem.log_likelihood(problem.a)
        statistic = drop_one_statistics(problem, best, exact=exact)
        weak = np.argsort(statistic, kind="stable")
        weak = weak[(statistic[weak] < threshold) & ~spared[problem.causes[weak]]]
        if exact and not len(weak):
            return statistic
        exact = not len(weak)
        if len(weak):
            # Causes that fail the test even together would also fail it one after another.
            dropped = weak[np.cumsum(statistic[weak]) < threshold]
            reduced = problem.refit(dropped)
            if len(dropped) > 1 and 2 * (best - problem.log_likelihood(reduced)) >= threshold:
                dropped = weak[:1]
                reduced = problem.refit(dropped)
            problem.a = reduced
            problem.keep(np.bincount(dropped, minlength=len(statistic)) == 0)


def resume(problem: EffectProblem, request: Request, earlier: list[EffectFit]) -> None:
    """Start from the lasso without feedback, and take in the likeliest heirs of the deleted causes.

    Those are their own causes and effects. With them at hand, one round of screening is usually enough.
    """
    start, deleted = earlier[request.effect].screened, set(request.deleted)
    heirs = {request.effect: np.inf} if deleted else {}
    for fit in earlier:
        for cause, statistic in zip(fit.model.causes.tolist(), fit.statistic):
            if (cause in deleted) != (fit.effect in deleted):
                heirs[fit.effect if cause in deleted else cause] = statistic
    present = start.causes.tolist()
    likeliest = sorted(set(heirs) - deleted - set(present), key=lambda heir: (-heirs[heir], heir))[:INTAKE]
    problem.load(start, sorted({*likeliest, *request.confirmed} - set(present)))
    held = np.array([cause in deleted for cause in problem.causes], bool)
    problem.a = problem.without(held)
    problem.keep(~held)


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
        resume(problem, request, earlier)
    else:
        problem.add(confirmed)
    screen(problem, weights, PRECISE if design.paper else ROUGH)
    screened, shrinkage = problem.coefficients(), 0.0
    if design.paper:
        best = problem.log_likelihood(problem.refit([]))
        statistic, shrinkage = drop_one_statistics(problem, best), best - problem.log_likelihood(problem.a)
    else:
        statistic = prune(problem, tau**2, request.confirmed)

    evidence = problem.pull() / noise[effect]
    evidence[problem.causes] = np.sqrt(statistic)
    order = np.argsort(problem.causes)
    explained = np.einsum("ci,i->c", problem.x, 1 / problem.rates()) * problem.a
    return EffectFit(
        effect=effect,
        model=problem.coefficients(),
        rhythm=rhythm,
        log_likelihood=problem.log_likelihood(problem.a) - len(problem.rows) * np.log(design.window),
        shrinkage=shrinkage,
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
