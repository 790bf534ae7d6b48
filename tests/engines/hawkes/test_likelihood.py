"""The likelihood and its optimum, against brute force and against tick."""

import numpy as np
import pytest
from scipy import stats

from tests.engines.hawkes.helpers import events_of, for_tick, independent
from whyboard.engines.hawkes import measures
from whyboard.engines.hawkes.basis import Basis
from whyboard.engines.hawkes.checks import log_likelihood_by_sequence, rescaled_times
from whyboard.engines.hawkes.design import prepare
from whyboard.engines.hawkes.events import DAY, arrange
from whyboard.engines.hawkes.fit import Request, fit_all, fit_effect, gradient_noise
from whyboard.engines.hawkes.simulate import random_workload
from whyboard.engines.hawkes.solver import log_sum


def brute_rate(design, fit, s, times, at_events=False):
    """Per unit of time, from the definition."""
    events, basis, window = design.events, design.basis, design.window
    own = slice(events.offsets[s], events.offsets[s + 1])
    terms = [np.ones(len(times))]
    if fit.rhythm is not None:
        terms.append(fit.rhythm[((events.clock[s] + times) // 3600).astype(int) % 24])
    if not design.paper:
        explained = np.sum((events.time[own] > 0) | ~events.starts_at_event[s])
        watched = events.length[s] + design.step * ~events.starts_at_event[s]
        others = explained - (at_events or events.time[own].max(initial=0) == events.length[s])
        terms += [term * max(others, 0) / (watched / window) for term in terms]
    rate = fit.model.baseline @ terms
    for cause, kernel in zip(fit.model.causes, fit.model.kernels):
        for earlier in events.time[own][events.type[own] == cause]:
            lag = (times - earlier) / window
            shapes = basis.height * np.exp(-((lag[:, None] - basis.centre) ** 2) / (2 * basis.width**2))
            rate += shapes @ kernel * ((lag > 0) & (lag <= basis.reach))
    return rate / window


def brute_integral(design, fit, s, end):
    events = design.events
    if design.step:
        steps = np.arange(int(events.starts_at_event[s]), round(end / design.step) + 1)
        return brute_rate(design, fit, s, steps * design.step).sum() * design.step
    # Gauss's rule between the points where the rate may jump or turn sharply.
    own = events.time[events.offsets[s] : events.offsets[s + 1]]
    lags = design.window * np.append(0, np.geomspace(2e-3, design.basis.reach, 12))
    hours = [] if events.clock is None else np.arange(0, end + DAY, 3600) - events.clock[s]
    cuts = np.unique(np.clip([0, end, *np.add.outer(own, lags).ravel(), *hours], 0, end))
    nodes, weights = np.polynomial.legendre.leggauss(6)
    half = np.diff(cuts)[:, None] / 2
    return (
        brute_rate(design, fit, s, (cuts[:-1, None] + half * (1 + nodes)).ravel()) @ (half * weights).ravel()
    )


def explained_times(design, effect, s):
    events = design.events
    times = events.time[(events.sequence == s) & (events.type == effect)]
    return times[times > 0] if events.starts_at_event[s] else times


def small_log(kind):
    if kind == "rhythm":
        return independent(0, "rates rhythm", types=3, events=500)
    sample = random_workload(4, 300, 8, seed=1)[1]
    time = np.floor(sample.time) if "grid" in kind else sample.time
    start, end = np.zeros(8), np.ceil(sample.length)
    if "unbounded" in kind:
        start = end = np.full(8, np.nan)
    return arrange(sample.sequence, time, sample.type, 4, start, end)[0]


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("kind", ["continuous", "unbounded", "grid", "grid unbounded", "rhythm"])
def test_likelihood_and_rescaled_times_equal_brute_force(kind, paper):
    design = prepare(small_log(kind), paper=paper)
    fit = fit_effect(Request(0, confirmed=(0, 1, 2)), design, 1.0, gradient_noise(design))
    assert fit.model.kernels.any()
    assert (design.step > 0, fit.rhythm is not None) == ("grid" in kind, kind == "rhythm" and not paper)
    totals = [brute_integral(design, fit, s, end) for s, end in enumerate(design.events.length)]
    times = [explained_times(design, 0, s) for s in range(len(totals))]
    expected = [
        np.log(brute_rate(design, fit, s, times[s], True)).sum() - totals[s] for s in range(len(totals))
    ]
    assert fit.log_likelihood == pytest.approx(sum(expected), abs=2e-3)
    assert log_likelihood_by_sequence(fit, design) == pytest.approx(expected, abs=1e-3)

    class NoJitter:
        random = staticmethod(np.zeros)

    rescaled = [
        sum(totals[:s]) + brute_integral(design, fit, s, time) for s in (0, 1) for time in times[s][:12]
    ]
    ours = rescaled_times(fit, design, NoJitter)
    assert [*ours[: len(times[0])][:12], *ours[len(times[0]) :][: len(times[1])][:12]] == pytest.approx(
        rescaled, abs=2e-3
    )


def test_likelihood_has_no_stray_constant():
    design = prepare(events_of([[(1, 0), (2, 0), (3, 0)]], 10, 1))
    assert measures.log_likelihood(fit_all(design)) == pytest.approx(3 * np.log(0.3) - 3)


@pytest.mark.parametrize("scale", [1, 1e-60, 1e60])
def test_logarithms_taken_in_batches_equal_those_taken_singly(scale):
    values = scale * np.random.default_rng(0).uniform(0.1, 9, 29)
    assert log_sum(values) == pytest.approx(np.log(values).sum())


def test_an_empty_sequence_adds_observed_time():
    design = prepare(events_of([[(1, 0), (2, 1)], [(4, 0)], []], 10, 2), paper=True)
    rates = [fit.model.baseline[0] / design.window for fit in fit_all(design, 1000)]
    assert rates == pytest.approx([2 / 30, 1 / 30])


def test_the_penalised_fit_reaches_ticks_objective_on_ticks_basis():
    from tick.hawkes import HawkesSumGaussians

    events, window, alpha = random_workload(6, 4_000, 40, seed=0)[1].events(), 4.0, 20.0
    peer = HawkesSumGaussians(
        window, 5, step_size=1e-7, C=1 / alpha, lasso_grouplasso_ratio=1e-9, max_iter=100
    )
    peer.fit(for_tick(events), events.length, amplitudes_start=np.full((6, 6, 5), 0.05))
    shape = stats.norm(peer.means_gaussians, peer.std_gaussian)

    def objective(baseline, amplitudes):
        total = alpha * np.linalg.norm(amplitudes, axis=2).sum() + baseline.sum() * events.length.sum()
        for s, (a, b) in enumerate(zip(events.offsets, events.offsets[1:])):
            time, type_ = events.time[a:b], events.type[a:b]
            lag = np.subtract.outer(time, time)[:, :, None]
            total -= np.log(
                baseline[type_] + (amplitudes[type_][:, type_] * shape.pdf(lag) * (lag > 0)).sum((1, 2))
            ).sum()
            total += np.sum(
                amplitudes[:, type_] * (shape.cdf(events.length[s] - time[:, None]) - shape.cdf(0))
            )
        return total

    width = np.full(5, peer.std_gaussian / window)
    basis = Basis(peer.means_gaussians / window, width, 1 / (width * np.sqrt(2 * np.pi)), reach=1.5)
    design = prepare(events, window, paper=True, basis=basis)
    fits = fit_all(design, alpha / np.median(gradient_noise(design)) / np.sqrt(2 * np.log(36 / 0.05)))
    ours = np.zeros((6, 6, 5))
    for fit in fits:
        ours[fit.effect, fit.model.causes] = fit.model.kernels
    reached = objective(np.array([fit.model.baseline[0] / window for fit in fits]), ours)
    theirs = objective(peer.baseline, np.maximum(peer.amplitudes, 0))
    assert theirs - 0.1 < reached <= theirs + 1e-4
    assert ours == pytest.approx(peer.amplitudes, abs=3e-3)


def test_nested_models_are_tested_and_others_are_not():
    design = prepare(independent(0, "plain", types=3, events=3_000))
    noise, plain = gradient_noise(design), fit_all(design)
    with_one, with_other = (
        [fit_effect(Request(0, (cause,)), design, 1.0, noise), *plain[1:]] for cause in (1, 2)
    )
    drop_one = measures.measure_edges(design, with_one).p_value[0]
    assert measures.nested_p_value(plain, with_one) == pytest.approx(drop_one, rel=0.02)
    assert measures.nested_p_value(with_one, plain) == measures.nested_p_value(plain, with_one)
    assert np.isnan(
        [measures.nested_p_value(with_one, with_other), measures.nested_p_value(plain, plain)]
    ).all()
