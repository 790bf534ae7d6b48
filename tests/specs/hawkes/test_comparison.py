import numpy as np
import pytest

import whyboard as wb
from tests.specs.hawkes.helpers import sepsis, spec_of, table_of
from whyboard.engines.hawkes.contrast import seriate
from whyboard.engines.hawkes.simulate import random_workload
from whyboard.specs.hawkes.example import IN_OLD_AGE, OLD_AGE, ward

YOUNGER, OLDER = {"age": {"max": OLD_AGE - 1}}, {"age": {"min": OLD_AGE}}


def split_at_random(spec, seed, share=0.5):
    names = np.random.default_rng(seed).permutation(spec.results.get("cohort").sequences)
    parts = np.split(names, [int(share * len(names))])
    return wb.compare(*(spec.clone(where={**spec.where, spec.sequence: part}) for part in parts)).differences


def test_the_planted_difference_is_marked_and_no_other():
    spec = wb.example("hawkes")
    results = wb.compare(spec.clone(where=YOUNGER), spec.clone(where=OLDER))
    marked = results.differences.query("differs")
    assert marked[["cause", "effect"]].values.tolist() == [list(IN_OLD_AGE[:2])]
    assert marked[["first", "second"]].values[0] == pytest.approx([0.08, IN_OLD_AGE[2]], abs=0.05)
    assert "on 1 of 15 edges" in results.text


@pytest.mark.parametrize(
    ("make", "share"),
    [(lambda: wb.example("hawkes"), 0.5), (lambda: wb.example("hawkes"), 0.1), (sepsis, 0.5)],
    ids=["halves of the ward", "a tenth of the ward", "halves of Sepsis"],
)
def test_random_parts_of_one_cohort_seldom_show_a_mark(make, share):
    assert sum(split_at_random(make(), seed, share).differs.any() for seed in range(20)) <= 3


def test_standard_errors_match_the_spread_between_fresh_samples():
    tables = [split_at_random(wb.example("hawkes").clone(data=ward(seed)), seed) for seed in range(1, 13)]
    assert 0.8 < np.std(np.concatenate([table.difference / table.standard_error for table in tables])) < 1.15


def test_an_edge_that_one_cohort_wholly_lacks_is_marked():
    table = ward()
    given_to_younger = table.index[(table.event == "Paracetamol") & (table.age < OLD_AGE)]
    spec = wb.example("hawkes").clone(data=table.drop(given_to_younger[1:]))
    row = wb.compare(spec.clone(where=YOUNGER), spec.clone(where=OLDER)).differences.iloc[0]
    assert (row.cause, row.effect, row.found_in, row.differs) == ("Fever", "Paracetamol", "second", True)


def test_overlapping_cohorts_are_shown_but_not_tested():
    spec = wb.example("hawkes")
    results = wb.compare(spec, spec.clone(where=OLDER))
    assert f"share {ward().query('age >= 70').patient.nunique()} sequences" in results.text
    assert results.differences.p_value.isna().all() and not results.differences.differs.any()
    assert sorted(results.differences["first"]) == sorted(spec.results.edges.strength)


def test_an_edge_whose_type_one_side_leaves_out_is_untested():
    spec = wb.example("hawkes")
    fewer = spec.clone(where=OLDER, events=["Fever", "Paracetamol"])
    table = wb.compare(spec.clone(where=YOUNGER), fewer).differences
    assert table.dropna()[["cause", "effect"]].values.tolist() == [["Fever", "Paracetamol"]]
    assert len(table) == 15


def test_clock_times_cannot_be_compared_with_numbers():
    numbers = spec_of(table_of(random_workload(4, 300, 10, seed=0)[1]))
    with pytest.raises(wb.WhyboardError, match="clock times"):
        wb.compare(wb.example("hawkes"), numbers).text  # noqa: B018


def test_seriation_finds_a_shuffled_chain():
    chain = np.random.default_rng(0).permutation(12)
    strength = np.zeros((12, 12))
    strength[chain[:-1], chain[1:]] = 0.5
    assert list(seriate(strength)) == list(chain)
