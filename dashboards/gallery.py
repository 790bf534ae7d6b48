"""The first page: a card for each analysis on offer."""

from typing import Any
from urllib.parse import urlencode

import panel as pn

from whyboard.dashboards.catalogue import Catalogue, Entry
from whyboard.dashboards.common import theme
from whyboard.dashboards.common.board import dashboard
from whyboard.dashboards.common.shell import home_link, material_page
from whyboard.dashboards.common.text import Text, markup
from whyboard.dashboards.common.widgets import button, column
from whyboard.dashboards.upload import Upload
from whyboard.specs.base import Spec
from whyboard.specs.cache import cache

FRAME = {
    "border": theme.BORDER,
    "border-radius": "8px",
    "padding": "16px",
    "justify-content": "space-between",
}


def gallery(catalogue: Catalogue, uploads: bool, error: str = "") -> Any:
    cards = [_card(name, catalogue.entry(name)) for name in catalogue.names()]
    if catalogue.paths:
        lead = "Pick an analysis." if cards else "There is no spec file here yet. `whyboard new` writes one."
    else:
        lead = "Pick a question. Each opens a live example that you can change freely."
    grid = {
        "display": "grid",
        "grid-template-columns": "repeat(auto-fill, minmax(290px, 1fr))",
        "gap": "16px",
    }
    parts = [
        Text(markup('<h1>Ask your data why</h1><div class="lead">{}</div>', lead), margin=(0, 0, 16, 0)),
        Text(error, "error"),
        column(*cards, styles=grid),
    ]

    def open_upload(spec: Spec) -> None:
        board = dashboard(spec)
        board.shell.occupy(page)
        page.header = [home_link("./")]
        pn.state.on_session_destroyed(lambda _: cache.forget(board.keys_used))

    if uploads:
        parts.append(column(Upload(open_upload).layout, styles=FRAME, margin=(16, 0)))
    page = material_page("whyboard", [column(*parts, margin=24, max_width=1100, align="center")])
    return page


def _card(name: str, entry: Entry) -> Any:
    words = Text(markup("<h2>{}</h2><p>{}</p>", entry.title, entry.description))
    link = button("Open", lambda: None, primary=True, href=f"?{urlencode({'spec': name})}")
    return pn.Column(
        words, Text(entry.error, "error") if entry.error else link, styles=FRAME, sizing_mode="stretch_width"
    )
