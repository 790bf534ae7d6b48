"""The spec as TOML: to read, to edit and to download, with the report."""

from functools import partial
from typing import Any

import panel_material_ui as mui

from whyboard.dashboards.common.downloads import Downloads
from whyboard.dashboards.common.text import Text, markup
from whyboard.dashboards.common.view import View
from whyboard.dashboards.common.widgets import button, row
from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.base import Spec
from whyboard.specs.files import dumps, parse, portable
from whyboard.specs.gate import LARGEST_CHANGE, sources, without_sources


def editable(spec: Spec) -> str:
    """The parameters that a browser may set."""
    return dumps(type(spec), without_sources(spec, spec.values()))


def edited(spec: Spec, text: str) -> dict[str, Any]:
    """The changes that a text asks for, still to pass the gate. A key left out goes back to its default."""
    if len(text) > LARGEST_CHANGE:
        raise WhyboardError(f"A spec from a browser can be at most {LARGEST_CHANGE:,} characters long.")
    values = parse(text).unwrap()
    values.pop("format", None)
    if values.pop("kind", spec.kind) != spec.kind:
        raise WhyboardError(f"This is a {spec.kind} analysis, and its `kind` cannot be changed.")
    return without_sources(spec, spec.with_defaults({})) | values


def toml_area(label: str) -> Any:
    code = {"& textarea": {"fontFamily": "monospace", "fontSize": 13}}
    shape = {"auto_grow": True, "rows": 6, "max_rows": 28, "max_length": LARGEST_CHANGE}
    return mui.TextAreaInput(label=label, sx=code, sizing_mode="stretch_width", margin=(10, 0), **shape)


class SpecView(View):
    title = "The spec"
    help = "The whole state of this analysis. Edit it here, or download it and put it beside the data."
    in_report = False
    eager = True

    def signature(self, results: Any) -> Any:
        return dict(results.values)

    def build(self) -> list[Any]:
        self.fixed, self.area, self.error = Text(), toml_area("Parameters, as TOML"), Text(look="error")
        self.downloads = Downloads(margin=0)
        actions = row(
            button("Apply", self._apply, primary=True),
            button("Download the spec", self._download),
            button("Download a report", self._report),
            self.downloads,
        )
        return [self.fixed, self.area, self.error, actions]

    def draw(self) -> None:
        spec = self.board.spec
        fixed = dumps(type(spec), {"kind": spec.kind} | sources(spec, spec.values()))
        self.fixed.say(markup('<pre style="white-space: pre-wrap; margin: 6px 0">{}</pre>', fixed))
        # What failed stays in the editor, to be mended.
        if not self.error.object:
            self.area.param.update(value=editable(spec), value_input=editable(spec))

    def _apply(self) -> None:
        text = self.area.value_input
        self.error.say("")

        def refused(message: str) -> None:
            self.error.say(message)
            self.area.param.update(value=text, value_input=text)

        try:
            self.board.edit_beside(refused, edited(self.board.spec, text))
        except WhyboardError as error:
            refused(str(error))

    def _download(self) -> None:
        try:
            self.downloads.send(f"{self.board.spec.kind}.toml", portable(self.board.spec))
        except WhyboardError as error:
            self._message.say(str(error))

    def _report(self) -> None:
        from whyboard.dashboards.report import render

        spec = self.board.spec.clone()
        self.background(lambda job: render(spec, job=job), partial(self.downloads.send, f"{spec.kind}.html"))
