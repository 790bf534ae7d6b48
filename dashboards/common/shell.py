"""The frame around the views: title, finding, progress, undo, tabs and sidebar."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import panel as pn
import panel_material_ui as mui
from panel.util import edit_readonly

from whyboard import registry
from whyboard.dashboards.common import theme
from whyboard.dashboards.common.link import Link
from whyboard.dashboards.common.sidebar import Sidebar
from whyboard.dashboards.common.text import Text, markup
from whyboard.dashboards.common.widgets import button, column, row

if TYPE_CHECKING:
    from whyboard.dashboards.common.board import Board

SIDEBAR_WIDTH = 290
GAP = "12px"


def home_link(address: str) -> Any:
    look = {"color": "inherit", "textTransform": "none"}
    return mui.Button(label="All analyses", href=address, variant="text", sx=look, align="center")


def material_page(title: str, main: Sequence[Any], home: str | None = None, **keywords: Any) -> Any:
    page = mui.Page(
        title="whyboard",
        meta_title=title,
        main=list(main),
        header=[home_link(home)] if home else [],
        theme_config=theme.MATERIAL,
        busy_indicator=None,
        sidebar_width=SIDEBAR_WIDTH,
        sx={"& .MuiAppBar-root": {"backgroundColor": theme.NAVY, "backgroundImage": "none"}},
        **keywords,
    )
    # It would follow the whole process's busy flag, and walk every model of the page at each flip.
    with edit_readonly(page):
        page.busy = False
    return page


class Shell:
    _news: tuple[str, float | None] = ("Working", None)

    def __init__(self, board: "Board", pages: dict[str, list[list[Any]]]) -> None:
        self._board, self.pages = board, pages
        self.current = next(iter(pages))
        self.roots: list[Any] = []
        self.sidebar = Sidebar(board)
        self._title, self._headline = Text(), Text("Working on it…", "lead")
        self._notes = Text(look="muted")
        self._error, self._error_lasts = Text(look="error"), False
        self._status = Text(look="muted", styles={"flex": "0 1 auto"}, sizing_mode=None)
        self._bar = mui.LinearProgress(variant="indeterminate", sizing_mode="stretch_width", align="center")
        self._busy = row(self._status, self._bar, button("Cancel", board.cancel), visible=False)
        self._undo = button("Undo", lambda: self._step(-1), variant="text")
        self._redo = button("Redo", lambda: self._step(1), variant="text")
        self.actions = pn.Row(self._undo, self._redo, margin=0, align="center")
        tab_look = {"& .MuiTab-root": {"textTransform": "none", "minWidth": 0, "fontSize": 14, "px": 1.1}}
        self._tabs = mui.TabMenu(
            items=list(pages),
            active=0,
            sizing_mode="stretch_width",
            margin=0,
            sx=tab_look,
            variant="scrollable",
        )
        self._tabs.param.watch(lambda event: self.open(list(pages)[event.new]), "active")
        self._opened = {self.current: self._lay_out(self.current)}
        self._content = column(*self._opened.values())
        self._tabs.styles = {"flex": f"1 1 {sum(8 * len(name) + 18 for name in pages)}px", "min-width": "0"}
        top = [
            self._title,
            self._headline,
            self._notes,
            self._error,
            row(self._tabs, self.actions),
            self._busy,
        ]
        self.main = column(*top, self._content, margin=(8, 12), styles={"min-width": "0"})
        self._main_slot, self._side_slot = (
            column(self.main, styles={"min-width": "0"}),
            column(self.sidebar.layout),
        )
        self.show_spec()

    def page(self, home: str | None) -> Any:
        page = material_page(self._heading(), [], home)
        page.header = [*page.header, Link(self._board)]
        return self.occupy(page)

    def occupy(self, page: Any) -> Any:
        page.param.update(main=[self._main_slot], sidebar=[self._side_slot])
        page.param.watch(lambda event: self._board.set_dark(event.new), "dark_theme")
        if page.dark_theme != self._board.dark:
            self._board.set_dark(page.dark_theme)
        return page

    def embedded(self) -> Any:
        if not self.roots:
            side = pn.Column(self._side_slot, width=SIDEBAR_WIDTH)
            layout = mui.Row(side, self._main_slot, sizing_mode="stretch_width", theme_config=theme.MATERIAL)
            self.roots.append(layout)
        return self.roots[0]

    def give_way(self, other: "Shell | None") -> None:
        """Show another board in this one's place; with None, this one again."""
        for slot, name in ((self._main_slot, "_main_slot"), (self._side_slot, "_side_slot")):
            slot.objects = [slot[0], getattr(other, name)] if other else [slot[0]]
            slot[0].visible = other is None
        if other:
            other.roots = self.roots
            other.actions.insert(0, button(f"Back to {self._board.spec.kind}", self._board.take_back))

    def names_on(self, page: str) -> list[str]:
        return [name for line in self.pages[page] for cell in line for name in _stack(cell)]

    def names_in_sight(self) -> list[str]:
        return self.names_on(self.current)

    def open(self, page: str) -> None:
        if page == self.current:
            return
        self._opened[self.current].visible = False
        self.current, self._tabs.active = page, list(self.pages).index(page)
        if page not in self._opened:
            self._opened[page] = self._lay_out(page)
            self._content.append(self._opened[page])
        self._opened[page].visible = True
        self._board.refresh()

    def show_spec(self) -> None:
        history = self._board.history
        self._title.say(markup("<h1>{}</h1>", self._heading()))
        self._notes.say(self._board.spec.notes)
        self._undo.disabled, self._redo.disabled = (
            history.index == 0,
            history.index == len(history.states) - 1,
        )
        self.sidebar.show(self._board.spec.values())

    def show_headline(self, sentence: str) -> None:
        self._headline.say(sentence)
        if self._error_lasts:
            self.clear_errors()

    def progress(self, message: str, fraction: float | None) -> None:
        self._news = message, fraction
        if self._busy.visible:
            self.show_busy()

    def show_busy(self) -> None:
        message, fraction = self._news
        self._status.say(f"{message}…")
        self._bar.param.update(
            variant="determinate" if fraction else "indeterminate", value=100 * (fraction or 0)
        )
        self._busy.visible = True

    def finish(self) -> None:
        self._busy.visible, self._news = False, Shell._news

    def show_error(self, message: str, names: Sequence[str] = (), lasting: bool = False) -> None:
        """Beside the control that the viewer used, or else above the views. A lasting one ends with a result."""
        if self._board.results is None:
            self._headline.say("")
        if not self.sidebar.show_error(message, names):
            self._error.say(message)
        self._error_lasts = lasting or self._board.results is None

    def clear_errors(self) -> None:
        self._error.say("")
        self.sidebar.clear_errors()

    def _heading(self) -> str:
        return self._board.spec.title or registry.analysis(self._board.spec.kind).title

    def _step(self, by: int) -> None:
        self.clear_errors()
        self._board.history.go(self._board.history.index + by)

    def _lay_out(self, page: str) -> Any:
        def cell(names: list[str]) -> Any:
            views = [self._board.views[name] for name in names]
            width = max(view.narrowest for view in views)
            styles = {"flex": f"{width} 1 {width}px", "min-width": "0", "gap": GAP}
            return column(*(view.card for view in views), styles=styles)

        wrapping = {"flex-wrap": "wrap", "gap": GAP}
        lines = [row(*(cell(_stack(each)) for each in line), styles=wrapping) for line in self.pages[page]]
        return column(*lines, margin=(10, 0), styles={"gap": GAP})


def _stack(cell: str | list[str]) -> list[str]:
    return [cell] if isinstance(cell, str) else cell
