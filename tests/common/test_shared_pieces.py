"""The small pieces that several analyses share."""

import numpy as np
import pandas as pd
import pytest

from whyboard.dashboards.common import plots
from whyboard.dashboards.common.layers import Layer, text_layer
from whyboard.dashboards.common.text import bar, bar_chart
from whyboard.specs.pairs import without_pairs
from whyboard.specs.sources.identifiers import IDENTIFIER
from whyboard.specs.wording import series, span


@pytest.mark.parametrize(
    ("names", "words"),
    [("", ""), ("a", "a"), ("ab", "a and b"), ("abc", "a, b and c"), ("abcde", "a, b and 3 more")],
)
def test_a_series_counts_what_it_leaves_out(names, words):
    assert series(names, 2) == words


def test_a_span_has_a_unit_only_on_a_clock():
    assert (span(7200, True), span(7200, False)) == ("2.0 h", "7,200 time units")


def test_a_pair_is_removed_however_it_is_spelt_unless_that_is_another_name():
    pairs = [("blood_pressure", "B"), ("b", "Blood pressure"), ("B", "Blood pressure")]
    removed = [("Blood pressure", "B"), ("B", "Blood pressure")]
    assert without_pairs(pairs, removed, {"Blood pressure", "B", "b"}) == [("b", "Blood pressure")]


def test_identifiers_are_told_from_measurements_by_name():
    labels = ["id", "PATIENT_ID", "PatientId", "patient_nbr", "Subject No", "RID", "Unnamed: 0", "column 1"]
    measurements = ["lipid", "COVID", "uric acid", "apgar_index", "outpatient", "visits_nbr", "column 12"]
    assert [name for name in labels + measurements if IDENTIFIER.search(name)] == labels


def test_a_layer_shows_only_what_was_added_since_the_last_flush():
    layer = text_layer(plots.figure(100), "x y text text_font_size tip")
    for word in ("old", "new"):
        layer.add(1, 2, word, "9px", "a tip")
        layer.flush()
    assert layer.source.data["text"] == ["new"]
    assert layer.renderer.glyph.text_font_size == "text_font_size"


def test_a_layer_takes_columns_by_position_and_sends_lines_as_lists():
    layer = Layer(plots.figure(100).multi_line, "xs ys line_width")
    layer.show([np.array([0, 1])], [np.array([2, 3])], pd.Series([1.5], index=[7]))
    assert (layer.source.data["ys"], list(layer.source.data["line_width"])) == ([[2, 3]], [1.5])


def test_a_matrix_is_read_by_row_and_then_column():
    plot, names = plots.figure(100, x_range=(0, 1), y_range=(1, 0)), ["a", "b", "c"]
    plots.label_matrix(plot, names, 10)
    assert plot.y_range.start > 2 > 0 > plot.y_range.end
    assert plot.xaxis[0].major_label_overrides == {0: "a", 1: "b", 2: "c"}
    cells = [plots.cell_at(x, y, names) for x, y in [(2.4, 0.6), (-0.6, 0), (0, 2.6)]]
    assert cells == [("b", "c"), None, None]


def test_names_in_a_bar_chart_stay_text():
    chart = bar_chart([("<i>", bar(0.5, "red", "<b>", '"<u>'))])
    assert [tag for tag in ("<i>", "<b>", "<u>") if tag in chart] == []
    assert "&lt;i&gt;" in chart
