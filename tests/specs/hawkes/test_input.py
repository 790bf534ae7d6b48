import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whyboard as wb
from tests.specs.hawkes.helpers import edge_set, spec_of, table_of
from whyboard.engines.hawkes.simulate import random_workload
from whyboard.specs.hawkes.example import ward

SMALL = pd.DataFrame(
    {
        "sequence": ["10", "10", "2", "2", "NA", "NA"],
        "time": [1, 2, 3, 5, 1, 9],
        "event": ["fever", "drug", "fever", "drug", "fever", "rash"],
        "age": [70, None, None, 40, 55, 55],
        "from": 0,
        "to": 8,
    }
)
BAD = [
    ({"time": "tiem"}, "no column 'tiem'.*Did you mean 'time'"),
    ({"data": SMALL.assign(time=["2020-01-01"] * 5 + ["soon"])}, "Cannot read 'soon'"),
    ({"data": SMALL.assign(time=["01/02/2020", "02/03/2020"] * 3)}, "ambiguous.*date_format"),
    ({"where": {"age": {"min": 90}}}, "cohort is empty"),
    (
        {"confirmed": [("fever", "drug")], "deleted": [("Fever", "drug")]},
        "fever → drug is both confirmed and deleted",
    ),
    ({"deleted": [("fevr", "drug")]}, "no event type 'fevr'.*Did you mean 'fever'"),
    ({"contains": "cough"}, "no event type 'cough'"),
    ({"events": ["cough"]}, "no event type 'cough'"),
    ({"where": {"sequence": ["77"]}}, "no value '77'"),
    ({"start": "from", "end": "to"}, "1 event outside.*sequence 'NA'.*outside ="),
    ({"start": "to", "end": "from"}, "ends before it starts"),
    ({"end": "from", "outside": "drop"}, "Every event lies outside"),
    ({"event": "time"}, "'time' is named as both `time` and `event`"),
    ({"time": "event", "event": "time"}, "Cannot read 'fever'"),
    ({"where": {"event": ["drug"]}}, "one value a sequence"),
    ({"data": SMALL.assign(time=3)}, "No sequence has two events at different times"),
    ({"attributes": pd.DataFrame({"sequence": ["x"]})}, "No value of 'sequence'"),
    ({"data": pd.DataFrame({"sequence": 1, "time": range(2_001), "event": range(2_001)})}, "limit is 2,000"),
]


@pytest.mark.parametrize(("values", "message"), BAD)
def test_bad_input_names_its_cause(values, message):
    with pytest.raises(wb.WhyboardError, match=message):
        spec_of(**{"data": SMALL} | values).results.text  # noqa: B018


@pytest.mark.parametrize(
    ("values", "sequences", "events", "note"),
    [
        ({"where": {"age": {"min": 55}}}, ["10", "NA"], 4, "holds 2 of 3 sequences"),
        ({"where": {"sequence": ["2", "10"]}}, ["2", "10"], 4, "holds 2 of 3 sequences"),
        ({"contains": "drug", "events": ["drug", "fever"]}, ["2", "10"], 4, "covers 2 of 3 event types"),
        ({"events": {"top": 2}}, ["2", "10", "NA"], 5, "covers 2 of 3 event types"),
        ({"end": "to", "outside": "drop"}, ["2", "10", "NA"], 5, "Left out 1 event outside"),
        ({"end": "to", "outside": "extend"}, ["2", "10", "NA"], 6, "Extended intervals to take in 1 event"),
        ({"data": SMALL.assign(time=[1, 2, 3, 5, 1, None])}, ["2", "10", "NA"], 5, "1 row with no time"),
        ({"contains": "drug", "deleted": [("rash", "drug")]}, ["2", "10"], 4, "1 had no effect"),
        (
            {"attributes": pd.DataFrame({"sequence": [2, 10], "sex": ["f", "m"]}), "where": {"sex": "f"}},
            ["2"],
            2,
            "holds 1 of 3",
        ),
    ],
)
def test_the_cohort_is_what_was_asked_and_says_so(values, sequences, events, note):
    results = spec_of(**{"data": SMALL} | values).results
    assert list(results.get("cohort").sequences) == sequences
    assert results.summary.events[0] == events
    assert note in results.text


def test_results_do_not_depend_on_the_order_of_rows_or_columns():
    spec = wb.example("hawkes")
    shuffled = spec.clone(data=ward().sample(frac=1, random_state=0).iloc[:, ::-1])
    for name in spec.results.tables:
        pd.testing.assert_frame_equal(shuffled.results.table(name), spec.results.table(name), obj=name)


@pytest.mark.parametrize("method", ["adaptive", "paper"])
def test_results_do_not_depend_on_the_time_unit(method):
    table = table_of(random_workload(6, 5_000, 60, seed=0)[1])
    days, seconds = (spec_of(table.assign(time=table.time * unit), method=method) for unit in (1, 86_400))
    assert edge_set(days) == edge_set(seconds) != set()
    assert seconds.results.edges.strength.values == pytest.approx(
        days.results.edges.strength.values, abs=1e-4
    )
    assert seconds.results.edges.lag.values == pytest.approx(86_400 * days.results.edges.lag.values, rel=5e-3)


rows = st.tuples(st.sampled_from("pqrstu"), st.sampled_from([0, 1, 1, 2, 3, 3.5, 50]), st.sampled_from("ABC"))


@settings(max_examples=60)
@given(st.lists(rows, min_size=1, max_size=30), st.sampled_from(["adaptive", "paper"]), st.booleans())
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_tiny_log_gives_finite_results_or_a_message(log, method, confirm):
    spec = spec_of(pd.DataFrame(log, columns=["sequence", "time", "event"]), method=method)
    spec.confirmed = [(log[0][2], log[-1][2])] * confirm
    try:
        tables = {name: spec.results.table(name) for name in spec.results.tables}
        assert spec.results.text
        assert wb.compare(spec, spec.clone(data=spec.data.assign(sequence=spec.data.sequence + "2"))).text
    except wb.WhyboardError as error:
        assert "different times" in str(error) or "steps of" in str(error)
    else:
        for name in ("summary", "pairs", "bands"):
            assert np.isfinite(tables[name].select_dtypes("number")).all(axis=None), name
