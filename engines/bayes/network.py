"""A discrete Bayesian network, and findings on it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from whyboard.engines.bayes.structure import Structure

UNOBSERVED = -1


@dataclass(frozen=True, eq=False)
class Network:
    names: tuple[str, ...]
    states: tuple[tuple[str, ...], ...]
    parents: tuple[tuple[int, ...], ...]
    tables: tuple[np.ndarray, ...]  # one axis for each parent, and the last for the variable itself
    labels: Mapping[str, str] = field(default_factory=dict)  # longer names, where the author gave them
    notes: tuple[str, ...] = ()  # what reading or learning it changed or left out

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.parents, tuple(map(len, self.states)))

    @cached_property
    def entries(self) -> np.ndarray:
        """All tables end to end."""
        return np.concatenate([table.ravel() for table in self.tables], dtype=float)

    @cached_property
    def smallest_entry(self) -> float:
        return float(self.entries[self.entries > 0].min())

    def title(self, variable: int) -> str:
        return self.labels.get(self.names[variable], self.names[variable])

    def intervened(self, settings: Mapping[int, int]) -> "Network":
        """Under do(variable = state): the variable is cut from its causes, and is a constant to its effects."""
        if not settings:
            return self
        parents, tables = [], []
        for variable, (own, table) in enumerate(zip(self.parents, self.tables)):
            if variable in settings:
                parents.append(())
                tables.append(np.eye(table.shape[-1])[settings[variable]])
            else:
                parents.append(tuple(parent for parent in own if parent not in settings))  # type: ignore[arg-type]
                tables.append(table[tuple(settings.get(parent, slice(None)) for parent in own)])
        return replace(self, parents=tuple(parents), tables=tuple(tables))

    def with_reports(self, likelihoods: Mapping[int, np.ndarray]) -> "Network":
        """A soft finding is a hard one on a new child, whose first state has those likelihoods (Pearl 1988)."""
        if not likelihoods:
            return self
        scaled = [likelihood / likelihood.max() for likelihood in likelihoods.values()]
        return replace(
            self,
            names=(*self.names, *(self.names[variable] for variable in likelihoods)),
            states=(*self.states, *[("reported", "not reported")] * len(scaled)),
            parents=(*self.parents, *((variable,) for variable in likelihoods)),
            tables=(*self.tables, *(np.column_stack([each, 1 - each]) for each in scaled)),
        )


@dataclass(frozen=True, eq=False)
class Findings:
    variables: np.ndarray  # ascending
    states: np.ndarray  # int16, cases x variables; UNOBSERVED where a case has no finding

    def __len__(self) -> int:
        return len(self.states)

    @classmethod
    def of(cls, states: Mapping[int, int]) -> "Findings":
        """One case."""
        variables = sorted(states)
        return cls(np.array(variables, np.int64), np.array([[states[v] for v in variables]], np.int16))

    def take(self, rows: np.ndarray | slice) -> "Findings":
        return Findings(self.variables, self.states[rows])

    def widened(self, count: int) -> np.ndarray:
        """With a column for each of the network's variables."""
        wide = np.full((len(self), count), UNOBSERVED, np.int16)
        wide[:, self.variables] = self.states
        return wide
