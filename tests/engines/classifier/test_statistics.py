"""The counting, against scikit-learn and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from whyboard.engines.classifier.groups import odds_ratios
from whyboard.engines.classifier.items import Items
from whyboard.engines.classifier.outcomes import Ranking, wilson
from whyboard.engines.classifier.patterns import find_patterns

SCORED = st.lists(st.tuples(st.integers(0, 10), st.booleans()), max_size=40).map(
    lambda rows: [*rows, (3, True), (6, False)]
)


@given(SCORED)
def test_ranking(rows):
    scores, truth = np.array([score / 10 for score, _ in rows]), np.array([label for _, label in rows])
    ranking = Ranking.of(scores, truth)
    assert ranking.auc == pytest.approx(metrics.roc_auc_score(truth, scores))
    assert ranking.average_precision == pytest.approx(metrics.average_precision_score(truth, scores))
    tn, fp, fn, tp = metrics.confusion_matrix(truth, scores >= 0.3).ravel()
    assert ranking.counts(0.3) == (tp, fp, tn, fn)
    best = ranking.best_threshold()
    assert ((scores >= best) != truth).sum() == min(
        ((scores >= cut) != truth).sum() for cut in np.arange(21) / 20
    )
    assert best == 0 or best not in scores


@given(st.lists(st.lists(st.integers(0, 30), min_size=4, max_size=4).filter(any), min_size=2, max_size=8))
def test_odds_ratios_and_q_values(rows):
    counts = np.array(rows)
    found = odds_ratios(counts, counts.sum(axis=0))
    inside = np.column_stack([counts[:, 0] + counts[:, 3], counts[:, 1] + counts[:, 2]])
    tables = [np.array([each, inside.sum(axis=0) - each]) for each in inside]
    p = [stats.fisher_exact(table).pvalue for table in tables]
    assert found["q_value"] == pytest.approx(stats.false_discovery_control(p))
    for table, odds, low in zip(tables, found["odds_ratio"], found["low"]):
        if table.all():
            expected = stats.contingency.odds_ratio(table, kind="sample")
            assert (odds, low) == pytest.approx(
                (expected.statistic, expected.confidence_interval().low), rel=1e-3
            )


def test_a_group_of_one_is_no_discovery():
    found = odds_ratios(np.array([[1, 0, 0, 0]]), np.array([6_000, 4_000, 9_700, 5_674]))
    assert (found["odds_ratio"][0], found["low"][0], found["high"][0]) == pytest.approx(
        (3.52, 0.143, 86), rel=0.01
    )
    assert found["q_value"][0] > 0.4


def test_wilson_interval():
    expected = stats.binomtest(3, 17).proportion_ci(method="wilson")
    assert wilson(np.array(3), np.array(17)) == pytest.approx(tuple(expected), abs=1e-4)


def test_patterns_merge_over_the_columns_that_best_separate_errors():
    rng = np.random.default_rng(0)
    has = rng.random((400, 5)) < 0.5
    wrong = has[:, 3] & (has[:, 1] | (rng.random(400) < 0.4))
    items = Items(np.append(0, has.sum(axis=1).cumsum()), np.nonzero(has)[1], np.ones(has.sum()))
    members = np.arange(50, 400)
    found = find_patterns(items, items.feature, wrong.astype(np.int8), members, 2)
    assert (found.tags.tolist(), found.hidden) == ([3, 1], 3)
    assert (found.present[found.pattern] == has[members][:, [3, 1]]).all()
    assert found.counts[:, 1].tolist() == np.bincount(found.pattern, wrong[members]).tolist()
