"""Removable chips. They are one component, since every new Material widget slows an edit down."""

from collections.abc import Callable
from typing import Any

import param
from panel.custom import JSComponent

from whyboard.dashboards.common import theme

MOST_CHIPS = 30


class Chips(JSComponent):
    labels = param.List()
    _esm = """
    export function render({model}) {
      const root = document.createElement("div")
      const chip = (label, place) => Object.assign(document.createElement("button"), {
        textContent: label, title: "Click to remove", onclick: () => model.send_msg([place, label]),
      })
      const draw = () => root.replaceChildren(...model.labels.map(chip))
      model.on("labels", draw)
      draw()
      return root
    }"""
    _stylesheets = [
        f"button {{ font: 12.5px {theme.FONT}; color: white; background: {theme.NAVY}; cursor: pointer; }}"
        "button { border: 0; border-radius: 12px; padding: 4px 10px; margin: 2px 4px 2px 0; }"
    ]

    def __init__(self, submit: Callable[[Any], None]) -> None:
        super().__init__(sizing_mode="stretch_width", margin=0)
        self._submit = submit
        self._rests: list[Any] = []

    def show(self, entries: list[tuple[str, Any]]) -> None:
        """Each entry is a label, and the parameter's value without it."""
        self._rests = [rest for _, rest in entries[-MOST_CHIPS:]]
        earlier = [f"and {len(entries) - MOST_CHIPS} earlier, on the Spec tab"] * (len(entries) > MOST_CHIPS)
        self.labels = [f"{label} ✕" for label, _ in entries[-MOST_CHIPS:]] + earlier

    def _handle_msg(self, message: Any) -> None:
        place, label = message
        # A second click on a chip that has gone must not remove its successor.
        if place < len(self._rests) and self.labels[place] == label:
            self._submit(self._rests[place])
