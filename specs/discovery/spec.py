"""Which measurements drive which: the parameters."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import unknown
from whyboard.specs.base import Spec
from whyboard.specs.discovery import example, export, findings
from whyboard.specs.discovery.comparison import comparison
from whyboard.specs.discovery.dataset import Dataset
from whyboard.specs.discovery.people import FEWEST_ROWS, MOST_VISITS, People, days_since_first
from whyboard.specs.settings import (
    Boolean,
    Choice,
    File,
    Filter,
    Integer,
    Lookup,
    Name,
    Names,
    Number,
    Pairs,
    Reference,
    Setting,
    as_list,
    as_name,
    column_setting,
    wrong,
)
from whyboard.specs.sources.columns import cell_text
from whyboard.specs.sources.covariance import is_tetrad_covariance
from whyboard.specs.sources.guessing import holds_dates, named_like
from whyboard.specs.sources.identifiers import IDENTIFIER
from whyboard.specs.sources.profiles import Profile, profile_columns
from whyboard.specs.sources.table import Table
from whyboard.specs.sources.table_options import TableInput
from whyboard.specs.sources.tables import read_table
from whyboard.specs.values import Entries, Items, freeze

pipeline = findings.pipeline
GRAPHS = {"consensus": "edges", "whole": "whole"}


class Tiers(Setting):
    def convert(self, value: Any, folder: Path | None) -> Any:
        expected = 'a list of lists of names such as [["A", "B"], ["C"]]'
        tiers = as_list(value, expected)
        if not all(isinstance(tier, tuple) for tier in tiers):
            raise wrong(expected, value)
        return Items(Items(dict.fromkeys(map(as_name, tier))) for tier in tiers)


class TierNumbers(Setting):
    def convert(self, value: Any, folder: Path | None) -> Any:
        numbers = freeze(value)
        numbers = numbers if isinstance(numbers, tuple) else (numbers,)
        if not all(type(number) is int and number >= 0 for number in numbers):
            raise wrong("a list of tier numbers, counted from 0", value)
        return Items(sorted(set(numbers)))


class Visits(Lookup):
    """Names to `{at, within}`. A value alone stands for `at`."""

    def convert(self, value: Any, folder: Path | None) -> Any:
        given = super().convert(value, folder)
        visits = {name: each if isinstance(each, dict) else Entries(at=each) for name, each in given.items()}
        for name, each in visits.items():
            for key in set(each) - {"at", "within"}:
                raise unknown("key", key, ["at", "within"], f"the visit {name!r}")
            at, within = each.get("at"), each.get("within", 0)
            if not (isinstance(at, str) or _is_number(at)) or not _is_number(within) or within < 0:
                raise wrong(f"such as {{ at = 730, within = 90 }} for {name!r}", dict(each))
        if len(visits) > MOST_VISITS:
            raise wrong(f"at most {MOST_VISITS} visits", len(visits))
        return Entries(visits)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300


@pipeline.stage
def column_choices(data_table: Table | None) -> list[str]:
    return data_table.columns if data_table else []


@pipeline.stage
def measurement_choices(people: People | None, spellings: dict[str, list[str]]) -> list[str]:
    return list(dict.fromkeys(c.measurement for c in people.columns.values()) if people else spellings)


@pipeline.stage
def variable_choices(dataset: Dataset) -> list[str]:
    return list(dict.fromkeys(name for v in dataset.variables for name in (v.measurement, v.name)))


@pipeline.stage
def filter_choices(people: People | None) -> dict[str, Profile]:
    if people is None:
        return {}
    profiles = profile_columns(people.table)
    return {name: profiles[c.measurement] for name, c in people.columns.items() if c.measurement in profiles}


class DiscoverySpec(Spec):
    """A causal graph from a table of measurements, with the stability of each edge."""

    kind = "discovery"
    pipeline = pipeline
    comparison = comparison

    data = TableInput(label="Data", doc="One row a person, or one row a visit.")
    covariance = TableInput(
        label="Covariance matrix", doc="In place of `data`: Tetrad's covariance text, or a square table."
    )
    sample_size = Integer(
        bounds=(FEWEST_ROWS, 10**15),
        label="Sample size",
        doc="The rows behind `covariance`, unless its file says.",
        hidden=True,
    )
    algorithm = Choice(
        "boss",
        {"boss": "BOSS", "fges": "FGES", "fci": "FCI (hidden causes)", "sem": "SEM (a control)"},
        label="Algorithm",
        doc="BOSS is the most accurate. Only FCI allows for hidden common causes.",
    )
    min_frequency = Number(
        0.8,
        bounds=(0, 1),
        label="Least frequency",
        doc="Edges are shown if this share of the resamples has them.",
    )
    variables = Names(
        (),
        label="Variables",
        doc="The columns to search. Unset: all that fit.",
        choices="measurement_choices",
    )
    where = Filter(
        label="Cohort",
        doc="Keeps whole people. A plain name that changes means the first visit.",
        choices="filter_choices",
    )
    forbidden = Pairs(label="Forbidden edges", doc="Each in that direction only.", choices="variable_choices")
    required = Pairs(
        label="Required edges", doc="In every graph, in that direction.", choices="variable_choices"
    )
    tiers = Tiers(
        (), label="Tiers", doc="Lists of names, earliest first. Nothing causes an earlier tier.", hidden=True
    )
    no_edges_within = TierNumbers(
        (),
        label="Tiers without edges within",
        doc="Tier numbers, from 0. Associations there are allowed for, and listed apart.",
        hidden=True,
    )
    knowledge = File(label="Knowledge file", doc="Tiers, forbidden and required edges in Tetrad's format.")
    penalty = Number(
        2.0,
        above=0,
        bounds=(None, 1e6),
        label="Penalty",
        doc="Tetrad's penalty discount, for BOSS, FGES and SEM. Higher keeps fewer edges.",
        advanced=True,
    )
    alpha = Number(
        0.01,
        above=0,
        bounds=(None, 0.5),
        label="Alpha",
        doc="The level of FCI's tests.",
        advanced=True,
    )
    depth = Integer(
        4,
        bounds=(0, 20),
        browser_max=8,
        label="Depth",
        doc="The most variables that FCI conditions on.",
        advanced=True,
    )
    start = Pairs(
        label="SEM's starting edges", doc="Unset: an empty graph.", advanced=True, choices="variable_choices"
    )
    resamples = Integer(
        100,
        bounds=(0, 100_000),
        browser_max=1_000,
        label="Resamples",
        doc="0 makes one search of the whole data.",
        advanced=True,
    )
    resampling = Choice(
        "adjusted",
        {"adjusted": "Adjusted", "bootstrap": "Plain bootstrap", "half": "Half samples"},
        label="Resampling",
        doc="`adjusted` is a bootstrap at twice the penalty, or half samples for FCI. The paper's plain `bootstrap` "
        "inflates false edges.",
        advanced=True,
    )
    complete = Boolean(
        False,
        label="Complete rows only",
        doc="Otherwise each correlation uses all the rows it can.",
        advanced=True,
    )
    categories = Integer(
        4,
        bounds=(0, 20),
        label="Most coded categories",
        doc="A column with at most this many whole numbers is categorical, unless `types` says otherwise.",
        advanced=True,
    )
    subject = column_setting(Name, "Subject column", "Whose visit a row is.")
    visit = column_setting(
        Name,
        "Visit column",
        "When it was: numbers, names, or dates, which count as days since the person's first.",
    )
    visits = Visits(
        label="Visits",
        doc="Names to { at, within }: each person's nearest row in that range. Unset: every distinct time.",
        advanced=True,
    )
    reference = Reference(label="Reference", doc="A known graph to score against: pairs, or a file of them.")

    def export(self, form: str, graph: str = "consensus") -> Any:
        """The `consensus` or the `whole` data's graph: as `tetrad`, `dot` or `dagitty` text, or for `networkx`."""
        if form not in export.FORMATS:
            raise unknown("format", form, export.FORMATS)
        if graph not in GRAPHS:
            raise unknown("graph", graph, GRAPHS)
        results = self.results
        return export.FORMATS[form](results.get("dataset").names, results.table(GRAPHS[graph]))

    @classmethod
    def example(cls) -> Self:
        return cls(
            title="What drives Alzheimer's disease? (simulated cohort)",
            data={"example": "discovery"},
            subject="person",
            visit="month",
            visits={"m0": {"at": 0}, "m24": {"at": 24, "within": 3}},
            tiers=[example.DEMOGRAPHICS, example.MARKERS],
            no_edges_within=[0],
            reference=example.GOLD,
        )

    @classmethod
    def example_table(cls, name: str) -> pd.DataFrame:
        return example.cohort() if name == "discovery" else super().example_table(name)

    @classmethod
    def guess(cls, path: Path) -> dict[str, Any]:
        if is_tetrad_covariance(path):
            return {"covariance": path}
        table = read_table(path)
        repeating = [
            c for c in table.columns if FEWEST_ROWS <= table.cells[c].nunique() < table.cells[c].count()
        ]
        subject = named_like(repeating, IDENTIFIER.pattern, "^(person|participant)")
        timed = [
            c for c in table.columns if c != subject and (table.kind(c) == "number" or holds_dates(table, c))
        ]
        telling = [c for c in timed if subject and not table.cells[[subject, c]].duplicated().any()]
        visit = named_like(telling, "visit|wave", "day|week|month|year|date|time")
        if not (subject and visit):
            return {"data": path}
        return {
            "data": path,
            "subject": subject,
            "visit": visit,
            "visits": _first_visits(table, subject, visit),
        }


def _first_visits(table: Table, subject: str, visit: str) -> Mapping[str, Any]:
    """The times at which people typically had their first and their second row."""
    times, person = table.times(visit), table.text(subject)
    if times.dtype != float:
        times = pd.Series(days_since_first(times, person))
    rank = times.groupby(person).rank()
    first, second = (float(times[rank == n].quantile(0.5, "lower")) for n in (1, 2))
    if not np.isfinite(second) or second <= first:
        return {}
    within = {} if times.nunique() <= MOST_VISITS else {"within": float(f"{0.4 * (second - first):.2g}")}
    return {cell_text(at): {"at": at} | within for at in (first, second)}
