"""An explanation in short, plain sentences."""

from collections.abc import Mapping

import numpy as np

from whyboard.engines.bayes import roles
from whyboard.engines.bayes.roles import distance
from whyboard.specs.bayes.studies import Remarks, Study
from whyboard.specs.wording import count, digits, series

# By role. The paper's readers found "partially" unclear.
ROLE_WORDS = (
    "no effect",
    "supports, decisively",
    "supports",
    "works against",
    "mostly supports",
    "mostly works against",
)
SUPPORTING = (roles.DOMINANT, roles.CONSISTENT, roles.MIXED_CONSISTENT)
GROUPS = {
    "Supporting this change": (roles.DOMINANT, roles.CONSISTENT),
    "Working against it": (roles.CONFLICTING,),
    "Mostly supporting it": (roles.MIXED_CONSISTENT,),
    "Mostly against it": (roles.MIXED_CONFLICTING,),
}
SIDES = {
    "Supporting this change": SUPPORTING,
    "Working against it": (roles.CONFLICTING, roles.MIXED_CONFLICTING),
}
TOO_DENSE = "The network is too densely connected to weigh what to observe next."
SURPRISING = 1.0  # bits of conflict


def chance(probability: float) -> str:
    """With enough digits to tell it from both 0 and 1."""
    if not np.isfinite(probability):
        return "–"
    rest = min(probability, 1 - probability)
    if probability == 0 or 1 - probability < roles.NOISE:
        return f"{probability:.0%}"
    if rest < 1e-6:
        return "<0.0001%" if probability < 0.5 else ">99.9999%"
    return f"{probability:.{max(int(-np.floor(np.log10(rest))) - 1, 1)}%}"


def event(study: Study, variable: int, state: int) -> str:
    network = study.subject.network
    return f"{network.title(variable)} = {network.states[variable][state]}"


def change(prior: float, posterior: float) -> str:
    """Relative to the prior, as in the paper."""
    if abs(posterior - prior) <= 1e-9 * prior:
        return "the same as for an average case"
    ratio, average = posterior / prior, f"the {chance(prior)} of an average case"
    if ratio >= 2:
        return f"{digits(ratio)} times {average}"
    if ratio < 0.01 or abs(ratio - 1) < 0.005:
        return f"{'far' if ratio < 0.01 else 'just'} {'above' if ratio > 1 else 'below'} {average}"
    return f"{abs(ratio - 1):.0%} {'above' if ratio > 1 else 'below'} {average}"


def prediction(study: Study, state: int) -> str:
    if study.errors:
        return study.errors[0]
    target, number = study.target, len(study.subject.findings.variables)
    prior, posterior = study.prior(target)[state], study.posterior(target)[0, state]
    claim = f"the probability of {event(study, target, state)} is {chance(posterior)}"
    acted = len(study.subject.model.interventions)
    under = f" and {count(acted, 'intervention')}" * bool(acted)
    if not number:
        return f"With no findings{under}, {claim}."
    treated = " under the same" * bool(acted) + (" intervention" + "s" * (acted > 1)) * bool(acted)
    return f"Given {count(number, 'finding')}{under}, {claim}: {change(prior, posterior)}{treated}."


def strongest_first(study: Study) -> list[int]:
    return np.argsort(-study.explanation.impact[0].round(12), kind="stable").tolist()


def significant_findings(study: Study) -> list[int]:
    return [column for column in strongest_first(study) if study.explanation.significant[0, column]]


def first_level(
    study: Study, state: int, most: int = 4, grouping: Mapping[str, tuple[int, ...]] = GROUPS
) -> list[str]:
    explained, significant = study.explanation, significant_findings(study)
    if not significant:
        return ["No single finding makes a significant difference."] * bool(explained.role.size)

    def sized(column: int) -> str:
        decisive = "decisive; " * bool(explained.role[0, column] == roles.DOMINANT)
        return f"{study.subject.finding(column)} ({decisive}{chance(explained.without[0, column, state])} without it)"

    if explained.summary[0, 0] == 0:
        return [f"These findings cancel each other out: {series(map(sized, significant), 4)}."]
    groups = {
        words: [c for c in significant if explained.role[0, c] in kinds] for words, kinds in grouping.items()
    }
    return [f"{words}: {series(map(sized, columns), most)}." for words, columns in groups.items() if columns]


def threshold(study: Study, fixed: bool) -> str:
    explained = study.explanation
    (_, alpha, level), passed, number = (
        explained.summary[0],
        explained.significant.sum(),
        explained.role.shape[1],
    )
    which = "the one you set" if fixed else "the largest that lets half of them pass"
    if not fixed and 2 * passed < number:
        which = "the smallest on the list, since none lets half of them pass"
    return (
        f"{passed:,} of {count(number, 'finding')} reach{'es' * bool(passed == 1)} the threshold of "
        f"{digits(level)} in impact. Alpha is {alpha:g}, {which}."
    )


def warnings(study: Study, remarks: Remarks) -> list[str]:
    lines = [
        f"{series(map(study.subject.finding, group))} back each other up: leaving out any one changes little, "
        f"but leaving out {'both' if len(group) == 2 else 'all'} has an impact of {digits(impact)}."
        for group, impact in remarks.backups[:3]
    ]
    if (bits := study.conflict[0]) >= SURPRISING:
        lines.append(
            f"These findings are surprising together: {digits(2 ** min(bits, 1000))} times rarer than if they "
            "were independent. Check them for a slip, or the case may be one that the network does not cover."
        )
    return lines


def screened(study: Study, remarks: Remarks) -> list[str]:
    alike: dict[tuple[int, ...], list[int]] = {}
    for column, by in remarks.screens.items():
        alike.setdefault(tuple(by), []).append(column)
    lines, target = [], study.subject.network.title(study.target)
    for screen, columns in sorted(alike.items(), key=lambda each: -len(each[1])):
        which, one = series(map(study.subject.finding, columns), 4), len(columns) == 1
        if screen:
            lines.append(
                f"{which} add{'s' * one} nothing, given {series(map(study.subject.finding, screen), 4)}."
            )
        else:
            lines.append(f"{which} {'has' if one else 'have'} no open path to {target}.")
    return lines


def intermediates(study: Study) -> list[tuple[int, int, int]]:
    """Each one's place among the queries, its variable and the state that rose most; the most changed first."""
    variables = study.explanation.queries.variables
    found = []
    for query in np.flatnonzero(study.explanation.carries[0].any(axis=1)).tolist():
        prior, posterior = study.prior(variables[query]), study.posterior(variables[query])[0]
        risen = int(np.argmax((posterior - prior).round(12)))
        found.append((-round(float(distance(prior, posterior)), 12), query, int(variables[query]), risen))
    return [each[1:] for each in sorted(found)]


def deeper_levels(study: Study, most: int) -> list[str]:
    lines, found = [], intermediates(study)
    for query, variable, state in found[:most]:
        prior, posterior = study.prior(variable)[state], study.posterior(variable)[0, state]
        now = f"now at {chance(posterior)}: {change(prior, posterior)}"
        line = f"It works through {event(study, variable, state)}, {now}."
        role = study.explanation.deeper_role[0, query]
        for words, kinds in GROUPS.items():
            if columns := [column for column in strongest_first(study) if role[column] in kinds]:
                line += f" {words}: {series(map(study.subject.finding, columns), 4)}."
        lines.append(line)
    return lines + [f"The table `intermediates` has {len(found) - most:,} more."] * (len(found) > most)
