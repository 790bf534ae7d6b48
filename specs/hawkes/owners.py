"""The two tables, and whose each of their rows is."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.engines.common.job import Job
from whyboard.specs.sources.table import Table, match_name
from whyboard.specs.sources.tables import read_table
from whyboard.specs.stages import Pipeline
from whyboard.specs.wording import count

pipeline = Pipeline("hawkes")


@dataclass(frozen=True)
class Owners:
    """Which sequence each row of the two tables belongs to; -1 for none."""

    identifiers: pd.Index
    column: str | None  # that holds them
    tables: tuple[tuple[Table, np.ndarray], ...]
    notes: tuple[str, ...] = ()

    def attribute(self, name: str) -> Table:
        """A column of either table, as one row a sequence. It may be filled on any of a sequence's rows."""
        table, owner, column = self._find(name)
        if column == self.column:
            return replace(self.tables[0][0], cells=self.identifiers.to_frame(index=False, name=column))
        values = table.numbers(column) if table.kind(column) == "number" else table.text(column)
        chosen = self._one_row_each(table, owner, column, values)
        cells = table.cells[[column]].iloc[chosen]
        return replace(table, cells=cells.where(pd.Series(chosen >= 0, cells.index), axis=0))

    def times(self, name: str) -> pd.Series:
        """Like `attribute`, for a column of times."""
        table, owner, column = self._find(name)
        times = table.times(column)
        return times.reindex(self._one_row_each(table, owner, column, times)).reset_index(drop=True)

    def _find(self, name: str) -> tuple[Table, np.ndarray, str]:
        known = dict.fromkeys(column for table, _ in self.tables for column in table.columns)
        column = match_name("column", name, known)
        return next((table, owner, column) for table, owner in self.tables[::-1] if column in table.columns)

    def _one_row_each(self, table: Table, owner: np.ndarray, column: str, values: Any) -> np.ndarray:
        """For each sequence, a row that has a value; -1 for none."""
        codes = pd.factorize(values)[0]
        filled = np.flatnonzero((codes >= 0) & (owner >= 0))
        chosen = np.full(len(self.identifiers), -1)
        chosen[owner[filled]] = filled
        if len(clash := filled[codes[filled] != codes[chosen[owner[filled]]]]):
            both = table.text(column)[[clash[0], chosen[owner[clash[0]]]]]
            raise WhyboardError(
                f"Column {column!r} must have one value a sequence, but {self.identifiers[owner[clash[0]]]!r} "
                f"has {listing(both)}. To select events rather than sequences, use `rows` of `data`."
            )
        return chosen


def in_natural_order(names: pd.Index) -> pd.Index:
    """With "bed 2" before "bed 10"."""
    keys = pd.DataFrame({"stem": names.str.rstrip("0123456789"), "length": names.str.len(), "name": names})
    return names[keys.sort_values(list(keys)).index]


def _loosely(names: pd.Index) -> pd.Index:
    """Without what spreadsheets and exports change: letter case, spaces, leading zeros and a closing ".0"."""
    plain = names.str.lower().str.replace(r"\s", "", regex=True)
    return plain.str.replace(r"^0*([0-9]+)([.,]0+)?$", r"\1", regex=True)


def _spelt_as(names: pd.Index, known: pd.Index) -> pd.Index:
    """`names`, with each that has exactly one loose match in `known`, and no rival for it, spelt as there."""
    ours, theirs = _loosely(names), _loosely(known)
    alone = ~theirs.duplicated(keep=False)
    match = pd.Series(known[alone], theirs[alone]).reindex(ours).to_numpy()
    return names.where(pd.isna(match) | ours.duplicated(keep=False), match)


def _identifiers(table: Table, column: str, notes: list[str]) -> tuple[np.ndarray, pd.Index]:
    """Each row's place among the names; -1 for none. Of two exports, one may write 7 and the other 7.0."""
    codes, names = pd.factorize(table.text(column))
    if table.declared(column) == "text":
        return codes, names
    key = names.str.replace(r"^([0-9]+)\.0$", r"\1", regex=True)
    # Where all are one prefix and a number, such as P001, the prefix's letter case tells nobody apart.
    prefixes = names.str.rstrip("0123456789")
    if prefixes.str.lower().nunique() == 1 and (prefixes != names).all():
        key = key.str.lower()
    spellings = pd.Series(names, key).sort_values()
    places, merged = pd.factorize(pd.Index(spellings[~spellings.index.duplicated()].reindex(key)))
    if len(merged) < len(names):
        notes.append(
            f"Merged {count(len(names) - len(merged), 'other spelling')} of identifiers in {column!r}."
        )
    if alike := int(_loosely(merged).duplicated(keep=False).sum()):
        notes.append(
            f"Kept apart {alike:,} sequences whose identifiers differ only in case, spaces or zeros."
        )
    return np.append(places, -1)[codes], merged


@pipeline.stage
def data_table(data: Any, job: Job) -> Table:
    job.progress("Reading the log")
    return read_table(data)


@pipeline.stage
def attribute_table(attributes: Any) -> Table | None:
    return None if attributes is None else read_table(attributes, "attributes")


@pipeline.stage
def owners(data_table: Table, attribute_table: Table | None, sequence: str | None) -> Owners:
    if sequence is None:
        if attribute_table is not None:
            raise WhyboardError("`attributes` needs `sequence`, the column that both tables share.")
        return Owners(pd.Index(["all"]), None, ((data_table, np.zeros(len(data_table), int)),))
    notes: list[str] = []
    codes, names = _identifiers(data_table, sequence, notes)
    coded = [(data_table, codes, names)]
    if attribute_table is not None:
        codes, written = pd.factorize(attribute_table.text(sequence))
        others, place = _spelt_as(written, names), attribute_table.name
        if (lacking := len(names.difference(others))) == len(names):
            raise WhyboardError(f"No value of {sequence!r} in {data_table.name} occurs in {place}.")
        if respelt := int((others != written).sum()):
            notes.append(
                f"Matched {count(respelt, 'identifier')} that {place} spells otherwise than the log."
            )
        if lacking:
            notes.append(f"{place} has no row for {count(lacking, 'sequence')} of the log.")
        coded.append((attribute_table, codes, others))
    identifiers = in_natural_order(names.append([more for *_, more in coded[1:]]).unique())
    tables = ((table, np.append(identifiers.get_indexer(own), -1)[codes]) for table, codes, own in coded)
    return Owners(identifiers, data_table.column(sequence), tuple(tables), tuple(notes))
