"""The geometry of the graph view, and small shared statistics."""

import itertools
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from whyboard.dashboards.common.graph import Edge, Graph, Node
from whyboard.engines.common.false_discovery import q_values
from whyboard.engines.common.layout import lay_out


@given(st.integers(1, 120), st.integers(0, 3), st.integers(0, 99), st.booleans())
def test_no_two_boxes_overlap(count, degree, seed, tiered):
    rng = np.random.default_rng(seed)
    widths, links = rng.uniform(40, 200, count), rng.integers(0, count, (count * degree, 2)).tolist()
    layout = lay_out(widths, 40, links, (700, 500), rng.integers(0, 3, count) if tiered else None)
    for a, b in itertools.combinations(range(count), 2):
        beside = max(layout.x[a] - layout.x[b] - widths[b], layout.x[b] - layout.x[a] - widths[a])
        assert beside > -1e-6 or abs(layout.y[a] - layout.y[b]) > 40 - 1e-6


@given(st.integers(0, 99))
def test_causes_lie_above_effects(seed):
    links = [(a, b) for a, b in nx.gnp_random_graph(11, 0.3, seed).edges]
    linked = len({node for link in links for node in link})
    layout = lay_out(np.full(11, 90.0), 40, links, (700, 40 * 11 * 11 / max(linked, 1)))
    assert all(layout.y[a] > layout.y[b] for a, b in links)


def test_the_least_important_edge_of_a_cycle_points_up():
    layout = lay_out(np.full(3, 90.0), 40, [(1, 2), (2, 0), (0, 1)], (700, 500))
    assert layout.y[1] > layout.y[2] > layout.y[0]


def test_nodes_stay_put_arrows_touch_rims_and_taps_find_both():
    tapped = []
    graph, nodes = Graph(on_node=tapped.append, on_edge=tapped.append), [Node(name) for name in "abc"]
    graph.show(nodes, [Edge("a", "b"), Edge("b", "c")], dark=False)
    before = graph.centres.copy()
    graph.show(nodes, [Edge("a", "b"), Edge("b", "a"), Edge("c", "c")], dark=False)
    np.testing.assert_array_equal(graph.centres, before)
    marks, lines = graph._sources["marks"].data, graph._sources["edges"].data
    for target, xs, ys in zip(lines["target"], marks["xs"], marks["ys"]):
        assert np.hypot(*([xs[0], ys[0]] - before["abc".index(target)])) == pytest.approx(14, abs=0.5)
    for x, y in [
        before[0],
        *((xs[len(xs) // 2], ys[len(ys) // 2]) for xs, ys in zip(lines["xs"], lines["ys"])),
    ]:
        graph._tapped(SimpleNamespace(x=x, y=y))
    assert tapped == ["a", ("c", "c"), ("b", "a"), ("a", "b")]


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_q_values_equal_scipys(p):
    np.testing.assert_allclose(
        q_values(np.array([np.nan, *p])), [np.nan, *false_discovery_control(p)], atol=1e-12
    )
