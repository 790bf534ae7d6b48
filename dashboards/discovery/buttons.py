"""A row of buttons as one component, since each Material widget adds to the time that a page takes to open."""

from collections.abc import Callable, Mapping
from typing import Any

import param
from panel.custom import JSComponent

from whyboard.dashboards.common import theme

Action = Callable[[], Any]


class Buttons(JSComponent):
    entries = param.List(doc="For each button, its label and whether it is enabled.")
    colour = param.String()
    _esm = """
    export function render({model}) {
      const root = document.createElement("div")
      const draw = () => {
        // Buttons are reused, so that the keyboard's focus stays where it is.
        while (root.children.length > model.entries.length) root.lastChild.remove()
        model.entries.forEach(([label, enabled], place) => Object.assign(
          root.children[place] ?? root.appendChild(document.createElement("button")),
          {textContent: label, disabled: !enabled, onclick: () => model.send_msg(label)},
        ))
        root.style.color = model.colour
      }
      model.on(["entries", "colour"], draw)
      draw()
      return root
    }"""
    _stylesheets = [
        "div { display: flex; flex-wrap: wrap; gap: 0 8px; }"
        f"button {{ font: 500 13px/1.75 {theme.FONT}; color: inherit; background: none; cursor: pointer; }}"
        "button { border: 1px solid color-mix(in srgb, currentColor 50%, transparent); border-radius: 4px; }"
        "button { padding: 3px 9px; margin: 4px 0; white-space: nowrap; }"
        f"button:hover:enabled {{ background: {theme.GREY}22; }}"
        f"button:disabled {{ color: {theme.GREY}; opacity: 0.6; cursor: default; }}"
    ]

    def __init__(self) -> None:
        super().__init__(margin=0)
        self._actions: Mapping[str, Action | None] = {}

    def show(self, actions: Mapping[str, Action | None], dark: bool) -> None:
        """A button without an action is disabled."""
        self._actions = actions
        self.param.update(
            entries=[[label, action is not None] for label, action in actions.items()],
            colour=theme.MATERIAL["dark" if dark else "light"]["palette"]["primary"]["main"],  # type: ignore[index]
        )

    def press(self, label: str) -> None:
        if action := self._actions.get(label):
            action()

    def _handle_msg(self, message: Any) -> None:
        self.press(str(message))
