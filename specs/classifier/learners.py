"""The model that is trained when none is given."""

from typing import Any

import numpy as np

from whyboard.specs.classifier.schema import CATEGORY, FLAG, Schema

LEARNERS = {
    "auto": "Automatic",
    "logistic": "Logistic regression",
    "forest": "Random forest",
    "boosting": "Boosted trees",
}
WIDE = 1_000  # columns
MOST_CATEGORIES = 100  # the rarest of a column beyond these count as one
MOST_WORDS_FOR_BOOSTING = 1_000


def choose_learner(schema: Schema, learner: str) -> str:
    automatic = "logistic" if schema.text is not None or len(schema.columns) > WIDE else "boosting"
    return automatic if learner == "auto" else learner


def make_model(schema: Schema, learner: str, complete: bool, seed: int) -> tuple[Any, str]:
    """An unfitted pipeline, and the form in which it takes its rows. `complete` is for no missing values."""
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MaxAbsScaler

    categories = [column.name for column in schema.columns if column.kind == CATEGORY]
    last = _classifier(learner, len(categories), seed)
    if schema.text is None and not categories and learner != "logistic":
        return last, "sparse" if learner == "forest" and complete and len(schema.columns) > WIDE else "dense"
    if schema.text is None and not categories and complete and not schema.baseline.any():
        return make_pipeline(MaxAbsScaler(), last), "sparse"
    return make_pipeline(_encoder(schema, categories, learner), last), "frame"


def _classifier(learner: str, categories: int, seed: int) -> Any:
    if learner == "logistic":
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(max_iter=2_000)
    from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

    if learner == "forest":
        return RandomForestClassifier(min_samples_leaf=5, random_state=seed)
    return HistGradientBoostingClassifier(
        max_leaf_nodes=15,
        l2_regularization=1.0,
        categorical_features=list(range(categories)) or None,
        early_stopping=False,
        random_state=seed,
    )


def _encoder(schema: Schema, categories: list[str], learner: str) -> Any:
    from sklearn.compose import ColumnTransformer
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

    boosting, rare = learner == "boosting", {"max_categories": MOST_CATEGORIES}
    flags = [column.name for column in schema.columns if column.kind == FLAG]
    numbers = [column.name for column in schema.columns if column.kind not in (FLAG, CATEGORY)]
    parts: list[tuple[str, Any, Any]]
    if boosting:
        codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan, **rare)
        parts = [("categories", codes, categories), ("numbers", "passthrough", flags + numbers)]
    else:
        fill = {"strategy": "median", "add_indicator": True, "keep_empty_features": True}
        parts = [
            ("categories", OneHotEncoder(handle_unknown="infrequent_if_exist", **rare), categories),
            ("flags", SimpleImputer(**fill), flags),
            ("numbers", make_pipeline(SimpleImputer(**fill), StandardScaler()), numbers),
        ]
    if schema.text is not None:
        most = MOST_WORDS_FOR_BOOSTING if boosting else None
        parts.append(
            (
                "words",
                CountVectorizer(binary=True, token_pattern=r"\w+", min_df=2, max_features=most),
                schema.text,
            )
        )
    return ColumnTransformer(parts, sparse_threshold=0.0 if boosting else 0.3)
