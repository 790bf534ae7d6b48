"""Two saved analyses side by side."""

from typing import Any

from whyboard.dashboards.common.table import DataTable
from whyboard.dashboards.common.text import Text, bullets
from whyboard.dashboards.common.view import ComparisonView


class ComparedView(ComparisonView):
    title = "Two explanations compared"
    needs = ("text", "posterior", "findings")
    individual = True

    def build(self) -> list[Any]:
        self.text, self.tables = Text(), {name: DataTable() for name in ("posterior", "findings")}
        return [self.text, *self.tables.values()]

    def draw(self) -> None:
        self.text.say(
            bullets(self.results.get("text")) if self.results else "Save an analysis, then press Compare."
        )
        for name, table in self.tables.items():
            table.visible = self.results is not None
            if self.results:
                table.show(self.results.table(name).rename(columns=lambda column: column.replace("_", ", ")))
