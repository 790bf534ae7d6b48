"""The Hawkes dashboard."""

import numpy as np
import pandas as pd

from whyboard.dashboards.common.board import Board
from whyboard.dashboards.hawkes.causes import CausesView
from whyboard.dashboards.hawkes.changes import ChangesView
from whyboard.dashboards.hawkes.comparison import BothFlowsView, MatrixView
from whyboard.dashboards.hawkes.edge import EdgeView
from whyboard.dashboards.hawkes.quantiles import QuantilesView
from whyboard.dashboards.hawkes.selection import HawkesSelection
from whyboard.dashboards.hawkes.sequences import SequencesView
from whyboard.dashboards.hawkes.trail import TrailView
from whyboard.dashboards.hawkes.verify import VerifyView
from whyboard.specs.stages import Results


class HawkesBoard(Board):
    selection_class = HawkesSelection
    view_classes = {
        "graph": CausesView,
        "edge": EdgeView,
        "changes": ChangesView,
        "verify": VerifyView,
        "verify_changes": ChangesView,
        "sequences": SequencesView,
        "diagnostics": TrailView,
        "checks": QuantilesView,
        "comparison": MatrixView,
        "comparison_flows": BothFlowsView,
    }
    pages = {
        "Causes": [["graph", ["edge", "changes"]]],
        "Verify": [[["verify", "verify_changes"], "sequences"]],
        "Diagnostics": [["diagnostics", "checks"]],
        "Saved": [["saved"], ["comparison", "comparison_flows"]],
    }
    edges_before: pd.DataFrame | None = None  # the last update

    def selected_rows(self) -> pd.DataFrame:
        cohort, picked = self.results.get("cohort"), self.selection.sequences
        brushed = cohort.sequences.isin([] if picked is None else picked)
        return self.results.get("data_table").rows(np.sort(cohort.rows[brushed[cohort.events.sequence]]))

    def reconcile(self, old: Results | None, new: Results) -> None:
        if old is None or old.key("edges") == new.key("edges"):
            return
        self.edges_before = old.edges
        picked, types = self.selection, set(new.get("cohort").types)
        keeps_outcome = bool(picked.unfolded) and picked.unfolded[0] in types
        brushed_on = "design" if picked.band else "cohort"
        stale = {} if old.key(brushed_on) == new.key(brushed_on) else {"sequences": None, "band": None}
        picked.param.update(
            edge=picked.edge if picked.edge and set(picked.edge) <= types else None,
            node=picked.node if picked.node in types else None,
            unfolded=tuple(name for name in picked.unfolded if name in types and keeps_outcome),
            pending={pair: verdict for pair, verdict in picked.pending.items() if set(pair) <= types},
            **stale,
        )
