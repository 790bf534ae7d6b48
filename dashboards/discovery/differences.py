"""Two saved analyses, edge by edge."""

from typing import Any

from whyboard.dashboards.common.comparison import DifferencesView
from whyboard.dashboards.common.table import DataTable

HEADERS = {
    "change": "Change",
    "first": "First",
    "second": "Second",
    "first_frequency": "Frequency in the first",
    "second_frequency": "Frequency in the second",
}


class EdgesComparedView(DifferencesView):
    needs = ("edges", "headline")
    narrowest = 560

    def build_details(self) -> list[Any]:
        self.table = DataTable(rows=15)
        return [self.table]

    def draw_details(self) -> None:
        self.table.show(self.results.edges[list(HEADERS)].rename(columns=HEADERS))
