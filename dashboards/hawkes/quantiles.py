"""The time-rescaling Q-Q plot of each event type."""

from typing import Any

import pandas as pd
from bokeh import models

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.table import DataTable
from whyboard.dashboards.common.text import Text, legend, shortened, swatch
from whyboard.dashboards.common.view import View
from whyboard.engines.hawkes.checks import QUANTILES
from whyboard.specs.hawkes.health import LARGE_DISTANCE
from whyboard.specs.wording import count, digits, p_value

MOST_LINES = 40


class QuantilesView(View):
    title = "Does the model get the timing right?"
    help = "Waiting times, rescaled by the model, lie on the diagonal if it does. Click a row to pick a line."
    needs = ("cohort", "checks", "rescaling", "misfit")
    slow = True
    narrowest = 440

    def build(self) -> list[Any]:
        self.plot = plot = plots.figure(
            250, "Quantile expected", "Quantile seen", x_range=(0, 1), y_range=(0, 1)
        )
        near = LARGE_DISTANCE
        plot.varea([0, 1], [-near, 1 - near], [near, 1 + near], color=theme.GREY, alpha=0.2)
        columns = ["xs", "ys", "colour", "width", "alpha", "tip"]
        self.marks = models.ColumnDataSource({name: [] for name in columns}, name="quantiles")
        lines = plot.multi_line(
            "xs", "ys", source=self.marks, color="colour", line_width="width", alpha="alpha"
        )
        plots.hover(plot, lines, line_policy="interp")
        self.verdict, self.warning, self.legend = Text(), Text(look="warning"), Text()
        self.table = DataTable(self._draw_lines, rows=5)
        return [self.verdict, self.warning, plots.pane(plot), self.legend, self.table]

    def draw(self) -> None:
        checks, misfit = self.results.checks, self.results.get("misfit")
        self.warning.say(misfit)
        self.verdict.say("" if misfit else "No event type has a misfit that is both significant and large.")
        shown = {
            "Event type": checks.event,
            "Events": checks.events,
            "KS distance": checks.ks_distance,
            "Misfit": checks.misfit.map({True: "yes", False: "no"}),
        }
        self.table.show(pd.DataFrame(shown), 0)
        self._draw_lines(0)

    def _draw_lines(self, picked: int) -> None:
        checks = self.results.checks
        curves = dict(zip(self.results.get("cohort").types, self.results.get("rescaling")))
        places = [place for place in checks.index[:MOST_LINES] if place != picked] + [picked]
        rows = list(checks.loc[places].dropna().itertuples())
        self.marks.data = {
            "xs": [QUANTILES.round(3).tolist()] * len(rows),
            "ys": [curves[row.event].quantiles.round(3).tolist() for row in rows],
            "colour": [theme.RED if row.misfit else theme.BLUE for row in rows],
            "width": [3.5 if row.Index == picked else 1.2 for row in rows],
            "alpha": [1.0 if row.Index == picked else 0.4 for row in rows],
            "tip": [
                f"{row.event}\n{count(row.events, 'event')}\n"
                f"KS distance {digits(row.ks_distance)}, {p_value(row.p_value)}"
                for row in rows
            ],
        }
        self.legend.say(
            legend(
                swatch(theme.RED, "misfit"),
                swatch(theme.BLUE, "no clear misfit"),
                swatch(theme.GREY, f"within {LARGE_DISTANCE}"),
                f"thick: {shortened(checks.event[picked], 30)}",
                *[f"showing the {MOST_LINES} worst"] * (len(checks) > MOST_LINES),
            )
        )
