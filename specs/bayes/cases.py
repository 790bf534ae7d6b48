"""A table of cases as findings on a network."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.bayes.network import UNOBSERVED, Findings, Network
from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.specs.bayes.names import find_variable, state_named
from whyboard.specs.sources.networks.states import MARKERS
from whyboard.specs.sources.table import Table, folded, label_key
from whyboard.specs.sources.tables import read_table
from whyboard.specs.wording import count


@dataclass(frozen=True, eq=False)
class CaseFile:
    table: Table
    findings: Findings
    columns: list[str]  # the findings' columns, in their order
    outcome_column: str | None  # the target's
    outcomes: np.ndarray  # its state in each case, or UNOBSERVED
    carried: list[str]  # columns that are no variable
    notes: list[str]


def case_rows(source: Any, network: Network) -> Table:
    """An empty row is a case without findings, unless it also lacks the identifier that all others have."""
    table = read_table(source, "cases", keep_empty_rows=True)
    variables = {column: find_variable(network, column) for column in table.columns}
    if exact := [c for c, v in variables.items() if v is not None and _has_lookalikes(network.states[v])]:
        # The reader would merge states such as `AaBb` and `aabb`.
        options = source if isinstance(source, Mapping) else {"path": source}
        types = dict.fromkeys(exact, "text") | dict(options.get("types", {}))
        table = read_table({**options, "types": types}, "cases", keep_empty_rows=True)
    filled = table.cells.notna()
    used = filled.any(axis=1).to_numpy()
    if used.all() or not used.any():
        return table
    empty = count(int((~used).sum()), "empty row")
    if any(variable is None and filled[column][used].all() for column, variable in variables.items()):
        return replace(table.take(used), notes=(*table.notes, f"Left out {empty} of {table.name}."))
    return replace(table, notes=(*table.notes, f"Taken as cases without findings: {empty} of {table.name}."))


def _has_lookalikes(states: Collection[str]) -> bool:
    return len(set(map(label_key, states))) < len(states)


def read_cases(
    table: Table, network: Network, target: int, fixed: Collection[int], by_index: bool
) -> CaseFile:
    """Columns for the `fixed` variables, which interventions set, are passed over."""
    columns: dict[int, str] = {}
    carried = []
    for column in table.columns:
        variable = find_variable(network, column)
        if variable is None:
            carried.append(column)
        elif columns.setdefault(variable, column) != column:
            raise WhyboardError(
                f"The columns {columns[variable]!r} and {column!r} of {table.name} both stand for the variable "
                f"{network.names[variable]!r}. Drop one."
            )
    if not columns:
        raise WhyboardError(
            f"No column of {table.name} is a variable of the network. It has {listing(table.columns, 5)}, "
            f"and the network has {listing(network.names, 5)}."
            + " Check `separator`."
            * (len(table.columns) == 1)
        )
    outcome = columns.pop(target, None)
    overruled = [columns.pop(variable) for variable in sorted(fixed) if variable in columns]
    variables = sorted(columns)
    markers = _markers(table, columns | ({target: outcome} if outcome else {}), network, by_index)
    states = np.empty((len(table), len(variables)), np.int16)
    for place, variable in enumerate(variables):
        states[:, place] = _states(table, columns[variable], network, variable, by_index, markers)
    outcomes = np.full(len(table), UNOBSERVED)
    if outcome:
        outcomes = _states(table, outcome, network, target, by_index, markers)
    notes = list(table.notes)
    if empty := int((states < 0).sum()):
        notes.append(f"Taken as unobserved: {count(empty, 'empty cell')} of {states.size:,}.")
    if markers:
        notes.append(f"Taken as empty: cells that hold {listing(sorted(markers))}.")
    if outcome:
        notes.append(f"The column {outcome!r} is the true outcome, and is not used as a finding.")
    if carried:
        notes.append(
            f"Columns that are not variables of the network, and are only carried along: {listing(carried, 50)}."
        )
    if overruled:
        notes.append(f"Columns that `do` overrules: {listing(overruled)}.")
    findings = Findings(np.array(variables, np.int64), states)
    return CaseFile(table, findings, [columns[v] for v in variables], outcome, outcomes, carried, notes)


def _markers(table: Table, columns: dict[int, str], network: Network, by_index: bool) -> set[str]:
    """The table's spellings of an empty cell. One that is a state of any of its variables is none."""
    states = (
        set() if by_index else {folded(state) for variable in columns for state in network.states[variable]}
    )
    spellings = {
        str(cell).strip() for column in columns.values() for cell in table.cells[column].dropna().unique()
    }
    return {spelling for spelling in spellings if spelling.lower() in MARKERS - states}


def _states(
    table: Table, column: str, network: Network, variable: int, by_index: bool, markers: set[str]
) -> np.ndarray:
    codes, spellings = pd.factorize(table.text(column))
    size, states = len(network.states[variable]), []
    for code, spelling in enumerate(spellings):
        if spelling in markers:
            states.append(UNOBSERVED)
            continue
        digits = spelling.removesuffix(".0").removesuffix(",0")
        is_index = digits.isdecimal() and len(digits) < 9 and int(digits) < size
        try:
            if by_index and not is_index:
                raise WhyboardError(f"{spelling!r} is not a state number from 0 to {size - 1}.")
            states.append(int(digits) if by_index else state_named(network, variable, spelling))
        except WhyboardError as error:
            row = table.cells.index[np.argmax(codes == code)]
            advice = "If it means unobserved, list it under `missing`; if it means a state, `recode` it."
            if is_index:
                advice = 'If the cells are state numbers from 0, set case_states = "index".'
            raise WhyboardError(f"Row {row} of {table.name}, column {column!r}: {error} {advice}") from None
    return np.array([*states, UNOBSERVED], np.int16)[codes]
