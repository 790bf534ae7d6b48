"""The discovery dashboard."""

import numpy as np
import pandas as pd

from whyboard.dashboards.common.board import Board
from whyboard.dashboards.discovery.causes import CausesView, LinkedCausesView
from whyboard.dashboards.discovery.differences import EdgesComparedView
from whyboard.dashboards.discovery.edge import EdgeView
from whyboard.dashboards.discovery.effects import EffectsView, ExportView
from whyboard.dashboards.discovery.evidence import EvidenceView
from whyboard.dashboards.discovery.matrix import MatrixView
from whyboard.dashboards.discovery.selection import DiscoverySelection
from whyboard.dashboards.discovery.studies import OccurrenceView, RecoveryView, StudyView
from whyboard.dashboards.discovery.tiers import TiersView
from whyboard.specs.stages import Results


class DiscoveryBoard(Board):
    selection_class = DiscoverySelection
    view_classes = {
        "graph": CausesView,
        "edge": EdgeView,
        "evidence": EvidenceView,
        "tiers": TiersView,
        "tiers_graph": LinkedCausesView,
        "matrix": MatrixView,
        "matrix_graph": LinkedCausesView,
        "effects": EffectsView,
        "export": ExportView,
        "study": StudyView,
        "occurrence": OccurrenceView,
        "recovery": RecoveryView,
        "differences": EdgesComparedView,
    }
    pages = {
        "Graph": [["graph", ["edge", "evidence"]]],
        "Knowledge": [["tiers", "tiers_graph"]],
        "Stability": [["matrix", "matrix_graph"]],
        "Effects": [["effects"], ["export"]],
        "Algorithms": [["study"], ["occurrence", "recovery"]],
        "Saved": [["saved", "differences"]],
    }

    def selected_rows(self) -> pd.DataFrame:
        people, picked = self.results.get("dataset").people, self.selection.people
        if people is None:
            return pd.DataFrame()
        rows = people.rows[[] if picked is None else picked]
        return people.table.rows(np.sort(rows[rows >= 0]))

    def reconcile(self, old: Results | None, new: Results) -> None:
        picked, names = self.selection, set(new.get("dataset").names)
        picked.param.update(
            edge=picked.edge if picked.edge and set(picked.edge) <= names else None,
            node=picked.node if picked.node in names else None,
            people=picked.people if old and old.key("dataset") == new.key("dataset") else None,
        )
