"""Sets of findings that matter together: those that clash, and those that back each other up."""

from itertools import combinations

import numpy as np

from whyboard.engines.bayes.explain import Explanation
from whyboard.engines.bayes.inference import posteriors
from whyboard.engines.bayes.network import UNOBSERVED, Findings, Network
from whyboard.engines.bayes.roles import distance
from whyboard.engines.common.job import Job

# A finding hides if leaving it out has under this share of the impact that it has alone.
HIDDEN_SHARE = 0.25
# A group backs itself up if its impact is this many times the sum of its members', and worth a mention.
SYNERGY, LEAST_IMPACT = 2.0, 0.02
MOST_PAIRED, MOST_GROUPED = 8, 40


def clashes(network: Network, impossible: Findings, job: Job) -> np.ndarray:
    """By case and finding: a set that is impossible, and is no longer so when any one is left out.

    Findings are dropped in ever smaller runs, wherever the rest stay impossible.
    """
    states, length = impossible.states.copy(), len(network)
    while length > 1:
        length = -(-length // 2)
        run = impossible.variables // length
        for number in np.unique(run)[::-1]:
            rows = np.flatnonzero((states[:, run == number] >= 0).any(axis=1))
            if len(rows):
                trial = np.where(run == number, np.int16(UNOBSERVED), states[rows])
                still = (
                    posteriors(network, Findings(impossible.variables, trial), [], job).log_probability
                    == -np.inf
                )
                states[rows[still]] = trial[still]
    return states >= 0


def backups(
    network: Network, explained: Explanation, alone: np.ndarray, job: Job
) -> list[tuple[list[int], float]]:
    """For one case: groups of findings (as columns) that hide from leave-one-out, and their joint impact."""
    findings, target, impact = explained.findings, explained.queries.target, explained.impact[0]
    posterior = explained.posterior[0, explained.queries.states(target)]
    least = max(LEAST_IMPACT, explained.summary[0, 2])
    strongest_first = np.argsort(-alone.round(9), kind="stable")
    hidden = [int(c) for c in strongest_first if impact[c] < HIDDEN_SHARE * alone[c]][:MOST_GROUPED]

    def masked(groups: list[list[int]]) -> list[tuple[list[int], float]]:
        """Those of the groups that qualify, strongest first."""
        trials = findings.take(np.zeros(len(groups), int))
        for row, group in enumerate(groups):
            trials.states[row, group] = UNOBSERVED
        joint = distance(posteriors(network, trials, [target], job).posteriors, posterior)
        kept = [(g, float(j)) for g, j in zip(groups, joint) if j >= max(least, SYNERGY * impact[g].sum())]
        return sorted(kept, key=lambda each: -round(each[1], 9))

    if len(hidden) < 2:
        return []
    found = masked([list(pair) for pair in combinations(hidden[:MOST_PAIRED], 2)])
    rest = [column for column in hidden if not any(column in group for group, _ in found)]
    smallest, candidates = [], masked([rest]) if len(rest) > 1 else []
    while candidates:
        smallest, group = candidates[:1], candidates[0][0]
        candidates = masked([group[:n] + group[n + 1 :] for n in range(len(group))]) if len(group) > 2 else []
    return sorted(found + smallest, key=lambda each: -round(each[1], 9))
