"""Known graphs: pairs, an edge-list file, or Tetrad's graph text."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.sources.cells import SPREADSHEETS
from whyboard.specs.sources.table import folded, match_name
from whyboard.specs.sources.tables import read_table
from whyboard.specs.sources.text import file_type, read_text

TETRAD_EDGE = re.compile(r"\s*(?:\d+\.\s+)?(.+?)\s+([<o-]-[>o-])\s+(\"[^\"]+\"|\S+)")
HEADERS = [("cause", "effect"), ("source", "target"), ("from", "to"), ("parent", "child")]


def read_edges(source: Any, known: Sequence[str], what: str) -> list[tuple[str, str]]:
    """Directed pairs, spelt as in `known`. `what` is the word for a node in messages."""
    pairs = _file_pairs(Path(source)) if isinstance(source, str) else source
    spelling = {name: match_name(what, name, known, "the data") for pair in pairs for name in pair}
    return list(dict.fromkeys((spelling[cause], spelling[effect]) for cause, effect in pairs))


def _file_pairs(path: Path) -> list[tuple[str, str]]:
    text = "" if file_type(path) in (*SPREADSHEETS, ".parquet") else read_text(path, limit=50_000_000)
    if "graph edges:" in text.lower():
        return _tetrad_pairs(text, path.name)
    if "->" in text:
        return _arrow_pairs(text, path.name)
    table = read_table(path, "reference")
    columns = {folded(name): name for name in table.columns}
    header = next((pair for pair in HEADERS if set(pair) <= set(columns)), None)
    if header is None:
        table = read_table(
            {"path": path, "names": [f"c{place}" for place in range(len(columns))]}, "reference"
        )
    names = [columns[name] for name in header] if header else table.columns
    if len(names) != 2 or any(table.text(name).isna().any() for name in names):
        raise WhyboardError(
            f"{path.name} must list a cause and an effect in each row, or be Tetrad graph text."
        )
    return list(zip(*(table.text(name) for name in names)))


def _arrow_pairs(text: str, file: str) -> list[tuple[str, str]]:
    pairs = []
    for number, line in enumerate(text.splitlines(), 1):
        ends = [end.strip() for end in re.split("-+>", line)]
        if len(ends) == 2 and all(ends):
            pairs.append((ends[0], ends[1]))
        elif line.strip() and not line.lstrip().startswith("#"):
            raise WhyboardError(f"Line {number} of {file} is not an edge such as A -> B.")
    return pairs


def _tetrad_pairs(text: str, file: str) -> list[tuple[str, str]]:
    pairs = []
    for line in text.splitlines():
        if edge := TETRAD_EDGE.match(line):
            left, mark, right = (part.strip('"') for part in edge.groups())
            if mark not in ("-->", "<--"):
                raise WhyboardError(f"A reference must be directed, but {file} has {left} {mark} {right}.")
            pairs.append((left, right) if mark == "-->" else (right, left))
    return pairs
