"""Plots in the house style. Make one once, and afterwards rewrite only its data.

Give data sources fixed column names, and pass users' names as values, labels or `PlainText`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import panel as pn
from bokeh import events, models, plotting

from whyboard.dashboards.common import theme
from whyboard.dashboards.common.text import shortened


def styled(plot: Any, height: int, x_label: str = "", y_label: str = "") -> Any:
    plot.update(height=height, sizing_mode="stretch_width", title=None, outline_line_color=None)
    plot.update(toolbar_location="right", toolbar_inner=True, output_backend="canvas")
    plot.add_tools(models.SaveTool(filename="whyboard", description="Save as an image"))
    plot.toolbar.update(logo=None, autohide=True)
    for grid in plot.select(models.Grid):
        grid.update(grid_line_color=theme.GREY, grid_line_alpha=0.18)
    for axis in plot.select(models.Axis):
        axis.update(minor_tick_line_color=None, axis_line_color=theme.GREY, major_tick_line_color=theme.GREY)
        axis.update(axis_label_text_font=theme.FONT, axis_label_text_font_style="normal")
        axis.update(major_label_text_font=theme.FONT, major_label_text_font_size="11px")
        axis.update(axis_label_text_font_size="12px", axis_label_standoff=5)
    label_axes(plot, x_label, y_label)
    return plot


def match_page(plot: Any, dark: bool) -> None:
    """Opaque, so that a saved image is legible."""
    if isinstance(plot, models.Plot):
        plot.update(border_fill_color=theme.paper(dark), border_fill_alpha=1)
        plot.update(background_fill_color=theme.paper(dark), background_fill_alpha=1)


def figure(height: int, x_label: str = "", y_label: str = "", **keywords: Any) -> Any:
    """An empty Bokeh figure, whose only tool appears on hovering and saves it."""
    return styled(plotting.figure(tools="", **keywords), height, x_label, y_label)


def render(element: Any, height: int, x_label: str = "", y_label: str = "") -> Any:
    """Draw a HoloViews object as a Bokeh figure. Its layers are `plot.renderers`, each with a `data_source`."""
    import holoviews as hv
    import holoviews.plotting.bokeh

    plot = hv.render(element, backend="bokeh")
    plot.toolbar.update(tools=[], active_drag=None, active_scroll=None)
    return styled(plot, height, x_label, y_label)


def label_axes(plot: Any, x: str | None = None, y: str | None = None) -> None:
    for axes, label in ((plot.xaxis, x), (plot.yaxis, y)):
        for axis in axes if label is not None else ():
            # A new model would make Bokeh walk the whole document.
            if not (isinstance(axis.axis_label, models.PlainText) and axis.axis_label.text == label):
                axis.axis_label = models.PlainText(text=label) if label else None


def label_ticks(axes: Any, labels: Mapping[Any, str]) -> None:
    """Put these names at these positions, on an axis or a list of them, and no other ticks."""
    # Bokeh takes a string with these signs for TeX. Any new model makes it walk the whole document.
    shown = {
        at: models.PlainText(text=text) if set(text) & set("$\\") else text for at, text in labels.items()
    }
    for axis in axes if isinstance(axes, list) else [axes]:
        if not isinstance(axis.ticker, models.FixedTicker):
            axis.ticker = models.FixedTicker()
        axis.ticker.ticks, axis.major_label_overrides = list(shown), shown


def set_range(axis_range: Any, start: float, end: float) -> None:
    """Also where the reset tool returns to. An empty range would draw nothing, so it is widened."""
    start, end = float(start), float(end if end != start else start + 1)
    axis_range.update(start=start, end=end, reset_start=start, reset_end=end)


def row_figure(height: int, x_label: str = "", **keywords: Any) -> Any:
    """A figure whose rows `label_rows` names."""
    plot = figure(height, x_label, y_range=(1, 0), **keywords)
    plot.yaxis.update(ticker=[], major_tick_line_color=None, major_label_text_font_size="12px")
    plot.ygrid.visible = False
    return plot


def label_rows(plot: Any, names: Sequence[str], most: int = 30) -> None:
    """Name the rows 0, 1, ... from the top, in at most so many letters each."""
    label_ticks(plot.yaxis, {row: shortened(name, most) for row, name in enumerate(names)})
    set_range(plot.y_range, max(len(names), 1) - 0.5, -0.5)


def label_matrix(plot: Any, names: Sequence[str], most: int) -> None:
    """Name the rows from the top and the columns from the left, alike."""
    label_ticks([*plot.xaxis, *plot.yaxis], {n: shortened(name, most) for n, name in enumerate(names)})
    set_range(plot.x_range, -0.55, len(names) - 0.45)
    set_range(plot.y_range, len(names) - 0.45, -0.55)


def cell_at(x: float, y: float, names: Sequence[str]) -> tuple[str, str] | None:
    """The names of the row and the column of such a matrix that hold a point."""
    row, column = round(y), round(x)
    return (names[row], names[column]) if 0 <= row < len(names) and 0 <= column < len(names) else None


def hover(plot: Any, *renderers: Any, **keywords: Any) -> None:
    """Show the column `tip` of the mark under the pointer, as plain text with its line breaks."""
    template = f'<div style="white-space: pre-line; max-width: 320px; font: 12.5px {theme.FONT}">@tip</div>'
    plot.add_tools(
        models.HoverTool(renderers=list(renderers), tooltips=template, visible=False, limit=1, **keywords)
    )


def on_tap(plot: Any, callback: Callable[[Any, Any], None]) -> None:
    """Call back with the point, in data coordinates."""
    plot.on_event(events.Tap, lambda event: callback(event.x, event.y))


def on_brush(
    plot: Any, callback: Callable[[dict], None], dimensions: str = "width", lasso: bool = False
) -> Any:
    """Call back with a finished brush: `x0`, `x1`, `y0` and `y1` for a box, lists `x` and `y` for a lasso.

    Only the geometry travels; the tool selects no marks itself. Returns the tool.
    """
    shape: dict[str, Any] = {"renderers": []} | ({} if lasso else {"dimensions": dimensions})
    tool = (models.LassoSelectTool if lasso else models.BoxSelectTool)(continuous=False, **shape)
    plot.add_tools(tool)
    plot.toolbar.active_drag = tool
    kind = "poly" if lasso else "rect"

    def finished(event: Any) -> None:
        if event.final and event.geometry["type"] == kind:
            callback(event.geometry)

    plot.on_event(events.SelectionGeometry, finished)
    return tool


def pane(plot: Any) -> Any:
    return pn.pane.Bokeh(plot, sizing_mode="stretch_width", margin=0)
