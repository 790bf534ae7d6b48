"""A dashboard: one spec, one selection, and the views that follow them."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

import pandas as pd
import panel as pn

from whyboard import registry
from whyboard.dashboards.common.handover_view import HandOverView
from whyboard.dashboards.common.history import History
from whyboard.dashboards.common.runner import PATIENCE, Runner, explain, in_session
from whyboard.dashboards.common.shared_views import SHARED_PAGES, SHARED_VIEWS
from whyboard.dashboards.common.shell import Shell
from whyboard.dashboards.common.view import Selection, View
from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Cancelled, Job
from whyboard.specs.base import Spec, compare
from whyboard.specs.cache import cache
from whyboard.specs.gate import apply_from_browser
from whyboard.specs.handover import HANDOVERS
from whyboard.specs.stages import Results


class Board(pn.viewable.Viewer):
    """A subclass names its views, lays them out in `pages`, and says what `selected` is.

    A page is a list of rows. A row lists names of views; a list within it stacks views in one column.
    """

    view_classes: ClassVar[dict[str, type[View]]]
    pages: ClassVar[dict[str, list[list[Any]]]]
    selection_class: ClassVar[type[Selection]] = Selection

    def __init__(self, spec: Spec, *, live: bool = True) -> None:
        super().__init__()
        self.spec, self.history, self.selection = spec, History(spec), self.selection_class()
        self.results: Results = None  # type: ignore[assignment]
        self.dark = pn.config.theme == "dark"
        self.runner = Runner(live, self._push)
        view_classes, pages = SHARED_VIEWS | self.view_classes, dict(self.pages)
        if spec.kind in HANDOVERS:
            _define_components(spec.kind)
            view_classes["handover"], pages["Next step"] = HandOverView, [["handover"]]
        self.views = {name: view(self) for name, view in view_classes.items()}
        self.shell = Shell(
            self, pages | {name: rows for name, rows in SHARED_PAGES.items() if name not in pages}
        )
        self.successor: Board | None = None  # the analysis handed over to, which is shown in this one's place
        self.handed_with: dict[str, Any] = {}
        self.on_change: Callable[[], None] = lambda: None
        self._complain: Callable[[str], None] | None = None  # where the latest edit's error belongs
        self._job, self._working = Job(), False
        self._shown_state: Any = None  # the history's mark when the views last matched the spec
        self._before_edits: Any = None  # its mark before the viewer's edits that are not yet computed
        self._failing = False  # whether the spec was left with an error, which may take several edits to mend
        self._handing = Job()
        self.selection.param.watch(self._selection_changed, [n for n in self.selection.param if n != "name"])
        if live:
            self._watcher = spec.param.watch(self._spec_changed, list(spec.settings()))
            cache.pin(self)
            if in_session():
                pn.state.on_session_destroyed(lambda _: self.close())
            self.refresh()

    @property
    def selected(self) -> pd.DataFrame:
        """The brushed input rows; empty with no brush."""
        if self.runner.live and self._working:
            self.wait()
        return pd.DataFrame() if self.results is None else self.selected_rows()

    def selected_rows(self) -> pd.DataFrame:
        raise NotImplementedError

    def reconcile(self, old: Results | None, new: Results) -> None:
        """New results are about to be drawn: clear what in the selection they make meaningless."""

    def edit(self, **changes: Any) -> None:
        """A viewer's change to the spec. If it fails, now or when computed, it is undone and explained."""
        self.attempt(partial(apply_from_browser, self.spec, changes), list(changes))

    def edit_beside(self, complain: Callable[[str], None], changes: dict[str, Any]) -> None:
        """Like `edit`, with any error going to `complain`."""
        self.attempt(partial(apply_from_browser, self.spec, changes), list(changes), complain)

    def attempt(
        self,
        change: Callable[[], Any],
        names: Sequence[str] = (),
        complain: Callable[[str], None] | None = None,
    ) -> None:
        """Like `edit`, for a change that takes no value from the browser, such as `spec.restore`."""
        with self.runner.turn:
            self.shell.clear_errors()
            before, mark = self._job, self._before_edits or self.history.mark()
            self._complain = complain or partial(self.shell.show_error, names=names)
            try:
                change()
            except WhyboardError as error:
                self.shell.show_spec()
                self._complain(str(error))
            if self._job is not before:
                self._before_edits = mark

    def cancel(self) -> None:
        """Stop waiting, and return to what the views show. Others who wait for the same work carry on."""
        self._job.cancel()
        self._handing.cancel()
        self._working = False
        if not self._roll_back(self._shown_state):
            self.shell.finish()
            self.shell.show_error("Cancelled. Change a setting or open a tab to go on.")

    def wait(self) -> None:
        """Block until the views are current. For scripts and tests: a page or a notebook updates by itself."""
        self.runner.wait()

    def close(self) -> None:
        self._job.cancel()
        self._handing.cancel()
        cache.unpin(self)
        if self.successor:
            self.successor.close()
        for view in self.views.values():
            view.stop()
        with suppress(ValueError):
            self.spec.param.unwatch(self._watcher)

    def comparison(self) -> Results | None:
        names = self.selection.compared
        if not names or any(name is not None and name not in self.spec.saved for name in names):
            return None
        return compare(*(self.spec if name is None else self.spec.recall(name) for name in names))

    def keys_in_use(self) -> set[str]:
        return set().union(*(view.results.keys_in_use() for view in self.views.values() if view.results))

    def show_alone(self, view: View) -> Any:
        view.alone = True
        self.refresh()
        return self.runner.display(view.card)

    def set_dark(self, dark: bool) -> None:
        self.dark = dark
        self.refresh()
        if self.successor:
            self.successor.set_dark(dark)

    def hand_over(self, arguments: Any, then: Callable[["Board"], None] = lambda _: None) -> None:
        """Turn the spec into the analysis that it feeds, and show that instead."""
        handover = HANDOVERS.get(self.spec.kind)
        if (
            not handover
            or not isinstance(arguments, dict)
            or list(arguments) != ["target"] * bool(handover.targets)
        ):
            raise WhyboardError("This analysis cannot be handed over in that way.")
        spec = self.spec.clone()

        def show(new_spec: Spec) -> None:
            self.shell.finish()
            self.take_back()
            self.successor, self.handed_with = dashboard(new_spec), arguments
            self.successor.on_change = self.on_change
            self.successor.set_dark(self.dark)
            self.shell.give_way(self.successor.shell)
            self.on_change()
            then(self.successor)

        def fail(message: str) -> None:
            self.shell.finish()
            self.shell.show_error(message)

        self._handing.cancel()
        self._handing = Job()
        self.shell.progress("Handing over", None)
        self.runner.on_loop(self._handing, self.shell.show_busy)
        self.runner.start(self._handing, lambda _: handover.function(spec, **arguments), show, fail)

    def take_back(self) -> None:
        if self.successor:
            self.successor.close()
            self.successor = None
            self.shell.give_way(None)
            self.on_change()

    def page(self, home: str | None = None) -> Any:
        """The board as a whole browser page. `home` is the address of a gallery to link back to."""
        return self.runner.display(self.shell.page(home))

    def servable(self, *arguments: Any, **keywords: Any) -> Any:
        return self.page().servable(*arguments, **keywords) if in_session() else self

    def __panel__(self) -> Any:
        return self.runner.display(self.shell.embedded())

    def refresh(self, views: Sequence[View] | None = None) -> None:
        """Bring the views in sight up to date. The newest request wins."""
        with self.runner.turn:
            self._job.cancel()
            job = self._job = Job(lambda *news: self.runner.on_loop(job, partial(self.shell.progress, *news)))
            self._working = True
            results = self.spec.results
            work = partial(self._compute, results, self._in_sight() if views is None else views)
            for view in self._in_sight() if views is None else ():
                if view.eager:
                    self.runner.on_loop(job, partial(self._present, view, results))
            if self.runner.live:
                timer = threading.Timer(PATIENCE, self.runner.on_loop, [job, self._show_busy])
                timer.daemon = True
                timer.start()
            self.runner.start(job, work, self._finish, self._fail)

    def _in_sight(self) -> list[View]:
        return [
            view for name, view in self.views.items() if view.alone or name in self.shell.names_in_sight()
        ]

    def _compute(self, results: Results, views: Sequence[View], job: Job) -> None:
        def gather(view: View) -> Results | None:
            source = view.source(results)
            for stage in view.needs if source else ():
                source.get(stage, job)  # type: ignore[union-attr]
            return source

        try:
            results.get("headline", job)
            quick = {view: gather(view) for view in views if not view.slow}
            self.runner.on_loop(job, partial(self._show, results, quick))
        finally:
            # Also after a failure, since the sidebar is where it can be mended.
            if self.runner.live:
                self.runner.on_loop(job, partial(self.shell.sidebar.offer, self._choices(results, job)))
        for view in views:
            if view.slow:
                try:
                    self.runner.on_loop(job, partial(self._present, view, gather(view)))
                except Cancelled:
                    raise
                except Exception as error:
                    self.runner.on_loop(job, partial(view.fail, explain(error)))

    def _choices(self, results: Results, job: Job) -> dict[str, Any]:
        choices = {}
        for stage in {setting.choices for setting in self.spec.settings().values() if setting.choices}:
            with suppress(WhyboardError):
                choices[stage] = results.get(stage, job)
        return choices

    def _show(self, results: Results, sources: dict[View, Results | None]) -> None:
        old, self.results = self.results, results
        self._shown_state, self._before_edits, self._failing = self.history.mark(), None, False
        self.shell.show_headline(results.get("headline"))
        for view in self._in_sight():
            view.waiting = True
        self.reconcile(old, results)
        for view, source in sources.items():
            self._present(view, source)

    def _present(self, view: View, source: Results | None) -> None:
        try:
            view.present(source)
        except Exception as error:
            if not self.runner.live:
                raise
            view.fail(explain(error))

    def _show_busy(self) -> None:
        if self._working:
            self.shell.show_busy()
            for view in self._in_sight():
                view.dim(view.waiting or self._shown_state != self.history.mark())

    def _finish(self, _: None) -> None:
        self._working = False
        self.shell.finish()

    def _fail(self, message: str) -> None:
        self._finish(None)
        edited = self._before_edits
        if not self._roll_back(None if self._failing else edited):
            self._failing = True
            for view in self._in_sight():
                view.dim(not view.eager)
        if edited and self._complain:
            self._complain(message)
        else:
            self.shell.show_error(message, lasting=True)

    def _roll_back(self, mark: Any) -> bool:
        """Saved analyses stay, since no result depends on them."""
        self._before_edits, saved = None, self.spec.saved
        if None in (mark, self._shown_state) or mark[0][mark[1]] | {"saved": saved} == self.spec.values():
            return False
        self.history.return_to(mark)
        self.spec.update(saved=saved)
        return True

    def _spec_changed(self, *_: Any) -> None:
        with self.runner.turn:
            self._before_edits = None
            self.history.record()
            self.refresh()
            self.runner.on_loop(self._job, self.shell.show_spec)
            self.on_change()

    def _selection_changed(self, *events: Any) -> None:
        changed, in_sight = {event.name for event in events}, self._in_sight()

        def follow() -> None:
            for view in self.views.values():
                if changed.intersection(view.follows):
                    view.selection_changed(view in in_sight and not view.waiting)

        with self.runner.turn:
            self.runner.together(follow)
        if "compared" in changed:
            self.refresh()

    def _push(self) -> None:
        """A notebook sees no change to a Bokeh model until it is pushed."""
        if self.runner.live:
            pn.io.push_notebook(*self.shell.roots, *(view.card for view in self.views.values() if view.alone))


def _define_components(kind: str) -> None:
    """A page can show only the components that were defined when it was sent, so load its successors' now."""
    while kind in HANDOVERS:
        kind = HANDOVERS[kind].kind
        registry.analysis(kind).board_class()


def dashboard(spec: Spec) -> Board:
    """Linked views of this very spec: they follow it, and clicks in them set it."""
    if not isinstance(spec, Spec):
        raise WhyboardError(
            f"A dashboard needs a spec, such as wb.load(...) gives, not a {type(spec).__name__}."
        )
    analysis = registry.analysis(spec.kind)
    analysis.check_installed()
    return analysis.board_class()(spec)
