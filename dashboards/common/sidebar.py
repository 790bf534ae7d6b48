"""The sidebar, generated from a spec's parameters."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from whyboard.dashboards.common.editors import Editor, editor_for
from whyboard.dashboards.common.widgets import button, column

if TYPE_CHECKING:
    from whyboard.dashboards.common.board import Board


class Sidebar:
    def __init__(self, board: "Board") -> None:
        self._board = board
        self.editors: dict[str, Editor] = {}
        self._choices: dict[str, Any] = {}
        self._in_use: str | None = None
        self._more = button("More settings", self.toggle_advanced, variant="text", margin=(8, 0))
        # Each widget adds to the time a page takes to open, so these are made when first unfolded.
        self._advanced = column(visible=False)
        self.layout = column(*self._make(advanced=False), self._more, self._advanced, margin=(8, 12))

    def toggle_advanced(self) -> None:
        if not self._advanced.objects:
            self._advanced.objects = self._make(advanced=True)
            self.show(self._board.spec.values())
        self._advanced.visible = not self._advanced.visible
        self._more.label = "Fewer settings" if self._advanced.visible else "More settings"

    def show(self, values: Mapping[str, Any]) -> None:
        for name, editor in self.editors.items():
            editor.update(values[name], self._choices.get(editor.setting.choices or ""))

    def offer(self, choices: dict[str, Any]) -> None:
        self._choices = choices
        self.show(self._board.spec.values())

    def show_error(self, message: str, names: Sequence[str]) -> bool:
        if self._in_use is None or list(names) != [self._in_use]:
            return False
        self.editors[self._in_use].error.say(message)
        return True

    def clear_errors(self) -> None:
        for editor in self.editors.values():
            editor.error.say("")

    def _make(self, advanced: bool) -> list[Any]:
        settings = self._board.spec.settings()
        made = {
            name: editor_for(setting)(setting, partial(self._edit, name))
            for name, setting in settings.items()
            if not setting.hidden and setting.advanced == advanced
        }
        self.editors |= made
        return [editor.layout for editor in made.values()]

    def _edit(self, name: str, value: Any) -> None:
        self._in_use = name
        self._board.edit(**{name: value})
