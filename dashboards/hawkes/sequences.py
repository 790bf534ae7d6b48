"""The cohort's sequences as small timelines."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh import models

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.text import Text, legend, shortened, swatch
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import button, row
from whyboard.engines.hawkes.events import DAY
from whyboard.specs.wording import count, span, time_unit

PER_PAGE = 15
MOST_MARKS = 400  # a sequence
CLOCK_TICKS = {
    1: "1 s",
    10: "10 s",
    60: "1 min",
    600: "10 min",
    3_600: "1 h",
    DAY: "1 day",
    7 * DAY: "1 week",
}
CLOCK_TICKS |= {30 * DAY: "30 days", 365 * DAY: "1 year", 3_652 * DAY: "10 years"}


class SequencesView(View):
    title = "Sequences"
    help = "A row a sequence, a tick an event. Drag across rows to select."
    needs = ("cohort", "edges", "pairs")
    follows = ("edge", "sequences")
    individual = True
    narrowest = 420

    def build(self) -> list[Any]:
        self.first = 0
        self.plot = plots.figure(22 * PER_PAGE + 50, y_range=(PER_PAGE - 0.5, -0.5))
        self.plot.ygrid.visible = False
        self.spans = models.ColumnDataSource({"y": [], "end": []})
        self.marks = models.ColumnDataSource(
            {"x": [], "y": [], "colour": [], "size": [], "tip": []}, name="sequences"
        )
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
        self.status, self.legend = Text(look="muted"), Text()
        self.pagers = [button("Previous", lambda: self._turn(-1)), button("Next", lambda: self._turn(1))]
        page = button("Select these", lambda: self._select(self.shown))
        self.with_selection = row(
            button("Make these the cohort", self._make_cohort, primary=True),
            button("Show all", lambda: self._select(self.shown[:0])),
        )
        return [self.status, plots.pane(self.plot), self.legend, row(*self.pagers, page), self.with_selection]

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
        position = self._draw_time_axis(events.time[rows], events.length[shown].max(initial=0), cohort.clock)
        cause, effect = self.selection.focus(self.results)
        colours = {effect: theme.RED, cause: theme.BLUE}
        rows = rows[np.argsort([cohort.types[t] in colours for t in events.type[rows]], kind="stable")]
        names, times = [cohort.types[t] for t in events.type[rows]], events.time[rows]
        self.spans.data = {"y": np.arange(len(shown)), "end": position(events.length[shown])}
        self.marks.data = {
            "x": position(times),
            "y": np.searchsorted(shown, events.sequence[rows]),
            "colour": [colours.get(name, theme.GREY) for name in names],
            "size": [15 if name in colours else 8 for name in names],
            "tip": [
                f"{name}\n{span(time, cohort.clock)} after the start" for name, time in zip(names, times)
            ],
        }
        labels = {
            place: models.PlainText(text=shortened(cohort.sequences[s], 18)) for place, s in enumerate(shown)
        }
        self.plot.yaxis.update(ticker=list(labels), major_label_overrides=labels)
        which = count(len(listed), "sequence" if picked is None else "selected sequence")
        cut = f", each up to its first {MOST_MARKS} events" * any(len(part) > MOST_MARKS for part in parts)
        self.status.say(f"{self.first + bool(len(shown)):,} to {self.first + len(shown):,} of {which}{cut}")
        self.pagers[0].disabled, self.pagers[1].disabled = (
            self.first == 0,
            self.first + PER_PAGE >= len(listed),
        )
        self.with_selection.visible = picked is not None
        self.legend.say(
            legend(
                *(swatch(colours[n], n) for n in dict.fromkeys([cause, effect])),
                swatch(theme.GREY, "other events"),
            )
        )

    def _draw_time_axis(self, times: np.ndarray, longest: float, clock: bool) -> Callable[[Any], Any]:
        """Return the scale, which is logarithmic where a linear one would squeeze most events into its start."""
        label = "Time since the start of the sequence"
        early, middle = np.quantile(times[times > 0], [0.1, 0.5]) if times.any() else (longest, longest)
        if middle >= longest / 20:
            size, unit = time_unit(longest) if clock else (1.0, "time units")
            self.plot.xaxis.update(ticker=models.BasicTicker(), major_label_overrides={})
            plots.label_axes(self.plot, f"{label} ({unit})")
            return lambda time: time / size

        def position(time: Any) -> Any:
            return np.log1p(time / early)

        powers = {
            10.0**n: f"{10.0**n:g}" for n in range(int(np.log10(early)) - 1, int(np.log10(longest)) + 1)
        }
        ticks = {0.0: "0"}
        for time, text in (CLOCK_TICKS if clock else powers).items():
            if position(time) > max(ticks) + position(longest) / 7:
                ticks[round(float(position(time)), 3)] = text
        self.plot.xaxis.update(ticker=list(ticks), major_label_overrides=ticks)
        plots.label_axes(self.plot, f"{label} (log scale)")
        return position

    def _turn(self, by: int) -> None:
        self.first = max(self.first + by * PER_PAGE, 0)
        self.draw()

    def _brushed(self, box: dict) -> None:
        low, high = sorted((box["y0"], box["y1"]))
        places = np.arange(len(self.shown))
        self._select(self.shown[(places > low - 0.35) & (places < high + 0.35)])

    def _select(self, sequences: np.ndarray) -> None:
        picked = self.results.get("cohort").sequences[sequences] if len(sequences) else None
        self.selection.param.update(sequences=picked, band=None)

    def _make_cohort(self) -> None:
        # Without a sequence column there is one sequence, which is the cohort already.
        if (column := self.results.values["sequence"]) and self.selection.sequences is not None:
            self.board.edit(where={**self.board.spec.where, column: list(self.selection.sequences)})
