"""Covariance and correlation matrices: Tetrad's text, or a square table with a sample size given apart."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.specs.sources.cells import SPREADSHEETS
from whyboard.specs.sources.columns import parse_numbers
from whyboard.specs.sources.knowledge import words
from whyboard.specs.sources.table import folded
from whyboard.specs.sources.tables import read_table
from whyboard.specs.sources.text import file_type, read_text

LARGEST_FILE = 200_000_000
SAMPLE_SIZE = re.compile(r'[\s,;"]*([0-9]{1,3}(?:[,. ][0-9]{3})+|[0-9]{1,15})(?:[.,]0{1,2})?[\s,;"]*')
MOST_VARIABLES = 3_000
TITLE_LINES = 5
ASYMMETRY = 1e-3  # of a correlation, as rounding can leave


@dataclass(frozen=True)
class Covariance:
    names: tuple[str, ...]
    matrix: np.ndarray
    rows: int


def is_tetrad_covariance(path: Path) -> bool:
    """Whether the file has a sample size, then names, then a row for each name."""
    try:
        lines = _tetrad_lines(path)
    except WhyboardError:  # too large for a matrix, or a fault that the table's reader will name
        return False
    return lines is not None and len(lines) == len(_header(lines[1][1])[0]) + 2


def read_covariance(source: Any, rows: int | None = None) -> Covariance:
    """`rows` is the sample size. It takes the place of the one in Tetrad's text."""
    lines = _tetrad_lines(Path(source)) if isinstance(source, str) else None
    if lines:
        place = Path(source).name
        names, matrix = _tetrad_matrix(lines[1:], place)
        rows = rows or int(re.sub(r"\D", "", SAMPLE_SIZE.fullmatch(lines[0][1])[1]))  # type: ignore[index]
    else:
        place, names, matrix = _table_matrix(source)
    if rows is None:
        raise WhyboardError(f"{place} does not begin with its sample size, so set `sample_size`.")
    if repeated := [name for name, times in pd.Series(names).value_counts().items() if times > 1]:
        raise WhyboardError(f"{place} names {listing(repeated)} more than once.")
    return Covariance(
        tuple(names), _checked(np.where(np.isnan(matrix), matrix.T, matrix), names, place), rows
    )


def _tetrad_lines(path: Path) -> list[tuple[int, str]] | None:
    if file_type(path) in (*SPREADSHEETS, ".parquet"):
        return None
    numbered = enumerate(read_text(path, limit=LARGEST_FILE).splitlines(), 1)
    lines = [
        (n, line)
        for n, line in numbered
        if line.strip(' \t,;"\x1a') and not line.lstrip().startswith(("#", "/"))
    ]
    for first, (_, line) in enumerate(lines[:TITLE_LINES]):
        if (
            SAMPLE_SIZE.fullmatch(line)
            and len(lines) > first + 2
            and re.search(r"[^\W\d_]", lines[first + 1][1])
        ):
            return lines[first:]
    return None


def _header(line: str) -> tuple[list[str], str | None]:
    """The names, and what parts them unless it is spaces."""
    separator = next((mark for mark in "\t;," if mark in line.strip()), None)
    names = [n.strip(' "') for n in line.split(separator) if n.strip(' "')] if separator else words(line)
    return names, separator


def _check_size(variables: int, place: str) -> None:
    if variables > MOST_VARIABLES:
        raise WhyboardError(
            f"{place} has {variables:,} variables, and the limit is {MOST_VARIABLES:,}. Cut it down."
        )


def _tetrad_matrix(lines: list[tuple[int, str]], file: str) -> tuple[list[str], np.ndarray]:
    (_, header), *body = lines
    names, separator = _header(header)
    _check_size(len(names), file)
    if len(body) != len(names):
        raise WhyboardError(f"{file} names {len(names):,} variables, but its matrix has {len(body):,} rows.")
    cells = [re.findall(r'[^\s;"|,]+' if separator == "," else r'[^\s;"|]+', line) for _, line in body]
    for place, ((number, _), row) in enumerate(zip(body, cells)):
        if len(row) not in (place + 1, len(names)):
            raise WhyboardError(
                f"Line {number} of {file} has {len(row):,} numbers, and should have {place + 1:,}."
            )
    text = pd.Series([cell.rstrip(",") for row in cells for cell in row], dtype="str")
    decimal = "," if text.str.contains(",").any() and not text.str.contains(".", regex=False).any() else "."
    numbers, lengths = parse_numbers(text, decimal), np.array([len(row) for row in cells])
    if len(unread := np.flatnonzero(np.isnan(numbers))):
        number = body[np.searchsorted(np.cumsum(lengths), unread[0], "right")][0]
        raise WhyboardError(f"Cannot read {text[unread[0]]!r} in line {number} of {file} as a number.")
    matrix = np.full((len(names), len(names)), np.nan)
    matrix[np.arange(len(names)) < lengths[:, None]] = numbers
    return names, matrix


def _table_matrix(source: Any) -> tuple[str, list[str], np.ndarray]:
    table = read_table(source, "covariance")
    _check_size(min(table.cells.shape), table.name)
    # Beside the matrix there may be the rows' labels, and remarks.
    names, aside = table.columns, list[str]()
    if len(names) > len(table) > 0:
        aside = [name for name in names if table.kind(name) != "number"]
        aside = aside if len(names) - len(aside) == len(table) else names[:1]
        names = [name for name in names if name not in aside]
    if len(names) != len(table):
        raise WhyboardError(
            f"{table.name} has {len(table):,} rows and {len(names):,} columns, so it is no covariance matrix. "
            "Give rows of measurements as `data`."
        )
    matrix = np.column_stack([table.numbers(name) for name in names])
    # Rows with other labels, such as numbers, are in the order of the columns.
    spellings: list[Callable[[str], str]] = [str, folded]
    for column, spelt in product(aside, spellings):
        row = {spelt(label): number for number, label in enumerate(table.text(column).fillna(""))}
        if len(row) == len(names) and set(row) == set(map(spelt, names)):
            return table.name, names, matrix[[row[spelt(name)] for name in names]]
    return table.name, names, matrix


def _checked(matrix: np.ndarray, names: list[str], place: str) -> np.ndarray:
    def refuse(where: np.ndarray, fault: str) -> None:
        if where.any():
            involved = dict.fromkeys(names[v] for v in np.argwhere(where)[0])
            raise WhyboardError(f"The entry of {place} for {listing(involved)} {fault}.")

    refuse(np.isnan(matrix), "is missing")
    refuse(matrix.diagonal() < 0, "is a negative variance")
    spread = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1))
    with np.errstate(over="ignore"):
        correlation = matrix / spread / spread[:, None]
    refuse(np.abs(correlation) > 1 + ASYMMETRY, "makes a correlation beyond 1")
    refuse(np.abs(correlation - correlation.T) > ASYMMETRY, "differs above and below the diagonal")
    eigenvalues, vectors = np.linalg.eigh((correlation + correlation.T) / 2)
    if eigenvalues[0] < -1e-6:
        weights = np.abs(vectors[:, 0])
        involved = [name for name, weight in zip(names, weights) if weight > 0.3 * weights.max()]
        raise WhyboardError(
            f"No data can have the matrix in {place}. Check the entries among {listing(involved)}."
        )
    return matrix / 2 + matrix.T / 2
