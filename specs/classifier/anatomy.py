"""What a fitted model says about its inputs and its classes."""

import json
import re
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd


def library(model: Any) -> str:
    """The package that a model's class, or the nearest of its bases that we know, comes from."""
    packages = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    return next((package for package in packages if package in ("xgboost", "lightgbm", "sklearn")), "")


def is_a(model: Any, *names: str) -> bool:
    """By the class's name, so that no library has to be imported to ask."""
    return bool(library(model)) and any(kind.__name__ in names for kind in type(model).__mro__)


def is_function(model: Any) -> bool:
    return not any(hasattr(model, method) for method in ("predict_proba", "decision_function", "predict"))


def steps_of(model: Any) -> list[Any]:
    """A pipeline's steps in one flat list, the classifier last; a search stands for its best model."""
    if is_a(model, "BaseSearchCV") and hasattr(model, "best_estimator_"):
        return steps_of(model.best_estimator_)
    if is_a(model, "Pipeline"):
        steps = [step for _, step in model.steps if step is not None and not isinstance(step, str)]
        return [inner for step in steps for inner in steps_of(step)]
    return [model]


def booster_of(model: Any) -> Any:
    return model.get_booster() if is_a(model, "XGBModel") else getattr(model, "booster_", model)


def takes_bare_text(model: Any) -> bool:
    first = steps_of(model)[0]
    if is_a(first, "FeatureUnion"):
        return any(takes_bare_text(part) for _, part in first.transformer_list)
    wrapped = getattr(first, "estimator", None)
    return is_a(first, "_VectorizerMixin") or (wrapped is not None and takes_bare_text(wrapped))


def input_names(model: Any) -> list[str] | None:
    """None for a model that was fitted on a bare matrix."""
    first = steps_of(model)[0]
    if library(first) == "lightgbm":
        names = booster_of(first).feature_name()
        return None if all(re.fullmatch(r"Column_\d+", name) for name in names) else names
    if library(first) == "xgboost":
        return booster_of(first).feature_names
    if not hasattr(first, "feature_names_in_"):
        return None
    if not is_a(first, "ColumnTransformer"):
        return list(first.feature_names_in_)
    parts = [part for _, part, _ in first.transformers_ if part != "drop"]
    used = {
        place
        for name, part, _ in first.transformers_
        if part in parts
        for place in first._transformer_to_input_indices[name]
    }
    return [name for place, name in enumerate(first.feature_names_in_) if place in used]


def input_count(model: Any) -> int | None:
    first = steps_of(model)[0]
    if is_a(first, "Booster"):
        return first.num_features() if library(first) == "xgboost" else first.num_feature()
    return getattr(first, "n_features_in_", None)


def known_categories(model: Any, names: list[str]) -> dict[str, Any]:
    """The categories that a model was fitted on, by column. An Index where it wants the type `category`."""
    step: Any = next((step for step in steps_of(model) if not is_a(step, "SimpleImputer")), None)
    if is_a(step, "ColumnTransformer"):
        given = list(getattr(step, "feature_names_in_", names))
        found: dict[str, Any] = {}
        for name, part, _ in step.transformers_:
            found |= known_categories(
                part, [given[place] for place in step._transformer_to_input_indices[name]]
            )
        return found
    if is_a(step, "HistGradientBoostingClassifier") and step._preprocessor is not None:
        return known_categories(step._preprocessor, names)
    if library(step) in ("xgboost", "lightgbm"):
        return {names[place]: values for place, values in booster_categories(step).items()}
    return dict(zip(names, getattr(step, "categories_", ())))


def booster_categories(model: Any) -> dict[int, pd.Index]:
    """By the column's position: the categories in the order of their codes."""
    booster = booster_of(model)
    if library(model) == "xgboost":
        if "c" not in (booster.feature_types or ()):
            return {}
        trees = xgboost_learner(booster)["gradient_booster"]
        stored = trees.get("gbtree", trees)["model"].get("cats", {}).get("enc", [])
        stored += [{"values": []}] * (len(booster.feature_types) - len(stored))
        return {
            n: _stored_categories(stored[n]) for n, kind in enumerate(booster.feature_types) if kind == "c"
        }
    if not booster.pandas_categorical:
        return {}
    places = np.sort(
        booster.params.get("categorical_column") or booster.params.get("categorical_feature") or []
    )
    if len(places) != len(booster.pandas_categorical) or places.dtype.kind != "i":
        return {}
    return {place: pd.Index(values) for place, values in zip(places.tolist(), booster.pandas_categorical)}


def xgboost_learner(booster: Any) -> dict[str, Any]:
    return json.loads(booster.save_raw("json"))["learner"]


def _stored_categories(stored: dict[str, list[int]]) -> pd.Index:
    """Empty where they are lost: XGBoost 3.2 garbles names beyond ASCII, and before 3.1 it stored none."""
    if "offsets" not in stored:
        return pd.Index(stored["values"])
    if min(stored["values"], default=-1) < 0:
        return pd.Index([], dtype="str")
    return pd.Index(
        [bytes(stored["values"][start:end]).decode() for start, end in pairwise(stored["offsets"])]
    )
