import numpy as np
import pandas as pd
import pytest

from tests.engines.discovery.oracles import marks_of
from whyboard.engines.common.job import Job
from whyboard.engines.discovery import search
from whyboard.engines.discovery.graph import NONE
from whyboard.engines.discovery.knowledge import Knowledge
from whyboard.engines.discovery.sample import Sample, draw, moments
from whyboard.engines.discovery.simulate import random_weights, simulate


def resampled(sample, method, resampling, count=20):
    draws = search.draw_all(sample, count, 0, method.takes_halves(resampling), Job())
    return search.search_all(
        draws, sample, Knowledge.none(sample.wave), method.for_resamples(resampling), Job()
    )


@pytest.mark.parametrize("method", [search.Method("fges", penalty=1), search.Method("fci", alpha=0.05)])
def test_the_default_resampling_does_not_inflate_false_edges(method):
    false = {"whole": 0, "adjusted": 0, "bootstrap": 0}
    for seed in range(10):
        rng = np.random.default_rng(seed)
        weights = random_weights(20, 2, rng)
        sample, absent = Sample.of(simulate(weights, 266, rng)), (weights == 0) & (weights.T == 0)
        false["whole"] += np.count_nonzero(marks_of(sample, **vars(method))[absent]) / 2
        for resampling in ("adjusted", "bootstrap"):
            false[resampling] += (
                absent[tuple(resampled(sample, method, resampling).edges[:, :2].T)].sum() / 20
            )
    assert false["adjusted"] < 1.5 * false["whole"]
    assert false["bootstrap"] > 2 * false["whole"]


def test_resamples_too_large_to_keep_give_the_same_graphs(monkeypatch):
    rng = np.random.default_rng(0)
    sample = Sample.of(simulate(random_weights(8, 3, rng), 200, rng))
    kept = resampled(sample, search.Method(), "adjusted")
    monkeypatch.setattr(search, "MOST_KEPT", 0)
    np.testing.assert_array_equal(resampled(sample, search.Method(), "adjusted").edges, kept.edges)


@pytest.mark.parametrize("half", [False, True])
def test_draws_from_a_matrix_scatter_as_those_from_rows_do(half):
    rows = simulate(np.array([[0, 0.5], [0, 0]]), 400, np.random.default_rng(0))
    samples = Sample.of(rows), Sample.of_covariance(np.cov(rows.T), 400)
    real, simulated = ([draw(s, 0, n, half).correlation[0, 0, 1] for n in range(600)] for s in samples)
    assert np.mean(simulated) == pytest.approx(np.mean(real), abs=0.006)
    assert np.std(simulated) == pytest.approx(np.std(real), rel=0.15)


def test_pairwise_correlations_equal_pandas():
    rng = np.random.default_rng(0)
    rows = simulate(random_weights(6, 2, rng), 500, rng)
    rows[rng.random(rows.shape) < 0.1] = np.nan
    found, present = moments(Sample.of(rows)), (~np.isnan(rows)).astype(int)
    np.testing.assert_allclose(found.correlation[0], pd.DataFrame(rows).corr())
    assert found.rows[0] == (present.T @ present).min()


def test_correlations_at_odds_with_each_other_are_smoothed():
    x, gap = np.random.default_rng(0).normal(size=50), np.full(50, np.nan)
    found = moments(Sample.of(np.block([[x, x, gap], [x, gap, x], [gap, x, -x]]).T))
    assert found.repaired
    assert np.linalg.eigvalsh(found.correlation[0])[0] > 0.1


def test_people_who_did_not_return_make_no_false_edges():
    """One pairwise matrix would mix correlations from 1,000 people with those from 250."""
    false = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        first = rng.normal(size=(1000, 6))
        second = np.where(np.arange(1000)[:, None] < 250, first + 0.3 * rng.normal(size=(1000, 6)), np.nan)
        marks = marks_of(Sample.of(np.hstack([first, second]), wave=np.repeat([0, 1], 6)))
        assert (marks.diagonal(6) != NONE).all()
        false += np.count_nonzero(marks) // 2 - 6
    assert false <= 2


@pytest.mark.parametrize("algorithm", search.NAMES)
def test_a_column_that_is_constant_or_a_copy_in_some_resamples(algorithm):
    rng = np.random.default_rng(0)
    rows = np.column_stack(
        [simulate(np.eye(2, k=1), 200, rng), np.arange(200) < 1, np.arange(200) < 30, np.arange(200) < 31]
    )
    found = resampled(Sample.of(rows), search.Method(algorithm), "bootstrap")
    assert found.repaired > 0
    assert np.count_nonzero((found.edges[:, :2] == (0, 1)).all(axis=1)) == 20
