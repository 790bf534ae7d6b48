"""The RNN dashboard."""

import numpy as np
import pandas as pd

from whyboard.dashboards.common.board import Board
from whyboard.dashboards.rnn.checks import ResponseView, ShuffleView
from whyboard.dashboards.rnn.clusters import ClustersView
from whyboard.dashboards.rnn.comparison import ModelsView
from whyboard.dashboards.rnn.configuration import ConfigurationView
from whyboard.dashboards.rnn.importance import ImportanceView
from whyboard.dashboards.rnn.individual import IndividualView
from whyboard.dashboards.rnn.projection import ProjectionView
from whyboard.dashboards.rnn.selection import RNNSelection
from whyboard.dashboards.rnn.timeline import TimelineView
from whyboard.specs.stages import Results


class RNNBoard(Board):
    selection_class = RNNSelection
    view_classes = {
        "importance": ImportanceView,
        "timeline": TimelineView,
        "projection": ProjectionView,
        "clusters": ClustersView,
        "response": ResponseView,
        "individual": IndividualView,
        "shuffle": ShuffleView,
        "configuration": ConfigurationView,
        "comparison": ModelsView,
    }
    pages = {
        "Importance": [["importance", ["timeline", "projection"]]],
        "Clusters": [["clusters", "response"]],
        "Cases": [["individual"]],
        "Model": [["configuration", "shuffle"]],
        "Saved": [["saved", "comparison"]],
    }

    def selected_rows(self) -> pd.DataFrame:
        """The rows at the newest step of each brushed case."""
        timeline, cases = self.results.get("timeline"), self.selection.cases
        moments = [] if cases is None else self.results.get("windowed").ends[cases]
        return self.results.get("data_table").rows(timeline.rows[np.isin(timeline.moment, moments)])

    def reconcile(self, old: Results | None, new: Results) -> None:
        if old is None:
            return
        picked = self.selection
        if old.key("timeline") != new.key("timeline") or not np.array_equal(
            old.get("windowed").ends, new.get("windowed").ends
        ):
            picked.param.update(cases=None, opened=())
        if old.key("clusters") != new.key("clusters"):
            kept = picked.feature in new.get("series").names
            picked.param.update(features=picked.features if kept else (), unit_cluster=None)
