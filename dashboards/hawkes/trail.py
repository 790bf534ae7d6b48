"""The model's health, update by update."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from bokeh import models

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.table import DataTable
from whyboard.dashboards.common.text import Text, legend, swatch
from whyboard.dashboards.common.view import View
from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Job
from whyboard.engines.hawkes.measures import nested_p_value
from whyboard.specs.stages import Results
from whyboard.specs.wording import count, p_value

MOST_MARKS = 30
BIC_COLOURS = {-1: theme.BLUE, 0: theme.GREY, 1: theme.RED}


def comparable_models(now: Results, states: list[dict], index: int) -> dict[int, Results]:
    """By place in the undo stack, the models with the present cohort, window, method and held-out sequences."""
    kept: dict[int, Results] = {}
    for place in range(max(index - MOST_MARKS, 0), min(index + MOST_MARKS, len(states))):
        then = Results(now.pipeline, states[place], trust=now.trust)
        with suppress(WhyboardError):
            if then.key("split") == now.key("split"):
                # A step such as saving leaves the model as it was, and makes no new mark.
                last = next(reversed(kept), None)
                if last is not None and kept[last].key("fits") == then.key("fits"):
                    if last == index:
                        continue
                    del kept[last]
                kept[place] = then
    return kept


def describe_update(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    parts = [f"penalty = {after['penalty']:g}"] * (before["penalty"] != after["penalty"])
    old, new = ({*values["confirmed"], *values["deleted"]} for values in (before, after))
    changed = {name: set(after[name]) - set(before[name]) for name in ("confirmed", "deleted")}
    for verb, pairs in (changed | {"released": old - new}).items():
        if pairs:
            parts.append(f"{verb} {' → '.join(*pairs) if len(pairs) == 1 else count(len(pairs), 'edge')}")
    sentence = ", ".join(parts) or "no change"
    return sentence[0].upper() + sentence[1:]


def follow_trail(now: Results, states: list[dict], index: int, job: Job) -> pd.DataFrame:
    """A row for each model: its `diagnostics`, and how it differs from the one before."""
    rows, before = [], None
    for place, then in comparable_models(now, states, index).items():
        with suppress(WhyboardError):
            row = dict(then.get("diagnostics", job).iloc[0], place=place, update="First fit", p_value=np.nan)
            if before is not None:
                row["update"] = describe_update(before.values, then.values)
                row["p_value"] = nested_p_value(before.get("fits", job), then.get("fits", job))
            rows.append(row)
            before = then
    trail = pd.DataFrame(rows)
    return trail.assign(bic_change=trail.bic.diff().round(1), present=trail.place == index)


class TrailView(View):
    title = "Did the feedback help?"
    help = "A mark per model of this cohort, window and method; higher is better. Click one to return to it."
    needs = ("diagnostics", "explosion")
    slow = True
    in_report = False  # which has no undo stack, so it would show one mark
    narrowest = 560

    def signature(self, results: Results | None) -> Any:
        return super().signature(results), self.board.history.mark()

    def build(self) -> list[Any]:
        self.plot = plot = plots.figure(250, "Update", "Log-likelihood per event", x_range=(-0.5, 5.5))
        columns = ["x", "beside", "y", "low", "high", "held_out", "colour", "ring", "tip"]
        self.marks = source = models.ColumnDataSource({name: [] for name in columns}, name="trail")
        plot.xgrid.visible = False
        plot.segment("x", "low", "x", "high", source=source, color="colour", line_width=5, alpha=0.3)
        plot.line("x", "y", source=source, color=theme.GREY)
        plot.scatter("x", "y", source=source, size=23, color=theme.SELECTED, alpha="ring")
        marks = plot.scatter("x", "y", source=source, size=13, color="colour")
        unseen = plot.scatter("beside", "held_out", source=source, size=12, marker="diamond", color="colour")
        plots.hover(plot, marks, unseen)
        plots.on_tap(plot, lambda x, _: self._return_to(round(x)))
        self.warning, self.table = Text(look="warning"), DataTable(self._return_to, rows=6)
        self.trail = pd.DataFrame()
        key = legend(
            swatch(theme.BLUE, "BIC improved"),
            swatch(theme.RED, "BIC got worse"),
            swatch(theme.GREY, "first, or the same"),
            swatch(theme.SELECTED, "present model"),
            "● all sequences, with the middle half of them as a bar",
            "◆ a fifth, held out of the fit",
        )
        note = (
            "The test needs one model to have all the edges of its neighbour, and more; otherwise it shows –."
        )
        return [self.warning, plots.pane(plot), Text(key), self.table, Text(note, "muted")]

    def draw(self) -> None:
        self.warning.say(self.results.get("explosion"))
        self.background(partial(follow_trail, self.results, *self.board.history.mark()), self._show)

    def _show(self, trail: pd.DataFrame) -> None:
        self.trail, x = trail, np.arange(len(trail))
        self.plot.x_range.end = max(len(trail), 6) - 0.5
        plots.label_ticks(self.plot.xaxis, {mark: str(mark) for mark in range(0, len(x), len(x) // 15 + 1)})
        self.marks.data = {
            "x": x,
            "beside": x + 0.2,
            "y": trail.per_event,
            "low": trail.lower_quartile,
            "high": trail.upper_quartile,
            "held_out": trail.held_out,
            "colour": np.sign(trail.bic_change.fillna(0)).map(BIC_COLOURS).tolist(),
            "ring": 0.6 * trail.present,
            "tip": [_tip(row) for row in trail.itertuples()],
        }
        shown = {
            "Update": [f"{number}. {update}" for number, update in enumerate(trail["update"])],
            "Edges": trail.edges,
            "Per event": trail.per_event.map("{:.4f}".format),
            "Held out": trail.held_out.map("{:.4f}".format, na_action="ignore"),
            "BIC change": trail.bic_change,
            "Test": ["", *(p_value(p) if p >= 0 else "–" for p in trail.p_value[1:])],
        }
        self.table.show(pd.DataFrame(shown), int(trail.present.argmax()))

    def _return_to(self, mark: int) -> None:
        history, spec = self.board.history, self.board.spec
        if not 0 <= mark < len(self.trail) or (place := self.trail.place[mark]) >= len(history.states):
            return
        if history.states[place]["saved"] == spec.saved:
            self.board.attempt(partial(history.go, int(place)))
        else:
            # Undoing that far would also take back what was saved since.
            self.board.attempt(partial(spec.update, **history.states[place] | {"saved": spec.saved}))


def _tip(row: Any) -> str:
    lines = [
        row.update,
        f"{row.per_event:.4f} per event, with {count(int(row.edges), 'edge')}",
        f"BIC {row.bic:,.1f}",
    ]
    lines += [f"{row.held_out:.4f} per held-out event"] * int(np.isfinite(row.held_out))
    lines += [f"{p_value(row.p_value)} against the model before"] if np.isfinite(row.p_value) else []
    return "\n".join(lines)
