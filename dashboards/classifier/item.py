"""One item: its raw row or text, and its score with a value changed."""

from typing import Any

import numpy as np
import panel_material_ui as mui
from markupsafe import Markup

from whyboard.dashboards.classifier.inspector import InspectorView, group_in_focus
from whyboard.dashboards.classifier.marks import NAMES, Clickable, MarkedView, line, push
from whyboard.dashboards.common.text import facts, joined, markup, shortened
from whyboard.dashboards.common.widgets import FIELD, Input, Picker, row
from whyboard.engines.classifier.items import MOST_WAYS, STATUSES
from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.classifier.findings import class_name
from whyboard.specs.classifier.schema import WORD
from whyboard.specs.classifier.spec import MOST_OFFERED
from whyboard.specs.settings import listed
from whyboard.specs.sources.columns import cell_text

MOST_CELLS, ROWS_IN_SIGHT, LONGEST_TEXT = 60, 9, 5_000
MARKED = '<span class="c-picked">{}</span>'
MEANINGS = (
    "no smaller set flips it",
    "it flips, but a smaller set may exist",
    "no removal changes its label",
    "the search found no set that flips it",
)


class ItemView(MarkedView):
    title = "One item"
    help = "Errors come first. Change a value to see the new score."
    needs = (*InspectorView.needs, "cases", "scorer", "data_table")
    follows = InspectorView.follows
    slow = True
    individual = True
    narrowest = 330

    def build(self) -> list[Any]:
        self.changes: dict[str, str] = {}
        self.item: int | None = None
        self.card_text = Clickable("classifier_item", turn=self._turn)
        self.answer = Clickable("classifier_what_if", reset=lambda: self._show(self.place))
        half: dict[str, Any] = {"styles": {"flex": "1 1 130px", "min-width": "0"}}
        self.feature = Picker("Change", lambda _: self._offer_value(), **half)
        self.value = Input(
            mui.TextInput(label="To", max_length=LONGEST_TEXT, placeholder="missing", **FIELD | half),
            self._change,
        )
        return [row(self.feature.widget, self.value.widget), self.answer, self.card_text]

    def draw(self) -> None:
        cases = self.results.get("cases")
        names = [*listed(cases.schema.text), *(column.name for column in cases.columns.values())]
        self.value.widget.styles = {
            "flex": "1 1 100%" if cases.schema.text else "1 1 130px",
            "min-width": "0",
        }
        self.feature.offer(names[:MOST_OFFERED], self.feature.value)
        self.follow()

    def follow(self) -> None:
        picked = self.selection.members
        members = group_in_focus(self.results, self.selection)[1] if picked is None else picked
        wrong = self.results.get("diagnosis").outcome[members] % 2 == 1
        self.members = np.append(members[wrong], members[~wrong])
        self._show(0)

    def _turn(self, by: int) -> None:
        self._show(self.place + by)

    def _show(self, place: int) -> None:
        self.stop()
        self.place, self.changes = place, {}
        self.answer.say(Markup())
        self.item = int(self.members[place]) if 0 <= place < len(self.members) else None
        if self.item is None:
            return self.card_text.say(Markup("<p>No item passes the filters.</p>"))
        diagnosis, item = self.results.get("diagnosis"), self.item
        self.row = int(diagnosis.scored.rows[item])
        self.cells = self.results.get("data_table").cells.iloc[self.row]
        paging = line(
            push("Previous", "turn", -1, enabled=place > 0),
            push("Next", "turn", 1, enabled=place + 1 < len(self.members)),
            f"{place + 1:,} of {len(self.members):,}: row {self.row:,}",
        )
        self.card_text.say(paging + self._details(item), self._details(item))
        self._offer_value()

    def _details(self, item: int) -> Markup:
        diagnosis = self.results.get("diagnosis")
        schema, found, entries = diagnosis.schema, diagnosis.found, diagnosis.items.entries(np.array([item]))
        present = diagnosis.items.feature[entries]
        removed = present[found.removed[entries]]
        status, ways = found.status[item], found.ways[item]
        rows: dict[str, Any] = {
            "Score": f"{diagnosis.scored.scores[item]:.3f}, a {NAMES[diagnosis.outcome[item]]}"
        }
        if len(removed):
            rows["Without"] = (
                f"{', '.join(schema.names[n] for n in removed)}: {found.flipped_score[item]:.3f}"
            )
        others = f"; {ways}{' or more' * int(ways >= MOST_WAYS)} sets of this size do" * int(ways > 1)
        rows["Status"] = f"{STATUSES[status]}: {MEANINGS[status]}{others}"
        text = Markup()
        if schema.text is not None:
            parts = WORD.split(diagnosis.items.text[item][:LONGEST_TEXT])
            marked = (
                markup(MARKED, p) if schema.word_numbers.get(p.lower(), -1) in removed else p for p in parts
            )
            text = markup('<p style="margin: 8px 0 0">{}</p>', joined(marked))
            if (removed >= len(schema.columns)).any():
                text += markup(
                    '<div class="muted">{} words are in its explanation.</div>', markup(MARKED, "Marked")
                )
        # What is off its baseline comes first, then the columns that are no features, then the rest.
        features = {column.name for column in self.results.get("cases").columns.values()}
        first = [schema.names[n] for n in [*removed, *present] if n < len(schema.columns)]
        order = dict.fromkeys(
            [*first, *(n for n in self.cells.index if n not in features), *self.cells.index]
        )
        shown = [name for name in order if name != schema.text][:MOST_CELLS]
        raw = {
            markup("<b>{}</b>" if name in first else "{}", name): shortened(self._cell(name), 80)
            for name in shown
        }
        scrolling = '<div style="max-height: 233px; overflow-y: auto; font-size: 13px">{}</div>'
        words = "Its row" + f", {len(shown)} of {len(order):,} columns" * (len(order) > MOST_CELLS + 1) + "."
        words += " Bold is off the baseline." * bool(first) + " Scroll for more." * (
            len(shown) > ROWS_IN_SIGHT
        )
        note = markup('<div class="muted" style="margin-top: 8px">{}</div>', words)
        return facts(rows) + text + note + markup(scrolling, facts(raw))

    def _cell(self, name: str) -> str:
        return "" if self.cells.isna()[name] else cell_text(self.cells[name])

    def _offer_value(self) -> None:
        if self.item is not None:
            self.value.show(self.changes.get(self.feature.value, self._cell(self.feature.value)))

    def _change(self, typed: str) -> None:
        if self.item is None:
            return
        changes, scorer = (
            {**self.changes, self.feature.value: typed[:LONGEST_TEXT]},
            self.results.get("scorer"),
        )
        try:
            edited = self.results.get("cases").edited(self.row, changes)
        except WhyboardError as error:
            return self.answer.say(markup('<div class="error">{}</div>', str(error)))
        self.changes = changes
        self.background(lambda _: float(scorer(edited)[0]), self._answer)

    def _answer(self, score: float) -> None:
        predicted = class_name(self.results.get("labels"), score >= self.results.get("cut").value)
        changed = ", ".join(
            f"{name} = {shortened(value, 24) or 'missing'}" for name, value in self.changes.items()
        )
        self.answer.say(
            line(
                markup("With {}: <b>score {}</b>, predicted {}.", changed, f"{score:.3f}", predicted),
                push("Reset", "reset"),
            ),
            Markup(),
        )
