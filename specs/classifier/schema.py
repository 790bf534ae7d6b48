"""The features of an analysis, and the way from items back to the rows that a model takes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whyboard.engines.classifier.items import Items
from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.sources.columns import cell_text
from whyboard.specs.sources.table import match_name

WORD = re.compile(r"(\w+)")
FLAG, NUMBER, CATEGORY = "0/1", "number", "category"
MISSING = ""  # how a spec says that a value is missing
FALSE_OR_TRUE = {"false": 0.0, "true": 1.0}


@dataclass(frozen=True)
class Column:
    """Its values are floats: the number itself or a category's code, and NaN where missing."""

    name: str
    kind: str
    dtype: Any  # as the model gets it
    baseline: float
    middle: float = 0.0  # parts high from low where the baseline is missing
    labels: tuple[str, ...] = ()
    categories: Any = None  # an array of what the model gets for each label
    blank: Any = None  # and for a missing category, if not the usual marker

    def code(self, value: Any) -> float:
        """A value as a spec or a viewer gives it."""
        text = cell_text(value).strip()
        if text == MISSING or value != value:
            return np.nan
        if self.kind == CATEGORY:
            return self.labels.index(match_name("value", text, self.labels, f"column {self.name!r}"))
        number = FALSE_OR_TRUE.get(text.lower(), pd.to_numeric(text, errors="coerce"))
        if not np.isfinite(number) or (self.dtype == np.dtype(bool) and number not in (0, 1)):
            expected = "true or false" if self.dtype == np.dtype(bool) else "a number"
            raise WhyboardError(f"{self.name!r} takes {expected}, or nothing for missing, not {text!r}.")
        return float(self.dtype.type(number) if self.dtype == np.dtype(np.float32) else number)

    def show(self, code: float) -> str:
        if np.isnan(code):
            return MISSING
        return self.labels[int(code)] if self.kind == CATEGORY else f"{code:.12g}"

    @property
    def tags(self) -> list[str]:
        """The ways in which it can be off its baseline, as people read them. Missing comes last."""
        if self.kind == NUMBER:
            sides = [f"{self.name} low", f"{self.name} high"]
        elif self.kind == FLAG:
            sides = [f"{self.name}=0", self.name]
        else:
            sides = [self.name if each.lower() == "true" else f"{self.name}={each}" for each in self.labels]
        return [*sides, f"{self.name} missing"]

    def cells(self, codes: np.ndarray) -> Any:
        if self.kind == CATEGORY:
            places = np.where(np.isnan(codes), -1, codes).astype(int)
            taken = pd.api.extensions.take(self.categories, places, allow_fill=True, fill_value=self.blank)
            return pd.Series(taken, dtype=taken.dtype)
        if not self.holds(codes):
            return codes.astype(float)
        return (
            codes.astype(self.dtype)
            if isinstance(self.dtype, np.dtype)
            else pd.array(codes).astype(self.dtype)
        )

    def holds(self, codes: np.ndarray) -> bool:
        """Whether its type can hold these numbers, which a median or a missing value may prevent."""
        plain = getattr(self.dtype, "numpy_dtype", self.dtype)
        codes = codes if plain is self.dtype else codes[~np.isnan(codes)]
        with np.errstate(invalid="ignore"):
            return plain.kind == "f" or bool((codes.astype(plain) == codes).all())


@dataclass(frozen=True)
class Schema:
    """Features are numbered: the columns in the order of their names, then the words likewise."""

    columns: tuple[Column, ...]
    text: str | None = None
    words: tuple[str, ...] = ()

    @cached_property
    def names(self) -> list[str]:
        return [*(column.name for column in self.columns), *self.words]

    @cached_property
    def baseline(self) -> np.ndarray:
        return np.array([column.baseline for column in self.columns], float)

    @cached_property
    def word_numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, len(self.columns))}

    @cached_property
    def tags(self) -> list[str]:
        words = [f"“{word}”" for word in self.words] if self.columns else self.words
        return [*(tag for column in self.columns for tag in column.tags), *words]

    @cached_property
    def tag_feature(self) -> np.ndarray:
        widths = [len(column.tags) for column in self.columns] + [1] * len(self.words)
        return np.repeat(np.arange(len(widths)), widths)

    def tag(self, items: Items) -> np.ndarray:
        """Each entry's tag."""
        columns, words = self.columns, len(self.words)
        first = np.searchsorted(self.tag_feature, np.arange(len(self.names) + 1))
        middle = [c.baseline if c.kind == NUMBER and c.baseline == c.baseline else c.middle for c in columns]
        by_code = np.array([column.kind == CATEGORY for column in columns] + [False] * words)[items.feature]
        side = np.where(
            by_code, items.value, items.value > np.array(middle + [np.inf] * words)[items.feature]
        )
        return np.where(
            np.isnan(side + items.value), first[items.feature + 1] - 1, first[items.feature] + side
        ).astype(int)

    def frame(self, items: Items, order: Sequence[str]) -> pd.DataFrame:
        """`order` names all the columns, and the text column if there is one."""
        columns = self._in_order(order)
        dtypes = {column.dtype if column.kind != CATEGORY else None for column in columns}
        if self.text is None and len(dtypes) == 1 and isinstance(dtype := dtypes.pop(), np.dtype):
            fits = columns[0].holds(np.append(items.value, self.baseline))
            return pd.DataFrame(self.dense(items, order, dtype if fits else float), columns=order, copy=False)
        block = self.dense(items, order, float, "F")
        cells = {column.name: column.cells(block[:, place]) for place, column in enumerate(columns)}
        cells |= {} if self.text is None else {self.text: pd.Series(self.texts(items), dtype=object)}
        return pd.DataFrame({name: cells[name] for name in order}, copy=False)

    def dense(self, items: Items, order: Sequence[str], dtype: Any, layout: Any = "C") -> np.ndarray:
        place, of_column = self._places(order), items.feature < len(self.columns)
        block = np.empty((len(items), len(place)), dtype, layout)
        block[:] = self.baseline[np.argsort(place)]
        block[items.item[of_column], place[items.feature[of_column]]] = items.value[of_column]
        return block

    def sparse(self, items: Items, order: Sequence[str], dtype: Any) -> sparse.csr_matrix:
        """No zero is stored, since to some models a stored zero differs from an absent one."""
        place, filled = self._places(order), np.flatnonzero(self.baseline != 0)
        restored = np.ones((len(items), len(filled)), bool)
        off = np.isin(items.feature, filled)
        restored[items.item[off], np.searchsorted(filled, items.feature[off])] = False
        rows, which = np.nonzero(restored)
        cells = np.append(items.value, self.baseline[filled[which]]).astype(dtype)
        at = np.append(items.item, rows), place[np.append(items.feature, filled[which])]
        matrix = sparse.csr_matrix((cells, at), shape=(len(items), len(place)))
        matrix.eliminate_zeros()
        return matrix

    def texts(self, items: Items) -> list[str]:
        """Each text without the words that its item lacks."""
        assert items.text is not None
        texts, last, features, ends = [], None, items.feature.tolist(), items.offsets.tolist()
        for text, start, end in zip(items.text, ends, ends[1:]):
            if text is not last:
                last, parts = text, WORD.split(text)
                numbers = [self.word_numbers.get(word.lower(), -1) for word in parts[1::2]]
            present, kept = {-1, *features[start:end]}, parts.copy()
            kept[1::2] = [word if number in present else "" for word, number in zip(parts[1::2], numbers)]
            texts.append("".join(kept))
        return texts

    def _in_order(self, order: Sequence[str]) -> list[Column]:
        by_name = {column.name: column for column in self.columns}
        return [by_name[name] for name in order if name != self.text]

    def _places(self, order: Sequence[str]) -> np.ndarray:
        places = {column.name: place for place, column in enumerate(self._in_order(order))}
        return np.array([places[column.name] for column in self.columns], int)


def words_of(text: str) -> set[str]:
    return {word.lower() for word in WORD.findall(text)}


def off_baseline(codes: np.ndarray, baseline: float) -> np.ndarray:
    return np.flatnonzero(~np.isnan(codes) if np.isnan(baseline) else codes != baseline)
