"""The result tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.bayes.outlook import Joints
from whyboard.engines.bayes.roles import ABSENT, ROLES
from whyboard.engines.common.job import Job
from whyboard.specs.bayes.cases import CaseFile
from whyboard.specs.bayes.inputs import Model
from whyboard.specs.bayes.studies import Study, pipeline, tables_cover_file
from whyboard.specs.stages import Results


def _named(names: Sequence[str], places: Any) -> Any:
    """Missing where a place is negative."""
    return pd.array(list(names), "str").take(np.asarray(places, np.int64), allow_fill=True)


def _covered(results: Results, job: Job, what: str = "study") -> Any:
    return results.get(f"file_{what}" if tables_cover_file(results.values) else f"case_{what}", job)


@pipeline.table("posterior", individual=True)
def posterior(results: Results, job: Job) -> pd.DataFrame:
    """The target comes first in each case."""
    study = _covered(results, job)
    explained, network = study.explanation, study.subject.network
    variables, sizes = explained.queries.variables, np.diff(explained.queries.slots)
    owners, states = np.repeat(variables, sizes), [state for v in variables for state in network.states[v]]
    order = np.argsort(owners != study.target, kind="stable")
    shown = np.repeat(explained.carries.any(axis=2) | (variables == study.target), sizes, axis=1)
    case, slot = np.nonzero(shown[:, order])
    slot = order[slot]
    return pd.DataFrame(
        {
            "case": case,
            "variable": _named(network.names, owners[slot]),
            "state": _named(states, slot),
            "prior": explained.prior[slot],
            "probability": explained.posterior[case, slot],
        }
    )


@pipeline.table("findings", individual=True)
def findings(results: Results, job: Job) -> pd.DataFrame:
    return findings_table(_covered(results, job), _covered(results, job, "state"))


def findings_table(study: Study, state: int) -> pd.DataFrame:
    """The strongest comes first in each case."""
    explained, subject = study.explanation, study.subject
    order = np.argsort(-explained.impact.round(12), axis=1, kind="stable")
    case, rank = np.nonzero(np.take_along_axis(explained.role, order, axis=1) != ABSENT)
    column = order[case, rank]
    names = [subject.state_names(variable) for variable in subject.findings.variables]
    starts = np.cumsum([0, *map(len, names)])
    return pd.DataFrame(
        {
            "case": case,
            "variable": _named(subject.network.names, subject.findings.variables[column]),
            "state": _named(
                [n for each in names for n in each], starts[column] + subject.findings.states[case, column]
            ),
            "impact": explained.impact[case, column],
            "alone": study.alone[case, column],
            "significant": explained.significant[case, column],
            "role": _named(ROLES, explained.role[case, column]),
            "without": explained.without[case, column, state],
        }
    )


@pipeline.table("intermediates", individual=True)
def intermediates(results: Results, job: Job) -> pd.DataFrame:
    study = _covered(results, job)
    explained, names = study.explanation, study.subject.network.names
    case, query, column = cells = np.nonzero(explained.deeper_role != ABSENT)
    return pd.DataFrame(
        {
            "case": case,
            "intermediate": _named(names, explained.queries.variables[query]),
            "variable": _named(names, explained.findings.variables[column]),
            "role": _named(ROLES, explained.deeper_role[cells]),
            "impact": explained.deeper_impact[cells],
        }
    )


@pipeline.table("next", when=lambda values: not tables_cover_file(values))
def next_observations(model: Model, outlook: Joints | None) -> pd.DataFrame:
    variables, bits = (
        (outlook.variables, outlook.information()) if outlook else (np.empty(0, int), np.empty(0))
    )
    order = np.argsort(-bits.round(12), kind="stable")
    return pd.DataFrame(
        {"variable": _named(model.network.names, variables[order]), "information": bits[order]}
    )


@pipeline.table("summary", individual=True)
def summary(results: Results, job: Job) -> pd.DataFrame:
    study = _covered(results, job)
    impact, alpha, threshold = study.explanation.summary.T
    columns = {"case": np.arange(len(impact)), "impact": impact, "alpha": alpha, "threshold": threshold}
    return pd.DataFrame(columns | {"error": _errors(study), "conflict": study.conflict})


def _errors(study: Study) -> Any:
    places = np.full(len(study.conflict), -1)
    places[list(study.errors)] = np.arange(len(study.errors))
    return _named(list(study.errors.values()), places)


@pipeline.table("cases", when=lambda values: values["cases"] is not None, individual=True)
def case_table(case_file: CaseFile | None, file_study: Study | None, file_state: int) -> pd.DataFrame:
    if not case_file or not file_study:
        return pd.DataFrame()
    explained, network, target = file_study.explanation, file_study.subject.network, file_study.target
    chances = file_study.posterior(target)
    # A first column of zeros stands for no finding at all.
    strongest = np.pad(np.nan_to_num(explained.impact).round(12), [(0, 0), (1, 0)]).argmax(axis=1) - 1
    likeliest = np.where(np.isnan(chances[:, 0]), -1, np.nan_to_num(chances).round(12).argmax(axis=1))
    own = {
        "probability": chances[:, file_state],
        "likeliest": _named(network.states[target], likeliest),
        "outcome": _named(network.states[target], case_file.outcomes),
        "strongest": _named([network.names[v] for v in case_file.findings.variables], strongest),
        "error": _errors(file_study),
    }
    carried = {
        f"{name} (given)" if name in {"case", *own} else name: case_file.table.text(name)
        for name in case_file.carried
    }
    return pd.DataFrame({"case": np.arange(len(chances))} | carried | own)
