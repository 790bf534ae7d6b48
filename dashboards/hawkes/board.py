"""The Hawkes dashboard."""

import numpy as np
import pandas as pd

from whyboard.dashboards.common.board import Board
from whyboard.dashboards.hawkes.causes import CausesView
from whyboard.dashboards.hawkes.changes import ChangesView
from whyboard.dashboards.hawkes.edge import EdgeView
from whyboard.dashboards.hawkes.selection import HawkesSelection
from whyboard.dashboards.hawkes.sequences import SequencesView
from whyboard.specs.stages import Results


class HawkesBoard(Board):
    selection_class = HawkesSelection
    view_classes = {"graph": CausesView, "edge": EdgeView, "changes": ChangesView, "sequences": SequencesView}
    pages = {"Causes": [["graph", ["edge", "changes"]]], "Sequences": [["sequences"]]}

    def selected_rows(self) -> pd.DataFrame:
        cohort, picked = self.results.get("cohort"), self.selection.sequences
        brushed = cohort.sequences.isin([] if picked is None else picked)
        return self.results.get("data_table").rows(np.sort(cohort.rows[brushed[cohort.events.sequence]]))

    def reconcile(self, old: Results | None, new: Results) -> None:
        picked, types = self.selection, set(new.get("cohort").types)
        keeps_outcome = bool(picked.unfolded) and picked.unfolded[0] in types
        picked.param.update(
            edge=picked.edge if picked.edge and set(picked.edge) <= types else None,
            node=picked.node if picked.node in types else None,
            unfolded=tuple(name for name in picked.unfolded if name in types and keeps_outcome),
            sequences=picked.sequences if old and old.key("cohort") == new.key("cohort") else None,
        )
