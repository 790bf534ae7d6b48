"""Exact posteriors for many cases, in blocks that run in parallel."""

from collections.abc import Callable, Iterable
from itertools import product
from math import inf
from typing import Any, NamedTuple

import numpy as np

from whyboard.engines.bayes.contraction import execute
from whyboard.engines.bayes.network import Findings, Network
from whyboard.engines.bayes.schedule import Pass, Schedule, scheduled_groups
from whyboard.engines.bayes.structure import mask_of
from whyboard.engines.common.job import Job

BLOCK_WORK, BLOCK_ANSWERS = 1e8, 1e6


class Beliefs(NamedTuple):
    posteriors: np.ndarray  # case, then the queries' states end to end; NaN where the findings are impossible
    log_probability: np.ndarray  # of each case's findings


def posteriors(network: Network, findings: Findings, queries: Iterable[int], job: Job) -> Beliefs:
    """The queries come in ascending order, and must be unobserved."""
    parts = in_blocks(_all_findings, network, findings, mask_of(queries), None, job, "Computing posteriors")
    return Beliefs(*gathered(parts))


def _all_findings(block: tuple[Schedule, Findings], network: Network, job: Job | None = None) -> Beliefs:
    schedule, findings = block
    beliefs, log_probability = answer(schedule, network, findings.widened(len(network)), job)
    return Beliefs(beliefs[:, 0], log_probability)


def in_blocks(
    function: Callable[..., Any],
    network: Network,
    findings: Findings,
    queries: int,
    explained: int | None,
    job: Job,
    label: str,
    *shared: Any,
) -> list[tuple[np.ndarray, Any]]:
    """Rows, and `function((schedule, their findings), network, *shared)`, for blocks of cases.

    Every finding that bears on the variable `explained` gets a lane.
    """
    rows, blocks = [], []
    for group, schedule in scheduled_groups(network.structure, findings, queries, explained, job):
        answers = schedule.shape[0] * schedule.shape[1] + len(network)
        size = int(max(min(BLOCK_WORK / schedule.work, BLOCK_ANSWERS / answers), 1))
        for start in range(0, len(group), size):
            rows.append(group[start : start + size])
            blocks.append((schedule, findings.take(rows[-1])))
    if len(blocks) == 1:
        return [(rows[0], function(blocks[0], network, *shared, job))]
    return list(zip(rows, job.map(function, blocks, network, *shared, label=label)))


def gathered(parts: list[tuple[np.ndarray, Any]]) -> list[np.ndarray]:
    """The blocks' arrays joined, in the order of the cases."""
    if len(parts) == 1:
        return list(parts[0][1])
    order = np.argsort(np.concatenate([rows for rows, _ in parts]))
    return [np.concatenate(arrays)[order] for arrays in zip(*(arrays for _, arrays in parts))]


def answer(
    schedule: Schedule, network: Network, cases: np.ndarray, job: Job | None
) -> tuple[np.ndarray, np.ndarray]:
    """Posteriors by case, lane and state, and the log probability of each case."""
    first, *others = schedule.passes
    beliefs, weights = _run_pass(first, network, cases, job)
    if others or len(first.slots) < schedule.shape[1]:
        part, beliefs = beliefs, np.zeros((len(cases), *schedule.shape))
        new = np.ones(schedule.shape[1], bool)
        for done, each in enumerate(schedule.passes):
            if job:
                job.progress("Computing posteriors in slices", done / len(schedule.passes))
            part = _run_pass(each, network, cases, job)[0] if done else part
            # A finding that no pass leaves out for a query does not bear on it.
            beliefs[:, :, each.slots[new[each.slots]]] = part[:, :1, new[each.slots]]
            beliefs[:, each.lanes[:, None], each.slots] = part[:, 1:]
            new[each.slots] = False
    beliefs[weights[:, 0] == -inf] = np.nan
    return beliefs, weights[:, 0]


def _run_pass(
    one: Pass, network: Network, cases: np.ndarray, job: Job | None
) -> tuple[np.ndarray, np.ndarray]:
    if not one.sliced:
        return execute(one.program, network.entries, network.smallest_entry, cases)
    cases, beliefs, weights = cases.copy(), np.zeros(1), np.full(1, -inf)
    for states in product(*(range(network.structure.sizes[variable]) for variable in one.sliced)):
        if job:
            job.check()
        cases[:, one.sliced] = states
        part, weight = execute(one.program, network.entries, network.smallest_entry, cases)
        weights = np.logaddexp(weights, weight)
        share = np.exp(weight - np.where(weights == -inf, 0, weights))[..., None]
        beliefs = beliefs * (1 - share) + part * share
    return beliefs, weights
