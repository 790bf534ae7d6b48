"""Setting parameters, spec files, the gate and links."""

import base64
import datetime
import io
import zlib

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

import whyboard as wb
from tests.common.toy import ToySpec
from tests.shared import AWKWARD_NAMES
from whyboard.dashboards.common.spec_view import editable, edited
from whyboard.specs import links
from whyboard.specs.discretion import discreet
from whyboard.specs.files import portable
from whyboard.specs.gate import apply_from_browser
from whyboard.specs.writing import csv_text, excel_bytes

WRITTEN = """# Why we look at this
format = 1
kind = "hawkes"
data = "logs/a.csv"  # exported on Mondays
time = "t"
penalty = 2  # stricter than usual

[where.age]
# adults
min = 18
"""


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"scael": 2}, "Did you mean 'scale'"),
        ({"scale": "2"}, "whole number"),
        ({"scale": True}, "whole number"),
        ({"scale": float("nan")}, "whole number"),
        ({"scale": 1001}, "at most 1,000"),
        ({"links": ["ab"]}, "list of pairs"),
        ({"where": {"a": {"mni": 1}}}, "Did you mean 'min'"),
        ({"data": "https://127.0.0.1/a.csv"}, "is a URL"),
        ({"data": {"path": "a", "seperator": ";"}}, "Did you mean 'separator'"),
        ({"saved": {"a": {"scale": "x"}}}, "In the saved analysis 'a'"),
    ],
)
def test_mistakes_raise_at_once_and_change_nothing(changes, message):
    spec = ToySpec()
    with pytest.raises(wb.WhyboardError, match=message):
        spec.update(shift=3, **changes)
    with pytest.raises(wb.WhyboardError, match=message):
        setattr(spec, *changes.popitem())
    assert spec.values() == ToySpec().values()


def test_collections_are_frozen_but_behave_like_lists():
    spec = ToySpec(links=[["a", "b"]], where={"x": [1]})
    for edit in (lambda: spec.links.append(("b", "c")), spec.where.clear, lambda: spec.where["x"].append(2)):
        with pytest.raises(wb.WhyboardError, match="Assign a new one"):
            edit()
    spec.links += [("b", "c")]
    assert spec.links == [("a", "b"), ("b", "c")]


def test_saved_analyses():
    spec = ToySpec(scale=2)
    spec.remember("two")
    spec.update(scale=3, shift=1)
    assert (spec.recall("two").scale, spec.scale) == (2, 3)
    spec.rename("two", "second")
    spec.restore("second")
    assert (spec.scale, spec.shift, list(spec.saved)) == (2, 0, ["second"])
    spec.forget("second")
    with pytest.raises(wb.WhyboardError, match="no saved analysis"):
        spec.restore("second")


def test_saving_keeps_comments_and_layout(tmp_path):
    path = tmp_path / "spec.toml"
    path.write_text(WRITTEN)
    spec = wb.load(path)
    assert spec.data == str(tmp_path / "logs" / "a.csv")
    spec.save(path)
    assert path.read_text() == WRITTEN
    spec.remember("adults")
    spec.update(penalty=3, where={"age": {"min": 60}}, deleted=[("a", "b")], time=None)
    (tmp_path / "other").mkdir()
    spec.save(tmp_path / "other" / "copy.toml")
    copy = (tmp_path / "other" / "copy.toml").read_text()
    for kept in (
        "# Why we look",
        '"../logs/a.csv"  # exported on Mondays',
        "# stricter than usual",
        "# adults",
    ):
        assert kept in copy
    assert wb.load(tmp_path / "other" / "copy.toml").values() == spec.values()


def test_a_dataframe_is_saved_beside_the_spec(tmp_path):
    frame = pd.DataFrame(
        {
            "id": ["007", 8.0, 8, None],
            "t": pd.arrays.SparseArray([1.5, 0, 0, 3], fill_value=0),
            "e": ["Fever", "fever"] * 2,
        }
    )
    spec = wb.HawkesSpec(data=frame, sequence="id", time="t", event="e")
    spec.save(tmp_path / "spec.toml")
    again = wb.load(tmp_path / "spec.toml").results.get("data_table")
    assert again.text("id").fillna("").tolist() == ["007", "8", "8", ""]
    assert again.text("e").tolist() == frame.e.tolist()
    pd.testing.assert_series_equal(again.cells.t, frame.t)
    with pytest.raises(wb.WhyboardError, match="in memory"):
        portable(spec)


@pytest.mark.parametrize("content", ["a,b\n1,2\n", '[project]\nname = "other"\n'])
def test_saving_never_overwrites_what_is_not_a_spec(tmp_path, content):
    (tmp_path / "spec.toml").write_text(WRITTEN)
    (tmp_path / "other").write_text(content)
    for spec in (wb.HawkesSpec(), wb.load(tmp_path / "spec.toml")):
        with pytest.raises(wb.WhyboardError, match="exists and is not"):
            spec.save(tmp_path / "other")
    assert (tmp_path / "other").read_text() == content


def test_a_new_order_of_entries_is_a_change():
    spec = ToySpec(where={"a": [1], "b": [2]})
    spec.update(where={"b": [2], "a": [1]})
    assert list(spec.where) == ["b", "a"]


def test_a_saved_analysis_renamed_in_the_editor_keeps_its_data():
    spec = ToySpec(data="/first.csv", scale=3)
    spec.remember("old")
    spec.data = "/second.csv"
    apply_from_browser(spec, edited(spec, editable(spec).replace("saved.old", "saved.new")))
    assert spec.recall("new").data == "/first.csv"


def test_only_groups_are_named_in_a_shared_spec():
    log = wb.HawkesSpec.example_table("hawkes")
    log["who"] = "Person " + log.patient
    spec = wb.HawkesSpec(
        data={
            "path": log,
            "rows": {"who": {"not": ["Person P001"]}},
            "recode": {"who": {"Person P002": "x"}},
        },
        **{"sequence": "patient", "time": "time", "event": "event"},
        where={"sex": ["female"], "who": {"not": ["Person P003"]}, "patient": {"not": ["P004"]}},
    )
    shown = repr(discreet(spec, spec.results))
    assert "female" in shown
    assert "P00" not in shown


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "format 2.*Upgrade"),
        ("penalty", "penatly", r"(?s)spec.toml: .*Did you mean 'penalty'.*line 6"),
        ('"t"', "“t”", "straight quotes"),
        ("logs/a", "C:\\logs\\a", "Windows path"),
        ('time = "t"', "trust = true", "no parameter 'trust'"),
    ],
)
def test_bad_spec_files(tmp_path, old, new, message):
    (tmp_path / "spec.toml").write_text(WRITTEN.replace(old, new), encoding="utf-8")
    with pytest.raises(wb.WhyboardError, match=message):
        wb.load(tmp_path / "spec.toml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_spec_files_from_windows(tmp_path, encoding):
    (tmp_path / "spec.toml").write_text(
        'kind = "hawkes"\ntitle = "Fièvre élevée"\n', encoding, newline="\r\n"
    )
    assert wb.load(tmp_path / "spec.toml").title == "Fièvre élevée"


def test_spec_files_as_people_type_them(tmp_path):
    (tmp_path / "spec.toml").write_bytes(
        '# it\'s\rkind\xa0= "Discovery"\ralgorithm = "FCI "\rtitle =\xa0"5\xa0mg"\r'.encode()
    )
    spec = wb.load(tmp_path / "spec.toml")
    assert (spec.kind, spec.algorithm, spec.title) == ("discovery", "fci", "5\xa0mg")


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["a", "min", "path", ""])
KEYS = st.sampled_from([*ToySpec.settings(), "min", "not", "path", "changes", "origin", "origins", "trust"])
ANYTHING = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3)
)


@given(st.dictionaries(KEYS, ANYTHING, max_size=3))
def test_nothing_from_a_browser_crashes_or_changes_a_source(changes):
    for apply in (apply_from_browser, lambda spec, state: links.restore(spec, spec.values(), state)):
        spec = ToySpec(data="/served.csv")
        try:
            apply(spec, changes)
        except wb.WhyboardError:
            assert spec.values() == ToySpec(data="/served.csv").values()
        assert {values["data"] for values in (spec.values(), *spec.saved.values())} == {"/served.csv"}
        assert not spec.results.trust


def test_a_viewer_keeps_but_cannot_raise_what_the_author_set():
    spec = ToySpec(scale=500)
    apply_from_browser(spec, edited(spec, editable(spec) + "shift = 2\n"))
    assert (spec.scale, spec.shift) == (500, 2)
    with pytest.raises(wb.WhyboardError, match="at most 100 from a browser"):
        apply_from_browser(spec, {"saved": {"x": {"scale": 600}}})


def test_a_link_restores_changes_and_saved_analyses_but_names_no_file():
    served = ToySpec(data="/new.csv", shift=4, saved={"last year": {"data": "/old.csv"}})
    mine, theirs = served.clone(), served.clone()
    mine.update(shift=0, where={"id": ["007"], "day": {"min": "2024-01-01"}})
    mine.remember("mine")
    mine.restore("last year")
    mine.rename("last year", "before")
    state = links.describe(mine, served.values())
    assert ".csv" not in repr(state)
    links.restore(theirs, served.values(), links.unpack(links.pack(state)))
    assert theirs.values() == mine.values()
    assert links.pack(links.describe(served, served.values())) == ""


def test_bad_links_say_what_is_wrong():
    whole = links.pack(
        {"changes": {"title": "A long enough title", "where": {"d": [datetime.date(2024, 1, 1)]}}}
    )
    for fragment in (whole[:-8], "section-2", "é"):
        with pytest.raises(wb.WhyboardError, match="damaged or cut short"):
            links.unpack(fragment)
    for content, message in ((b" " * 5_000_000, "more than the limit"), (b'{"format": 2}', "newer whyboard")):
        with pytest.raises(wb.WhyboardError, match=message):
            links.unpack(base64.urlsafe_b64encode(zlib.compress(content)).decode())


def test_text_stays_text_in_a_spreadsheet():
    names = [*AWKWARD_NAMES, "{=1+1}", "@a", "-2+a", "-->", "007"]
    table = pd.DataFrame({"=name": names, "value": -1.5})
    sheet = load_workbook(io.BytesIO(excel_bytes(table))).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        (name, "s") for name in ["=name", *names]
    ]
    lines = csv_text(table).splitlines()
    assert [line for line in lines if line.startswith("'")] == [
        "'=name,value",
        "'=1+1,-1.5",
        "'@a,-1.5",
        "'-2+a,-1.5",
    ]


def test_a_spec_displays_as_escaped_text():
    shown = wb.HawkesSpec(title="<b>y</b>", event="<i>e</i>")._repr_html_()
    assert "&lt;b&gt;y" in shown
    assert "&lt;i&gt;e" in shown
