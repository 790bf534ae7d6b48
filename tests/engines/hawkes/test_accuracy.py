"""Simulations with a known graph."""

import numpy as np
import pytest

from tests.engines.hawkes.helpers import WORKLOADS, events_of, f1, fitted_strengths, independent, links
from whyboard.engines.hawkes import measures
from whyboard.engines.hawkes.design import prepare
from whyboard.engines.hawkes.fit import Request, fit_all, fit_effect, gradient_noise
from whyboard.engines.hawkes.simulate import LAG_SHAPES, Process, random_workload, simulate

CASES = [("S", shape) for shape in LAG_SHAPES] + [pytest.param("L", "gamma", marks=pytest.mark.full)]
NULLS = [
    "plain",
    "rates",
    "rhythm",
    "rates rhythm",
    "dates",
    "dates rates unbounded",
    "short rates",
    "short rates unbounded",
]


@pytest.mark.parametrize(("size", "shape"), CASES)
def test_defaults_recover_the_graph_and_its_strengths(size, shape):
    scores, errors = [], []
    for seed in range(5):
        process, sample = random_workload(*WORKLOADS[size], seed, shape=shape)
        found, true = fitted_strengths(sample.events()), process.strength
        scores.append(f1(found, true))
        errors.append(np.abs(found[true > 0] / true[true > 0] - 1).mean())
    assert np.mean(scores) >= 0.97
    assert np.mean(errors) <= 0.1


@pytest.mark.parametrize("traits", NULLS)
def test_independent_types_give_at_most_one_false_edge_in_380(traits):
    assert np.mean([len(links(fitted_strengths(independent(seed, traits)))) for seed in range(10)]) <= 1


def test_a_constant_baseline_would_fall_for_unequal_rates():
    assert len(links(fitted_strengths(independent(0, "rates", events=20_000), paper=True))) > 20


def test_p_values_of_absent_edges_err_on_the_safe_side():
    design = prepare(independent(0, "rates"))
    noise = gradient_noise(design)
    fits = [
        fit_effect(Request(effect, (cause,)), design, 1.0, noise)
        for effect in range(20)
        for cause in range(20)
    ]
    statistics = [fit.statistic[list(fit.model.causes).index(n % 20)] for n, fit in enumerate(fits)]
    p_values = measures.p_values(np.array(statistics), design.basis.size)
    for level in (0.01, 0.05, 0.2):
        assert np.mean(p_values < level) <= level
    assert np.mean(p_values < 0.2) > 0.04


def chain(lags=(1.0, 1.0), strengths=(0.6, 0.6), sequences=400, length=100.0):
    strength, lag = np.diag(strengths, 1), np.diag(lags, 1)
    process = Process(np.array([0.1, 0.02, 0.02]), strength, lag)
    return simulate(process, np.full(sequences, length), np.random.default_rng(0)).events()


def test_equal_effects_have_equal_strength_whatever_their_lags():
    design = prepare(chain(lags=(0.3, 3.0), strengths=(0.3, 0.3), sequences=1500))
    edges = measures.measure_edges(design, fit_all(design))
    assert edges.strength == pytest.approx([0.3, 0.3], rel=0.1)
    assert edges.lag == pytest.approx(0.839 * np.array([0.3, 3.0]), rel=0.15)  # the gamma's median
    assert edges.share == pytest.approx([0.03 / 0.05, 0.015 / 0.035], rel=0.1)


def test_the_activity_term_takes_no_credit_from_true_causes_in_short_sequences():
    found = fitted_strengths(chain(strengths=(0.5, 0.5), sequences=10_000, length=20.0))
    assert np.diag(found, 1) == pytest.approx([0.5, 0.5], rel=0.05)


def test_deleting_a_step_of_a_chain_hands_its_events_to_the_step_before():
    design = prepare(chain())
    free, noise = fit_all(design), gradient_noise(design)
    warm, cold = (fit_effect(Request(2, deleted=(1,)), design, 1.0, noise, start) for start in (free, None))
    assert list(free[2].model.causes) == [1]
    assert 0 in warm.model.causes and 1 not in warm.model.causes
    assert warm.log_likelihood < free[2].log_likelihood - 100
    assert warm.log_likelihood == pytest.approx(cold.log_likelihood, abs=1e-3)
    assert warm.model.kernels == pytest.approx(cold.model.kernels, abs=1e-3)


@pytest.mark.parametrize("paper", [False, True])
def test_a_refit_ends_where_a_fit_from_nothing_does(paper):
    design = prepare(random_workload(12, 20_000, 200, seed=3)[1].events(), paper=paper)
    free, noise = fit_all(design), gradient_noise(design)
    for fit in free:
        request = Request(
            fit.effect, confirmed=(fit.effect,), deleted=tuple(set(fit.model.causes[:2]) - {fit.effect})
        )
        warm, cold = (fit_effect(request, design, 1.0, noise, start) for start in (free, None))
        assert list(warm.model.causes) == list(cold.model.causes)
        assert warm.model.kernels == pytest.approx(cold.model.kernels, abs=1e-3)


@pytest.mark.parametrize("paper", [False, True])
def test_a_confirmed_edge_is_neither_penalised_nor_pruned(paper):
    design = prepare(chain(), paper=paper)
    fit = fit_effect(Request(2, confirmed=(1, 2)), design, 1000.0, gradient_noise(design))
    assert list(fit.model.causes) == [1, 2]
    assert fit.model.kernels[0] @ design.basis.masses() == pytest.approx(0.6, abs=0.08)


def test_two_effects_for_each_cause_are_strength_two_and_no_explosion():
    design = prepare(chain(strengths=(2.0, 0.0)))
    edges = measures.measure_edges(design, fit_all(design))
    assert edges.strength == pytest.approx([2], rel=0.05)
    assert measures.spectral_radius(edges, 3) == 0


@pytest.mark.parametrize("paper", [False, True])
def test_no_coefficient_is_negative_and_other_blocks_are_exactly_zero(paper):
    strength = np.kron(np.eye(2), np.full((2, 2), 0.3))
    sample = simulate(
        Process(np.full(4, 0.1), strength, np.ones((4, 4))), np.full(40, 500.0), np.random.default_rng(0)
    )
    design = prepare(sample.events(), 5.0, paper=paper)
    edges = measures.measure_edges(design, fit_all(design, 2.0 if paper else 1.0))
    assert edges.kernels.min() >= 0
    assert np.array_equal(measures.strength_matrix(edges, 4) > 0, strength > 0)


def test_types_that_always_coincide_do_not_excite_each_other():
    times = np.random.default_rng(0).uniform(0, 100, (200, 10))
    events = events_of([[(time, type_) for time in row for type_ in (0, 1)] for row in times], 100, 2)
    assert not fitted_strengths(events).any()
