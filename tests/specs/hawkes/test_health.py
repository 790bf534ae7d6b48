import numpy as np
import pandas as pd
import pytest

import whyboard as wb
from tests.specs.hawkes.helpers import spec_of, table_of
from whyboard.engines.hawkes.simulate import Process, random_workload, simulate

BOUNDS = {"start": "start", "end": "end"}


@pytest.mark.parametrize("dates_only", [False, True])
def test_the_rescaling_check_passes_where_the_model_is_right(dates_only):
    table = table_of(random_workload(8, 20_000, 300, seed=0)[1])
    if dates_only:  # Fine against the lags, but a grid all the same.
        table[["time", "end"]] = np.floor(table[["time", "end"]] * 10)
    results = spec_of(table, **BOUNDS).results
    assert not results.checks.misfit.any()
    assert results.checks.ks_distance.max() < 0.05
    assert "timing" not in results.text


def test_the_rescaling_check_fails_on_a_schedule_which_no_excitation_can_describe():
    rng = np.random.default_rng(0)
    doses = np.cumsum(rng.gamma(20, 0.4, (100, 12)), axis=1)
    times = np.hstack([doses, rng.uniform(0, doses[:, -1:], (100, 12))])
    events = np.tile(np.repeat(["dose", "cough"], 12), 100)
    results = spec_of(
        pd.DataFrame({"sequence": np.repeat(range(100), 24), "time": times.ravel(), "event": events})
    ).results
    assert results.checks.set_index("event").misfit.to_dict() == {"dose": True, "cough": False}
    assert "timing of 1 of 2 event types wrong" in results.text


def test_the_rescaling_check_fails_once_a_true_self_loop_is_deleted():
    process = Process(np.array([0.05]), np.array([[0.6]]), np.array([[0.3]]))
    spec = spec_of(
        table_of(simulate(process, np.full(200, 200.0), np.random.default_rng(0))), window=10, **BOUNDS
    )
    assert not spec.results.checks.misfit[0]
    assert spec.clone(deleted=[("0", "0")]).results.checks.misfit[0]


def test_held_out_likelihood_falls_without_a_true_edge_and_with_many_false_ones():
    spec = wb.example("hawkes").clone(where={"age": {"max": 50}})
    types = spec.results.get("cohort").types
    changes = [
        {},
        {"deleted": [("Fever", "Paracetamol")]},
        {"confirmed": [(a, b) for a in types for b in types]},
    ]
    first, without, everything = (spec.clone(**change).results.diagnostics.iloc[0] for change in changes)
    assert without.per_event < first.per_event < everything.per_event
    assert first.held_out > max(without.held_out, everything.held_out)
    assert first.bic < min(without.bic, everything.bic)
    assert first.lower_quartile < first.per_event < first.upper_quartile


def test_an_explosive_process_is_warned_of():
    process = Process(np.array([0.3]), np.array([[1.4]]), np.array([[1.0]]))
    results = spec_of(
        table_of(simulate(process, np.full(200, 10.0), np.random.default_rng(0))), window=6, **BOUNDS
    ).results
    assert results.diagnostics.spectral_radius[0] == pytest.approx(1.4, abs=0.3)
    assert "explosive" in results.text
    assert "explosive" not in wb.example("hawkes").results.text
