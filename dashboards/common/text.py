"""Users' text stays text. Whatever holds a name from the data reaches the page through this module.

A bare string in a Panel layout, and the text of Markdown, Alert, Typography, Card and Tabs, is markup.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import panel as pn
from markupsafe import Markup, escape

from whyboard.dashboards.common import theme

STYLE = f"""
:host {{ font: 14px/1.45 {theme.FONT}; color: inherit; overflow-wrap: anywhere; }}
h1 {{ font-size: 22px; font-weight: 500; margin: 0; }}
h2 {{ font-size: 15px; font-weight: 600; margin: 0; }}
p, ul {{ margin: 0 0 6px; }} ul {{ padding-left: 20px; }}
.lead {{ font-size: 16px; }}
.muted {{ opacity: 0.72; font-size: 12.5px; }}
.error, .warning {{ border-left: 3px solid {theme.RED}; background: {theme.RED}1f; }}
.error, .warning {{ padding: 6px 10px; white-space: pre-line; }}
.warning {{ border-color: {theme.ORANGE}; background: {theme.ORANGE}1f; }}
.legend {{ display: flex; flex-wrap: wrap; gap: 2px 16px; font-size: 12.5px; align-items: center; }}
.swatch {{ display: inline-block; width: 12px; height: 12px; margin: 0 5px -2px 0; border-radius: 3px; }}
.ramp {{ display: inline-block; width: 90px; height: 9px; margin: 0 5px; border-radius: 3px; }}
table {{ border-collapse: collapse; width: 100%; }}
th, td {{ text-align: left; padding: 3px 10px 3px 0; border-bottom: {theme.BORDER}; vertical-align: top; }}
th {{ font-weight: 500; opacity: 0.8; overflow-wrap: normal; }}
"""


def markup(template: str, *values: Any) -> Markup:
    """Our own HTML, with each `{}` filled by a value that is escaped unless it is `Markup` already."""
    return Markup(template).format(*values)


def joined(parts: Iterable[Any]) -> Markup:
    return Markup("").join(parts)


def bullets(lines: Iterable[Any]) -> Markup:
    return markup("<ul>{}</ul>", joined(markup("<li>{}</li>", line) for line in lines))


def facts(rows: Mapping[Any, Any]) -> Markup:
    """A small table of labels and values."""
    return markup(
        "<table>{}</table>", joined(markup("<tr><th>{}</th><td>{}</td></tr>", *r) for r in rows.items())
    )


def bar(share: float, colour: str, label: Any, tip: str) -> Markup:
    """A small bar with its value beside it. `share` is of the longest that fits."""
    return markup(
        '<div title="{}" style="display: flex; align-items: center; gap: 6px; font-size: 12.5px; line-height: 16px">'
        '<span style="flex: none; height: 10px; width: calc((100% - 64px) * {} + 1px); background: {}"></span>'
        '<span style="white-space: nowrap">{}</span></div>',
        *(tip, f"{share:.4f}", colour, label),
    )


def bar_chart(rows: Iterable[tuple[Any, Markup]], names_width: int = 42) -> Markup:
    """Each row is a name and its bars. The names take this many percent of the width."""
    row = '<tr><td style="width: {}%">{}</td><td style="vertical-align: middle">{}</td></tr>'
    return markup(
        '<table style="margin: 4px 0">{}</table>', joined(markup(row, names_width, *each) for each in rows)
    )


def swatch(colour: str, label: Any) -> Markup:
    return markup('<span><span class="swatch" style="background: {}"></span>{}</span>', colour, label)


def ramp(label: Any, palette: Sequence[str], low: Any, high: Any) -> Markup:
    stops = ", ".join([*palette[:: max(len(palette) // 6, 1)], palette[-1]])
    bar = markup('<span class="ramp" style="background: linear-gradient(90deg, {})"></span>', stops)
    return markup("<span>{}: {}{}{}</span>", label, low, bar, high)


def legend(*entries: Any) -> Markup:
    """A line of swatches, ramps and plain remarks."""
    return markup(
        '<div class="legend">{}</div>', joined(markup("<span>{}</span>", entry) for entry in entries)
    )


def shortened(name: str, most: int) -> str:
    """Cut in the middle, since names often differ only at their ends."""
    name = " ".join(name.split())
    return name if len(name) <= most else f"{name[: most - most // 3 - 1]}…{name[-(most // 3) :]}"


class Text(pn.pane.HTML):
    """A pane for a string or `Markup`. `look` is a class of `STYLE`, such as "muted" or "error"."""

    priority = False

    def __init__(self, content: Any = "", look: str = "", **keywords: Any) -> None:
        defaults = {"sizing_mode": "stretch_width", "margin": (2, 0), "stylesheets": [STYLE]}
        super().__init__("", disable_math=True, **defaults | keywords)
        self._look = look
        self.say(content)

    def say(self, content: Any) -> None:
        self.object = str(markup('<div class="{}">{}</div>', self._look, escape(content))) if content else ""

    def _update(self, ref: str, model: Any) -> None:
        # Panel would send the style sheets again too, and in a notebook from a CDN.
        model.text = self._transform_object(self.object)["object"]
