"""Logs and attribute tables as people keep them."""

import pandas as pd
import pytest

import whyboard as wb
from tests.specs.hawkes.helpers import spec_of

HOUR, DAY = 3_600, 86_400


def written(folder, name, *lines):
    (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder / name


def events_of(spec):
    return spec.results.get("log").events


@pytest.mark.parametrize(
    ("in_log", "in_attributes"),
    [(["007", "120"], ["7", "120"]), (["7.0", "120.0"], ["7", "120"]), (["ab 7", "AB9"], ["AB7", "AB9"])],
)
def test_identifiers_match_across_files_as_a_spreadsheet_leaves_them(tmp_path, in_log, in_attributes):
    rows = [f"{name},{time},{event}" for name in in_log for time, event in ((1, "a"), (2, "b"))]
    spec = spec_of(
        written(tmp_path, "log.csv", "sequence,time,event", *rows),
        attributes=written(
            tmp_path, "more.csv", "sequence,until", *map("{},{}".format, in_attributes, (5, 9))
        ),
        end="until",
    )
    assert dict(zip(spec.results.get("log").sequences, events_of(spec).length)) == dict(zip(in_log, (4, 8)))
    assert "that more.csv spells otherwise" in spec.results.text


def test_identifiers_that_a_file_tells_apart_are_not_matched_loosely():
    log = pd.DataFrame({"sequence": ["7", "7", "07", "07", "8"], "time": [1, 2, 1, 3, 1], "event": "a"})
    more = pd.DataFrame({"sequence": ["007", "8"], "from": 0, "to": [5, 6]})
    spec = spec_of(log, attributes=more, start="from", end="to")
    lengths = dict(zip(spec.results.get("log").sequences, events_of(spec).length))
    assert lengths == {"7": 1, "07": 2, "007": 5, "8": 6}
    assert "no row for 2 sequences" in spec.results.text
    assert "Counted 1 sequence with an interval but no event" in spec.results.text


@pytest.mark.parametrize(
    ("written_as", "sequences"),
    [
        (["7", "7.0", "8.0", "7.10", "7.1"], {"7", "8.0", "7.10", "7.1"}),
        (["p001", "P001", "p002"], {"P001", "p002"}),
        (["aB1", "Ab1", "cD2"], {"aB1", "Ab1", "cD2"}),
    ],
)
def test_two_spellings_of_one_identifier_are_one_sequence(written_as, sequences):
    log = pd.DataFrame({"sequence": written_as, "time": range(len(written_as)), "event": "a"})
    assert set(spec_of(log).results.get("log").sequences) == sequences
    assert len(events_of(spec_of(log)).time) == len(log)


def test_an_end_without_a_clock_includes_its_day(tmp_path):
    rows = ["p,2024-01-01 08:00,a,2024-01-02", "p,2024-01-02 15:00,b,2024-01-02"]
    spec = spec_of(
        written(tmp_path, "log.csv", "sequence,time,event,left", *rows), end="left", outside="drop"
    )
    assert (list(events_of(spec).time), list(events_of(spec).length)) == ([0, 31 * HOUR], [40 * HOUR])


def test_an_event_without_a_clock_counts_on_the_day_of_admission(tmp_path):
    rows = ["p,2024-01-01,a,2024-01-01 14:30", "p,2024-01-03,b,2024-01-01 14:30:00"]
    spec = spec_of(
        written(tmp_path, "log.csv", "sequence,time,event,came", *rows), start="came", outside="drop"
    )
    assert list(events_of(spec).time) == [0, 2 * DAY]


def test_dates_stay_whole_days_apart_across_a_clock_change(tmp_path):
    days = pd.date_range("2024-03-20", "2024-04-10")
    plain = pd.DataFrame({"sequence": "p", "time": days, "event": "a"})
    zoned = plain.assign(time=days.tz_localize("Europe/Rome"))
    zoned.to_csv(tmp_path / "offsets.csv", index=False)
    for data in (zoned, tmp_path / "offsets.csv"):
        assert list(events_of(spec_of(data)).time) == [n * DAY for n in range(len(days))]
        assert spec_of(data).results.get("design").step == pytest.approx(DAY)


def test_events_an_hour_apart_are_not_taken_for_dates():
    times = pd.to_datetime(["2024-01-01 09:00Z", "2024-01-01 10:00Z", "2024-01-02 09:00Z"])
    spec = spec_of(pd.DataFrame({"sequence": "p", "time": times, "event": "a"}))
    assert list(events_of(spec).time) == [0, HOUR, DAY]


def test_an_interval_is_read_with_the_decimal_mark_of_its_file(tmp_path):
    rows = ["p;0,5;a;2,125", "p;1,5;b;2,125"]
    spec = spec_of(written(tmp_path, "log.csv", "sequence;time;event;until", *rows), end="until")
    assert list(events_of(spec).length) == [1.625]


def test_event_types_in_a_text_column_keep_their_letter_case(tmp_path):
    path = written(tmp_path, "log.csv", "sequence,time,event", "p,1,Open", "p,2,OPEN", "p,3,Open")
    assert spec_of(path).results.get("log").types == ("Open",)
    assert set(spec_of({"path": path, "types": {"event": "text"}}).results.get("log").types) == {
        "Open",
        "OPEN",
    }


@pytest.mark.parametrize(
    ("header", "row", "time"),
    [
        ("Date,Time", "2024-01-1{n},0{n}:30", ["Date", "Time"]),
        ("admittime,charttime", "2024-01-01 08:00,2024-01-1{n} 09:00", "charttime"),
    ],
)
def test_a_new_spec_finds_the_events_own_time(tmp_path, header, row, time):
    rows = [f"p{n % 2},{row.format(n=n)},{'ab'[n // 3]}" for n in range(6)]
    path = written(tmp_path, "log.csv", f"patient,{header},what", *rows)
    assert wb.HawkesSpec.guess(path) == {"data": path, "sequence": "patient", "time": time, "event": "what"}
