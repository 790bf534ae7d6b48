"""Forecast and truth over time, as means over as many spans as the plot can show."""

from typing import Any

import holoviews as hv
import numpy as np
from bokeh import models

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.layers import Layer
from whyboard.dashboards.common.text import Text, legend, shortened, swatch
from whyboard.dashboards.common.view import View
from whyboard.dashboards.rnn import marks
from whyboard.specs.wording import count, digits

SPANS = 300


class TimelineView(View):
    title = "Forecast and truth"
    needs = ("gradients", "summary")
    follows = ("cases", "opened")
    individual = True
    narrowest = 440

    def build(self) -> list[Any]:
        self.plot = plot = plots.render(hv.Curve([(0, 0), (1, 1)]), 150)
        self.truth = plot.renderers[0]
        self.truth.glyph.update(line_color=theme.GREY, line_width=3.5, line_alpha=0.6)
        self._plain_axis = plot.xaxis[0].ticker, plot.xaxis[0].formatter
        self.strips = Layer(plot.vstrip, "x0 x1 fill_alpha", "timeline_brush", **marks.BRUSHED)
        self.forecast = Layer(plot.line, "x y tip", "timeline", line_color=theme.BLUE, line_width=1.2)
        self.test_start = Layer(plot.vspan, "x", line_color=theme.GREY, line_dash="dashed", line_width=1.5)
        self.opened = Layer(plot.vspan, "x line_color", line_width=2)
        plots.hover(plot, self.forecast.renderer, mode="vline")
        plots.on_brush(plot, self._brushed)
        plots.on_tap(plot, lambda x, _: self.selection.open(int(np.abs(self.times - x).argmin())))
        marks.add_zoom(plot, self._draw_lines, "width")
        self.legend = Text()
        return [plots.pane(plot), self.legend]

    def draw(self) -> None:
        timeline, windowed = self.results.get("timeline"), self.results.get("windowed")
        unit = 1000 if timeline.clock else 1
        # Bokeh shows clock times as they are in UTC, so a zone's offset is added.
        local = timeline.times.tz_localize(None).as_unit("ms").asi8 if timeline.clock else timeline.seconds
        self.step = timeline.step * unit
        self.times = local[windowed.ends] + windowed.horizon * self.step
        dated = (
            models.DatetimeTicker(desired_num_ticks=5),
            models.DatetimeTickFormatter(days="%d %b", months="%b %Y"),
        )
        ticker, formatter = dated if timeline.clock else self._plain_axis
        self.plot.xaxis.update(ticker=ticker, formatter=formatter)
        target = self.results.get("series").target_name
        plots.label_axes(self.plot, y=shortened(target.rpartition("@")[0] or target, 12) or "Forecast")
        self.plot.yaxis.ticker.desired_num_ticks = 3
        plots.set_range(self.plot.x_range, self.times.min() - self.step / 2, self.times.max() + self.step / 2)
        scored = self.results.get("prepared").scored
        tested = self.results.get("fitted").training and scored.any() and not scored[0]
        self.test_start.show(self.times[scored][: bool(tested)])
        self._draw_lines()

    def _draw_lines(self) -> None:
        windowed, forecast = self.results.get("windowed"), self.results.get("gradients").forecast
        start, end = self.plot.x_range.start, self.plot.x_range.end
        self.width = self.step * max(np.ceil((end - start) / self.step / SPANS), 1)
        self.inside = np.flatnonzero((self.times >= start - self.width) & (self.times <= end + self.width))
        self.origin = self.times[self.inside].min(initial=end) - self.step / 2
        self.spans = ((self.times[self.inside] - self.origin) // self.width).astype(int)
        self.sizes = np.bincount(self.spans)

        def means(values: np.ndarray) -> np.ndarray:
            known = np.isfinite(values := values[self.inside])
            with np.errstate(invalid="ignore"):
                return np.bincount(self.spans, np.where(known, values, 0)) / np.bincount(self.spans, known)

        x, predicted, truth = (
            self.origin + (np.arange(len(self.sizes)) + 0.5) * self.width,
            *map(means, (forecast, windowed.truth)),
        )
        spans, firsts = np.unique(self.spans, return_index=True)
        tips = np.full(len(x), "", object)
        tips[spans] = [
            f"{count(self.sizes[span], 'case')} from {time}\n"
            f"Forecast {digits(predicted[span], 3)}, truth {digits(truth[span], 3)}"
            for span, time in zip(
                spans, self.results.get("timeline").labels(windowed.ends[self.inside[firsts]])
            )
        ]
        self.forecast.show(x, predicted, tips)
        self.truth.data_source.data = {"x": x, "y": truth}
        if len(x):
            low, high = np.nanmin([predicted, truth]), np.nanmax([predicted, truth])
            plots.set_range(self.plot.y_range, low - 0.05 * (high - low), high + 0.05 * (high - low))
        entries: list[Any] = [
            swatch(theme.BLUE, "forecast"),
            swatch(theme.GREY, "truth"),
            swatch(theme.SELECTED, "selected"),
        ]
        if self.width > self.step:
            entries.append(
                f"means over {self.results.get('timeline').duration(round(self.width / self.step))}"
            )
        entries += ["┆ held-out period starts"] * len(self.test_start.source.data["x"])
        self._entries = entries
        self.follow()

    def follow(self) -> None:
        picked = self.selection
        chosen = np.isin(self.inside, [] if picked.cases is None else picked.cases)
        share = np.bincount(self.spans, chosen) / np.maximum(self.sizes, 1)
        left = self.origin + np.flatnonzero(share) * self.width
        self.strips.show(left, left + self.width, 0.08 + 0.3 * share[share > 0])
        self.opened.show(self.times[list(picked.opened)], marks.CASE_COLOURS[: len(picked.opened)])
        self.legend.say(legend(*self._entries, *marks.case_legend(picked.opened)))

    def _brushed(self, box: dict) -> None:
        low, high = sorted((box["x0"], box["x1"]))
        self.selection.brush((self.times >= low) & (self.times <= high))
