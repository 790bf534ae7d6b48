"""The cohort's sequences as small timelines."""

from typing import Any

import numpy as np
from bokeh import models

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.text import Text, legend, shortened, swatch
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import button, row
from whyboard.dashboards.hawkes.edge import edge_in_focus
from whyboard.specs.wording import count, digits, time_unit

PER_PAGE = 20
MOST_MARKS = 400  # a sequence


class SequencesView(View):
    title = "Sequences"
    help = "Each row is a sequence, and each tick an event. Drag across rows to select them."
    needs = ("cohort", "pairs")
    follows = ("edge", "sequences")
    individual = True

    def build(self) -> list[Any]:
        self.first = 0
        self.plot = plots.figure(22 * PER_PAGE + 50, y_range=(PER_PAGE - 0.5, -0.5))
        self.plot.ygrid.visible = False
        self.spans = models.ColumnDataSource({"y": [], "end": []})
        self.marks = models.ColumnDataSource({"x": [], "y": [], "colour": [], "size": [], "tip": []})
        self.plot.hbar(
            y="y",
            right="end",
            height=0.7,
            source=self.spans,
            fill_color=theme.GREY,
            fill_alpha=0.12,
            line_color=None,
        )
        ticks = self.plot.scatter(
            "x",
            "y",
            source=self.marks,
            marker="dash",
            angle=np.pi / 2,
            size="size",
            color="colour",
            line_width=2,
        )
        plots.hover(self.plot, ticks)
        plots.on_brush(self.plot, self._brushed, "height")
        self.status, self.legend = Text(look="muted", align="center"), Text()
        self.pagers = [button("Previous", lambda: self._turn(-1)), button("Next", lambda: self._turn(1))]
        page = button("Select these", lambda: self._select(self.shown))
        self.everything = button("Show all", lambda: self.selection.param.update(sequences=None))
        return [row(*self.pagers, page, self.everything, self.status), plots.pane(self.plot), self.legend]

    def follow(self) -> None:
        self.first = 0
        self.draw()

    def draw(self) -> None:
        cohort, picked = self.results.get("cohort"), self.selection.sequences
        events = cohort.events
        listed = (
            np.arange(events.sequences) if picked is None else np.flatnonzero(cohort.sequences.isin(picked))
        )
        self.first = self.first if self.first < len(listed) else 0
        self.shown = shown = listed[self.first : self.first + PER_PAGE]
        parts = [np.arange(events.offsets[s], events.offsets[s + 1]) for s in shown]
        rows = np.concatenate([np.empty(0, int), *(part[:MOST_MARKS] for part in parts)])
        size, unit = time_unit(events.length[shown].max(initial=0)) if cohort.clock else (1.0, "time units")
        cause, effect = edge_in_focus(self.results, self.selection)
        colours = {effect: theme.RED, cause: theme.BLUE}
        rows = rows[np.argsort([cohort.types[t] in colours for t in events.type[rows]], kind="stable")]
        names, x = [cohort.types[t] for t in events.type[rows]], events.time[rows] / size
        self.spans.data = {"y": np.arange(len(shown)), "end": events.length[shown] / size}
        self.marks.data = {
            "x": x,
            "y": np.searchsorted(shown, events.sequence[rows]),
            "colour": [colours.get(name, theme.GREY) for name in names],
            "size": [15 if name in colours else 8 for name in names],
            "tip": [f"{name}\n{digits(time, 3)} {unit} after the start" for name, time in zip(names, x)],
        }
        labels = {
            place: models.PlainText(text=shortened(cohort.sequences[s], 18)) for place, s in enumerate(shown)
        }
        self.plot.yaxis.update(ticker=list(labels), major_label_overrides=labels)
        plots.label_axes(self.plot, f"Time since the start of the sequence ({unit})")
        which = count(len(listed), "sequence" if picked is None else "selected sequence")
        cut = f", each up to its first {MOST_MARKS} events" * any(len(part) > MOST_MARKS for part in parts)
        self.status.say(f"{self.first + bool(len(shown)):,} to {self.first + len(shown):,} of {which}{cut}")
        self.pagers[0].disabled, self.pagers[1].disabled = (
            self.first == 0,
            self.first + PER_PAGE >= len(listed),
        )
        self.everything.visible = picked is not None
        self.legend.say(
            legend(
                *(swatch(colours[n], n) for n in dict.fromkeys([cause, effect])),
                swatch(theme.GREY, "other events"),
            )
        )

    def _turn(self, by: int) -> None:
        self.first = max(self.first + by * PER_PAGE, 0)
        self.draw()

    def _brushed(self, box: dict) -> None:
        low, high = sorted((box["y0"], box["y1"]))
        places = np.arange(len(self.shown))
        self._select(self.shown[(places > low - 0.35) & (places < high + 0.35)])

    def _select(self, sequences: np.ndarray) -> None:
        self.selection.sequences = self.results.get("cohort").sequences[sequences] if len(sequences) else None
