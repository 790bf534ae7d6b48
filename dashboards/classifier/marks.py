"""Small marks in HTML, and a pane whose marks can be clicked."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import param
from markupsafe import Markup
from panel.custom import JSComponent

from whyboard.dashboards.common import theme
from whyboard.dashboards.common.text import STYLE, Text, joined, legend, markup, shortened
from whyboard.dashboards.common.view import View
from whyboard.engines.classifier.outcomes import FN, FP, TN, TP

# The colour is the prediction, and hatching marks an error.
NAMES = ("true positive", "false positive", "true negative", "false negative")
COLOURS = (theme.PURPLE, theme.PURPLE, theme.SKY, theme.SKY)
ORDER = (TP, FP, FN, TN)
HATCH = "#1d232b"
STRIPES = f"repeating-linear-gradient(135deg, {HATCH}bb 0 1.2px, transparent 1.2px 4.5px)"
LOOK = Markup(f"""<style>
.c-table {{ table-layout: fixed; font-size: 13px; }}
.c-table td, .c-table th {{ vertical-align: middle; padding: 3px 6px; }}
.c-table th {{ font-size: 12.5px; }}
.c-table .c-number {{ text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }}
.c-0, .c-1 {{ background-color: {COLOURS[TP]}; }} .c-2, .c-3 {{ background-color: {COLOURS[TN]}; }}
.c-1, .c-3 {{ background-image: {STRIPES}; }}
.c-bar {{ display: flex; height: 13px; min-width: 3px; }}
.c-tag {{ display: inline-block; padding: 0 6px; margin: 1px 3px 1px 0; border-radius: 4px; }}
.c-tag {{ background: {theme.GREY}33; }}
.c-support {{ background: none; outline: 1px dashed {theme.GREY}; outline-offset: -1px; }}
.c-line {{ display: flex; flex-wrap: wrap; gap: 5px 6px; align-items: center; font-size: 13px; margin: 3px 0; }}
.c-picked {{ background: {theme.SELECTED}44; }}
</style>""")
LIVE_LOOK = f"""
[data-act] {{ cursor: pointer; }} [data-act]:hover {{ box-shadow: inset 0 0 0 99px {theme.GREY}22; }}
button {{ font: inherit; font-size: 13px; color: inherit; background: none; padding: 2px 9px; }}
button {{ border: 1px solid {theme.GREY}99; border-radius: 4px; }}
button.c-picked {{ border-color: {theme.SELECTED}; }} button:disabled {{ opacity: 0.4; cursor: default; }}
"""


class Clickable(JSComponent):
    """Shows `Markup`. A click on an element made with `act` calls back with its arguments.

    One of these stands for a dozen widgets, and is redrawn in a few milliseconds.
    """

    html = param.String()
    _stylesheets = [STYLE, LIVE_LOOK]
    _esm = """
    export function render({model}) {
      const root = document.createElement("div")
      const send = event => {
        const target = event.target.closest("[data-act]")
        if (target && !target.disabled) model.send_msg(target.dataset.act)
      }
      root.onclick = send
      root.onkeydown = event => event.key == "Enter" && event.target.tagName != "BUTTON" && send(event)
      const draw = () => root.innerHTML = model.html
      model.on("html", draw)
      draw()
      return root
    }"""

    def __init__(self, name: str, **actions: Callable[..., Any]) -> None:
        super().__init__(name=name, sizing_mode="stretch_width", margin=(2, 0))
        self._actions, self._content = actions, Markup()

    def say(self, content: Markup, static: Markup | None = None) -> None:
        """`static` is what a report shows instead."""
        self.html, self._content = str(LOOK + content), content if static is None else static

    def exhibit(self) -> Text:
        return Text(LOOK + self._content)

    def _handle_msg(self, message: str) -> None:
        # A click on something that has since been redrawn away is dropped.
        if isinstance(message, str) and str(markup('data-act="{}"', message)) in self.html:
            action, *arguments = json.loads(message)
            self._actions[action](*arguments)


class MarkedView(View):
    def exhibits(self) -> list[Any]:
        return [part.exhibit() if isinstance(part, Clickable) else part for part in self.body[0]]


def act(action: str, *arguments: Any) -> Markup:
    return markup('data-act="{}" tabindex="0"', json.dumps([action, *arguments]))


def push(
    label: str, action: str, *arguments: Any, on: bool = False, enabled: bool = True, tip: str = ""
) -> Markup:
    """A button."""
    state = "c-picked" * on, tip, "disabled" * (not enabled)
    return markup('<button {} class="{}" title="{}" {}>{}</button>', act(action, *arguments), *state, label)


def line(*parts: Any) -> Markup:
    return markup(
        '<div class="c-line">{}</div>', joined(markup("<span>{}</span>", part) for part in parts if part)
    )


def table(widths: Sequence[str], headers: Sequence[Any], rows: Sequence[Markup]) -> Markup:
    columns = joined(markup('<col style="width: {}">', width) for width in widths)
    return markup('<table class="c-table">{}<tr>{}</tr>{}</table>', columns, joined(headers), joined(rows))


def table_row(action: Markup, picked: bool, *cells: Markup) -> Markup:
    return markup('<tr {} class="{}">{}</tr>', action, "c-picked" * picked, joined(cells))


def cell(
    content: Any, number: bool = False, tip: str = "", tag: str = "td", extra: Markup | str = ""
) -> Markup:
    return markup('<{0} class="{1}" title="{2}" {3}>{4}</{0}>', tag, "c-number" * number, tip, extra, content)


def header(content: Any, number: bool = False, tip: str = "", extra: Markup | str = "") -> Markup:
    return cell(content, number, tip, "th", extra)


def outcome_words(counts: np.ndarray) -> str:
    return "\n".join(f"{counts[each]:,} {NAMES[each]}" for each in ORDER if counts[each])


def outcome_bar(counts: np.ndarray, longest: int) -> Markup:
    parts = joined(
        markup('<span class="c-{}" style="flex: {}"></span>', n, counts[n]) for n in ORDER if counts[n]
    )
    width = f"{100 * counts.sum() / max(longest, 1):.1f}"
    return cell(
        markup('<div class="c-bar" style="width: {}%">{}</div>', width, parts), tip=outcome_words(counts)
    )


def outcome_legend(*more: Any) -> Markup:
    return legend(*(markup('<span class="swatch c-{}"></span>{}', n, NAMES[n]) for n in ORDER), *more)


def group_name(features: tuple[str, ...], status: str, most: int | None = 3) -> Markup:
    if status != "explained":
        tip = "No removal changes the label" if status == "unflippable" else "The search found no explanation"
        support = (
            markup('<span class="c-tag c-support">{}</span>', shortened(features[0], 40)) if features else ""
        )
        words = "supported by " if features else "nothing supports it"
        return cell(markup("<i>{}:</i> {}{}", status, words, support), tip=tip)
    tags = joined(markup('<span class="c-tag">{}</span>', shortened(name, 40)) for name in features[:most])
    rest = len(features) - len(features[:most])
    return cell(tags + (f"+{rest} more" if rest else ""), tip=" + ".join(features))
