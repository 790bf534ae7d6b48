"""What a viewer of the RNN dashboard has picked."""

from collections.abc import Sequence

import numpy as np
import param

from whyboard.dashboards.common.view import Selection

MOST_OPEN = 3


class RNNSelection(Selection):
    cases = param.Parameter(None, doc="The numbers of the brushed windows, as an array.")
    opened = param.Parameter((), doc="The cases shown side by side.")
    features = param.Parameter((), doc="The names of the highlighted features: one, or a cluster's.")
    unit_cluster = param.Parameter(None, doc="The highlighted cluster of units.")

    @property
    def feature(self) -> str | None:
        return self.features[0] if len(self.features) == 1 else None

    def brush(self, chosen: np.ndarray | None) -> None:
        """From a mask over the cases. An empty one clears the brush."""
        self.cases = np.flatnonzero(chosen) if chosen is not None and chosen.any() else None

    def open(self, case: int) -> None:
        self.opened = (*(other for other in self.opened if other != case), int(case))[-MOST_OPEN:]

    def highlight(self, names: Sequence[str]) -> None:
        """Picking the same again clears it."""
        self.param.update(features=() if tuple(names) == self.features else tuple(names), unit_cluster=None)
