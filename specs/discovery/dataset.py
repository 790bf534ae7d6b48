"""From a cohort or a covariance matrix to the variables that are searched. What is left out is named."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.engines.common.job import Job
from whyboard.engines.discovery.sample import Sample
from whyboard.engines.discovery.screening import redundant
from whyboard.specs.discovery.people import FEWEST_ROWS, People, pipeline
from whyboard.specs.settings import listed
from whyboard.specs.sources.columns import NOT_AVAILABLE, cell_text
from whyboard.specs.sources.covariance import Covariance, read_covariance
from whyboard.specs.sources.identifiers import IDENTIFIER
from whyboard.specs.sources.table import Table, match_name
from whyboard.specs.wording import count, percent, series

MOST_COLUMNS = 3_000  # an indicator counts as one
MOST_LEVELS = 20  # unless the column is named in `variables`
MOST_NAMED_LEVELS = 100
LEAST_PRESENT = 0.2
MOST_NAMED = 40  # in one note
BLANKS = {*NOT_AVAILABLE, "?"} - {"none", "-"}  # those two are common answers


@dataclass(frozen=True)
class Variable:
    name: str
    measurement: str
    visit: int | None = None
    # Per person: numbers, or places in `levels`, with NaN where missing. Empty for a covariance matrix.
    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    levels: tuple[str, ...] = ()

    @cached_property
    def centre(self) -> float:
        return float(np.nanmean(self.values))

    @cached_property
    def spread(self) -> float:
        return float(np.nanstd(self.values))

    def indicated(self) -> np.ndarray:
        """The places of the levels that occur, the commonest first. It is the one without an indicator."""
        places, counts = np.unique(self.values[~np.isnan(self.values)], return_counts=True)
        return places[np.argsort(-counts, kind="stable")].astype(int)

    def columns(self) -> np.ndarray:
        values = self.values[:, None]
        return np.where(np.isnan(values), np.nan, values == self.indicated()[1:]) if self.levels else values


@dataclass(frozen=True)
class Dataset:
    variables: tuple[Variable, ...]  # by name, so that the order of the data's columns cannot matter
    sample: Sample
    rows: int
    people: People | None
    spellings: dict[str, list[str]]  # every name that a user may write, analysed or not
    notes: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @property
    def size(self) -> str:
        return self.people.counted(self.rows) if self.people else count(self.rows, "row")

    def places(self) -> dict[str, list[int]]:
        """For each spelling, the analysed variables that it stands for."""
        place = {name: number for number, name in enumerate(self.names)}
        return {spelt: [place[n] for n in names if n in place] for spelt, names in self.spellings.items()}


@pipeline.stage
def matrix(covariance: Any, sample_size: int | None) -> Covariance | None:
    return None if covariance is None else read_covariance(covariance, sample_size)


@pipeline.stage
def spellings(people: People | None, matrix: Covariance | None) -> dict[str, list[str]]:
    if people is None:
        return {name: [name] for name in matrix.names}  # type: ignore[union-attr]
    return {name: [] for name in people.table.columns} | people.spellings()


@pipeline.stage
def dataset(
    cohort: People | None,
    matrix: Covariance | None,
    spellings: dict[str, list[str]],
    variables: Any,
    categories: int,
    complete: bool,
    where: Mapping,
    subject: str | None,
    job: Job,
) -> Dataset:
    job.progress("Checking the columns")
    named = [match_name("column", name, spellings, "the data") for name in listed(variables)]
    chosen = {name for spelt in named or spellings for name in spellings[spelt]}
    _check_size(len(chosen))
    if cohort is None:
        assert matrix
        if where or subject:
            raise WhyboardError(
                "A covariance matrix has no rows, so `where` and `subject` cannot be used with it."
            )
        return _of_matrix(matrix, sorted(chosen), spellings)
    notes = [*cohort.table.notes, *cohort.notes]
    found = _read(cohort, chosen, categories, bool(named), notes)
    if not named:
        found = _leave_out(found, [_is_sparse(v, cohort) for v in found], notes, "mostly missing", named=True)
    found, cohort = _enough_rows(found, cohort, complete, notes)
    found = _leave_out(found, [np.nanmin(v.values) == np.nanmax(v.values) for v in found], notes, "constant")
    found, sample = _independent(found, _sample(found), notes)
    notes += _category_notes(found, cohort.table, categories)
    return Dataset(tuple(found), sample, len(cohort), cohort, spellings, tuple(notes))


@pipeline.stage
def analysed(dataset: Dataset) -> pd.DataFrame:
    """One row a person, indexed by the position of their first row: floats, or text for categories."""
    if dataset.people is None:
        raise WhyboardError("This needs rows of `data`, and a covariance matrix has none.")

    def column(variable: Variable) -> Any:
        if not variable.levels:
            return variable.values
        return pd.array(variable.levels, "str").take(
            np.nan_to_num(variable.values, nan=-1).astype(int), allow_fill=True
        )

    return pd.DataFrame({v.name: column(v) for v in dataset.variables}, dataset.people.keys)


def _category_notes(found: list[Variable], table: Table, categories: int) -> Iterator[str]:
    if coded := [v.measurement for v in found if v.levels and table.kind(v.measurement) == "number"]:
        yield (
            f"Taken as categories, since they hold at most {categories} whole numbers: "
            f"{listing(dict.fromkeys(coded), MOST_NAMED)}. `categories` sets that limit."
        )
    doubtful = [
        f"{v.levels[int(place)]!r} in {v.measurement}"
        for v in found
        if v.levels and v.measurement not in coded
        for place, times in pd.Series(v.values).value_counts().sort_index().items()
        if times == 1 or v.levels[int(place)].lower() in BLANKS
    ]
    if doubtful:
        yield (
            f"Taken as a category, though it occurs once or looks like a missing value: "
            f"{series(dict.fromkeys(doubtful), MOST_NAMED)}. `recode` or `missing` in `data` changes that."
        )


def _check_size(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise WhyboardError(
            f"The search would have {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Choose some `variables`."
        )


def _of_matrix(matrix: Covariance, names: list[str], spellings: dict[str, list[str]]) -> Dataset:
    notes: list[str] = []
    place = {name: number for number, name in enumerate(matrix.names)}
    constant = [matrix.matrix[place[name], place[name]] == 0 for name in names]
    found = _leave_out([Variable(name, name) for name in names], constant, notes, "constant")
    if matrix.rows < (least := max(FEWEST_ROWS, len(found) + 2)):
        raise WhyboardError(f"The sample size is {matrix.rows:,}, and this matrix needs at least {least:,}.")
    places = [place[variable.name] for variable in found]
    found, sample = _independent(
        found, Sample.of_covariance(matrix.matrix[np.ix_(places, places)], matrix.rows), notes
    )
    return Dataset(tuple(found), sample, matrix.rows, None, spellings, tuple(notes))


def _leave_out(
    found: list[Variable], flags: list[Any], notes: list[str], why: str, named: bool = False
) -> list[Variable]:
    """`named`: the rule does not apply to the columns that `variables` names."""
    if dropped := [variable.name for variable, flag in zip(found, flags) if flag]:
        advice = " Name a column in `variables` to keep it." * named
        notes.append(f"Left out as {why}: {listing(dropped, MOST_NAMED)}.{advice}")
    kept = [variable for variable, flag in zip(found, flags) if not flag]
    if len(kept) < 2:
        raise WhyboardError(" ".join(["A search needs at least two variables.", *notes]))
    return kept


def _read(cohort: People, chosen: set[str], categories: int, named: bool, notes: list[str]) -> list[Variable]:
    table, columns = cohort.table, cohort.columns
    measurements = sorted({columns[name].measurement for name in chosen})
    read = {name: _measure(table, name, categories) for name in measurements}
    found = []
    for name in sorted(chosen, key=lambda name: (columns[name].measurement, columns[name].visit or 0)):
        column = columns[name]
        values, levels = read[column.measurement]
        found.append(
            Variable(name, column.measurement, column.visit, np.append(values, np.nan)[column.rows], levels)
        )
    if named:
        if wide := [v for v in found if len(v.levels) > MOST_NAMED_LEVELS]:
            raise WhyboardError(
                f"{wide[0].name!r} has {len(wide[0].levels):,} categories, and the limit is {MOST_NAMED_LEVELS}. "
                "Is it an identifier? Take it out of `variables`."
            )
        return found
    labels = {name for name in measurements if _is_identifier(table, name, *read[name])}
    repeating = [
        name
        for name in sorted(labels)
        if IDENTIFIER.search(name) and table.text(name).dropna().duplicated().any()
    ]
    if repeating and not cohort.visits:
        notes.append(
            f"{repeating[0]!r} repeats. If it names people, set `subject` and `visit`: rows of one person are not "
            "independent, and give false edges."
        )
    return _leave_out(
        found, [v.measurement in labels for v in found], notes, "identifiers or free text", named=True
    )


def _measure(table: Table, name: str, categories: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """Judged on the whole table, so that a column keeps its kind in every visit and cohort."""
    if table.kind(name) not in ("number", "compass"):
        codes, levels = pd.factorize(table.text(name), sort=True)
        return np.where(codes < 0, np.nan, codes), tuple(levels.tolist())
    numbers = table.numbers(name)
    present = numbers[~np.isnan(numbers)]
    if (
        not table.declared(name)
        and (present == present.round()).all()
        and len(few := np.unique(present)) <= categories
    ):
        return np.where(np.isnan(numbers), np.nan, np.searchsorted(few, numbers)), tuple(map(cell_text, few))
    return numbers, ()


def _is_identifier(table: Table, name: str, values: np.ndarray, levels: tuple[str, ...]) -> bool:
    present = values[~np.isnan(values)]
    if levels:
        return len(levels) > min(MOST_LEVELS, max(len(present) / 2, 2)) or table.declared(name) == "text"
    if table.declared(name) or not len(present) or (present != present.round()).any():
        return False
    distinct = len(np.unique(present))
    return bool(IDENTIFIER.search(name)) or (distinct == len(present) and np.ptp(present) < 1.1 * distinct)


def _is_sparse(variable: Variable, cohort: People) -> bool:
    seen = np.count_nonzero(cohort.rows[:, variable.visit or 0] >= 0)
    return bool(np.count_nonzero(~np.isnan(variable.values)) < LEAST_PRESENT * seen)


def _enough_rows(
    found: list[Variable], cohort: People, complete: bool, notes: list[str]
) -> tuple[list[Variable], People]:
    if len(cohort) < FEWEST_ROWS:
        raise WhyboardError(f"A search needs at least {FEWEST_ROWS} rows, and there are {len(cohort)}.")
    present = ~np.isnan(np.array([variable.values for variable in found]))
    if present.all():
        return found, cohort
    if complete:
        keep = present.all(axis=0)
        note = f"`complete` kept {keep.sum():,} of {cohort.counted(len(cohort))}."
        if keep.sum() < FEWEST_ROWS:
            raise WhyboardError(f"{note} Turn it off, or choose fewer `variables`.")
        notes.append(note)
        kept = [replace(v, values=v.values[keep]) for v in found]
        return kept, cohort.take(keep)
    together = present.astype(float) @ present.T
    scarce, dropped = together < FEWEST_ROWS, np.zeros(len(found), bool)
    while scarce.any():
        worst = np.lexsort((together.diagonal(), -scarce.sum(axis=1)))[0]
        dropped[worst], scarce[worst], scarce[:, worst] = True, False, False
    why = f"measured together with some other column fewer than {FEWEST_ROWS} times"
    found = _leave_out(found, list(dropped), notes, why)
    due = (cohort.rows[:, [variable.visit or 0 for variable in found]] >= 0).T
    if missing := int(np.count_nonzero(due & ~present[~dropped])):
        notes.append(
            f"Missing: {count(missing, 'value')} ({percent(missing / due.sum())}). Each correlation uses the rows "
            "that have both of its columns."
        )
    return found, cohort


def _sample(found: list[Variable]) -> Sample:
    start = np.append(0, np.cumsum([len(v.indicated()) - 1 if v.levels else 1 for v in found]))
    _check_size(start[-1])
    values = np.hstack([variable.columns() for variable in found])
    # An order that depends on the values alone, so that the order of the data's rows cannot change a resample.
    order = np.argsort(
        pd.util.hash_pandas_object(pd.DataFrame(values + 0.0).fillna(np.inf), index=False).to_numpy()
    )
    wave = np.unique([variable.visit or 0 for variable in found], return_inverse=True)[1]
    return Sample.of(values[order], start, wave)


def _independent(found: list[Variable], sample: Sample, notes: list[str]) -> tuple[list[Variable], Sample]:
    repeats = redundant(sample)
    if not repeats:
        return found, sample
    for place, others in sorted(repeats.items())[:MOST_NAMED]:
        notes.append(f"{found[place].name!r} is collinear with {listing(found[v].name for v in others)}.")
    flags = [place in repeats for place in range(len(found))]
    return _leave_out(found, flags, notes, "collinear"), sample.only(np.flatnonzero(~np.array(flags)))
