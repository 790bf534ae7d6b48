"""The headline, and the findings in words. Those of a table of cases say nothing of any one row."""

from collections import Counter

import numpy as np

from whyboard.engines.bayes.inference import posteriors
from whyboard.engines.bayes.network import Findings
from whyboard.engines.bayes.outlook import joints_work
from whyboard.engines.bayes.schedule import TooLarge
from whyboard.engines.common.job import Job
from whyboard.specs.bayes import wording
from whyboard.specs.bayes.cases import CaseFile
from whyboard.specs.bayes.inputs import Model
from whyboard.specs.bayes.studies import Study, tables_cover_file, unknowns
from whyboard.specs.bayes.tables import pipeline
from whyboard.specs.bayes.wording import chance, event
from whyboard.specs.stages import Results
from whyboard.specs.wording import count, digits, percent, series

MOST_WORK_UNASKED = 1e9  # about a second


@pipeline.stage
def headline(results: Results, job: Job) -> str:
    if tables_cover_file(results.values):
        return results.get("file_headline", job)
    return wording.prediction(results.get("case_study", job), results.get("case_state", job))


@pipeline.stage
def file_headline(file_study: Study, file_state: int) -> str:
    target, cases = file_study.target, count(len(file_study.conflict), "case")
    chances = file_study.posterior(target)[:, file_state]
    if np.isnan(chances).all():
        return f"The findings are impossible in each of {cases}."
    prior = file_study.prior(target)[file_state]
    if file_study.errors:
        cases = f"the {len(chances) - len(file_study.errors):,} possible of {cases}"
    return (
        f"Across {cases}, the probability of {event(file_study, target, file_state)} averages "
        f"{chance(np.nanmean(chances))}; the findings raise it above its prior of {chance(prior)} in "
        f"{np.count_nonzero(chances > prior + 1e-12):,} of them."
    )


@pipeline.stage
def text(headline: str, model: Model, case_file: CaseFile | None, results: Results, job: Job) -> list[str]:
    if case_file and tables_cover_file(results.values):
        state = results.get("file_state", job)
        lines = _about_file(results.get("file_study", job), case_file) + case_file.notes
    else:
        state = results.get("case_state", job)
        lines = _about_case(results, job)
        if case_file:
            lines.append(
                f"Since `evidence` is set, it is what the text and the tables explain. The "
                f"{count(len(case_file.table), 'row')} of `cases` are only in the table `cases`; "
                "empty `evidence` to explain them all."
            )
            lines += case_file.notes
    return [headline, *lines, *_about_interventions(model, state, job), *model.original.notes]


def _about_case(results: Results, job: Job) -> list[str]:
    study, remarks = results.get("case_study", job), results.get("remarks", job)
    lines = wording.first_level(study, results.get("case_state", job))
    lines += (
        wording.warnings(study, remarks) + wording.screened(study, remarks) + wording.deeper_levels(study, 5)
    )
    if len(study.subject.findings.variables):
        lines.append(wording.threshold(study, results.values["alpha"] is not None))
    try:
        if joints_work(*unknowns(study.subject), job) > MOST_WORK_UNASKED:
            return [*lines, "What to observe next takes a while to work out here; ask for the table `next`."]
    except TooLarge:
        return [*lines, wording.TOO_DENSE]
    best, labels = results.get("next_observations", job).head(3), study.subject.network.labels
    if named := [f"{labels.get(v, v)} ({digits(bits)} bits)" for v, bits in best.to_numpy() if bits > 0]:
        lines.append(f"Most informative to observe next: {series(named)}.")
    return lines


def _about_file(study: Study, case_file: CaseFile) -> list[str]:
    explained, network, lines = study.explanation, study.subject.network, []
    possible = explained.log_probability > -np.inf
    impact = np.nan_to_num(explained.impact).round(12)
    if leaders := Counter(
        np.sort(row.argmax(axis=1)).tolist() if len(row := impact[impact.any(axis=1)]) else []
    ):
        often = [
            f"{network.title(explained.findings.variables[c])} in {count(n, 'case')}"
            for c, n in leaders.most_common(3)
        ]
        lines.append(f"The strongest finding is most often {series(often)}.")
    if (known := possible & (case_file.outcomes >= 0)).any():
        right = study.posterior(study.target)[known].round(12).argmax(axis=1) == case_file.outcomes[known]
        commonest = np.bincount(case_file.outcomes[known]).max() / known.sum()
        lines.append(
            f"The likeliest state is the true outcome in {percent(right.mean())} of {count(known.sum(), 'case')}; "
            f"always naming the commonest outcome would be right in {percent(commonest)}."
        )
    if study.errors:
        lines.append(
            f"Not explained, since their findings are impossible together: {count(len(study.errors), 'case')}. "
            "The column `error` names the findings that clash."
        )
    if surprising := np.count_nonzero(study.conflict >= wording.SURPRISING):
        lines.append(
            f"The findings are surprising together in {count(int(surprising), 'case')}; "
            "see `conflict` in the table `summary`."
        )
    if few := np.count_nonzero(2 * explained.significant.sum(axis=1) < (explained.role >= 0).sum(axis=1)):
        lines.append(
            f"Fewer than half of the findings are significant in {count(int(few), 'case')}, at the last alpha tried."
        )
    return lines


def _about_interventions(model: Model, state: int, job: Job) -> list[str]:
    if not model.interventions:
        return []
    original = model.original
    before, after = (
        chance(posteriors(network, Findings.of({}), [model.target], job).posteriors[0, state])
        for network in (original, model.network)
    )
    settings = series(
        f"{original.title(v)} to {original.states[v][s]}" for v, s in model.interventions.items()
    )
    return [
        f"Setting {settings} takes the prior from {before} to {after}, and the findings are weighed against "
        "the latter. This reads the network's arcs as causes."
    ]
