"""Process-mining logs in XES (IEEE 1849), as one row an event."""

from pathlib import Path
from typing import Any
from xml.sax import ContentHandler, SAXParseException

import numpy as np
import pandas as pd
from defusedxml import DefusedXmlException
from defusedxml.expatreader import create_parser

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.sources.columns import as_text
from whyboard.specs.sources.text import read_blocks

CASE, CASE_NUMBER = "case:concept:name", "case:number"
SIMPLE_ATTRIBUTES = {"string", "date", "int", "float", "boolean", "id"}
DEEPEST = 100
MOST_ATTRIBUTES = 2_000
MOST_CELLS = 500_000_000

# For each attribute, the traces or events that have it, and its values there.
Columns = dict[str, tuple[list[int], list[str]]]


class _Collector(ContentHandler):
    """Keeps the plain attributes of traces and events. Lists, containers and attributes of attributes are skipped."""

    def __init__(self, file: str) -> None:
        self.file, self.traces = file, 0
        self.owners: list[int] = []  # each event's trace; -1 for none
        self.columns: dict[str, Columns] = {"trace": {}, "event": {}}
        self._open: list[str] = []

    def startElement(self, name: str, attributes: Any) -> None:
        tag, path = name.rpartition(":")[2], self._open
        parent = path[-1] if path else None
        if tag in SIMPLE_ATTRIBUTES:
            if parent in self.columns and "key" in attributes:
                self._keep(parent, attributes["key"], attributes.get("value", ""))
        elif tag == "event" and parent in ("trace", "log"):
            self.owners.append(self.traces - 1 if parent == "trace" else -1)
        elif tag == "trace" and parent == "log":
            self.traces += 1
        elif parent is not None:
            tag = "other"
        if parent is None and tag != "log":
            raise WhyboardError(f"{self.file} is XML but not XES: it starts with <{name}>, not <log>.")
        if len(path) >= DEEPEST:
            raise WhyboardError(f"{self.file} is nested more than the limit of {DEEPEST} levels deep.")
        path.append(tag)

    def endElement(self, name: str) -> None:
        self._open.pop()

    def _keep(self, parent: str, key: str, value: str) -> None:
        columns = self.columns[parent]
        if key not in columns:
            if len(columns) == MOST_ATTRIBUTES:
                raise WhyboardError(f"{self.file} has more than the limit of {MOST_ATTRIBUTES:,} attributes.")
            columns[key] = [], []
        places, values = columns[key]
        place = (self.traces if parent == "trace" else len(self.owners)) - 1
        if not places or places[-1] != place:
            places.append(place)
            values.append(value)
        elif values[-1] != value:
            raise WhyboardError(f"In {self.file}, {parent} {place + 1} has two values for {key!r}.")


def read_xes(path: Path) -> pd.DataFrame:
    """Text cells, indexed by the event's number from 1. A trace's attributes get the prefix `case:`.

    Where traces lack names of their own or share them, a column `case:number` tells them apart.
    """
    found = _collect(path)
    owners, by_trace, by_event = np.array(found.owners, int), found.columns["trace"], found.columns["event"]
    if not len(owners):
        raise WhyboardError(f"{path.name} holds no events.")
    if len(owners) * (len(by_trace) + len(by_event)) > MOST_CELLS:
        raise WhyboardError(f"{path.name} has more than the limit of {MOST_CELLS:,} events times attributes.")
    traces = _frame(by_trace, found.traces).add_prefix("case:")
    if found.traces and (CASE not in traces or traces[CASE].hasnans or not traces[CASE].is_unique):
        traces[CASE_NUMBER] = (traces.index + 1).astype("str")
    cells = _frame(by_event, len(owners))
    # Some exporters copy a trace's attributes onto its events as well.
    for name, column in traces.reindex(owners).reset_index(drop=True).items():
        cells[name] = column.fillna(cells[name]) if name in cells else column
    return cells.set_axis(cells.index + 1)


def _collect(path: Path) -> _Collector:
    parser, collector = create_parser(), _Collector(path.name)
    parser.setContentHandler(collector)
    try:
        for block in read_blocks(path):
            parser.feed(block)
        parser.close()
    except DefusedXmlException:
        raise WhyboardError(
            f"{path.name} declares XML entities or refers to another file. Remove that."
        ) from None
    except SAXParseException as error:
        raise WhyboardError(
            f"{path.name} is not well-formed XML: {error.getMessage()} in line {error.getLineNumber()}."
        ) from None
    except WhyboardError:
        raise
    except (LookupError, ValueError) as error:
        raise WhyboardError(f"Cannot decode {path.name}: {error}. Save it as UTF-8.") from None
    return collector


def _frame(columns: Columns, rows: int) -> pd.DataFrame:
    filled = {key: as_text(pd.Series(values, places, "str")) for key, (places, values) in columns.items()}
    return pd.DataFrame(filled, index=pd.RangeIndex(rows))
