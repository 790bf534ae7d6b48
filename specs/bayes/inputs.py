"""From the parameters to a network and findings on it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from whyboard.engines.bayes.network import Findings, Network
from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.engines.common.job import Job
from whyboard.specs.bayes.cases import CaseFile, case_rows, read_cases
from whyboard.specs.bayes.names import state_named, variable_named
from whyboard.specs.sources.networks.source import read_network
from whyboard.specs.stages import Pipeline

pipeline = Pipeline("bayes")
NO_CASE = -1


@dataclass(frozen=True, eq=False)
class Model:
    """What all cases share."""

    original: Network
    network: Network  # under the interventions
    target: int
    interventions: dict[int, int]


@dataclass(frozen=True, eq=False)
class Subject:
    """One or more cases to explain."""

    model: Model
    network: Network  # with a further variable for each soft finding
    findings: Findings
    likelihoods: dict[int, np.ndarray] = field(default_factory=dict)
    row: int | None = None  # in `cases`, if it is one of those

    @property
    def given(self) -> dict[int, int]:
        """Variables to states, for a subject of one case."""
        return dict(zip(self.findings.variables.tolist(), self.findings.states[0].tolist()))

    def owner(self, variable: int) -> int:
        """The variable that a finding is about."""
        return variable if variable < len(self.model.network) else self.network.parents[variable][0]

    def state_names(self, variable: int) -> list[str]:
        """A soft finding has one, which lists its likelihoods."""
        owner = self.owner(variable)
        if owner == variable:
            return list(self.network.states[variable])
        return [
            " : ".join(f"{s} {w:.3g}" for s, w in zip(self.network.states[owner], self.likelihoods[owner]))
        ]

    def finding(self, column: int, case: int = 0) -> str:
        variable = self.findings.variables[column]
        sign = "=" if variable == self.owner(variable) else "≈"
        return f"{self.network.title(variable)} {sign} {self.state_names(variable)[self.findings.states[case, column]]}"


@pipeline.stage
def original(network: Any, job: Job) -> Network:
    job.progress("Reading the network")
    return read_network(network)


@pipeline.stage
def variable_choices(original: Network) -> list[str]:
    return sorted(original.names, key=str.casefold)


@pipeline.stage
def target_variable(original: Network, target: str | None) -> int:
    if target is None:
        raise WhyboardError(
            f"`target` is not set. Choose the variable to explain: {listing(original.names)}."
        )
    return variable_named(original, target, "target")


@pipeline.stage
def state_choices(original: Network, target_variable: int) -> list[str]:
    return list(original.states[target_variable])


@pipeline.stage
def chosen_state(original: Network, target_variable: int, state: str | None) -> int | None:
    return None if state is None else state_named(original, target_variable, state)


@pipeline.stage
def model(original: Network, target_variable: int, do: Mapping[str, str]) -> Model:
    settings = {v: state_named(original, v, state) for v, state in _by_variable(original, do, "do").items()}
    if target_variable in settings:
        raise WhyboardError(
            f"`do` sets the target {original.names[target_variable]!r}, which leaves nothing to explain."
        )
    return Model(original, original.intervened(settings), target_variable, settings)


@pipeline.stage
def case_file(cases: Any, case_states: str, model: Model, job: Job) -> CaseFile | None:
    if cases is None:
        return None
    job.progress("Reading the cases")
    table = case_rows(cases, model.network)
    return read_cases(table, model.network, model.target, model.interventions, case_states == "index")


@pipeline.stage
def focus(model: Model, evidence: Mapping[str, Any], case_file: CaseFile | None, case: int) -> Subject:
    """The one case that is explained in full: `evidence`, or else a row of `cases`."""
    network = model.network
    if case_file and not evidence and case != NO_CASE:
        if case >= len(case_file.table):
            raise WhyboardError(
                f"`case` is {case:,}, but the last of the cases is number {len(case_file.table) - 1:,}."
            )
        row = zip(case_file.findings.variables.tolist(), case_file.findings.states[case].tolist())
        return Subject(model, network, Findings.of({v: state for v, state in row if state >= 0}), row=case)
    states, likelihoods = {}, {}
    for variable, value in _by_variable(network, evidence, "evidence").items():
        name = network.names[variable]
        if variable in model.interventions:
            raise WhyboardError(f"{name!r} is in both `evidence` and `do`. Take it out of one.")
        if isinstance(value, Mapping):
            likelihoods[variable] = _likelihoods(network, variable, value)
        elif variable == model.target:
            raise WhyboardError(
                f"`evidence` fixes the target {name!r}, which leaves nothing to explain. Take it out."
            )
        else:
            states[variable] = state_named(network, variable, value)
    states |= {len(network) + place: 0 for place in range(len(likelihoods))}
    return Subject(model, network.with_reports(likelihoods), Findings.of(states), likelihoods)


def _by_variable(network: Network, values: Mapping[str, Any], parameter: str) -> dict[int, Any]:
    found = {}
    for name, value in values.items():
        if (variable := variable_named(network, name, parameter)) in found:
            raise WhyboardError(f"`{parameter}` names the variable {network.names[variable]!r} twice.")
        found[variable] = value
    return dict(sorted(found.items()))


def _likelihoods(network: Network, variable: int, given: Mapping[str, float]) -> np.ndarray:
    states, by_state = (
        network.states[variable],
        {state_named(network, variable, s): w for s, w in given.items()},
    )
    if not len(given) == len(by_state) == len(states):
        raise WhyboardError(
            f"The soft finding on {network.names[variable]!r} needs one likelihood for each of {listing(states)}."
        )
    return np.array([by_state[state] for state in range(len(states))], float)
