"""The dashboard's logic, without a browser."""

import re

import numpy as np
import pandas as pd
import pytest

import whyboard as wb
from whyboard.engines.hawkes.bands import EFFECT_ONLY, FOLLOWED, NOT_FOLLOWED
from whyboard.specs.hawkes.example import ward

FEVER, KIDNEY = ("Fever", "Paracetamol"), ("Antibiotics", "Creatinine high")


@pytest.fixture
def board():
    board = wb.dashboard(wb.example("hawkes"))
    board.wait()
    yield board
    board.close()


def visit(board, page):
    board.shell.open(page)
    board.wait()
    return board.views


def edit(board, **changes):
    board.edit(**changes)
    board.wait()


def test_a_band_selects_its_sequences_until_the_edge_changes(board):
    view = visit(board, "Verify")["verify"]
    board.selection.inspect(KIDNEY)
    counts = board.results.bands.set_index(["cause", "effect"]).loc[KIDNEY]
    for band, name in ((FOLLOWED, "followed"), (NOT_FOLLOWED, "not_followed"), (EFFECT_ONLY, "effect_only")):
        view._select(band)
        assert board.selected.patient.nunique() == counts[name]
    assert "Antibiotics" not in set(board.selected.event)
    assert f"Chance alone would give {counts.expected:.0f}" in view.sentence.object
    board.selection.inspect(FEVER)
    assert board.selected.empty


def test_brushed_sequences_become_the_cohort(board):
    views = visit(board, "Verify")
    views["verify"]._select(FOLLOWED)
    rows = board.selected
    views["sequences"]._make_cohort()
    board.wait()
    assert board.results.summary[["sequences", "events"]].values.tolist() == [
        [rows.patient.nunique(), len(rows)]
    ]
    assert board.selected.empty


def test_several_verdicts_are_one_step_and_say_what_changed(board):
    buttons = board.views["edge"].buttons
    buttons._collect.value = True
    for pair, verdict in ((FEVER, "deleted"), (("Diuretic", "Fever"), "confirmed")):
        board.selection.inspect(pair)
        buttons._judge(verdict)
    assert board.spec.deleted == []
    buttons._send(board.selection.pending)
    board.wait()
    assert (board.spec.deleted, board.spec.confirmed, board.history.index) == (
        [FEVER],
        [("Diuretic", "Fever")],
        1,
    )
    assert "<b>Vanished</b> Fever → Paracetamol" in board.views["changes"].text.object
    assert "<b>Appeared</b> Blood culture → Paracetamol" in board.views["changes"].text.object


def test_a_verdict_replaces_one_that_the_spec_spells_otherwise(board):
    edit(board, deleted=[("fever", "PARACETAMOL")])
    board.selection.inspect(FEVER)
    board.views["edge"].buttons._judge("confirmed")
    board.wait()
    assert (board.spec.deleted, board.spec.confirmed) == ([], [FEVER])


def test_bad_input_leaves_the_page_as_it_was(board):
    board.selection.inspect(KIDNEY)
    before = board.results.key("edges")
    for change in (
        {"where": {"age": {"min": 200}}},
        {"confirmed": [FEVER], "deleted": [FEVER]},
        {"event": "time"},
    ):
        edit(board, **change)
        assert board.spec.values() == wb.example("hawkes").values()
        assert (board.results.key("edges"), board.selection.edge) == (before, KIDNEY)


def test_unfolding_shows_causes_layer_by_layer_with_their_coverage(board):
    view = board.views["graph"]
    view._unfold("Fever")
    assert [node.name for node in view.graph.nodes] == ["Fever"] and "ring" not in view.legend.object
    view._pick_outcome("IV fluids")
    view._unfold("Creatinine high")
    coverage = board.results.edges.query("effect == 'Creatinine high'").set_index("cause").coverage
    rings = dict.fromkeys(["IV fluids", "Diarrhoea", "Creatinine high"], 0) | coverage.to_dict()
    assert {node.name: node.ring for node in view.graph.nodes} == rings
    assert "ring" in view.legend.object


def test_the_trail_follows_the_undo_stack_within_one_cohort(board):
    for change in (
        {"confirmed": [("Diuretic", "Fever")]},
        {"title": "No new model"},
        {"where": {"sex": ["male"]}},
        {"where": {}},
        {"deleted": [FEVER]},
    ):
        edit(board, **change)
    view = visit(board, "Diagnostics")["diagnostics"]
    assert list(view.trail["update"]) == [
        "First fit",
        "Confirmed Diuretic → Fever",
        "Deleted Fever → Paracetamol",
    ]
    assert (view.trail.bic_change[1:] > 0).all()
    # One absent edge added is nested and insignificant; the deletion brought in other edges.
    assert view.trail.p_value[1] > 0.05 and np.isnan(view.trail.p_value[2])
    view._return_to(0)
    board.wait()
    assert (board.history.index, board.spec.confirmed, list(view.trail.present)) == (
        0,
        [],
        [True, False, False],
    )
    edit(board, penalty=2)
    assert list(view.trail["update"]) == ["First fit", "Penalty = 2"]


def test_returning_to_a_model_keeps_what_was_saved_since(board):
    edit(board, deleted=[FEVER])
    board.spec.remember("without")
    visit(board, "Diagnostics")["diagnostics"]._return_to(0)
    board.wait()
    assert (board.spec.deleted, list(board.spec.saved)) == ([], ["without"])


def test_a_comparison_copes_with_a_side_that_lacks_the_pair(board):
    board.spec.remember("all")
    edit(board, events=list(FEVER))
    views = visit(board, "Saved")
    board.selection.compared = "all", None
    board.wait()
    views["comparison"]._open(*KIDNEY)
    first, second = (sentence.object for sentence, _ in views["comparison_flows"].sides)
    assert "Creatinine high follows Antibiotics" in first and "lacks" in second
    assert "share 600 sequences" in views["comparison"].sentence.object


@pytest.mark.parametrize("rows", [2, 40], ids=["two events", "one patient"])
def test_every_view_draws_with_next_to_no_data(rows):
    spec = wb.HawkesSpec(data=ward().head(rows), time="time", event="event")
    spec.remember("same")
    board = wb.dashboard(spec)
    board.selection.compared = "same", None
    for page in board.shell.pages:
        visit(board, page)
    assert [name for name, view in board.views.items() if view._drawn is None or view._message.object] == []
    board.close()


def test_a_long_sequence_is_drawn_to_its_end():
    times = np.arange(5_000.0)
    log = pd.DataFrame({"time": times, "event": np.where(times % 7, "a", "b")})
    board = wb.dashboard(wb.HawkesSpec(data=log, time="time", event="event"))
    marks = visit(board, "Verify")["sequences"].marks.data
    board.close()
    hidden = sum(int(more) for tip in marks["tip"] for more in re.findall(r"and (\d+) more", tip))
    assert (len(marks["x"]) + hidden, max(marks["x"])) == (5_000, 1) and len(marks["x"]) < 600


def test_a_button_takes_back_its_own_verdict(board):
    board.selection.inspect(FEVER)
    delete = board.views["edge"].buttons._verdicts["deleted"]
    for deleted, label in (([FEVER], "Leave to the model"), ([], "Delete")):
        delete.clicks += 1
        board.wait()
        assert (board.spec.deleted, delete.label) == (deleted, label)


def test_a_report_names_no_patient(tmp_path):
    wb.report(
        wb.example("hawkes").clone(where={"patient": [f"P{n:03}" for n in range(1, 99)]}), tmp_path / "r.html"
    )
    page = (tmp_path / "r.html").read_text()
    assert "Chance alone would give" in page and "P001" not in page and "Select:" not in page
