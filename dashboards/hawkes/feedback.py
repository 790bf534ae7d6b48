"""Buttons to confirm and delete the selected edge, at once or several together."""

from functools import partial
from typing import Any

import panel_material_ui as mui

from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import button, column, row
from whyboard.specs.pairs import Pair, without_pairs
from whyboard.specs.wording import count

LABELS = {"confirmed": "Confirm", "deleted": "Delete"}


class FeedbackButtons:
    """Its view must need the stages `cohort` and `feedback`, and follow `pending`."""

    def __init__(self, view: View, *beside: Any) -> None:
        self._view, self._selection = view, view.selection
        self._verdicts = {verdict: button("", partial(self._pressed, verdict)) for verdict in LABELS}
        self._collect = mui.Switch(label="Several at once", size="small", align="center", margin=(4, 0))
        self._waiting = row()
        self.layout = column(row(*beside, *self._verdicts.values(), self._collect), self._waiting)

    def show(self, pair: Pair) -> None:
        self._pair, pending = pair, self._selection.pending
        standing = next((verdict for verdict, pairs in self._judged().items() if pair in pairs), "found")
        self._verdict = pending.get(pair, standing)
        for verdict, each in self._verdicts.items():
            each.label = "Leave to the model" if verdict == self._verdict else LABELS[verdict]
        # Made when first needed: a hidden widget slows the opening page as much as a visible one.
        if pending and not self._waiting.objects:
            self._waiting.objects = [
                button("", lambda: self._send(self._selection.pending), primary=True),
                button("Discard", lambda: self._selection.param.update(pending={})),
            ]
        self._waiting.visible = bool(pending)
        if pending:
            self._waiting[0].label = f"Apply {count(len(pending), 'change')}"

    def _pressed(self, verdict: str) -> None:
        self._judge("found" if verdict == self._verdict else verdict)

    def _judged(self) -> dict[str, Any]:
        return self._view.results.get("feedback")

    def _judge(self, verdict: str) -> None:
        verdicts = {**self._selection.pending, self._pair: verdict}
        self._selection.param.update(pending=verdicts) if self._collect.value else self._send(verdicts)

    def _send(self, verdicts: dict[Pair, str]) -> None:
        # From the spec, not the results, which lag behind it while a refit runs.
        spec, types = self._view.board.spec, self._view.results.get("cohort").types
        lists = {
            name: without_pairs(getattr(spec, name), verdicts, types)
            + [pair for pair, verdict in verdicts.items() if verdict == name]
            for name in ("confirmed", "deleted")
        }
        self._selection.param.update(pending={}, edge=self._pair)
        self._view.board.edit(**lists)
