"""What the last update did to the graph."""

from typing import Any, cast

import pandas as pd

from whyboard.dashboards.common.text import Text, bullets, markup
from whyboard.dashboards.common.view import View
from whyboard.specs.wording import digits

MOST_LINES = 6
NOTABLE_CHANGE = 0.1


def edge_changes(before: pd.DataFrame, after: pd.DataFrame) -> list[Any]:
    """Edges that appeared or vanished, then those whose strength moved by a tenth; largest first."""
    both = before.merge(after, "outer", ["cause", "effect"], suffixes=("_before", "_after"))
    old, new = both.strength_before, both.strength_after
    both = both.assign(kept=old.notna() & new.notna(), moved=(new.fillna(0) - old.fillna(0)).abs())
    notable = both[~both.kept | (both.moved > (NOTABLE_CHANGE * old).clip(lower=0.005))]
    lines = []
    for edge in notable.sort_values(["kept", "moved"], ascending=[True, False]).itertuples():
        was, now = digits(edge.strength_before), digits(edge.strength_after)
        if edge.kept:
            verb, detail = "Changed", f"{was} to {now}"
        else:
            verb, detail = ("Appeared", now) if pd.isna(edge.strength_before) else ("Vanished", f"was {was}")
        lines.append(markup("<b>{}</b> {} → {} ({})", verb, edge.cause, edge.effect, detail))
    return lines


class ChangesView(View):
    title = "What the last update changed"
    needs = ("edges",)
    in_report = False

    def signature(self, results: Any) -> Any:
        return super().signature(results), id(self._before)

    @property
    def _before(self) -> pd.DataFrame | None:
        return cast(Any, self.board).edges_before

    def build(self) -> list[Any]:
        self.text = Text(
            markup('<span class="muted">{}</span>', "Confirm or delete an edge, or change the cohort.")
        )
        return [self.text]

    def draw(self) -> None:
        if self._before is None:
            return
        lines = edge_changes(self._before, self.results.edges)
        rest = [f"and {len(lines) - MOST_LINES} smaller changes"] * (len(lines) > MOST_LINES)
        self.text.say(
            bullets(lines[:MOST_LINES] + rest) if lines else "No edge appeared, vanished or changed much."
        )
