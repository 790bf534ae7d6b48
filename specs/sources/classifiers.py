"""Fitted classifiers: held in memory, or read from files that run no code."""

import io
import json
import os
import re
import zipfile
from collections.abc import Iterator
from copy import deepcopy
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.specs.base import Spec
from whyboard.specs.files import load, plain
from whyboard.specs.fingerprint import fingerprint
from whyboard.specs.settings import Source, wrong
from whyboard.specs.sources.text import file_type, read_bytes, read_text
from whyboard.specs.values import FilePath, Held
from whyboard.specs.writing import replacing

LARGEST_MODEL = 2_000_000_000  # bytes, once unpacked
IMPORT_PATH = re.compile(r"[A-Za-z_][\w.]+:[A-Za-z_][\w.]*")
PICKLES = (".pkl", ".pickle", ".joblib", ".sav")
# Beyond what skops trusts by itself. Trees index memory unchecked, so theirs are checked here.
ALLOWED_TYPES = (
    "functools.partial",
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils.validation.check_array",
)
# LightGBM's file has no class names, and ignores header lines that it does not know.
CLASS_LINE = "class_names_hex"


class HeldModel(Held):
    def store(self, stem: Path) -> FilePath:
        model, package = self.value, type(self.value).__module__.partition(".")[0]
        ending = {"xgboost": "json", "lightgbm": "txt"}.get(package, "skops")
        path = stem.with_name(f"{stem.name}.{ending}")
        if package not in ("xgboost", "lightgbm", "sklearn") or not np.isnan(
            getattr(model, "missing", np.nan)
        ):
            raise _unstorable(f"This {type(model).__name__}")
        with replacing(path) as temporary:
            if package == "xgboost":
                model.save_model(temporary)
            elif package == "lightgbm":
                text = getattr(model, "booster_", model).model_to_string()
                names = json.dumps(np.asarray(getattr(model, "classes_", [])).tolist()).encode().hex()
                temporary.write_text(text.replace("\n", f"\n{CLASS_LINE}={names}\n", 1), "utf-8", newline="")
            else:
                import skops.io

                skops.io.dump(model, temporary, compression=zipfile.ZIP_DEFLATED)
                if strange := _strange_types(temporary.read_bytes()):
                    raise _unstorable(f"A model that holds {listing(strange, 3)}")
        return FilePath(path)


class HeldSpec(Held):
    """The spec of an analysis that can predict."""

    @property
    def value(self) -> Spec:
        return self._value.clone()

    def store(self, stem: Path) -> FilePath:
        self.value.save(path := stem.with_name(f"{stem.name}.toml"))
        return FilePath(path)


class SpecFile(FilePath):
    def files(self) -> list[Path]:
        """Also those that it names, since they decide its predictions."""
        named: list[Any] = []
        plain(_network_spec(self).values(), named.append)
        return [Path(self), *(file for each in named if isinstance(each, FilePath) for file in each.files())]


def _network_spec(path: str) -> Any:
    if not hasattr(spec := load(path), "predictor"):
        raise WhyboardError(f"{Path(path).name} is a {spec.kind} spec, and only a bayes spec can be a model.")
    return spec


def _unstorable(what: str) -> WhyboardError:
    return WhyboardError(
        f"{what} cannot be stored in a form that loads without running code. Save it with joblib, or put it "
        'in a module, set `model` to that file or to "module:name", and load the spec with trust.'
    )


class ModelInput(Source):
    def convert(self, value: Any, folder: Path | None) -> Any:
        if isinstance(value, Held) or (isinstance(value, str) and IMPORT_PATH.fullmatch(value)):
            return value
        if isinstance(value, str | os.PathLike):
            return (SpecFile if file_type(Path(value)) == ".toml" else FilePath).of(value, folder)
        if isinstance(value, Spec) and hasattr(value, "predictor"):
            return HeldSpec(value.clone(), value.results.whole_key())
        if not _is_model(value):
            raise wrong("a fitted model, a function or a file's path", value)
        # A copy, so that fitting the estimator again changes neither this spec nor an analysis saved in it.
        return HeldModel(deepcopy(value) if hasattr(value, "__sklearn_tags__") else value, fingerprint(value))


def _is_model(value: Any) -> bool:
    methods = ("predict_proba", "decision_function", "predict")
    return not isinstance(value, type) and (callable(value) or any(hasattr(value, name) for name in methods))


def open_model(source: Any, trust: bool) -> Any:
    """The fitted model that a `ModelInput` stands for."""
    if isinstance(source, Spec | SpecFile):
        return (_network_spec(source) if isinstance(source, SpecFile) else source).predictor()
    model = _load(source, trust) if isinstance(source, str) else source
    if not _is_model(model):
        raise WhyboardError(
            f"`model` gave a {type(model).__name__}, which is neither a model nor a function."
        )
    if hasattr(model, "__sklearn_tags__"):
        from sklearn.exceptions import NotFittedError
        from sklearn.utils.validation import check_is_fitted

        try:
            check_is_fitted(model)
        except NotFittedError:
            raise WhyboardError(
                f"The {type(model).__name__} is not fitted. Fit it, or leave `model` unset."
            ) from None
    return model


def _load(source: str, trust: bool) -> Any:
    path = Path(source)
    name, is_file = path.name, isinstance(source, FilePath)
    content = read_bytes(path, LARGEST_MODEL) if is_file else b""
    runs_code = not is_file or file_type(path) in PICKLES or content.startswith(b"\x80")
    if runs_code and not trust:
        raise WhyboardError(
            f"Loading {name} would run code. If you trust it, pass --trust (in Python, trust=True). A skops, "
            "XGBoost or LightGBM file needs no trust."
        )
    try:
        if runs_code:
            return import_module("joblib").load(io.BytesIO(content)) if is_file else resolve_name(source)
        if content.startswith(b"PK"):
            return _read_skops(content, trust)
        if re.match(rb"\{[LUi]", content):
            return _read_xgboost(content)
        text = read_text(path, limit=LARGEST_MODEL).strip()
        if text.startswith("{"):
            return _read_xgboost(text.encode())
        if re.match(r"tree\s", text):
            return _read_lightgbm(text)
        raise WhyboardError("it is not a skops, XGBoost (JSON or UBJSON) or LightGBM model")
    except ModuleNotFoundError as error:
        raise WhyboardError(f"{name} needs the package {error.name}, which is not installed.") from None
    except Exception as error:  # Each library fails on a damaged file in its own ways.
        reason = " ".join(str(error).partition("Stack trace")[0].split())[:300].rstrip(".")
        raise WhyboardError(f"Cannot load {name}: {reason or type(error).__name__}.") from None


def _require(sound: Any) -> None:
    if not sound:
        raise WhyboardError("its trees are damaged")


def _check_tree(left: Any, right: Any, inner: Any, column: Any, width: int) -> None:
    """Every walk from the root must stay within the nodes and the columns, and end."""
    inner = np.asarray(inner, bool)
    children = np.concatenate([np.asarray(left, np.int64)[inner], np.asarray(right, np.int64)[inner]])
    column = np.asarray(column, np.int64)[inner]
    _require(len(inner) and ((children > 0) & (children < len(inner))).all())
    _require(len(np.unique(children)) == len(children) and ((column >= 0) & (column < width)).all())


def _strange_types(content: bytes) -> list[str]:
    import skops.io

    return [name for name in skops.io.get_untrusted_types(data=content) if name not in ALLOWED_TYPES]


def _read_skops(content: bytes, trust: bool) -> Any:
    import skops.io

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_MODEL:
            raise WhyboardError(f"it unpacks to more than the limit of {LARGEST_MODEL / 1e6:,.0f} MB")
    if (strange := _strange_types(content)) and not trust:
        raise WhyboardError(
            f"it holds {listing(strange)}, which could run code. If you trust it, pass --trust"
        )
    model = skops.io.loads(content, trusted=[*ALLOWED_TYPES, *strange])
    for part, width in _parts(model, 0, set()):
        if type(part).__name__ == "Tree":
            _require(part.node_count == part.capacity)
            _check_tree(
                part.children_left, part.children_right, part.children_left != -1, part.feature, width
            )
        elif type(part).__name__ == "TreePredictor":
            nodes, inner = part.nodes, part.nodes["is_leaf"] == 0
            _check_tree(nodes["left"], nodes["right"], inner, nodes["feature_idx"], width)
            sets = nodes["bitset_idx"][inner & (nodes["is_categorical"] > 0)]
            _require((sets < len(part.raw_left_cat_bitsets)).all())
    return model


def _parts(value: Any, width: int, seen: set[int]) -> Iterator[tuple[Any, int]]:
    """Every object within a model, with the fewest columns that the estimators directly around it take."""
    if id(value) in seen:
        return
    seen.add(id(value))
    fields = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    width = fields.get("n_features_in_", width)
    yield value, width
    listed = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object)
    for inner in (value.flat if isinstance(value, np.ndarray) else value) if listed else fields.values():
        yield from _parts(inner, width, seen)


def _read_xgboost(content: bytes) -> Any:
    import xgboost

    if content[1:2] not in b"LUi":
        _check_xgboost(json.loads(content))
    booster = xgboost.Booster(model_file=bytearray(content))
    _check_xgboost(json.loads(booster.save_raw("json")))
    if "classifier" not in (booster.attr("scikit_learn") or ""):
        return booster
    model = xgboost.XGBClassifier(enable_categorical="c" in (booster.feature_types or ()))
    model.load_model(bytearray(content))
    return model


def _check_xgboost(saved: dict[str, Any]) -> None:
    if "learner" not in saved:
        raise WhyboardError("it is JSON, but not from XGBoost's save_model")
    booster = saved["learner"]["gradient_booster"]
    forest, sizes = booster.get("gbtree", booster)["model"], saved["learner"]["learner_model_param"]
    trees = forest.get("trees", [])
    outputs = max(int(sizes["num_class"]), int(sizes.get("num_target", 1)))
    _require([tree["id"] for tree in trees] == list(range(len(trees))))
    _require(all(0 <= output < outputs for output in forest.get("tree_info", [])))
    ends = forest.get("iteration_indptr", [0])
    _require(ends == sorted(ends) and ends[0] == 0 and ends[-1] <= len(trees))
    if forest.get("cats", {}).get("enc"):
        _check_category_names(forest["cats"], int(sizes["num_feature"]))
    for tree in trees:
        left = np.array(tree["left_children"])
        _check_tree(
            left, tree["right_children"], left != -1, tree["split_indices"], int(sizes["num_feature"])
        )
        _require(all(0 <= parent < len(left) or parent == 2**31 - 1 for parent in tree["parents"][1:]))
        spans = list(zip(tree["categories_segments"], tree["categories_sizes"], strict=True))
        _require(tree["categories_nodes"] == np.flatnonzero(tree["split_type"]).tolist())
        _require(
            len(spans) == len(tree["categories_nodes"]) and all(0 <= c < 2**24 for c in tree["categories"])
        )
        _require(all(0 <= start < start + size <= len(tree["categories"]) for start, size in spans))


def _check_category_names(stored: dict[str, Any], width: int) -> None:
    _require(len(stored["enc"]) == width == len(stored["feature_segments"]) - 1)
    for names, (start, end) in zip(stored["enc"], pairwise(stored["feature_segments"])):
        values = names["values"]
        ends = names.get("offsets") or list(range(len(values) + 1))
        _require(ends == sorted(ends) and (ends[0], ends[-1]) == (0, len(values)))
        _require(start >= 0 and sorted(stored["sorted_idx"][start:end]) == list(range(len(ends) - 1)))


def _read_lightgbm(text: str) -> Any:
    import lightgbm

    # Told its trees' sizes in bytes, LightGBM ends the process if an editor has changed the line ends.
    lines = [line.strip() for line in text.splitlines() if not line.lstrip().startswith("tree_sizes=")]
    _require("end of trees" in lines)
    blocks = re.split(r"\nTree=\d+\n", "\n".join(lines[: lines.index("end of trees")]))
    header, *trees = (dict(line.partition("=")[::2] for line in block.splitlines()) for block in blocks)
    classes = int(header["num_class"])
    _require(trees and classes == int(header["num_tree_per_iteration"]) > 0 and len(trees) % classes == 0)
    for tree in trees:
        _check_lightgbm_tree(tree, int(header["max_feature_idx"]) + 1)
    _require(all(re.fullmatch(r"\[\w+: .*\]", line) for line in _parameter_lines(lines)))
    booster: Any = lightgbm.Booster(model_str="\n".join([*lines, ""]))
    booster.dump_model()  # Only this notices some damage.
    if names := json.loads(bytes.fromhex(header.get(CLASS_LINE, b"[]".hex()))):
        booster.class_names = names
    return booster


def _parameter_lines(lines: list[str]) -> list[str]:
    if "parameters:" not in lines:
        return []
    _require("end of parameters" in lines)
    return list(filter(None, lines[lines.index("parameters:") + 1 : lines.index("end of parameters")]))


def _check_lightgbm_tree(tree: dict[str, str], width: int) -> None:
    """A child below zero is a leaf: -1 the first."""

    def numbers(key: str, kind: type = int) -> np.ndarray:
        return np.array(tree.get(key, "").split(), kind)

    leaves, sets = int(tree["num_leaves"]), int(tree["num_cat"])
    _require(len(numbers("leaf_value", float)) == leaves > 0)
    sides = [numbers("left_child"), numbers("right_child")]
    _require(all(len(each) == leaves - 1 for each in [*sides, numbers("split_feature")]))
    _require(all((side < leaves - 1).all() for side in sides))
    left, right, column = (
        np.append(each, np.zeros(leaves, int))
        for each in [
            *(np.where(side < 0, leaves - 2 - side, side) for side in sides),
            numbers("split_feature"),
        ]
    )
    _check_tree(left, right, np.arange(2 * leaves - 1) < leaves - 1, column, width)
    chosen, ends = numbers("threshold", float)[numbers("decision_type") % 2 == 1], numbers("cat_boundaries")
    _require(((chosen >= 0) & (chosen < sets)).all())
    if sets:
        _require(len(ends) == sets + 1 and (np.diff(ends, prepend=0) >= 0).all())
        _require(ends[-1] == len(numbers("cat_threshold")))
    _require(((numbers("leaf_features") >= 0) & (numbers("leaf_features") < width)).all())
