from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import whyboard as wb
from tests.browser import driver
from tests.shared import AWKWARD_NAMES


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("discovery")
    wb.example("discovery").clone(resamples=20).save(folder / "cohort.toml")
    chain = np.random.default_rng(0).normal(size=(400, 5)).cumsum(axis=1)
    table = pd.DataFrame(chain, columns=AWKWARD_NAMES)
    table[AWKWARD_NAMES[-1]] = np.where(chain[:, -1] > 0, "<b>y</b>", "$$z$$")
    pairs = list(pairwise(AWKWARD_NAMES))
    tiers = [[name] for name in AWKWARD_NAMES[:3]]
    wb.DiscoverySpec(data=table, resamples=5, tiers=tiers, required=pairs, reference=pairs).save(
        folder / "names.toml"
    )
    with driver.serving(folder) as served:
        yield served.rstrip("/")


def drawn(page, unlike=None):
    edges = driver.data(page, "graph_edges", unlike)
    return edges, set(zip(edges["source"], edges["target"]))


def test_tap_an_edge_forbid_it_and_brush_a_cohort(browser, address):
    with driver.visiting(browser, f"{address}/?spec=cohort") as page:
        before, pairs = drawn(page)
        assert ("ABETA@m0", "FDG@m0") in pairs
        page.mouse.click(*driver.edge_on_screen(page, "AGE", "ABETA@m0"))
        driver.sees(page, "adjusted for APOE4")
        driver.press(page, "Forbid")
        assert ("AGE", "ABETA@m0") not in drawn(page, {"source": before["source"]})[1]
        driver.sees(page, "AGE → ABETA@m0 is forbidden.")
        driver.drag(page, "evidence", (62, 700), (80, 1300))
        selected = len(driver.data(page, "evidence_brushed")["x"])
        assert 300 < selected < 900
        driver.sees(page, f"{selected} people selected")
        driver.press(page, "Make these the cohort")
        driver.sees(page, f"resamples of {selected} people")


def test_the_tier_editor_the_matrix_and_the_download(browser, address):
    with driver.visiting(browser, f"{address}/?spec=cohort") as page:
        drawn(page)
        driver.open_tab(page, "Knowledge")
        driver.press(page, "Add a tier")
        page.locator(".MuiFormControl-root:visible").filter(has_text="Tier 2").get_by_role("combobox").click()
        page.locator(".MuiMenuItem-root:visible").get_by_text("ABETA", exact=True).click()
        page.mouse.click(900, 20)  # closes the menu
        expect(page.locator(".MuiFormControl-root:visible").filter(has_text="Tier 1")).not_to_contain_text(
            "ABETA"
        )
        driver.open_tab(page, "Stability")
        cells = driver.data(page, "matrix")
        place = next(n for n, tip in enumerate(cells["tip"]) if tip.startswith("ABETA@m0 → FDG@m0"))
        assert "Ruled out" in cells["tip"][place]
        page.mouse.click(*driver.on_screen(page, "matrix", cells["x"][place], cells["y"][place]))
        driver.open_tab(page, "Graph")
        driver.sees(page, "ABETA@m0 → FDG@m0 would point back")
        driver.open_tab(page, "Effects")
        with page.expect_download() as download:
            driver.press(page, "Tetrad text")
        assert "FDG@m0 --> ABETA@m0" in download.value.path().read_text()


def test_names_show_literally(browser, address):
    with driver.visiting(browser, f"{address}/?spec=names") as page:
        assert set(driver.data(page, "graph_nodes")["label"]) == set(AWKWARD_NAMES)
        driver.choose(page, "From", "<b>y</b>")
        driver.choose(page, "To", "$$z$$")
        driver.sees(page, "<b>y</b> → $$z$$ is required.")
        texts = {
            "Knowledge": "<b>y</b>",
            "Effects": "probability of",
            "Algorithms": "{x} → <b>y</b>",
            "Findings": "$$z$$",
        }
        for tab, text in texts.items():
            driver.open_tab(page, tab)
            driver.sees(page, text)
            expect(page.locator("b").get_by_text("y", exact=True)).to_have_count(0)
