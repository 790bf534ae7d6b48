import gzip
import random
from contextlib import suppress
from xml.sax.saxutils import quoteattr

import pandas as pd
import pytest

import whyboard as wb
from whyboard.specs.files import template
from whyboard.specs.hawkes.example import ward
from whyboard.specs.sources.xes import read_xes

LOG = """<?xml version="1.0" encoding="UTF-8"?>
<log xes.version="1.0" xmlns="http://www.xes-standard.org/">
  <global scope="event"><string key="concept:name" value="__INVALID__"/></global>
  <string key="concept:name" value="the log's own name"/>
  <trace>
    <string key="concept:name" value="007"/>
    <event>
      <string key="concept:name" value="Café &amp; tea"><string key="concept:name" value="nested"/></string>
      <date key="time:timestamp" value="2024-03-31T01:30:00.000+01:00"/>
      <list key="items"><values><int key="item" value="1"/></values></list>
    </event>
    <event>
      <date key="time:timestamp" value="2024-03-31T03:30:00.000+02:00"/>
      <string key="concept:name" value="Pay"/><float key="cost" value="1.50"/>
    </event>
    <int key="age" value="61"/>
  </trace>
  <trace>
    <string key="concept:name" value="NA"/>
    <event><string key="concept:name" value="Pay"/><date key="time:timestamp" value="2024-04-01T00:00:00Z"/></event>
  </trace>
</log>"""


def written(folder, content, name="log.xes"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (LOG, "log.xes"),
        (gzip.compress(LOG.encode()), "log.XES.gz"),
        (LOG.replace("\n", "\r\n").encode("utf-8-sig"), "log.xes"),
        (LOG.replace("UTF-8", "UTF-16").encode("utf-16"), "log.xes"),
        (LOG.replace("UTF-8", "windows-1252").encode("cp1252"), "log.xes"),
    ],
    ids=["plain", "gzip", "Windows", "UTF-16", "Windows-1252"],
)
def test_cells_are_text_under_pm4pys_names(tmp_path, content, name):
    path = written(tmp_path, content, name)
    assert read_xes(path).drop(columns="time:timestamp").fillna("").to_dict("list") == {
        "concept:name": ["Café & tea", "Pay", "Pay"],
        "cost": ["", "1.50", ""],
        "case:concept:name": ["007", "007", "NA"],
        "case:age": ["61", "61", ""],
    }
    # The clocks went forward between the first two events.
    assert list(wb.HawkesSpec(**wb.HawkesSpec.guess(path)).results.get("log").events.time) == [0, 3_600, 0]


def test_a_new_spec_for_an_xes_log_finds_what_the_table_gives(tmp_path):
    table = ward().query("age < 55")
    traces = (
        f'<trace><string key="concept:name" value="{patient}"/>'
        + "".join(
            f'<event><string key="concept:name" value={quoteattr(row.event)}/>'
            f'<string key="lifecycle:transition" value="complete"/>'
            f'<date key="time:timestamp" value="{row.time.isoformat()}.000+00:00"/></event>'
            for row in rows.itertuples()
        )
        + "</trace>"
        for patient, rows in table.groupby("patient")
    )
    path = written(tmp_path, gzip.compress(f"<log>{''.join(traces)}</log>".encode()), "ward.xes.gz")
    spec = wb.load(written(tmp_path, template("hawkes", path, tmp_path), "ward.toml"))
    plain = wb.HawkesSpec(data=table, sequence="patient", time="time", event="event")
    assert len(plain.results.edges) > 5
    pd.testing.assert_frame_equal(spec.results.edges, plain.results.edges)


def test_traces_of_one_name_and_stages_of_one_activity_stay_apart(tmp_path):
    staged = LOG.replace("<event>", '<event><string key="lifecycle:transition" value="complete"/>')
    path = written(tmp_path, staged.replace("complete", "start", 2).replace('"NA"', '"007"'))
    log = wb.HawkesSpec(**wb.HawkesSpec.guess(path)).results.get("log")
    assert (list(log.sequences), log.types) == (["1", "2"], ("Café & tea start", "Pay complete", "Pay start"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE log [<!ENTITY a "b">]><log><trace/></log>', "entities"),
        ('<!DOCTYPE log SYSTEM "beside.dtd"><log><trace/></log>', "another file"),
        (LOG[:-30], "not well-formed XML.*line 20"),
        ("", "not well-formed|holds no events"),
        ("<html/>", "XML but not XES"),
        ("<log><trace/></log>", "holds no events"),
        ("<log>" + "<list>" * 200, "limit of 100 levels"),
        ("<log><event>" + "".join(f'<int key="{n}" value="1"/>' for n in range(2_001)), "limit of 2,000"),
        ('<log><event><int key="a" value="1"/><int key="a" value="2"/></event></log>', "two values for 'a'"),
        (LOG.replace("UTF-8", "nonesuch"), "Cannot decode"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(wb.WhyboardError, match=message):
        read_xes(written(tmp_path, content))


def test_any_damage_gives_a_table_or_a_message(tmp_path):
    rng, pieces = random.Random(0), LOG.replace("<", "\0<").replace('"', '\0"').encode().split(b"\0")
    read = 0
    for _ in range(400):
        damaged = list(pieces)
        for _ in range(rng.randint(1, 2)):
            place = rng.randrange(len(damaged))
            damaged[place] = rng.choice([b"", b'"', rng.choice(pieces), damaged[place] + rng.randbytes(1)])
        with suppress(wb.WhyboardError):
            read += bool(len(read_xes(written(tmp_path, b"".join(damaged)))))
    assert 10 < read < 390
