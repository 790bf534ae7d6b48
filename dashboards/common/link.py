"""The address bar follows the spec, so a reload or a copied link restores it."""

from typing import TYPE_CHECKING, Any

import param
from panel.custom import JSComponent

from whyboard.dashboards.common import theme
from whyboard.dashboards.common.downloads import asset
from whyboard.engines.common.errors import WhyboardError
from whyboard.specs import links

if TYPE_CHECKING:
    from whyboard.dashboards.common.board import Board

LOOK = (
    f"button {{ font: 500 13px {theme.FONT}; color: white; background: none; border: 0; cursor: pointer; }}"
)


class Link(JSComponent):
    fragment = param.String("")
    _esm = asset("link.js")
    _stylesheets = [LOOK]

    def __init__(self, board: "Board") -> None:
        super().__init__(align="center")
        self._board = board
        board.on_change = self._follow

    def _follow(self) -> None:
        self.fragment = links.pack(_state(self._board))

    def _handle_msg(self, fragment: Any) -> None:
        try:
            _open(self._board, links.unpack(str(fragment)))
        except WhyboardError as error:
            self._board.shell.show_error(str(error))


def _state(board: "Board") -> dict[str, Any]:
    state = links.describe(board.spec, board.history.states[0])
    if board.successor:
        state["then"] = {"arguments": board.handed_with, **_state(board.successor)}
    return state


def _open(board: "Board", state: dict[str, Any]) -> None:
    def restore() -> None:
        try:
            links.restore(board.spec, board.history.states[0], state)
        except WhyboardError as error:
            raise WhyboardError(f"This link cannot be opened. {error}") from None
        board.take_back()
        if isinstance(then := state.get("then"), dict):
            board.hand_over(then.get("arguments"), lambda successor: _open(successor, then))

    board.attempt(restore)
