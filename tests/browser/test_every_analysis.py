"""Links, reports and hand-overs work for each analysis, with no outside request."""

import pytest
from playwright.sync_api import expect

import whyboard as wb
from tests.browser.driver import choose, open_tab, press, sees, serving, visiting
from whyboard.dashboards.common.spec_view import editable

CHANGES = {
    "hawkes": {"where": {"sex": ["female"]}},
    "discovery": {"min_frequency": 0.3},
    "bayes": {"target": "bronc"},
    "classifier": {"threshold": 0.25},
    "rnn": {"horizon": 2},
}


@pytest.fixture(scope="module")
def gallery():
    with serving() as address:
        yield address


@pytest.mark.parametrize("kind", CHANGES)
def test_a_copied_link_and_a_report_give_the_same_results(browser, gallery, kind, tmp_path):
    changed = wb.example(kind).clone(**CHANGES[kind])
    finding = changed.results.get("headline")
    assert finding != wb.example(kind).results.get("headline")
    with visiting(browser, f"{gallery}?spec={kind}") as page:
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        sees(page, wb.example(kind).results.get("headline"))
        open_tab(page, "Spec")
        page.get_by_label("Parameters, as TOML").fill(editable(changed))
        press(page, "Apply")
        sees(page, finding)
        press(page, "Copy link")
        sees(page, "Copied")
        link = page.evaluate("navigator.clipboard.readText()")
    with visiting(browser, link) as page:
        sees(page, finding)

    wb.report(changed, tmp_path / "report.html")
    with visiting(browser, (tmp_path / "report.html").as_uri()) as page:
        sees(page, finding)
        page.wait_for_function(
            "Bokeh.documents.filter(d => d.is_idle).length == document.querySelectorAll('.plot').length"
        )
        expect(page.locator(".plot:empty")).to_have_count(0)


def test_one_button_hands_over_and_a_link_follows(browser, gallery):
    with visiting(browser, f"{gallery}?spec=discovery") as page:
        open_tab(page, "Next step")
        choose(page, "Variable to explain", "DX@m0")
        press(page, "Make a Bayesian network")
        sees(page, "Cut into up to 3 groups")
        open_tab(page, "Next step")
        press(page, "Diagnose it as a classifier")
        sees(page, "Where does the network misjudge DX@m0?")
        page.reload()
        sees(page, "Where does the network misjudge DX@m0?")
        press(page, "Back to bayes")
        sees(page, "Why this DX@m0?")
