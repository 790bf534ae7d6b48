"""How well a fitted model describes sequences: its own, or others that were held out.

By the time-rescaling theorem (Brown et al. 2002), events that are placed at the integral of their true rate
form a Poisson process of rate 1. Sequences are laid end to end on that scale, so that no gap is cut short.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import kolmogorov

from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.hawkes.baseline import baseline_so_far
from whyboard.engines.hawkes.design import Design, prepare
from whyboard.engines.hawkes.fit import EffectFit
from whyboard.engines.hawkes.problem import EffectProblem

HELD_OUT_PARTS = 5  # one sequence in so many
QUANTILES = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class RescalingCheck:
    events: int
    distance: float  # Kolmogorov and Smirnov's
    p_value: float
    quantiles: np.ndarray  # of 1 - exp(-gap), at QUANTILES; on the diagonal if the model is right


@dataclass(frozen=True)
class Split:
    training: Design
    held_out: Design


def _loaded(fit: EffectFit, design: Design) -> EffectProblem:
    problem = EffectProblem(design, fit.effect, fit.rhythm)
    problem.load(fit.model)
    return problem


def log_likelihood_by_sequence(fit: EffectFit, design: Design, floor: float = 0.0) -> np.ndarray:
    """`floor`, in events per window, is added to the constant baseline."""
    problem, events = _loaded(fit, design), design.events
    problem.a[0] += floor
    logs = np.bincount(
        events.sequence[problem.rows], np.log(problem.rates() / design.window), events.sequences
    )
    return logs - np.einsum("c,cs->s", problem.a, problem.integrals_by_sequence())


def hold_out(design: Design, seed: int) -> Split | None:
    """None if the sequences are too few to spare any."""
    events = design.events
    held = np.random.default_rng(seed).permutation(events.sequences) < events.sequences // HELD_OUT_PARTS
    try:
        parts = (events.select(mask)[0] for mask in (~held, held))
        return Split(
            *(prepare(part, design.window, paper=design.paper, basis=design.basis) for part in parts)
        )
    except WhyboardError:
        return None


def held_out_log_likelihood(fit: EffectFit, split: Split) -> float:
    """Half an event is added to the training baseline, or one surprise would score minus infinity."""
    floor = 0.5 / split.training.exposure.duration.sum()
    return float(log_likelihood_by_sequence(fit, split.held_out, floor).sum())


def rescaled_times(fit: EffectFit, design: Design, rng: np.random.Generator) -> np.ndarray:
    problem, events, model = _loaded(fit, design), design.events, fit.model
    rows, owner = problem.rows, events.sequence[problem.rows]
    totals = np.einsum("c,cs->s", problem.a, problem.integrals_by_sequence())
    elapsed = (events.time[rows] + design.step * ~events.starts_at_event[owner]) / design.window
    times = (np.cumsum(totals) - totals)[owner]
    times += model.baseline @ baseline_so_far(design.exposure, owner, elapsed, design.window, fit.rhythm)
    recent = design.columns(rows, model.causes, design.basis.table(integrated=True))
    times += np.einsum("c,ci->i", model.kernels.ravel(), recent)
    for cause, strength in zip(model.causes, model.kernels @ design.basis.masses()):
        # Causes that are out of reach have had their whole effect.
        begin, end = np.searchsorted(
            events.by_type[cause], [events.offsets[owner], design.stream.first[rows]]
        )
        times += strength * (end - begin)
    # On a time grid, an event fell anywhere within its step.
    return np.sort(times - rng.random(len(rows)) * design.basis.step * problem.rates())


def check_rescaling(fit: EffectFit, design: Design, seed: int) -> RescalingCheck:
    times = rescaled_times(fit, design, np.random.default_rng([seed, fit.effect]))
    if not (size := len(times)):
        return RescalingCheck(0, np.nan, np.nan, np.full(len(QUANTILES), np.nan))
    uniform = np.sort(-np.expm1(-np.diff(times, prepend=0)))
    distance = float(np.abs(uniform - (np.arange(size) + 0.5) / size).max() + 0.5 / size)
    # Stephens's (1970) correction for small samples.
    p_value = float(kolmogorov(distance * (size**0.5 + 0.12 + 0.11 / size**0.5)))
    return RescalingCheck(size, distance, p_value, np.quantile(uniform, QUANTILES))
