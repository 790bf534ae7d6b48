"""Two saved analyses, edge by edge."""

from typing import Any

from whyboard.dashboards.common.table import DataTable
from whyboard.dashboards.common.text import Text
from whyboard.dashboards.common.view import ComparisonView

HEADERS = {
    "change": "Change",
    "first": "First",
    "second": "Second",
    "first_frequency": "Frequency in the first",
    "second_frequency": "Frequency in the second",
}


class DifferencesView(ComparisonView):
    title = "What differs"
    needs = ("edges", "headline")
    in_report = False
    narrowest = 560

    def build(self) -> list[Any]:
        self.summary, self.table = Text(), DataTable(rows=15)
        return [self.summary, self.table]

    def draw(self) -> None:
        self.table.visible = self.results is not None
        if self.results is None:
            return self.summary.say("Save an analysis, change something, and press Compare.")
        self.summary.say(self.results.get("headline"))
        self.table.show(self.results.edges[list(HEADERS)].rename(columns=HEADERS))
