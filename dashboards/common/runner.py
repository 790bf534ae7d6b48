"""Work off the event loop, with its outcome brought back onto it."""

import asyncio
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import panel as pn
from bokeh.models import ColumnDataSource
from panel.io.state import set_curdoc

from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Cancelled, Job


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
        self._document: Any = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._threads: list[threading.Thread] = []
        # Panel loses what changes while a page is loading, so until then actions wait here.
        self._early: list[Callable[[], None]] | None = None
        self._queueing = threading.Lock()
        self.turn = threading.RLock()  # stands in for the event loop where there is none
        self.attach()

    def attach(self) -> None:
        """Note the browser session or the notebook that is showing the board."""
        if self.live and in_session() and self._document is not pn.state.curdoc:
            self._document, self._early = pn.state.curdoc, self._early or []
            pn.state.onload(self._connected)
        with suppress(RuntimeError):
            self._loop = asyncio.get_running_loop()

    def start(
        self, job: Job, work: Callable[[Job], Any], then: Callable[[Any], None], fail: Callable[[str], None]
    ) -> None:
        if not self.live:
            return then(work(job))

        def run() -> None:
            try:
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

        def act() -> None:
            with self.turn:
                if not job.cancelled:
                    self.together(action)

        if job.cancelled:
            return
        with self._queueing:
            if self._early is not None:
                return self._early.append(act)
        if self._document is not None:
            self._document.add_next_tick_callback(act)
        elif self.live and self._loop is not None and self._loop.is_running():
            self._loop.call_soon_threadsafe(act)
        else:
            act()

    def together(self, action: Callable[[], None]) -> None:
        """Send all that `action` changes as one message."""
        if self._document is None or self._early is not None:
            action()
            return self._push()
        with set_curdoc(self._document), pn.io.hold(self._document):
            action()
            # BokehJS takes new data in asynchronously, and fails if a later change repaints the plot first.
            self._document.callbacks._held_events.sort(key=_changes_data)

    def catch_up(self, patience: float) -> None:
        """Before a page is sent: draw what is ready within `patience` seconds, which saves a second render."""
        for thread in self._threads[-1:]:
            thread.join(patience)
        self._release([])

    def _connected(self) -> None:
        self._release(None)

    def _release(self, afterwards: list | None) -> None:
        with self._queueing:
            waiting = self._early or []
            self._early = None if self._early is None else afterwards
        for act in waiting:
            act()

    def wait(self) -> None:
        while running := [thread for thread in self._threads if thread.is_alive()]:
            running[0].join()
