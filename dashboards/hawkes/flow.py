"""The flow of sequences from a cause to an effect, in three bands. The plot's heights are pixels."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.layers import Layer, text_layer
from whyboard.dashboards.common.text import legend, shortened, swatch
from whyboard.dashboards.common.widgets import column
from whyboard.engines.hawkes.bands import (
    EFFECT_ONLY,
    FOLLOWED,
    NOT_FOLLOWED,
    Flow,
    followed_by_chance,
    trace_flow,
)
from whyboard.specs.hawkes.log import Log
from whyboard.specs.pairs import Pair
from whyboard.specs.wording import count, percent, span

COLOURS = {FOLLOWED: theme.PURPLE, NOT_FOLLOWED: theme.BLUE, EFFECT_ONLY: theme.RED}
NAMES = {
    FOLLOWED: "Cause, then effect",
    NOT_FOLLOWED: "Cause, not followed",
    EFFECT_ONLY: "Effect without cause",
}
HEADER, CAPTION = 46, 24
HALF_BLOCK = 0.16
LETTER = 6.4  # its width in a header, with its share of the gaps
BOX = "left right top bottom"
LEGEND = legend(
    *(swatch(COLOURS[band], NAMES[band].lower()) for band in NAMES),
    "Height: sequences. Solid: that event came in the window before the effect (or after an unfollowed cause).",
)


class FlowPlot:
    """`narrowest` is its view's least width."""

    def __init__(
        self, name: str, height: int, narrowest: int, on_band: Callable[[int], Any] | None = None
    ) -> None:
        self._height, self._letters, self._on_band = height, int(narrowest / LETTER), on_band
        self._extents: dict[int, tuple[float, float]] = {}  # of each band, with its caption
        self.plot = plot = plots.figure(
            height, x_range=(-0.5, 1), y_range=(height, 0), x_axis_type=None, y_axis_type=None, min_border=0
        )
        self._boxes = Layer(plot.quad, f"{BOX} fill_color fill_alpha tip", name, line_color=None)
        self._chance = Layer(plot.quad, f"{BOX} tip", color=theme.GREY, fill_alpha=0.25, line_dash="dashed")
        self._outline = Layer(plot.quad, BOX, fill_alpha=0, line_color=theme.SELECTED, line_width=3)
        self._labels = text_layer(
            plot, "x y text text_align text_font_size", text_baseline="bottom", text_line_height=1.15
        )
        plots.hover(plot, self._boxes.renderer, self._chance.renderer, point_policy="follow_mouse")
        if on_band:
            plots.on_tap(plot, self._tapped)
        self.layout = column(plots.pane(plot), margin=(2, 0, 6, 0))

    def show(
        self, log: Log, pair: Pair, others: Sequence[str], window: float, step: float, dark: bool
    ) -> str:
        """Draw the flow, and return what it shows as a sentence."""
        cause, effect = map(log.types.index, pair)
        codes = np.array([log.types.index(name) for name in others], int)
        self.flow = flow = trace_flow(log.events, cause, effect, codes, window)
        expected = followed_by_chance(log.events, cause, effect, window, step)
        sizes = np.bincount(flow.band, minlength=4)
        scale = (self._height - HEADER - 3 * CAPTION - 3) / sizes[1:].sum()
        names = [pair[0], *(log.types[other] for other in flow.others), pair[1]]
        leads = [
            f"{span(lead, log.clock).replace('time ', '')} before" if lead > 0 else "" for lead in flow.lead
        ]
        width = self._letters // (len(names) + 1)
        headers = [_header(name, remark, width) for name, remark in zip(names, ["cause", *leads, "effect"])]
        headers.append("By chance\n(shifted)")
        for x, header in enumerate(headers):
            self._labels.add(x, HEADER, header, "center", "11px")
        top = float(HEADER)
        for band, name in NAMES.items():
            top += CAPTION
            caption = f"{name}: {count(sizes[band], 'sequence')} ({percent(sizes[band] / len(flow.band))})"
            self._labels.add(-HALF_BLOCK, top - 4, caption, "left", "12.5px")
            for box in _band_boxes(flow, band, names, top, scale):
                self._boxes.add(*box)
            self._extents[band] = top - CAPTION, top + sizes[band] * scale
            top += sizes[band] * scale
        x, top, chance = len(names), HEADER + CAPTION, f"{expected:,.0f}"
        self._labels.add(x, top - 4, chance, "center", "12.5px")
        tip = f"With the effect shifted round within each sequence, {chance} would show cause, then effect"
        self._chance.add(x - HALF_BLOCK, x + HALF_BLOCK, top, top + expected * scale, tip)
        for layer in (self._chance, self._labels, self._boxes):
            layer.flush()
        self.plot.x_range.end, self._labels.renderer.glyph.text_color = x + 0.5, theme.ink(dark)
        return (
            f"{pair[1]} follows {pair[0]} within {span(window, log.clock)} in {sizes[FOLLOWED]:,} of "
            f"{count(len(flow.band), 'sequence')}. Chance alone would give {chance}."
        )

    def highlight(self, band: int | None) -> None:
        if band:
            top, bottom = self._extents[band]
            self._outline.add(-HALF_BLOCK, len(self.flow.others) + 1 + HALF_BLOCK, top + CAPTION, bottom)
        self._outline.flush()

    def _tapped(self, _: float, y: float) -> None:
        for band, (top, bottom) in self._extents.items():
            if self._on_band and top < y <= bottom:
                self._on_band(band)


def _header(name: str, remark: str, width: int) -> str:
    """The name on at most two lines of so many letters."""
    first, *rest = textwrap.wrap(name, width) or [""]
    return "\n".join([first, *[shortened(" ".join(rest), width)] * bool(rest), remark or " "])


def _band_boxes(flow: Flow, band: int, names: list[str], top: float, scale: float) -> list[tuple]:
    """A pale ribbon for each path, and over them a solid block for each run of paths that share an event."""
    counts = flow.path_count[flow.path_band == band]
    ends = np.full((2, len(counts)), [[band != EFFECT_ONLY], [band != NOT_FOLLOWED]])
    has = np.column_stack([ends[0], flow.path_has[flow.path_band == band], ends[1]])
    passed, colour = np.append(0, np.cumsum(counts)), COLOURS[band]
    level, boxes = top + passed * scale, []
    for row, present in enumerate(map(np.flatnonzero, has)):
        tip = f"{count(counts[row], 'sequence')} with\n" + "\n".join(names[x] for x in present)
        boxes.append((present[0], present[-1], *level[row : row + 2], colour, 0.2 + 0.12 * (row % 2), tip))
    for x, present in enumerate(has.T):
        tip = f"{NAMES[band]}\n{names[x]} in {counts[present].sum():,} of {count(passed[-1], 'sequence')}"
        for run in np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2):
            boxes.append((x - HALF_BLOCK, x + HALF_BLOCK, *level[run], colour, 1.0, tip))
    return boxes
