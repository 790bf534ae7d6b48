"""What is known beforehand, as masks over ordered pairs of variables."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Knowledge:
    tier: np.ndarray  # -1 for none
    time: np.ndarray  # the wave at which a variable takes its value
    closed: np.ndarray  # per variable: its tier has no edges within
    forbidden: np.ndarray  # [cause, effect]
    required: np.ndarray

    @classmethod
    def none(cls, time: np.ndarray) -> "Knowledge":
        nothing = np.zeros((len(time), len(time)), bool)
        return cls(np.full(len(time), -1), time, np.zeros(len(time), bool), nothing, nothing)

    def only(self, variables: np.ndarray) -> "Knowledge":
        block = np.ix_(variables, variables)
        rest = self.closed[variables], self.forbidden[block], self.required[block]
        return Knowledge(self.tier[variables], self.time[variables], *rest)

    def later(self) -> np.ndarray:
        """[a, b]: a comes after b."""
        return (np.greater.outer(self.tier, self.tier) & (self.tier >= 0)) | np.greater.outer(
            self.time, self.time
        )

    def searchable(self) -> np.ndarray:
        """The edges that a search may use. Those within a closed tier are among them, and become associations."""
        return ~(self.forbidden | self.later() | np.eye(len(self.tier), dtype=bool))

    def associated(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Whether pairs lie within one closed tier."""
        return self.closed[a] & (self.tier[a] == self.tier[b])


def descendants(edges: np.ndarray) -> np.ndarray:
    """[a, b]: a directed path leads from a to b. The diagonal is true on cycles only."""
    reach = edges.copy()
    for middle in np.flatnonzero(edges.any(axis=0) & edges.any(axis=1)):
        reach[reach[:, middle]] |= reach[middle]
    return reach


def causes_first(reach: np.ndarray) -> np.ndarray:
    """An order of the variables of an acyclic graph, from its `descendants`."""
    return np.argsort(reach.sum(axis=0), kind="stable")
