from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engines.bayes import oracle
from whyboard.engines.bayes import contraction, outlook, schedule
from whyboard.engines.bayes.explain import explain
from whyboard.engines.bayes.inference import posteriors
from whyboard.engines.bayes.network import Findings, Network
from whyboard.engines.bayes.outlook import joints
from whyboard.engines.bayes.paths import flow
from whyboard.engines.bayes.pruning import possible_states
from whyboard.engines.bayes.roles import ABSENT, ALPHAS, ROLES, first_level
from whyboard.engines.bayes.simulate import random_network, sample
from whyboard.engines.bayes.structure import mask_of
from whyboard.engines.bayes.subsets import clashes
from whyboard.engines.common.job import Cancelled, Job

seeds = st.integers(0, 2**32 - 1)


def problem(seed, most_variables=9, missing=None):
    """A network with zeros, a target, and cases of which some are impossible."""
    rng = np.random.default_rng(seed)
    network = random_network(rng.integers(2, most_variables + 1), rng, zeros=rng.choice([0, 0.3, 0.6]))
    target, *others = rng.permutation(len(network)).tolist()
    variables = np.array(sorted(others[: rng.integers(1, len(others) + 1)]))
    states = sample(network, 4, rng)
    states[0] = rng.integers(network.structure.sizes)
    states[rng.random(states.shape) < (rng.choice([0, 0.3]) if missing is None else missing)] = -1
    return network, target, Findings(variables, states[:, variables])


def each_case(findings):
    for case, row in enumerate(findings.states.tolist()):
        yield case, {v: state for v, state in zip(findings.variables.tolist(), row) if state >= 0}


def check_against_enumeration(network, target, findings):
    found, joint, graph = (
        explain(network, target, findings, None, Job()),
        oracle.joint_of(network),
        oracle.graph_of(network),
    )
    column, queries = findings.variables.tolist().index, found.queries.variables.tolist()
    blanket = set(nx.moral_graph(graph)[target])
    for case, seen in each_case(findings):
        assert np.exp(found.log_probability[case]) == pytest.approx(
            oracle.weights(joint, target, seen).sum(), rel=1e-9, abs=0
        )
        if found.log_probability[case] == -np.inf:
            assert np.isnan(found.posterior[case]).all() and (found.role[case] == ABSENT).all()
            continue

        def sides(variable, finding, seen=seen):
            return [
                oracle.belief(joint, variable, some) for some in (seen, oracle.dropped(seen, finding), {})
            ]

        for variable in set(queries) - set(seen):
            posterior, _, prior = sides(variable, None)
            assert found.posterior[case, found.queries.states(variable)] == pytest.approx(posterior, abs=1e-9)
            assert found.prior[found.queries.states(variable)] == pytest.approx(prior, abs=1e-9)
        impacts = {v: oracle.hellinger(*sides(target, v)[:2]) for v in seen}
        posterior, _, prior = sides(target, None)
        alpha, threshold, significant = oracle.significance(posterior, prior, impacts)
        assert found.summary[case] == pytest.approx(
            [oracle.hellinger(posterior, prior), alpha, threshold], abs=1e-9
        )
        assert set(findings.variables[found.significant[case]]) == significant
        for v in seen:
            assert found.impact[case, column(v)] == pytest.approx(impacts[v], abs=1e-9)
            assert ROLES[found.role[case, column(v)]] == oracle.role_of(*sides(target, v))
        carried = {
            (middle, v)
            for v in significant
            for path in oracle.open_paths(graph, v, target, set(seen))
            for middle in blanket.intersection(path) - set(seen)
        }
        assert {(queries[q], findings.variables[c]) for q, c in np.argwhere(found.carries[case])} == carried
        roles = {
            (middle, v): oracle.role_of(*sides(middle, v))
            for middle, _ in carried
            for v in significant
            if not nx.is_d_separator(graph, v, middle, set(seen) - {v})
        }
        cells = np.argwhere(found.deeper_role[case] != ABSENT)
        assert {
            (queries[q], findings.variables[c]): ROLES[found.deeper_role[case, q, c]] for q, c in cells
        } == roles


@settings(max_examples=250)
@given(seeds)
def test_all_three_levels_equal_enumeration(seed):
    check_against_enumeration(*problem(seed))


@pytest.fixture
def fresh_plans():
    schedule._chosen.cache_clear()
    yield
    schedule._chosen.cache_clear()


def test_every_way_of_slicing_equals_enumeration(monkeypatch, fresh_plans):
    monkeypatch.setattr(schedule, "PLANNING_WORK", 0)
    used = {"patterns": 0, "lanes": 0, "queries": 0, "unobserved": 0}
    for seed in range(150):
        network, target, findings = problem(seed, 10)
        schedule._chosen.cache_clear()
        queries = explain(network, target, findings, None, Job()).queries.mask
        question = network.structure, findings, queries, target, Job()
        needed = max(
            one.program.room for _, plan in schedule.scheduled_groups(*question) for one in plan.passes
        )
        for room in (1.5, 2.5):
            with monkeypatch.context() as patch:
                patch.setattr(schedule, "MOST_MEMORY", room * needed)
                schedule._chosen.cache_clear()
                try:
                    check_against_enumeration(network, target, findings)
                except schedule.TooLarge:
                    continue
                groups = [plan for _, plan in schedule.scheduled_groups(*question)]
            passes = [(one, plan.shape) for plan in groups for one in plan.passes]
            used["patterns"] += len(groups) > 1
            used["lanes"] += any(len(one.lanes) + 1 < shape[0] for one, shape in passes)
            used["queries"] += any(len(one.slots) < shape[1] for one, shape in passes)
            used["unobserved"] += any(one.sliced for one, _ in passes)
    assert min(used.values()) >= 3, used


def test_logarithms_equal_enumeration(monkeypatch):
    monkeypatch.setattr(contraction, "TINY", 2.0)
    for seed in range(40):
        check_against_enumeration(*problem(seed))


@given(seeds)
def test_effects_alone_and_information_equal_enumeration(seed):
    network, target, findings = problem(seed, missing=0.2)
    joint, (case, seen) = oracle.joint_of(network), list(each_case(findings))[1]
    alone, chances = joints(network, target, findings.variables.tolist(), {}, Job()).alone(findings)
    for v, state in seen.items():
        expected = oracle.hellinger(
            oracle.belief(joint, target, {v: state}), oracle.belief(joint, target, {})
        )
        cell = case, findings.variables.tolist().index(v)
        assert (alone[cell], chances[cell]) == pytest.approx(
            (expected, oracle.belief(joint, v, {})[state]), abs=1e-9
        )

    def entropy(some):
        return -sum(p * np.log2(p) for p in oracle.belief(joint, target, some) if p)

    others = sorted(set(range(len(network))) - {target, *seen})
    for v, bits in zip(others, joints(network, target, others, seen, Job()).information()):
        remaining = sum(p * entropy(seen | {v: s}) for s, p in enumerate(oracle.belief(joint, v, seen)) if p)
        assert bits == pytest.approx(entropy(seen) - remaining, abs=1e-9)


def test_pruning_states_leaves_the_joints_of_enumeration(monkeypatch):
    monkeypatch.setattr(outlook, "PRUNING_WORK", 0)
    dropped = 0
    for seed in range(150):
        network, target, findings = problem(seed, missing=0.3)
        joint, (_, seen) = oracle.joint_of(network), list(each_case(findings))[1]
        others = sorted(set(range(len(network))) - {target, *seen})
        expected = [
            oracle.weights(joint, target, seen | {v: state}) / oracle.weights(joint, target, seen).sum()
            for v in others
            for state in range(len(network.states[v]))
        ]
        found = joints(network, target, others, seen, Job()).joint
        assert found.ravel() == pytest.approx(np.ravel(expected), abs=1e-9)
        kept = possible_states(network, seen)
        dropped += any(len(kept[v]) < len(network.states[v]) for v in others)
    assert dropped > 20


def test_a_clash_is_impossible_and_has_nothing_to_spare():
    checked = 0
    for seed in range(200):
        network, target, findings = problem(seed)
        joint = oracle.joint_of(network)
        bad = findings.take(posteriors(network, findings, [], Job()).log_probability == -np.inf)
        for case, seen in each_case(bad):
            clash = {v: seen[v] for v in bad.variables[clashes(network, bad, Job())[case]].tolist()}
            assert oracle.weights(joint, target, clash).sum() == 0
            assert all(oracle.weights(joint, target, oracle.dropped(clash, v)).sum() > 0 for v in clash)
            checked += len(seen) > len(clash)
    assert checked > 10


@settings(max_examples=100)
@given(seeds)
def test_screens_are_minimal_separators_and_flows_are_open(seed):
    network, target, findings = problem(seed, missing=0)
    graph, observed = oracle.graph_of(network), set(findings.variables.tolist())
    screens = network.structure.screens(target, mask_of(observed))
    assert set(screens) == {v for v in observed if nx.is_d_separator(graph, v, target, observed - {v})}
    for v, by in screens.items():
        assert set(by) <= observed and nx.is_minimal_d_separator(graph, v, target, set(by))
    for v in observed - set(screens):
        arcs = flow(network.structure, findings.widened(len(network))[0], target, [v], [])
        paths = oracle.open_paths(graph, v, target, observed)
        assert arcs <= set(graph.edges) and len(arcs) == min(map(len, paths)) - 1
        assert {end for arc in arcs for end in arc} in map(set, paths)


@given(seeds)
def test_interventions_and_soft_findings_equal_their_definitions(seed):
    rng = np.random.default_rng(seed)
    network = random_network(6, rng)
    target, forced, soft, seen, *_ = rng.permutation(6).tolist()
    likelihood = 5 * rng.random(len(network.states[soft]))
    tables = list(network.tables)
    tables[forced] = np.zeros_like(tables[forced]) + np.eye(tables[forced].shape[-1])[1]
    tables[soft] = tables[soft] * likelihood
    joint = oracle.joint_of(Network(network.names, network.states, network.parents, tuple(tables)))
    changed = network.intervened({forced: 1}).with_reports({soft: likelihood})
    found = posteriors(changed, Findings.of({seen: 0, 6: 0}), [target], Job()).posteriors[0]
    assert found == pytest.approx(oracle.belief(joint, target, {seen: 0}), abs=1e-9)


def test_the_papers_worked_example():
    chances = np.array([0.2, 0.19, 0.15, 0.27, 0.11, 0.21, 0.26])
    impact, role, significant, summary = (
        np.zeros((1, 6)),
        np.zeros((1, 6), np.int8),
        np.zeros((1, 6), bool),
        np.zeros((1, 3)),
    )
    beliefs, prior = np.column_stack([chances, 1 - chances])[None], np.array([0.097, 0.903])
    first_level(
        beliefs,
        np.arange(1, 7),
        np.ones((1, 6), bool),
        prior,
        0,
        2,
        np.array(ALPHAS),
        impact,
        role,
        significant,
        summary,
    )
    assert impact[0] == pytest.approx([0.008924, 0.046624, 0.058498, 0.088742, 0.008758, 0.050493], abs=1e-6)
    assert summary[0, 1:] == pytest.approx([0.5, 0.048111], abs=1e-6)
    named = {int(n) + 1: ROLES[role[0, n]] for n in np.flatnonzero(significant)}
    assert named == {3: "conflicting", 4: "consistent", 6: "conflicting"}


def network_of(parents, tables):
    states = tuple(tuple(map(str, range(np.shape(table)[-1]))) for table in tables)
    return Network(tuple(map(str, range(len(tables)))), states, tuple(parents), tuple(map(np.array, tables)))


@pytest.mark.parametrize(
    ("count", "weak", "strong", "alternating"),
    [(180, 0.01, 0.02, True), (1000, 0.01, 0.02, True), (400, 1e-5, 0.1, False)],
)
def test_many_findings_do_not_underflow(count, weak, strong, alternating):
    """In the last, each half alone has odds of 1e800."""
    table = np.array([[weak, 1 - weak], [strong, 1 - strong]])
    flipped = np.arange(count) % 2 == 1 if alternating else np.arange(count) >= count // 2
    network = network_of(
        [(), *[(0,)] * count], [[0.5, 0.5], *(table[::-1] if flip else table for flip in flipped)]
    )
    found = explain(network, 0, Findings.of(dict.fromkeys(range(1, count + 1), 0)), None, Job())
    assert found.posterior[0] == pytest.approx([0.5, 0.5], abs=1e-9)
    assert found.without[0, :, 0] == pytest.approx(
        np.where(flipped, weak, strong) / (weak + strong), abs=1e-9
    )
    assert found.log_probability[0] == pytest.approx(count / 2 * np.log(weak * strong))


def entangled(causes):
    """Every two causes share an observed effect, which no order of summing can undo."""
    pairs = list(combinations(range(causes), 2))
    effect = np.array([[[0.9, 0.1], [0.3, 0.7]], [[0.4, 0.6], [0.2, 0.8]]])
    network = network_of([()] * causes + pairs, [[0.5, 0.5]] * causes + [effect] * len(pairs))
    return network, Findings.of(dict.fromkeys(range(causes, len(network)), 0))


def test_a_network_past_the_limit_is_refused():
    network, findings = entangled(45)
    with pytest.raises(schedule.TooLarge, match="limit of"):
        explain(network, 0, findings, None, Job())


def test_sliced_work_can_be_cancelled(monkeypatch, fresh_plans):
    monkeypatch.setattr(schedule, "MOST_MEMORY", 10_000)
    network, findings = entangled(14)
    job = Job()
    job.cancel()
    with pytest.raises(Cancelled):
        posteriors(network, findings, [0], job)


def test_blocks_and_row_order_change_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    network = random_network(25, rng, zeros=0.2)
    states = np.where(rng.random((300, 25)) < 0.3, -1, sample(network, 300, rng)).astype(np.int16)
    findings, order = Findings(np.arange(1, 25), states[:, 1:]), rng.permutation(300)
    whole = explain(network, 0, findings, None, Job())
    monkeypatch.setattr("whyboard.engines.bayes.inference.BLOCK_WORK", 1)
    parts = explain(network, 0, findings.take(order), None, Job())
    for name in ("posterior", "impact", "role", "significant", "carries", "deeper_role"):
        np.testing.assert_array_equal(getattr(parts, name), getattr(whole, name)[order], name)
