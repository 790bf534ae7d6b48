"""The analysis on public data."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import whyboard as wb
from tests.specs.classifier.oracle import check_against_brute_force, usual_baseline
from tests.specs.classifier.public_data import LEARNERS, published, workload
from whyboard.dashboards.classifier.explorer import PER_PAGE

PROVEN = ["minimum", "unflippable"]


@pytest.mark.full
@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("name", ["Adult", "Diabetes"])
def test_every_item_is_proven(name, learner):
    work = workload(name, learner)
    items = work.spec(budget=1).results.items
    assert len(items) == {"Adult": 16_281, "Diabetes": 25_374}[name]
    assert items.status.isin(PROVEN).all()

    def score(rows):
        return work.model.predict_proba(rows if name == "Adult" else rows.to_numpy())[:, 1]

    check_against_brute_force(
        items[::200], work.features, score, usual_baseline(work.features), work.threshold
    )


@pytest.mark.parametrize("learner", ["logistic regression", pytest.param("boosting", marks=pytest.mark.full)])
def test_patients_who_died_are_among_the_lowest_odds_ratios(learner):
    lowest = workload("Diabetes", learner).spec().results.groups.sort_values("odds_ratio")[:PER_PAGE]
    expired = lowest[lowest.explanation.map(("discharge 11",).__eq__) | (lowest.support == "discharge 11")]
    assert len(expired) == 2
    assert (expired.tp + expired.fn == 0).all()
    assert (expired.q_value < 0.05).all()


def test_shuffled_labels_flag_nothing():
    work = workload("Adult", "logistic regression")
    flagged = 0
    for seed in range(20):
        shuffled = work.features.assign(y=np.random.default_rng(seed).permutation(work.label))
        flagged += (work.spec(data=shuffled).results.groups.q_value <= 0.05).any()
    assert flagged <= 3
    assert (work.spec().results.groups.q_value <= 0.05).sum() > 20


@pytest.mark.full
def test_shuffled_diabetes_labels_flag_nothing():
    work = workload("Diabetes", "logistic regression")
    labels = (np.random.default_rng(seed).permutation(work.label) for seed in range(20))
    tables = (work.spec(data=work.features.assign(y=each)).results.groups for each in labels)
    assert sum((groups.q_value <= 0.05).any() for groups in tables) <= 3


def test_adult_as_published(tmp_path):
    results = wb.load(published("Adult", tmp_path)).results
    assert results.items.row.tolist() == list(range(32_561, 48_842))
    assert results.summary.auc[0] > 0.92
    assert "proven for 100%" in results.text


@pytest.mark.full
def test_diabetes_as_published(tmp_path):
    results = wb.load(published("Diabetes", tmp_path)).results
    assert results.summary.auc[0] > 0.69
    assert results.items.status.isin(PROVEN).mean() > 0.99
    assert "encounter_id" not in set(results.baseline.feature)
    assert "discharge_disposition_id=11" in set(results.features.nsmallest(PER_PAGE, "odds_ratio").feature)


def test_sms_spam_as_text(tmp_path):
    spec = wb.load(published("SMS", tmp_path))
    assert spec.results.summary.auc[0] > 0.98
    table = spec.results.get("data_table").cells
    model = make_pipeline(CountVectorizer(binary=True), LogisticRegression()).fit(
        table.message[::2], table.label[::2]
    )
    results = spec.clone(model=model).results
    assert len(results.items) == 5_574
    assert results.items.label.sum() == 747
    assert results.items.status.isin(PROVEN).all()
    assert {"call", "txt"} <= set(results.features.query("prediction").feature[:10])
