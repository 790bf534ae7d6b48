from playwright.sync_api import expect

from tests.browser import driver
from tests.browser.driver import choose, data, on_screen, open_tab, press, sees, serving, type_into, visiting
from tests.shared import AWKWARD_NAMES
from tests.specs.hawkes.helpers import sepsis, spec_of, table_of
from whyboard.engines.hawkes.simulate import random_workload

LIQUID = ("IV Liquid", "IV Antibiotics")


def graph_edges(page):
    edges = data(page, "graph_edges")
    return set(zip(edges["source"], edges["target"]))


def shows_saved(page, *names):
    """Also waits for the list to settle, since each new entry moves the buttons below it."""
    for name in names:
        expect(page.locator("b").get_by_text(name, exact=True)).to_be_visible()
    expect(page.get_by_role("button", name="Remove")).to_have_count(len(names))


def test_the_whole_job_on_the_sepsis_log(browser, tmp_path):
    sepsis().save(tmp_path / "sepsis.toml")
    older = sepsis(where={"Age": {"min": 70}})
    with serving(tmp_path / "sepsis.toml") as address, visiting(browser, address) as page:
        sees(page, "in 1,050 sequences")
        assert {("ER Registration", "ER Triage"), ("ER Triage", "ER Sepsis Triage")} <= graph_edges(page)

        choose(page, "Cohort", "Age")
        type_into(page, "At least", "200")
        sees(page, "The cohort is empty")
        sees(page, "in 1,050 sequences")
        type_into(page, "At least", "70")
        sees(page, "in 678 sequences")

        page.mouse.dblclick(*driver.node_on_screen(page, "IV Antibiotics"))
        sees(page, "ring: share of sequences")
        edges = older.results.edges.query("effect == 'IV Antibiotics'")
        assert graph_edges(page) == set(zip(edges.cause, edges.effect))
        page.mouse.click(*driver.edge_on_screen(page, *LIQUID))
        sees(page, f"{edges.set_index('cause').strength['IV Liquid']:.2f} extra per cause event")
        press(page, "Delete")
        sees(page, "Vanished IV Liquid → IV Antibiotics")
        assert LIQUID not in graph_edges(page)

        press(page, "Verify")
        bands = older.results.bands.set_index(["cause", "effect"]).loc[LIQUID]
        sees(page, f"in {bands.followed:.0f} of 678 sequences. Chance alone would give {bands.expected:.0f}.")
        page.mouse.click(*on_screen(page, "flow", 0.5, 80))
        sees(page, f"of {bands.followed:.0f} selected sequences")
        press(page, "Confirm")
        sees(page, "Appeared IV Liquid → IV Antibiotics")

        open_tab(page, "Diagnostics")
        sees(page, "2. Confirmed IV Liquid → IV Antibiotics")
        sees(page, "The model gets the timing of")
        page.mouse.click(*on_screen(page, "trail", 1, data(page, "trail")["y"][1]))
        expect(page.locator("tr.picked", has_text="1. Deleted")).to_be_visible()
        page.get_by_text("2. Confirmed").click()
        expect(page.locator("tr.picked", has_text="2. Confirmed")).to_be_visible()

        open_tab(page, "Saved")
        type_into(page, "Name", "older")
        shows_saved(page, "older")
        type_into(page, "At least", "")
        sees(page, "in 1,050 sequences")
        type_into(page, "At most", "69")
        sees(page, "in 372 sequences")
        type_into(page, "Name", "younger")
        shows_saved(page, "older", "younger")
        press(page, "Compare")
        sees(page, "The cohorts differ by no more than sampling noise")
        matrix = data(page, "matrix")
        cell = next(n for n, tip in enumerate(matrix["tip"]) if tip.startswith(" → ".join(LIQUID)))
        page.mouse.click(*on_screen(page, "matrix", matrix["x"][cell], matrix["y"][cell]))
        sees(page, "older: IV Antibiotics follows IV Liquid")
        sees(page, "younger: IV Antibiotics follows IV Liquid")

        page.get_by_label("Name").fill("70 and over")
        press(page, "Rename")
        shows_saved(page, "70 and over", "younger")
        press(page, "Restore")
        sees(page, "in 678 sequences")
        press(page, "Remove")
        shows_saved(page, "younger")


def test_names_show_literally_and_a_brush_becomes_the_cohort(browser, tmp_path):
    table = table_of(random_workload(5, 4_000, 40, seed=0, causes=2)[1])
    table = table.assign(
        event=table.event.map(dict(enumerate(AWKWARD_NAMES))), sequence="<b>" + table.sequence.astype(str)
    )
    spec = spec_of(table)
    spec.remember("<b>all</b>")
    spec.deleted = [tuple(spec.results.edges.query("cause == '<b>y</b>'").iloc[0, :2])]
    spec.save(tmp_path / "names.toml")
    with serving(tmp_path / "names.toml") as address, visiting(browser, address) as page:
        assert set(data(page, "graph_nodes")["label"]) == set(AWKWARD_NAMES)
        choose(page, "Cause", "<b>y</b>")
        choose(page, "Effect", spec.deleted[0][1])
        sees(page, "You deleted this edge")
        page.get_by_text("Several at once").click()
        expect(page.get_by_label("Several at once")).to_be_checked()
        press(page, "Leave to the model")
        press(page, "Apply 1 change")
        sees(page, "Appeared <b>y</b> →")
        page.mouse.click(*driver.node_on_screen(page, "<b>y</b>"))
        press(page, "Unfold <b>y</b>")
        sees(page, "unfolded")
        open_tab(page, "Diagnostics")
        sees(page, "Released <b>y</b> →")
        for name in AWKWARD_NAMES:
            expect(page.get_by_role("cell", name=name, exact=True)).to_be_visible()
        open_tab(page, "Saved")
        shows_saved(page, "<b>all</b>")
        press(page, "Compare")
        sees(page, "Outer: <b>all</b>")
        open_tab(page, "Verify")
        sees(page, "follows <b>y</b> within")
        sees(page, "1 to 15 of 40 sequences")
        driver.drag(page, "sequences", (0.2, 1.8), (0.3, 11.2))
        sees(page, "of 10 selected sequences")
        press(page, "Make these the cohort")
        sees(page, "event types in 10 sequences")
        assert page.locator("b").get_by_text("y", exact=True).count() == 0
