"""An edge held against the raw sequences."""

from functools import partial
from typing import Any

import numpy as np

from whyboard.dashboards.common.text import Text
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import Picker, button, row
from whyboard.dashboards.hawkes.causes import MOST_EDGES, NEAR_MISS_SCORE
from whyboard.dashboards.hawkes.feedback import FeedbackButtons
from whyboard.dashboards.hawkes.flow import LEGEND, NAMES, FlowPlot
from whyboard.specs.hawkes.model import Pair

MOST_OTHERS = 4


class VerifyView(View):
    title = "Does the effect really follow?"
    help = "Other causes of the effect stand in between, in order of time. Tap a band to list its sequences."
    needs = ("edges", "pairs", "cohort", "design", "fits", "feedback")
    follows = ("edge", "band", "pending")
    narrowest = 600

    def build(self) -> list[Any]:
        self.picker = Picker("Link", self.selection.inspect)
        self.flow = FlowPlot("flow", 300, self._select)
        self.sentence, self.buttons = Text(), FeedbackButtons(self)
        bands = [button(name, partial(self._select, band), variant="text") for band, name in NAMES.items()]
        choose = Text("Select:", "muted", sizing_mode=None, align="center")
        return [
            self.picker.widget,
            self.sentence,
            self.flow.layout,
            Text(LEGEND),
            row(choose, *bands),
            self.buttons.layout,
        ]

    def draw(self) -> None:
        cohort, design, edges = self.results.get("cohort"), self.results.get("design"), self.results.edges
        self._pair = pair = self.selection.focus(self.results)
        offered = [*zip(edges.cause[:MOST_EDGES], edges.effect[:MOST_EDGES]), pair]
        self.picker.offer({" → ".join(each): each for each in offered}, pair)
        self.sentence.say(
            self.flow.show(cohort, pair, self._others(pair), design.window, design.step, self.dark)
        )
        self._mark()

    def follow(self) -> None:
        self._mark() if self._pair == self.selection.focus(self.results) else self.draw()

    def _mark(self) -> None:
        self.flow.highlight(self.selection.band)
        self.buttons.show(self._pair)

    def _others(self, pair: Pair) -> list[str]:
        """The effect's best supported other causes, near misses included."""
        types = self.results.get("cohort").types
        evidence = self.results.get("fits")[types.index(pair[1])].evidence
        ranked = (
            types[code] for code in np.argsort(-evidence, kind="stable") if evidence[code] > NEAR_MISS_SCORE
        )
        return [name for name in ranked if name not in pair][:MOST_OTHERS]

    def _select(self, band: int) -> None:
        """Selecting the same band again lets it go."""
        if band == self.selection.band:
            self.selection.param.update(band=None, sequences=None)
        else:
            sequences = self.results.get("cohort").sequences[self.flow.flow.band == band]
            self.selection.param.update(edge=self._pair, band=band, sequences=sequences)
