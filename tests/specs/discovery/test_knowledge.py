import networkx as nx
import numpy as np
import pandas as pd
import pytest

import whyboard as wb
from tests.specs.discovery.helpers import COLLIDER, collider, joined, lines, once
from whyboard.engines.discovery import search

every_algorithm = pytest.mark.parametrize("algorithm", search.NAMES)


@every_algorithm
def test_one_direction_forbidden_leaves_the_reverse_and_both_leave_none(algorithm):
    table = collider()[["C", "D"]]
    one = once(table, algorithm=algorithm, forbidden=[("C", "D")], resamples=10)
    assert lines(one.pairs) == {"D o-> C" if algorithm == "fci" else "D --> C"}
    assert one.edges.mark_frequency[0] == 1
    both = once(table, algorithm=algorithm, forbidden=[("c", "d"), ("D", "C")], resamples=10)
    assert both.pairs.empty
    assert both.associations.empty
    assert both.text.startswith("No edge")


@every_algorithm
def test_a_required_edge_is_in_every_resample(algorithm):
    edges = once(collider(), algorithm=algorithm, required=[("B", "A")], resamples=10).edges
    assert edges.query("source == 'B' and target == 'A' and mark == '-->'").mark_frequency.tolist() == [1]


@every_algorithm
def test_a_tier_without_edges_keeps_its_associations(algorithm):
    table = collider().assign(B=lambda t: t.B + 0.8 * t.A)
    results = once(
        table, algorithm=algorithm, tiers=[["A", "B"], ["C", "D"]], no_edges_within=[0], resamples=10
    )
    assert frozenset("AB") not in joined(results.pairs) | joined(results.whole)
    assert results.associations.to_numpy().tolist() == [["A", "B", 1.0]]
    assert ("A", "B", "association") in results.get("dag").left_out


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tiers": [["A", "X"], ["Y"]]}, "names 'X', 'Y'"),
        ({"forbidden": [("A", "Dd")]}, "Did you mean 'D'"),
        ({"tiers": [["A"], ["a"]]}, "in tier 0 and in tier 1"),
        ({"tiers": [["A"]], "no_edges_within": [1]}, "numbered from 0"),
        ({"forbidden": [("A", "B")], "required": [("A", "B")]}, "also forbidden"),
        ({"tiers": [["A"], ["B"]], "required": [("B", "A")]}, "points back"),
        ({"tiers": [["A", "B"]], "no_edges_within": 0, "required": [("B", "A")]}, "no edges within"),
        ({"required": [("A", "B"), ("B", "C"), ("C", "A")]}, "a cycle among 'A', 'B', 'C'"),
        ({"required": [("A", "A")]}, "to itself"),
        ({"algorithm": "sem", "start": [("A", "B"), ("B", "A")]}, "a cycle"),
        ({"tiers": ["A", "B"]}, "a list of lists"),
        ({"no_edges_within": [-1]}, "tier numbers"),
    ],
)
def test_unknown_names_and_contradictions_are_errors(settings, message):
    with pytest.raises(wb.WhyboardError, match=message):
        once(collider(), **settings).edges  # noqa: B018


def test_knowledge_of_a_column_that_is_not_analysed_waits():
    results = once(collider(), variables=["A", "C"], tiers=[["A", "B"], ["C", "D"]], required=[("B", "C")])
    assert lines(results.edges) == {"A --> C"}
    assert "not analysed: 'B → C'" in results.text


def test_sem_starts_from_the_given_graph():
    assert lines(once(collider(), algorithm="sem", start=[("A", "C"), ("B", "C")]).edges) == COLLIDER
    assert "D --> A" in lines(once(collider(), algorithm="sem", start=[("D", "A")]).edges)


def test_an_edit_of_the_knowledge_draws_no_new_resamples_and_a_threshold_searches_nothing(monkeypatch):
    spec = wb.DiscoverySpec(data=collider(seed=11), resamples=5)
    assert lines(spec.results.edges) == COLLIDER
    monkeypatch.setattr(search, "draw", None)
    spec.forbidden = [("C", "D"), ("D", "C")]
    assert "C --> D" not in lines(spec.results.edges)
    monkeypatch.setattr(search, "search", None)
    spec.min_frequency = 0
    assert len(spec.results.edges) == len(spec.results.pairs)


def test_effects_equal_least_squares():
    from scipy.stats import linregress

    table = collider()
    table["G"] = np.where(np.arange(2000) % 4, "usual", "rare")
    table["H"] = (table.G == "rare") * 0.9 + np.random.default_rng(1).normal(size=2000)
    effects = once(table, tiers=[["G"], ["H"]]).effects.set_index(["source", "target"])
    for pair, cause in {
        ("C", "D"): table.C / table.C.std(ddof=0),
        ("G", "H"): 1.0 * (table.G == "rare"),
    }.items():
        fit = linregress(cause, table[pair[1]] / table[pair[1]].std(ddof=0))
        assert effects.effect[pair] == pytest.approx(fit.slope)
        assert (effects.high - effects.low)[pair] == pytest.approx(2 * 1.9612 * fit.stderr, rel=1e-3)
    assert effects.unit["G", "H"] == "SD for rare against usual"
    assert effects.effect["A", "C"] == pytest.approx(0.8 / np.sqrt(2), abs=0.04)


def test_no_effect_is_given_where_the_graph_leaves_it_open():
    assert once(collider()[["A", "C", "D"]]).effects.empty
    assert joined(once(collider(), algorithm="fci").effects) == {frozenset("CD")}


@pytest.mark.parametrize("algorithm", ["boss", "fci"])
def test_the_dag_makes_no_new_collider_and_says_what_it_chose(algorithm):
    chain = pd.DataFrame(
        np.random.default_rng(0).normal(size=(3000, 5)).cumsum(axis=1), columns=list("AEBDC")
    )
    dag = once(chain, algorithm=algorithm).get("dag")
    assert len(dag.edges) == 4
    assert dag.chosen == dag.edges
    assert max(degree for _, degree in nx.DiGraph(list(dag.edges)).in_degree) == 1


def test_the_dag_leaves_out_a_hidden_cause():
    a, b, c, d, hidden = np.random.default_rng(0).normal(size=(5, 3000))
    dag = once(pd.DataFrame({"A": a, "B": a + hidden + b, "C": d + hidden + c, "D": d}), algorithm="fci").get(
        "dag"
    )
    assert dag.edges == dag.chosen == (("A", "B"), ("D", "C"))
    assert dag.left_out == (("B", "C", "<->"),)
