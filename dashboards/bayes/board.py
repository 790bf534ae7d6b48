"""The Bayesian network dashboard."""

from typing import Any

import numpy as np
import pandas as pd
import param

from whyboard.dashboards.bayes.cases import CaseTableView, ImpactMapView, SpreadView
from whyboard.dashboards.bayes.compared import ComparedView
from whyboard.dashboards.bayes.form import EvidenceView
from whyboard.dashboards.bayes.impacts import ImpactsView, NotesView
from whyboard.dashboards.bayes.network import NetworkView
from whyboard.dashboards.bayes.prediction import NextView, PredictionView
from whyboard.dashboards.bayes.routes import RoutesView
from whyboard.dashboards.common.board import Board
from whyboard.dashboards.common.view import Selection
from whyboard.specs.base import Spec
from whyboard.specs.bayes.inputs import NO_CASE
from whyboard.specs.bayes.names import find_variable
from whyboard.specs.stages import Results


class BayesSelection(Selection):
    level = param.Integer(1, bounds=(1, 3), doc="How far the explanation is opened.")
    node = param.Parameter(None, doc="The name of the variable last clicked.")
    cases = param.Parameter(None, doc="The row numbers of the brushed cases.")


class BayesBoard(Board):
    selection_class = BayesSelection
    view_classes = {
        "evidence": EvidenceView,
        "prediction": PredictionView,
        "impacts": ImpactsView,
        "notes": NotesView,
        "routes": RoutesView,
        "next": NextView,
        "network": NetworkView,
        "spread": SpreadView,
        "map": ImpactMapView,
        "cases": CaseTableView,
        "compared": ComparedView,
    }
    pages = {
        "Explanation": [[["prediction", "impacts"], ["notes", "routes", "next"]]],
        "Network": [["network"]],
        "Cases": [["spread", "map"], ["cases"]],
        "Saved": [["saved"], ["compared"]],
    }

    def __init__(self, spec: Spec, *, live: bool = True) -> None:
        super().__init__(spec, live=live)
        # In the sidebar, the form is at hand on every tab.
        self.shell.sidebar.layout.append(self.views["evidence"].card)
        if not live:
            self.selection.level = 3

    def selected_rows(self) -> pd.DataFrame:
        case_file, picked = self.results.get("case_file"), self.selection.cases
        if case_file is None:
            return pd.DataFrame()
        return case_file.table.rows(np.empty(0, int) if picked is None else np.sort(picked))

    def reconcile(self, old: Results | None, new: Results) -> None:
        picked = self.selection
        same_cases = old and all(old.key(stage) == new.key(stage) for stage in ("case_file", "file_state"))
        picked.param.update(
            node=picked.node if picked.node in new.get("original").names else None,
            cases=picked.cases if same_cases else None,
        )

    def edit(self, **changes: Any) -> None:
        """A new target comes without the old one's state, and without a finding or an intervention of its own."""
        if self.results is not None and list(changes) == ["target"] and isinstance(changes["target"], str):
            variable = find_variable(self.results.get("original"), changes["target"])
            changes |= {
                name: self._without(self.spec.values()[name], variable) for name in ("evidence", "do")
            }
            changes["state"] = None
        super().edit(**changes)

    def enter(self, variable: int, *, finding: Any = None, forced: str | None = None) -> None:
        """Set or clear one variable. A row of `cases` that was being explained is copied to `evidence` first."""
        values, focus = self.spec.values(), self.results.get("focus")
        network, evidence = focus.model.original, values["evidence"]
        if not evidence and focus.row == values["case"]:
            evidence = {network.names[v]: network.states[v][state] for v, state in focus.given.items()}
        evidence, do = self._without(evidence, variable), self._without(values["do"], variable)
        for settings, value in ((evidence, finding), (do, forced)):
            if value is not None:
                settings[network.names[variable]] = value
        self.edit(evidence=evidence, do=do, **self._no_row())

    def clear_findings(self) -> None:
        self.edit(evidence={}, do={}, **self._no_row())

    def explain_case(self, row: int) -> None:
        self.edit(evidence={}, case=int(row))
        self.shell.open("Explanation")

    def _no_row(self) -> dict[str, int]:
        return {} if self.spec.values()["cases"] is None else {"case": NO_CASE}

    def _without(self, settings: Any, variable: int | None) -> dict[str, Any]:
        network = self.results.get("original")
        return {name: value for name, value in settings.items() if find_variable(network, name) != variable}
