"""What every analysis in the registry must do."""

import html
import re
import tomllib

import pandas as pd
import pytest

import whyboard as wb
from tests.shared import ROOT
from whyboard.registry import ANALYSES
from whyboard.specs.cache import cache
from whyboard.specs.gate import apply_from_browser
from whyboard.specs.settings import Source
from whyboard.specs.stages import Results


@pytest.fixture(params=list(ANALYSES))
def kind(request):
    return request.param


def tables(spec):
    results = spec.results
    return {name: results.table(name) for name in results.tables}


def test_making_and_changing_a_spec_does_no_work(kind, monkeypatch):
    monkeypatch.setattr(Results, "get", lambda *_: pytest.fail("a stage ran"))
    spec = wb.example(kind)
    spec.seed = 5
    assert spec.clone().seed == 5
    assert spec.results.tables


def test_an_empty_spec_says_what_is_missing(kind):
    with pytest.raises(wb.WhyboardError, match="`"):
        ANALYSES[kind].spec_class()().results.text  # noqa: B018


def test_toml_round_trip(kind, tmp_path):
    spec = wb.example(kind)
    spec.remember("first")
    spec.update(seed=3, title='A "quoted" title')
    spec.save(tmp_path / "spec.toml")
    assert wb.load(tmp_path / "spec.toml").values() == spec.values()


def test_same_results_twice(kind):
    first = tables(wb.example(kind))
    cache.clear()
    for name, table in tables(wb.example(kind)).items():
        pd.testing.assert_frame_equal(table, first[name], obj=name)


def test_tables_and_columns_are_documented(kind):
    page = (ROOT / "docs" / f"{kind}.md").read_text()
    rows = dict(re.findall(r"^\| `(\w+)` \|(.*)$", page[page.index("## Result tables") :], re.MULTILINE))
    for name, table in tables(wb.example(kind)).items():
        assert {column for column in table.columns if f"`{column}`" not in rows[name]} == set(), name


def test_no_source_can_be_set_from_a_browser(kind):
    spec = wb.example(kind)
    sources = [name for name, setting in spec.settings().items() if isinstance(setting, Source)]
    assert sources
    for name in sources:
        for change in ({name: "other.csv"}, {"saved": {"x": {name: "other.csv"}}}):
            with pytest.raises(wb.WhyboardError, match="a browser cannot set it"):
                apply_from_browser(spec, change)


def test_every_view_is_on_a_page_and_draws(kind):
    board = ANALYSES[kind].board_class()(wb.example(kind), live=False)
    for page in board.shell.pages:
        board.shell.open(page)
        board.refresh()
    assert [name for name, view in board.views.items() if not view.body.objects] == []
    assert board.selected.empty
    assert board.page().get_root() is not None


def test_the_report_shows_the_views_and_no_path(kind, tmp_path):
    spec = wb.load(ROOT / "tests" / "fixtures" / f"{kind}.toml")
    wb.report(spec, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert html.escape(spec.results.get("headline"), quote=False)[:12] in page
    assert 'class="plot"' in page
    assert str(ROOT) not in page


def test_the_stored_fixture_opens_whole(kind):
    path = ROOT / "tests" / "fixtures" / f"{kind}.toml"
    stored, spec = tomllib.loads(path.read_text()), wb.load(path)
    assert stored["format"] == 1
    assert set(spec.saved) == set(stored["saved"]) != set()
    assert spec.results.text
    for name in spec.saved:
        assert spec.recall(name).results.text
