"""Two models' shares of importance, feature by feature."""

from typing import Any

import numpy as np

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.comparison import DifferencesView
from whyboard.dashboards.common.layers import Layer
from whyboard.dashboards.common.text import Text, legend, swatch
from whyboard.specs.wording import percent

MOST_FEATURES = 12
SIDES = {"first": theme.BLUE, "second": theme.RED}


class ModelsView(DifferencesView):
    needs = ("shares", "text")
    words = "text"
    narrowest = 480

    def build_details(self) -> list[Any]:
        self.plot = plot = plots.row_figure(380, "Share of all importance (%)", x_range=(0, 1))
        self.bars = Layer(plot.hbar, "y right color tip", "compared", height=0.34)
        plots.hover(plot, self.bars.renderer)
        self.legend = Text()
        return [plots.pane(plot), self.legend]

    def draw_details(self) -> None:
        table, names = self.results.features.head(MOST_FEATURES), self.side_names
        for shift, name, (side, colour) in zip((-0.19, 0.19), names, SIDES.items()):
            for place, (feature, share) in enumerate(zip(table.feature, table[side])):
                self.bars.add(place + shift, 100 * share, colour, f"{feature}\n{percent(share)} in {name}")
        self.bars.flush()
        self.plot.height = 28 * len(table) + 60
        plots.set_range(self.plot.x_range, 0, 105 * np.nanmax(table[list(SIDES)]))
        plots.label_rows(self.plot, table.feature.tolist(), 26)
        keys = (swatch(colour, f"{side}: {name}") for (side, colour), name in zip(SIDES.items(), names))
        self.legend.say(legend(*keys))
