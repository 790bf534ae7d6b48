"""One file to a frame of cells. Text files and spreadsheets give text; nothing is converted yet."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.specs.sources.columns import as_text
from whyboard.specs.sources.header import with_header
from whyboard.specs.sources.table_options import SPARSE, index_as_columns
from whyboard.specs.sources.text import LARGEST_FILE, file_type, read_bytes, read_text

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
PARQUET = (".parquet", ".pq")
SAMPLE_LINES = 50
MOST_CELLS = 500_000_000
MOST_COLUMNS = 20_000
LONGEST_LINE = 2_000_000

csv.field_size_limit(LONGEST_LINE)


def read_cells(path: Path, options: Mapping[str, Any], notes: list[str]) -> tuple[pd.DataFrame, str | None]:
    """The cells, and a text file's separator. The index holds a spreadsheet's row numbers, for messages."""
    if file_type(path) in PARQUET:
        return _parquet(path), None
    if file_type(path) == ".xes":
        from whyboard.specs.sources.xes import read_xes

        return read_xes(path), None
    grid, separator = (
        (_sheet(path, options, notes), None)
        if file_type(path) in SPREADSHEETS
        else _split(path, options, notes)
    )
    body = with_header(grid, path.name, options.get("names"), notes)
    if options.get("keep_empty_rows") and len(body):
        filled = grid.index[grid.notna().any(axis=1)]
        above, below = filled[filled < body.index[0]], filled[filled > body.index[-1]]
        body = body.reindex(range(max(above, default=0) + 1, min(below, default=len(grid) + 1)))
    return body, separator


def _check_size(path: Path, cells: int, unpacked: int = 0) -> None:
    if cells > MOST_CELLS:
        raise WhyboardError(f"{path.name} has {cells:,} cells, and the limit is {MOST_CELLS:,}.")
    if unpacked > LARGEST_FILE:
        raise WhyboardError(
            f"Unpacked, {path.name} is larger than the limit of {LARGEST_FILE / 1e6:,.0f} MB."
        )


def _parquet(path: Path) -> pd.DataFrame:
    from pyarrow import ArrowException, parquet

    content = read_bytes(path)
    try:
        shape = parquet.read_metadata(io.BytesIO(content))
        unpacked = sum(shape.row_group(group).total_byte_size for group in range(shape.num_row_groups))
        _check_size(path, shape.num_rows * shape.num_columns, unpacked)
        frame = pd.read_parquet(io.BytesIO(content))
    except (OSError, ArrowException) as error:
        raise WhyboardError(f"Cannot read {path.name} as Parquet: {error}") from None
    sparse = frame.attrs.pop(SPARSE, {})
    kinds = {name: pd.SparseDtype(frame[name].dtype, fill) for name, fill in sparse.items() if name in frame}
    return index_as_columns(frame.astype(kinds) if kinds else frame)


def _sheet(path: Path, options: Mapping[str, Any], notes: list[str]) -> pd.DataFrame:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    content = read_bytes(path)
    with suppress(zipfile.BadZipFile):
        _check_size(path, 0, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = partial(book.get_sheet_by_name, load_merged_cells=False)
        names, wanted = book.sheet_names, options.get("sheet")
        if wanted is None:
            shown = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            heights = {name: sheet(name).height for name in shown or names}
            wanted = max(heights, key=lambda name: heights[name])
            if sum(height > 0 for height in heights.values()) > 1:
                notes.append(f"Read {wanted!r}, the longest sheet of {path.name}; `sheet` picks another.")
        elif wanted in range(len(names)):
            wanted = names[wanted]
        if wanted not in names:
            raise unknown("sheet", wanted, names, path.name)
        rows = sheet(wanted).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise WhyboardError(f"Cannot read {path.name} as a spreadsheet: {error}") from None
    return pd.DataFrame(rows, dtype=object).apply(as_text)


def _split(path: Path, options: Mapping[str, Any], notes: list[str]) -> tuple[pd.DataFrame, str]:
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

    def split(some_lines: Iterable[str]) -> pd.DataFrame:
        """Into as many columns as the widest of these lines has."""
        width = max(map(len, csv.reader(some_lines, **dialect)))
        if width > MOST_COLUMNS:
            raise WhyboardError(f"{path.name} has more than the limit of {MOST_COLUMNS:,} columns.")
        _check_size(path, width * text.count("\n"))
        return pd.read_csv(
            io.BytesIO(text.encode()),
            header=None,
            names=range(width),
            dtype="str",
            na_filter=False,
            skip_blank_lines=bool(options.get("keep_empty_rows")),
            **dialect,
        )

    try:
        try:
            grid = split(lines)
        except pd.errors.ParserError:
            grid = split(io.StringIO(text, newline=None))
    except (pd.errors.ParserError, csv.Error) as error:
        reason = str(error).strip().rpartition("error: ")[2]
        raise WhyboardError(f"Cannot split {path.name}: {reason}. Check `separator` and `quote`.") from None
    if quote and len(grid) < text.count("\n") and (fault := _quoting_fault(text, separator, quote)):
        raise WhyboardError(f'{path.name} has a stray quote near line {fault}. Mend it, or set quote = "".')
    *_, before, last = ["", *text[-LONGEST_LINE:].rsplit("\n", 2)]
    if 0 < last.count(separator) < before.count(separator) and not (quote and quote in before):
        notes.append(f"The last row of {path.name} is incomplete, so the file may have been cut short.")
    return grid.apply(as_text), separator


def _separator(lines: list[str]) -> str:
    from clevercsv import Detector

    sample = "".join(line for line in lines if not line.lower().startswith("sep="))[:20_000]
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    return (dialect and dialect.delimiter) or (" " if _is_spaced(lines) else ",")


def _is_spaced(lines: list[str]) -> bool:
    """Whether spaces part every line alike. R leaves the header a cell short."""
    header, *body = [len(re.findall(r'"[^"]*"|\S+', line)) for line in lines if line.strip()] or [0]
    return header > 1 and set(body) in ({header}, {header + 1})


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
