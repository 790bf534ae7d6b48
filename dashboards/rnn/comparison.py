"""Two models' shares of importance, feature by feature."""

from typing import Any

import numpy as np

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.text import Text, bullets, legend, shortened, swatch
from whyboard.dashboards.common.view import ComparisonView
from whyboard.dashboards.rnn import marks
from whyboard.specs.wording import percent

MOST_FEATURES = 12
SIDES = {"first": theme.BLUE, "second": theme.RED}


class ModelsView(ComparisonView):
    title = "Two models compared"
    needs = ("shares", "text")
    narrowest = 480

    def build(self) -> list[Any]:
        self.plot = plot = plots.figure(380, "Share of all importance (%)", x_range=(0, 1), y_range=(1, 0))
        plot.ygrid.visible = False
        self.bars = marks.Layer(plot.hbar, "y right color tip", "compared", height=0.34)
        plots.hover(plot, self.bars.renderer)
        self.words, self.legend, self.chart = Text(), Text(), plots.pane(plot)
        return [self.words, self.chart, self.legend]

    def draw(self) -> None:
        self.chart.visible = self.legend.visible = self.results is not None
        if self.results is None:
            return self.words.say("Save an analysis, change the model or the horizon, then press Compare.")
        table = self.results.features.head(MOST_FEATURES)
        names = [name or "the present analysis" for name in self.selection.compared]
        for shift, name, (side, colour) in zip((-0.19, 0.19), names, SIDES.items()):
            for place, (feature, share) in enumerate(zip(table.feature, table[side])):
                self.bars.add(place + shift, 100 * share, colour, f"{feature}\n{percent(share)} in {name}")
        self.bars.flush()
        self.plot.height = 28 * len(table) + 60
        marks.set_range(self.plot.x_range, 0, 105 * np.nanmax(table[list(SIDES)]))
        marks.set_range(self.plot.y_range, len(table) - 0.4, -0.6)
        plots.label_ticks(
            self.plot.yaxis, {place: shortened(name, 26) for place, name in enumerate(table.feature)}
        )
        self.words.say(bullets(self.results.get("text")))
        keys = (
            swatch(colour, f"{side.capitalize()}: {name}")
            for (side, colour), name in zip(SIDES.items(), names)
        )
        self.legend.say(legend(*keys))
