"""Two saved analyses, edge by edge."""

from typing import Any

from whyboard.dashboards.common.comparison import DifferencesView
from whyboard.dashboards.common.table import DataTable

HEADERS = {
    "change": "Change",
    "first": "First",
    "second": "Second",
    "first_frequency": "First, %",
    "second_frequency": "Second, %",
}


class EdgesComparedView(DifferencesView):
    help = "Each edge of either consensus, with the percent of resamples that join its pair."
    needs = ("edges", "headline")
    narrowest = 480

    def build_details(self) -> list[Any]:
        self.table = DataTable(rows=15)
        return [self.table]

    def draw_details(self) -> None:
        edges = self.results.edges[list(HEADERS)]
        shares = {name: (100 * edges[name]).round() for name in ("first_frequency", "second_frequency")}
        self.table.show(edges.assign(**shares).rename(columns=HEADERS))
