"""Each variable jointly with the target: what a finding does alone, and what observing another would tell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyboard.engines.bayes.inference import posteriors
from whyboard.engines.bayes.network import Findings, Network
from whyboard.engines.bayes.roles import NOISE, distance
from whyboard.engines.bayes.schedule import scheduled_groups
from whyboard.engines.bayes.structure import mask_of
from whyboard.engines.common.job import Job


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


def joints(
    network: Network, target: int, variables: Sequence[int], given: dict[int, int], job: Job
) -> Joints:
    """P(variable, target | given), by trying each of the target's states as one more finding."""
    variables = sorted(variables)
    conditional, log_probability = posteriors(network, _trials(network, target, given), variables, job)
    weight = np.exp(log_probability - np.logaddexp.reduce(log_probability))
    starts = np.cumsum([0, *(len(network.states[variable]) for variable in variables)])
    return Joints(np.array(variables, np.int64), starts, np.nan_to_num(conditional).T * weight)


def joints_work(
    network: Network, target: int, variables: Sequence[int], given: dict[int, int], job: Job
) -> float:
    """The operations that `joints` would take."""
    groups = scheduled_groups(
        network.structure, _trials(network, target, given), mask_of(variables), None, job
    )
    return sum(len(rows) * schedule.work for rows, schedule in groups)


def _trials(network: Network, target: int, given: dict[int, int]) -> Findings:
    size = len(network.states[target])
    trials = Findings.of(given | {target: 0}).take(np.zeros(size, int))
    trials.states[:, np.searchsorted(trials.variables, target)] = np.arange(size)
    return trials
