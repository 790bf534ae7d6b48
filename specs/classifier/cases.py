"""From a table's columns to items: each feature's kind and baseline, and where each row is off it."""

from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype, is_string_dtype
from scipy import sparse

from whyboard.engines.classifier.items import Items
from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.specs.classifier.content import caseless, truth_values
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
from whyboard.specs.sources.columns import NOT_AVAILABLE, as_text, cell_text
from whyboard.specs.sources.table import Table, folded, match_name
from whyboard.specs.wording import count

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

    @property
    def ours(self) -> bool:
        return self.categories is None


@dataclass(frozen=True)
class Cases:
    """Every row of the table as an item."""

    schema: Schema
    items: Items
    excluded: tuple[int, ...]  # features that are taken out of every item
    notes: tuple[str, ...]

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
            text = np.array([normalize("NFC", changes[schema.text])], object)
            words = {schema.word_numbers.get(word) for word in words_of(text[0])} - {None, *self.excluded}
            cells = {n: value for n, value in cells.items() if n < len(schema.columns)} | dict.fromkeys(
                words, 1.0
            )
        off = sorted(n for n in cells if n >= len(schema.columns) or cells[n] != schema.baseline[n])
        return Items(
            np.array([0, len(off)]), np.array(off, np.int32), np.array([cells[n] for n in off]), text
        )


def read_cases(table: Table, inputs: Inputs, baseline: Mapping[str, Any], exclude: Sequence[str]) -> Cases:
    names = sorted((name for name in inputs.order if name != inputs.text), key=caseless)
    chosen = {
        match_name("feature", name, names, "the model, for `baseline`"): v for name, v in baseline.items()
    }
    columns, rows, values, notes = [], [], [], []
    for name in names:
        column, codes = _read_column(table, name, inputs)
        notes += _unknown_values(column, codes, (inputs.categories or {}).get(name))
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
        texts = table.text(inputs.text).fillna("").str.normalize("NFC").to_numpy(object)
        words, presence = _presence(texts, inputs.text)
        schema = Schema(schema.columns, inputs.text, words)
        matrix = sparse.hstack([matrix, presence], format="csr")
    matrix.sort_indices()
    items = Items(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data, texts)
    excluded = tuple(_feature_number(schema, name) for name in exclude)
    items = items.without(np.isin(items.feature, excluded)) if excluded else items
    return Cases(schema, items, excluded, tuple(notes))


def _feature_number(schema: Schema, name: str) -> int:
    columns = schema.names[: len(schema.columns)]
    if name not in columns and (word := normalize("NFC", name).strip("“” ").lower()) in schema.word_numbers:
        return schema.word_numbers[word]
    try:
        return columns.index(match_name("feature", name, columns))
    except WhyboardError:
        raise unknown("feature", name, schema.names, "the model, for `exclude`") from None


def _presence(texts: np.ndarray, column: str) -> tuple[tuple[str, ...], sparse.csr_array]:
    numbers: dict[str, int] = {}
    codes, ends = array("i"), [0]
    for words in map(words_of, texts):
        if len(words) > MOST_WORDS:
            raise WhyboardError(
                f"A text in column {column!r} has {len(words):,} different words, and the limit is {MOST_WORDS:,}. "
                "Shorten the texts."
            )
        codes.extend([numbers.setdefault(word, len(numbers)) for word in words])
        ends.append(len(codes))
    names = tuple(sorted(numbers))
    rank = np.argsort(np.array([numbers[word] for word in names], int))
    cells = np.ones(len(codes)), rank[np.asarray(codes)], ends
    return names, sparse.csr_array(cells, shape=(len(texts), len(names)))


def _read_column(table: Table, name: str, inputs: Inputs) -> tuple[Column, np.ndarray]:
    cells, ours = table.cells[name], inputs.ours
    declared = table.declared(name) if table.options.get("types") else None
    known = (inputs.categories or {}).get(name)
    if isinstance(cells.dtype, pd.SparseDtype):
        numbers = np.zeros(len(cells), cells.dtype.subtype)
        numbers[cells.array.sp_index.to_int_index().indices] = cells.array.sp_values
        return replace(_numeric(name, numbers, numbers.dtype), baseline=0.0), numbers
    if declared in ("category", "text") and ours:
        return _coded(name, table.text(name))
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
        return _categorical(name, cells)
    if known is not None:
        return _as_known(table, name, known)
    if table.kind(name) in ("number", "compass"):
        numbers = table.numbers(name)
        return _numeric(name, numbers, numbers.dtype), numbers
    text = table.text(name)
    if not declared and (flags := truth_values(text)) is not None:
        return _numeric(name, flags, np.dtype(bool)), flags
    return _coded(name, text) if ours else _categorical(name, text)


def _numeric(name: str, numbers: np.ndarray, dtype: Any) -> Column:
    seen = numbers[~np.isnan(numbers)] if numbers.dtype.kind == "f" else numbers
    if len(seen) and ((seen == 0) | (seen == 1)).all():
        return Column(name, FLAG, dtype, 0.0, 0.5)
    median = float(np.median(seen)) if len(seen) else np.nan
    return Column(name, NUMBER, dtype, median if 2 * len(seen) >= len(numbers) else np.nan, median)


def _categorical(name: str, cells: pd.Series) -> tuple[Column, np.ndarray]:
    codes, values = pd.factorize(cells.array)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes, values = cells.cat.codes.to_numpy(), pd.Categorical(cells.cat.categories, dtype=cells.dtype)
    labels = [cell_text(value).strip() for value in values]
    order = np.array(sorted(range(len(labels)), key=lambda place: caseless(labels[place])), int)
    labels, values = [labels[place] for place in order], values.take(order)
    codes = np.append(np.argsort(order), np.nan)[codes]
    values = values.to_numpy() if isinstance(values, pd.arrays.NumpyExtensionArray) else values
    counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(labels))
    lowered = [label.lower() for label in labels]
    baseline = float(counts.argmax()) if 2 * counts.sum() >= len(codes) else np.nan
    if set(lowered) in ({"false", "true"}, {"0", "1"}):
        baseline = float(lowered.index(min(lowered)))
    blanks = cells[cells.isna()] if cells.dtype == object else cells[:0]
    blank = blanks.iloc[0] if len(blanks) else np.nan
    return Column(name, CATEGORY, values.dtype, baseline, 0.0, tuple(labels), values, blank), codes


def _coded(name: str, text: pd.Series) -> tuple[Column, np.ndarray]:
    column, codes = _categorical(name, text)
    return replace(
        column, dtype=np.dtype(float), categories=np.arange(len(column.labels), dtype=float)
    ), codes


def _as_known(table: Table, name: str, known: Any) -> tuple[Column, np.ndarray]:
    """A file's text as the model's own categories. A `pd.Index` of those means that it wants the type `category`."""
    own = {cell_text(value).strip(): value for value in known if not pd.isna(value)}
    numeric = not any(isinstance(value, str) for value in own.values())
    text = table.text(name)
    if numeric and table.kind(name) == "number":
        text = as_text(pd.Series(table.numbers(name)))
    keys = Counter(map(_loosely, own))
    alike = {key: spelling for spelling in own if keys[key := _loosely(spelling)] == 1}
    # The model was most likely fitted on what pandas read, to which "NA" and "None" are missing.
    spelt = {
        each: each
        if each in own
        else alike.get(_loosely(each), None if each.lower() in NOT_AVAILABLE else each)
        for each in text.dropna().unique()
    }
    column, codes = _categorical(name, text.map(spelt).astype("str"))
    values = [own.get(label, _number(label) if numeric else label) for label in column.labels]
    categories: Any = pd.Series(values, dtype=object).infer_objects().to_numpy()
    if isinstance(known, pd.Index):
        categories = pd.Categorical(values, categories=list(dict.fromkeys([*known, *values])))
    return replace(column, dtype=categories.dtype, categories=categories), codes


def _number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _loosely(text: str) -> float | str:
    """Equal for "ICU" and "icu", and for "007" and "7.0", which is what a spreadsheet makes of it."""
    return FALSE_OR_TRUE.get(text.lower(), _number(folded(text)))


def _unknown_values(column: Column, codes: np.ndarray, known: Any) -> list[str]:
    if known is None or not len(known) or column.kind != CATEGORY:
        return []
    strange = np.flatnonzero(~pd.Index(column.categories, dtype=object).isin(list(known)))
    rows = int(np.isin(codes, strange).sum())
    return [f"The model does not know the value of {column.name!r} in {count(rows, 'row')}."] * bool(rows)
