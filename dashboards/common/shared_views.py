"""The views that every analysis has."""

from functools import partial
from typing import Any

import pandas as pd
import panel_material_ui as mui

from whyboard.dashboards.common.spec_view import SpecView
from whyboard.dashboards.common.table import DataTable
from whyboard.dashboards.common.text import Text, bullets, markup, shortened
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import FIELD, Picker, button, column, row
from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Job
from whyboard.specs.files import dumps
from whyboard.specs.gate import check_room, sources, without_sources

PRESENT = "(the present analysis)"


class FindingsView(View):
    title = "Findings in words"
    needs = ("text",)
    slow = True
    in_report = False  # it opens the report instead

    def build(self) -> list[Any]:
        self.text = Text()
        return [self.text]

    def draw(self) -> None:
        self.text.say(bullets(self.results.get("text")))


class TablesView(View):
    title = "Result tables"
    help = "The same tables as spec.results in Python."
    in_report = False

    def signature(self, results: Any) -> Any:
        return results.whole_key()

    def build(self) -> list[Any]:
        self.picker = Picker("Table", lambda _: self.draw(), sizing_mode=None, width=220)
        self.table = DataTable(rows=15)
        return [row(self.picker.widget), self.table]

    def draw(self) -> None:
        self.picker.offer(self.results.tables, self.picker.value or "edges")
        self.background(partial(self.results.table, self.picker.value), self._show)

    def _show(self, table: pd.DataFrame) -> None:
        self.table.file_name = self.picker.value
        self.table.show(table)


class SavedView(View):
    title = "Saved analyses"
    help = "Keep the present settings under a name, to return to them or to compare."
    reads = ("saved",)
    narrowest = 480
    in_report = False

    def build(self) -> list[Any]:
        self.new_name = mui.TextInput(label="Name", max_length=80, **FIELD)
        self._entered = False
        self.new_name.param.watch(self._enter, "enter_pressed")
        self.new_name.param.watch(self._echoed, "value")
        self.list = column()
        self.sides = [Picker("First"), Picker("Second")]
        pickers = (side.widget for side in self.sides)
        self.comparing = row(*pickers, button("Compare", self._compare, primary=True))
        return [row(self.new_name, button("Save", self._save, primary=True)), self.list, self.comparing]

    def draw(self) -> None:
        saved = self.results.values["saved"]
        self._clear_name()
        self.list.objects = [self._entry(name, values) for name, values in saved.items()] or [
            Text("Nothing is saved yet.", "muted")
        ]
        options = {name: name for name in saved} | {PRESENT: None}
        names = [*saved, None]
        defaults = names[-3:-1] if len(saved) > 1 else [names[0], None]
        for side, name in zip(self.sides, self.selection.compared or defaults):
            side.offer(options, name)
        self.comparing.visible = bool(saved) and self.board.spec.comparison is not None

    def _entry(self, name: str, values: dict[str, Any]) -> Any:
        spec = self.board.spec
        # What all share with the first state says nothing about this one.
        first, public = self.board.history.states[0], without_sources(spec, spec.with_defaults(values))
        changed = [
            dumps(type(spec), {key: value}).strip() or f"{key} at its default"
            for key, value in public.items()
            if value != first[key] and key != "saved"
        ]
        changed += ["other data"] * (sources(spec, spec.with_defaults(values)) != sources(spec, first))
        summary = shortened("; ".join(changed), 160) or "As first opened"
        actions: dict[str, Any] = {
            "Restore": partial(spec.restore, name),
            "Rename": lambda: spec.rename(name, self._typed("Type the new name first, then press Rename.")),
            "Remove": partial(spec.forget, name),
        }
        buttons = (
            button(label, partial(self.board.attempt, act), variant="text") for label, act in actions.items()
        )
        label = Text(
            markup('<b>{}</b><div class="muted">{}</div>', name, summary), styles={"flex": "1 1 150px"}
        )
        return row(label, *buttons)

    def _typed(self, if_empty: str) -> str:
        name = (self.new_name.value_input or self.new_name.value).strip()[:80]
        if not name:
            raise WhyboardError(if_empty)
        return name

    def _enter(self, _: Any) -> None:
        self._entered = self.new_name.value != self.new_name.value_input
        self._save()

    def _echoed(self, event: Any) -> None:
        """The browser reports the text after the Enter that saved it, which would fill the field again."""
        if self._entered and event.new.strip() in self.board.spec.saved:
            self._entered = False
            self.board.runner.on_loop(Job(), self._clear_name)

    def _clear_name(self) -> None:
        self.new_name.param.update(value="", value_input="")

    def _save(self) -> None:
        def remember() -> None:
            spec, name = self.board.spec, self._typed("Type a name first, then press Save.")
            check_room(spec, len({*spec.saved, name}))
            spec.remember(name)

        self.board.attempt(remember)

    def _compare(self) -> None:
        self.selection.compared = tuple(side.value for side in self.sides)


SHARED_VIEWS: dict[str, type[View]] = {
    "findings": FindingsView,
    "tables": TablesView,
    "saved": SavedView,
    "spec": SpecView,
}
SHARED_PAGES: dict[str, list[list[Any]]] = {
    "Saved": [["saved"]],
    "Findings": [["findings"], ["tables"]],
    "Spec": [["spec"]],
}
