"""GES, BOSS and SEM."""

from dataclasses import replace
from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.discovery.workload import accuracy, one_search, workload
from tests.engines.discovery.oracles import digraph, marks_of, population, score_test, true_pattern
from whyboard.engines.discovery import boss, sem
from whyboard.engines.discovery.effects import causal_marks, one_dag
from whyboard.engines.discovery.graph import ARROW, NONE, TAIL
from whyboard.engines.discovery.knowledge import Knowledge, causes_first, descendants
from whyboard.engines.discovery.partial import pose
from whyboard.engines.discovery.pattern import pattern_of
from whyboard.engines.discovery.sample import Sample, moments
from whyboard.engines.discovery.search import NAMES, Method, search
from whyboard.engines.discovery.simulate import random_weights, simulate

seeds = st.integers(0, 10**6)


def problem_of(sample, knowledge=None, penalty=2):
    return pose(moments(sample), sample.start, knowledge or Knowledge.none(sample.wave), penalty)


@pytest.mark.parametrize(
    ("variables", "degree", "penalty"),
    [(8, 3, 1), (10, 2, 2), (10, 4, 2), pytest.param(20, 4, 2, marks=pytest.mark.full)],
)
def test_ges_equals_causal_learns(variables, degree, penalty):
    from causallearn.search.ScoreBased.GES import ges

    for seed in range(4):
        rows, _ = workload(variables, degree, seed)
        theirs = ges(rows, lambda_value=penalty / 2)["G"].graph.T
        expected = np.select([theirs == -1, theirs == 1], [TAIL, ARROW], NONE)
        np.testing.assert_array_equal(marks_of(Sample.of(rows), algorithm="fges", penalty=penalty), expected)


@settings(max_examples=150)
@given(seeds)
def test_a_pattern_holds_what_all_allowed_equivalent_dags_share(seed):
    rng = np.random.default_rng(seed)
    weights = random_weights(5, rng.choice([2, 2.8, 3.2]), rng)
    dag, sample = weights != 0, population(weights, 5)
    knowledge = replace(Knowledge.none(sample.wave), forbidden=dag.T & (rng.random((5, 5)) < 0.25))
    pattern = pattern_of(problem_of(sample, knowledge), dag, causes_first(descendants(dag)))
    np.testing.assert_array_equal(pattern.arcs, true_pattern(dag, ~knowledge.forbidden))


@pytest.mark.parametrize("algorithm", ["fges", "boss"])
@given(seed=seeds)
def test_without_sampling_error_the_true_class_is_found(algorithm, seed):
    weights = random_weights(6, 2.4, np.random.default_rng(seed))
    marks = marks_of(population(weights, 6), algorithm=algorithm)
    np.testing.assert_array_equal(marks.T == TAIL, true_pattern(weights != 0, np.ones((6, 6), bool)))


def block_score(matrix, rows, sample, dag):
    def log_det(variables):
        columns = sample.columns(variables)
        return np.linalg.slogdet(matrix[np.ix_(columns, columns)])[1]

    total = 0
    for y in range(len(dag)):
        parents = list(np.flatnonzero(dag[:, y]))
        freedom = len(sample.columns([y])) * len(sample.columns(parents))
        total -= rows * (log_det([y, *parents]) - log_det(parents)) + 2 * freedom * np.log(rows)
    return total


@pytest.mark.parametrize("seed", range(5))
def test_boss_reaches_the_best_score_of_all_dags_with_blocks(seed):
    rng = np.random.default_rng(seed)
    sample = Sample.of(simulate(random_weights(7, 2, rng), 400, rng), np.array([0, 1, 4, 5, 7]))
    matrix, found = (
        moments(sample).correlation[0],
        search(moments(sample), sample.start, Knowledge.none(sample.wave), Method()),
    )
    place = np.argsort(found.order)
    ours = block_score(matrix, 400, sample, (found.marks(4) != NONE) & np.less.outer(place, place))
    best = -np.inf
    for order in permutations(range(4)):
        for edges in range(64):
            dag = np.zeros((4, 4), bool)
            dag[tuple(np.array(order)[side] for side in np.triu_indices(4, 1))] = edges >> np.arange(6) & 1
            best = max(best, block_score(matrix, 400, sample, dag))
    assert ours == pytest.approx(best)


def test_boss_does_not_depend_on_the_room_for_its_trees(monkeypatch):
    rows, _ = workload(20, 4, 0)
    roomy = one_search(rows)
    monkeypatch.setattr(boss, "MOST_BRANCHES", 1)
    np.testing.assert_array_equal(one_search(rows), roomy)


@pytest.mark.parametrize(("variables", "degree"), [(20, 2), (20, 4), (100, 2), (100, 4)])
@pytest.mark.parametrize("first_seed", [0, 10, 20])
def test_the_default_search_is_accurate(variables, degree, first_seed):
    cases = [workload(variables, degree, first_seed + seed) for seed in range(10)]
    mean = np.mean([accuracy(one_search(rows), dag) for rows, dag in cases], axis=0)
    assert (mean >= [0.94, 0.94, 0.85, 0.85]).all(), mean


def test_chance_edges_do_not_spoil_a_wide_graph():
    rows, dag = workload(500, 2, 0)
    assert (accuracy(one_search(rows), dag) > 0.96).all()


@pytest.mark.parametrize("seed", range(4))
def test_modification_indices_equal_the_score_test(seed):
    rng = np.random.default_rng(seed)
    weights = random_weights(6, 3, rng)
    sample, dag = Sample.of(simulate(weights, 500, rng)), (weights != 0) & (rng.random((6, 6)) < 0.6)
    reach = descendants(dag)
    ours = sem.modification_indices(problem_of(sample), dag, reach)
    for cause, effect in np.argwhere(~dag & ~reach.T & ~np.eye(6, dtype=bool)):
        direct = score_test(moments(sample).correlation[0], 500, dag, cause, effect)
        assert ours[cause, effect] == pytest.approx(direct, rel=1e-6, abs=1e-8)


def test_a_blocks_index_is_pillais_trace():
    rng = np.random.default_rng(0)
    sample = Sample.of(simulate(random_weights(5, 3, rng), 300, rng), np.array([0, 2, 5]))
    matrix, empty = moments(sample).correlation[0], np.zeros((2, 2), bool)
    trace = np.trace(
        np.linalg.solve(matrix[:2, :2], matrix[:2, 2:]) @ np.linalg.solve(matrix[2:, 2:], matrix[2:, :2])
    )
    assert sem.modification_indices(problem_of(sample), empty, empty)[[0, 1], [1, 0]] == pytest.approx(
        300 * trace
    )


def test_sems_ties_go_to_the_first_variable():
    marks = marks_of(population(np.array([[0, 0], [0.5, 0]]), 2), algorithm="sem")
    assert (marks[1, 0], marks[0, 1]) == (TAIL, ARROW)


@pytest.mark.parametrize("algorithm", NAMES)
@settings(max_examples=150)
@given(seed=seeds)
def test_no_result_breaks_the_knowledge_even_if_it_is_wrong(algorithm, seed):
    rng = np.random.default_rng(seed)
    rows = simulate(random_weights(11, rng.choice([2, 4, 6]), rng), rng.choice([15, 300]), rng)
    sample = Sample.of(rows, np.array([0, 1, 3, 4, 5, 6, 7, 8, 9, 11]))
    tier, everyone, place = rng.integers(-1, rng.integers(0, 4), 9), np.arange(9), rng.permutation(9)
    known = replace(
        Knowledge.none(sample.wave),
        tier=tier,
        closed=tier == rng.integers(4),
        forbidden=rng.random((9, 9)) < 0.2,
    )
    allowed = known.searchable() & ~known.associated(everyone[:, None], everyone)
    known = replace(known, required=allowed & np.less.outer(place, place) & (rng.random((9, 9)) < 0.15))
    found = search(moments(sample), sample.start, known, Method(algorithm))
    marks = causal_marks(found, known)
    assert not ((marks != NONE) & (marks.T != ARROW) & ~allowed).any()
    assert not marks[~allowed & ~allowed.T].any()
    assert ((marks == ARROW) & (marks.T == TAIL))[known.required].all()
    arrows, left_out = one_dag(marks, found.order, known.required)
    assert nx.is_directed_acyclic_graph(nx.DiGraph(arrows))
    assert all(allowed[pair] and marks[pair[::-1]] != ARROW for pair in arrows)
    assert set(digraph(known.required).edges) <= set(arrows)
    assert len(arrows) + len(left_out) == np.count_nonzero(marks) // 2
    assert algorithm == "fci" or not left_out


@pytest.mark.parametrize("algorithm", ["fges", "boss"])
@given(seed=seeds)
def test_true_knowledge_gives_the_true_pattern(algorithm, seed):
    weights = random_weights(6, 2.4, np.random.default_rng(seed))
    dag, sample = weights != 0, population(weights, 6)
    knowledge = replace(Knowledge.none(sample.wave), tier=np.minimum(descendants(dag).sum(axis=0), 2))
    marks = marks_of(sample, knowledge, algorithm=algorithm)
    np.testing.assert_array_equal(marks.T == TAIL, true_pattern(dag, knowledge.searchable()))


@pytest.mark.full
def test_a_thousand_variables():
    rows, dag = workload(1000, 2, 0)
    assert (accuracy(one_search(rows), dag)[:2] > [0.98, 0.98]).all()
