"""From a table's columns to items: each feature's kind and baseline, and where each row is off it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype, is_string_dtype
from scipy import sparse

from whyboard.engines.classifier.items import Items
from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.specs.classifier.schema import (
    CATEGORY,
    FALSE_OR_TRUE,
    FLAG,
    MISSING,
    NUMBER,
    Column,
    Schema,
    off_baseline,
    words_of,
)
from whyboard.specs.sources.columns import cell_text
from whyboard.specs.sources.table import Table, match_name

MOST_WORDS = 2_000  # different ones in one text


@dataclass(frozen=True)
class Inputs:
    """The columns that the model takes."""

    order: tuple[str, ...]
    text: str | None
    names: tuple[Any, ...] | None = None  # the model's own spelling of them
    categories: Mapping[str, Any] | None = None  # those that the model knows, by column; None if it is ours
    typed: bool = False  # the cells came with types, as from a DataFrame, and the model expects those
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Cases:
    """Every row of the table as an item."""

    schema: Schema
    items: Items
    excluded: tuple[int, ...]  # features that are taken out of every item

    @property
    def columns(self) -> dict[int, Column]:
        """Those that are not excluded, by their number."""
        return {n: column for n, column in enumerate(self.schema.columns) if n not in self.excluded}

    def edited(self, row: int, changes: Mapping[str, Any]) -> Items:
        """One row with other values in some columns."""
        schema, item = self.schema, self.items.take(np.array([row]))
        cells = dict(zip(item.feature.tolist(), item.value.tolist()))
        cells |= {n: c.code(changes[c.name]) for n, c in enumerate(schema.columns) if c.name in changes}
        text = item.text
        if schema.text is not None and schema.text in changes:
            text = np.array([changes[schema.text]], object)
            words = {schema.word_numbers.get(word) for word in words_of(text[0])} - {None, *self.excluded}
            cells = {n: value for n, value in cells.items() if n < len(schema.columns)} | dict.fromkeys(
                words, 1.0
            )
        off = sorted(n for n in cells if n >= len(schema.columns) or cells[n] != schema.baseline[n])
        return Items(
            np.array([0, len(off)]), np.array(off, np.int32), np.array([cells[n] for n in off]), text
        )


def read_cases(table: Table, inputs: Inputs, baseline: Mapping[str, Any], exclude: Sequence[str]) -> Cases:
    names = sorted(name for name in inputs.order if name != inputs.text)
    chosen = {
        match_name("feature", name, names, "the model, for `baseline`"): v for name, v in baseline.items()
    }
    columns, rows, values = [], [], []
    for name in names:
        column, codes = _read_column(table, name, inputs)
        if name in chosen:
            column = replace(column, baseline=column.code(chosen[name]))
            if column.kind == FLAG and column.show(column.baseline) not in ("0", "1", MISSING):
                column = replace(column, kind=NUMBER)
        columns.append(column)
        rows.append(off_baseline(codes, column.baseline))
        values.append(codes[rows[-1]].astype(float))
    starts = np.cumsum([0, *map(len, rows)])
    cells = np.concatenate([np.empty(0), *values]), np.concatenate([np.empty(0, int), *rows]), starts
    matrix = sparse.csc_array(cells, shape=(len(table), len(names))).tocsr()
    schema, texts = Schema(tuple(columns)), None
    if inputs.text is not None:
        texts = table.text(inputs.text).fillna("").to_numpy(object)
        words, presence = _presence(texts, inputs.text)
        schema = Schema(schema.columns, inputs.text, words)
        matrix = sparse.hstack([matrix, presence], format="csr")
    matrix.sort_indices()
    items = Items(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data, texts)
    excluded = tuple(_feature_number(schema, name) for name in exclude)
    return Cases(schema, items.without(np.isin(items.feature, excluded)) if excluded else items, excluded)


def _feature_number(schema: Schema, name: str) -> int:
    columns = schema.names[: len(schema.columns)]
    if name not in columns and name.strip("“”").lower() in schema.word_numbers:
        return schema.word_numbers[name.strip("“”").lower()]
    try:
        return columns.index(match_name("feature", name, columns))
    except WhyboardError:
        raise unknown("feature", name, schema.names, "the model, for `exclude`") from None


def _presence(texts: np.ndarray, column: str) -> tuple[tuple[str, ...], sparse.csr_array]:
    sets = [words_of(text) for text in texts]
    sizes = [len(each) for each in sets]
    if max(sizes) > MOST_WORDS:
        raise WhyboardError(
            f"A text in column {column!r} has {max(sizes):,} different words, and the limit is {MOST_WORDS:,}."
        )
    codes, words = pd.factorize(np.array([word for each in sets for word in each], object), sort=True)
    cells = np.ones(len(codes)), codes, np.cumsum([0, *sizes])
    return tuple(words), sparse.csr_array(cells, shape=(len(texts), len(words)))


def _read_column(table: Table, name: str, inputs: Inputs) -> tuple[Column, np.ndarray]:
    cells, ours = table.cells[name], inputs.categories is None
    declared = table.declared(name) if table.options.get("types") else None
    known = (inputs.categories or {}).get(name)
    if isinstance(cells.dtype, pd.SparseDtype):
        numbers = np.zeros(len(cells), cells.dtype.subtype)
        numbers[cells.array.sp_index.to_int_index().indices] = cells.array.sp_values
        return replace(_numeric(name, numbers, numbers.dtype), baseline=0.0), numbers
    if declared in ("category", "text") and ours:
        return _categorical(name, table.text(name).astype(object), None)
    if is_numeric_dtype(cells.dtype) and declared not in ("category", "text"):
        plain = isinstance(cells.dtype, np.dtype) and not np.isinf(cells.to_numpy()).any()
        numbers = cells.to_numpy() if plain else table.numbers(name)
        column = _numeric(name, numbers, cells.dtype if plain or not ours else numbers.dtype)
        if known is None or column.kind == FLAG:
            return column, numbers
    as_given = (
        inputs.typed and name not in table.options.get("recode", {}) and declared not in ("number", "compass")
    )
    if not ours and (as_given or not is_string_dtype(cells.dtype)):
        return _categorical(name, cells, known if is_string_dtype(cells.dtype) and not as_given else None)
    if known is None and table.kind(name) in ("number", "compass"):
        numbers = table.numbers(name)
        return _numeric(name, numbers, numbers.dtype), numbers
    text = table.text(name)
    if not ours and known is None and not declared and text.str.lower().isin(FALSE_OR_TRUE).all():
        flags = (text.str.lower() == "true").to_numpy()
        return _numeric(name, flags, flags.dtype), flags
    return _categorical(name, text.astype(object) if ours else text, known)


def _numeric(name: str, numbers: np.ndarray, dtype: Any) -> Column:
    seen = numbers[~np.isnan(numbers)] if numbers.dtype.kind == "f" else numbers
    if len(seen) and ((seen == 0) | (seen == 1)).all():
        return Column(name, FLAG, dtype, 0.0, 0.5)
    median = float(np.median(seen)) if len(seen) else np.nan
    return Column(name, NUMBER, dtype, median if 2 * len(seen) >= len(numbers) else np.nan, median)


def _categorical(name: str, cells: pd.Series, known: Any) -> tuple[Column, np.ndarray]:
    """`known` are the model's own categories, for which text from a file has to stand."""
    codes, values = pd.factorize(cells.array)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes, values = cells.cat.codes.to_numpy(), pd.Categorical(cells.cat.categories, dtype=cells.dtype)
    labels = [cell_text(value).strip() for value in values]
    order = np.argsort(np.array(labels, object), kind="stable")
    labels, values = [labels[place] for place in order], values.take(order)
    codes = np.append(np.argsort(order), np.nan)[codes]
    values = values.to_numpy() if isinstance(values, pd.arrays.NumpyExtensionArray) else values
    values = values if known is None else _as_known(labels, known)
    counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(labels))
    lowered = [label.lower() for label in labels]
    baseline = float(counts.argmax()) if 2 * counts.sum() >= len(codes) else np.nan
    if set(lowered) in ({"false", "true"}, {"0", "1"}):
        baseline = float(lowered.index(min(lowered)))
    blanks = cells[cells.isna()] if cells.dtype == object and known is None else cells[:0]
    blank = blanks.iloc[0] if len(blanks) else np.nan
    return Column(name, CATEGORY, values.dtype, baseline, 0.0, tuple(labels), values, blank), codes


def _as_known(labels: list[str], known: Any) -> Any:
    """A `pd.Index` stands for a model that wants the type `category`."""
    spellings = {cell_text(value).strip(): value for value in known}
    if pd.api.types.infer_dtype(known) != "string":
        spellings = {text.lower(): value for text, value in spellings.items()}
        numbers = pd.to_numeric(pd.Series(labels), errors="coerce")
        values = [
            spellings.get(t.lower(), t if np.isnan(n) else n) for t, n in zip(labels, numbers.astype(float))
        ]
    else:
        values = [spellings.get(label, label) for label in labels]
    if isinstance(known, pd.Index):
        return pd.Categorical(
            values, categories=[*known, *dict.fromkeys(v for v in values if v not in known)]
        )
    return pd.Series(values, dtype=object).infer_objects().to_numpy()
