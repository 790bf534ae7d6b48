"""Labels, splits, thresholds, groups, comparisons and bad input."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import whyboard as wb
from tests.specs.classifier.oracle import mixed_table
from whyboard.specs.classifier.example import emergency


@pytest.fixture(scope="module")
def ward():
    frame, label = mixed_table(0, 600)
    return frame.assign(y=label)


def test_saline_is_the_largest_explained_group_and_says_nothing():
    groups = wb.example("classifier").results.groups
    largest = groups[groups.status == "explained"].sort_values("count").iloc[-1]
    assert largest.explanation == ("saline",)
    assert largest.q_value > 0.05
    assert largest.low < 1 < largest.high
    assert groups.excess_errors.idxmax() == largest.name


def test_giving_the_model_age_mends_the_saline_group():
    spec = wb.example("classifier")
    changes = wb.compare(spec, spec.clone(exclude=["sex"]))
    top = changes.groups.iloc[0]
    assert (top.side, top.explanation, top.verdict) == ("first", ("saline",), "mended")
    before, after = (each.results.items for each in (spec, spec.clone(exclude=["sex"])))
    members = before.explanation.map(("saline",).__eq__) & before.prediction
    assert top.errors_second == (after.label != after.prediction)[members].sum()
    assert changes.metrics.set_index("measure").change["auc"] > 0.02
    assert wb.compare(spec.clone(exclude=["sex"]), spec).groups.verdict[0] == "broken"


def test_groups_are_the_items_by_explanation_value_and_prediction(ward):
    results = wb.ClassifierSpec(data=ward, label="y").results
    items, groups, median = results.items, results.groups, ward.median(numeric_only=True)

    def shown(row, name):
        value = ward[name][row]
        if pd.isna(value):
            return f"{name} missing"
        if name in ("drug", "smoker"):
            return name
        return (
            f"{name}={value}"
            if isinstance(value, str)
            else f"{name} {'high' if value > median[name] else 'low'}"
        )

    for item in items.itertuples():
        group = groups.iloc[item.group]
        assert group.explanation == tuple(shown(item.row, name) for name in item.explanation)
        assert group.prediction == item.prediction
        assert item.explanation or pd.isna(item.support) or group.support == shown(item.row, item.support)
    assert not groups.duplicated(["explanation", "prediction", "status", "support"]).any()
    wrong = items.label != items.prediction
    excess = wrong - wrong.groupby(items.prediction).transform("mean")
    assert np.allclose(excess.groupby(items.group).sum(), groups.excess_errors)
    assert (items.label & items.prediction).groupby(items.group).sum().tolist() == groups.tp.tolist()
    rolled = results.features.query("status == 'explained'").groupby("feature")["count"].sum()
    assert rolled.to_dict() == groups.explode("explanation").groupby("explanation")["count"].sum().to_dict()


@pytest.mark.parametrize("learner", ["logistic", "forest", "boosting"])
@pytest.mark.parametrize("group", [None, "patient"])
def test_results_do_not_depend_on_the_order_of_rows_or_columns(ward, learner, group):
    frame = ward.assign(patient=np.arange(len(ward)) // 3) if group else ward
    shuffled = frame.sample(frac=1, random_state=1).iloc[:, ::-1]
    first, second = (
        wb.ClassifierSpec(data=d, label="y", learner=learner, group=group).results for d in (frame, shuffled)
    )
    pd.testing.assert_frame_equal(first.groups, second.groups)
    assert first.items.status.isin(["minimum", "unflippable"]).all()


def test_a_trained_model_is_diagnosed_only_on_rows_that_it_did_not_see():
    rng = np.random.default_rng(0)
    patients = pd.DataFrame(rng.normal(size=(300, 4))).assign(y=rng.random(300) < 0.5, patient=range(300))
    stays = patients.loc[patients.index.repeat(8)].reset_index(drop=True)
    spec = wb.ClassifierSpec(data=stays, label="y", group="patient", learner="forest")
    held_out, training = spec.results, spec.clone(diagnose="training").results
    assert set(stays.patient[held_out.items.row]).isdisjoint(stays.patient[training.items.row])
    assert held_out.summary.auc[0] < 0.7 < 0.95 < training.summary.auc[0]
    cohort = spec.clone(where={"0": {"min": 0}}).results.items.row
    assert cohort.tolist() == [row for row in held_out.items.row if stays[0][row] >= 0]
    chosen = spec.clone(split={"patient": {"max": 49}}).results.items.row
    assert chosen.tolist() == list(range(400))


def test_the_threshold_never_comes_from_the_diagnosed_rows():
    frame = pd.DataFrame({"x": [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9], "y": [0, 0, 1, 1, 0, 0, 0, 1]})
    spec = wb.ClassifierSpec(
        data=frame.assign(part=[0] * 4 + [1] * 4), label="y", features="x", model=lambda rows: rows.x
    )
    assert spec.results.summary.threshold[0] == 0.5
    assert "no other rows" in spec.results.text
    spec.split = {"part": [1]}
    assert spec.results.summary.threshold[0] == pytest.approx(0.25)
    assert "fewest errors on 4 training rows" in spec.results.text
    spec.threshold = 0.7
    assert spec.results.items.prediction.tolist() == [False, True, True, True]


@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC])
def test_the_positive_class_is_found_by_name(kind):
    """explainerdashboard issue 274. "admitted" sorts first, so it is the model's column 0."""
    frame = emergency()[:1500].drop(columns=["sex", "age"])
    features, named = frame.drop(columns="outcome"), frame.outcome
    numbered = (named == "admitted").astype(int)
    by_name = wb.ClassifierSpec(
        data=frame, label="outcome", positive="admitted", model=kind(tol=1e-9).fit(features, named)
    )
    by_number = wb.ClassifierSpec(
        data=features.assign(y=numbered), label="y", model=kind(tol=1e-9).fit(features, numbered)
    )
    assert by_name.results.summary.auc[0] > 0.8
    pd.testing.assert_frame_equal(by_name.results.groups, by_number.results.groups)


def test_several_classes_can_count_as_positive(ward):
    features = ward[["dose", "drug"]]
    model = LogisticRegression().fit(features, ward.colour)
    items = wb.ClassifierSpec(data=ward, label="colour", positive=["red", "blue"], model=model).results.items
    assert np.allclose(items.score, model.predict_proba(features)[:, [0, 3]].sum(axis=1))
    assert items.label.tolist() == ward.colour.isin(["red", "blue"]).tolist()


def test_a_file_gives_a_model_the_types_that_it_was_fitted_on(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "code": rng.choice([1, 11, 25], 200),
            "zip": rng.choice(["01", "2"], 200),
            "rich": rng.random(200) < 0.5,
        }
    )
    label = (frame.code == 11) | (frame.rich & (frame.zip == "2"))
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(handle_unknown="ignore"), list(frame))), LogisticRegression()
    )
    model.fit(frame.assign(unused=1), label)
    frame.assign(y=label).to_csv(tmp_path / "data.csv", index=False)
    for data in (tmp_path / "data.csv", frame.assign(y=label)):
        results = wb.ClassifierSpec(data=data, label="y", model=model, baseline={"code": 1}).results
        assert np.allclose(results.items.score, model.predict_proba(frame)[:, 1])
        assert {"code=11", "rich"} <= set(results.features.feature)


def test_removing_can_mean_leaving_unobserved():
    frame = pd.DataFrame(
        {"smoker": ["yes", "no", None, "yes"], "xray": ["1", "0", "1", None], "y": [1, 0, 1, 0]}
    )
    seen = []

    def belief(rows):
        seen.append(rows)
        return 0.2 + 0.4 * (rows.xray == "1") + 0.1 * (rows.smoker == "yes")

    results = wb.ClassifierSpec(
        data=frame, label="y", model=belief, baseline={"smoker": "", "xray": ""}
    ).results
    assert results.items.explanation.tolist() == [("xray",), (), ("xray",), ()]
    assert results.groups.explanation[0] == ("xray=1",)
    assert pd.concat(seen).isna().all(axis=1).any()


def test_excluding_a_feature_or_a_word():
    frame = pd.DataFrame(
        {"note": ["Win a prize", "see you", "win now", "see now"] * 30, "urgent": [1, 0, 0] * 40}
    )
    spec = wb.ClassifierSpec(data=frame.assign(y=[1, 0, 1, 0] * 30), label="y", text="note")
    assert "“win”" in set(spec.results.features.feature)
    spec.exclude = ["WIN", "urgent"]
    assert set(spec.results.features.feature) <= {"“a”", "“prize”", "“see”", "“you”", "“now”"}
    assert "win" not in spec.results.get("fitted").model[0].named_transformers_["words"].vocabulary_


def test_identifiers_are_not_features_and_that_is_said(ward):
    frame = ward.assign(visit_id=range(600), name=[f"n{n}" for n in range(600)])
    results = wb.ClassifierSpec(data=frame, label="y").results
    assert set(results.baseline.feature) == set(ward) - {"y"}
    assert "identifiers or dates: 'visit_id', 'name'" in results.text


def test_a_threshold_or_a_baseline_refits_nothing(ward):
    spec = wb.ClassifierSpec(data=ward, label="y")
    assert spec.clone(threshold=0.2, baseline={"age": 20}).results.key("fitted") == spec.results.key("fitted")
    results = spec.clone(threshold=0.123).results
    results.get("headline")
    assert results.key("diagnosis") not in results.keys_in_use()


def test_guess(ward, tmp_path):
    ward.rename(columns={"y": "outcome"}).iloc[:, ::-1].to_csv(tmp_path / "ward.csv", index=False)
    spec = wb.ClassifierSpec(**wb.ClassifierSpec.guess(tmp_path / "ward.csv"))
    assert spec.label == "outcome"
    assert spec.results.summary.auc[0] > 0.7


def fitted_on(*names):
    return LogisticRegression().fit(pd.DataFrame(np.eye(2, len(names)), columns=list(names)), [False, True])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"label": "same"}, "only one class"),
        ({"label": "colour"}, "4 classes.*Set `positive`"),
        ({"label": "colour", "positive": "gren"}, "Did you mean 'green'"),
        ({"label": "ward", "positive": "ICU"}, "missing labels.*missing = false"),
        ({"label": None}, "`label` is not set"),
        ({"features": ["age", "y"]}, "cannot also be a feature"),
        ({"model": fitted_on("dose", "weight")}, "needs the columns 'weight'"),
        ({"model": fitted_on("dose"), "features": ["dose", "drug"]}, "does not know the columns 'drug'"),
        ({"model": LogisticRegression().fit(np.eye(2), [0, 1])}, "takes 2 unnamed columns"),
        ({"model": LogisticRegression()}, "not fitted"),
        ({"model": fitted_on("age")}, "The model failed.*NaN"),
        ({"model": fitted_on("dose"), "label": "word"}, "Set `positive`"),
        ({"model": lambda rows: rows.dose}, "between 0 and 1"),
        ({"model": lambda rows: expit(rows.age)}, "between 0 and 1.*nan"),
        ({"model": lambda rows: np.ones((len(rows), 2))}, "one positive-class score for each row"),
        ({"baseline": {"ward": "moon"}}, "no value 'moon'"),
        ({"baseline": {"age": "old"}}, "takes a number"),
        ({"baseline": {"agee": 1}}, "Did you mean 'age'"),
        ({"baseline": {"age": [1]}}, "one value each"),
        ({"exclude": ["dosee"]}, "Did you mean 'dose'"),
        ({"where": {"age": {"min": 900}}}, "No row passes"),
        ({"split": {"dose": {"min": 0}}}, "Training needs"),
        ({"model": fitted_on("dose"), "diagnose": "training"}, "no training rows"),
        ({"text": "same", "exclude": "x"}, "No word of column 'same'"),
        ({"model": 3}, "a fitted model"),
    ],
)
def test_bad_input_names_its_cause(ward, changes, message):
    data = ward.assign(same="x", word=np.where(ward.y, "spam", "ham"))
    with pytest.raises(wb.WhyboardError, match=message):
        wb.ClassifierSpec(**{"data": data, "label": "y"} | changes).results.text  # noqa: B018


def test_fitting_a_model_again_leaves_the_spec_as_it_was(ward):
    model = LogisticRegression(C=0.123).fit(ward[["dose"]], ward.y)
    spec, expected = wb.ClassifierSpec(data=ward, label="y", model=model), model.predict_proba(ward[["dose"]])
    model.fit(ward[["dose"]], ~ward.y)
    assert np.allclose(spec.results.items.score, expected[:, 1])


def test_the_commonest_words_are_offered_for_exclusion():
    frame = pd.DataFrame({"note": ["win now", "see now", "now see"], "urgent": [1, 0, 0], "y": [1, 0, 0]})
    results = wb.ClassifierSpec(data=frame, label="y", text="note").results
    assert results.get("feature_choices") == ["urgent", "“now”", "“see”", "“win”"]
