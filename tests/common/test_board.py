"""How a dashboard follows its spec."""

import threading

import pytest

from tests.common import toy
from tests.common.toy import ToyBoard, ToySpec
from whyboard.specs.cache import Ledger, cache, noting


@pytest.fixture
def board(ran):
    opened = ToyBoard(ToySpec())
    opened.wait()
    yield opened
    opened.close()


def drawn(board):
    board.wait()
    return board.views["answer"].drawn


def test_a_slow_older_request_never_overwrites_a_newer_one(board):
    toy.gates[-5] = threading.Event()
    board.spec.scale = -5
    assert toy.entered[-5].wait(30)
    board.spec.scale = 3
    board.runner._threads[-1].join()
    toy.gates[-5].set()
    assert drawn(board) == [1, 3]


def test_a_view_is_redrawn_only_when_what_it_needs_changes(board):
    board.spec.title = "Other"
    assert drawn(board) == [1]


def test_a_failed_edit_is_undone_and_explained_beside_its_control(board):
    editor = board.shell.sidebar.editors["scale"]
    for typed, message in (("13", "unlucky"), ("500", "at most 100"), ("many", "whole number")):
        editor.input.widget.value = typed
        assert drawn(board) == [1]
        assert (board.spec.scale, editor.input.widget.value, len(board.history.states)) == (1, "1", 1)
        assert message in editor.error.object


def test_a_change_made_in_python_is_never_undone(board):
    board.spec.scale = 13
    board.wait()
    assert board.spec.scale == 13
    assert "unlucky" in board.shell._error.object
    board.spec.scale = 2
    assert drawn(board)[-1] == 2
    assert board.shell._error.object == ""


def test_cancel_returns_to_what_the_views_show(board):
    toy.gates[7] = threading.Event()
    board.edit(scale=7)
    assert toy.entered[7].wait(30)
    board.cancel()
    assert (drawn(board), board.spec.scale) == ([1], 1)


def test_an_update_is_one_undo_step(board):
    board.spec.update(scale=2, shift=10)
    board.wait()
    board.history.go(0)
    board.wait()
    assert (board.spec.scale, board.spec.shift) == (1, 0)
    board.history.go(1)
    assert drawn(board) == [1, 12, 1, 12]


def test_a_failed_edit_takes_back_nothing_else(board):
    toy.gates[7] = toy.gates[13] = threading.Event()
    board.spec.update(scale=7, shift=100)
    board.edit(scale=13)
    board.attempt(lambda: board.spec.remember("kept"))
    toy.gates[7].set()
    assert drawn(board)[-1] == 107
    assert (board.spec.scale, board.spec.shift, list(board.spec.saved)) == (7, 100, ["kept"])


def test_a_viewer_can_mend_a_failing_spec_in_steps(board):
    board.spec.scale = 13
    board.wait()
    board.edit(shift=5)
    board.wait()
    board.edit(scale=2)
    assert drawn(board)[-1] == 7


def test_a_private_session_leaves_nothing_in_the_cache(ran):
    with noting(ledger := Ledger()):
        private = ToyBoard(ToySpec())
    private.views["answer"].background(lambda job: private.spec.results.get("squares", job), id)
    private.wait()
    assert len(cache._entries) == 7
    private.close()
    cache.forget(ledger)
    assert (len(cache._entries), private in cache.pins) == (0, False)
