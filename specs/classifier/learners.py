"""The model that is trained when none is given. It gets a category as its code, which is quicker than text."""

from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.specs.classifier.cases import Cases, Inputs
from whyboard.specs.classifier.schema import CATEGORY, FLAG, NUMBER, Schema
from whyboard.specs.classifier.scoring import Feeder

LEARNERS = {
    "auto": "Automatic",
    "logistic": "Logistic regression",
    "forest": "Random forest",
    "boosting": "Boosted trees",
}
WIDE = 1_000  # columns
MOST_CATEGORIES = 100  # the rarest of a column beyond these count as one
MOST_WORDS_FOR_BOOSTING = 1_000
MOST_DENSE_CELLS = 500_000_000
CELLS_FOR_THREADS = 1_000_000  # With fewer, waking threads for each split takes longer than the split.


def choose_learner(schema: Schema, learner: str) -> str:
    automatic = "logistic" if schema.text is not None or len(schema.columns) > WIDE else "boosting"
    return automatic if learner == "auto" else learner


def train(
    cases: Cases, inputs: Inputs, rows: np.ndarray, truth: np.ndarray, learner: str, seed: int
) -> tuple[Any, str]:
    """A fitted model, and the form in which it takes its rows."""
    schema, items, cells = cases.schema, cases.items.take(rows), len(rows) * len(inputs.order)
    if schema.text is not None and not (np.bincount(items.feature)[len(schema.columns) :] > 1).any():
        raise WhyboardError(f"No word of column {schema.text!r} occurs in two training rows. Check `text`.")
    model, form = _make_model(cases, inputs.order, learner, seed)
    cells += len(rows) * min(len(schema.words), MOST_WORDS_FOR_BOOSTING) * (learner == "boosting")
    if form != "sparse" and cells > MOST_DENSE_CELLS:
        raise WhyboardError(
            f"Training would fill a matrix of {cells:,} cells, and the limit is {MOST_DENSE_CELLS:,}. Choose "
            "another `learner` or fewer `features`, or give a `model`."
        )
    given = Feeder(schema, inputs, form)(items)
    if learner == "boosting":
        # It cannot bin a column with no value at all, and never splits on a constant one.
        getattr(given, "iloc", given)[:, np.asarray(pd.isna(given).all(axis=0))] = 0.0
    try:
        with threadpool_limits(1 if cells < CELLS_FOR_THREADS else None, "openmp"):
            return model.fit(given, truth[rows]), form
    except ValueError as error:
        raise WhyboardError(f"No model could be trained on {listing(inputs.order, 4)}: {error}") from error


def _make_model(cases: Cases, order: tuple[str, ...], learner: str, seed: int) -> tuple[Any, str]:
    schema = cases.schema
    form = "dense" if schema.text is None else "frame"
    if learner == "boosting":
        return _boosting(schema, order, seed), form
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MaxAbsScaler

    complete = not np.isnan(cases.items.value).any() and not np.isnan(schema.baseline).any()
    numeric = schema.text is None and all(column.kind != CATEGORY for column in schema.columns)
    if learner == "forest":
        from sklearn.ensemble import RandomForestClassifier

        last = RandomForestClassifier(min_samples_leaf=5, random_state=seed)
        if numeric:
            return last, "sparse" if complete and len(schema.columns) > WIDE else "dense"
    else:
        from sklearn.linear_model import LogisticRegression

        last = LogisticRegression(max_iter=2_000)
        if numeric and complete and not schema.baseline.any():
            return make_pipeline(MaxAbsScaler(), last), "sparse"
    return make_pipeline(_one_hot(cases, order), last), form


def _boosting(schema: Schema, order: tuple[str, ...], seed: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    sizes = {column.name: len(column.labels) for column in schema.columns}
    many = [place for place, name in enumerate(order) if sizes.get(name, 0) > MOST_CATEGORIES]
    rest = [place for place, name in enumerate(order) if sizes.get(name, np.inf) <= MOST_CATEGORIES]
    # Two categories part in only one way, as a number would part them.
    categories = [n for n, place in enumerate([*many, *rest]) if sizes[order[place]] > 2]
    last = HistGradientBoostingClassifier(
        max_leaf_nodes=15,
        l2_regularization=1.0,
        categorical_features=categories or None,
        early_stopping=False,
        random_state=seed,
    )
    if not many and schema.text is None:
        return last
    from sklearn.compose import ColumnTransformer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OrdinalEncoder

    fewer = OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=MOST_CATEGORIES
    )
    parts = [("many", fewer, many), ("rest", "passthrough", rest)]
    words = _words(schema, order, MOST_WORDS_FOR_BOOSTING)
    return make_pipeline(ColumnTransformer([*parts, *words], sparse_threshold=0.0), last)


def _one_hot(cases: Cases, order: tuple[str, ...]) -> Any:
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    schema, uses = cases.schema, np.bincount(cases.items.feature, minlength=len(cases.schema.columns))
    # A column that never varies would act as a second intercept, and shift the fit.
    kinds = {column.name: column.kind for column, used in zip(schema.columns, uses) if used or not uses.any()}
    fill = {"strategy": "median", "add_indicator": True, "keep_empty_features": True}
    steps = {
        CATEGORY: OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=MOST_CATEGORIES),
        FLAG: SimpleImputer(**fill),
        NUMBER: make_pipeline(SimpleImputer(**fill), StandardScaler()),
    }
    parts = [
        (kind, step, [place for place, name in enumerate(order) if kinds.get(name) == kind])
        for kind, step in steps.items()
    ]
    return ColumnTransformer([*parts, *_words(schema, order, None)])


def _words(schema: Schema, order: tuple[str, ...], most: int | None) -> list[tuple[str, Any, int]]:
    if schema.text is None:
        return []
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(binary=True, token_pattern=r"\w+", min_df=2, max_features=most)
    return [("words", counter, order.index(schema.text))]
