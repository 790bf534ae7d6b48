"""Each variable jointly with the target: what a finding does alone, and what observing another would tell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from whyboard.engines.bayes.inference import posteriors
from whyboard.engines.bayes.network import Findings, Network
from whyboard.engines.bayes.plan import Plan, Question
from whyboard.engines.bayes.pruning import possible_states, restricted
from whyboard.engines.bayes.roles import NOISE, distance
from whyboard.engines.bayes.schedule import scheduled_groups
from whyboard.engines.bayes.structure import Structure, mask_of, members
from whyboard.engines.common.job import Job

PRUNING_WORK = 2e8  # below this, pruning and planning anew for each set of values would not pay


@dataclass(frozen=True, eq=False)
class Joints:
    variables: np.ndarray  # ascending
    starts: np.ndarray  # where each one's states begin
    joint: np.ndarray  # the variables' states end to end, by the target's states

    def marginal(self, variable: int) -> np.ndarray:
        place = np.searchsorted(self.variables, variable)
        return self.joint[self.starts[place] : self.starts[place + 1]].sum(axis=1)

    def information(self) -> np.ndarray:
        """Each variable's mutual information with the target, in bits."""
        if not len(self.variables):
            return np.empty(0)
        with np.errstate(divide="ignore", invalid="ignore"):
            lift = self._given_state() / self._target()
            terms = np.where(self.joint > 0, self.joint * np.log2(lift), 0.0).sum(axis=1)
        bits = np.add.reduceat(terms, self.starts[:-1])
        return np.where(bits < NOISE, 0.0, bits)

    def alone(self, findings: Findings) -> tuple[np.ndarray, np.ndarray]:
        """By case and finding: its impact if it were the only one, and its probability. NaN where unobserved."""
        if not len(self.variables):
            return np.empty(findings.states.shape), np.empty(findings.states.shape)
        places = np.where(findings.states >= 0, self.starts[:-1] + findings.states, -1)
        impacts, chances = distance(self._given_state(), self._target()), self.joint.sum(axis=1)
        return np.append(impacts, np.nan)[places], np.append(chances, np.nan)[places]

    def _target(self) -> np.ndarray:
        return self.joint[: self.starts[1]].sum(axis=0)

    def _given_state(self) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return self.joint / self.joint.sum(axis=1, keepdims=True)


class Trials(NamedTuple):
    """Some of the target's states, each as one more finding, on a network that suffices for them."""

    states: list[int]
    network: Network
    findings: Findings
    queries: list[int]
    kept: Sequence[np.ndarray]  # by variable, the states that this network has


def joints(
    network: Network, target: int, variables: Sequence[int], given: dict[int, int], job: Job
) -> Joints:
    """P(variable, target | given), by trying each of the target's states as one more finding."""
    variables, sizes = sorted(variables), network.structure.sizes
    starts = np.cumsum([0, *(sizes[variable] for variable in variables)])
    conditional, log_probability = np.zeros((sizes[target], starts[-1])), np.full(sizes[target], -np.inf)
    for trials in _trials(network, target, variables, given, job):
        slots = {variable: start + trials.kept[variable] for variable, start in zip(variables, starts)}
        asked = np.concatenate([np.empty(0, int), *map(slots.pop, trials.queries)])
        certain = np.concatenate([np.empty(0, int), *slots.values()])
        found = posteriors(trials.network, trials.findings, trials.queries, job)
        rows = np.array(trials.states)
        conditional[np.ix_(rows, asked)], log_probability[rows] = found
        conditional[np.ix_(rows, certain)] = 1
    weight = np.exp(log_probability - np.logaddexp.reduce(log_probability))
    return Joints(np.array(variables, np.int64), starts, np.nan_to_num(conditional).T * weight)


def joints_work(
    network: Network, target: int, variables: Sequence[int], given: dict[int, int], job: Job
) -> float:
    """The operations that `joints` would take."""
    return sum(
        len(rows) * schedule.work
        for trials in _trials(network, target, sorted(variables), given, job)
        for rows, schedule in scheduled_groups(
            trials.network.structure, trials.findings, mask_of(trials.queries), None, job
        )
    )


def is_costly(network: Network, target: int, variables: Sequence[int], given: dict[int, int]) -> bool:
    """Whether `joints` could take more than a moment. Unlike `joints_work`, this makes just one plan."""
    work = _plain_work(network.structure, mask_of(variables), mask_of([*given, target]))
    return len(network.states[target]) * work >= PRUNING_WORK


def _trials(
    network: Network, target: int, variables: list[int], given: dict[int, int], job: Job
) -> Iterator[Trials]:
    """Where the work is great, each trial leaves out the states that it rules out. Alike ones share a plan."""
    structure, states = network.structure, list(range(len(network.states[target])))
    if not given or not is_costly(network, target, variables, given):
        kept = [np.arange(size) for size in structure.sizes]
        yield Trials(states, network, _each_state(given, target, states), variables, kept)
        return
    alike: dict[bytes, tuple[list[int], list[np.ndarray]]] = {}
    for state in states:
        job.check()
        if possible := possible_states(network, given | {target: state}):
            possible[target] = np.array(states)
            key = b"|".join(some.tobytes() for some in possible)
            alike.setdefault(key, ([], possible))[0].append(state)
    above = members(structure.ancestors(mask_of([*given, target])))
    for some, kept in alike.values():
        # Their tables still weigh their parents, though their arcs towards the findings are gone.
        settled = {variable: 0 for variable in above if len(kept[variable]) == 1}
        queries = [variable for variable in variables if len(kept[variable]) > 1]
        yield Trials(some, restricted(network, kept), _each_state(settled, target, some), queries, kept)


@lru_cache(maxsize=256)
def _plain_work(structure: Structure, queries: int, observed: int) -> float:
    return Plan(structure, Question(queries, structure.ancestors(queries | observed), observed, 0, 0)).work


def _each_state(given: dict[int, int], target: int, states: list[int]) -> Findings:
    trials = Findings.of(given | {target: 0}).take(np.zeros(len(states), int))
    trials.states[:, np.searchsorted(trials.variables, target)] = states
    return trials
