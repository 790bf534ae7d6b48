"""The cases on a plane, near each other where the model uses the same clusters at the same steps."""

from functools import partial
from typing import Any

import numpy as np
from bokeh.transform import linear_cmap

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.layers import Layer
from whyboard.dashboards.common.text import Text, legend, ramp, swatch
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import Picker, row
from whyboard.dashboards.rnn import marks
from whyboard.specs.wording import digits

# Where cases overlap on the screen, one mark stands for them all. A brush still selects every one.
COLUMNS, ROWS = 72, 32
NEAR = 0.04  # of the plot, for a click


def inside_polygon(points: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """By the number of edges that a ray to the right crosses."""
    inside, across, up = np.zeros(len(points), bool), points[:, 0].copy(), points[:, 1].copy()
    for x0, y0, x1, y1 in zip(x, y, np.roll(x, 1), np.roll(y, 1)):
        if y0 != y1:
            inside ^= ((y0 > up) != (y1 > up)) & (across < x0 + (up - y0) * ((x1 - x0) / (y1 - y0)))
    return inside


class ProjectionView(View):
    title = "Cases that use the same features lie together"
    needs = ("components", "gradients")
    follows = ("cases", "opened", "features")
    slow = True
    individual = True
    narrowest = 440

    def build(self) -> list[Any]:
        self.plot = plot = plots.figure(235, x_range=(0, 1), y_range=(0, 1))
        plot.axis.visible = plot.grid.visible = False
        self.brushed = Layer(
            plot.scatter,
            "x y",
            "projection_brush",
            marker="square",
            size=8,
            **marks.BRUSHED,
            fill_alpha=0.55,
        )
        shade = linear_cmap("shade", theme.magnitude(False), 0, 1, nan_color=theme.GREY)
        self.dots = Layer(
            plot.scatter, "x y shade tip", "projection", size=5, fill_color=shade, line_color=None
        )
        self.opened = Layer(plot.scatter, "x y line_color", size=14, fill_color=None, line_width=2.5)
        plots.hover(plot, self.dots.renderer)
        plots.on_brush(plot, self._lassoed, lasso=True)
        plots.on_brush(plot, self._boxed, "both")
        plots.on_tap(plot, self._tapped)
        marks.add_zoom(plot, self._draw_dots, "both")
        self.colour = Picker("Colour by", lambda _: self._draw_dots())
        self.choice = Picker("Select cases", self._choose)
        self.legend, self._embedded = Text(), ""
        return [
            plots.pane(plot),
            self.legend,
            row(self.colour.widget, self.choice.widget, margin=marks.BELOW_LEGEND),
        ]

    def draw(self) -> None:
        self.colour.offer(["Forecast", "Error", "Highlighted features"], self.colour.value)
        self._highlighted = self.selection.features
        key = self.results.key("embedding")
        if self._embedded != key:
            self._embedded = ""
            self._place(self.results.get("components")[:, :2])
            self.background(partial(self.results.get, "embedding"), partial(self._embed, key))
        else:
            self._draw_dots()

    def signature(self, results: Any) -> Any:
        return super().signature(results), results.key("embedding")

    def _embed(self, key: str, points: np.ndarray) -> None:
        self._embedded = key
        self._place(points)

    def _place(self, points: np.ndarray) -> None:
        low, width = points.min(axis=0), np.ptp(points, axis=0)
        self.points = np.where(width > 0, (points - low) / np.where(width > 0, width, 1), 0.5).astype(
            np.float32
        )
        for axis_range in (self.plot.x_range, self.plot.y_range):
            plots.set_range(axis_range, -0.04, 1.04)
        self._draw_dots()

    def _on_screen(self, points: np.ndarray) -> np.ndarray:
        x, y = self.plot.x_range, self.plot.y_range
        return (points - [x.start, y.start]) / [x.end - x.start, y.end - y.start]

    def _draw_dots(self) -> None:
        places = self._on_screen(self.points)
        seen = ((places >= 0) & (places < 1)).all(axis=1)
        self.cells = np.where(seen, (places * [COLUMNS, ROWS]).astype(int) @ [ROWS, 1], -1)
        shown = self._one_a_cell(np.arange(len(places)))
        values, label, palette = self._colouring()
        known = values[np.isfinite(values)]
        low, high = np.quantile(known, [0.02, 0.98]) if len(known) else (np.nan, np.nan)
        if self.colour.value == "Error":
            high = max(abs(low), abs(high))
            low = -high
        self.dots.renderer.glyph.fill_color.transform.palette = palette
        shares = ((values[shown] - low) / (high - low or 1)).astype(np.float32)
        self.dots.show(*self.points[shown].T.copy(), shares, marks.case_tips(self.results, shown))
        entries = [
            ramp(label.lower(), palette, digits(low), digits(high)),
            swatch(theme.SELECTED, "selected"),
        ]
        entries += [swatch(theme.GREY, "unknown")] * (len(known) < len(values))
        method = "t-SNE" if self._embedded else "PCA, until t-SNE is ready"
        self._entries, self._hint = entries, f"{method}. Click a case to open it under Cases."
        self._draw_selection()

    def _one_a_cell(self, cases: np.ndarray) -> np.ndarray:
        cells, firsts = np.unique(self.cells[cases], return_index=True)
        return cases[firsts[cells >= 0]]

    def _colouring(self) -> tuple[np.ndarray, str, tuple[str, ...]]:
        gradients = self.results.get("gradients")
        if self.colour.value == "Error":
            palette = (*theme.diverging(self.dark)[:24], *theme.diverging(self.dark)[-24:])
            return gradients.forecast - self.results.get("windowed").truth, "Forecast less truth", palette
        if self.colour.value == "Forecast":
            return gradients.forecast, "Forecast", theme.magnitude(self.dark)
        names = self.results.get("series").names
        places = [
            place for place, feature in enumerate(gradients.top) if names[feature] in self.selection.features
        ]
        label = "Their importance" if places else "Importance of the top feature"
        return np.abs(gradients.kept[places or [0]]).sum(axis=(0, 1)), label, theme.magnitude(self.dark)

    def follow(self) -> None:
        recolour = (
            self._highlighted != self.selection.features and self.colour.value == "Highlighted features"
        )
        self._highlighted = self.selection.features
        self._draw_dots() if recolour else self._draw_selection()

    def _draw_selection(self) -> None:
        picked = self.selection
        self.brushed.show(
            *self.points[[] if picked.cases is None else self._one_a_cell(picked.cases)].T.copy()
        )
        self.opened.show(*self.points[list(picked.opened)].T.copy(), marks.CASE_COLOURS[: len(picked.opened)])
        self.legend.say(legend(*self._entries, *marks.case_legend(picked.opened), self._hint))
        present = "All" if picked.cases is None else "As selected"
        if self.choice.value != present:
            rules = ["All", "Highest forecasts", "Lowest forecasts", "Largest errors", "Scored cases"]
            self.choice.offer(list(dict.fromkeys([present, *rules])), present)

    def _choose(self, rule: str) -> None:
        """Each extreme is a tenth of the cases."""
        forecast = self.results.get("gradients").forecast
        error = np.nan_to_num(np.abs(forecast - self.results.get("windowed").truth), nan=-1)
        extremes = {"Highest forecasts": forecast, "Lowest forecasts": -forecast, "Largest errors": error}
        masks = {name: values >= np.quantile(values, 0.9) for name, values in extremes.items()}
        masks["Largest errors"] &= error >= 0
        self.selection.brush((masks | {"Scored cases": self.results.get("prepared").scored}).get(rule))
        self._draw_selection()

    def _boxed(self, box: dict) -> None:
        low, high = np.sort([[box["x0"], box["y0"]], [box["x1"], box["y1"]]], axis=0)
        self.selection.brush(((self.points >= low) & (self.points <= high)).all(axis=1))

    def _lassoed(self, outline: dict) -> None:
        self.selection.brush(inside_polygon(self.points, np.array(outline["x"]), np.array(outline["y"])))

    def _tapped(self, x: float, y: float) -> None:
        shown = self._one_a_cell(np.arange(len(self.points)))
        apart = (self._on_screen(self.points[shown]) - self._on_screen(np.array([x, y]))) * [
            COLUMNS / ROWS,
            1,
        ]
        distances = np.hypot(*apart.T)
        if distances.min(initial=1) < NEAR:
            self.selection.open(shown[distances.argmin()])
