"""The classifier dashboard in Chromium."""

import pytest
from playwright.sync_api import expect

import whyboard as wb
from tests.browser.driver import choose, drag, open_tab, press, sees, serving, type_into, visiting
from tests.shared import AWKWARD_NAMES
from whyboard.dashboards.common import theme
from whyboard.specs.classifier.example import emergency

SPEC = wb.example("classifier")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("specs")
    SPEC.save(folder / "example.toml")
    with serving(folder / "example.toml") as served:
        yield served


def row_with(page, text):
    return page.locator("tr[data-act]:visible").filter(has=page.get_by_text(text, exact=True)).first


def test_brushing_and_dragging_the_threshold(browser, address):
    items = SPEC.results.items
    with visiting(browser, address) as page:
        sees(page, "Excess:")
        drag(page, "classifier_scores", (0.702, 200), (0.899, 250))
        sees(page, "score 0.7 to 0.9")
        brushed = items[items.score.between(0.7, 0.9, inclusive="left")]
        expect(page.locator("td[data-act] b").first).to_have_text(f"{brushed.label.sum():,}")
        press(page, "Clear selection")
        sees(page, "chosen for the fewest errors")
        drag(page, "classifier_scores", (SPEC.results.summary.threshold[0], 30), (0.75, 30))
        sees(page, "set by you")
        threshold = float(page.get_by_label("Threshold").input_value())
        assert threshold == pytest.approx(0.75, abs=0.01)
        found = (items.label & (items.score >= threshold)).sum()
        expect(page.locator("td[data-act] b").first).to_have_text(f"{found:,}")
        sees(page, "supported by")
        press(page, "Undo")
        sees(page, "chosen for the fewest errors")


def test_from_the_worst_group_to_a_mended_model(browser, address):
    with visiting(browser, address) as page:
        row_with(page, "saline").click()
        sees(page, "Inside the group")
        expect(row_with(page, "saline").locator(f'span[style*="background: {theme.RED}"]')).to_have_count(1)
        sees(page, "no smaller set flips it")
        choose(page, "Change", "saline")
        type_into(page, "To", "0")
        sees(page, "predicted discharged.")
        type_into(page, "Filter", "oxygen, items > 50")
        sees(page, "has oxygen")
        press(page, "Clear selection")
        page.get_by_label("Filter", exact=True).fill("furo")
        page.get_by_role("option", name="furosemide").click()
        sees(page, "has furosemide")
        press(page, "By single feature")
        sees(page, "1 to 1 of 1 group")
        open_tab(page, "Saved")
        type_into(page, "Name", "treatments")
        sees(page, "As first opened")
        page.locator(".MuiChip-root").filter(has_text="age").locator("svg").click()
        sees(page, "AUC 0.9")
        press(page, "Compare")
        expect(page.get_by_role("row").filter(has_text="saline").first).to_contain_text("mended")


def test_names_show_literally(browser, tmp_path):
    names = dict(zip(["saline", "oxygen", "ceftriaxone", "furosemide", "ibuprofen"], AWKWARD_NAMES))
    data = emergency()[:3_000].drop(columns="age").rename(columns=names)
    data = data.replace({"admitted": "$$z$$", "discharged": "<b>y</b>", "male": "<b>y</b>", "female": "{x}"})
    wb.ClassifierSpec(data=data, label="outcome", positive="$$z$$", learner="logistic").save(
        tmp_path / "spec.toml"
    )
    with serving(tmp_path / "spec.toml") as address, visiting(browser, address) as page:
        sees(page, "Excess:")
        sees(page, "Predicted outcome <b>y</b>")
        expect(row_with(page, "{x}")).to_be_visible()
        open_tab(page, "Explanations")
        press(page, "By single feature")
        for name in AWKWARD_NAMES:
            type_into(page, "Filter", name)
            sees(page, f"has {name}")
            expect(row_with(page, name)).to_be_visible()
            press(page, "Clear selection")
        row_with(page, "<b>y</b>").click()
        sees(page, "Exclude rows with <b>y</b>")
        open_tab(page, "Baseline")
        sees(page, "$$z$$")
        expect(page.locator("b").get_by_text("y", exact=True)).to_have_count(0)
