from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from whyboard.engines.common.job import Job
from whyboard.engines.rnn.response import quartile_groups, response

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def ours(states, values, rows=None):
    rows = np.arange(len(values)) if rows is None else rows
    return response(np.asarray(states), quartile_groups(np.asarray(values, float), rows), Job())


def by_scipy(states, values):
    expected = np.full((len(states), values.shape[1]), np.nan)
    for feature, x in enumerate(values.T):
        low, high = np.nanquantile(x, [0.25, 0.75])
        groups = [mask for mask in (x < low, (x >= low) & (x <= high), x > high) if mask.any()]
        for unit, h in enumerate(states.astype(float)):
            pairs = [ks_2samp(h[a], h[b], method="asymp").statistic for a, b in combinations(groups, 2)]
            expected[unit, feature] = max(pairs, default=np.nan)
    return expected


@given(
    seed=st.integers(0, 2**31),
    samples=st.sampled_from([1, 2, 3, 7, 15, 16, 31, 200, 4000]),
    levels=st.sampled_from([1, 2, 5, 10**6]),
    missing=st.sampled_from([0, 0.3, 0.9]),
    dtype=st.sampled_from([np.float32, np.float64]),
    shared_rows=st.booleans(),
)
def test_equals_scipy_with_ties_empty_groups_and_missing_values(
    seed, samples, levels, missing, dtype, shared_rows
):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(samples, 6))
    values[:, 1], values[:, 2], values[:, 3] = values[:, 1].round(), (values[:, 2] - 1).clip(0), 4
    values[:, 1:5][rng.random((samples, 4)) < missing] = np.nan
    rows = rng.integers(0, samples, 2 * samples) if shared_rows else np.arange(samples)
    signal = np.tanh(rng.normal(size=(3, len(rows))) + [[0], [1], [-4]] * values[rows, 0])
    states = (np.round(signal * levels) / levels).astype(dtype)  # rounding also gives both -0.0 and 0.0
    np.testing.assert_allclose(ours(states, values, rows), by_scipy(states, values[rows]), rtol=0, atol=1e-12)


def test_equals_scipy_at_200_000_samples():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200_000, 3))
    values[:, 1] = np.where(rng.random(200_000) < 0.1, np.nan, values[:, 1].round(1))
    states = np.array([values[:, 0], np.tanh(5 * values[:, 0] + 9 * rng.normal(size=200_000))], np.float32)
    found = ours(states, values)
    np.testing.assert_allclose(found, by_scipy(states, values), rtol=0, atol=1e-12)
    assert found[0, 0] == pytest.approx(1, abs=1e-12)


def test_the_worked_case():
    x = np.arange(1.0, 9)
    states = [x, np.ones(8), [0, 1, 0, 1, 0, 1, 0, 1], [0, 1, 0, 0, 0, 1, 0, 1]]
    assert ours(states, x[:, None]).ravel().tolist() == [1, 0, 0, 0.25]


def test_coinciding_quartiles_leave_two_groups_and_a_constant_one():
    rain = np.r_[np.zeros(90), np.arange(1, 11)]
    values = np.c_[rain, np.ones(100)]
    assert quartile_groups(values, np.arange(100)).sizes.T.tolist() == [[0, 90, 10], [0, 100, 0]]
    np.testing.assert_allclose(ours([np.arange(100.0)], values), [[1, np.nan]])
