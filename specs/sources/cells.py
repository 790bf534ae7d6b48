"""One file to a frame of cells. Text files and spreadsheets give text; nothing is converted yet."""

import csv
import io
import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError, listing, unknown
from whyboard.specs.sources.columns import as_text
from whyboard.specs.sources.text import file_type, read_bytes, read_text

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
SAMPLE_LINES = 50
MOST_COLUMNS = 20_000
LONGEST_LINE = 2_000_000
TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)

csv.field_size_limit(LONGEST_LINE)


def read_cells(path: Path, options: Mapping[str, Any], notes: list[str]) -> pd.DataFrame:
    """The index holds row numbers as a spreadsheet would show them, for messages."""
    if file_type(path) in (".parquet", ".pq"):
        try:
            frame = pd.read_parquet(io.BytesIO(read_bytes(path)))
        except (OSError, ValueError) as error:
            raise WhyboardError(f"Cannot read {path.name} as Parquet: {error}") from None
        return frame.reset_index(drop=frame.index.names == [None])
    grid = _sheet(path, options, notes) if file_type(path) in SPREADSHEETS else _split(path, options)
    return _with_header(grid, path.name, options.get("names"), notes)


def _sheet(path: Path, options: Mapping[str, Any], notes: list[str]) -> pd.DataFrame:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        names, wanted = book.sheet_names, options.get("sheet")
        if wanted is None:
            heights = {name: book.get_sheet_by_name(name).height for name in names}
            wanted = max(names, key=lambda name: heights[name])
            if sum(height > 0 for height in heights.values()) > 1:
                notes.append(f"Read {wanted!r}, the longest sheet of {path.name}; `sheet` picks another.")
        elif wanted in range(len(names)):
            wanted = names[wanted]
        if wanted not in names:
            raise unknown("sheet", wanted, names, path.name)
        rows = book.get_sheet_by_name(wanted).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise WhyboardError(f"Cannot read {path.name} as a spreadsheet: {error}") from None
    return pd.DataFrame(rows, dtype=object).apply(as_text)


def _split(path: Path, options: Mapping[str, Any]) -> pd.DataFrame:
    text = read_text(path, options.get("encoding"))
    if not text.strip():
        raise WhyboardError(f"{path.name} is empty.")
    if "\0" in text:
        raise WhyboardError(f"{path.name} holds NUL bytes, so it is not a text table, or it is damaged.")
    lines = list(islice(io.StringIO(text[:LONGEST_LINE], newline=None), SAMPLE_LINES))
    separator = options.get("separator") or _separator(lines)
    quote = options.get("quote", '"')
    # Tab-separated text is often written with no quoting at all.
    if "quote" not in options and separator == "\t" and _quoting_fault(text, separator, quote):
        quote = ""
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True}
    dialect |= {"quotechar": quote} if quote else {"quoting": csv.QUOTE_NONE}
    try:
        width = max(map(len, csv.reader(lines, **dialect)))
        if width > MOST_COLUMNS:
            raise WhyboardError(f"{path.name} has more than the limit of {MOST_COLUMNS:,} columns.")
        grid = pd.read_csv(
            io.BytesIO(text.encode()),
            header=None,
            names=range(width),
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            **dialect,
        )
    except (pd.errors.ParserError, csv.Error) as error:
        reason = str(error).strip().rpartition("error: ")[2]
        raise WhyboardError(f"Cannot split {path.name}: {reason}. Check `separator` and `quote`.") from None
    if quote and len(grid) < text.count("\n") and (fault := _quoting_fault(text, separator, quote)):
        raise WhyboardError(f'{path.name} has a stray quote near line {fault}. Mend it, or set quote = "".')
    return grid.apply(as_text)


def _separator(lines: list[str]) -> str:
    from clevercsv import Detector

    sample = "".join(line for line in lines if not line.lower().startswith("sep="))[:20_000]
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    return (dialect and dialect.delimiter) or ","


def _quoting_fault(text: str, separator: str, quote: str) -> int | None:
    """The first line that breaks the rules of quoting, by which rows could merge."""
    if quote not in text:
        return None
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=separator, quotechar=quote, strict=True)
    line = 0
    try:
        for _ in rows:
            line = rows.line_num
    except csv.Error:
        return line + 1
    return None


def _with_header(
    grid: pd.DataFrame, file: str, names: tuple[str, ...] | None, notes: list[str]
) -> pd.DataFrame:
    grid.index += 1
    filled = grid.notna().to_numpy()
    if not filled.any():
        raise WhyboardError(f"{file} is empty.")
    grid, filled = (
        grid.loc[filled.any(axis=1), filled.any(axis=0)],
        filled[filled.any(axis=1)][:, filled.any(axis=0)],
    )
    top = _first_full_row(filled[:SAMPLE_LINES].sum(axis=1), grid)
    if top:
        notes.append(f"Skipped {top} line{'s' * (top > 1)} above the table in {file}.")
    grid = grid.iloc[top:]
    if names:
        width = int(grid.columns[-1]) + 1
        if len(names) != width:
            raise WhyboardError(f"`names` lists {len(names)} columns, but {file} has {width}.")
        return grid.reindex(columns=range(width)).astype("str").set_axis(list(names), axis=1)
    header, body = grid.iloc[0], grid.iloc[1:]
    used = (header.notna() | body.notna().any()).to_numpy()
    header, body = header[used], body.loc[:, used]
    _refuse_overlong_rows(header, body, file)
    labels = [f"column {place + 1}" if pd.isna(name) else name for place, name in header.items()]
    body = body.set_axis(labels, axis=1)
    if len(body) > 2 and TOTAL.fullmatch(str(body.iloc[-1].dropna().iloc[0])):
        label = body.iloc[-1].dropna().iloc[0]
        # A word that occurs higher up is an ordinary value.
        if not (body.iloc[:-1] == label).to_numpy().any():
            notes.append(f"Left out the last row of {file}, which is labelled {label!r}.")
            body = body.iloc[:-1]
    return body


def _first_full_row(counts: np.ndarray, grid: pd.DataFrame) -> int:
    """Titles and notes above a table fill far fewer cells than its header does."""
    usual = np.median(counts[len(counts) // 2 :])
    for row, count in enumerate(counts):
        first = grid.iloc[row].dropna().iloc[0]
        remark = first.lower().startswith(("sep=", "# ")) and count < counts.max()
        # A header may leave the first column unnamed, as pandas and R do.
        nameless_index = pd.isna(grid.iloc[row, 0]) and count >= usual - 1
        if not remark and (count >= usual or nameless_index or count > max(2, 0.7 * usual)):
            return row
    return 0


def _refuse_overlong_rows(header: pd.Series, body: pd.DataFrame, file: str) -> None:
    """A rare cell beyond the header means that a separator inside a value has shifted its row."""
    beyond = body.iloc[:, -1].dropna()
    if pd.isna(header.iloc[-1]) and len(beyond):
        raise WhyboardError(
            f"Row {beyond.index[0]} of {file} has more cells than the header, ending in "
            f"{listing(beyond[:1])}. Name that column, or quote values that hold the separator."
        )
