"""A sortable, paged table. Only the page in sight travels to the browser, and only as text."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import param
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from whyboard.dashboards.common import theme
from whyboard.dashboards.common.downloads import Downloads, asset
from whyboard.dashboards.common.text import STYLE, shortened
from whyboard.specs.wording import count, digits
from whyboard.specs.writing import csv_text, excel_bytes, flat

EXCEL_ROWS = 2**20
LOOK = f"""
table {{ font-size: 13px; }} th {{ cursor: pointer; white-space: nowrap; }} td {{ overflow-wrap: normal; }}
.number {{ text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }}
.clickable {{ cursor: pointer; }} .clickable:hover {{ background: {theme.GREY}22; }}
.picked {{ background: {theme.SELECTED}44; }}
footer {{ font-size: 12.5px; padding-top: 6px; opacity: 0.85; }}
button {{ font: inherit; color: inherit; background: none; border: {theme.BORDER}; border-radius: 4px; }}
button {{ margin-left: 8px; padding: 2px 10px; cursor: pointer; }} button:disabled {{ opacity: 0.4; }}
"""


def readable(frame: pd.DataFrame) -> list[list[str]]:
    """Rows of cells as people read them."""

    def text(cell: Any) -> str:
        if pd.isna(cell):
            return ""
        if isinstance(cell, float | np.floating):
            return (
                f"{cell:.0f}"
                if float(cell).is_integer() and abs(float(cell)) < 1e15
                else digits(float(cell), 3).replace(",", "")
            )
        return shortened(str(cell), 200)

    return [[text(cell) for cell in row] for row in flat(frame).itertuples(index=False)]


class DataTable(Downloads):
    """`on_click` gets a row's position in the frame, however the table is sorted."""

    page = param.Dict()
    file_name = "whyboard"
    _esm = asset("download.js", "table.js")
    _stylesheets = [STYLE, LOOK]

    def __init__(self, on_click: Callable[[int], Any] | None = None, rows: int = 10) -> None:
        super().__init__(sizing_mode="stretch_width", margin=(4, 0))
        self._on_click, self._rows = on_click, rows
        self.show(pd.DataFrame())

    def show(self, frame: pd.DataFrame, picked: int | None = None) -> None:
        self.frame, self._picked = frame, picked
        self._order, self._first, self._sorted_by = np.arange(len(frame)), 0, (-1, False)
        self._turn_to_page()

    def _handle_msg(self, message: dict) -> None:
        if "download" in message:
            return self._download(message["download"] == "Excel")
        if "sort" in message:
            ascending = self._sorted_by != (message["sort"], True)
            values = flat(self.frame.iloc[:, [message["sort"]]]).iloc[:, 0].reset_index(drop=True)
            values = values.astype("str") if values.dtype == object else values
            self._order = values.sort_values(ascending=ascending, kind="stable").index.to_numpy()
            self._first, self._sorted_by = 0, (message["sort"], ascending)
        elif "turn" in message and 0 <= self._first + message["turn"] * self._rows < len(self.frame):
            self._first += message["turn"] * self._rows
        elif "click" in message and self._on_click and self._first + message["click"] < len(self.frame):
            self._picked = int(self._order[self._first + message["click"]])
            self._on_click(self._picked)
        self._turn_to_page()

    def _download(self, excel: bool) -> None:
        frame = self.frame.iloc[self._order]
        if excel and len(frame) < EXCEL_ROWS:
            self.send(f"{self.file_name}.xlsx", excel_bytes(frame))
        else:
            # Without the mark, Excel reads CSV in the local code page.
            self.send(f"{self.file_name}.csv", "\ufeff" + csv_text(frame))

    def _turn_to_page(self) -> None:
        shown = self._order[self._first : self._first + self._rows].tolist()
        last, (by, ascending) = self._first + len(shown), self._sorted_by
        whole = count(len(self.frame), "row")
        self.page = {
            "headers": [
                f"{name}{(' ▼', ' ▲')[ascending] * (n == by)}" for n, name in enumerate(self.frame.columns)
            ],
            "numeric": [is_numeric_dtype(kind) and not is_bool_dtype(kind) for kind in self.frame.dtypes],
            "rows": readable(self.frame.iloc[shown]),
            "status": whole
            if len(shown) == len(self.frame)
            else f"{self._first + 1:,} to {last:,} of {whole}",
            "more": [self._first > 0, last < len(self.frame)],
            "picked": shown.index(self._picked) if self._picked in shown else -1,
            "clickable": self._on_click is not None,
        }
