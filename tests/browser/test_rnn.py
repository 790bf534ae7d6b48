import pytest

import whyboard as wb
from tests.browser import driver
from tests.browser.driver import choose, data, drag, on_screen, open_tab, press, sees, type_into


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    path = tmp_path_factory.mktemp("rnn") / "rnn.toml"
    wb.example("rnn").save(path)
    with driver.serving(path) as served:
        yield served


def tap(page, name, place):
    marks = data(page, name)
    page.mouse.click(*on_screen(page, name, marks["x"][place], marks["y"][place]))


def test_all_six_views_are_linked(browser, address):
    upwind = "PM2.5@30-100 km NW"
    with driver.visiting(browser, address) as page:
        assert data(page, "importance_boxes")["name"][0] == upwind
        sees(page, "t-SNE. Click")
        before = data(page, "importance_boxes")
        drag(page, "projection", (0.1, 0.1), (0.5, 0.9))
        assert all(0.09 < x < 0.51 for x in data(page, "projection_brush")["x"])
        assert data(page, "timeline_brush")["x0"]
        data(page, "importance_boxes", unlike={"top": before["top"]})
        sees(page, "selected cases.")

        choose(page, "Select cases", "All")
        sees(page, "in all 2,389 cases")
        page.get_by_title("Lasso Select").click()
        page.mouse.move(*on_screen(page, "projection", 0.6, 0.1))
        page.mouse.down()
        for corner in [(1, 0.5), (0.6, 0.9)]:
            page.mouse.move(*on_screen(page, "projection", *corner), steps=4)
        page.mouse.up()
        assert all(x > 0.59 for x in data(page, "projection_brush")["x"])

        timeline = data(page, "timeline")
        drag(page, "timeline", (timeline["x"][10], 50), (timeline["x"][60], 50))
        page.get_by_title("Zoom In").first.click()
        data(page, "timeline", unlike={"x": timeline["x"]})

        tap(page, "projection", 100)
        case = data(page, "importance_traces")["tip"][0]
        open_tab(page, "Cases")
        assert data(page, "case_words")["text"][0].startswith(f"{case},")
        runs = data(page, "case_runs")
        assert upwind in runs["name"]
        press(page, "Show more features")
        assert len(set(data(page, "case_runs", unlike={"name": runs["name"]})["name"])) > len(
            set(runs["name"])
        )
        type_into(page, "Open case number", "99999")
        sees(page, "There is no case '99999'")

        open_tab(page, "Clusters")
        assert len(data(page, "responses")["name"]) == 52
        tap(page, "cluster_features", data(page, "cluster_features")["name"].index(upwind))
        sees(page, "those units' response to it")
        assert len(data(page, "cluster_curves")["xs"]) == 3 * len(data(page, "cluster_areas")["xs"])

        open_tab(page, "Model")
        sees(page, "GRU of 32 units, trained here")
        assert upwind in data(page, "shuffle")["name"][:2]
        tap(page, "silhouette", 1)
        sees(page, "3 of units")


def test_training_shows_progress_can_be_cancelled_and_models_compare(browser, address):
    with driver.visiting(browser, address) as page:
        data(page, "importance_boxes")
        open_tab(page, "Saved")
        type_into(page, "Name", "GRU")
        press(page, "More settings")
        type_into(page, "Units", "256")
        sees(page, "Training: round")
        press(page, "Cancel")
        driver.expect(page.get_by_role("textbox", name="Units", exact=True)).to_have_value("32")
        type_into(page, "Horizon", "2")
        sees(page, "2 h ahead")
        press(page, "Compare")
        sees(page, "Both rely most on PM2.5@30-100 km NW")
