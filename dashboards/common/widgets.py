"""Material widgets in the house style. Labels are plain text; named icons are avoided, as notebooks lack them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import panel as pn
import panel_material_ui as mui

FIELD: dict[str, Any] = {"size": "small", "sizing_mode": "stretch_width", "margin": (7, 0)}

# Every page is sent the defaults of all components, and this one's is the server's working folder.
mui.FileSelector._data_model.lookup("directory").property._default = ""


def button(label: str, action: Callable[[], Any], *, primary: bool = False, **keywords: Any) -> Any:
    look = {"variant": "contained" if primary else "outlined", "size": "small", "margin": (4, 6, 4, 0)}
    plain = {"textTransform": "none", "whiteSpace": "nowrap", "fontSize": 13}
    return mui.Button(
        label=label, on_click=lambda _: action(), sx=plain, disable_elevation=True, **look | keywords
    )


def row(*items: Any, **keywords: Any) -> Any:
    """A row that wraps."""
    styles = {"flex-wrap": "wrap", "align-items": "center", "column-gap": "8px"}
    return pn.Row(*items, **{"sizing_mode": "stretch_width", "styles": styles, "margin": 0} | keywords)


def column(*items: Any, **keywords: Any) -> Any:
    return pn.Column(*items, **{"sizing_mode": "stretch_width", "margin": 0} | keywords)


class Input:
    """A widget that calls back when the viewer changes it, and not when `show` does."""

    def __init__(self, widget: Any, on_change: Callable[[Any], Any]) -> None:
        self.widget, self._on_change, self._showing = widget, on_change, False
        widget.param.watch(self._changed, "value")

    def show(self, value: Any, **properties: Any) -> None:
        self._showing = True
        if "value_input" in self.widget.param:
            properties["value_input"] = value
        try:
            self.widget.param.update(**properties, value=value)
        finally:
            self._showing = False

    def _changed(self, event: Any) -> None:
        if not self._showing:
            self._on_change(event.new)


class Picker(Input):
    """A drop-down. `nothing` is the label of an extra first entry, which stands for None."""

    def __init__(
        self, label: str, on_change: Callable[[Any], Any] = id, nothing: str | None = None, **keywords: Any
    ) -> None:
        # The widget holds only labels: it shows nothing for None, and cannot tell 1 from True.
        self._first = {} if nothing is None else {nothing: None}
        self._entries: dict[str, Any] = self._first
        widget = mui.Select(label=label, options=list(self._first), **FIELD | keywords)
        super().__init__(widget, lambda _: on_change(self.value))

    @property
    def value(self) -> Any:
        return self._entries.get(self.widget.value)

    def offer(self, options: Sequence[Any] | Mapping[str, Any], value: Any = None) -> None:
        """`options` are values, or labels to values. If `value` is not among them, the first is shown."""
        entries = dict(options) if isinstance(options, Mapping) else {str(each): each for each in options}
        self._entries = self._first | entries
        labels = list(self._entries)
        chosen = next((label for label in labels if self._entries[label] == value), next(iter(labels), None))
        self.show(chosen, options=labels, searchable=len(labels) > 12)
