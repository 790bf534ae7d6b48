"""Scoring a found graph against a known one."""

from collections.abc import Hashable, Set
from dataclasses import dataclass


@dataclass(frozen=True)
class GraphScore:
    correct: int
    extra: int
    missed: int

    @property
    def precision(self) -> float:
        return _ratio(self.correct, self.correct + self.extra)

    @property
    def recall(self) -> float:
        return _ratio(self.correct, self.correct + self.missed)

    @property
    def f1(self) -> float:
        return _ratio(2 * self.correct, 2 * self.correct + self.extra + self.missed)


def score_edges(found: Set[Hashable], known: Set[Hashable]) -> GraphScore:
    return GraphScore(len(found & known), len(found - known), len(known - found))


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else float("nan")
