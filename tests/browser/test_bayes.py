import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import whyboard as wb
from tests.browser.driver import (
    choose,
    data,
    drag,
    node_on_screen,
    on_screen,
    open_tab,
    press,
    sees,
    serving,
    visiting,
)
from tests.shared import AWKWARD_NAMES
from whyboard.specs.sources.networks.nodes import Node, assemble


def field(page, title):
    return page.locator(".entry").get_by_label(title, exact=True)


def test_three_levels_the_graph_and_a_file_of_cases(browser, tmp_path):
    spec = wb.example("bayes")
    spec.save(tmp_path / "asia.toml")
    with serving(tmp_path / "asia.toml") as address, visiting(browser, address) as page:
        sees(page, "is 12.6%: 2.3 times the 5.5%")
        assert data(page, "impacts")["impact"] == pytest.approx([-0.2573, 0.1502, -0.1096, 0.0379], abs=1e-4)
        press(page, "Show level 2: how")
        sees(page, "63.2%")
        press(page, "Show level 3: what moves each")
        expect(page.get_by_title("Smoker = no on Cancer or TB = yes: works against")).to_have_text("−")

        page.get_by_label("Search variables").fill("smo")
        expect(page.locator(".entry:visible")).to_have_count(1)
        field(page, "Smoker").select_option(label="unknown")
        sees(page, "is 44.4%")
        page.get_by_label("Search variables").fill("")
        field(page, "Tuberculosis").select_option(label="yes")
        sees(page, "Given 4 findings")
        field(page, "Cancer or TB").select_option(label="no")
        sees(page, "impossible together: tub = yes, either = no")
        expect(field(page, "Cancer or TB")).to_have_value("")

        press(page, "Clear all")
        sees(page, "With no findings")
        field(page, "Smoker").select_option(label="uncertain…")
        field(page, "Smoker: yes").fill("4")
        field(page, "Smoker: yes").press("Enter")
        sees(page, "is 8.2%")

        open_tab(page, "Network")
        page.mouse.click(*node_on_screen(page, "smoke"))
        expect(page.get_by_role("combobox").filter(has_text="Smoker").last).to_be_visible()
        choose(page, "Finding", "is no")
        sees(page, "is 1.0%")

        open_tab(page, "Cases")
        likely = spec.results.cases.query("probability >= 0.6")
        data(page, "impact_map")
        drag(page, "spread", (0.61, 100), (0.99, 100))
        sees(page, f"of {len(likely)} rows")
        assert sum(data(page, "spread_brushed")["top"]) == len(likely)
        page.get_by_role("cell", name=likely.patient.iloc[1]).click()
        sees(page, f"Case {likely.case.iloc[1]}. Given")
        open_tab(page, "Cases")
        sees(page, "What drives each case")
        page.mouse.click(*on_screen(page, "impact_map", 0.5, 0))
        sees(page, "below the 5.5% of an average case")


def test_level_1_and_its_notes_fit_the_first_screen(browser, tmp_path):
    wb.BayesSpec.larger_example().save(tmp_path / "liver.toml")
    with serving(tmp_path / "liver.toml") as address, visiting(browser, address) as page:
        data(page, "impacts")
        for text in ("add nothing, given", "Show the weaker findings too", "Show level 2: how"):
            expect(page.get_by_text(text).first).to_be_in_viewport(ratio=1)


def test_awkward_names_show_literally(browser, tmp_path):
    names, step = AWKWARD_NAMES, np.array([0.9, 0.1, 0.2, 0.8])
    nodes = [Node(name, [name, "other"], names[n - 1 : n], step) for n, name in enumerate(names) if n]
    network = assemble([Node(names[0], [names[0], "other"], [], np.array([0.3, 0.7])), *nodes])
    ends = {name: name for name in (names[0], names[4])}
    cases = pd.DataFrame({name: [name, "other"] for name in names})
    wb.BayesSpec(network=network, target=names[2], evidence=ends, cases=cases, alpha=0.01).save(
        tmp_path / "odd.toml"
    )
    with serving(tmp_path / "odd.toml") as address, visiting(browser, address) as page:
        press(page, "Show level 2: how")
        press(page, "Show level 3: what moves each")
        sees(page, "Level 3: what moves each of them")
        for name in names:
            sees(page, f"{name} = {name}")
        open_tab(page, "Network")
        assert data(page, "graph_nodes")["label"] == names
        open_tab(page, "Cases")
        assert any("$$z$$" in tip for tip in data(page, "impact_map")["tip"])
        assert page.locator("b", has_text="y").filter(has_not_text="Case").count() == 0
        assert page.evaluate("window.MathJax === undefined")
