"""Asking a model for positive-class scores, in the kind of matrix that it was fitted on."""

import threading
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from whyboard.engines.classifier.items import Items
from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.engines.common.job import Cancelled
from whyboard.specs.classifier.anatomy import is_a, is_function, library, steps_of
from whyboard.specs.classifier.cases import Inputs
from whyboard.specs.classifier.schema import CATEGORY, Schema

# Trees pass over a batch once each, so it should fit the processor's cache, unless the trees are larger still.
CELLS_AT_ONCE, CELLS_FOR_FORESTS, FEWEST_ROWS = 500_000, 8_000_000, 512
ROUNDING = 1e-6
# A user's function may not bear two threads at once. A lock cannot travel to a cluster, so it is looked up.
_TURNS = [threading.Lock() for _ in range(61)]
# LightGBM invents names for the columns of a bare matrix, and scikit-learn then misses them on every call.
warnings.filterwarnings("ignore", "X does not have valid feature names, but LGBM")


@dataclass(frozen=True)
class Feeder:
    """`form` is `frame`, `dense`, `sparse`, or `text` for a bare list of texts."""

    schema: Schema
    inputs: Inputs
    form: str

    def __call__(self, items: Items) -> Any:
        schema, order = self.schema, self.inputs.order
        if self.form == "text":
            return pd.Series(schema.texts(items), dtype=object)
        numeric = schema.text is None and (
            self.inputs.ours or all(column.kind != CATEGORY for column in schema.columns)
        )
        if self.form == "frame" or not numeric:
            frame = schema.frame(items, order).set_axis(self.inputs.names or order, axis=1)
            if self.form == "sparse":
                raise WhyboardError(
                    "A sparse matrix holds only numbers. Leave `matrix` unset, or encode the columns."
                )
            return frame if self.form == "frame" else frame.to_numpy()
        dtype = (
            np.float32 if all(column.dtype == np.dtype(np.float32) for column in schema.columns) else float
        )
        return (schema.sparse if self.form == "sparse" else schema.dense)(items, order, dtype)


@dataclass(frozen=True)
class ModelScorer:
    model: Any
    feed: Feeder
    positive: tuple[int, ...]  # the places, among the model's classes, of the positive ones

    def __call__(self, items: Items) -> np.ndarray:
        width = 1 if self.feed.form == "sparse" else len(self.feed.inputs.order)
        cells = CELLS_FOR_FORESTS if is_a(steps_of(self.model)[-1], "BaseForest") else CELLS_AT_ONCE
        step = max(cells // width, FEWEST_ROWS)
        if len(items) <= step:
            return self._checked(items) if len(items) else np.empty(0)
        parts = np.array_split(np.arange(len(items)), -(-len(items) // step))
        return np.concatenate([self._checked(items.take(part)) for part in parts])

    def _checked(self, items: Items) -> np.ndarray:
        given = self.feed(items)
        try:
            scores = np.asarray(self._scores(given), float)
        except (WhyboardError, Cancelled):
            raise
        except Exception as error:
            reason = " ".join(str(error).partition("Stack trace")[0].split())[:400]
            raise WhyboardError(
                f"The model failed on rows of {listing(self.feed.inputs.order, 4)}, some of them set to their "
                f"baseline. {type(error).__name__}: {reason}"
            ) from error
        scores = scores[:, 0] if scores.shape == (len(items), 1) else scores
        if scores.shape != (len(items),):
            raise WhyboardError(
                f"The model gave scores of shape {scores.shape} for {len(items):,} rows. It must give one "
                "positive-class score for each row."
            )
        if len(wrong := scores[~((scores >= -ROUNDING) & (scores <= 1 + ROUNDING))]):
            raise WhyboardError(
                f"Scores must lie between 0 and 1, but the model gave {wrong[0]:g}. Give probabilities, or wrap "
                "the model in a function that turns its output into them."
            )
        return scores.clip(0, 1)

    def _scores(self, given: Any) -> Any:
        model = self.model
        if is_function(model):
            with _TURNS[id(model) % len(_TURNS)]:
                return model(given)
        if hasattr(model, "predict_proba"):
            return np.asarray(model.predict_proba(given))[:, self.positive].sum(axis=1)
        if hasattr(model, "decision_function"):
            return expit(model.decision_function(given) * (1.0 if self.positive == (1,) else -1.0))
        if hasattr(model, "classes_"):
            return np.isin(model.predict(given), np.asarray(model.classes_)[list(self.positive)])
        xgboost = is_a(model, "Booster") and library(model) == "xgboost"
        scores = np.asarray(model.inplace_predict(given) if xgboost else model.predict(given), float)
        if scores.ndim == 2 and scores.shape[1] > 1:
            return scores[:, self.positive].sum(axis=1)
        return 1 - scores if self.positive == (0,) else scores
