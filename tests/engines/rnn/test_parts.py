import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, silhouette_score

from benchmarks.rnn import neighbour_recall
from whyboard.engines.common.job import Cancelled, Job
from whyboard.engines.rnn.clusters import cluster, silhouettes
from whyboard.engines.rnn.projection import embed, principal_components
from whyboard.engines.rnn.rings import cells_of, distance_and_bearing
from whyboard.engines.rnn.windows import fill_forward, ticks_of, unbroken_ends

METHODS = ["agglomerative", "spectral", "coclustering"]


def blocks():
    rng = np.random.default_rng(0)
    units, features = rng.permutation(30) % 3, rng.permutation(40) % 3
    matrix = 0.1 + 0.6 * (units[:, None] == features) + 0.05 * rng.random((30, 40))
    matrix[0], matrix[:, 0] = 0, np.nan
    return matrix, units, features


@pytest.mark.parametrize("method", METHODS)
def test_planted_blocks_are_found_with_dead_units_and_constant_features_set_aside(method):
    matrix, units, features = blocks()
    found = cluster(matrix, method, 3, 3, 0)
    assert (found.units[0], found.features[0]) == (-1, -1)
    assert adjusted_rand_score(units[1:], found.units[1:]) == 1
    assert adjusted_rand_score(features[1:], found.features[1:]) == 1
    assert found.links(matrix)[1, 2] == pytest.approx(matrix[found.units == 1][:, found.features == 2].mean())
    curve = pd.DataFrame(silhouettes(matrix, method, 0, Job())).set_index(0)
    assert curve.idxmax().tolist() == [3, 3]
    assert curve.loc[3, 1] == pytest.approx(silhouette_score(matrix[1:, 1:], units[1:]))


@pytest.mark.parametrize("method", METHODS)
def test_clusters_do_not_depend_on_the_order_of_features(method):
    rng = np.random.default_rng(1)
    matrix, order = rng.random((20, 30)), rng.permutation(30)
    first, second = cluster(matrix, method, 5, 5, 0), cluster(matrix[:, order], method, 5, 5, 0)
    assert (first.features[order] == second.features).all()
    assert (first.units == second.units).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("matrix", [np.zeros((3, 2)), np.ones((1, 1)), np.ones((4, 3)), np.eye(3)])
def test_tiny_and_flat_matrices_are_clustered(method, matrix):
    assert cluster(matrix, method, 10, 10, 0).units.shape == (len(matrix),)
    assert all(k >= 2 for k, *_ in silhouettes(matrix, method, 0, Job()))


@given(
    st.lists(st.sampled_from([1, 1, 1, 1, 2, 7]), min_size=12, max_size=40),
    st.integers(1, 5),
    st.integers(0, 4),
)
def test_windows_and_filling_equal_pandas_on_a_full_grid(gaps, steps, most):
    ticks = np.cumsum(gaps)
    values = np.random.default_rng(sum(gaps)).choice([np.nan, 1.0, 2.0, 3.0], (len(ticks), 2))
    grid = pd.DataFrame(values, ticks).reindex(range(ticks[-1] + 1))
    expected = (grid.ffill(limit=most) if most else grid).loc[ticks]
    filled, count = fill_forward(values, ticks, most)
    np.testing.assert_array_equal(filled, expected)
    assert count == np.isnan(values).sum() - np.isnan(filled).sum()
    whole = [row for row, tick in enumerate(ticks) if set(range(tick - steps + 1, tick + 1)) <= set(ticks)]
    assert unbroken_ends(ticks, steps).tolist() == whole


def test_months_are_steps_and_a_time_off_the_grid_is_a_gap():
    months = pd.date_range("2020", periods=30, freq="MS").delete(10).as_unit("s").asi8
    assert ticks_of(months.astype(float))[0].tolist() == [*range(10), *range(11, 30)]
    assert unbroken_ends(ticks_of(np.array([0, 1, 2, 2.5, 3.5, 4.5]))[0], 3).tolist() == [2, 5]


def test_distances_and_directions_from_dongsi():
    # Dongsi, Guanyuan, Tiantan, Shunyi, Dingling
    north, east = np.array(
        [[39.929, 39.929, 39.886, 40.127, 40.292], [116.417, 116.339, 116.407, 116.655, 116.22]]
    )
    distance, bearing = distance_and_bearing(north, east, 0)
    assert distance.round(1).tolist() == [0, 6.7, 4.9, 29.9, 43.7]
    ring, direction = cells_of(distance[1:], bearing[1:], np.array([10, 30]))
    assert (ring.tolist(), direction.tolist()[:3], round(bearing[4])) == ([0, 0, 1, 2], [6, 4, 1], 338)


def test_the_projection_keeps_as_many_neighbours_as_default_tsne():
    from openTSNE import TSNE

    points = make_blobs(400, 40, centers=4, random_state=0)[0] * 0.9 ** np.arange(40)
    ours = neighbour_recall(points, embed(principal_components(points), 0, Job()))
    assert ours >= neighbour_recall(points, np.array(TSNE(random_state=0).fit(points))) - 0.01


@pytest.mark.parametrize("width", [40, 1500])
def test_principal_components_equal_scikit_learns(width):
    points = np.random.default_rng(0).normal(size=(200, width)) * 0.8 ** np.arange(width)
    ours, theirs = principal_components(points), PCA(5, svd_solver="full").fit_transform(points)
    np.testing.assert_allclose(ours[:, :5] / ours[:, 0].std(), theirs / theirs[:, 0].std(), atol=1e-6)


def test_the_projection_can_be_cancelled():
    job = Job(lambda message, _: message == "Laying out the cases" and job.cancel())
    with pytest.raises(Cancelled):
        embed(np.random.default_rng(0).random((100, 3)), 0, job)
