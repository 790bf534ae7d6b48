import numpy as np
import pandas as pd
import pytest

import whyboard as wb
from tests.specs.discovery.helpers import lines, once
from whyboard.engines.discovery.graph import ARROW
from whyboard.engines.discovery.search import NAMES

ROLES = {"subject": "id", "visit": "day"}


def panel(people=300, days=(0, 100), seed=0):
    """x carries over and drives the next y; sex does not change."""
    rng = np.random.default_rng(seed)
    x, parts = rng.normal(size=people), []
    for day in days:
        y, x = x + rng.normal(size=people), 0.8 * x + rng.normal(size=people)
        parts.append(
            pd.DataFrame({"id": range(people), "day": day, "sex": np.arange(people) % 2, "x": x, "y": y})
        )
    return pd.concat(parts, ignore_index=True)


def test_visits_become_columns_as_in_a_pivot():
    table = panel().drop(index=range(400, 450))
    analysed = once(table, **ROLES).get("analysed")
    assert list(analysed) == ["sex", "x@0", "x@100", "y@0", "y@100"]
    np.testing.assert_array_equal(
        analysed.iloc[:, 1:].sort_index(), table.pivot(index="id", columns="day")[["x", "y"]]
    )


@pytest.mark.parametrize("algorithm", NAMES)
def test_no_resample_points_back_in_time(algorithm):
    results = wb.DiscoverySpec(data=panel(), algorithm=algorithm, penalty=0.3, alpha=0.3, **ROLES).results
    edges, time = results.get("resampled").edges, np.array([0, 0, 1, 0, 1])
    at_later = np.where(time[edges[:, 0]] > time[edges[:, 1]], edges[:, 2], edges[:, 3])
    across = time[edges[:, 0]] != time[edges[:, 1]]
    assert across.sum() >= 200
    assert set(at_later[across]) == {ARROW}


def test_visits_as_rows_give_false_edges_and_one_row_a_person_does_not():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(np.repeat(rng.normal(size=(300, 10)), 6, axis=0) + 0.3 * rng.normal(size=(1800, 10)))
    table = table.assign(id=np.repeat(range(300), 6), day=list(range(6)) * 300)
    as_rows = once(table.drop(columns="day"))
    assert len(as_rows.edges) >= 3
    assert "'id' repeats" in as_rows.text
    edges = once(table, **ROLES, visits={"a": 0, "b": 5}).edges
    assert [edge for edge in zip(edges.source, edges.target) if edge[0][0] != edge[1][0]] == []


def test_irregular_times_take_the_nearest_row_within_the_range():
    table = panel(20, days=(0, 80, 95, 105, 131))
    table = table[
        ~((table.id == 0) & table.day.isin([95])) & ~((table.id == 1) & table.day.isin([80, 95, 105]))
    ]
    results = once(table, **ROLES, visits={"late": {"at": 100, "within": 30}, "start": {"at": 0}})
    by_day = table.pivot(index="id", columns="day").x
    np.testing.assert_array_equal(
        results.get("analysed").sort_index()["x@late"], [by_day[105][0], np.nan, *by_day[95][2:]]
    )
    assert "20 at 'start', 19 at 'late'" in results.text


def test_dates_and_names_of_visits_give_the_same_graph():
    table = panel()
    expected = lines(once(table, **ROLES, visits={"a": 0, "b": 100}).edges)
    assert {"x@a --> x@b", "x@a --> y@b"} <= expected
    dated = table.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(table.day + table.id, "D"))
    assert lines(once(dated, **ROLES, visits={"a": 0, "b": 100}).edges) == expected
    named = table.assign(day=table.day.map({0: "pre", 100: "post"}))
    assert lines(once(named, **ROLES, visits={"a": "pre", "b": "post"}).edges) == expected


@pytest.mark.parametrize("form", ["clock change", "hours", "serial", "padded"])
def test_other_ways_to_write_a_visit_keep_everybody(form):
    table = panel(40)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(table.day + table.id, "D")
    days = {
        "clock change": dates.dt.tz_localize("Europe/Paris").map(pd.Timestamp.isoformat),
        "hours": dates + pd.to_timedelta(8 + table.index % 7, "h"),
        "serial": table.day + table.id + 43831,
        "padded": table.day.map("{:03}".format),
    }
    data = {"path": table.assign(day=days[form])} | ({"date_format": "excel"} if form == "serial" else {})
    pd.testing.assert_frame_equal(
        once(data, **ROLES, visits={"0": 0, "100": 100}).get("analysed"), once(table, **ROLES).get("analysed")
    )


def test_visits_hours_apart_keep_their_hours():
    table = panel(20, days=(0, 0.75, 1))
    dated = table.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(table.day, "D"))
    analysed = once(dated, **ROLES, visits={"a": 0, "b": 1}).get("analysed")
    np.testing.assert_array_equal(analysed.sort_index()["x@b"], table.x[40:])


def test_a_number_written_in_two_ways_has_not_changed():
    table = panel(20).assign(sex=["0", "1"] * 10 + ["0.0", "1.0"] * 10)
    assert "sex" in once(table, **ROLES).get("analysed")


def test_a_misspelt_visit_is_named():
    table = panel(20).assign(day=["pre"] * 20 + ["post"] * 19 + ["psot"])
    assert "1 row of other visits ('psot')" in once(table, **ROLES, visits={"a": "pre", "b": "post"}).text


def test_an_outcome_in_a_later_tier_can_follow_from_the_last_visit():
    table = panel()
    table["outcome"] = np.tile(table.y[300:].to_numpy() + np.random.default_rng(1).normal(size=300), 2)
    assert "y@100 --> outcome" in lines(once(table, **ROLES, tiers=[["x", "y"], ["outcome"]]).edges)


def test_plain_names_stand_for_every_visit():
    results = once(panel(), **ROLES, forbidden=[("x", "y")], required=[("y", "x")])
    assert {line for line in lines(results.edges) if "x@" in line and "y@" in line} == {
        "y@0 --> x@0",
        "y@100 --> x@100",
    }


def test_a_cohort_keeps_whole_people():
    table = panel()
    for name, kept in {"x": table.x[:300] >= 0, "x@100": table.x[300:] >= 0}.items():
        analysed = once(table, **ROLES, where={name: {"min": 0}}).get("analysed")
        assert sorted(analysed.index) == np.flatnonzero(kept).tolist()
        assert analysed.notna().all(axis=None)
    assert once(table, **ROLES, where={"(row)": range(40), "sex": [1]}).summary.rows[0] == 20


def test_two_visits_are_scored_as_their_measurements():
    results = once(panel(), **ROLES, reference=[("x", "y")], required=[("x", "y")])
    assert results.evaluation.iloc[0, 1:].tolist() == [1, 0, 0, 1, 1]
    assert "not scored" in set(results.edges.verdict)
    by_visit = once(panel(), **ROLES, reference=[("x@0", "y@100"), ("x@0", "x@100")]).evaluation
    assert by_visit.correct[0] == 2


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (panel(), {"subject": "id"}, "Set `visit`"),
        (panel(), {"visit": "day"}, "need `subject`"),
        (panel(20, range(13)), ROLES, "13 different times"),
        (panel().replace({"day": {0: "pre", 100: "post"}}), ROLES, "have no order"),
        (panel(days=(0, 0, 100)), ROLES, "but differ"),
        (
            panel(),
            ROLES | {"visits": {"a": {"at": 0, "within": 50}, "b": {"at": 100, "within": 50}}},
            "overlap",
        ),
        (
            panel(),
            ROLES | {"visits": {"a": 0, "b": 90}},
            "Nobody has the visit 'b' at 90: 'day' runs from 0 to 100",
        ),
        (panel(), ROLES | {"visits": {"a": {"at": 0, "witin": 3}}}, "Did you mean 'within'"),
        (panel(), ROLES | {"visits": {"a": "pre"}}, "must be a number"),
        (panel(), ROLES | {"tiers": [["x@100"], ["x@0"]]}, "against time"),
        (panel(), ROLES | {"required": [("x@100", "y@0")]}, "points back"),
    ],
)
def test_unclear_visits_are_errors(table, settings, message):
    with pytest.raises(wb.WhyboardError, match=message):
        once(table, **settings).edges  # noqa: B018
