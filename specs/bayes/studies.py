"""The stages that explain: the case in focus, and the whole table of cases."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from whyboard.engines.bayes.explain import Explanation, explain
from whyboard.engines.bayes.inference import posteriors
from whyboard.engines.bayes.network import Findings, Network
from whyboard.engines.bayes.outlook import Joints, is_costly, joints
from whyboard.engines.bayes.schedule import TooLarge
from whyboard.engines.bayes.structure import mask_of
from whyboard.engines.bayes.subsets import backups, clashes
from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Job
from whyboard.specs.bayes.cases import CaseFile
from whyboard.specs.bayes.inputs import Model, Subject, pipeline
from whyboard.specs.stages import Results


@dataclass(frozen=True, eq=False)
class Study:
    subject: Subject
    explanation: Explanation
    alone: np.ndarray  # case, finding: its impact if it were the only one
    conflict: (
        np.ndarray
    )  # case: log2 of the findings' probability if they were independent, over the real one
    errors: dict[int, str]  # the cases whose findings are impossible

    @property
    def target(self) -> int:
        return self.subject.model.target

    def prior(self, variable: int) -> np.ndarray:
        return self.explanation.prior[self.explanation.queries.states(variable)]

    def posterior(self, variable: int) -> np.ndarray:
        """By case and state."""
        return self.explanation.posterior[:, self.explanation.queries.states(variable)]


@dataclass(frozen=True)
class Remarks:
    """What leaving one finding out does not show. Findings are given as columns."""

    backups: list[tuple[list[int], float]]
    screens: dict[int, list[int]]


def tables_cover_file(values: Mapping[str, Any]) -> bool:
    return values["cases"] is not None and not values["evidence"]


def study(subject: Subject, alpha: float | None, job: Job) -> Study:
    network, target, findings = subject.network, subject.model.target, subject.findings
    explanation = explain(network, target, findings, alpha, job)
    alone, chances = joints(network, target, findings.variables.tolist(), {}, job).alone(findings)
    impossible = np.flatnonzero(explanation.log_probability == -np.inf)
    with np.errstate(divide="ignore", invalid="ignore"):
        conflict = (np.nansum(np.log(chances), axis=1) - explanation.log_probability) / np.log(2)
    alone[impossible] = conflict[impossible] = np.nan
    errors = {}
    if len(impossible):
        job.progress("Looking for findings that clash")
        for case, clash in zip(impossible.tolist(), clashes(network, findings.take(impossible), job)):
            errors[case] = _impossible(subject, case, np.flatnonzero(clash))
    return Study(subject, explanation, alone, conflict.round(12) + 0.0, errors)


def _impossible(subject: Subject, case: int, columns: np.ndarray) -> str:
    """By the variables' names, which is how `evidence` and most tables have them."""
    network, findings = subject.network, subject.findings
    named = [
        f"{network.names[variable]} = {subject.state_names(variable)[state]}"
        for variable, state in zip(findings.variables[columns], findings.states[case, columns])
    ]
    under = " under the interventions" * bool(subject.model.interventions)
    if len(named) == 1:
        return f"The finding {named[0]} is impossible in this network{under}. Change or remove it."
    return f"These findings are impossible together{under}: {', '.join(named)}. Change or remove one of them."


@pipeline.stage
def case_study(focus: Subject, alpha: float | None, job: Job) -> Study:
    studied = study(focus, alpha, job)
    if studied.errors and focus.row is None:
        raise WhyboardError(studied.errors[0])
    return studied


@pipeline.stage
def file_study(model: Model, case_file: CaseFile | None, alpha: float | None, job: Job) -> Study | None:
    return study(Subject(model, model.network, case_file.findings), alpha, job) if case_file else None


@pipeline.stage
def case_state(case_study: Study, chosen_state: int | None) -> int:
    """The target's state to speak of: by default the likeliest."""
    likeliest = np.argmax(np.nan_to_num(case_study.posterior(case_study.target)[0]).round(12))
    return int(likeliest) if chosen_state is None else chosen_state


@pipeline.stage
def file_state(model: Model, chosen_state: int | None, job: Job) -> int:
    """One state must serve all cases: by default the rarer of two, or else the likeliest beforehand."""
    if chosen_state is not None:
        return chosen_state
    prior = posteriors(model.network, Findings.of({}), [model.target], job).posteriors[0].round(12)
    return int(prior.argmin() if len(prior) == 2 else prior.argmax())


@pipeline.stage
def remarks(case_study: Study, job: Job) -> Remarks:
    if case_study.errors:
        return Remarks([], {})
    network, variables = case_study.subject.network, case_study.subject.findings.variables.tolist()
    column = {variable: place for place, variable in enumerate(variables)}
    screens = network.structure.screens(case_study.target, mask_of(variables))
    return Remarks(
        backups(network, case_study.explanation, case_study.alone[0], job),
        {column[finding]: [column[other] for other in by] for finding, by in screens.items()},
    )


def unknowns(subject: Subject) -> tuple[Network, int, list[int], dict[int, int]]:
    """The network, the target, the variables that could still be observed, and the findings."""
    model, given = subject.model, subject.given
    others = set(range(len(model.network))) - {*given, *model.interventions, model.target}
    return subject.network, model.target, list(others), given


@pipeline.stage
def outlook(case_study: Study, job: Job) -> Joints | None:
    """Every unobserved variable jointly with the target, given the findings; None past the limit of work."""
    if case_study.errors:
        return None
    job.progress("Weighing what to observe next")
    try:
        return joints(*unknowns(case_study.subject), job)
    except TooLarge:
        return None


@pipeline.stage
def quick_outlook(case_study: Study, results: Results, job: Job) -> Joints | None:
    """None where waiting for `outlook` would hold up a view."""
    return None if is_costly(*unknowns(case_study.subject)) else results.get("outlook", job)
