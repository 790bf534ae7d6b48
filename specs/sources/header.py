"""Finding the table in a grid of text: under any title, above any total."""

import re

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.specs.sources.columns import without_markers
from whyboard.specs.wording import count

TOP_ROWS = 50
NUMBER = r"[-+]?[.,]?[0-9]"
CLOSING = re.compile(r"(grand )?totals?:?|sum:?|```", re.IGNORECASE)


def with_header(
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
    top = _first_full_row(filled[:TOP_ROWS].sum(axis=1), grid, headed=not names)
    if top:
        notes.append(f"Skipped {count(top, 'line')} above the table in {file}.")
    grid = grid.iloc[top:]
    if names:
        width = int(grid.columns[-1]) + 1
        if len(names) != width:
            raise WhyboardError(f"`names` lists {len(names)} columns, but {file} has {width}.")
        return grid.reindex(columns=range(width)).astype("str").set_axis(list(names), axis=1)
    header, body = grid.iloc[0], grid.iloc[1:]
    used = (header.notna() | body.notna().any()).to_numpy()
    header, body = header[used], body.loc[:, used]
    if pd.isna(header.iloc[-1]) and header.iloc[:-1].notna().all() and _numbers_rows(body):
        header = header.shift(1)
    _refuse_overlong_rows(header, body, file)
    labels = [f"column {place + 1}" if pd.isna(name) else name for place, name in header.items()]
    body = _without_repeats(body.set_axis(labels, axis=1), header, file, notes)
    return _without_totals(_without_units(body, file, notes), file, notes)


def _numbers_rows(body: pd.DataFrame) -> bool:
    """R writes each row's number first, and no heading for it."""
    return (
        len(body) > 1
        and body.iloc[:, 0].tolist() == list(map(str, range(1, len(body) + 1)))
        and body.iloc[:, -1].notna().all()
    )


def _without_repeats(body: pd.DataFrame, header: pd.Series, file: str, notes: list[str]) -> pd.DataFrame:
    """Files joined end to end repeat their header."""
    alike = body[(body.iloc[:, -1] == header.iloc[-1]).to_numpy()]
    repeats = alike.index[(alike.fillna("").to_numpy() == header.fillna("").to_numpy()).all(axis=1)]
    if repeats.empty or len(header) < 2 or header.dropna().str.match(NUMBER).all():
        return body
    notes.append(f"Left out {count(len(repeats), 'row')} of {file} where the header is repeated.")
    return body.drop(repeats)


def _without_units(body: pd.DataFrame, file: str, notes: list[str]) -> pd.DataFrame:
    """A row under the header with words above all columns of numbers, and nothing else, holds their units."""
    if len(body) < 4 or body.iloc[0].dropna().str.match(rf"{NUMBER}|[<>≤≥?]").any():
        return body
    first, below = body.iloc[0], body.iloc[1:TOP_ROWS]
    counts = below.apply(lambda cells: cells.str.fullmatch(r"[-+]?[0-9.,]+([eE][-+]?[0-9]+)?").sum())
    numeric = (counts > 0.8 * below.count()).to_numpy()
    words = first[numeric].dropna()
    words = words[(words == "-") | without_markers(words).notna()]
    others = first[~numeric].dropna()
    if len(words) < min(2, max(numeric.sum(), 1)) or not others.str.fullmatch(r"[(\[].*[)\]]|-").all():
        return body
    notes.append(f"Took row {body.index[0]} of {file} for units, and left it out.")
    return body.iloc[1:]


def _without_totals(body: pd.DataFrame, file: str, notes: list[str]) -> pd.DataFrame:
    label = body.iloc[-1].dropna().iloc[0] if len(body) > 2 else ""
    # A word that occurs higher up is an ordinary value.
    if not CLOSING.fullmatch(label) or (body.iloc[:-1] == label).to_numpy().any():
        return body
    notes.append(f"Left out the last row of {file}, which is labelled {label!r}.")
    return body.iloc[:-1]


def _first_full_row(counts: np.ndarray, grid: pd.DataFrame, headed: bool) -> int:
    """Titles and notes above a table fill far fewer cells than its fullest row, or stand apart from it."""
    most, fullest = counts.max(), int(counts.argmax())
    for row, cells in enumerate(counts[:fullest]):
        remark = grid.iloc[row].dropna().iloc[0].lower().startswith(("sep=", "# ", "```"))
        apart = grid.index[fullest] - grid.index[row] > fullest - row
        if headed:
            # A header may leave the first column unnamed, as pandas and R do.
            nearly_full = cells == most - 1 and (cells > 1 or pd.isna(grid.iloc[row, 0]))
            if pd.isna(grid.iloc[row, -1]) and row == fullest - 1 and _is_words_over_numbers(grid, fullest):
                continue
            belongs = (nearly_full or cells > 0.7 * most) and not (apart and cells <= 2)
            belongs = belongs or (row == fullest - 1 and not apart and _heads_numbers(grid, row))
        else:
            belongs = cells > 1 or not apart
        if belongs and not remark:
            return row
    return fullest


def _is_words_over_numbers(grid: pd.DataFrame, row: int) -> bool:
    numbers = grid.iloc[row : row + 2].apply(lambda cells: cells.str.match(NUMBER)).any(axis=1)
    return numbers.tolist() == [False, True]


def _heads_numbers(grid: pd.DataFrame, row: int) -> bool:
    """Whether a row names the last columns, which hold numbers. Those of an index come before, unnamed."""
    named = grid.iloc[row].notna()
    return (
        named.sum() > 1
        and named.is_monotonic_increasing
        and grid.iloc[row + 1][named].str.match(NUMBER).all()
    )


def _refuse_overlong_rows(header: pd.Series, body: pd.DataFrame, file: str) -> None:
    """A rare cell beyond the header means that a separator inside a value has shifted its row."""
    beyond = body.iloc[:, -1].dropna()
    if pd.isna(header.iloc[-1]) and len(beyond):
        raise WhyboardError(
            f"Row {beyond.index[0]} of {file} has more cells than the header, ending in "
            f"{listing(beyond[:1])}. Name that column, or quote values that hold the separator."
        )
