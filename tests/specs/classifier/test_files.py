"""A table gives the same analysis however it is spelt."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import whyboard as wb
from whyboard.specs.classifier import cases, learners, rows

ROWS = 120


@pytest.fixture(scope="module")
def visits():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "patient": rng.integers(70, size=ROWS),
            "seen": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.permutation(ROWS), "D"),
            "dose": rng.normal(5, 2, ROWS).round(2),
            "ward": rng.choice(["ICU", "day care", "None"], ROWS),
            "code": rng.choice(["007", "011", "250"], ROWS),
            "smoker": rng.random(ROWS) < 0.6,
        }
    )
    risk = frame.dose - 5 + 2 * (frame.ward == "ICU") + frame.smoker + rng.normal(size=ROWS)
    return frame.assign(y=np.where(risk > 1, "yes", "no"))


@pytest.mark.parametrize("group", [None, "patient"])
def test_the_random_split_does_not_depend_on_spelling(visits, tmp_path, group):
    visits.to_csv(tmp_path / "plain.csv", index=False)
    european = visits.assign(patient=visits.patient.astype(float), ward=visits.ward.str.upper())
    european.rename(columns={"smoker": "SMOKER"}).to_csv(
        tmp_path / "european.csv", sep=";", decimal=",", date_format="%d.%m.%Y", float_format="%.4f"
    )
    visits.to_excel(tmp_path / "book.xlsx", index=False)
    first, *others = (
        wb.ClassifierSpec(data=data, label="y", group=group, learner="logistic").results
        for data in (visits, *tmp_path.iterdir())
    )
    for other in others:
        assert other.items.row.tolist() == first.items.row.tolist()
        assert np.allclose(other.items.score, first.items.score, atol=1e-6)
        assert other.groups["count"].tolist() == first.groups["count"].tolist()


def labelled(labels, **values):
    data = pd.DataFrame({"x": np.linspace(0, 1, len(labels)), "y": labels})
    data = {"path": data, "types": values.pop("types")} if "types" in values else data
    return wb.ClassifierSpec(data=data, label="y", model=lambda rows: rows.x, **values).results


@pytest.mark.parametrize(
    ("labels", "values", "truth"),
    [
        (["ham", "Ham", "ham", "spam"], {"positive": "ham"}, [1, 1, 1, 0]),
        (["Y", "y", "N", "n"], {}, [1, 1, 0, 0]),
        (["TRUE", "1", "0", "false"], {}, [1, 1, 0, 0]),
        ([">50K", ">50K.", "<=50K", "<=50K."], {"positive": ">50K"}, [1, 1, 0, 0]),
        (["Severe", "severe", "mild", "None"], {"positive": "SEVERE"}, [1, 1, 0, 0]),
        (["AA", "Aa", "aa", "aa"], {"positive": "aa"}, [0, 0, 1, 1]),
        (["a", "A", "b", "b"], {"positive": "a", "types": {"y": "text"}}, [1, 0, 0, 0]),
        (["yes", "no", "NA", "no"], {"where": {"y": {"not": ["NA"]}}}, [1, 0, 0]),
        (["EU", "AS", "NA", "EU"], {"positive": "EU", "types": {"y": "category"}}, [1, 0, 0, 1]),
        (["EU", "NA", "NA", "EU"], {"positive": "EU"}, [1, 0, 0, 1]),
    ],
)
def test_spellings_of_a_label(labels, values, truth):
    assert labelled(labels, **values).items.label.tolist() == truth


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["pos", "neg", "NA", "neg"], "'NA' .* may mean that the class is unknown"),
        (["pos", "POS", "neg", "unk"], "also holds 'POS'"),
    ],
)
def test_a_label_that_could_mean_two_things_is_refused(labels, message):
    with pytest.raises(wb.WhyboardError, match=message):
        labelled(labels, positive="pos").text  # noqa: B018


def test_the_findings_say_how_labels_were_read():
    text = labelled(["Severe", "severe", "severe", "mild", "None"], positive="severe").text
    assert "'Severe' is taken for 'severe'" in text
    assert "'None', 'mild' all count as negative" in text


def test_a_guess_leaves_out_unknown_labels(visits, tmp_path):
    visits.assign(y=["NA", "Yes", *visits.y[2:]]).to_csv(tmp_path / "r.csv", index=False)
    spec = wb.ClassifierSpec(**wb.ClassifierSpec.guess(tmp_path / "r.csv"), model=lambda rows: rows.smoker)
    assert spec.results.items.label.tolist() == [True, *(visits.y[2:] == "yes")]


def test_a_models_classes_that_differ_only_in_case_stay_apart(visits):
    genes = np.resize(["AA", "Aa", "aa"], ROWS)
    model = LogisticRegression().fit(visits[["dose"]], genes)
    items = wb.ClassifierSpec(
        data=visits.assign(y=genes), label="y", positive="aa", model=model
    ).results.items
    assert np.allclose(items.score, model.predict_proba(visits[["dose"]])[:, 2])


def test_a_model_gets_its_own_spelling_of_categories(visits, tmp_path):
    seen = visits[["ward", "code", "patient"]].replace({"None": np.nan})
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), list(seen)))
    model = make_pipeline(encoder, LogisticRegression()).fit(seen, visits.y)
    respelt = visits.assign(
        ward=visits.ward.str.lower(), code=visits.code.astype(int), patient=1.0 * visits.patient
    )
    respelt.loc[0, "ward"] = seen.loc[0, "ward"] = "annex"
    respelt.to_csv(tmp_path / "visits.csv", sep=";", decimal=",", index=False)
    results = wb.ClassifierSpec(data=tmp_path / "visits.csv", label="y", model=model).results
    assert np.allclose(results.items.score, model.predict_proba(seen)[:, 1])
    assert [line for line in results.sentences() if "the value of" in line] == [
        "The model does not know the value of 'ward' in 1 row."
    ]


def test_identifiers_are_told_from_measures(visits):
    numbers = np.arange(ROWS)
    identifiers = {"Visit ID": numbers // 2, "CASE_ID": numbers, "Unnamed: 0": numbers, "Case No.": numbers}
    measures = {"body mass index": 20 + numbers / 7, "air quality index": numbers // 2, "paid": numbers}
    data = visits[["y"]].assign(**identifiers, **measures)
    assert set(wb.ClassifierSpec(data=data, label="y").results.get("inputs").order) == set(measures)


def test_the_name_of_a_stacked_file_is_no_feature(visits, tmp_path):
    for label, part in visits[["dose", "y"]].groupby("y"):
        part.to_csv(tmp_path / f"{label}.csv", index=False)
    spec = wb.ClassifierSpec(data=tmp_path / "*.csv", label="y", learner="logistic")
    assert spec.results.baseline.feature.tolist() == ["dose"]


def test_boosting_takes_any_number_of_categories():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "a_dose": rng.normal(size=3_000),
            "empty": None,
            "side": rng.choice(["left", "right", None], 3_000),
            "town": [f"t{n}" for n in rng.zipf(1.3, 3_000) % 400],
            "ward": rng.choice(list("abcd"), 3_000),
        }
    )
    label = frame.town.isin(["t1", "t3"]) | ((frame.ward == "c") & frame.side.isna())
    results = wb.ClassifierSpec(data=frame.assign(y=label), label="y").results
    assert frame.town.nunique() > 255
    assert (results.items.prediction == results.items.label).all()
    assert results.items.status.isin(["minimum", "unflippable"]).all()


@pytest.mark.parametrize(
    ("module", "limit", "values", "message"),
    [
        (rows, "MOST_ROWS", {}, "120 rows"),
        (rows, "MOST_CLASSES", {}, "2 different labels"),
        (cases, "MOST_WORDS", {"text": "ward"}, "2 different words"),
        (learners, "MOST_DENSE_CELLS", {}, "cells"),
    ],
)
def test_limits(visits, monkeypatch, module, limit, values, message):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(wb.WhyboardError, match=f"{message}, and the limit is 1"):
        wb.ClassifierSpec(data=visits.assign(unseen=limit), label="y", **values).results.text  # noqa: B018


def test_accents_are_the_same_however_they_are_encoded():
    texts = pd.Series([f"{word} {n}" for n, word in enumerate(["später", "café"] * 30)])
    first, second = (
        wb.ClassifierSpec(data=data.assign(y=[0, 1] * 30), label="y", text="note").results
        for data in (texts.to_frame("note"), texts.str.normalize("NFD").to_frame("note").assign(seen="yes"))
    )
    pd.testing.assert_frame_equal(first.items, second.items, check_exact=True)
    assert {"später", "café"} == set(second.items.support)


def test_long_identifiers_stay_apart(visits):
    data = visits[["dose", "y"]].assign(user=2**62 + np.arange(ROWS) // 2)
    rows = wb.ClassifierSpec(data=data, label="y", group="user", learner="logistic").results.items.row
    assert (rows // 2).value_counts().tolist() == [2] * 15
