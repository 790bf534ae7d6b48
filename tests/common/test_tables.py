"""The table reader: a file as people save it gives the clean file's values, or a message with the cause."""

import gzip
import tarfile
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.shared import data_file
from whyboard import WhyboardError
from whyboard.specs.sources import cells, text
from whyboard.specs.sources.graphs import read_edges
from whyboard.specs.sources.tables import read_table

CLEAN = """id,when,event,dose,count
NA,2024-03-05 08:30:00,Fièvre,1250.5,1
007,2024-03-14 00:00:00,None,-0.25,2
007,2024-03-25 17:05:00,Fièvre,,3
A 1,2024-04-01 23:59:00,Fièvre,3,4
"""
TIMES = ["2024-03-05 08:30", "2024-03-14 00:00", "2024-03-25 17:05", "2024-04-01 23:59"]


def with_dates(spelling):
    changed = CLEAN
    for time in TIMES:
        changed = changed.replace(f"{time}:00", f'"{pd.Timestamp(time).strftime(spelling)}"')
    return changed


HEADER, BODY = CLEAN.split("\n", 1)
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "typographic minus": CLEAN.replace("-0.25", "−0.25"),
    "NA for a number": CLEAN.replace(",,", ",n/a,"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "stray spaces": CLEAN.replace(",", " , "),
    "empty rows": CLEAN.replace("\n007", "\n\n,,,,\n  \n007") + "\n\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "title": f"Ward export\nMade on 3 May, by night\n\n{CLEAN}",
    "padded title": f"Ward export,,,,\n,,,,\n{CLEAN}",
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "units": f"{HEADER}\n,,,mg,times\n{BODY}",
    "total": f"{CLEAN}Total,,,1253.25,10\n",
    "fenced": f"```csv\n{CLEAN}```\n",
    "repeated header": CLEAN.replace("\nA 1", f"\n{HEADER}\nA 1"),
    "numbered rows, as R writes them": HEADER
    + "".join(f"\n{n},{row}" for n, row in enumerate(BODY.splitlines(), 1)),
    "currency": CLEAN.replace("1250.5", '"$1,250.50"').replace("-0.25", "-$0.25"),
    "percent": CLEAN.replace("1250.5", "125050%").replace("-0.25", "-25 %"),
    "dates in digits alone": with_dates("%Y%m%d%H%M"),
    "header case": f"{HEADER.upper()}\n{BODY}",
    "label case": CLEAN.replace("Fièvre,3", "FIÈVRE,3"),
    "day first": with_dates("%d/%m/%Y %H:%M"),
    "month first": with_dates("%m/%d/%y %I:%M %p"),
    "dots": with_dates("%d.%m.%Y %H.%M.%S"),
    "month names": with_dates("%d %b %Y %H:%M"),
    "midnight without a clock": with_dates("%d/%m/%Y %H:%M").replace(" 00:00", ""),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table({"path": tmp_path / name, **options})

    return read


def typed(table):
    read = {"number": table.numbers, "compass": table.numbers}
    return pd.DataFrame({name: read.get(table.kind(name), table.text)(name) for name in table.columns})


def assert_clean(table):
    assert table.text("id").tolist() == ["NA", "007", "007", "A 1"]
    assert table.text("event").tolist() == ["Fièvre", "None", "Fièvre", "Fièvre"]
    assert table.times("when").tolist() == [pd.Timestamp(time) for time in TIMES]
    np.testing.assert_array_equal(table.numbers("dose"), [1250.5, -0.25, np.nan, 3])


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_a_text_file(read, form):
    assert_clean(read(FORMS[form]))


def test_other_containers(read, tmp_path):
    assert_clean(read(gzip.compress(CLEAN.encode()), "t.CSV.GZ"))
    frame = typed(read(CLEAN)).assign(when=pd.to_datetime(TIMES))
    assert_clean(read_table(frame))
    assert_clean(read_table(frame.set_index("id")))
    assert_clean(read(frame.to_parquet(), "t.parquet"))
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        frame[:1].to_excel(book, sheet_name="notes")
        frame.to_excel(book, sheet_name="log", index=False, startrow=2, startcol=1)
        pd.DataFrame({"choices": range(50)}).to_excel(book, sheet_name="lists")
        book.sheets["lists"].hide()
    assert_clean(read_table(tmp_path / "t.xlsx"))
    assert "'log'" in read_table(tmp_path / "t.xlsx").notes[0]
    assert len(read_table({"path": tmp_path / "t.xlsx", "sheet": "notes"})) == 1


def test_what_is_skipped_is_counted(read):
    assert read(CLEAN).notes == ()
    for form in ("title", "units", "total", "label case"):
        assert len(read(FORMS[form]).notes) == 1, form


def test_letter_case_has_meaning_in_short_codes_and_in_text(read):
    assert read("g\nAa\naa\nAA\n").text("g").nunique() == 3
    assert read("g\nabcd\nABCD\n", types={"g": "text"}).text("g").nunique() == 2


def test_ambiguous_dates_name_the_setting_that_settles_them(read):
    content = "t,x\n01/02/2020,1\n03/02/2020,2\n"
    with pytest.raises(WhyboardError, match=r"ambiguous.*'01/02/2020' \(row 2\).*date_format"):
        read(content).times("t")
    assert read(content, date_format="%d/%m/%Y").times("t")[1] == pd.Timestamp("2020-02-03")


def test_ambiguous_commas_are_settled_by_other_columns_or_a_setting(read):
    with pytest.raises(WhyboardError, match=r"'1,234'.*ambiguous"):
        read("a;b\n1,234;x\n2,500;y\n").numbers("a")
    assert read("a;b\n1,234;x\n2,500;y\n", decimal=".").numbers("a")[0] == 1234
    assert read("a;b\n1,234;0,5\n2,500;1\n").numbers("a")[0] == 1.234
    assert read("a;b\n1.234;0,5\n2.500;1\n").numbers("a")[0] == 1234


def test_clock_changes(read):
    def hours(table):
        return np.diff(table.times("t").dt.tz_convert(None)) / np.timedelta64(1, "h")

    assert hours(read("t\n2024-03-31T01:30+01:00\n2024-03-31T03:30+02:00\n")) == [1]
    assert hours(read("t\n2024-03-31 01:30\n2024-03-31 03:30\n", timezone="Europe/Paris")) == [1]
    with pytest.raises(WhyboardError, match="clock change"):
        read("t\n2024-10-27 02:30\n", timezone="Europe/Paris").times("t")
    with pytest.raises(WhyboardError, match="has none"):
        read("t\n2024-03-31T01:30Z\n2024-03-31T03:30\n").times("t")


def test_dates_as_numbers(read):
    with pytest.raises(WhyboardError, match=r'ambiguous: 45356.25 .* date_format = "excel"'):
        read("t\n45356.25\n45400\n").times("t")
    assert read("t\n45356.25\n", types={"t": "number"}).times("t")[0] == 45356.25
    assert read("t\n0\n45356.25\n").times("t")[1] == 45356.25
    assert read("t\n45356.25\n", date_format="excel").times("t")[0] == pd.Timestamp("2024-03-05 06:00")
    assert read("t\n1709618400\n", date_format="unix").times("t")[0] == pd.Timestamp("2024-03-05 06:00Z")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,a\n1,2\n", "more than one column named 'a'"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Row 3 .* more cells than the header"),
        ("a,b\n" + "1,2\n" * 80 + "3,4,5\n", "Row 82 .* more cells than the header"),
        ('a,b\n1,"x\n2,y\n3,"z" w\n4,v\n', "stray quote near line 2"),
        ("a,b\n1,2\nabout 3,4\n", r"'about 3' \(row 3\)"),
        ("a,b\ninf,2\n", "'inf'"),
        ("aa,b\n1,2\n", "Did you mean 'aa'"),
        (bytes(range(256)) * 4, "not"),
    ],
)
def test_bad_files_name_the_cause(read, content, message):
    with pytest.raises(WhyboardError, match=message):
        read(content).numbers("a")


def test_limits_are_refused_before_reading(read, tmp_path, monkeypatch):
    (tmp_path / "big.gz").write_bytes(gzip.compress(b"0" * 100_000))
    with pytest.raises(WhyboardError, match="larger than the limit"):
        text.read_bytes(tmp_path / "big.gz", limit=50_000)
    monkeypatch.setattr(cells, "MOST_CELLS", 10)
    for content, name in ((CLEAN, "t.csv"), (pd.DataFrame({"a": range(11)}).to_parquet(), "t.parquet")):
        with pytest.raises(WhyboardError, match="the limit is 10"):
            read(content, name)


def test_an_archive_past_the_limit_is_never_held(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 10_000)
    content = b"0123456789" * 1_000_000
    (tmp_path / "big.gz").write_bytes(gzip.compress(content))
    assert text.read_bytes(tmp_path / "big.gz") == content
    tracemalloc.start()
    with pytest.raises(WhyboardError, match="larger than the limit"):
        text.read_bytes(tmp_path / "big.gz", limit=9_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a b\n1.5  2\n  3 4\n", [1.5, 3]),
        ('"a" "b"\n"1" 1.5 "x y"\n"2" 3 "z"\n', [1.5, 3]),
        ("Details,Values,\nsite,a,b\nx,1,2\ny,3,4\n", [1, 3]),
        ("id,a,b,c\n,-,-,$\n" + "x,1,2,3\n" * 5, [1] * 5),
        (",,a,b\nx,y,1,2\nx,z,3,4\n", [1, 3]),
        ("a,b\n" + "1,2\n" * 60 + "3,4,\n", [1] * 60 + [3]),
        ("a;b\n1.250;0.5\n2.500;1\n", [1.25, 2.5]),
        ("a;b\n1.250;0,5\n2.500;1\n", [1250, 2500]),
    ],
)
def test_more_layouts(read, content, expected):
    assert read(content).numbers("a").tolist() == expected


def test_a_first_row_of_unknowns_is_not_units(read):
    for row in ("?,?", "<5,<LOD"):
        assert len(read(f"a,b\n{row}\n" + "1,2\n" * 9)) == 10


def test_a_file_cut_short_is_noted(read):
    assert "cut short" in read("a,b,c\n1,2,3\n4,5").notes[0]
    assert not read("a,b,c\n1,2,3\n4,5,").notes


@pytest.mark.parametrize("content", ["a;v\n1,250;1.2\n2,500;1.3\n", "a;b\n1.250;x\n900;z\n"])
def test_semicolons_cast_doubt_on_a_decimal_point(read, content):
    with pytest.raises(WhyboardError, match="ambiguous"):
        read(content).numbers("a")


def test_each_file_keeps_its_own_way_of_writing(read, tmp_path):
    (tmp_path / "s1.csv").write_text("k,a\nx,1.5\n")
    (tmp_path / "s2.csv").write_text("k;a\ny;1,250\nz;0,5\n")
    assert read_table([tmp_path / "s1.csv", tmp_path / "s*.csv"]).numbers("a").tolist() == [1.5, 1.25, 0.5]
    (tmp_path / "more.csv").write_text("k;v;d\n7;1,250;01/02/2020\nFEVER;2;01/03/2020\n")
    join = {"path": tmp_path / "more.csv", "on": "k", "decimal": ",", "date_format": "%d/%m/%Y"}
    table = read("k,x\n7.0,1.5\nfever,2\n", join=[join])
    assert table.numbers("v").tolist() == [1.25, 2]
    assert table.times("d").dt.month.tolist() == [2, 3]


def test_rows_left_out_still_show_how_a_column_is_written(read):
    table = read("g\ta\td\nx\t1,250\t01/02/2020\ny\t0,5\t25/02/2020\n", rows={"g": ["x"]})
    assert table.numbers("a").tolist() == [1.25]
    assert table.times("d").tolist() == [pd.Timestamp("2020-02-01")]


def test_identifiers_keep_their_case_and_recode_forgives_it(read):
    table = read(
        "user_id,g,n\naB3x,Fever,1.0\nAb3X,Fever,2\nAb3X,fever,2\n",
        recode={"g": {"fever": "F"}, "n": {"1": "one"}},
    )
    assert table.text("user_id").nunique() == 2
    assert table.text("g").tolist() == ["F"] * 3
    assert table.text("n").tolist() == ["one", "2", "2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("y,m,d,h\n2020,1,1,930\n", "not a date"),
        ("t\n2020-01-01\nnow\n", "'now'"),
        ("t\n25/01/65\n25/01/70\n", "century"),
        ("t\n20-01-13\n20-01-14\n", "ambiguous"),
    ],
)
def test_times_that_would_be_misread(read, content, message):
    table = read(content)
    with pytest.raises(WhyboardError, match=message):
        table.times(table.columns)


def test_a_repeated_hour_is_settled_by_rows_in_order(read):
    def times(*hours):
        return read(
            "t\n" + "".join(f"2024-10-27 0{hour}:00\n" for hour in hours), timezone="Europe/Paris"
        ).times("t")

    assert (times(1, 2, 2, 3).diff()[1:] == pd.Timedelta(hours=1)).all()
    with pytest.raises(WhyboardError, match="clock change"):
        times(3, 2, 2, 1)


def test_elapsed_times(read):
    for later in ("26:00:30", "1 days 02:00:30", '"1 day, 2:00:30"'):
        assert read(f"t,e\n0:05:00,a\n{later},b\n").times("t").tolist() == [300, 93_630]


def test_a_date_with_a_whole_hour(read):
    assert read("d,h\n2020-01-31,7\n").times(["d", "h"])[0] == pd.Timestamp("2020-01-31 07:00")


def test_filters_on_long_numbers_and_parts_of_dates(read):
    table = read("n,d\n9007199254740992,2020-02-29 10:00\n9007199254740993,2020-12-31\n5,NA\n")
    for conditions, expected in (
        ({"n": [9007199254740993]}, [1]),
        ({"d": {"missing": True}}, [2]),
        ({"d": {"max": "2020"}}, [0, 1]),
        ({"d": {"max": "2020-02"}}, [0]),
    ):
        assert np.flatnonzero(table.mask(conditions)).tolist() == expected


def test_filters(read):
    table = read("age,sex,day\n30,f,2024-01-01 10:00\n60,m,2024-01-02 10:00\n,f,2024-01-03 10:00\n75,,\n")

    def kept(**conditions):
        return np.flatnonzero(table.mask(conditions)).tolist()

    assert kept(age={"min": 60}) == [1, 3]
    assert kept(age={"max": 60, "missing": True}) == [0, 1, 2]
    assert kept(age=[30, 75], sex=["f"]) == [0]
    assert kept(sex={"not": ["f"]}) == [1]
    assert kept(sex={"missing": True}) == [3]
    assert kept(day={"max": "2024-01-02"}) == [0, 1]
    with pytest.raises(WhyboardError, match="no value 'x'"):
        kept(sex=["x"])


def test_stacking_joining_recoding_and_dropping(tmp_path):
    (tmp_path / "a1.csv").write_text("k,v,junk\n01,1,x\n02,-200,x\n")
    (tmp_path / "a2.csv").write_text("V;K;junk\n3;03;x\n4;01;x\n")
    (tmp_path / "names.csv").write_text("k,name\n01,one\n02,two\n")
    options = {
        "path": tmp_path / "a?.csv",
        "missing": -200,
        "join": [{"path": tmp_path / "names.csv", "on": "k"}],
    }
    table = read_table(
        options | {"recode": {"name": {"one": "uno"}}, "rows": {"k": {"not": "03"}}, "drop": "j*"}
    )
    expected = {"k": ["01", "02", "01"], "v": [1, np.nan, 4], "file": ["a1.csv", "a1.csv", "a2.csv"]}
    pd.testing.assert_frame_equal(typed(table), pd.DataFrame(expected | {"name": ["uno", "two", "uno"]}))
    assert "1 rows of" in table.notes[0]
    (tmp_path / "names.csv").write_text("k,name\n01,one\n01,two\n")
    with pytest.raises(WhyboardError, match="differing rows for '01'"):
        read_table(options)


@pytest.mark.parametrize(
    "content",
    [
        "a,b\nb,c\n",
        "Effect;Cause\nb;a\nc;b\n",
        "# known\na -> b\nb --> c\n",
        "Graph Nodes:\na;b;c\n\nGraph Edges:\n1. a --> b\n2. c <-- b\n",
        "Graph Edges:\n1. a --> b\nb --> c\n",
    ],
)
def test_forms_of_a_reference(tmp_path, content):
    (tmp_path / "graph.txt").write_text(content)
    assert read_edges(str(tmp_path / "graph.txt"), ["A", "B", "C"], "variable") == [("A", "B"), ("B", "C")]


PIECES = [
    "a",
    "b",
    "1",
    "2.5",
    "1,5",
    "2020-01-02",
    "1/2/20",
    " ",
    ",",
    ";",
    "\t",
    '"',
    "\n",
    "\n",
    "\r",
    "é",
    "NA",
    "->",
]


@given(
    st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.binary(max_size=40), st.integers(0, 9)
)
def test_any_file_gives_a_table_or_a_clear_error(tmp_path_factory, content, ending):
    path = tmp_path_factory.mktemp("fuzz") / f"t.{[*['csv'] * 7, 'xlsx', 'parquet', 'gz'][ending]}"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    steps = [
        lambda: typed(read_table(path)),
        lambda: (table := read_table(path)).times(table.columns[0]),
        lambda: read_edges(str(path), ["a", "b"], "variable"),
    ]
    for step in steps:
        try:
            assert step() is not None
        except WhyboardError as error:
            assert str(error).strip()


PUBLISHED = {
    "hawkes/sepsis.csv.gz": 15_214,
    "hawkes/mimic-iv-demo/labevents.csv.gz": 107_727,
    "hawkes/mimic-iv-demo/patients.csv.gz": 100,
    "hawkes/mimic-iv-demo/admissions.csv.gz": 275,
    "bayes/endorisk/x_enc_explained.csv.gz": 1_000,
    "bayes/endorisk/iei_impacts.csv.gz": 1_000,
    "bayes/endorisk/iei_meta.csv.gz": 1_000,
    "discovery/sachs.2005.continuous.txt": 7_466,
    "discovery/sachs.2005.continuous.discrete.experimental.mixed.maximum.2.txt": 7_466,
    "discovery/sachs.2005.logxplus10.jittered.eperimental.continuous.txt": 7_466,
    "discovery/abalone.mixed.maximum.3.txt": 4_177,
    "discovery/airfoil-self-noise.continuous.txt": 1_503,
    "discovery/auto-mpg.data.mixed.max.3.categories.txt": 392,
    "discovery/college-plans.discrete.txt": 10_318,
    "discovery/residential-building.continuous.txt": 372,
    "discovery/myocarcial-infaraction-complications.continuous.txt": 1_700,
    "discovery/pbcseq.csv": 1_945,
    "discovery/ad_data.csv": 333,
    "discovery/oasis_longitudinal.csv": 373,
    "rnn/PRSA_data_2010.1.1-2014.12.31.csv.gz": 43_824,
    "rnn/beijing_multisite/stations.csv": 12,
    "classifier/diabetic_data.csv.gz": 101_766,
}
HEADLESS = {
    "classifier/SMSSpamCollection.gz": (5_574, 2),
    "classifier/adult.data.gz": (32_561, 15),
    "classifier/adult.test.gz": (16_281, 15),
    "classifier/agaricus-lepiota.data.gz": (8_124, 23),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_tables(name):
    table = read_table(data_file(name))
    assert (len(table), table.notes) == (PUBLISHED[name], ())


@pytest.mark.parametrize("name", HEADLESS)
def test_published_tables_without_a_header(name):
    rows, columns = HEADLESS[name]
    assert len(read_table({"path": data_file(name), "names": [f"c{n}" for n in range(columns)]})) == rows


def test_published_values(tmp_path):
    assert read_table(data_file("hawkes/sepsis.csv.gz")).text("Case ID").nunique() == 1_050
    air = read_table({"path": data_file("rnn/AirQualityUCI.csv"), "missing": -200})
    assert (len(air), len(air.columns), np.isnan(air.numbers("CO(GT)")).sum()) == (9_357, 15, 1_683)
    assert np.nanmean(air.numbers("CO(GT)")) == pytest.approx(2.1527, abs=1e-4)
    assert air.times(["Date", "Time"]).iloc[-1] == pd.Timestamp("2005-04-04 14:00")
    sites = read_table({"path": data_file("rnn/beijing_multisite") / "PRSA*", "types": {"wd": "compass"}})
    assert (len(sites), np.isnan(sites.numbers("PM2.5")).sum(), sites.numbers("wd")[0]) == (
        420_768,
        8_739,
        337.5,
    )
    assert sites.times(["year", "month", "day", "hour"]).max() == pd.Timestamp("2017-02-28 23:00")
    with tarfile.open(data_file("hawkes/18V_55N_Wireless.tar.gz")) as archive:
        (tmp_path / "alarms.csv").write_bytes(archive.extractfile("18V_55N_Wireless/Alarm.csv").read())
    assert len(read_table(tmp_path / "alarms.csv")) == 34_838
