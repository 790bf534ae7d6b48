"""Writing files so that nothing is lost, and users' text stays text."""

import io
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from whyboard.engines.common.errors import WhyboardError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file beside `path`, which takes its place once it is whole."""
    path = path.resolve()
    temporary = path.with_name(f".{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        temporary.touch()
        if path.is_file():
            shutil.copymode(path, temporary)
        yield temporary
        os.replace(temporary, path)
    except OSError as error:
        raise WhyboardError(f"Cannot write {str(path)!r}: {error.strerror or error}.") from error
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """Cells that hold several values become one text."""
    table = table.copy(deep=False)
    for name in table.columns[table.dtypes == "object"]:
        table[name] = table[name].map(lambda c: ", ".join(map(str, c)) if isinstance(c, tuple | list) else c)
    return table


def csv_text(table: pd.DataFrame) -> str:
    """CSV in which a spreadsheet runs nothing: text that it would take for a formula gets a leading `'`."""
    table = flat(table).rename(columns=_inert)
    for name in table.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz", "timedelta"]):
        table[name] = table[name].map(_inert)
    return table.to_csv(index=False, lineterminator="\n")


def _inert(cell: object) -> object:
    if not isinstance(cell, str) or not cell.lstrip(" \n").startswith(("=", "+", "-", "@", "\t", "\r")):
        return cell
    # Numbers, and marks such as "-->", can name no cell and no function.
    return (
        cell if set(cell) <= set("0123456789.") | {cell[0]} - {"="} or set(cell) <= set("->") else f"'{cell}"
    )


def excel_bytes(table: pd.DataFrame) -> bytes:
    """Text is written as text, whatever it looks like."""
    table = flat(table)
    for name in table.select_dtypes("datetimetz"):
        table[name] = table[name].astype("str")
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="xlsxwriter") as writer:
        sheet = writer.book.add_worksheet("Sheet1")
        # The options that turn formulas and links off still let "{=...}" through.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell) if cell[2] else None)
        table.to_excel(writer, sheet_name="Sheet1", index=False)
    return content.getvalue()


def json_text(tables: Mapping[str, pd.DataFrame]) -> str:
    """`{name: records}`, with full precision, and null for what is missing or infinite."""
    records = {}
    for name, table in tables.items():
        absent = table.isna() | table.isin([float("inf"), float("-inf")])
        records[name] = table.astype(object).mask(absent, None).to_dict("records")
    return json.dumps(records, ensure_ascii=False, default=str)


def write_tables(tables: Mapping[str, pd.DataFrame], folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WhyboardError(f"Cannot make the folder {str(folder)!r}: {error.strerror}.") from error
    for name, table in tables.items():
        with replacing(folder / f"{name}.csv") as temporary:
            temporary.write_text(csv_text(table), encoding="utf-8", newline="")
