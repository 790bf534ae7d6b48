"""The first page: a card for each analysis on offer."""

from typing import Any
from urllib.parse import urlencode

from whyboard.dashboards.catalogue import Catalogue
from whyboard.dashboards.common import theme
from whyboard.dashboards.common.shell import material_page
from whyboard.dashboards.common.text import Text, joined, markup
from whyboard.dashboards.common.widgets import column

CARDS = f"""
.cards {{ display: grid; grid-template-columns: repeat(auto-fill, minmax(280px, 1fr)); gap: 16px; margin-top: 20px; }}
.card {{ display: flex; flex-direction: column; gap: 6px; padding: 16px; border: {theme.BORDER}; border-radius: 8px; }}
.card a {{ margin: auto auto 0 0; padding: 6px 16px; border-radius: 4px; text-decoration: none; }}
.card a {{ background: {theme.NAVY}; color: white; }}
"""


def gallery(catalogue: Catalogue, uploads: bool, error: str = "") -> Any:
    entries = {name: catalogue.entry(name) for name in catalogue.names()}
    cards = [
        _card(each.title, each.description, "Open", {"spec": name}, each.error)
        for name, each in entries.items()
    ]
    if catalogue.paths:
        lead = "Pick an analysis." if cards else "There is no spec file here yet. `whyboard new` writes one."
    else:
        lead = "Pick a question. Each opens a live example that you can change freely."
    if uploads:
        cards.append(
            _card("Open your own data", "A table, an event log or a network.", "Choose a file", {"upload": 1})
        )
    grid = Text(markup('<div class="cards">{}</div>', joined(cards)))
    grid.stylesheets = [*grid.stylesheets, CARDS]
    heading = Text(markup('<h1>Ask your data why</h1><div class="lead">{}</div>', lead))
    return material_page("whyboard", [column(heading, Text(error, "error"), grid, margin=24, max_width=1300)])


def _card(title: str, description: str, action: str, query: dict[str, Any], error: str = "") -> Any:
    link = markup('<a href="?{}">{}</a>', urlencode(query), action)
    end = markup('<div class="error">{}</div>', error) if error else link
    return markup('<div class="card"><h2>{}</h2><p>{}</p>{}</div>', title, description, end)
