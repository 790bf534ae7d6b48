"""Two checks: response beside an untrained network's, and how far the forecast moves when features are shuffled."""

from typing import Any

import numpy as np

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.layers import Layer, text_layer
from whyboard.dashboards.common.text import Text, legend, shortened, swatch
from whyboard.dashboards.common.view import View
from whyboard.dashboards.rnn import marks
from whyboard.specs.wording import digits


class ResponseView(View):
    title = "Beside an untrained network"
    help = "Each dot is a feature. On the diagonal, the units would respond as much without any training."
    needs = ("feature_table", "response_caveat")
    follows = ("features",)
    slow = True
    narrowest = 330

    def build(self) -> list[Any]:
        labels = "Mean response, untrained", "Mean response, this model"
        self.plot = plot = plots.figure(330, *labels, x_range=(0, 1), y_range=(0, 1))
        plot.line([0, 1], [0, 1], line_color=theme.GREY, line_dash="dashed")
        self.halos = Layer(plot.scatter, "x y size", color=theme.SELECTED)
        self.dots = Layer(plot.scatter, "x y size color tip name", "responses", fill_alpha=0.6)
        plots.hover(plot, self.dots.renderer)
        plots.on_tap(plot, self._tapped)
        self.legend, self.caveat = Text(), Text()
        return [plots.pane(plot), self.legend, self.caveat]

    def draw(self) -> None:
        series, table = self.results.get("series"), self.results.features.dropna(subset="response")
        self.names, self.points = (
            table.feature.to_numpy(),
            table[["untrained_response", "response"]].to_numpy(),
        )
        self.sizes = 5 + 17 * np.sqrt(table.importance.to_numpy() / (table.importance.max() or 1))
        colours = dict(zip(series.names, marks.feature_colours(series)))
        tips = [
            f"{row.feature}\nResponse {row.response:.2f}, untrained {row.untrained_response:.2f}\n"
            f"Importance {digits(row.importance)}"
            for row in table.itertuples()
        ]
        self.dots.show(
            *self.points.T.copy(), self.sizes, [colours[name] for name in self.names], tips, self.names
        )
        for axis_range in (self.plot.x_range, self.plot.y_range):
            plots.set_range(axis_range, 0, 1.1 * self.points.max(initial=0))
        self.legend.say(legend(*marks.type_legend(series, range(len(colours))), "larger: more important"))
        self.caveat.say(self.results.get("response_caveat"))
        self.follow()

    def follow(self) -> None:
        lit = np.isin(self.names, self.selection.features)
        self.halos.show(*self.points[lit].T.copy(), self.sizes[lit] + 7)

    def _tapped(self, x: float, y: float) -> None:
        distances = np.hypot(*(self.points - [x, y]).T)
        if distances.min(initial=1) < 0.04 * self.plot.x_range.end:
            self.selection.highlight([self.names[distances.argmin()]])


class ShuffleView(View):
    title = "Does the forecast really move?"
    help = "Each window gets these features from another window, and the model is run again."
    needs = ("shuffle",)
    follows = ("features",)
    slow = True
    narrowest = 440

    def build(self) -> list[Any]:
        self.plot = plot = plots.figure(
            400, "Change in the forecast (root mean square)", x_range=(0, 1), y_range=(1, 0)
        )
        plot.ygrid.visible = False
        self.bars = Layer(plot.hbar, "y right color tip name", "shuffle", height=0.7)
        self.values = text_layer(plot, x_offset=5)
        plots.hover(plot, self.bars.renderer)
        plots.on_tap(plot, self._tapped)
        key = {theme.BLUE: "one feature", theme.GREY: "several together", theme.SELECTED: "highlighted"}
        return [plots.pane(plot), Text(legend(*(swatch(*entry) for entry in key.items())))]

    def draw(self) -> None:
        table = self.results.shuffle
        alone, change = (table.chosen == "alone").to_numpy(), table.change.to_numpy()
        y, lit = np.arange(len(table)) + 0.6 * ~alone, table.shuffled.isin(self.selection.features)
        tips = [
            f"{row.shuffled}\nThe forecast moves by {digits(row.change)}, or {digits(row.relative_change)} of its "
            f"standard deviation\nRMSE changes by {digits(row.error_increase)}"
            for row in table.itertuples()
        ]
        colours = np.where(alone, np.where(lit, theme.SELECTED, theme.BLUE), theme.GREY).tolist()
        self.bars.show(y, change, colours, tips, table.shuffled.tolist())
        self.values.show(change, y, [digits(value) for value in change])
        self.values.renderer.glyph.text_color = theme.ink(self.dark)
        self.plot.height = 30 * len(table) + 70
        plots.set_range(self.plot.x_range, 0, 1.18 * change.max())
        plots.set_range(self.plot.y_range, y[-1] + 0.6, -0.6)
        plots.label_ticks(
            self.plot.yaxis, {float(at): shortened(name, 26) for at, name in zip(y, table.shuffled)}
        )

    def _tapped(self, _: float, y: float) -> None:
        alone = self.results.shuffle.query("chosen == 'alone'").shuffled
        if 0 <= round(y) < len(alone):
            self.selection.highlight([alone.iloc[round(y)]])
