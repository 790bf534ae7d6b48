"""Level 1: the findings that matter."""

from typing import Any

import numpy as np
from bokeh import models

from whyboard.dashboards.bayes.looks import AGAINST, FOR, ROLE_COLOURS, CaseView
from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.text import Text, joined, legend, markup, swatch
from whyboard.dashboards.common.widgets import button
from whyboard.engines.bayes.roles import NONE
from whyboard.specs.bayes import wording
from whyboard.specs.bayes.studies import Study
from whyboard.specs.bayes.wording import ROLE_WORDS, SUPPORTING, chance
from whyboard.specs.wording import digits

FEW_BARS, MOST_BARS, MOST_SCREENS = 8, 60, 3


class ImpactsView(CaseView):
    title = "Level 1: which findings matter"
    help = "A finding's impact is how far the prediction would move without it, from 0 to 1."
    needs = ("case_study", "case_state")
    narrowest = 560

    def build(self) -> list[Any]:
        label = "← works against the change   ·   impact   ·   supports it →"
        self.plot = plots.row_figure(160, label, x_range=(-1, 1))
        self.plot.xaxis.formatter = models.CustomJSTickFormatter(
            code="return `${+Math.abs(tick).toPrecision(3)}`"
        )
        columns = ("y", "impact", "alone", "colour", "alpha", "tip")
        self.bars = models.ColumnDataSource({name: [] for name in columns}, name="impacts")
        self.limits = models.ColumnDataSource({"x": [], "tip": []})
        bars = self.plot.hbar(
            "y",
            0.66,
            "impact",
            source=self.bars,
            fill_color="colour",
            fill_alpha="alpha",
            line_color="colour",
        )
        limits = self.plot.vspan(
            x="x", source=self.limits, line_dash="dashed", line_color=theme.GREY, line_width=1.5
        )
        self.alone_marks = self.plot.scatter(
            "alone", "y", source=self.bars, marker="diamond", size=10, fill_alpha=0
        )
        plots.hover(self.plot, bars, self.alone_marks, limits)
        self.sentences, self.pane, self.legend = Text(), plots.pane(self.plot), Text()
        self.most = FEW_BARS if self.board.runner.live else MOST_BARS
        self.more = button("Show more", self._toggle, variant="text", margin=0)
        return [self.sentences, self.pane, self.legend, self.more]

    def _toggle(self) -> None:
        self.most = FEW_BARS + MOST_BARS - self.most
        self.draw()

    def draw(self) -> None:
        study, state = map(self.results.get, self.needs)
        columns = [] if study.errors else wording.strongest_first(study)
        self.pane.visible = self.legend.visible = bool(columns)
        label = "Show the weaker findings too" if self.most == FEW_BARS else "Show only the strongest"
        self.more.param.update(visible=len(columns) > FEW_BARS, label=label)
        if not columns:
            self.sentences.say(
                "Impossible findings have no impacts."
                if study.errors
                else "Enter a finding to see what it does."
            )
            return
        lines = wording.first_level(study, state, 2, wording.SIDES)
        self.sentences.say(joined(markup("<p>{}</p>", line) for line in lines))
        self._draw_bars(study, state, columns[: self.most])
        keys = swatch(FOR, "supports"), swatch(AGAINST, "works against"), "pale: not significant"
        rest = [f"the {MOST_BARS} strongest; the Findings tab has all"] * (
            len(columns) > self.most == MOST_BARS
        )
        self.legend.say(legend(*keys, "┊ threshold", "◇ its size alone", *rest))

    def _draw_bars(self, study: Study, state: int, columns: list[int]) -> None:
        explained = study.explanation
        role, impact, alone = (
            explained.role[0, columns],
            explained.impact[0, columns],
            study.alone[0, columns],
        )
        side, threshold = np.where(np.isin(role, (*SUPPORTING, NONE)), 1, -1), float(explained.summary[0, 2])
        names, event = list(map(study.subject.finding, columns)), wording.event(study, study.target, state)
        self.bars.data = {
            "y": list(range(len(columns))),
            "impact": (side * impact).tolist(),
            "alone": (side * alone).tolist(),
            "colour": [ROLE_COLOURS[each] for each in role],
            "alpha": np.where(explained.significant[0, columns], 1.0, 0.2).tolist(),
            "tip": [
                f"{names[n]}: {ROLE_WORDS[role[n]]}\nImpact {digits(impact[n])}; alone {digits(alone[n])}\n"
                f"Without it, {event} would be at {chance(explained.without[0, column, state])}"
                for n, column in enumerate(columns)
            ],
        }
        self.limits.data = {"x": [-threshold, threshold], "tip": [f"The threshold, {digits(threshold)}"] * 2}
        reach = 1.1 * max(impact.max(), alone.max(), threshold) or 1.0
        self.plot.x_range.update(start=-reach, end=reach)
        plots.label_rows(self.plot, names)
        self.plot.height, self.alone_marks.glyph.line_color = 19 * len(columns) + 54, theme.ink(self.dark)


class NotesView(CaseView):
    title = "Notes on level 1"
    needs = ("case_study", "remarks")
    reads = ("alpha",)
    slow = True  # Looking for findings that back each other up can take longer than the explanation.
    narrowest = 400

    def build(self) -> list[Any]:
        self.text = Text()
        return [self.text]

    def draw(self) -> None:
        study, remarks = map(self.results.get, self.needs)
        if study.errors or not len(study.subject.findings.variables):
            return self.text.say("No finding has an impact to remark on.")
        threshold = wording.threshold(study, self.results.values["alpha"] is not None)
        lines = [threshold, *wording.screened(study, remarks)[:MOST_SCREENS]]
        self.text.say(
            joined(markup('<p class="warning">{}</p>', line) for line in wording.warnings(study, remarks))
            + joined(markup("<p>{}</p>", line) for line in lines)
        )
