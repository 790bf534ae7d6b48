"""Adult, Diabetes 130-US and SMS Spam (UCI), as published and as prepared. The benchmarks use this too."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import tomlkit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import whyboard as wb
from tests.shared import data_file
from whyboard.engines.classifier.outcomes import Ranking

ADULT_COLUMNS = [
    *(
        "age",
        "workclass",
        "fnlwgt",
        "education",
        "education-num",
        "marital-status",
        "occupation",
        "relationship",
    ),
    *("race", "sex", "capital-gain", "capital-loss", "hours-per-week", "native-country", "income"),
]
LEARNERS = {
    "logistic regression": lambda: LogisticRegression(max_iter=500),
    "forest": lambda: RandomForestClassifier(min_samples_leaf=5, n_jobs=2, random_state=0),
    "boosting": lambda: HistGradientBoostingClassifier(early_stopping=False, random_state=0),
}


@dataclass(frozen=True)
class Workload:
    features: pd.DataFrame  # of the test rows
    label: np.ndarray
    model: object
    threshold: float

    def spec(self, **changes):
        values = {
            "data": self.features.assign(y=self.label),
            "model": self.model,
            "threshold": self.threshold,
        }
        return wb.ClassifierSpec(label="y", **values | changes)


@cache
def diabetes():
    """Drugs, common diagnoses, earlier visits and discharge codes as 0/1 columns; the label; the test rows."""
    raw = pd.read_csv(data_file("classifier/diabetic_data.csv.gz"), dtype=str, keep_default_na=False)
    drugs = raw.loc[:, "metformin":"metformin-pioglitazone"] != "No"
    codes = pd.concat([raw[f"diag_{n}"].str[:3].str.rstrip(".") for n in (1, 2, 3)])
    counts = codes[codes != "?"].value_counts()
    diagnoses = pd.get_dummies(
        codes[codes.isin(counts.index[counts >= 200])], prefix="diagnosis", prefix_sep=" "
    )
    diagnoses = diagnoses.groupby(level=0).max().reindex(raw.index, fill_value=False)
    prior = {
        f"prior {kind}": raw[f"number_{kind}"] != "0" for kind in ("inpatient", "emergency", "outpatient")
    }
    discharge = pd.get_dummies(raw.discharge_disposition_id, prefix="discharge", prefix_sep=" ")
    features = pd.concat([drugs, diagnoses, pd.DataFrame(prior), discharge], axis=1).astype(np.uint8)
    return (
        features.copy(),
        (raw.readmitted != "NO").to_numpy(),
        raw.patient_nbr.astype(int).to_numpy() % 4 == 0,
    )


@cache
def adult():
    parts = [
        pd.read_csv(data_file(f"classifier/adult.{part}.gz"), names=ADULT_COLUMNS, skipinitialspace=True)
        for part in ("data", "test")
    ]
    raw = pd.concat(parts, ignore_index=True)
    features = raw.drop(columns=["fnlwgt", "education", "income"])
    return features, raw.income.str.startswith(">").to_numpy(), raw.index >= len(parts[0])


@cache
def workload(name, learner):
    features, label, test = {"Diabetes": diabetes, "Adult": adult}[name]()
    model = last = LEARNERS[learner]()
    if name == "Adult":
        categories = features.select_dtypes("str").columns.tolist()
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        model = make_pipeline(
            make_column_transformer((encoder, categories), remainder=StandardScaler()), last
        )
    training = features[~test] if name == "Adult" else features[~test].to_numpy()
    model.fit(training, label[~test])
    threshold = Ranking.of(model.predict_proba(training)[:, 1], label[~test]).best_threshold()
    if learner == "forest":
        last.n_jobs = None
    return Workload(features[test].reset_index(drop=True), label[test], model, threshold)


def published(name, folder):
    """A spec file that reads the files as they were published, and trains its own model."""

    def path(file):
        return str(data_file(f"classifier/{file}.gz"))

    if name == "Adult":
        data = {"path": [path("adult.data"), path("adult.test")], "names": ADULT_COLUMNS, "missing": ["?"]}
        data |= {"recode": {"income": {">50K.": ">50K", "<=50K.": "<=50K"}}, "drop": ["fnlwgt", "education"]}
        values = {"label": "income", "positive": ">50K", "split": {"file": ["adult.test.gz"]}}
    elif name == "Diabetes":
        types = {"admission_*_id": "category", "discharge_*_id": "category", "diag_*": "category"}
        data = {"path": path("diabetic_data.csv"), "missing": ["?"], "types": types}
        values = {"label": "readmitted", "positive": ["<30", ">30"], "group": "patient_nbr"}
    else:
        data = {"path": path("SMSSpamCollection"), "names": ["label", "message"]}
        values = {"label": "label", "positive": "spam", "text": "message"}
    file = folder / f"{name}.toml"
    file.write_text(tomlkit.dumps({"format": 1, "kind": "classifier", "title": name, **values, "data": data}))
    return file
