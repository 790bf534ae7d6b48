import tracemalloc

import numpy as np
import pandas as pd
import pytest

import whyboard as wb
from benchmarks.discovery.workload import workload
from tests.specs.discovery.helpers import COLLIDER, collider, joined, lines, once
from whyboard.engines.discovery.search import NAMES


@pytest.mark.parametrize("algorithm", ["boss", "fges", "fci"])
@pytest.mark.parametrize(
    ("extra", "note"),
    [
        (lambda t: t.assign(K=3.3), "Left out as constant: 'K'"),
        (lambda t: t.assign(C2=2 * t.C), "'C2' is collinear with 'C'"),
        (lambda t: t.assign(E=1755 / (t.D + 20)), "'E' is collinear with 'D'"),
        (lambda t: t.assign(AD=t.A + t.D), "'AD' is collinear with 'A', 'D'"),
        (lambda t: t.assign(record=t.A.rank()), "identifiers or free text: 'record'"),
        (lambda t: t.assign(name=[f"p{n}" for n in t.index]), "identifiers or free text: 'name'"),
        (lambda t: t.assign(rare=t.A.where(t.index < 30) ** 2), "mostly missing: 'rare'"),
        (lambda t: t.assign(empty=np.nan), "mostly missing: 'empty'"),
        (lambda t: t.assign(A=t.A.mask(t.index == 5)), "Missing: 1 value"),
        (lambda t: t.assign(A=t.A * 1e-200, B=t.B * 1e200, C=t.C + 1e9), "2,000 rows"),
    ],
)
def test_bad_columns_are_named_and_do_no_harm(algorithm, extra, note):
    results = once(extra(collider()), algorithm=algorithm)
    assert {line.replace("o", "-") for line in lines(results.edges)} == COLLIDER
    assert note in results.text


def test_all_of_a_collinear_set_are_named():
    text = once(
        collider().assign(X=lambda t: t.A, A=lambda t: t.B**2, W=lambda t: 0.5 * t.X, Y=lambda t: 0.8 * t.X)
    ).text
    assert "'X' is collinear with 'W'" in text
    assert "'Y' is collinear with 'W'" in text


def test_a_category_that_another_determines():
    table = collider().assign(fine=lambda t: np.digitize(t.B, [-1, 0, 1])).assign(coarse=lambda t: t.fine > 1)
    assert "'coarse' is collinear with 'fine'" in once(table).text


def test_rare_values_that_coincide_in_the_complete_rows_are_not_collinear():
    table = collider().assign(P=lambda t: t.index.isin([0, 1, 2]), Q=lambda t: t.index.isin([0, 3, 4]))
    table.loc[1:4, "A"] = np.nan
    assert once(table).summary.variables[0] == 6


@pytest.mark.parametrize("algorithm", NAMES)
def test_a_nominal_column_of_whole_numbers_is_one_node(algorithm):
    rng = np.random.default_rng(0)
    group = rng.integers(1, 4, 1000)
    table = pd.DataFrame(
        {"G": group, "X": (group == 2) + rng.normal(size=1000), "Y": (group == 2) + rng.normal(size=1000)}
    )
    results = once(table, algorithm=algorithm)
    assert joined(results.edges) == {frozenset("GX"), frozenset("GY")}
    assert "Taken as categories, since they hold at most 4 whole numbers: 'G'" in results.text
    for as_number in (once(table, categories=2), once({"path": table, "types": {"G": "number"}})):
        assert joined(as_number.edges) == {frozenset("XY")}


def test_pairwise_statistics_beat_dropping_rows():
    found = {False: 0, True: 0}
    for seed in range(5):
        rows, dag = workload(20, 2, seed)
        rows[np.random.default_rng(seed).random(rows.shape) < 0.1] = np.nan
        true = {frozenset(map(str, pair)) for pair in np.argwhere(dag).tolist()}
        for complete in found:
            results = once(pd.DataFrame(rows), complete=complete)
            found[complete] += len(joined(results.edges) ^ true)
            assert (results.summary.rows[0] < 200) == complete
    assert found[False] <= 6 < found[True]


@pytest.mark.parametrize("algorithm", NAMES)
def test_the_order_of_rows_and_columns_does_not_matter(algorithm):
    table = pd.DataFrame(workload(12, 4, 0)[0][:300]).assign(
        kind=lambda t: np.where(t[0] + t[1] > 0, "x", "y")
    )
    table.iloc[::17, 3] = np.nan
    plain, shuffled = (
        once(each, algorithm=algorithm, resamples=10)
        for each in (table, table.sample(frac=1, random_state=0).iloc[:, ::-1])
    )
    pd.testing.assert_frame_equal(plain.pairs, shuffled.pairs)


def test_more_columns_than_rows():
    results = once(pd.DataFrame(workload(60, 2, 0)[0][:40]), resamples=5)
    assert results.summary.variables[0] == 60
    assert len(results.edges) < 60


def test_the_analysed_table_has_floats_and_text():
    table = collider(50).assign(E=lambda t: (t.A > 0).astype(int), F=["u", "v", None, "v", "u"] * 10)
    analysed = once(table, where={"B": {"min": 0}}).get("analysed")
    expected = table[table.B >= 0].astype({"E": "str", "F": "str"})
    pd.testing.assert_frame_equal(analysed, expected, check_index_type=False)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"variables": ["A"]}, "at least two variables"),
        ({"variables": ["A", "Cc"]}, "Did you mean 'C'"),
        ({"where": {"A": {"min": 9}}}, "kept 0 of 2,000 rows"),
        ({"data": collider(5)}, "at least 10 rows"),
        (
            {"data": collider().assign(N=lambda t: t.A.astype(str) + "x"), "variables": ["A", "N"]},
            "2,000 categories",
        ),
        ({"data": pd.DataFrame(np.zeros((12, 3001)))}, "the limit is 3,000"),
        ({"covariance": collider().cov()}, "not both"),
    ],
)
def test_what_cannot_be_searched_says_why(settings, message):
    with pytest.raises(wb.WhyboardError, match=message):
        once(**{"data": collider()} | settings).edges  # noqa: B018


def test_categories_that_look_like_slips_are_named():
    table = collider(100).assign(arm=["treated", "control"] * 48 + ["NA"] * 3 + ["contorl"])
    assert "missing value: 'NA' in arm and 'contorl' in arm." in once(table).text


def test_too_many_indicators_are_refused_before_they_are_made():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({f"x{n}": pd.Categorical(rng.integers(0, 100, 5000)) for n in range(40)})
    results = once(table, variables=list(table))
    tracemalloc.start()
    try:
        with pytest.raises(wb.WhyboardError, match="3,960 columns"):
            results.edges  # noqa: B018
        assert tracemalloc.get_traced_memory()[1] < 50e6  # the indicators would take 160 MB
    finally:
        tracemalloc.stop()
