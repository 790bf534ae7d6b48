"""What the views share: colours with one meaning, labels, and zooming."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from bokeh import events, models

from whyboard.dashboards.common import theme
from whyboard.dashboards.common.text import shortened, swatch
from whyboard.specs.rnn.series import Series
from whyboard.specs.stages import Results
from whyboard.specs.wording import digits

# Orange is left to mean "selected".
TYPE_COLOURS = (
    *(theme.BLUE, theme.GREEN, theme.PURPLE, theme.SKY, theme.RED, theme.YELLOW),
    *("#7b5cc9", "#8c6239", "#44aa99", "#aa3377", "#7a8a1e", "#ee8888", "#4d6a8a", "#99cc66", "#c2a58a"),
)
CASE_COLOURS = ("#d6336c", "#845ef7", "#12a4a4")
# A field's label stands above its box.
BELOW_LEGEND = (6, 0, 0, 0)


# On the overlay, so that a brush does not repaint the marks below it.
BRUSHED: dict[str, Any] = {"fill_color": theme.SELECTED, "line_color": None, "level": "overlay"}


def type_colours(series: Series) -> dict[str, str]:
    """By what is measured. Beyond the palette, the rarest types are grey."""
    counts = Counter(feature.column for feature in series.features)
    if len(counts) > len(TYPE_COLOURS) and len(counts) > len(series.features) / 2:
        return dict.fromkeys(
            counts, theme.BLUE
        )  # Each column is a type of its own, so colour would say nothing.
    ordered = sorted(counts, key=lambda column: -counts[column])
    return dict.fromkeys(ordered, theme.GREY) | dict(zip(ordered, TYPE_COLOURS))


def feature_colours(series: Series) -> np.ndarray:
    colours = type_colours(series)
    return np.array([colours[feature.column] for feature in series.features], object)


def type_legend(series: Series, features: Iterable[int]) -> list[Any]:
    shown = {series.features[feature].column for feature in features}
    colours = {column: colour for column, colour in type_colours(series).items() if column in shown}
    if len(colours) > 1 and set(colours.values()) == {theme.BLUE}:
        return [swatch(theme.BLUE, "features")]
    named = [swatch(colour, shortened(name, 20)) for name, colour in colours.items() if colour != theme.GREY]
    return named + [swatch(theme.GREY, "other types")] * (len(named) < len(colours))


def case_legend(opened: Iterable[int]) -> list[Any]:
    return [swatch(colour, f"case {case}") for case, colour in zip(opened, CASE_COLOURS)]


def cluster_name(side: str, label: int) -> str:
    return f"{side} set aside" if label < 0 else f"{side} {label}"


def cluster_order(labels: np.ndarray) -> list[int]:
    """Those set aside come last."""
    return sorted(set(labels.tolist()), key=lambda label: (label < 0, label))


def case_tips(results: Results, cases: np.ndarray) -> list[str]:
    windowed, forecast = results.get("windowed"), results.get("gradients").forecast
    times = results.get("timeline").labels(windowed.ends[cases])
    return [
        f"Case {case}, {time}\nForecast {digits(forecast[case], 3)}, truth {digits(windowed.truth[case], 3)}"
        for case, time in zip(cases, times)
    ]


def lag_ticks(steps: int, most: int = 12) -> range:
    """Lags to label, from the newest step back."""
    return range(0, steps, -(-steps // most))


def add_zoom(plot: Any, changed: Callable[[], None], dimensions: str) -> None:
    """Buttons to zoom, pan and reset. `changed` can then draw what is in sight in more detail."""
    plot.add_tools(
        models.PanTool(dimensions=dimensions),
        models.WheelZoomTool(dimensions=dimensions),
        models.ZoomInTool(dimensions=dimensions, factor=0.4),
        models.ZoomOutTool(dimensions=dimensions, factor=0.4),
        models.ResetTool(),
    )
    plot.update(toolbar_location="above", toolbar_inner=False)
    plot.toolbar.update(autohide=False, active_scroll=None)

    def moved(event: Any) -> None:
        if None not in (event.x0, event.x1, event.y0, event.y1):
            plot.x_range.update(start=event.x0, end=event.x1)
            plot.y_range.update(start=event.y0, end=event.y1)
            changed()

    plot.on_event(events.RangesUpdate, moved)
