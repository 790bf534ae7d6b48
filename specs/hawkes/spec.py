"""Which events bring on which: the parameters."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import pandas as pd

from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.base import Spec
from whyboard.specs.hawkes import example
from whyboard.specs.hawkes.comparison import comparison
from whyboard.specs.hawkes.findings import pipeline
from whyboard.specs.hawkes.guessing import guess_columns
from whyboard.specs.hawkes.log import Log
from whyboard.specs.hawkes.owners import Owners
from whyboard.specs.settings import (
    Choice,
    Filter,
    Name,
    Names,
    Number,
    Pairs,
    Reference,
    column_setting,
    wrong,
)
from whyboard.specs.sources.profiles import Profile, profile_columns
from whyboard.specs.sources.table import Table
from whyboard.specs.sources.table_options import TableInput
from whyboard.specs.sources.tables import read_table
from whyboard.specs.values import freeze


class EventTypes(Names):
    """Names, or `{top = N}` for the commonest."""

    def convert(self, value: Any, folder: Path | None) -> Any:
        if not isinstance(value, Mapping):
            return super().convert(value, folder)
        top = freeze(value)
        if set(top) != {"top"} or type(top["top"]) is not int or top["top"] < 1:
            raise wrong("a list of event types, or { top = N }", value)
        return top


@pipeline.stage
def column_choices(data_table: Table, attribute_table: Table | None) -> list[str]:
    return list(dict.fromkeys(data_table.columns + (attribute_table.columns if attribute_table else [])))


@pipeline.stage
def type_choices(log: Log) -> list[str]:
    return list(log.types)


@pipeline.stage
def attribute_choices(owners: Owners, column_choices: list[str]) -> dict[str, Profile]:
    profiles: dict[str, Profile] = {}
    for column in column_choices:
        with suppress(WhyboardError):  # It varies within a sequence.
            profiles |= profile_columns(owners.attribute(column)) if column != owners.column else {}
    return profiles


class HawkesSpec(Spec):
    """Granger causality in an event log, by a multivariate Hawkes process."""

    kind = "hawkes"
    pipeline = pipeline
    comparison = comparison

    data = TableInput(label="Event log", doc="A table with one row an event.")
    sequence = column_setting(
        Name, "Sequence column", "Whose event it is: a patient, a case. Unset: one sequence."
    )
    time = column_setting(
        Names, "Time column", "When it happened: dates or numbers. Several columns are combined."
    )
    event = column_setting(Names, "Event column", "What happened. Several columns are combined.")
    attributes = TableInput(label="Attributes", doc="A second table with the sequence column and more.")
    start = column_setting(
        Name, "Start column", "When each sequence's observation began. Unset: its first event."
    )
    end = column_setting(Name, "End column", "When each sequence's observation ended. Unset: its last event.")
    outside = Choice(
        "error",
        {"error": "Stop with a message", "drop": "Leave them out", "extend": "Extend the interval"},
        label="Events outside the interval",
        doc="What to do with events before `start` or after `end`.",
        advanced=True,
    )
    where = Filter(
        label="Cohort", doc="Keeps whole sequences by their attributes.", choices="attribute_choices"
    )
    contains = Names(
        (),
        label="Sequence contains",
        doc="Keeps sequences with all of these event types.",
        choices="type_choices",
    )
    events = EventTypes(
        (), label="Event types", doc="The types to model, or { top = N }. Unset: all.", choices="type_choices"
    )
    method = Choice(
        "adaptive",
        {"adaptive": "Adaptive", "paper": "As in the paper"},
        label="Method",
        doc="`adaptive` needs no tuning; `paper` is one group lasso on evenly spaced Gaussians.",
        advanced=True,
    )
    window = Number(
        above=0,
        label="Window",
        doc="The longest lag: in seconds for clock times, else in the column's unit. Unset: 30 typical gaps.",
    )
    penalty = Number(
        1.0,
        bounds=(0.01, 1000),
        label="Penalty",
        doc="Multiplies the default. Higher keeps fewer edges.",
    )
    confirmed = Pairs(label="Confirmed edges", doc="Neither penalised nor pruned.", choices="type_choices")
    deleted = Pairs(label="Deleted edges", doc="Held at zero.", choices="type_choices")
    reference = Reference(label="Reference", doc="A known graph to score against: pairs, or a file of them.")

    @classmethod
    def example(cls) -> Self:
        return cls(
            title="What brings on what in a pneumonia ward? (simulated)",
            data={"example": "hawkes"},
            sequence="patient",
            time="time",
            event="event",
            start="admitted",
            end="discharged",
            reference=[link[:2] for link in example.LINKS],
        )

    @classmethod
    def example_table(cls, name: str) -> pd.DataFrame:
        return example.ward() if name == "hawkes" else super().example_table(name)

    @classmethod
    def guess(cls, path: Path) -> dict[str, Any]:
        return {"data": path} | guess_columns(read_table(path))
