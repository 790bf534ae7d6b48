"""An edge held against the raw sequences."""

from functools import partial
from typing import Any

import numpy as np

from whyboard.dashboards.common.text import Text
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import Picker, button, row
from whyboard.dashboards.hawkes.causes import NEAR_MISS_SCORE
from whyboard.dashboards.hawkes.feedback import FeedbackButtons
from whyboard.dashboards.hawkes.flow import LEGEND, NAMES, FlowPlot

MOST_OTHERS = 4


class VerifyView(View):
    title = "Does the effect really follow?"
    help = (
        "Other causes and near misses stand in between, earliest first. Click a band to list its sequences."
    )
    needs = ("edges", "pairs", "cohort", "design", "fits", "feedback")
    follows = ("edge", "band", "pending")
    narrowest = 600

    def exhibits(self) -> list[Any]:
        return [self.sentence, self.flow.layout, self.legend]

    def build(self) -> list[Any]:
        self.effect = Picker("Effect to explain", self._pick_effect)
        self.cause = Picker("Likely cause", lambda name: self.selection.inspect((name, self._pair[1])))
        self.flow = FlowPlot("flow", 300, self.narrowest, self._select)
        self.sentence, self.legend, self.buttons = Text(), Text(LEGEND), FeedbackButtons(self)
        bands = [button(name, partial(self._select, band), variant="text") for band, name in NAMES.items()]
        choose = Text("Select:", "muted", sizing_mode=None, align="center")
        return [
            row(self.cause.widget, self.effect.widget),
            self.sentence,
            self.flow.layout,
            self.legend,
            row(choose, *bands),
            self.buttons.layout,
        ]

    def draw(self) -> None:
        cohort, design = self.results.get("cohort"), self.results.get("design")
        self._pair = pair = self.selection.focus(self.results)
        causes = self._likely_causes(pair[1])
        self.cause.offer([*causes, pair[0]], pair[0])
        self.effect.offer(cohort.types, pair[1])
        others = [name for name in causes if name not in pair][:MOST_OTHERS]
        self.sentence.say(self.flow.show(cohort, pair, others, design.window, design.step, self.dark))
        self._mark()

    def follow(self) -> None:
        self._mark() if self._pair == self.selection.focus(self.results) else self.draw()

    def _mark(self) -> None:
        self.flow.highlight(self.selection.band)
        self.buttons.show(self._pair)

    def _likely_causes(self, effect: str) -> list[str]:
        """Those in the model and the near misses, best supported first."""
        types = self.results.get("cohort").types
        fit = self.results.get("fits")[types.index(effect)]
        ranked = np.argsort(-fit.evidence, kind="stable")
        return [
            types[c]
            for c in ranked[(fit.evidence[ranked] > NEAR_MISS_SCORE) | np.isin(ranked, fit.model.causes)]
        ]

    def _pick_effect(self, effect: str) -> None:
        self.selection.inspect((next(iter(self._likely_causes(effect)), self._pair[0]), effect))

    def _select(self, band: int) -> None:
        """Selecting the same band again, or an empty one, lets the selection go."""
        members = self.flow.flow.band == band
        if band == self.selection.band or not members.any():
            self.selection.param.update(band=None, sequences=None)
        else:
            sequences = self.results.get("cohort").sequences[members]
            self.selection.param.update(edge=self._pair, band=band, sequences=sequences)
