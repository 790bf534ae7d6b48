"""Undo and redo, as snapshots of a spec's parameters."""

from typing import Any

from whyboard.specs.base import Spec


class History:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self.states: list[dict[str, Any]] = [spec.values()]
        self.index = 0

    def record(self) -> None:
        """Note the spec's present state, unless it is the one that `go` has just set."""
        if (state := self._spec.values()) != self.states[self.index]:
            # A new list, so that a mark taken earlier keeps its redo steps.
            self.states = [*self.states[: self.index + 1], state]
            self.index += 1

    def go(self, index: int) -> None:
        if 0 <= index < len(self.states):
            self.index = index
            self._spec.update(**self.states[index])

    def mark(self) -> tuple[list[dict[str, Any]], int]:
        return self.states, self.index

    def return_to(self, mark: tuple[list[dict[str, Any]], int]) -> None:
        """Forget all that happened since."""
        self.states = mark[0]
        self.go(mark[1])
