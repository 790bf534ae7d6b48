"""The button that turns this analysis into another."""

from typing import Any

from whyboard.dashboards.common.text import Text
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import Picker, button, row
from whyboard.specs.handover import HANDOVERS


class HandOverView(View):
    title = "Go on from here"
    in_report = False

    def signature(self, results: Any) -> Any:
        return results.whole_key()

    def build(self) -> list[Any]:
        self.handover = HANDOVERS[self.board.spec.kind]
        self.target = Picker(
            "Variable to explain", sizing_mode=None, width=220, visible=bool(self.handover.targets)
        )
        return [
            Text(self.handover.help),
            row(self.target.widget, button(self.handover.label, self._go, primary=True)),
        ]

    def draw(self) -> None:
        if targets := self.handover.targets:
            results = self.results
            self.background(
                lambda job: targets(results, job), lambda names: self.target.offer(names, self.target.value)
            )

    def _go(self) -> None:
        self.board.hand_over({"target": self.target.value} if self.handover.targets else {})
