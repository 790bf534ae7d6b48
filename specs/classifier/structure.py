"""Recognising a linear model or a tree ensemble behind steps that treat each column by itself."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit

from whyboard.engines.classifier.encoded import Encoder
from whyboard.engines.classifier.items import Items
from whyboard.engines.classifier.linear import Linear
from whyboard.engines.classifier.search import Structure
from whyboard.specs.classifier import ensembles
from whyboard.specs.classifier.anatomy import (
    booster_categories,
    booster_of,
    is_a,
    library,
    steps_of,
    xgboost_learner,
)
from whyboard.specs.classifier.scoring import Feeder, ModelScorer

# Each output of these depends on one input column.
COLUMNWISE = (
    *("OneHotEncoder", "OrdinalEncoder", "TargetEncoder", "SimpleImputer", "MissingIndicator", "Binarizer"),
    *("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "KBinsDiscretizer"),
    *("QuantileTransformer", "PowerTransformer", "SplineTransformer"),
)
WHOLE_WORDS = re.compile(r"(\(\?u\))?(\\b)?(\\w){1,4}\+(\\b)?")
SINGLE_PRECISION = 1e-5


def treats_columns_apart(step: Any) -> bool:
    if isinstance(step, str):
        return True
    if not type(step).__module__.startswith("sklearn."):
        return False
    if is_a(step, "Pipeline"):
        return all(map(treats_columns_apart, steps_of(step)))
    if is_a(step, "ColumnTransformer", "FeatureUnion"):
        parts = step.transformers_ if is_a(step, "ColumnTransformer") else step.transformer_list
        return all(treats_columns_apart(part[1]) for part in parts)
    if is_a(step, "FunctionTransformer"):
        return step.func is None or isinstance(step.func, np.ufunc)
    if is_a(step, "CountVectorizer"):
        plain = not (step.tokenizer or step.preprocessor or step.strip_accents or getattr(step, "norm", None))
        single_words = step.analyzer == "word" and tuple(step.ngram_range) == (1, 1)
        return plain and single_words and bool(WHOLE_WORDS.fullmatch(step.token_pattern))
    return is_a(step, *COLUMNWISE, "SelectorMixin")


@dataclass(frozen=True)
class Encoding:
    """Items to the numbers that the last step compares or multiplies."""

    feed: Feeder
    steps: tuple[Any, ...]
    last: Any
    dtype: Any
    categories: dict[int, pd.Index] | None  # if the last step takes columns of that type by their codes

    def __call__(self, items: Items) -> Any:
        matrix = self.feed(items)
        for step in self.steps:
            matrix = step.transform(matrix)
        if is_a(self.last, "HistGradientBoostingClassifier"):
            matrix = self.last._preprocess_X(matrix, reset=False)
        if sparse.issparse(matrix):
            return matrix.astype(self.dtype)
        if isinstance(matrix, pd.DataFrame) and self.categories is not None:
            for place in np.flatnonzero(matrix.dtypes == "category").tolist():
                cells = matrix.iloc[:, place].cat
                known = self.categories.get(place, ())
                codes = cells.set_categories(known if len(known) else cells.categories).cat.codes
                matrix.isetitem(place, codes.where(codes >= 0))
        if isinstance(matrix, pd.DataFrame):
            return matrix.to_numpy(self.dtype, na_value=np.nan)
        return np.asarray(matrix, self.dtype)


def find_structure(scorer: ModelScorer) -> Structure | None:
    """None where only the general search will do. The search checks what is found against the model."""
    *steps, last = steps_of(scorer.model)
    if not all(map(treats_columns_apart, steps)):
        return None
    forest = is_a(last, "ForestClassifier", "DecisionTreeClassifier")
    if not forest and len(getattr(last, "classes_", "01")) != 2:
        return None
    readers = {"xgboost": _xgboost, "lightgbm": _lightgbm, "sklearn": _scikit_learn}
    parts = _forest(last, scorer.positive) if forest else readers.get(library(last), lambda _: None)(last)
    if parts is None:
        return None
    if not forest and scorer.positive == (0,):
        parts |= {"offset": -parts.get("offset", 0.0), "scale": -parts.get("scale", 1.0)}
    if isinstance(parts["core"], Linear) and any(
        c.dtype == np.dtype(np.float32) for c in scorer.feed.schema.columns
    ):
        parts["tolerance"] = SINGLE_PRECISION
    categories = None if library(last) == "sklearn" else booster_categories(last)
    encoding = Encoding(scorer.feed, tuple(steps), last, parts.pop("dtype", float), categories)
    return Structure(Encoder(encoding, parts.pop("absent", 0.0)), **parts)


def _forest(model: Any, positive: tuple[int, ...]) -> dict[str, Any]:
    trees = [each.tree_ for each in getattr(model, "estimators_", [model])]
    shares = (tree.value[:, 0, list(positive)].sum(axis=1) for tree in trees)
    core = ensembles.joined(map(ensembles.classic_tree, trees, shares))
    return {"core": core, "scale": 1 / len(trees), "logistic": False, "dtype": np.float32}


def _scikit_learn(model: Any) -> dict[str, Any] | None:
    if is_a(model, "HistGradientBoostingClassifier"):
        core = ensembles.joined(ensembles.histogram_tree(round_[0]) for round_ in model._predictors)
        return {"core": core, "offset": model._baseline_prediction.item()}
    if is_a(model, "GradientBoostingClassifier") and model.init in (None, "zero"):
        trees = [each.tree_ for each in model.estimators_[:, 0]]
        core = ensembles.joined(ensembles.classic_tree(tree, tree.value[:, 0, 0]) for tree in trees)
        link = 2 if model.loss == "exponential" else 1
        start = 0.0 if model.init == "zero" else logit(model.init_.class_prior_[1])
        return {"core": core, "offset": start, "scale": link * model.learning_rate, "dtype": np.float32}
    if is_a(model, "MultinomialNB"):
        weights, offset = np.diff(model.feature_log_prob_, axis=0), np.diff(model.class_log_prior_)
    elif is_a(model, "LinearClassifierMixin") and getattr(model, "loss", "") != "modified_huber":
        weights, offset = (
            model.coef_.toarray() if sparse.issparse(model.coef_) else model.coef_,
            model.intercept_,
        )
    else:
        return None
    parts = {"core": Linear(np.ravel(weights).astype(float)), "offset": float(np.ravel(offset)[0])}
    return parts | ({"tolerance": SINGLE_PRECISION} if weights.dtype == np.float32 else {})


def _xgboost(model: Any) -> dict[str, Any] | None:
    booster = booster_of(model)
    learner = xgboost_learner(booster)
    usual = learner["gradient_booster"]["name"] == "gbtree" and np.isnan(getattr(model, "missing", np.nan))
    if not usual or learner["objective"]["name"] not in ("binary:logistic", "reg:logistic"):
        return None
    forest = learner["gradient_booster"]["model"]
    best = booster.attr("best_iteration") if booster is not model else None
    trees = forest["trees"][: None if best is None else forest["iteration_indptr"][int(best) + 1]]
    if not trees:
        return None
    offset = logit(float(learner["learner_model_param"]["base_score"].strip("[]")))
    core = ensembles.joined(map(ensembles.xgboost_tree, trees))
    return {
        "core": core,
        "offset": offset,
        "dtype": np.float32,
        "absent": np.nan,
        "tolerance": SINGLE_PRECISION,
    }


def _lightgbm(model: Any) -> dict[str, Any] | None:
    booster = booster_of(model)
    dump = booster.dump_model()
    objective = re.fullmatch(r"binary sigmoid:(\S+)|cross_entropy", dump.get("objective", ""))
    if not objective or not dump["tree_info"] or booster.params.get("linear_tree"):
        return None
    core = ensembles.joined(ensembles.lightgbm_tree(tree["tree_structure"]) for tree in dump["tree_info"])
    return {
        "core": core,
        "scale": float(objective[1] or 1) / (len(core.roots) if dump["average_output"] else 1),
    }


def fitted_on_sparse(model: Any, feed: Feeder) -> bool | None:
    """To XGBoost an absent cell is missing and a stored zero is not. None unless its splits tell which it saw.

    Fitted on a sparse matrix, it never meets a zero, so it parts a 0/1 column by absence and not by value.
    """
    flags = {column.name for column in feed.schema.columns if column.kind == "0/1"}
    if library(model) != "xgboost" or not flags:
        return None
    trees = xgboost_learner(booster_of(model))["gradient_booster"].get("model", {}).get("trees", [])
    nodes = np.concatenate(
        [np.empty(0, ensembles.NODE), *(ensembles.xgboost_tree(tree)[0] for tree in trees)]
    )
    cuts = nodes["number"][
        np.isin(nodes["column"], [n for n, name in enumerate(feed.inputs.order) if name in flags])
    ]
    return not ((cuts >= 0) & (cuts < 1)).any() if len(cuts) else None
