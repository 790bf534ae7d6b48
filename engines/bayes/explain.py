"""The explanation of a target's posterior, for each of many cases."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from whyboard.engines.bayes.inference import answer, gathered, in_blocks, posteriors
from whyboard.engines.bayes.network import Findings, Network
from whyboard.engines.bayes.roles import ABSENT, ALPHAS, deeper_levels, first_level
from whyboard.engines.bayes.schedule import Schedule
from whyboard.engines.bayes.structure import Structure, mask_of, members
from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Job

MOST_BYTES = 2_000_000_000

_priors: WeakKeyDictionary[Network, dict[int, np.ndarray]] = WeakKeyDictionary()


class Queries(NamedTuple):
    """The target, and the variables that could be intermediates."""

    mask: int
    variables: np.ndarray  # ascending
    slots: np.ndarray  # where each one's states begin
    target: int

    def states(self, variable: int) -> slice:
        place = np.searchsorted(self.variables, variable)
        return slice(int(self.slots[place]), int(self.slots[place + 1]))


@dataclass(frozen=True, eq=False)
class Explanation:
    """Cases with impossible findings have NaN and ABSENT throughout, as do the cells without a finding."""

    findings: Findings
    queries: Queries
    prior: np.ndarray  # the queries' states
    posterior: np.ndarray  # case, the queries' states
    log_probability: np.ndarray  # case
    summary: np.ndarray  # case, then: the impact of all findings, alpha, the threshold
    without: np.ndarray  # case, finding, the target's states
    impact: np.ndarray  # case, finding
    role: np.ndarray
    significant: np.ndarray
    carries: np.ndarray  # case, query, finding: the query lies on an open path from this significant finding
    deeper_role: (
        np.ndarray
    )  # case, query, finding; ABSENT unless it is an intermediate that the finding reaches
    deeper_impact: np.ndarray


def explain(network: Network, target: int, findings: Findings, alpha: float | None, job: Job) -> Explanation:
    seen = findings.states >= 0
    always, ever = (mask_of(findings.variables[kept].tolist()) for kept in (seen.all(0), seen.any(0)))
    queries = _queries(network.structure, target, always, ever)
    if seen.size * (8 * len(network.states[target]) + 10 * len(queries.variables)) > MOST_BYTES:
        raise WhyboardError(
            f"Explaining {len(findings):,} cases at once would need more than the limit of "
            f"{MOST_BYTES / 1e9:.0f} GB. Take fewer with `rows`, or split the file."
        )
    known = _priors.setdefault(network, {})
    if queries.mask not in known:
        known[queries.mask] = posteriors(network, Findings.of({}), queries.variables, job).posteriors[0]
    prior, alphas = known[queries.mask], np.array(ALPHAS if alpha is None else [float(alpha)])
    parts = in_blocks(
        _block, network, findings, queries.mask, target, job, "Explaining cases", queries, prior, alphas
    )
    return Explanation(findings, queries, prior, *gathered(parts))


@lru_cache(maxsize=256)
def _queries(structure: Structure, target: int, always: int, ever: int) -> Queries:
    # An open path never leaves the ancestors of its ends and of the findings.
    mask = structure.blanket(target) & structure.ancestors(ever | 1 << target) & ~always if ever else 0
    variables = members(mask | 1 << target)
    slots = [0, *accumulate(structure.sizes[variable] for variable in variables)]
    return Queries(mask | 1 << target, np.array(variables, np.int64), np.array(slots, np.int64), target)


def _block(
    block: tuple[Schedule, Findings],
    network: Network,
    queries: Queries,
    prior: np.ndarray,
    alphas: np.ndarray,
    job: Job | None = None,
) -> tuple[np.ndarray, ...]:
    schedule, findings = block
    cases, shape, own = findings.widened(len(network)), findings.states.shape, queries.states(queries.target)
    beliefs, log_probability = answer(schedule, network, cases, job)
    lanes, summary = schedule.lane_of[findings.variables], np.full((len(cases), 3), np.nan)
    level_1 = np.full(shape, np.nan), np.full(shape, ABSENT, np.int8), np.zeros(shape, bool)
    first_level(beliefs, lanes, findings.states >= 0, prior, own.start, own.stop, alphas, *level_1, summary)
    deep = len(cases), len(queries.variables), shape[1]
    deeper = np.zeros(deep, bool), np.full(deep, ABSENT, np.int8), np.zeros(deep)
    where = (
        network.structure.links,
        cases,
        findings.variables,
        queries.target,
        queries.variables,
        queries.slots,
    )
    deeper_levels(*where, beliefs, lanes, prior, level_1[2], *deeper)
    return beliefs[:, 0].copy(), log_probability, summary, beliefs[:, lanes, own], *level_1, *deeper
