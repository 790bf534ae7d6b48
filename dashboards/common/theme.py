"""Colours that mean the same in every view, suit colour-blind readers, and work in light and dark."""

from collections.abc import Sequence

import numpy as np
from bokeh.palettes import interp_palette

# Okabe and Ito's palette.
BLUE, ORANGE, GREEN, RED = "#0f7fc4", "#e69f00", "#009e73", "#d55e00"
PURPLE, SKY, YELLOW, GREY = "#cc79a7", "#56b4e9", "#d6c520", "#8b929b"
SELECTED = ORANGE
NAVY = "#17598a"
FONT = "Roboto, Helvetica, Arial, sans-serif"
BORDER = "1px solid rgba(128, 134, 144, 0.3)"

MATERIAL = {
    mode: {"palette": {"primary": {"main": colour}}, "typography": {"fontSize": 13.5}}
    for mode, colour in (("light", NAVY), ("dark", "#4a9bd4"))
}


def ink(dark: bool) -> str:
    return "#e6e9ee" if dark else "#1d232b"


def paper(dark: bool) -> str:
    return "#121212" if dark else "#ffffff"


def magnitude(dark: bool) -> tuple[str, ...]:
    """From weak to strong; strong stands out most from the page."""
    stops = ("#3b5a78", "#3f9fdc", "#d3f0ff") if dark else ("#a5c8e4", "#2b83c4", "#0a2c5c")
    return interp_palette(stops, 64)


def diverging(dark: bool) -> tuple[str, ...]:
    """From negative (blue) to positive (red)."""
    return interp_palette((BLUE, "#2b2e33" if dark else "#f3f3f3", RED), 65)


def shades(fractions: Sequence[float] | np.ndarray, palette: Sequence[str]) -> list[str]:
    """The palette's colour for each value from 0 to 1."""
    places = np.clip(np.nan_to_num(np.asarray(fractions, float)), 0, 1) * (len(palette) - 1)
    return [palette[place] for place in places.round().astype(int)]
