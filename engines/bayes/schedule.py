"""The cheapest plans that answer a question within the limits of memory.

One plan usually serves all cases, queries and left-out findings. Where that costs too much, the work is sliced:
by pattern of missing findings, by left-out finding, by query, and last by the states of unobserved variables.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import inf
from typing import NamedTuple

import numpy as np

from whyboard.engines.bayes.contraction import Program
from whyboard.engines.bayes.network import Findings
from whyboard.engines.bayes.plan import MOST_WORK, Plan, Question
from whyboard.engines.bayes.structure import Structure, mask_of, members
from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Job

MOST_MEMORY = 30_000_000  # numbers of 8 bytes, for one pass
PLANNING_WORK = 100_000  # for each table, in the units of `Plan.work`
MOST_PLANNING = 2e10  # spent on looking for a cheaper way
MOST_ATTEMPTS = 8


class TooLarge(WhyboardError):
    """Exact inference would take more than the stated limit of work."""


class Pass(NamedTuple):
    program: Program
    lanes: np.ndarray  # where its left-out findings, and its queries' states, go in the answer
    slots: np.ndarray
    sliced: list[int]  # unobserved variables whose states it goes through one by one


@dataclass(frozen=True, eq=False)
class Schedule:
    """The first pass covers all findings, and so gives their probability."""

    passes: list[Pass]
    lane_of: np.ndarray  # for each variable, the lane that leaves it out; 0 where that changes nothing
    shape: tuple[int, int]  # lanes, and the queries' states
    work: float  # for one case


@dataclass(frozen=True, eq=False)
class Choice:
    structure: Structure
    question: Question
    plans: list[tuple[Plan, list[int]]]  # each with the variables that it slices
    work: float

    @cached_property
    def schedule(self) -> Schedule:
        if self.work > MOST_WORK:
            raise TooLarge(
                f"Exact inference needs more than the limit of {MOST_WORK:,.0f} operations a case here, since "
                "the network is too densely connected. Use a sparser network, or fewer states."
            )
        lanes, queries = members(self.question.lanes), members(self.question.queries)
        lane_of = np.zeros(len(self.structure), np.int64)
        lane_of[lanes] = np.arange(1, len(lanes) + 1)
        owners = np.repeat(queries, [self.structure.sizes[query] for query in queries])
        passes = [
            Pass(plan.program, lane_of[plan.lanes], np.flatnonzero(np.isin(owners, plan.queries)), sliced)
            for plan, sliced in self.plans
        ]
        return Schedule(passes, lane_of, (1 + len(lanes), len(owners)), self.work)


def scheduled_groups(
    structure: Structure, findings: Findings, queries: int, explained: int | None, job: Job
) -> Iterator[tuple[np.ndarray, Schedule]]:
    """Rows of cases, and their schedule. Every finding that bears on the variable `explained` gets a lane."""
    seen, count = findings.states >= 0, len(findings)

    def choose(rows: np.ndarray) -> Choice:
        always, ever = (mask_of(findings.variables[kept].tolist()) for kept in (rows.all(0), rows.any(0)))
        # The number of cases is rounded, so that the choice is remembered for similar batches.
        return _chosen(structure, queries, always, ever, explained, 16 ** (len(rows).bit_length() // 4))

    together, planning = choose(seen), PLANNING_WORK * len(structure)
    if count > 1 and together.work * count > 2 * planning and not (seen == seen[0]).all():
        pattern = np.unique(np.packbits(seen, axis=1), axis=0, return_inverse=True)[1].ravel()
        groups = np.split(np.argsort(pattern, kind="stable"), np.cumsum(np.bincount(pattern))[:-1])
        saving = together.work * count - planning * len(groups)
        if together.work > MOST_WORK or (saving > 0 and saving > count * choose(seen[groups[-1]]).work):
            for done, rows in enumerate(groups):
                job.progress("Planning for each set of findings", done / len(groups))
                yield rows, choose(seen[rows]).schedule
            return
    yield np.arange(count), together.schedule


@lru_cache(maxsize=256)
def _chosen(
    structure: Structure, queries: int, always: int, ever: int, explained: int | None, cases: int
) -> Choice:
    """Only ancestors matter, and only findings that the others do not screen off need a lane."""
    tables = structure.ancestors(queries | ever)
    lanes = 0 if explained is None else structure.spread(1 << explained, tables, always) & ever
    question = Question(queries & ~always, tables, always & ~lanes, ever & ~always | lanes, lanes)
    # A query that these cases observe is not computed, but keeps its place in the answer.
    return replace(_cheapest(structure, question, always, cases), question=question._replace(queries=queries))


def _cheapest(structure: Structure, question: Question, always: int, cases: int) -> Choice:
    """All at once, unless one plan for each left-out finding, or else for each query, does better."""
    whole = _within_memory(structure, question)
    parts = members(question.lanes & always) or members(question.queries)
    planning = PLANNING_WORK * question.tables.bit_count() * (len(parts) + 1)
    budget = min(whole.work - planning / cases, MOST_WORK)
    if len(parts) < 2 or budget <= 0 or (planning > MOST_PLANNING and whole.work > MOST_WORK):
        return whole
    if question.lanes & always:
        first = question._replace(fixed=question.fixed | question.lanes & always)
        first = first._replace(weighed=first.weighed & ~always, lanes=first.lanes & ~always)
        others = (
            first._replace(fixed=first.fixed & ~lane, weighed=first.weighed | lane, lanes=lane)
            for lane in (1 << part for part in parts)
        )
    else:
        observed = question.fixed | question.weighed
        first = question._replace(queries=0, tables=question.tables & structure.ancestors(observed))
        first = first._replace(lanes=0)
        others = (question._replace(queries=1 << part) for part in parts)
    choices = [_cheapest(structure, first, always, cases)]
    work = choices[0].work
    for other in others:
        if work >= budget:
            return whole
        choices.append(_within_memory(structure, _narrowed(structure, other)))
        work += choices[-1].work
    return (
        Choice(structure, question, [p for each in choices for p in each.plans], work)
        if work < budget
        else whole
    )


def _narrowed(structure: Structure, question: Question) -> Question:
    """Without the tables that bear only on the probability of the findings."""
    queries, _, fixed, weighed, lanes = question
    tables = structure.ancestors(queries | fixed | weighed)
    free = structure.spread(queries, tables, fixed) & ~fixed
    tables = mask_of(variable for variable in members(tables) if structure.families[variable] & free)
    return Question(queries, tables, fixed, weighed & free, lanes & free)


def _within_memory(structure: Structure, question: Question) -> Choice:
    """One plan, with the unobserved variables of its largest tensors sliced out until it fits."""
    plan, sliced, rounds = _best_plan(structure, question), [], 1
    while plan.memory > MOST_MEMORY and plan.work * rounds <= MOST_WORK:
        burden: Counter[int] = Counter()
        for tensor in plan.tensors:
            for variable in members(tensor.scope & ~question.queries & ~question.weighed):
                burden[variable] += tensor.entries * (1 + len(tensor.lanes)) * (structure.sizes[variable] > 1)
        if not +burden:
            break
        sliced.append(burden.most_common(1)[0][0])
        rounds *= structure.sizes[sliced[-1]]
        plan = _best_plan(structure, question._replace(fixed=question.fixed | mask_of(sliced)))
    return Choice(
        structure, question, [(plan, sliced)], plan.work * rounds if plan.memory <= MOST_MEMORY else inf
    )


def _best_plan(structure: Structure, question: Question) -> Plan:
    """Greedy orders differ severalfold, so others are tried while that costs little beside the work."""
    best, planning = Plan(structure, question), PLANNING_WORK * question.tables.bit_count()
    for attempt in range(1, MOST_ATTEMPTS):
        if not 4 * attempt * planning < best.work < inf:
            break
        best = min(best, Plan(structure, question, attempt), key=lambda plan: plan.work)
    return best
