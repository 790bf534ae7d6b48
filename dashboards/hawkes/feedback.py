"""Buttons to confirm and delete the selected edge, at once or several together."""

from functools import partial
from typing import Any

import panel_material_ui as mui

from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import button, column, row
from whyboard.specs.hawkes.model import Pair
from whyboard.specs.sources.table import folded
from whyboard.specs.wording import count


class FeedbackButtons:
    """Its view must need the stages `cohort` and `feedback`, and follow `pending`."""

    def __init__(self, view: View, *beside: Any) -> None:
        self._view, self._selection = view, view.selection
        labels = {"confirmed": "Confirm", "deleted": "Delete", "found": "Leave to the model"}
        self._verdicts = {
            verdict: button(label, partial(self._judge, verdict)) for verdict, label in labels.items()
        }
        self._collect = mui.Switch(label="Several at once", size="small", align="center", margin=(4, 0))
        self._apply = button("Apply", lambda: self._send(self._selection.pending), primary=True)
        self._waiting = row(self._apply, button("Discard", lambda: self._selection.param.update(pending={})))
        self.layout = column(row(*beside, *self._verdicts.values(), self._collect), self._waiting)

    def show(self, pair: Pair) -> None:
        self._pair, pending = pair, self._selection.pending
        standing = next((verdict for verdict, pairs in self._judged().items() if pair in pairs), "found")
        for verdict, each in self._verdicts.items():
            each.visible = verdict != pending.get(pair, standing)
        self._apply.label, self._waiting.visible = f"Apply {count(len(pending), 'change')}", bool(pending)

    def _judged(self) -> dict[str, Any]:
        return self._view.results.get("feedback")

    def _judge(self, verdict: str) -> None:
        verdicts = {**self._selection.pending, self._pair: verdict}
        self._selection.param.update(pending=verdicts) if self._collect.value else self._send(verdicts)

    def _send(self, verdicts: dict[Pair, str]) -> None:
        # From the spec, not the results, which lag behind it while a refit runs.
        spec, types = self._view.board.spec, self._view.results.get("cohort").types

        def is_judged(pair: Pair) -> bool:
            """The spec may spell a name with other letter case or spacing than the log."""
            return any(
                all(
                    ours == name or (ours not in types and folded(ours) == folded(name))
                    for ours, name in zip(pair, each)
                )
                for each in verdicts
            )

        lists = {
            name: [pair for pair in getattr(spec, name) if not is_judged(pair)]
            + [pair for pair, verdict in verdicts.items() if verdict == name]
            for name in ("confirmed", "deleted")
        }
        self._selection.param.update(pending={}, edge=self._pair)
        self._view.board.edit(**lists)
