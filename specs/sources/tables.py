"""The one table reader. It applies, in order: missing, join, one spelling per label, recode, rows, drop."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from whyboard import registry
from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.specs.sources.cells import PARQUET, read_cells
from whyboard.specs.sources.columns import as_text, cell_text, parse_numbers
from whyboard.specs.sources.identifiers import IDENTIFIER
from whyboard.specs.sources.table import Table, folded, label_key, respelt
from whyboard.specs.sources.table_options import as_table, index_as_columns
from whyboard.specs.sources.text import file_type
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
    if "example" not in options and not _is_typed(unwrap(options["path"])):
        table = _one_spelling(table, keys=[table.column(key) for key in options.get("on", ())])
    for name, changes in options.get("recode", {}).items():
        table = _recoded(table, table.column(name), changes)
    if options.get("rows"):
        keep = table.mask(options["rows"])
        note = f"`rows` kept {keep.sum():,} of the {len(table):,} rows of {table.name}."
        table = replace(table.take(keep), notes=(*table.notes, note))
    dropped = [column for key in options.get("drop", ()) for column in _matching(table, key)]
    pa.default_memory_pool().release_unused()
    if not len(table):
        raise WhyboardError(f"{table.name} has no rows{' that pass `rows`' * ('rows' in options)}.")
    return replace(table, cells=table.cells.drop(columns=dropped))


def _is_typed(source: Any) -> bool:
    """A DataFrame's labels are taken as they are, also once it is saved as Parquet."""
    return isinstance(source, pd.DataFrame) or (
        isinstance(source, str) and file_type(Path(source)) in PARQUET
    )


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
    files = list(dict.fromkeys(file for pattern in patterns for file in pattern.files()))
    parts = []
    for file in files:
        cells, separator = read_cells(file, options, notes)
        parts.append(Table(_named(cells, file.name), file.name, options, separator=separator))
    if isinstance(source, FilePath) and files == [Path(source)]:
        return replace(parts[0], notes=tuple(notes))
    name = listing([Path(pattern).name for pattern in patterns], 2)
    if len({part.separator for part in parts}) == 1 or "decimal" in options:
        return Table(
            _stacked([part.cells for part in parts], files), name, options, tuple(notes), parts[0].separator
        )
    return Table(_stacked(list(map(_with_points, parts)), files), name, options, tuple(notes))


def _with_points(table: Table) -> pd.DataFrame:
    """Files that differ in their separator may differ in their decimal mark too."""
    cells = table.cells.copy(deep=False)
    for name, column in table.cells.select_dtypes("str").items():
        if table.kind(name) == "number":
            thousands = "." if table.decimal(name, column) == "," else ","
            cells[name] = column.str.replace(thousands, "").str.replace(",", ".")
    return cells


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


def _one_spelling(table: Table, keys: list[str]) -> Table:
    """In a column of a few labels, `fever` and `Fever` are one, under the commoner spelling."""
    cells, notes = table.cells.copy(deep=False), list(table.notes)
    for name, column in table.cells.select_dtypes("str").items():
        identifies = name in keys or IDENTIFIER.search(name)
        if (
            identifies
            or table.declared(name) == "text"
            or column.head(5 * MOST_LABELS).nunique() > MOST_LABELS
        ):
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
    right = pd.MultiIndex.from_arrays([lookup.text(key) for key in on])
    left = pd.MultiIndex.from_arrays(
        [respelt(table.text(key), known) for key, known in zip(on, right.levels)]
    )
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
    return replace(
        table,
        cells=cells.set_axis(table.cells.index),
        options={**table.options, "types": types},
        notes=tuple(notes),
        origins={**table.origins, **{name: lookup.origins.get(name, lookup) for name in added}},
    )


def _recoded(table: Table, column: str, changes: Mapping[str, Any]) -> Table:
    old = table.text(column)
    keys = respelt(old, changes)
    new = as_text(
        keys.map({key: cell_text(value) for key, value in changes.items()}).astype("str").fillna(old)
    )
    cells = table.cells.copy(deep=False)
    cells[column] = new.set_axis(cells.index)
    unused = [key for key in changes if not (keys == key).any()]
    notes = [f"`recode` found no {listing(unused)} in column {column!r}."] * bool(unused)
    origins = {name: origin for name, origin in table.origins.items() if name != column}
    return replace(table, cells=cells, notes=(*table.notes, *notes), origins=origins)
