from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engines.discovery.oracles import marks_of, population, true_pag
from whyboard.engines.common.job import Cancelled, Job
from whyboard.engines.discovery.graph import ARROW, CIRCLE, TAIL
from whyboard.engines.discovery.knowledge import Knowledge, descendants
from whyboard.engines.discovery.sample import Sample, moments
from whyboard.engines.discovery.search import Method, search
from whyboard.engines.discovery.simulate import random_weights, simulate

EXACT = {"algorithm": "fci", "alpha": 1e-9, "depth": 8}


def weighted(names, arrows, seed=0):
    rng, weights = np.random.default_rng(seed), np.zeros((len(names), len(names)))
    for cause, effect in arrows.split():
        weights[names.index(cause), names.index(effect)] = rng.uniform(0.5, 0.9)
    return weights


def with_hidden_causes(observed, degree, hidden, rng):
    weights = np.pad(random_weights(observed, degree, rng), (0, hidden))
    for cause in range(observed, observed + hidden):
        weights[cause, rng.choice(observed, 2, replace=False)] = rng.uniform(0.4, 0.9, 2)
    return weights


@settings(max_examples=80)
@given(st.integers(4, 7), st.sampled_from([1.2, 1.6, 2.0]), st.integers(0, 3), st.integers(0, 10**6))
def test_an_oracle_gives_the_true_pag(observed, degree, hidden, seed):
    weights = with_hidden_causes(observed, degree, hidden, np.random.default_rng(seed))
    np.testing.assert_array_equal(
        marks_of(population(weights, observed), **EXACT), true_pag(weights, observed)
    )


@pytest.mark.full
def test_an_oracle_gives_the_true_pag_of_denser_graphs():
    for seed in range(150):
        weights = with_hidden_causes(6, 2.6, seed % 3, np.random.default_rng(seed))
        np.testing.assert_array_equal(
            marks_of(population(weights, 6), **EXACT), true_pag(weights, 6), str(seed)
        )


@given(st.integers(0, 10**6), st.booleans())
def test_every_mark_of_a_larger_graph_is_true_of_its_ancestors(seed, tiered):
    weights = with_hidden_causes(12, 2, 4, np.random.default_rng(seed))
    sample, ancestor = population(weights, 12), descendants(weights != 0)[:12, :12]
    knowledge = Knowledge.none(sample.wave)
    knowledge = replace(knowledge, tier=np.minimum(ancestor.sum(axis=0), 2)) if tiered else knowledge
    marks = marks_of(sample, knowledge, **EXACT)
    assert ancestor.T[marks == TAIL].all()
    assert not ancestor.T[marks == ARROW].any()


@pytest.mark.parametrize(
    ("observed", "hidden", "arrows"),
    [
        ("ABCDE", "TU", "TA TB UD UE BE DA CB CD"),  # needs Possible-D-Sep
        ("ABCD", "TU", "AB TB TC BD UC UD"),  # a discriminating path with a collider
        ("ABCD", "T", "AB TB TC BD CD"),  # and one without
        ("ABCD", "", "AB AC BD CD"),  # R9
        ("ABCD", "", "AB AC BD CD AD"),  # R3 and R10
    ],
)
def test_the_rarer_rules(observed, hidden, arrows):
    weights = weighted(observed + hidden, arrows)
    found = marks_of(population(weights, len(observed)), **EXACT)
    np.testing.assert_array_equal(found, true_pag(weights, len(observed)))


def test_possible_d_sep_removes_the_false_edge_from_data():
    weights = weighted("ABCDETU", "TA TB UD UE BE DA CB CD")
    weights[5:] *= 2  # Weaker hidden causes nearly cancel against the paths that conditioning opens.
    rows = simulate(weights, 200_000, np.random.default_rng(0))[:, :5]
    np.testing.assert_array_equal(marks_of(Sample.of(rows), algorithm="fci"), true_pag(weights, 5))


def test_tiers_give_an_arrowhead_and_no_tail():
    sample = population(weighted("ABU", "UA UB"), 2)
    marks = marks_of(sample, replace(Knowledge.none(sample.wave), tier=np.array([0, 1])), **EXACT)
    assert (marks[1, 0], marks[0, 1]) == (CIRCLE, ARROW)


def test_a_pair_without_an_edge_is_not_taken_for_independent():
    """Read as independent, A and B would make C a collider, and C → D would follow."""
    sample = population(weighted("ABCDU", "UA UB AC BC CD"), 4)
    forbidden = np.zeros((4, 4), bool)
    forbidden[0, 1] = forbidden[1, 0] = True
    marks = marks_of(sample, replace(Knowledge.none(sample.wave), forbidden=forbidden), **EXACT)
    assert marks[0, 1] == 0
    assert marks[2, 3] == marks[3, 2] == CIRCLE


def test_the_order_of_the_variables_does_not_matter():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        rows, order = simulate(random_weights(20, 4, rng), 500, rng), rng.permutation(20)
        plain, shuffled = (marks_of(Sample.of(each), algorithm="fci") for each in (rows, rows[:, order]))
        np.testing.assert_array_equal(plain[np.ix_(order, order)], shuffled)


def test_a_hub_is_cut_at_the_depth_and_says_so_and_can_be_cancelled():
    weights = np.zeros((31, 31))
    weights[0, 1:] = 0.7
    sample = Sample.of(simulate(weights, 5000, np.random.default_rng(0)))
    arguments = moments(sample), sample.start, Knowledge.none(sample.wave)
    for depth in (3, 20):
        found = search(*arguments, Method("fci", depth=depth))
        assert found.cut >= np.count_nonzero(found.edges[:, 0] == 0) == 30
    chain = population(weighted("ABCD", "AB BC CD"), 4)
    assert search(moments(chain), chain.start, Knowledge.none(chain.wave), Method("fci")).cut == 0
    job = Job()
    job.cancel()
    with pytest.raises(Cancelled):
        search(*arguments, Method("fci"), job.check)
