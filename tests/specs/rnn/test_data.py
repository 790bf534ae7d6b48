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
    with pytest.raises(wb.WhyboardError, match="limit of 5,000 features"):
        stage("series", table, site="site", target_site="0")


def test_the_embassy_series_has_its_known_gaps():
    path = data_file("rnn/PRSA_data_2010.1.1-2014.12.31.csv.gz")
    assert wb.RNNSpec.guess(path) == {"data": path, "time": TIME_PARTS, "target": "pm2.5"}
    data = {"path": path, "rows": {"pm2.5": {"missing": False}}}
    cases = stage("windowed", data, time=TIME_PARTS, target="pm2.5", window=25)
    assert (cases.dropped, cases.dropped + len(cases)) == (4137, 41_733)
    assert "cbwd=cv" in stage("series", data, time=TIME_PARTS, target="pm2.5").names
