"""A network's graph, and what follows from it alone. A set of variables is an integer, with one bit each."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np


def mask_of(variables: Iterable[int]) -> int:
    return sum(1 << int(variable) for variable in set(variables))


def members(mask: int) -> list[int]:
    found = []
    while mask:
        lowest = mask & -mask
        found.append(lowest.bit_length() - 1)
        mask ^= lowest
    return found


@dataclass(frozen=True)
class Structure:
    parents: tuple[tuple[int, ...], ...]
    sizes: tuple[int, ...]  # each variable's number of states

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.sizes]
        for child, parents in enumerate(self.parents):
            for parent in parents:
                children[parent].append(child)
        return children

    @cached_property
    def families(self) -> list[int]:
        return [mask_of((*parents, child)) for child, parents in enumerate(self.parents)]

    @cached_property
    def table_starts(self) -> list[int]:
        """Where each table begins when all are laid end to end."""
        entries = [prod(self.sizes[v] for v in members(family)) for family in self.families]
        return [0, *np.cumsum(entries).tolist()]

    @cached_property
    def links(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where each variable's neighbours begin, the neighbours, and 1 for those that are its children."""
        sides = list(zip(self.parents, self.children))
        starts = np.cumsum([0] + [len(up) + len(down) for up, down in sides], dtype=np.int64)
        neighbours = np.array([v for up, down in sides for v in (*up, *down)], np.int64)
        return (
            starts,
            neighbours,
            np.array([k for up, down in sides for k in [0] * len(up) + [1] * len(down)], np.int64),
        )

    def ancestors(self, variables: int) -> int:
        """These variables, and all that lie above them."""
        waiting = members(variables)
        while waiting:
            if new := self.families[waiting.pop()] & ~variables:
                variables |= new
                waiting += members(new)
        return variables

    def blanket(self, variable: int) -> int:
        blanket = self.families[variable]
        for child in self.children[variable]:
            blanket |= self.families[child]
        return blanket & ~(1 << variable)

    def spread(self, start: int, within: int, blocked: int) -> int:
        """What `start` reaches in the moral graph of the ancestral set `within`, up to and including `blocked`."""
        reached, waiting = start, members(start)
        while waiting:
            variable = waiting.pop()
            for owner in (variable, *self.children[variable]):
                if within >> owner & 1 and (new := self.families[owner] & ~reached):
                    reached |= new
                    waiting += members(new & ~blocked)
        return reached

    def screens(self, target: int, observed: int) -> dict[int, list[int]]:
        """For each finding that the others d-separate from the target, a minimal set of them that does so.

        The set is empty for a finding that is unrelated to the target. (Tian, Paz and Pearl 1998.)
        """
        goal = 1 << target
        connected = self.spread(goal, self.ancestors(observed | goal), observed)
        screens = {}
        for finding in members(observed & ~connected):
            within = self.ancestors(goal | 1 << finding)
            nearest = self.spread(goal, within, observed) & observed
            screens[finding] = members(self.spread(1 << finding, within, nearest) & nearest)
        return screens
