"""The prediction against the prior, and what would sharpen it."""

from typing import Any

import numpy as np
from bokeh import models

from whyboard.dashboards.bayes.looks import CaseView
from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.text import Text, bar, bar_chart, legend, markup, shortened, swatch
from whyboard.specs.bayes import wording
from whyboard.specs.bayes.wording import chance
from whyboard.specs.wording import digits

MOST_STATES, MOST_ADVISED = 5, 5


class PredictionView(CaseView):
    title = "The prediction"
    needs = ("case_study", "case_state")
    narrowest = 560

    def build(self) -> list[Any]:
        self.plot = plots.row_figure(120, x_range=(0, 1.16))
        self.plot.xaxis.visible = self.plot.xgrid.visible = False  # Each bar carries its value.
        columns = ("y", "share", "colour", "label", "tip")
        self.bars = models.ColumnDataSource({name: [] for name in columns}, name="prediction")
        bars = self.plot.hbar("y", 0.36, "share", source=self.bars, color="colour")
        font = {"text_font_size": "11px", "text_baseline": "middle"}
        self.labels = self.plot.text("share", "y", "label", source=self.bars, x_offset=5, **font).glyph
        plots.hover(self.plot, bars)
        self.sentence, self.legend, self.pane = Text(), Text(), plots.pane(self.plot)
        return [self.sentence, self.pane, self.legend]

    def draw(self) -> None:
        study, state = self.results.get("case_study"), self.results.get("case_state")
        target, row = study.target, study.subject.row
        # For `evidence` the headline says this already.
        in_headline = bool(self.results.values["evidence"]) or self.results.values["cases"] is None
        lead = "" if row is None else markup("<b>Case {}.</b> ", f"{row:,}")
        self.sentence.say("" if in_headline else markup("{}{}", lead, wording.prediction(study, state)))
        prior, posterior = study.prior(target), study.posterior(target)[0]
        rank = np.where(np.arange(len(prior)) == state, 2, np.nan_to_num(posterior) + 1e-3 * prior)
        shown = np.argsort(-rank, kind="stable")[:MOST_STATES]
        shown = np.sort(shown) if len(shown) == len(prior) else shown
        shares, rows = np.r_[prior[shown], posterior[shown]], np.arange(len(shown))
        events = [wording.event(study, target, each) for each in shown]
        tips = [
            f"{e}\n{chance(prior[s])} before, {chance(posterior[s])} with the findings"
            for e, s in zip(events, shown)
        ]
        self.bars.data = {
            "y": [*(rows - 0.2), *(rows + 0.2)],
            "share": np.nan_to_num(shares).tolist(),
            "colour": [theme.GREY] * len(shown) + [theme.BLUE] * len(shown),
            "label": list(map(chance, shares)),
            "tip": tips * 2,
        }
        plots.label_rows(self.plot, events)
        self.plot.height, self.labels.text_color = 32 * len(shown) + 10, theme.ink(self.dark)
        rest = [f"the {len(shown)} likeliest of {len(prior):,} states"] * (len(shown) < len(prior))
        self.legend.say(
            legend(
                swatch(theme.GREY, "an average case (prior)"),
                swatch(theme.BLUE, "this case (posterior)"),
                *rest,
            )
        )


class NextView(CaseView):
    title = "What to observe next"
    help = (
        "How much each unknown would be expected to tell about the target. One bit settles an even yes or no."
    )
    needs = ("next_observations", "outlook", "case_study")
    slow = True
    narrowest = 400

    def build(self) -> list[Any]:
        self.text = Text()
        return [self.text]

    def draw(self) -> None:
        study = self.results.get("case_study")
        if self.results.get("outlook") is None:
            return self.text.say("Mend the impossible findings first." if study.errors else wording.TOO_DENSE)
        table, labels = self.results.get("next_observations"), study.subject.network.labels
        best = [
            (labels.get(name, name), bits) for name, bits in table.head(MOST_ADVISED).to_numpy() if bits > 0
        ]
        rows = [
            (
                shortened(name, 40),
                bar(bits / best[0][1], theme.SKY, f"{digits(bits)} bits", f"{name}: {digits(bits, 3)} bits"),
            )
            for name, bits in best
        ]
        self.text.say(bar_chart(rows) if rows else "No further finding would tell anything.")
