"""The one table reader. It applies, in order: missing, join, one spelling per label, recode, rows, drop."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whyboard import registry
from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.specs.sources.cells import read_cells
from whyboard.specs.sources.columns import as_text, cell_text, parse_numbers
from whyboard.specs.sources.table import Table, folded, label_key
from whyboard.specs.sources.table_options import as_table, index_as_columns
from whyboard.specs.values import FilePath, unwrap
from whyboard.specs.wording import count

MOST_LABELS = 200


def read_table(source: Any, parameter: str = "data", *, keep_empty_rows: bool = False) -> Table:
    """Read a DataFrame, a path or a mapping of keys. `parameter` names it in messages.

    With `keep_empty_rows`, a row of empty cells is a row; a blank line never is.
    """
    if source is None:
        raise WhyboardError(f"`{parameter}` is not set. Give it a file's path or a DataFrame.")
    if not isinstance(source, pd.DataFrame):
        source = as_table(source, None, extra=("on",))
    options = source if isinstance(source, Mapping) else {"path": source}
    table = _open({**options, "keep_empty_rows": keep_empty_rows}, parameter)
    table = _without_missing(table, options.get("missing", ()))
    for join in options.get("join", ()):
        table = _joined(table, read_table(join, "join"), join["on"])
    for key in options.get("types", {}):
        _matching(table, key)
    if "example" not in options and not isinstance(unwrap(options["path"]), pd.DataFrame):
        table = _one_spelling(table)
    for name, changes in options.get("recode", {}).items():
        table = _recoded(table, table.column(name), changes)
    if options.get("rows"):
        keep = table.mask(options["rows"])
        note = f"`rows` kept {keep.sum():,} of the {len(table):,} rows of {table.name}."
        table = replace(table.take(keep), notes=(*table.notes, note))
    dropped = [column for key in options.get("drop", ()) for column in _matching(table, key)]
    if not len(table):
        raise WhyboardError(f"{table.name} has no rows{' that pass `rows`' * ('rows' in options)}.")
    return replace(table, cells=table.cells.drop(columns=dropped))


def _open(options: Mapping[str, Any], parameter: str) -> Table:
    notes: list[str] = []
    source = unwrap(options.get("path"))
    if "example" in options:
        example = options["example"]
        source = registry.analysis(example.partition(".")[0]).spec_class().example_table(example)
    if isinstance(source, pd.DataFrame):
        name = "the example" if "example" in options else f"`{parameter}`"
        return Table(_named(index_as_columns(source), name), name, options)
    patterns: list[FilePath] = [source] if isinstance(source, FilePath) else list(source)
    files = [file for pattern in patterns for file in pattern.files()]
    frames = [_named(read_cells(file, options, notes), file.name) for file in files]
    if isinstance(source, FilePath) and files == [Path(source)]:
        return Table(frames[0], files[0].name, options, tuple(notes))
    return Table(_stacked(frames, files), listing([Path(p).name for p in patterns], 2), options, tuple(notes))


def _named(cells: pd.DataFrame, place: str) -> pd.DataFrame:
    names = [str(name).strip() for name in cells.columns]
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise WhyboardError(
            f"{place} has more than one column named {listing(repeated)}. Rename them, or give `names` "
            "if the file has no header."
        )
    return cells.set_axis(names, axis=1)


def _stacked(frames: list[pd.DataFrame], files: list[Path]) -> pd.DataFrame:
    spelling = {folded(name): name for name in frames[0].columns}
    short_names = len({file.name for file in files}) == len(files)
    parts = []
    for frame, file in zip(frames, files):
        frame = frame.rename(
            columns=lambda name: name if name in frames[0] else spelling.get(folded(name), name)
        )
        if differing := set(frame.columns) ^ set(frames[0].columns):
            raise WhyboardError(
                f"{file.name} and {files[0].name} differ in the columns {listing(sorted(differing))}."
            )
        if "file" in frame:
            raise WhyboardError(
                f"{file.name} has a column 'file', which stacking files needs for their names."
            )
        parts.append(frame.assign(file=file.name if short_names else f"{file.parent.name}/{file.name}"))
    return pd.concat(parts)


def _matching(table: Table, key: str) -> list[str]:
    """The columns that a name or a pattern stands for."""
    by_pattern = [column for column in table.columns if key not in table.columns and fnmatchcase(column, key)]
    return by_pattern or [table.column(key)]


def _without_missing(table: Table, markers: tuple) -> Table:
    if not markers:
        return table
    texts = [cell_text(marker).strip() for marker in markers]
    numbers = parse_numbers(pd.Series(texts, dtype="str"), ".")
    numbers = numbers[np.isfinite(numbers)]

    def blank(column: pd.Series) -> pd.Series:
        spellings = column.drop_duplicates()
        text = as_text(spellings)
        marked = text.isin(texts).to_numpy()
        if len(numbers):  # -200 is also written -200.0 and -200,0
            marked = marked | np.isin(
                parse_numbers(text.str.replace(r",(0{1,2})$", r".\1", regex=True), "."), numbers
            )
        return column.mask(column.isin(spellings[marked])) if marked.any() else column

    return replace(table, cells=pd.DataFrame({name: blank(column) for name, column in table.cells.items()}))


def _one_spelling(table: Table) -> Table:
    """In a column of a few labels, `fever` and `Fever` are one, under the commoner spelling."""
    cells, notes = table.cells.copy(deep=False), list(table.notes)
    for name, column in table.cells.select_dtypes("str").items():
        if table.declared(name) == "text" or column.head(5 * MOST_LABELS).nunique() > MOST_LABELS:
            continue
        usual: dict[str, str] = {}
        labels = column.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
        changes = {
            label: usual[label_key(label)]
            for label in (labels if len(labels) <= MOST_LABELS else ())
            if usual.setdefault(label_key(label), label) != label
        }
        if changes:
            cells[name] = column.replace(changes)
            notes.append(
                f"Merged {count(len(changes), 'spelling')} in {name!r} that differed only in case or spacing."
            )
    return replace(table, cells=cells, notes=tuple(notes))


def _joined(table: Table, lookup: Table, on: tuple[str, ...]) -> Table:
    left, right = (pd.MultiIndex.from_arrays([side.text(key) for key in on]) for side in (table, lookup))
    added = [
        name for name in lookup.columns if name not in map(lookup.column, on) and name not in table.columns
    ]
    extra = lookup.cells[added].set_axis(right)[right.to_frame().notna().all(axis=1).to_numpy()]
    extra = extra[~extra.reset_index(allow_duplicates=True).duplicated().to_numpy()]
    if extra.index.has_duplicates:
        repeated = listing(extra.index[extra.index.duplicated()][0])
        raise WhyboardError(
            f"{lookup.name} has differing rows for {repeated}, so it cannot be joined on {listing(on)}."
        )
    unmatched = int((~left.isin(extra.index)).sum())
    if unmatched == len(table):
        raise WhyboardError(f"No value of {listing(on)} in {table.name} occurs in {lookup.name}.")
    notes = [*table.notes, *lookup.notes]
    if unmatched:
        notes.append(f"{unmatched:,} rows of {table.name} have no match in {lookup.name}.")
    if shadowed := set(lookup.columns) - set(added) - set(map(lookup.column, on)):
        notes.append(f"{listing(sorted(shadowed))} came from {table.name}, not from {lookup.name}.")
    types = {name: kind for name in added if (kind := lookup.declared(name))} | table.options.get("types", {})
    cells = pd.concat(
        [table.cells.reset_index(drop=True), extra.reindex(left).reset_index(drop=True)], axis=1
    )
    return Table(
        cells.set_axis(table.cells.index), table.name, {**table.options, "types": types}, tuple(notes)
    )


def _recoded(table: Table, column: str, changes: Mapping[str, Any]) -> Table:
    old = table.text(column)
    new = as_text(
        old.map({key: cell_text(value) for key, value in changes.items()}).astype("str").fillna(old)
    )
    cells = table.cells.copy(deep=False)
    cells[column] = new.set_axis(cells.index)
    unused = [key for key in changes if not (old == key).any()]
    notes = [f"`recode` found no {listing(unused)} in column {column!r}."] * bool(unused)
    return replace(table, cells=cells, notes=(*table.notes, *notes))
