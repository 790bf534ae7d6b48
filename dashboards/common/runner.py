"""Work off the event loop, with its outcome brought back onto it."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import panel as pn
from bokeh.models import ColumnDataSource
from panel.io.state import set_curdoc

from whyboard.dashboards.common.notebook import Beacon, in_kernel, load_extensions
from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Cancelled, Job
from whyboard.specs.cache import noting, present_ledger

# Seconds. Quicker work shows no progress bar, which would only flicker.
PATIENCE = 0.5
PAGE_PATIENCE, NOTEBOOK_PATIENCE = 0.3, 5


def in_session() -> bool:
    """Whether this code is serving a browser, rather than running in a notebook or a script."""
    return bool(pn.state.curdoc and pn.state.curdoc.session_context)


def _changes_data(event: Any) -> bool:
    return isinstance(getattr(event, "model", None), ColumnDataSource)


def explain(error: Exception) -> str:
    """What a page may say of a failure. A fault of ours goes to the log, since it could hold server details."""
    if isinstance(error, WhyboardError):
        return str(error)
    logging.getLogger("whyboard").error("A dashboard failed", exc_info=error)
    return f"Something went wrong inside whyboard ({type(error).__name__}). The log has the details."


class Runner:
    """With `live` false, everything happens at once in the caller's thread, and failures are raised."""

    def __init__(self, live: bool, push: Callable[[], None]) -> None:
        self.live, self._push = live, push
        self._ledger = present_ledger.get()
        self._document: Any = None
        self._loop = asyncio.get_event_loop() if live and in_kernel() and not in_session() else None
        if self._loop:
            load_extensions()
        self._threads: list[threading.Thread] = []
        self._actions: deque[tuple[Job, Callable[[], None]]] = deque()
        # Panel loses or reorders what changes while a page is loading, so until then actions wait.
        self._loading = False
        self._seen = False
        self.turn = threading.RLock()  # stands in for the event loop where there is none
        self.attach()

    def attach(self) -> None:
        """Note the browser session that is showing the board, if any."""
        if self.live and in_session() and self._document is not pn.state.curdoc:
            self._document, self._loading = pn.state.curdoc, True
            pn.state.onload(self._loaded)

    def display(self, layout: Any) -> Any:
        """A layout as it should be handed to Panel, with whatever is soon ready already drawn."""
        self.attach()
        # A cell may wait; a server has other viewers.
        self.catch_up(NOTEBOOK_PATIENCE if self._loop else PAGE_PATIENCE)
        if self._loop is None or self._seen:
            return layout
        self._loading = True
        return pn.Column(layout, Beacon(self._loaded), sizing_mode="stretch_width", margin=0)

    def start(
        self, job: Job, work: Callable[[Job], Any], then: Callable[[Any], None], fail: Callable[[str], None]
    ) -> None:
        if not self.live:
            return then(work(job))

        def run() -> None:
            try:
                with noting(self._ledger):
                    value = work(job)
                self.on_loop(job, lambda: then(value))
            except Cancelled:
                pass
            except Exception as error:
                message = explain(error)
                self.on_loop(job, lambda: fail(message))

        thread = threading.Thread(target=run, name="whyboard-request", daemon=True)
        thread.start()
        self._threads = [*(each for each in self._threads if each.is_alive()), thread]

    def on_loop(self, job: Job, action: Callable[[], None]) -> None:
        """Act on the page from any thread, unless `job` has been cancelled by then."""
        if job.cancelled:
            return
        if not self.live:
            return action()
        self._actions.append((job, action))
        if self._loading:
            return
        if self._document is not None:
            self._document.add_next_tick_callback(self._act)
        elif self._loop is not None:
            self._loop.call_soon_threadsafe(self._act)
        else:
            self._act()

    def together(self, action: Callable[[], None]) -> None:
        """Send all that `action` changes as one message."""
        if self._document is None or self._loading:
            action()
            return self._push()
        with set_curdoc(self._document), pn.io.hold(self._document):
            action()
            # BokehJS takes new data in asynchronously, and fails if a later change repaints the plot first.
            self._document.callbacks._held_events.sort(key=_changes_data)

    def catch_up(self, patience: float | None) -> None:
        """Wait up to `patience` seconds for the latest work, and carry out what is due."""
        for thread in self._threads[-1:]:
            thread.join(patience)
        self._act()

    def wait(self) -> None:
        while self._actions or any(thread.is_alive() for thread in self._threads):
            for thread in self._threads:
                thread.join()
            self._act()

    def _loaded(self) -> None:
        self._loading, self._seen = False, True
        self._act()

    def _act(self) -> None:
        def drain() -> None:
            while self._actions:
                job, action = self._actions.popleft()
                if not job.cancelled:
                    action()

        with self.turn, noting(self._ledger):
            if self._actions:
                self.together(drain)
