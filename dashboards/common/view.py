"""A view: one titled card, which serves the page, `board.views[name]` and the report alike."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import panel as pn
import param

from whyboard.dashboards.common import plots, theme
from whyboard.dashboards.common.text import Text, markup
from whyboard.dashboards.common.widgets import column
from whyboard.engines.common.job import Job
from whyboard.specs.stages import Results

if TYPE_CHECKING:
    from whyboard.dashboards.common.board import Board


class Selection(param.Parameterized):
    """What is brushed, tapped or opened. It is not spec state. Each analysis adds its own parameters."""

    compared = param.Parameter(None, doc="The names of two saved analyses; None stands for the present one.")


class View(pn.viewable.Viewer):
    """Subclasses implement `build` and `draw`, and `follow` if a brush needs less than a whole redraw.

    Nothing is built or computed until the view is shown. The stages in `needs` are computed off the event
    loop; `draw` runs on it, when one of them, a parameter in `reads`, or the theme has changed.
    """

    title: ClassVar[str]
    help: ClassVar[str] = ""
    needs: ClassVar[tuple[str, ...]] = ()
    reads: ClassVar[tuple[str, ...]] = ()  # spec parameters that `draw` uses directly
    follows: ClassVar[tuple[str, ...]] = ()  # parameters of the selection
    slow: ClassVar[bool] = False  # the other views do not wait for it, and its failure undoes no edit
    eager: ClassVar[bool] = False  # needs no results, so it is drawn even when they fail
    individual: ClassVar[bool] = False  # shows rows or identifiers, so reports leave it out unless asked
    in_report: ClassVar[bool] = True
    narrowest: ClassVar[int] = 320  # pixels; views in a row share its width in this proportion, or wrap

    def __init__(self, board: "Board") -> None:
        super().__init__()
        self.board, self.selection = board, board.selection
        self.results: Results = None  # type: ignore[assignment]
        self.alone = False
        self.waiting = False  # for results that other views show already
        self._drawn: Any = None
        self._job = Job()
        self._built = False

    # Made on first use, since most views are on tabs that nobody has opened yet.
    @cached_property
    def card(self) -> Any:
        heading = markup('<h2>{}</h2><div class="muted">{}</div>', self.title, self.help)
        frame = {"border": theme.BORDER, "border-radius": "8px", "padding": "10px 14px", "min-width": "0"}
        return column(Text(heading), self._message, self.body, styles=frame)

    @cached_property
    def body(self) -> Any:
        return column()

    @cached_property
    def _message(self) -> Text:
        return Text(look="error")

    def build(self) -> list[Any]:
        """Make the plots and widgets, once."""
        raise NotImplementedError

    def draw(self) -> None:
        """Fill them from `self.results` and the selection."""
        raise NotImplementedError

    def exhibits(self) -> list[Any]:
        """What a report shows of this view: by default every visible `Text`, plot and `DataTable`, in order."""
        return list(self.body)

    def follow(self) -> None:
        """A parameter in `follows` has changed."""
        self.draw()

    def source(self, results: Results) -> Results | None:
        """The results that `needs` refers to."""
        return results

    def background(self, work: Callable[[Job], Any], then: Callable[[Any], None]) -> None:
        """Do `work` off the event loop and hand its value to `then`, unless newer work has begun."""
        self._job.cancel()
        self._job = Job()

        def done(value: Any) -> None:
            self._message.say("")
            then(value)

        self.board.runner.start(self._job, work, done, self.fail)

    @property
    def dark(self) -> bool:
        return self.board.dark

    def signature(self, results: Results | None) -> Any:
        if results is None:
            return self.dark, None
        return self.dark, [results.key(s) for s in self.needs], [results.values[name] for name in self.reads]

    def is_current(self, results: Results | None) -> bool:
        return self._drawn == self.signature(results)

    def present(self, results: Any) -> None:
        current, self.results = self.is_current(results), results
        self.waiting = False
        self.dim(False)
        if not current:
            content = [] if self._built else self.build()
            self._built = True
            self._message.say("")
            self.draw()
            self._drawn = self.signature(results)
            if content:
                # As one child: BokehJS would else measure a plot while its siblings are still loading, and fail.
                self.body.objects = [column(*content)]
            for pane in self.body.select(pn.pane.Bokeh):
                plots.match_page(pane.object, self.dark)

    def selection_changed(self, shown: bool) -> None:
        if not shown:
            self._drawn = None
        elif self._drawn is not None:
            self.follow()

    def fail(self, message: str) -> None:
        self._drawn = None
        self._message.say(message)
        self.dim(True)

    def dim(self, stale: bool) -> None:
        self.body.styles = {"opacity": "0.45" if stale else "1"}

    def stop(self) -> None:
        self._job.cancel()

    def __panel__(self) -> Any:
        return self.board.show_alone(self)
