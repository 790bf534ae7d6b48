"""What a spec may say about a table: a DataFrame, a path, or a mapping of keys."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.specs.fingerprint import fingerprint
from whyboard.specs.settings import Source, as_filter, as_list, as_name, wrong
from whyboard.specs.sources.columns import cell_text
from whyboard.specs.values import Entries, FilePath, Held, Items, freeze
from whyboard.specs.writing import replacing

TYPES = ("number", "category", "text", "compass")
TEXT_KEYS = ("separator", "decimal", "quote", "encoding", "date_format", "timezone", "example")
KEYS = ("path", "names", *TEXT_KEYS, "sheet", "missing", "types", "join", "recode", "rows", "drop")
SPARSE = "whyboard.sparse"  # in a Parquet file's attributes: sparse columns, with their fill values


class HeldTable(Held):
    def store(self, stem: Path) -> FilePath:
        path = stem.with_name(f"{stem.name}.parquet")
        # Parquet has no column of mixed types, and the reader sees such cells as text anyway.
        frame = self.value.rename(columns=str)
        for name in frame.columns[frame.dtypes == "object"]:
            frame[name] = frame[name].map(cell_text, na_action="ignore").astype("str")
        sparse = {name: kind for name, kind in frame.dtypes.items() if isinstance(kind, pd.SparseDtype)}
        frame = frame.astype({name: kind.subtype for name, kind in sparse.items()})
        frame.attrs = {SPARSE: {name: freeze(kind.fill_value) for name, kind in sparse.items()}}
        with replacing(path) as temporary:
            frame.to_parquet(temporary, index=False)
        return FilePath(path)


class TableInput(Source):
    def convert(self, value: Any, folder: Path | None) -> Any:
        return as_table(value, folder)


def as_table(value: Any, folder: Path | None, extra: tuple[str, ...] = ()) -> Any:
    if not isinstance(value, Mapping):
        return _as_path(value, folder)
    for key in value:
        if key not in KEYS + extra:
            raise unknown("key", key, KEYS + extra, "a table's settings")
    if ("path" in value) == ("example" in value):
        raise WhyboardError("needs either `path` or `example`")
    return Entries({key: _as_option(key, item, folder) for key, item in value.items() if item is not None})


def index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """A named index holds data; any other only numbers the rows."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return (frame.reset_index(named) if named else frame).reset_index(drop=True)


def _as_path(value: Any, folder: Path | None) -> Any:
    if isinstance(value, HeldTable):
        return value
    if isinstance(value, pd.DataFrame):
        frame = index_as_columns(value).copy()
        return HeldTable(frame, fingerprint(frame))
    if isinstance(value, str | os.PathLike):
        return FilePath.of(value, folder)
    if isinstance(value, list | tuple) and value and all(isinstance(v, str | os.PathLike) for v in value):
        return Items(FilePath.of(path, folder) for path in value)
    raise wrong("a DataFrame, a path or a list of paths", value)


def _as_option(key: str, value: Any, folder: Path | None) -> Any:
    if key == "path":
        return _as_path(value, folder)
    if key == "rows":
        return as_filter(value)
    if key == "join":
        joins = value if isinstance(value, list | tuple) else [value]
        if not all(isinstance(join, Mapping) and "on" in join for join in joins):
            raise wrong("a list of { path, on } for `join`", value)
        return Items(as_table(join, folder, extra=("on",)) for join in joins)
    if key in ("names", "drop", "on"):
        return Items(
            map(as_name, as_list([value] if isinstance(value, str) else value, f"a list for `{key}`"))
        )
    value = freeze(value)
    if key in TEXT_KEYS and not isinstance(value, str):
        raise wrong(f"text for `{key}`", value)
    if key == "decimal" and value not in (".", ","):
        raise wrong('"." or "," for `decimal`', value)
    if (key == "separator" and len(value) != 1) or (key == "quote" and len(value) > 1):
        raise wrong(f"one character for `{key}`", value)
    if key == "sheet" and not isinstance(value, str | int):
        raise wrong("a name or a number from 0 for `sheet`", value)
    if key == "missing":
        return value if isinstance(value, tuple) else Items([value])
    if key == "types" and not (isinstance(value, dict) and all(kind in TYPES for kind in value.values())):
        raise wrong(f"a mapping of columns to {', '.join(TYPES)} for `types`", value)
    if key == "recode" and not (isinstance(value, dict) and all(isinstance(v, dict) for v in value.values())):
        raise wrong("a mapping of columns to { old = new } for `recode`", value)
    return value
