"""Short keys that are equal exactly when two values would give the same results."""

import dataclasses
import inspect
import os
import sys
import uuid
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
import xxhash

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.values import FilePath, Held


def fingerprint(value: Any) -> str:
    return xxhash.xxh3_128_hexdigest(_describe(value).encode(errors="surrogatepass"))


def _describe(value: Any) -> str:
    if isinstance(value, FilePath):
        return repr([(path.name, _file_key(path)) for path in value.files()])
    if isinstance(value, Held):
        return value.key
    if isinstance(value, dict):
        return "{" + ",".join(f"{key!r}:{_describe(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_describe, value)) + "]"
    if isinstance(value, np.ndarray) and value.dtype != object:
        return f"{value.dtype}{value.shape}{xxhash.xxh3_128_hexdigest(value.tobytes())}"
    if isinstance(value, pd.DataFrame):
        return _describe([_column_key(name, column) for name, column in value.items()])
    if value is None or isinstance(value, str | int | float | np.generic):
        return repr(value)
    if inspect.isroutine(value) or isinstance(value, partial):
        # What a function reads cannot be seen, so each assignment counts as new.
        return uuid.uuid4().hex
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module):
        return _module_key(value)
    if dataclasses.is_dataclass(value):
        return type(value).__qualname__ + _describe(
            [getattr(value, f.name) for f in dataclasses.fields(value)]
        )
    return _object_key(value)


def _file_key(path: os.PathLike) -> str:
    try:
        status = os.stat(path)
        return _content_key(os.fspath(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError as error:
        raise WhyboardError(f"Cannot read {os.fspath(path)!r}: {error.strerror}.") from error


@lru_cache(maxsize=4096)
def _content_key(path: str, *_unchanged_while: int) -> str:
    digest = xxhash.xxh3_128()
    with open(path, "rb") as file:
        while block := file.read(1 << 22):
            digest.update(block)
    return digest.hexdigest()


def _column_key(name: Any, column: pd.Series) -> list:
    if isinstance(cells := column.array, pd.arrays.SparseArray):
        return [
            repr(name),
            repr(column.dtype),
            len(cells),
            cells.sp_index.to_int_index().indices,
            cells.sp_values,
        ]
    plain = isinstance(column.dtype, np.dtype) and column.dtype != object
    content = column if plain else pd.util.hash_pandas_object(_hashable(column), index=False)
    categories = column.cat.categories.astype("str").tolist() if column.dtype == "category" else None
    return [repr(name), repr(column.dtype), categories, content.to_numpy()]


def _hashable(column: pd.Series) -> pd.Series:
    return column.map(repr) if column.dtype == object else column


def _module_key(module: Any) -> str:
    # A class redefined in a notebook keeps its name but not its identity.
    layers = [(id(type(layer)), layer.extra_repr()) for layer in module.modules()]
    settings = [
        (name, item)
        for layer in module.modules()
        for name, item in vars(layer).items()
        if isinstance(item, str | int | float) and name != "training"
    ]
    weights = {name: tensor.detach().cpu().double().numpy() for name, tensor in module.state_dict().items()}
    return _describe([layers, settings, weights])


def _object_key(value: Any) -> str:
    import joblib

    try:
        return joblib.hash(value)
    except Exception:  # Whatever cannot be pickled counts as new, like a function.
        return uuid.uuid4().hex
