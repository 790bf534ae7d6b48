"""Your own data in the gallery: a file from the viewer, which lives only as long as their browser session."""

import re
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import panel as pn
import panel_material_ui as mui

from whyboard.dashboards.common.board import dashboard
from whyboard.dashboards.common.runner import Runner
from whyboard.dashboards.common.shell import material_page
from whyboard.dashboards.common.spec_view import editable, edited, toml_area
from whyboard.dashboards.common.text import Text, markup
from whyboard.dashboards.common.widgets import Picker, button, column, row
from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Job
from whyboard.registry import ANALYSES
from whyboard.specs.base import Spec
from whyboard.specs.cache import Ledger, cache, noting
from whyboard.specs.gate import apply_from_browser

LARGEST_UPLOAD = 100_000_000
# The keys of a table that say how its own file is written. None names another file.
READING_KEYS = ("separator", "quote", "decimal", "sheet", "date_format", "timezone", "missing", "types")


def upload_page() -> Any:
    # A page can show only the components that were defined when it was sent.
    for analysis in ANALYSES.values():
        if not analysis.obstacle:
            analysis.board_class()

    with noting(ledger := Ledger()):
        upload = Upload(lambda spec: dashboard(spec).shell.occupy(page))
    pn.state.on_session_destroyed(lambda _: cache.forget(ledger))
    page = material_page("whyboard", [column(upload.layout, margin=24, max_width=800)], home="./")
    return page


class Upload:
    def __init__(self, on_open: Callable[[Spec], Any]) -> None:
        self._on_open, self._runner, self._job = on_open, Runner(live=True, push=lambda: None), Job()
        self._folder: tempfile.TemporaryDirectory | None = None
        self._file: Path | None = None
        self.kind = Picker("Analysis", lambda _: self._guess(), sizing_mode=None, width=230)
        self.kind.offer({each.title: kind for kind, each in ANALYSES.items() if not each.obstacle})
        self.input = mui.FileInput(
            label="Choose or drop a file", max_file_size=LARGEST_UPLOAD, align="center"
        )
        self.input.param.watch(lambda _: self.receive(self.input.filename, self.input.value), "value")
        self.error, self.area = Text(look="error"), toml_area("Guessed settings: check them")
        self.status = Text(look="muted")
        hint = Text(f"To say how a table is written, add any of: {', '.join(READING_KEYS)}.", "muted")
        opener = button("Open the dashboard", self._open, primary=True)
        self.check = column(self.area, hint, opener, self.status, visible=False)
        limit = f"A table, an event log or a network, of up to {LARGEST_UPLOAD // 10**6} MB. Only you will see it."
        words = Text(markup("<h1>Open your own data</h1><p>{}</p>", limit))
        self.layout = column(words, row(self.kind.widget, self.input), self.error, self.check)
        pn.state.on_session_destroyed(lambda _: self.discard())

    def receive(self, name: str, content: bytes | None) -> None:
        if content is None:
            return
        self.discard()
        if len(content) > LARGEST_UPLOAD:
            return self._refuse(f"An upload can be at most {LARGEST_UPLOAD // 10**6} MB.")
        self._folder = tempfile.TemporaryDirectory(prefix="whyboard-")
        self._file = Path(
            self._folder.name, re.sub(r"[^\w .-]", "_", str(name))[-60:].lstrip(". ") or "upload"
        )
        self._file.write_bytes(content)
        self._guess()

    def discard(self) -> None:
        self._job.cancel()
        if self._folder:
            self._folder.cleanup()
        self._folder = self._file = None

    def _guess(self) -> None:
        if (file := self._file) is None:
            return
        analysis = ANALYSES[self.kind.value]

        def guess(_: Job) -> Spec:
            return analysis.spec_class()(**{"title": file.name} | analysis.spec_class().guess(file))

        self._job.cancel()
        self._job = Job()
        self._runner.start(self._job, guess, self._show, self._refuse)

    def _show(self, spec: Spec) -> None:
        self._spec, self.check.visible = spec, True
        self.status.say("")
        self.error.say("")
        self.area.param.update(value=editable(spec), value_input=editable(spec))

    def _refuse(self, message: str) -> None:
        self.check.visible = False
        self.error.say(message)

    def _open(self) -> None:
        """A fault shows here, where the keys that say how to read the file can be added."""
        spec = self._spec.clone()
        try:
            changes = edited(spec, self.area.value_input)
            reading = {key: changes.pop(key) for key in READING_KEYS if key in changes}
            apply_from_browser(spec, changes)
            if reading:
                spec.update(
                    **{
                        name: {"path": path, **reading}
                        for name, path in spec.values().items()
                        if path == str(self._file)
                    }
                )
        except WhyboardError as error:
            return self.error.say(str(error))

        def fail(message: str) -> None:
            self.status.say("")
            self.error.say(message)

        def tell(message: str, _: float | None) -> None:
            self._runner.on_loop(job, partial(self.status.say, f"{message}…"))

        self._job.cancel()
        job = self._job = Job(tell)
        self.error.say("")
        tell("Reading", None)
        self._runner.start(job, partial(spec.results.get, "headline"), lambda _: self._on_open(spec), fail)
