import numpy as np
import pandas as pd
import pytest

import whyboard as wb
from benchmarks.discovery.workload import workload
from tests.specs.discovery.helpers import WEAK_CHAIN, collider, lines
from whyboard.dashboards.discovery import DiscoveryBoard


def opened(spec, page="Graph"):
    board = wb.dashboard(spec)
    board.shell.open(page)
    board.wait()
    return board


def press(board, label):
    board.views["edge"].buttons.press(label)
    board.wait()


def test_forbidding_requiring_and_reversing_set_the_spec():
    spec = wb.DiscoverySpec(data=collider(), resamples=5, forbidden=[("a", "d")])
    board = opened(spec)
    board.selection.edge = "C", "D"
    press(board, "Forbid both")
    assert {"C --> D", "D --> C"}.isdisjoint(lines(board.results.pairs))
    press(board, "Require")
    assert (spec.forbidden, spec.required) == ([("a", "d"), ("D", "C")], [("C", "D")])
    press(board, "Reverse")
    assert (spec.forbidden, spec.required) == ([("a", "d")], [("D", "C")])
    assert ("D", "C") in [(edge.source, edge.target) for edge in board.views["graph"].graph.edges]
    press(board, "Reset")
    board.selection.edge = "D", "A"
    press(board, "Reset")
    assert (spec.forbidden, spec.required) == ([], [])


def test_the_tier_editor_moves_variables_and_a_contradiction_is_undone():
    spec = wb.DiscoverySpec(
        data=collider(), resamples=0, tiers=[["A", "B"], ["C"]], no_edges_within=[0], required=[("A", "C")]
    )
    board = opened(spec, "Knowledge")
    view = board.views["tiers"]
    view.controls[1].names.widget.value = ["C", "B"]
    board.wait()
    view.add_rest(0)
    board.wait()
    assert spec.tiers == [["A", "D"], ["C", "B"]]
    view.move_up(1)
    board.wait()
    assert (spec.tiers, spec.no_edges_within) == ([["A", "D"], ["C", "B"]], [0])
    assert view.controls[0].names.widget.value == ["A", "D"]
    view.remove(0)
    board.wait()
    assert (spec.tiers, spec.no_edges_within) == ([["C", "B"]], [])


def test_the_data_are_adjusted_for_the_other_parents():
    table = collider(500).assign(B=lambda t: t.B + 0.5 * t.A)
    board = opened(wb.DiscoverySpec(data=table, resamples=0, tiers=[["A", "B"], ["C"], ["D"]]))
    board.selection.edge = "A", "C"
    marks = board.views["evidence"].marks.data
    coefficients = np.linalg.lstsq(table[["A", "B"]].assign(one=1), table.C)[0]
    assert np.polyfit(marks["x"], marks["y"], 1)[0] == pytest.approx(coefficients[0])


def test_brushed_people_come_with_all_their_rows_and_become_the_cohort():
    spec = wb.example("discovery").clone(resamples=0)
    table, board = spec.example_table("discovery"), opened(spec)
    board.selection.edge = "SEX", "EDU"
    board.views["evidence"]._brushed({"x0": 0.9, "x1": 1.1, "y0": -99, "y1": 99})
    pd.testing.assert_index_equal(board.selected.index, table.index[table.SEX == "male"], exact=False)
    board.views["evidence"].buttons.press("Make these the cohort")
    board.wait()
    assert spec.results.summary.rows[0] == table.person[table.SEX == "male"].nunique()
    assert board.selected.empty


def test_edges_that_too_few_resamples_have_are_drawn_on_request():
    view = opened(wb.DiscoverySpec(covariance=WEAK_CHAIN, sample_size=164)).views["graph"]
    assert [(edge.source, edge.target) for edge in view.graph.edges] == [("A", "B")]
    view.buttons.press("Show 1 less stable edge")
    assert [(edge.source, edge.target) for edge in view.graph.edges] == [("A", "B"), ("B", "C")]


def test_the_matrix_holds_the_shares_of_each_direction():
    board = opened(wb.DiscoverySpec(data=collider(), resamples=10, forbidden=[("D", "A")]), "Stability")
    view = board.views["matrix"]
    tips = {tip.split("\n")[0]: tip.split("\n")[1] for tip in view.cells.data["tip"]}
    assert (tips["A → C"], tips["C → A"], tips["D → A"]) == (
        "In 100% of resamples",
        "In 0% of resamples",
        "Ruled out",
    )
    view._tapped(3.2, 1.9)
    assert board.selection.edge == ("C", "D")


@pytest.mark.parametrize(
    "settings",
    [
        {"covariance": collider().cov(), "sample_size": 300, "algorithm": "fci"},
        {"data": collider()[["A", "B"]]},
        {"data": collider() > 0},
        {"data": pd.DataFrame(workload(70, 2, 0)[0])},
    ],
    ids=["covariance", "no edges", "categories", "large"],
)
def test_every_view_draws(settings):
    board = DiscoveryBoard(wb.DiscoverySpec(**settings, resamples=2), live=False)
    for page in ["Graph", "Knowledge", "Stability", "Effects", "Algorithms"]:
        board.shell.open(page)
        board.refresh()
        names = board.results.get("dataset").names
        board.selection.edge = (names[-1], names[0]) if page == "Stability" else (names[0], names[1])
    assert {names[0], names[1]} <= {node.name for node in board.views["graph"].graph.nodes}
    assert board.selected.empty
