import numpy as np
import pandas as pd
import pytest

import whyboard as wb
from tests.shared import data_file
from tests.specs.rnn.frames import frame
from whyboard.specs.rnn import example

TIME_PARTS = ["year", "month", "day", "hour"]


def stage(name, data, **values):
    return wb.RNNSpec(data=data, **{"time": "time", "target": "a", "window": 5} | values).results.get(name)


def as_frame(series):
    return pd.DataFrame(series.values, columns=series.names)


def test_no_window_spans_a_gap_and_the_truth_is_found_by_time():
    table = frame().drop(index=[20, 21])
    cases = stage("windowed", table, horizon=3)
    assert table.index[cases.ends].tolist() == [*range(4, 20), *range(26, 60)]
    expected = table.a.reindex(table.index[cases.ends] + 3)
    np.testing.assert_array_equal(cases.truth, expected)
    assert "Dropped 4 windows that would span a gap in time." in cases.notes


def test_holes_are_filled_from_the_past_and_counted_but_the_truth_is_not():
    table = frame()
    table.loc[10:11, "a"] = table.loc[30:35, "c"] = table.loc[0, "b"] = np.nan
    cases = stage("windowed", table, fill=2)
    assert cases.values[10:12, 0].tolist() == [table.a[9]] * 2
    assert np.isnan(cases.truth[np.isin(cases.ends, [9, 10])]).all()
    assert (cases.filled, cases.dropped) == (4, 9)
    assert "'c' costs the most, 8" in " ".join(cases.notes)
    assert stage("windowed", table, fill=0).filled == 0


def test_categories_and_compass_points_are_encoded_and_counters_left_out():
    table = frame(8).assign(
        wd=["N", "E", "S", "W", "NA", "N", "N", "N"], sky=["dull", "clear", None, "dull"] * 2
    )
    features = as_frame(stage("series", table))
    np.testing.assert_array_equal(features["wd sin"][:5], [0, 1, 0, -1, np.nan])
    np.testing.assert_array_equal(features["wd cos"][:5], [1, 0, -1, 0, np.nan])
    np.testing.assert_array_equal(features["sky=dull"][:4], [1, 0, np.nan, 1])
    degrees = {"path": frame(8).assign(wd=90), "types": {"wd": "compass"}}
    assert as_frame(stage("series", degrees, features=["wd sin"])).to_numpy().tolist() == [[1]] * 8
    series = stage("series", frame().assign(No=range(1, 61), remark=[f"r{n}" for n in range(60)]))
    assert series.names == ["a", "b", "c", "d"] and len(series.notes) == 2


def test_a_cell_is_the_mean_of_its_sites_and_the_target_site_keeps_its_own():
    data, sites = example.network()
    data = data[: 13 * 30].copy()
    data.loc[data.index[data.station == "Outer N"][:5], "wind"] = np.nan
    values = {"site": "station", "target": "PM2.5", "target_site": "Centre", "sites": sites}
    wide = data.pivot(index="time", columns="station", values="wind")
    features = as_frame(stage("series", data.sample(frac=1, random_state=0), rings=[100], **values))
    np.testing.assert_allclose(features["wind@0-100 km N"], wide[["Inner N", "Outer N"]].mean(axis=1))
    np.testing.assert_array_equal(features["wind@Centre"], wide.Centre)
    assert features.shape[1] == 4 * 9
    near = stage("series", data, rings=[30], **values)
    assert len(near.names) == 4 * 5 and "beyond the last ring" in near.notes[0]
    plain = as_frame(stage("series", data, features=["wind", "NO2@Inner E"], **values | {"sites": None}))
    np.testing.assert_array_equal(plain["wind@Inner W"], wide["Inner W"])
    assert plain.shape[1] == 14
    for wrong, message in [
        (sites[1:], "no coordinates for 'Centre'"),
        (sites.assign(latitude=116), "swapped"),
        (sites.drop(columns="longitude"), "needs the columns"),
        (pd.concat([sites, sites[:1].assign(latitude=3)]), "more than one place"),
    ]:
        with pytest.raises(wb.WhyboardError, match=message):
            stage("series", data, **values | {"sites": wrong})


def test_a_repeated_hour_is_averaged_but_several_series_need_a_site(tmp_path):
    table = frame()
    assert (
        stage("series", pd.concat([table, table[5:6].assign(a=table.a[5] + 2)])).target[5] == table.a[5] + 1
    )
    long = pd.concat([table.assign(shop="x"), table.assign(shop="y")])
    with pytest.raises(wb.WhyboardError, match="`site`"):
        stage("series", long)
    long.to_csv(tmp_path / "long.csv", index=False)
    guessed = wb.RNNSpec.guess(tmp_path / "long.csv")
    assert (guessed["time"], guessed["site"], guessed["target_site"]) == ("time", "shop", "x")


def test_a_far_marker_is_missing_unless_the_table_says_otherwise():
    table = frame()
    table.loc[10:13, "a"] = table.loc[20, "b"] = -999
    assert np.isnan(stage("series", table).values).sum() == 5
    assert stage("series", {"path": table, "missing": []}).values.min() == -999
    assert np.isfinite(stage("series", frame().assign(a=np.arange(60) // 3 * 10 - 100)).values).all()


def test_each_column_may_have_its_own_markers_and_real_values_stay():
    table = frame().assign(lux=np.arange(60) * 50.0, flow=np.arange(60) * 20.0 - 600, wd=np.arange(60) * 6.0)
    table.loc[1:3, "a"], table.loc[4, "a"], table.loc[5, "b"] = -999, -9999, -99.9
    table.loc[6:8, "lux"], table.loc[9, "wd"] = -200, -999
    features = as_frame(stage("series", {"path": table, "types": {"wd": "compass"}}))
    missing = {name: np.flatnonzero(column.isna()).tolist() for name, column in features.items()}
    assert missing == {
        **{"a": [1, 2, 3, 4], "b": [5], "c": [], "d": [], "flow": []},
        **{"lux": [6, 7, 8], "wd sin": [9], "wd cos": [9]},
    }
    assert np.isnan(stage("series", table, features=["lux"], target="lux").target).sum() == 3


def test_words_among_declared_directions_are_calm():
    table = {"path": frame(4).assign(wd=["90", "Calm", "s", "NA"]), "types": {"wd": "compass"}}
    features = as_frame(stage("series", table, features=["wd"]))
    np.testing.assert_array_equal(features, [[1, 0], [0, 0], [0, -1], [np.nan, np.nan]])


@pytest.mark.parametrize(
    "text",
    [
        "id;latitude;longitude\n007;39,929;116,417\n010;39,929;116,339\n011;39,886;116,407",
        "id,long_name,latest,Lat,Long\n7,x,1,39.929,116.417\n10,y,2,39.929,116.339\n11,z,3,39.886,116.407",
        "id,site_lat,site_lng\n7.0,39.929,116.417\n10.0,39.929,116.339\n11.0,39.886,116.407",
        "id,lat,lon\n007,33.87°S,70.10°W\n010,33.87°S,70.18°W\n011,33.91 S,70.10 W",
    ],
    ids=["decimal commas", "names that begin alike", "identifiers as floats", "hemispheres"],
)
def test_sites_as_people_save_them(tmp_path, text):
    (tmp_path / "sites.csv").write_text(text, encoding="utf-8")
    data = pd.concat(frame(8).assign(id=name) for name in ["007", "010", "011"])
    series = stage("series", data, site="id", target_site="007", features="a", sites=tmp_path / "sites.csv")
    assert series.names == ["a@007", "a@0-10 km S", "a@0-10 km W"]


def test_letter_case_does_not_change_the_order_of_features():
    assert stage("series", frame().rename(columns={"c": "C"})).names == ["a", "b", "C", "d"]


@pytest.mark.parametrize(("step", "words"), [("MS", "2 months"), ("QE", "6 months"), ("YS", "2 years")])
def test_calendar_steps_are_named(step, words):
    table = frame(9).assign(time=pd.date_range("2020", periods=9, freq=step))
    assert stage("timeline", table).duration(2) == words


@pytest.mark.parametrize("start", ["2024-03-30", "2024-10-26"])
@pytest.mark.parametrize("step", ["h", "D"])
def test_times_with_offsets_run_through_a_clock_change(tmp_path, start, step):
    times = pd.date_range(start, periods=60, freq=step, tz="Europe/Paris")
    frame().assign(time=times).to_csv(tmp_path / "local.csv", index=False)
    assert len(stage("windowed", tmp_path / "local.csv")) == 56
    assert pd.Timestamp(stage("timeline", tmp_path / "local.csv").labels([0])[0]) == times[0]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"time": None}, "`time` is not set"),
        ({"target": None}, "`target` is not set"),
        ({"target": "sky"}, "must hold numbers"),
        ({"features": ["aa"]}, "Did you mean 'a'"),
        ({"window": 61}, "longest run without a gap has 60 steps"),
        ({"window": 30}, "too few to train on"),
        ({"site": "sky"}, "`target_site` is not set"),
        ({"target_site": "x"}, "need `site`"),
        ({"features": ["a", "nothing"]}, "'nothing' costs the most"),
        ({"rings": [30, 10]}, "rising distances"),
        ({"dense": [0]}, "widths"),
    ],
)
def test_mistakes_are_explained(values, message):
    data = {"path": frame().assign(sky=["dull", "clear"] * 30, nothing=np.nan)}
    with pytest.raises(wb.WhyboardError, match=message):
        stage("fitted", data, **values)


def test_too_many_features_are_refused():
    table = pd.DataFrame({"time": 0, "a": 1.0, "site": range(5001)})
    with pytest.raises(wb.WhyboardError, match="5,001 features, and the limit is 5,000"):
        stage("series", table, site="site", target_site="0")
    assert stage("series", table, site="site", target_site="0", features=["a@7"]).names == ["a@7"]


@pytest.mark.parametrize(
    ("rows", "values", "message"),
    [(10_000, {"window": 5000}, "25,005,000 steps"), (400, {"window": 250, "units": 2048}, "is 512,000")],
)
def test_too_many_steps_and_too_large_a_model_are_refused(rows, values, message):
    with pytest.raises(wb.WhyboardError, match=message):
        stage("fitted", frame(rows), **values)


def test_the_embassy_series_has_its_known_gaps():
    path = data_file("rnn/PRSA_data_2010.1.1-2014.12.31.csv.gz")
    assert wb.RNNSpec.guess(path) == {"data": path, "time": TIME_PARTS, "target": "pm2.5"}
    data = {"path": path, "rows": {"pm2.5": {"missing": False}}}
    cases = stage("windowed", data, time=TIME_PARTS, target="pm2.5", window=25)
    assert (cases.dropped, cases.dropped + len(cases)) == (4137, 41_733)
    assert "cbwd=cv" in stage("series", data, time=TIME_PARTS, target="pm2.5").names
