"""A control for each kind of parameter. Anything without one of its own is edited as a TOML value."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import panel_material_ui as mui

from whyboard.dashboards.common.chips import Chips
from whyboard.dashboards.common.text import Text, markup, shortened
from whyboard.dashboards.common.widgets import FIELD, Input, Picker, button, column, row
from whyboard.engines.common.errors import WhyboardError
from whyboard.specs import settings
from whyboard.specs.files import inline, parse_value

UNSHOWN: Any = object()


class Editor:
    """`build` makes the widgets, `show` fills them, and they call `submit` with the viewer's new value."""

    def __init__(self, setting: Any, on_submit: Callable[[Any], None]) -> None:
        self.setting, self._on_submit = setting, on_submit
        self.value, self.choices = UNSHOWN, None
        self._stale = False
        self.help = setting.doc.replace("`", "")
        self.error = Text(look="error", margin=0)
        self.layout = column(*self.build(), self.error)

    def build(self) -> list[Any]:
        self.input = Input(mui.TextInput(**self.field()), self._typed)
        return [self.input.widget]

    def show(self) -> None:
        self.input.show("" if self.value in (None, (), {}) else inline(self.value).as_string())

    def field(self) -> dict[str, Any]:
        return FIELD | {"label": self.setting.label, "helper_text": self.help}

    def caption(self) -> Any:
        return Text(
            markup('{}<div class="muted">{}</div>', self.setting.label, self.help), margin=(8, 0, 0, 0)
        )

    def update(self, value: Any, choices: Any) -> None:
        if self._stale or value != self.value or choices is not self.choices:
            self.value, self.choices, self._stale = value, choices, False
            self.show()

    def submit(self, value: Any) -> None:
        # If the value is refused, the widget must be reset even though the spec has not changed.
        self._stale = True
        self._on_submit(value)

    def _typed(self, text: str) -> None:
        try:
            self.submit(parse_value(text) if text.strip() else None)
        except WhyboardError as error:
            self.error.say(str(error))


class NumberEditor(Editor):
    """A text field, so that it can be emptied, and a wrong value is explained rather than clipped."""

    def show(self) -> None:
        self.input.show("" if self.value is None else f"{self.value:.12g}")

    def _typed(self, text: str) -> None:
        super()._typed(f"0{text.strip()}" if text.strip().startswith(".") else text)


class TextEditor(Editor):
    def show(self) -> None:
        self.input.show(self.value or "")

    def _typed(self, text: str) -> None:
        self.submit(text or None)


class SwitchEditor(Editor):
    def build(self) -> list[Any]:
        self.input = Input(
            mui.Switch(label=self.setting.label, size="small", margin=(8, 0, 0, 4)), self.submit
        )
        return [self.input.widget, Text(self.help, "muted")]

    def show(self) -> None:
        self.input.show(bool(self.value))


class PickEditor(Editor):
    def build(self) -> list[Any]:
        nothing = "(not set)" if self.setting.default is None else None
        self.picker = Picker(on_change=self.submit, nothing=nothing, **self.field())
        return [self.picker.widget]

    def show(self) -> None:
        if isinstance(self.setting, settings.Choice):
            self.picker.offer({label: value for value, label in self.setting.options.items()}, self.value)
        else:
            self.picker.offer(
                list(dict.fromkeys([*(self.choices or ()), *settings.listed(self.value)])), self.value
            )


class NamesEditor(Editor):
    def build(self) -> list[Any]:
        widget = mui.MultiChoice(
            visual_size="small", **{k: v for k, v in self.field().items() if k != "size"}
        )
        self.input = Input(widget, lambda names: self.submit(names or None))
        return [widget]

    def show(self) -> None:
        by_rule = isinstance(self.value, Mapping)
        names = [] if by_rule else settings.listed(self.value)
        options = list(dict.fromkeys([*(self.choices or ()), *names]))
        helper = f"Now {inline(self.value).as_string()}. {self.help}" if by_rule else self.help
        self.input.show(names, options=options, searchable=len(options) > 12, helper_text=helper)


class PairsEditor(Editor):
    def build(self) -> list[Any]:
        self.chips, self.form = Chips(self.submit), column()
        self.ends: list[Picker] = []
        self.opener = button("Add a pair…", self._open, variant="text", margin=0)
        return [self.caption(), self.chips, self.opener, self.form]

    def show(self) -> None:
        labels = [" → ".join(shortened(name, 15) for name in pair) for pair in self.value]
        self.chips.show([(label, self.value[:n] + self.value[n + 1 :]) for n, label in enumerate(labels)])
        for end in self.ends:
            end.offer(self.choices or [], end.value)

    def _open(self) -> None:
        self.ends = [Picker("From"), Picker("To")]
        self.show()
        add = button("Add", lambda: self.submit([*self.value, [end.value for end in self.ends]]))
        self.form.objects, self.opener.visible = [*(end.widget for end in self.ends), add], False


class FilterEditor(Editor):
    def build(self) -> list[Any]:
        self.picker = Picker(
            on_change=lambda _: self._show_form(), nothing="(choose a column)", **self.field()
        )
        self.chips = Chips(self.submit)
        self.bounds = {
            key: Input(mui.TextInput(label=label, **FIELD), partial(self._bound, key))
            for key, label in (("min", "At least"), ("max", "At most"))
        }
        self.values = Input(
            mui.MultiChoice(
                label="Is one of", visual_size="small", sizing_mode="stretch_width", margin=(7, 0)
            ),
            self._set,
        )
        self.range = row(*(bound.widget for bound in self.bounds.values()))
        self.form = column()
        return [self.picker.widget, self.form, self.chips]

    def show(self) -> None:
        self.picker.offer(list(self.choices or ()), self.picker.value)
        self.chips.show(
            [(describe_condition(name, each), self._without(name)) for name, each in self.value.items()]
        )
        self._show_form()

    def _show_form(self) -> None:
        profile, condition = (
            (self.choices or {}).get(self.picker.value),
            self.value.get(self.picker.value, ()),
        )
        if profile and profile.bounds:
            for (key, bound), extreme in zip(self.bounds.items(), profile.bounds):
                limit = condition.get(key, "") if isinstance(condition, Mapping) else ""
                bound.show(str(limit), placeholder=f"{extreme:g}")
        elif profile:
            chosen = [
                each
                for each in profile.values
                if each in (condition if isinstance(condition, tuple) else [condition])
            ]
            self.values.show(chosen, options=list(profile.values), searchable=len(profile.values) > 12)
        wanted: list[Any] = [] if not profile else [self.range] if profile.bounds else [self.values.widget]
        if wanted != self.form.objects:
            self.form.objects = wanted

    def _without(self, name: str) -> dict[str, Any]:
        return {other: condition for other, condition in self.value.items() if other != name}

    def _set(self, condition: Any) -> None:
        self.submit(
            {**self.value, self.picker.value: condition} if condition else self._without(self.picker.value)
        )

    def _bound(self, key: str, text: str) -> None:
        old = self.value.get(self.picker.value)
        condition = {k: v for k, v in old.items() if k != key} if isinstance(old, Mapping) else {}
        self._set(condition | ({key: parse_value(text.strip("[{\"' "))} if text.strip() else {}))


def describe_condition(name: str, condition: Any) -> str:
    def values(some: Any) -> str:
        return ", ".join(map(str, some if isinstance(some, tuple) else [some]))

    if not isinstance(condition, Mapping):
        return shortened(f"{name}: {values(condition)}", 34)
    words = {"min": "≥", "max": "≤", "not": "not", "missing": "missing:"}
    return shortened(
        f"{name} " + ", ".join(f"{words[key]} {values(part)}" for key, part in condition.items()), 34
    )


EDITORS: dict[type, type[Editor]] = {
    settings.Number: NumberEditor,
    settings.Text: TextEditor,
    settings.Boolean: SwitchEditor,
    settings.Choice: PickEditor,
    settings.Name: PickEditor,
    settings.Names: NamesEditor,
    settings.Pairs: PairsEditor,
    settings.Filter: FilterEditor,
}


def editor_for(setting: settings.Setting) -> type[Editor]:
    editor = next((EDITORS[kind] for kind in type(setting).__mro__ if kind in EDITORS), Editor)
    has_nothing_to_offer = not setting.choices and not isinstance(setting, settings.Choice)
    return (
        Editor if has_nothing_to_offer and editor not in (NumberEditor, TextEditor, SwitchEditor) else editor
    )
