"""The ROC, precision-recall and calibration curves."""

from typing import Any, ClassVar

import holoviews as hv
import numpy as np
from bokeh import models

from whyboard.dashboards.classifier.selection import NEEDS
from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.text import Text, legend, swatch
from whyboard.dashboards.common.view import View
from whyboard.engines.classifier.outcomes import Ranking, calibration, ratio, wilson
from whyboard.specs.classifier.model import Scored

POINTS = 120


class CurveView(View):
    """Draws the diagnosed rows, or a column's slice of them, with the other rows beside them.

    A filter on scores or outcomes would make any such curve meaningless, so those are not followed.
    """

    axes: ClassVar[tuple[str, ...]]
    guide: ClassVar[str] = ""  # what the diagonal means
    needs = (*NEEDS, "beside")
    follows: ClassVar[tuple[str, ...]] = ("trail", "threshold")
    narrowest = 290

    def points(self, scored: Scored) -> dict[str, Any]:
        raise NotImplementedError

    def measure(self, scored: Scored) -> str:
        raise NotImplementedError

    def marks(self, scored: Scored) -> tuple[dict[str, Any], str]:
        """The dots on the curve, and what they are."""
        raise NotImplementedError

    def build(self) -> list[Any]:
        self.plot = plots.render(hv.Curve([(0, 0), (1, 1)]), 290, *self.axes)
        for extent in (self.plot.x_range, self.plot.y_range):
            extent.update(start=-0.02, end=1.02)
        self.plot.renderers[0].glyph.update(line_color=theme.GREY, line_width=1, line_alpha=0.6)
        self.plot.renderers[0].visible = bool(self.guide)
        name = f"classifier_{type(self).__name__}"
        self.other, self.own, self.dots = (
            models.ColumnDataSource({"x": [], "y": [], "tip": []}, name=f"{name}_{part}")
            for part in ("other", "own", "dots")
        )
        self.dotted = self.plot.line("x", "y", source=self.other, line_dash="dotted", line_width=1.5)
        curve = self.plot.line("x", "y", source=self.own, color=theme.BLUE, line_width=2.5)
        plots.hover(self.plot, self.plot.scatter("x", "y", source=self.dots, color=theme.BLUE, size=9), curve)
        self.legend = Text()
        return [plots.pane(self.plot), self.legend]

    def draw(self) -> None:
        other = self.results.get("beside")
        self.other.data = self.points(other) if other else {"x": [], "y": [], "tip": []}
        self.beside = [f"┈ {other.name} rows: {self.measure(other)}"] if other else []
        self.dotted.glyph.line_color = theme.ink(self.dark)
        self.slice: Any = ()
        self.follow()

    def follow(self) -> None:
        picked = next((step for step in self.selection.trail if step.kind == "slice"), None)
        if picked != self.slice:
            self.slice, self.scored = picked, self.results.get("diagnosed")
            name = f"{self.scored.name} rows" if self.beside else "all rows"
            if picked:
                slices = self.results.get("slicer").by(picked.value[0])
                self.scored, name = (
                    self.scored.among(slices.code == slices.conditions.index(picked.value[1])),
                    picked.words,
                )
            self.own.data = self.points(self.scored)
            own = swatch(theme.BLUE, f"{name}: {self.measure(self.scored)}")
            self.legend.say(
                legend(
                    own,
                    *self.beside,
                    f"● {self.marks(self.scored)[1]}",
                    self.guide and f"diagonal: {self.guide}",
                )
            )
        dots = self.marks(self.scored)[0]
        if dots["tip"] != self.dots.data["tip"]:
            self.dots.data = dots


class RankingView(CurveView):
    def rates(self, ranking: Ranking, tp: np.ndarray, fp: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def points(self, scored: Scored) -> dict[str, Any]:
        ranking = scored.ranking
        taken = ranking.tp / max(ranking.tp[-1], 1) + ranking.fp / max(ranking.fp[-1], 1)
        at = np.unique(np.searchsorted(taken, np.linspace(0, taken[-1], POINTS)))
        return self._at(ranking, ranking.tp[at], ranking.fp[at], ranking.scores[at].clip(max=1))

    def marks(self, scored: Scored) -> tuple[dict[str, Any], str]:
        cut = self.selection.cut(self.results)
        tp, fp, *_ = np.array(scored.ranking.counts(cut))[:, None]
        return self._at(scored.ranking, tp, fp, [cut]), "the threshold"

    def _at(self, ranking: Ranking, tp: np.ndarray, fp: np.ndarray, cuts: Any) -> dict[str, Any]:
        x, y = self.rates(ranking, tp, fp)
        tips = [
            f"Threshold {cut:.3f}\n{self.axes[0]}: {a:.1%}\n{self.axes[1]}: {b:.1%}"
            for cut, a, b in zip(cuts, x, y)
        ]
        return {"x": x, "y": y, "tip": tips}


class RocView(RankingView):
    title = "ROC curve"
    help = "The nearer the top left, the better the ranking."
    axes = ("False alarms, of the negatives", "Found, of the positives")
    guide = "chance"

    def rates(self, ranking: Ranking, tp: np.ndarray, fp: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return ratio(fp, ranking.fp[-1]), ratio(tp, ranking.tp[-1])

    def measure(self, scored: Scored) -> str:
        return f"AUC {_figure(scored.ranking.auc)}"


class PrecisionView(RankingView):
    title = "Precision and recall"
    help = "What finding more positives costs."
    axes = ("Recall", "Precision")

    def rates(self, ranking: Ranking, tp: np.ndarray, fp: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return ratio(tp, ranking.tp[-1]), ratio(tp, tp + fp)

    def measure(self, scored: Scored) -> str:
        return f"average precision {_figure(scored.ranking.average_precision)}"


class CalibrationView(CurveView):
    title = "Calibration"
    help = "Whether a score can be read as a probability."
    axes = ("Mean score", "Truly positive")
    guide = "a true probability"
    follows = ("trail",)

    def points(self, scored: Scored) -> dict[str, Any]:
        mean, positives, items = calibration(scored.scores, scored.truth)
        tips = [
            f"Mean score {score:.2f}: {part:,.0f} of {whole:,} are positive\n95% interval {low:.0%} to {high:.0%}"
            for score, part, whole, low, high in zip(mean, positives, items, *wilson(positives, items))
        ]
        return {"x": mean, "y": positives / items, "tip": tips}

    def measure(self, scored: Scored) -> str:
        return f"Brier score {scored.brier:.3f}"

    def marks(self, scored: Scored) -> tuple[dict[str, Any], str]:
        return dict(self.own.data), "a tenth of the score range"


def _figure(value: float) -> str:
    return "needs both classes" if np.isnan(value) else f"{value:.3f}"
