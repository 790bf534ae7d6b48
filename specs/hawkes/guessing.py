"""A first guess at which columns say whose, when and what."""

from typing import Any

from whyboard.specs.sources.guessing import holds_dates, named_like
from whyboard.specs.sources.table import Table
from whyboard.specs.sources.xes import CASE, CASE_NUMBER

TIME_OF_DAY = r"[0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?( ?[AaPp][Mm])?"
MOST_EVENT_NAMES = 500


def guess_columns(table: Table) -> dict[str, Any]:
    if {"concept:name", "time:timestamp"} <= set(table.columns):
        return _process_mining_columns(table)
    variety = table.cells.nunique().sort_values(ascending=False, kind="stable")
    clocks = [column for column in table.columns if _holds_times_of_day(table, column)]
    dated = [column for column in table.columns if column not in clocks and holds_dates(table, column)]
    # A date of birth or of admission varies far less than the events' own time.
    varied = [column for column in dated if variety[column] >= variety[dated].max() / 2]
    when = named_like(varied, "time", "") or named_like(table.columns, "start", "time|date|day|^t$")
    lacks_clock = when in dated and clocks and not table.text(when).str.contains(":").any()
    time = [when, variety[clocks].idxmax()] if lacks_clock else when

    rest = [column for column in table.columns if column not in (when, *dated, *clocks)]
    repeated = [column for column in variety.index if column in rest and variety[column] < len(table)]
    sequence = named_like(repeated, "case|patient|sequence|session|subject|user|device|stay")
    few = [column for column in rest if 1 < variety[column] <= MOST_EVENT_NAMES and column != sequence]
    event = named_like(few, "activity", "event|action|alarm", "type|label|name|code", "(?<!id)$", "")
    sequence = sequence or named_like((column for column in repeated if column != event), "id$")
    return {"sequence": sequence, "time": time, "event": event}


def _holds_times_of_day(table: Table, column: str) -> bool:
    sample = table.take(slice(200)).text(column).dropna()  # type: ignore[arg-type]
    return len(sample) > 0 and bool(sample.str.fullmatch(TIME_OF_DAY).all())


def _process_mining_columns(table: Table) -> dict[str, Any]:
    """XES names them. An activity's start and its completion are different events."""
    staged = "lifecycle:transition" in table.columns and table.text("lifecycle:transition").nunique() > 1
    return {
        "sequence": next((column for column in (CASE_NUMBER, CASE) if column in table.columns), None),
        "time": "time:timestamp",
        "event": ["concept:name", "lifecycle:transition"] if staged else "concept:name",
    }
