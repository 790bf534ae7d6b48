"""The board without a browser: what its clicks do to the selection and the spec."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest

import whyboard as wb
from whyboard.dashboards.classifier import ClassifierBoard
from whyboard.dashboards.classifier.selection import score_step
from whyboard.dashboards.classifier.trail import narrow
from whyboard.specs.classifier.example import emergency


@pytest.fixture
def board():
    live = wb.dashboard(wb.example("classifier").clone(learner="logistic"))
    live.wait()
    yield live
    live.close()


def click(board, pane, *action):
    message = json.dumps(action)
    assert message in html.unescape(pane.html)
    pane._handle_msg(message)
    board.wait()


def go(board, page):
    board.shell.open(page)
    board.wait()


def listed(board):
    shown = re.findall(r'data-act="\[&#34;pick&#34;, (\d+)', board.views["explorer"].table.html)
    return board.results.groups.iloc[list(map(int, shown))]


def test_filters_combine_and_can_be_stepped_back_through(board):
    items, data = board.results.items, emergency()
    board.selection.add(score_step(0.5, 0.8))
    click(board, board.views["confusion"].matrix, "pick", 1)
    click(board, board.views["rates"].table, "pick", 0)
    brushed = items[(items.score >= 0.5) & (items.score < 0.8)]
    wrong = brushed[brushed.prediction & ~brushed.label]
    assert board.selected.index.tolist() == [row for row in wrong.row if data.sex[row] == "female"] != []
    click(board, board.views["scores"].status, "back", 2)
    assert board.selected.index.tolist() == wrong.row.tolist()
    click(board, board.views["scores"].status, "back", 0)
    assert board.selected.empty


def test_a_slice_becomes_the_cohort(board):
    rates = board.views["rates"]
    rates.picker.widget.value = "age"
    board.wait()
    click(board, rates.table, "pick", 1)
    rows = board.selected.index.tolist()
    click(board, board.views["scores"].status, "cohort")
    assert set(board.spec.where["age"]) == {"min", "max"}
    assert board.results.items.row.tolist() == rows
    assert board.selection.trail == ()


@pytest.mark.parametrize("old", [{"min": 30, "max": 60}, {"not": [50]}, [20, 45, 50, 90]])
def test_a_new_condition_narrows_the_old_one(board, old):
    table = board.results.get("data_table")
    board.spec.where = {"Age": old}
    board.wait()
    narrow(board.views["rates"], "age", {"min": 40, "not": [41]})
    board.wait()
    expected = table.mask({"age": old}) & table.mask({"age": {"min": 40, "not": [41]}})
    assert (table.mask(board.spec.where) == expected).all()


def test_sorts_stack_and_filters_narrow_the_explorer(board):
    go(board, "Explanations")
    explorer, groups = board.views["explorer"], board.results.groups
    explorer.sorter.widget.value = "odds ratio"
    assert listed(board).odds_ratio.tolist() == sorted(groups.odds_ratio)[:10]
    explorer.sorter.widget.value = "length"
    expected = groups.assign(length=-groups.explanation.map(len)).sort_values(["length", "odds_ratio"])
    assert listed(board).odds_ratio.tolist() == expected.odds_ratio[:10].tolist()
    explorer.search.widget.value = "OXYGEN, items > 20"
    has = groups.explanation.map(lambda names: "oxygen" in names) | (groups.support == "oxygen")
    assert set(listed(board).index) == set(groups.index[has & (groups["count"] > 20)]) != set()
    for typed, message in (
        ("oxigen", "Did you mean"),
        ("erors > 2", "Did you mean"),
        ("items > 1.2.3", "not a number"),
    ):
        explorer.search.widget.value = typed
        assert message in explorer.error.object
    explorer.search.widget.value = "score >= 0.6, score < 0.9"
    assert len(board.selected) == board.results.items.score.between(0.6, 0.9).sum()


def test_from_a_group_to_an_item_and_its_new_score(board):
    go(board, "Explanations")
    groups, items = board.results.groups, board.results.items
    place = int(groups.index[groups.explanation.map(("saline",).__eq__)][0])
    click(board, board.views["explorer"].table, "pick", place)
    assert board.selected.index.tolist() == items.row[items.group == place].tolist()
    click(board, board.views["inspector"].table, "pick", 0)
    item = board.views["item"]
    assert item.row in board.selected.index
    item.feature.widget.value = "saline"
    item.value.widget.value = "0"
    board.wait()
    assert f"score {items.set_index('row').flipped_score[item.row]:.3f}" in item.answer.html
    item.value.widget.value = "much"
    assert "takes a number" in item.answer.html


@pytest.mark.parametrize("action", ["features", "rows"])
def test_excluding_a_group_retrains(board, action):
    go(board, "Explanations")
    board.selection.group = (("saline",), True, "explained")
    click(board, board.views["inspector"].table, action)
    assert "saline" not in set(board.results.features.feature)
    assert (len(board.results.items) < 2_500) == (action == "rows")


def test_editing_the_baseline(board):
    go(board, "Baseline")
    view = board.views["baseline"]
    view.feature.widget.value = "saline"
    view.value.widget.value = "1"
    board.wait()
    assert board.spec.baseline == {"saline": 1}
    assert "saline=0" in set(board.results.features.feature)


def test_a_selection_with_no_items_draws(board):
    board.selection.add(score_step(2, 3))
    for page in board.shell.pages:
        go(board, page)
    assert [name for name, view in board.views.items() if view._message.object] == []


def test_curves_follow_a_slice(board):
    click(board, board.views["rates"].table, "pick", 1)
    go(board, "Curves")
    men = board.results.items.set_index("row").loc[board.selected.index]
    dot = board.views["roc"].dots.data
    assert np.allclose([dot["x"][0], dot["y"][0]], men.groupby("label").prediction.mean())


def test_a_report_shows_no_row(tmp_path):
    spec = wb.example("classifier").clone(data=emergency().assign(name=[f"P-{n}-x" for n in range(12_000)]))
    assert ClassifierBoard.view_classes["item"].individual
    wb.report(spec, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "cannot be told from 1" in page
    assert not re.search(r"P-\d+-x", page)


def test_a_report_names_no_word_of_one_text(tmp_path):
    data = pd.DataFrame({"note": ["fever"] * 6 + ["cough Zebedee", "fine"], "y": [1] * 7 + [0]})
    spec = wb.ClassifierSpec(
        data=data, label="y", text="note", model=lambda rows: rows.note.str.contains("fever|Zeb")
    )
    for rows in (False, True):
        wb.report(spec, tmp_path / "report.html", rows=rows)
        page = (tmp_path / "report.html").read_text()
        assert ("fever" in page, "zebedee" in page.lower()) == (True, rows)
