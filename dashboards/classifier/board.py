"""The classifier dashboard."""

import numpy as np
import pandas as pd

from whyboard.dashboards.classifier.baseline import BaselineView
from whyboard.dashboards.classifier.changes import ChangesView
from whyboard.dashboards.classifier.confusion import ConfusionView
from whyboard.dashboards.classifier.curves import CalibrationView, PrecisionView, RocView
from whyboard.dashboards.classifier.explorer import ExplorerView, FirstLookView
from whyboard.dashboards.classifier.inspector import InspectorView, group_in_focus
from whyboard.dashboards.classifier.item import ItemView
from whyboard.dashboards.classifier.rates import RatesView
from whyboard.dashboards.classifier.scores import ScoresView
from whyboard.dashboards.classifier.selection import ITEM_STEPS, ClassifierSelection
from whyboard.dashboards.common.board import Board
from whyboard.specs.stages import Results


class ClassifierBoard(Board):
    selection_class = ClassifierSelection
    view_classes = {
        "scores": ScoresView,
        "confusion": ConfusionView,
        "first_look": FirstLookView,
        "rates": RatesView,
        "roc": RocView,
        "precision": PrecisionView,
        "calibration": CalibrationView,
        "explorer": ExplorerView,
        "inspector": InspectorView,
        "item": ItemView,
        "baseline": BaselineView,
        "changes": ChangesView,
    }
    pages = {
        "Summary": [["scores", "confusion"], ["first_look", "rates"]],
        "Explanations": [["explorer"], ["inspector", "item"]],
        "Curves": [["roc", "precision", "calibration"]],
        "Baseline": [["baseline"]],
        "Saved": [["saved"], ["changes"]],
    }

    def selected_rows(self) -> pd.DataFrame:
        selection, results = self.selection, self.results
        brushed = any(step.kind in ITEM_STEPS for step in selection.trail)
        items = np.flatnonzero(selection.chosen(results) & brushed)
        if selection.members is not None:
            items = selection.members
        elif selection.group is not None and selection.group in selection.groups(results).keys:
            items = group_in_focus(results, selection)[1]
        return results.get("data_table").rows(results.get("diagnosed").rows[items])

    def reconcile(self, old: Results | None, new: Results) -> None:
        selection = self.selection
        if old is None or old.key("diagnosis") == new.key("diagnosis"):
            return
        same_rows = all(old.key(stage) == new.key(stage) for stage in ("data_table", "parts"))
        same_rows = same_rows and old.values["diagnose"] == new.values["diagnose"]
        trail = tuple(step for step in selection.trail if step.kind != "slice" or same_rows)
        selection.param.update(threshold=None, members=None, trail=trail)
