"""The cohort's sequences as small timelines.

Row names and time ticks are drawn as glyphs: changing an axis costs Bokeh more than a whole brush may take.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh import models

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.text import Text, legend, shortened, swatch
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import button, row
from whyboard.engines.hawkes.events import DAY
from whyboard.specs.hawkes.log import Log
from whyboard.specs.wording import count, span, time_unit

PER_PAGE = 15
SPOTS = 250  # along a row, each about as wide as a tick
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


def time_scale(times: np.ndarray, longest: float, clock: bool) -> tuple[Callable, dict[float, str], str]:
    """From time to 0..1, its ticks and its unit. Logarithmic where most events would crowd at the start."""
    early, middle = np.quantile(times[times > 0], [0.1, 0.5]) if times.any() else (longest, longest)
    if middle >= longest / 20:
        size, unit = time_unit(longest, clock)
        end = longest / size
        step = next(n for n in 10 ** np.floor(np.log10(end / 5)) * np.array([1, 2, 5, 10]) if n >= end / 5)
        return (
            lambda time: time / longest,
            {n / end: f"{n:g}" for n in np.arange(0, end * 1.0001, step)},
            unit,
        )

    def position(time: Any) -> Any:
        return np.log1p(time / early) / np.log1p(longest / early)

    powers = {10.0**n: f"{10.0**n:g}" for n in range(int(np.log10(early)) - 1, int(np.log10(longest)) + 1)}
    ticks = {0.0: "0"}
    for time, text in (CLOCK_TICKS if clock else powers).items():
        if max(ticks) + 1 / 7 < position(time) <= 1:
            ticks[position(time)] = text
    return position, ticks, "log scale" if clock else "time units, log scale"


class SequencesView(View):
    title = "Sequences"
    help = "A row a sequence, a tick an event. Drag across rows to select."
    needs = ("cohort", "edges", "pairs")
    follows = ("edge", "sequences")
    individual = True
    narrowest = 420

    def build(self) -> list[Any]:
        self.first = 0
        extent: dict[str, Any] = {"x_range": (-0.25, 1.08), "y_range": (PER_PAGE + 1.3, -0.6)}
        self.plot = plot = plots.figure(380, **extent, x_axis_type=None, y_axis_type=None, min_border=0)
        self.spans = models.ColumnDataSource({"y": [], "end": [], "tip": []})
        self.labels = models.ColumnDataSource({"x": [], "y": [], "text": [], "align": [], "grid": []})
        self.marks = models.ColumnDataSource(
            {"x": [], "y": [], "colour": [], "size": [], "tip": []}, name="sequences"
        )
        plot.segment("x", -0.5, "x", PER_PAGE - 0.5, source=self.labels, color=theme.GREY, alpha="grid")
        bars = plot.hbar(
            "y", 0.7, "end", source=self.spans, fill_color=theme.GREY, fill_alpha=0.12, line_color=None
        )
        dashes = {"marker": "dash", "angle": np.pi / 2, "line_width": 2}
        ticks = plot.scatter("x", "y", source=self.marks, size="size", color="colour", **dashes)
        font = {"text_font": {"value": theme.FONT}, "text_font_size": "11.5px", "text_baseline": "middle"}
        self.text = plot.text("x", "y", "text", source=self.labels, text_align="align", **font).glyph
        plots.hover(plot, ticks)
        plots.hover(plot, bars, attachment="above")
        plots.on_brush(plot, self._brushed, "height")
        self.status, self.legend = Text(look="muted"), Text()
        self.pagers = [button("Previous", lambda: self._turn(-1)), button("Next", lambda: self._turn(1))]
        page = button("Select these", lambda: self._select(self.shown))
        self.uses = [
            button("Make these the cohort", self._make_cohort),
            button("Clear selection", lambda: self._select(self.shown[:0])),
        ]
        return [self.status, plots.pane(plot), self.legend, row(*self.pagers, page), row(*self.uses)]

    def follow(self) -> None:
        self.first = 0
        self.draw()

    def draw(self) -> None:
        cohort, picked = self.results.get("cohort"), self.selection.sequences
        listed = (
            np.arange(len(cohort.sequences))
            if picked is None
            else np.sort(cohort.sequences.get_indexer(picked))
        )
        self.first = self.first if self.first < len(listed) else 0
        self.shown = listed[self.first : self.first + PER_PAGE]
        cause, effect = self.selection.focus(self.results)
        colours = {effect: theme.RED, cause: theme.BLUE}
        self._draw_timelines(cohort, colours)
        which = count(len(listed), "sequence" if picked is None else "selected sequence")
        self.status.say(f"{self.first + 1:,} to {self.first + len(self.shown):,} of {which}")
        self.pagers[0].disabled = self.first == 0
        self.pagers[1].disabled = self.first + PER_PAGE >= len(listed)
        # Without a sequence column there is one sequence, which is the cohort already.
        self.uses[0].disabled = picked is None or not self.results.values["sequence"]
        self.uses[1].disabled = picked is None
        swatches = (swatch(colours[name], name) for name in dict.fromkeys([cause, effect]))
        self.legend.say(legend(*swatches, swatch(theme.GREY, "other events")))

    def _draw_timelines(self, cohort: Log, colours: dict[str, str]) -> None:
        events, shown, clock = cohort.events, self.shown, cohort.clock
        rows = np.concatenate([np.arange(*events.offsets[s : s + 2]) for s in shown])
        lengths = events.length[shown]
        position, ticks, unit = time_scale(events.time[rows], lengths.max() or 1.0, clock)
        # The two types in focus go on top. Of ticks that would hide each other, one is sent.
        layer = np.zeros(events.types, int)
        layer[[cohort.types.index(name) for name in colours]] = np.arange(1, len(colours) + 1)
        spot = layer[events.type[rows]] * events.sequences + events.sequence[rows]
        spot = spot * (SPOTS + 1) + (position(events.time[rows]) * SPOTS).astype(int)
        _, first, together = np.unique(spot, return_index=True, return_counts=True)
        rows = rows[first]
        names, times = [cohort.types[t] for t in events.type[rows]], events.time[rows]
        identifiers = cohort.sequences[shown]
        labels: list[tuple] = [
            (-0.02, y, shortened(name, 11), "right", 0) for y, name in enumerate(identifiers)
        ]
        labels += [(x, PER_PAGE - 0.1, text, "center", 0.25) for x, text in ticks.items()]
        labels.append((0.5, PER_PAGE + 0.8, f"Time since the start of the sequence ({unit})", "center", 0))
        self.labels.data = dict(zip(self.labels.data, map(list, zip(*labels))))
        self.text.text_color = theme.ink(self.dark)
        watched = [f"{name}, watched for {span(length, clock)}" for name, length in zip(identifiers, lengths)]
        self.spans.data = {"y": list(range(len(shown))), "end": position(lengths).tolist(), "tip": watched}
        self.marks.data = {
            "x": position(times),
            # The cause above and the effect below, or one that follows closely would be hidden.
            "y": np.searchsorted(shown, events.sequence[rows])
            + np.array([0, 0.19, -0.19])[layer[events.type[rows]]],
            "colour": [colours.get(name, theme.GREY) for name in names],
            "size": [11 if name in colours else 7 for name in names],
            "tip": [
                f"{name}\n{span(time, clock)} after the start" + f"\nand {more:,} more here" * (more > 0)
                for name, time, more in zip(names, times.tolist(), (together - 1).tolist())
            ],
        }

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
        if (column := self.results.values["sequence"]) and self.selection.sequences is not None:
            self.board.edit(where={**self.board.spec.where, column: list(self.selection.sequences)})
