"""Error rates by any column."""

from typing import Any

import numpy as np
from markupsafe import Markup

from whyboard.dashboards.classifier import marks
from whyboard.dashboards.classifier.marks import Clickable, MarkedView, cell, header
from whyboard.dashboards.classifier.selection import NEEDS, Step
from whyboard.dashboards.common.text import markup, shortened
from whyboard.dashboards.common.widgets import Picker
from whyboard.engines.classifier.outcomes import FN, FP, TN, TP, ratio, wilson
from whyboard.specs.classifier.spec import MOST_OFFERED
from whyboard.specs.wording import percent


class RatesView(MarkedView):
    title = "Error rates by a column"
    help = "Any column will do, feature or not. Click a row to filter the other views."
    needs = NEEDS
    follows = ("trail", "threshold")
    narrowest = 400

    def build(self) -> list[Any]:
        self.column: str | None = None
        self.picker = Picker("Column", self._choose)
        self.table = Clickable("classifier_rates", pick=self._pick)
        return [self.picker.widget, self.table]

    def draw(self) -> None:
        slicer = self.results.get("slicer")
        self.column = self.column if self.column in slicer.columns else slicer.first
        self.picker.offer(list(dict.fromkeys([*slicer.columns[:MOST_OFFERED], self.column])), self.column)
        self.follow()

    def follow(self) -> None:
        selection, slices = self.selection, self.results.get("slicer").by(self.column)
        picked = selection.step("slice")
        chosen = selection.chosen(self.results, but="slice" if picked and picked[0] == self.column else "")
        cells = (4 * slices.code + selection.outcome(self.results))[chosen]
        counts = np.bincount(cells, minlength=4 * len(slices.names)).reshape(-1, 4)
        rows = [
            marks.table_row(
                marks.act("pick", place),
                picked == (self.column, slices.conditions[place]),
                cell(shortened(name, 22), tip=name),
                cell(f"{each.sum():,}", True),
                marks.outcome_bar(each, counts.sum(axis=1).max()),
                _rate(each[FP] + each[FN], each.sum()),
                _rate(each[FP], each[FP] + each[TN]),
                _rate(each[FN], each[FN] + each[TP]),
            )
            for place, (name, each) in enumerate(zip(slices.names, counts))
        ]
        headers = [
            header(shortened(self.column or "", 16)),
            header("Items", True),
            header("Outcomes"),
            header("Wrong", True, "Errors, of all items"),
            header("False alarms", True, "False positives, of the truly negative"),
            header("Missed", True, "False negatives, of the truly positive"),
        ]
        self.table.say(marks.table(["auto", "58px", "20%", "52px", "82px", "56px"], headers, rows))

    def _choose(self, column: str) -> None:
        def show(_: Any) -> None:
            self.column = column
            self.follow()

        slicer = self.results.get("slicer")
        self.background(lambda _: slicer.by(column), show)

    def _pick(self, place: int) -> None:
        slices = self.results.get("slicer").by(self.column)
        self.selection.toggle(
            Step("slice", (self.column, slices.conditions[place]), f"{self.column}: {slices.names[place]}")
        )


def _rate(part: Any, whole: Any) -> Markup:
    low, high = wilson(part, whole)
    tip = f"{part:,} of {whole:,}\n95% interval {low:.1%} to {high:.1%}" if whole else "No such items"
    return cell(markup("{}", percent(float(ratio(part, whole)))), True, tip)
