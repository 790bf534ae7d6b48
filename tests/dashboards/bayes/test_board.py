import threading

import numpy as np
import pandas as pd
import pytest

import whyboard as wb
from tests.shared import ROOT
from whyboard.dashboards.bayes import BayesBoard
from whyboard.engines.bayes.outlook import joints
from whyboard.engines.bayes.schedule import TooLarge


def opened(spec, page="Explanation"):
    board = wb.dashboard(spec)
    board.shell.open(page)
    board.wait()
    return board


def send(board, name, kind, **more):
    board.views["evidence"].form._handle_msg(
        {"place": board.results.get("original").names.index(name), "kind": kind, **more}
    )
    board.wait()


def test_the_form_sets_hard_and_soft_findings_and_interventions():
    spec = wb.example("bayes").clone(cases=None, evidence={"Smoker": "NO"})
    board = opened(spec)
    send(board, "smoke", "seen", state=0)
    send(board, "xray", "soft", weights=[0.7, 0.1])
    assert spec.evidence == {"smoke": "yes", "xray": {"yes": 0.7, "no": 0.1}}
    send(board, "smoke", "forced", state=1)
    send(board, "xray", "")
    assert (spec.evidence, spec.do) == ({}, {"smoke": "no"})
    assert board.views["prediction"].bars.data["share"][2] == pytest.approx(0.01)


def test_a_refused_finding_leaves_the_spec_and_the_form():
    spec = wb.example("bayes").clone(evidence={"tub": "yes"})
    board = opened(spec)
    before = board.views["evidence"].form.entered
    send(board, "either", "seen", state=1)
    after = board.views["evidence"].form.entered
    assert spec.evidence == {"tub": "yes"}
    assert after["values"] == before["values"] and after != before


def test_changing_a_case_works_on_a_copy_and_clearing_does_not_bring_it_back():
    spec = wb.example("bayes").clone(evidence={}, case=3)
    board, row = opened(spec), wb.BayesSpec.example_table("bayes").iloc[3].drop(["patient", "lung"]).dropna()
    send(board, "tub", "seen", state=1)
    assert spec.evidence == row.to_dict() | {"tub": "no"}
    send(board, "tub", "clear")
    assert board.views["evidence"].form.entered["values"] == {}


def test_a_new_target_sheds_what_would_contradict_it():
    spec = wb.BayesSpec.larger_example().clone(evidence={"sex": "male", "edge": "present"})
    board = opened(spec)
    board.edit(target="sex")
    board.wait()
    assert (spec.target, spec.state, spec.evidence) == ("sex", None, {"edge": "present"})


def test_the_graph_lights_the_flow_and_shows_marginals():
    view = opened(wb.example("bayes").clone(evidence={"xray": "yes"}), "Network").views["network"]
    assert {(e.source, e.target) for e in view.graph.edges if not e.faint} == {
        ("lung", "either"),
        ("either", "xray"),
    }
    smoker = next(node for node in view.graph.nodes if node.name == "smoke")
    expected = (
        wb.example("bayes").clone(evidence={"xray": "yes"}, target="smoke").results.posterior.probability[:2]
    )
    assert [share for share, _ in smoker.bars] == pytest.approx(expected.tolist())


@pytest.mark.parametrize("too_dense", [False, True])
def test_the_graph_does_not_wait_for_costly_bars(monkeypatch, too_dense):
    go, begun = threading.Event(), threading.Event()

    def held_up(*arguments):
        begun.set()
        go.wait(60)
        if too_dense:
            raise TooLarge
        return joints(*arguments)

    spec = wb.example("bayes").clone(evidence={"xray": "yes"}, cases=None, alpha=0.3 + too_dense / 10)
    spec.results.get("case_study")
    monkeypatch.setattr("whyboard.specs.bayes.studies.is_costly", lambda *_: True)
    monkeypatch.setattr("whyboard.specs.bayes.studies.joints", held_up)
    board = BayesBoard(spec, live=False)
    view = board.views["network"]
    drawing = threading.Thread(target=board.refresh, args=[[view]])
    drawing.start()
    assert begun.wait(60)
    first = {node.name for node in view.graph.nodes if node.bars}
    go.set()
    drawing.join()
    assert first == {"lung", "xray"} and len(view.graph.nodes) == 8
    assert sum(bool(node.bars) for node in view.graph.nodes) == (2 if too_dense else 8)
    assert spec.results.next.empty == too_dense == ("too costly" in view.legend.object)


def test_brushes_select_the_input_rows():
    spec = wb.example("bayes")
    board, chances = opened(spec, "Cases"), spec.results.cases.probability
    board.views["spread"]._brushed({"x0": 0.41, "x1": 1.0})
    assert board.selected.patient.tolist() == spec.results.cases.patient[chances >= 0.4].tolist()
    board.views["map"]._brushed({"x0": 72.5, "x1": 99})
    assert sorted(chances[board.selected.index]) == pytest.approx(sorted(chances.nlargest(50)))
    assert board.views["cases"].table.frame.case.tolist() == board.selected.index.tolist()


def test_the_map_is_signed_by_what_a_finding_does_to_the_state():
    spec = wb.example("bayes").clone(cases=pd.DataFrame({"smoke": ["yes", "no"]}))
    tips = opened(spec, "Cases").views["map"].cells.data["tip"]
    assert "Case 1" in tips[0] and "impact -" in tips[0] and "impact +" in tips[1]


@pytest.mark.parametrize(
    "changes",
    [
        {"evidence": {}},
        {"cases": pd.DataFrame({"Fuel": ["None"], "Starts": ["yes"]})},
        {"cases": pd.DataFrame({"Battery": ["good", "flat"]})},
        {"cases": pd.DataFrame({"Fuel": [np.nan, "some"]}), "do": {"Cranks": True}},
        {"evidence": {"Battery": {"good": 1, "weak": 3, "flat": 0}}},
    ],
)
def test_every_view_draws_with_little_to_show(changes):
    spec = wb.BayesSpec(network=ROOT / "tests" / "fixtures" / "bayes.bif", target="Battery", **changes)
    board = BayesBoard(spec, live=False)
    board.refresh(list(board.views.values()))
    assert all(view.body.objects for view in board.views.values())
