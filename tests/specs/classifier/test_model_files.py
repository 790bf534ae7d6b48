"""Models from files, and beside spec files."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from xgboost import XGBClassifier

import whyboard as wb
from tests.specs.classifier.test_explanations import LIGHT, fitted

FAMILIES = [
    "linear",
    "forest with missing values",
    "native histogram boosting",
    "native xgboost",
    "native lightgbm",
]


def saved(family, folder):
    frame, label, model = fitted(family, 0)
    spec = wb.ClassifierSpec(data=frame.assign(y=label), label="y", model=model, budget=1)
    spec.save(folder / "spec.toml")
    return spec, wb.load(folder / "spec.toml")


def always_high(rows):
    return np.full(len(rows), 0.9)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_model_is_stored_beside_its_spec_and_loads_without_trust(family, tmp_path):
    spec, loaded = saved(family, tmp_path)
    pd.testing.assert_frame_equal(loaded.results.items, spec.results.items)
    spec.data.to_csv(tmp_path / "data.csv", index=False)
    pd.testing.assert_frame_equal(loaded.clone(data=tmp_path / "data.csv").results.items, spec.results.items)


def test_lightgbm_keeps_its_class_names_or_asks_for_them(tmp_path):
    frame = pd.DataFrame({"x": np.arange(60.0), "y": ["admitted"] * 20 + ["discharged"] * 40})
    model = LGBMClassifier(**LIGHT).fit(frame[["x"]], frame.y)
    spec = wb.ClassifierSpec(data=frame, label="y", positive="admitted", model=model)
    spec.save(tmp_path / "spec.toml")
    assert wb.load(tmp_path / "spec.toml").results.summary.auc[0] > 0.99
    model.booster_.save_model(tmp_path / "bare.txt")
    with pytest.raises(wb.WhyboardError, match="Set `positive`"):
        spec.clone(model=tmp_path / "bare.txt", positive=None).results.text  # noqa: B018
    assert "run against the labels" in spec.clone(model=tmp_path / "bare.txt").results.text


@pytest.mark.parametrize("family", FAMILIES[-2:])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_models_survive_windows(family, encoding, tmp_path):
    spec, loaded = saved(family, tmp_path)
    with open(loaded.model) as original:
        (tmp_path / "copy").write_text(original.read(), encoding, newline="\r\n")
    pd.testing.assert_frame_equal(loaded.clone(model=tmp_path / "copy").results.items, spec.results.items)


def test_binary_xgboost_files(tmp_path):
    spec, loaded = saved("native xgboost", tmp_path)
    spec.model.get_booster().save_model(tmp_path / "model.ubj")
    pd.testing.assert_frame_equal(
        loaded.clone(model=tmp_path / "model.ubj").results.items, spec.results.items
    )


def test_what_could_run_code_needs_trust(tmp_path):
    frame, label, model = fitted("linear", 0)
    (tmp_path / "model.bin").write_bytes(pickle.dumps(model))
    custom = make_pipeline(FunctionTransformer(pd.DataFrame.copy), model).fit(frame, label)
    skops.io.dump(
        make_pipeline(FunctionTransformer(pd.concat), model).set_params(
            functiontransformer__func=pd.DataFrame
        ),
        tmp_path / "model.skops",
    )
    values = {"data": frame.assign(y=label), "label": "y"}
    for source in (tmp_path / "model.bin", tmp_path / "model.skops", "pandas:notna"):
        with pytest.raises(wb.WhyboardError, match="--trust"):
            wb.ClassifierSpec(**values, model=source).results.text  # noqa: B018
    for source in (tmp_path / "model.bin", "tests.specs.classifier.test_model_files:always_high"):
        assert len(wb.ClassifierSpec(**values, model=source, trust=True).results.items) == len(frame)
    for unstorable in (custom, always_high):
        with pytest.raises(wb.WhyboardError, match="cannot be stored"):
            wb.ClassifierSpec(**values, model=unstorable).save(tmp_path / "spec.toml")


def test_trees_that_point_outside_themselves_are_refused(tmp_path):
    frame = pd.DataFrame({"x": np.arange(20.0), "y": [0, 1] * 10})
    for field, value in (("left_child", 10**6), ("right_child", 0), ("feature", 7)):
        model = RandomForestClassifier(2, random_state=0).fit(frame[["x"]], frame.y)
        model.estimators_[0].tree_.__getstate__()["nodes"][field][0] = value
        skops.io.dump(model, tmp_path / f"{field}.skops")
        with pytest.raises(wb.WhyboardError, match="damaged"):
            wb.ClassifierSpec(data=frame, label="y", model=tmp_path / f"{field}.skops").results.text  # noqa: B018
    _, loaded = saved("native xgboost", tmp_path)
    with open(loaded.model) as file:
        content = json.load(file)
    content["learner"]["gradient_booster"]["model"]["trees"][0]["left_children"][0] = 0
    (tmp_path / "loop.json").write_text(json.dumps(content))
    with pytest.raises(wb.WhyboardError, match="damaged"):
        loaded.clone(model=tmp_path / "loop.json").results.text  # noqa: B018


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("family", ["linear", *FAMILIES[-2:]])
def test_a_damaged_file_gives_a_result_or_a_message(family, tmp_path):
    _, loaded = saved(family, tmp_path)
    with open(loaded.model, "rb") as file:
        content = file.read()
    rng, refused = np.random.default_rng(0), 0
    for attempt in range(60):
        at = int(rng.integers(len(content) if attempt % 2 else 700))
        filler = [b"", b"9", b"-1", b"\n", b" ", b"\xff", b"99999999"][rng.integers(7)]
        rest = content[at + int(rng.choice([0, 1, 1, 40, 10**9])) :]
        (tmp_path / f"{attempt}.model").write_bytes(content[:at] + filler + rest)
        try:
            loaded.clone(model=tmp_path / f"{attempt}.model").results.text  # noqa: B018
        except wb.WhyboardError:
            refused += 1
    assert refused > 10


def test_xgboost_categories_beyond_ascii(tmp_path):
    frame = pd.DataFrame({"city": pd.Categorical(["Zürich", "Köln", "Bonn", "Bonn"] * 20)})
    model = XGBClassifier(n_estimators=9, enable_categorical=True).fit(frame, frame.city == "Köln")
    frame.assign(y=frame.city == "Köln").to_csv(tmp_path / "data.csv", index=False)
    items = wb.ClassifierSpec(data=tmp_path / "data.csv", label="y", model=model).results.items
    assert items.explanation[:4].tolist() == [(), ("city",), (), ()]


def test_a_classifier_made_from_a_network_is_saved_and_needs_no_trust(tmp_path):
    made = wb.to_classifier(wb.example("bayes"))
    made.save(tmp_path / "spec.toml")
    opened = wb.load(tmp_path / "spec.toml")
    pd.testing.assert_frame_equal(opened.results.items, made.results.items)
    assert "your Bayesian network" in opened.results.text


def test_a_networks_spec_file_is_a_model_that_follows_its_network(tmp_path):
    def scores(chances):
        (tmp_path / "net.bif").write_text(
            "network n {}\nvariable x { type discrete [2] {a, b}; }\nvariable y { type discrete [2] {yes, no}; }\n"
            f"probability (x) {{ table 0.5, 0.5; }}\nprobability (y | x) {{ (a) {chances}; (b) 0.3, 0.7; }}"
        )
        return spec.results.items.score.tolist()

    (tmp_path / "net.toml").write_text('kind = "bayes"\nnetwork = "net.bif"\ntarget = "y"')
    data = pd.DataFrame({"x": ["a", "b"], "y": ["yes", "no"]})
    spec = wb.ClassifierSpec(data=data, label="y", model=tmp_path / "net.toml")
    assert scores("0.9, 0.1") == pytest.approx([0.9, 0.3])
    assert scores("0.75, 0.25") == pytest.approx([0.75, 0.3])
    (tmp_path / "net.toml").write_text('kind = "classifier"\nmodel = "net.toml"')
    with pytest.raises(wb.WhyboardError, match="only a bayes spec"):
        scores("0.9, 0.1")
