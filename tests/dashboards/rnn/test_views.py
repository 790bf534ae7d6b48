import numpy as np
import pandas as pd
import pytest

import whyboard as wb
from tests.engines.rnn.models import Plain
from tests.shared import AWKWARD_NAMES
from tests.specs.rnn.frames import frame, made, spec_for
from whyboard.dashboards.common.text import Text
from whyboard.dashboards.rnn import RNNBoard
from whyboard.dashboards.rnn.individual import runs_of
from whyboard.dashboards.rnn.projection import inside_polygon


def visit(board, *pages):
    for page in pages or board.shell.pages:
        board.shell.open(page)
        board.refresh()
    return board


def opened(spec, *pages):
    return visit(RNNBoard(spec, live=False), *pages)


def test_a_brush_gives_rows_and_box_plots_of_those_cases():
    board = opened(spec_for(made()), "Importance")
    timeline, importance = board.views["timeline"], board.views["importance"]
    timeline._brushed({"x0": timeline.times[19], "x1": timeline.times[10]})
    assert board.selection.cases.tolist() == list(range(10, 20))
    pd.testing.assert_frame_equal(board.selected, frame()[14:24], check_index_type=False)
    top = importance.boxes.source.data["name"][0]
    cases = pd.concat(board.spec.clone(case=case).results.case for case in range(10, 20))
    cases = cases[cases.feature == top]
    expected = cases.groupby("lag").attribution.quantile([0, 0.25, 0.5, 0.75, 1]).unstack().to_numpy()[::-1].T
    np.testing.assert_allclose(importance.shown.quantiles[:, 0], expected, rtol=1e-4)
    board.spec.unit_clusters = 3
    assert len(visit(board, "Importance").selected) == 10
    board.spec.window = 7
    assert visit(board, "Importance").selected.empty


def test_a_feature_splits_the_distributions_and_is_highlighted_everywhere():
    board = opened(spec_for(made()))
    clusters = visit(board, "Clusters").views["clusters"]
    clusters._tapped(*clusters.places[2])
    assert board.selection.features == ("c",)
    assert len(clusters.curves.source.data["xs"]) == 3 * len(clusters.areas.source.data["xs"])
    visit(board)
    assert len(board.views["importance"].bands.source.data["y0"]) == 1
    assert len(board.views["response"].halos.source.data["x"]) == 1
    assert list(board.views["individual"].trends.source.data["line_width"]).count(3) == 2


def test_split_distributions_equal_histograms_of_the_states():
    from whyboard.engines.rnn.layers import Recorder

    results = spec_for(made()).results
    activity, windows = results.get("activity"), results.get("prepared").windows.array()
    states, x = Recorder(results.get("network"), "rnn").states(windows).numpy()[..., :2], windows[..., 2]
    counts = np.histogram(states[x < np.quantile(x, 0.25)], activity.edges)[0]
    np.testing.assert_allclose(activity.distribution(np.arange(2), 2)[0], counts / counts.sum())


def test_names_stay_literal():
    table = frame().assign(e=1.0).rename(columns=dict(zip("abcde", AWKWARD_NAMES)))
    board = opened(
        spec_for(made(lambda: Plain(features=5)), table, features=AWKWARD_NAMES, target="<b>y</b>")
    )
    pages = " ".join(text.object for view in board.views.values() for text in view.card.select(Text))
    assert "&lt;b&gt;y&lt;/b&gt;" in pages and "<b>y</b>" not in pages
    labels = board.views["importance"].plot.left[0].major_label_overrides.values()
    assert {getattr(label, "text", label).partition("\n")[0] for label in labels} == set(AWKWARD_NAMES)
    assert not any("$$" in label for label in labels if isinstance(label, str))


@pytest.mark.parametrize(
    "values",
    [
        {"target": None, "attribution": "gradient_x_input"},
        {"attribution": "integrated", "clustering": "coclustering", "states": "last"},
        {"window": 1, "data": frame().assign(time=np.arange(60) / 10)},
        {"window": 60},
        {"data": frame().assign(a=0, b=0, c=0, d=0)},
        {"data": frame().assign(time=lambda table: table.time.dt.tz_localize("Asia/Tokyo"))},
        {"features": "a", "model": made(lambda: Plain(features=1))},
    ],
    ids=lambda values: ", ".join(values),
)
def test_every_view_draws_on_unusual_input(values):
    board = opened(spec_for(**{"model": made()} | values))
    board.selection.open(0)
    board.selection.param.update(cases=np.array([0]), features=("a",))
    projection = visit(board, "Importance").views["projection"]
    for colour in ("Error", "Highlighted features"):
        projection.colour.widget.value = colour
    assert all(view.body.objects for view in visit(board).views.values())
    assert len(board.views["importance"].traces.source.data["xs"]) == len(board.results.features)


def test_a_report_holds_no_times_or_rows(tmp_path):
    wb.report(spec_for(made()), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "What the forecast uses" in page and "2024-01-0" not in page


def test_the_lasso_and_runs():
    points = np.array([[1, 1], [3, 3], [1, 3], [5, 1]])
    outline = np.array([0, 4, 4, 2, 2, 0]), np.array([0, 0, 4, 4, 2, 2])
    assert inside_polygon(points, *outline).tolist() == [True, True, False, False]
    assert runs_of(np.array([1, 1, 0, 1], bool)).tolist() == [[0, 2], [3, 4]]
