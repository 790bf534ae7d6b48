"""Explanations against brute force, for every family of model."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from scipy import sparse
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, PolynomialFeatures, StandardScaler
from xgboost import XGBClassifier

import whyboard as wb
from tests.specs.classifier.oracle import check_against_brute_force, mixed_table, usual_baseline
from whyboard.engines.classifier import lockstep

NUMBERS, CATEGORIES = ["age", "dose", "drug", "smoker"], ["ward", "colour"]
SMALL = {"n_estimators": 12, "random_state": 0}
LIGHT = SMALL | {"verbose": -1, "n_jobs": 1, "min_child_samples": 5, "min_data_per_group": 5, "cat_smooth": 1}


def one_hot(*steps, threshold=0.0):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler(with_mean=not threshold))
    parts = (numbers, NUMBERS), (OneHotEncoder(handle_unknown="ignore"), CATEGORIES)
    return make_pipeline(make_column_transformer(*parts, sparse_threshold=threshold), *steps)


def ordinal(last):
    return make_pipeline(
        make_column_transformer((OrdinalEncoder(), CATEGORIES), remainder="passthrough"), last
    )


STRUCTURED = {
    "linear": lambda: one_hot(LogisticRegression()),
    "linear on sparse": lambda: one_hot(LogisticRegression(), threshold=1.0),
    "forest with missing values": lambda: ordinal(RandomForestClassifier(**SMALL)),
    "extra trees": lambda: one_hot(ExtraTreesClassifier(**SMALL, min_samples_leaf=2)),
    "boosting": lambda: one_hot(GradientBoostingClassifier(**SMALL)),
    "native histogram boosting": lambda: HistGradientBoostingClassifier(max_iter=12, min_samples_leaf=5),
    "native xgboost": lambda: XGBClassifier(**SMALL, enable_categorical=True, max_cat_to_onehot=2),
    "xgboost on sparse": lambda: one_hot(XGBClassifier(**SMALL), threshold=1.0),
    "native lightgbm": lambda: LGBMClassifier(**LIGHT),
    "lightgbm with zero as missing": lambda: ordinal(LGBMClassifier(**LIGHT, zero_as_missing=True)),
}
OPAQUE = {
    "interactions": lambda: one_hot(PolynomialFeatures(), LogisticRegression(max_iter=500)),
    "neighbours": lambda: one_hot(KNeighborsClassifier(weights=lambda distance: 1 / (distance + 0.1))),
}


def fitted(family, seed, missing=True):
    frame, label = mixed_table(seed, missing=missing)
    if family.startswith("native"):
        frame = frame.astype(dict.fromkeys(CATEGORIES, "category"))
    return frame, label, (STRUCTURED | OPAQUE)[family]().fit(frame, label)


def diagnose(frame, label, model, **more):
    return wb.ClassifierSpec(data=frame.assign(y=label), label="y", model=model, **more).results


@pytest.mark.parametrize("family", [*STRUCTURED, *OPAQUE])
@settings(max_examples=5)
@given(seed=st.integers(0, 10_000), threshold=st.floats(0.3, 0.7), missing=st.booleans(), flip=st.booleans())
def test_explanations_agree_with_brute_force(family, seed, threshold, missing, flip):
    frame, label, model = fitted(family, seed, missing)
    # With a budget of one row, only the structure can prove anything.
    budget = 1 if family in STRUCTURED else None
    results = diagnose(frame, label, model, threshold=threshold, positive=not flip, budget=budget)
    score = lambda rows: model.predict_proba(rows)[:, int(not flip)].astype(float)  # noqa: E731
    check_against_brute_force(results.items, frame, score, usual_baseline(frame), threshold)


@pytest.mark.parametrize(
    "family", ["linear", "native xgboost", "native lightgbm", "native histogram boosting"]
)
def test_edited_and_missing_baselines(family):
    frame, label, model = fitted(family, 1)
    results = diagnose(
        frame, label, model, baseline={"age": "", "ward": None, "drug": 1, "colour": "red"}, budget=1
    )
    baseline = usual_baseline(frame) | {"age": np.nan, "ward": np.nan, "drug": 1, "colour": "red"}
    check_against_brute_force(
        results.items, frame, lambda rows: model.predict_proba(rows)[:, 1], baseline, 0.5
    )
    assert results.baseline.set_index("feature").baseline[["age", "ward", "drug"]].tolist() == ["", "", "1"]


@settings(max_examples=10)
@given(seed=st.integers(0, 10_000), budget=st.sampled_from([1, 12, 25]))
def test_a_small_budget_claims_no_more_than_it_proved(seed, budget):
    frame, label, model = fitted("interactions", seed)
    items = diagnose(frame, label, model, budget=budget).items
    score = lambda rows: model.predict_proba(rows)[:, 1]  # noqa: E731
    check_against_brute_force(items, frame, score, usual_baseline(frame), 0.5, proven=False)
    assert budget > 1 or {"irreducible", "not found"} & set(items.status)


def test_votes_that_tie_with_the_threshold_are_settled_by_the_model():
    frame, label = mixed_table(3)
    model = ordinal(RandomForestClassifier(10, random_state=0)).fit(frame, label)
    for threshold in (0.5, 0.3, 0.7, 0.0, 1.0):
        items = diagnose(frame, label, model, threshold=threshold).items
        score = lambda rows: model.predict_proba(rows)[:, 1]  # noqa: E731
        check_against_brute_force(items, frame, score, usual_baseline(frame), threshold)


def flags(seed, rows, columns, share):
    rng = np.random.default_rng(seed)
    matrix = (rng.random((rows, columns)) < share).astype(float)
    margin = matrix @ rng.normal(size=columns)
    return pd.DataFrame(matrix).add_prefix("f"), margin > np.median(margin)


@pytest.mark.parametrize("model", [LogisticRegression(), RandomForestClassifier(**SMALL, min_samples_leaf=3)])
def test_long_items_and_the_number_of_ways_agree_with_the_general_search(model):
    frame, label = flags(0, 600, 17, 0.75)
    model.fit(frame, label)
    frame, label = frame[:25], label[:25]
    ours = diagnose(frame, label, model, threshold=0.513, budget=1).items
    general = diagnose(
        frame, label, lambda rows: model.predict_proba(rows)[:, 1], threshold=0.513, budget=2**17
    ).items
    assert frame.sum(axis=1).max() > 13
    assert ours.status.tolist() == general.status.tolist()
    assert ours.explanation.map(len).tolist() == general.explanation.map(len).tolist()
    assert ours.ways.tolist() == general.ways.tolist()
    assert ours.ways.max() > 1


@pytest.mark.parametrize("columns", [45, 130])
def test_items_too_long_for_all_subsets_still_flip_and_cannot_be_shortened(columns):
    frame, label = flags(1, 1500, columns, 0.7)
    model = RandomForestClassifier(100, min_samples_leaf=10, random_state=0).fit(frame, label)
    items = diagnose(frame[:30], label[:30], model, threshold=0.407, budget=1).items
    assert ((items.ways == 0) & (items.explanation.map(len) > 2)).any()
    for item in items[items.explanation.map(len) > 0].itertuples():
        rows = frame.iloc[[item.row] * (len(item.explanation) + 1)].reset_index(drop=True)
        rows[list(item.explanation)] = np.eye(len(rows))[:, 1:]
        labels = model.predict_proba(rows)[:, 1] >= 0.407
        assert labels.tolist() == [not item.prediction] + [item.prediction] * len(item.explanation)


def test_a_structure_that_does_not_match_the_model_is_not_believed():
    class Reversed(LogisticRegression):
        def predict_proba(self, rows):
            return super().predict_proba(rows)[:, ::-1]

    frame, label = flags(2, 80, 5, 0.5)
    model = Reversed().fit(frame, label)
    items = diagnose(frame, label, model).items
    check_against_brute_force(
        items, frame, lambda rows: model.predict_proba(rows)[:, 1], dict.fromkeys(frame, 0), 0.5
    )


@pytest.mark.parametrize("stored", ["sparse", "dense"])
@pytest.mark.parametrize("fitted_on", ["sparse", "dense"])
def test_xgboost_gets_the_matrix_type_that_it_was_fitted_on(stored, fitted_on, monkeypatch):
    monkeypatch.setattr(lockstep, "search", None)
    frame, label = flags(3, 300, 6, 0.4)
    convert = sparse.csr_matrix if fitted_on == "sparse" else np.array
    model = XGBClassifier(**SMALL).fit(convert(frame.to_numpy()), label)
    data = frame.astype(pd.SparseDtype(float, 0)) if stored == "sparse" else frame
    score = lambda rows: model.predict_proba(convert(rows.to_numpy(float)))[:, 1]  # noqa: E731
    check_against_brute_force(diagnose(data, label, model).items, frame, score, dict.fromkeys(frame, 0), 0.5)


@pytest.mark.parametrize(
    "steps",
    [
        (CountVectorizer(), MultinomialNB()),
        (CountVectorizer(binary=True), RandomForestClassifier(**SMALL)),
        (TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(C=20)),
    ],
)
def test_removing_drops_a_word_from_the_text(steps):
    rng = np.random.default_rng(0)
    words = ["Free", "free", "prize!", "call", "mum", "Café", "a", "later,", "now"]
    texts = [" ".join(rng.choice(words, rng.integers(0, 7))) for _ in range(120)]
    label = np.array([("ree" in text) + ("prize" in text) - ("mum" in text) > 0 for text in texts])
    model = make_pipeline(*steps).fit(texts, label)
    items = diagnose(pd.DataFrame({"message": texts}), label, model, text="message", threshold=0.51).items
    for item, text in zip(items.itertuples(), texts):
        present = sorted(set(re.findall(r"\w+", text.lower())))
        sets = [set(each) for size in range(len(present) + 1) for each in combinations(present, size)]
        shortened = [" ".join(w for w in text.split() if w.lower().strip("!,") not in each) for each in sets]
        labels = model.predict_proba(shortened)[:, 1] >= 0.51
        flips = [each for each, new in zip(sets, labels) if new != item.prediction]
        assert item.status == ("minimum" if flips else "unflippable")
        assert not flips or (set(item.explanation) in flips and len(item.explanation) == len(flips[0]))


def test_both_directions_are_explained_and_hopeless_items_say_so():
    """DiCE issues 215, 226 and 281."""
    frame = pd.DataFrame({"a": [1, 1, 0, 0], "b": [0, 1, 1, 0]})
    linear = LogisticRegression().fit(frame, [1, 0, 0, 0])
    linear.coef_, linear.intercept_ = np.array([[2.0, -3.0]]), np.array([-1.0])
    for model in (linear, lambda rows: expit(-1 + 2 * rows.a - 3 * rows.b)):
        items = diagnose(frame, [1, 0, 0, 0], model).items
        assert items.explanation.tolist() == [("a",), ("b",), (), ()]
        assert items.status.tolist() == ["minimum", "minimum", "unflippable", "unflippable"]
        assert items.support.fillna("").tolist() == ["a", "b", "b", ""]


def test_greedy_search_crosses_plateaus_and_cleans_up():
    frame = pd.DataFrame(1, index=[0, 1], columns=list("abcdef"))
    # Only removing both e and f flips it; a helps a little, and so is removed first.
    items = diagnose(frame, [0, 1], lambda rows: 0.2 + 0.1 * rows.a + 0.5 * (rows.e | rows.f), budget=1).items
    assert items.explanation.tolist() == [("e", "f")] * 2


def test_a_one_hot_column_is_removed_whole():
    """explainerdashboard issue 213."""
    frame = pd.DataFrame({"colour": ["red"] * 3 + ["green"] * 5 + ["blue"] * 3})
    seen = []

    class Watching(LogisticRegression):
        def predict_proba(self, rows):
            seen.extend(np.asarray(rows.sum(axis=1)).ravel())
            return super().predict_proba(rows)

    model = make_pipeline(OneHotEncoder(), Watching(C=10)).fit(frame, frame.colour == "red")
    results = diagnose(frame, frame.colour == "red", model)
    assert results.items.explanation[0] == ("colour",)
    assert ("colour=red",) in results.groups.explanation.tolist()
    assert set(seen) == {1}
