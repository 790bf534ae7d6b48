"""Where a binary classifier goes wrong, and why: the parameters."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.base import Spec
from whyboard.specs.classifier import example, findings, slices
from whyboard.specs.classifier.cases import Cases
from whyboard.specs.classifier.comparison import comparison
from whyboard.specs.classifier.learners import LEARNERS
from whyboard.specs.classifier.rows import UNKNOWN, class_key, evident_positive, pipeline, read_classes
from whyboard.specs.settings import (
    Choice,
    Filter,
    Integer,
    Lookup,
    Name,
    Names,
    Number,
    Setting,
    column_setting,
    wrong,
)
from whyboard.specs.sources.classifiers import ModelInput
from whyboard.specs.sources.guessing import named_like
from whyboard.specs.sources.profiles import Profile, profile_columns
from whyboard.specs.sources.table import Table
from whyboard.specs.sources.table_options import TableInput
from whyboard.specs.sources.tables import read_table
from whyboard.specs.values import freeze

MOST_OFFERED = 500  # columns in a drop-down
PLAIN = str | int | float


class Classes(Setting):
    def convert(self, value: Any, folder: Path | None) -> Any:
        frozen = freeze(value)
        if frozen == () or not all(
            isinstance(v, PLAIN) for v in (frozen if isinstance(frozen, tuple) else [frozen])
        ):
            raise wrong("a label or a list of labels", value)
        return frozen


class Baselines(Lookup):
    def convert(self, value: Any, folder: Path | None) -> Any:
        given = super().convert(value, folder)
        if not all(each is None or isinstance(each, PLAIN) for each in given.values()):
            raise wrong('a mapping of columns to one value each, or to "" for missing', value)
        return freeze({name: "" if pd.isna(each) else each for name, each in given.items()})


@pipeline.stage
def column_choices(data_table: Table) -> list[str]:
    return data_table.columns[:MOST_OFFERED]


@pipeline.stage
def feature_choices(usual_cases: Cases) -> list[str]:
    """The columns, then the commonest words."""
    schema, columns = usual_cases.schema, len(usual_cases.schema.columns)
    uses = np.bincount(usual_cases.items.feature, minlength=len(schema.names))[columns:]
    words = schema.tags[len(schema.tags) - len(uses) :]
    common = (words[place] for place in np.argsort(-uses, kind="stable")[:MOST_OFFERED])
    return [*schema.names[:columns], *common][:MOST_OFFERED]


@pipeline.stage
def filter_choices(data_table: Table) -> dict[str, Profile]:
    some = data_table.cells.iloc[:, :MOST_OFFERED]
    return profile_columns(Table(some, data_table.name, data_table.options))


class ClassifierSpec(Spec):
    """Smallest explanations for a binary classifier's decisions, grouped to show where it goes wrong."""

    kind = "classifier"
    pipeline = pipeline
    comparison = comparison

    data = TableInput(label="Data", doc="A table with one row an item.")
    label = column_setting(Name, "Label column", "The true class of each row.")
    positive = Classes(
        label="Positive class",
        doc="A label or a list. Unset: 1, true or yes, or else the rarer of two.",
        advanced=True,
    )
    features = column_setting(
        Names, "Features", "The model's columns. Unset: those it knows, or all that have no other role.", ()
    )
    text = column_setting(Name, "Text column", "A column of text, whose words are features.")
    model = ModelInput(
        label="Model",
        doc="A fitted model, a function from a DataFrame to scores, a Bayesian network's spec, or a skops, "
        "XGBoost or LightGBM file; with trust, a pickle or `module:name`. Unset: one is trained.",
    )
    threshold = Number(
        bounds=(0, 1),
        label="Threshold",
        doc="Positive from this score up. Unset: the fewest errors on rows that are not diagnosed.",
    )
    where = Filter(label="Cohort", doc="Keeps these rows, for training as well.", choices="filter_choices")
    exclude = Names(
        (),
        label="Exclude features",
        doc="Columns or words to remove from every row. The built-in model is retrained without them.",
        choices="feature_choices",
    )
    learner = Choice(
        "auto",
        LEARNERS,
        label="Model to train",
        doc="Used if no `model` is given. Automatic is logistic regression for text, else boosted trees.",
    )
    diagnose = Choice(
        "held-out",
        {"held-out": "Held-out rows", "training": "Training rows"},
        label="Diagnose",
        doc="Which rows to explain. The others are drawn beside them.",
    )
    split = Filter(
        label="Held-out rows",
        doc="Selects the rows to diagnose; the others train. Unset: all for a given model, else a random quarter.",
        choices="filter_choices",
        advanced=True,
    )
    group = column_setting(
        Name,
        "Group column",
        "Rows with the same value, such as a patient's, stay on one side of a random split.",
    )
    baseline = Baselines(
        label="Baseline",
        doc='What removing a column sets it to, or "" for missing. Unset: 0 for a 0/1 column, else median or mode.',
        advanced=True,
    )
    matrix = Choice(
        "auto",
        {"auto": "Automatic", "frame": "DataFrame", "dense": "NumPy array", "sparse": "Sparse matrix"},
        label="Matrix type",
        doc="How a given model gets its rows. Automatic is the way in which it was fitted.",
        advanced=True,
    )
    budget = Integer(
        bounds=(1, 2**20),
        browser_max=8_192,
        label="Search budget",
        doc="Model rows to spend on proving one item, for a model that is neither linear nor trees. "
        "Unset: 1,024, or 128 for text.",
        advanced=True,
    )

    @classmethod
    def example(cls) -> Self:
        return cls(
            title="Who is admitted from the emergency department? (simulated)",
            data={"example": "classifier"},
            label="outcome",
            positive="admitted",
            exclude=["age", "sex"],
        )

    @classmethod
    def example_table(cls, name: str) -> pd.DataFrame:
        return example.emergency() if name == "classifier" else super().example_table(name)

    @classmethod
    def guess(cls, path: Path) -> dict[str, Any]:
        table = read_table(path)
        sample: Mapping[str, pd.Series] = {name: table.text(name).dropna() for name in table.columns}
        few = [name for name in reversed(table.columns) if 2 <= sample[name].nunique() <= 10]
        two = [name for name in few if sample[name].nunique() == 2]
        if not few:
            raise WhyboardError(f"No column of {table.name} holds a few classes, so none can be the label.")
        label = named_like(few, "^(label|target|class|y)$", "label|target|class|outcome")
        label = label or (few[0] if few[0] == table.columns[-1] or not two else two[0])
        classes = read_classes(table, label)[0]
        counts = classes.value_counts().sort_index()
        unknown = [each for each in counts.index if class_key(each) in UNKNOWN] * (len(counts) > 2)
        counts = counts.drop(unknown)
        prose = (name for name, cells in sample.items() if cells.head(500).str.count(" ").mean() >= 4)
        text = next((name for name in prose if sample[name].nunique() > len(table) / 2), None)
        repeated = [
            name for name in table.columns if len(table) / 100 + 10 < sample[name].nunique() < len(table)
        ]
        labelled = {"not": unknown} if unknown else {"missing": False}
        return {
            "data": path,
            "label": label,
            "positive": None if evident_positive(counts.index.tolist()) else counts.idxmin(),
            "text": text,
            "group": named_like(repeated, r"^(patient|subject|person|user|customer)[ _]?(id|nbr|number)?$"),
            "where": {label: labelled} if unknown or classes.hasnans else None,
        }


__all__ = ["ClassifierSpec", "findings", "slices"]  # These two add their stages when imported.
