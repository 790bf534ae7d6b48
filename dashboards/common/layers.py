"""The layers of a plot: each is one glyph, made once, whose data are rewritten."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh import models

from whyboard.dashboards.common import theme

# Columns for tooltips, tests and colour maps, which are no property of a glyph.
NOT_DRAWN = ("tip", "name", "shade")


class Layer:
    """One glyph whose named properties come from columns of the same name. Fill it whole, or mark by mark."""

    def __init__(self, draw: Callable[..., Any], columns: str, name: str | None = None, **fixed: Any) -> None:
        self.columns = columns.split()
        self.source = models.ColumnDataSource({column: [] for column in self.columns}, name=name)
        fields = {column: column for column in self.columns if column not in NOT_DRAWN}
        self.renderer = draw(source=self.source, **fields, **fixed)
        self._marks: list[tuple] = []

    def add(self, *values: Any) -> None:
        self._marks.append(values)

    def flush(self) -> None:
        """Show what was added since the last flush."""
        marks, self._marks = self._marks, []
        self.show(*([mark[place] for mark in marks] for place in range(len(self.columns))))

    def show(self, *columns: Any) -> None:
        self.source.data = dict(zip(self.columns, map(_compact, columns), strict=True))


def _compact(column: Any) -> Any:
    """Each array travels as a message of its own: good for a column of numbers, but not for each of many lines."""
    first = next(iter(column), None)
    if isinstance(first, np.ndarray):
        return [line.astype(float).round(4).tolist() for line in column]
    return np.asarray(column) if isinstance(first, float | int | np.number) else list(column)


def text_layer(plot: Any, columns: str = "x y text", name: str | None = None, **fixed: Any) -> Layer:
    look = {"text_font": {"value": theme.FONT}, "text_font_size": "12px", "text_baseline": "middle"}
    drawn = {key: value for key, value in look.items() if key not in columns.split()}
    return Layer(plot.text, columns, name, **drawn | fixed)
