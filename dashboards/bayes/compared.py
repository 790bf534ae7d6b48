"""Two saved analyses side by side."""

from typing import Any

from whyboard.dashboards.common.comparison import DifferencesView
from whyboard.dashboards.common.table import DataTable


class ComparedView(DifferencesView):
    needs = ("text", "posterior", "findings")
    words = "text"

    def build_details(self) -> list[Any]:
        self.tables = {name: DataTable() for name in ("posterior", "findings")}
        return list(self.tables.values())

    def draw_details(self) -> None:
        for name, table in self.tables.items():
            table.show(
                self.results.table(name).rename(columns=lambda column: column.replace("_", ", ").capitalize())
            )
