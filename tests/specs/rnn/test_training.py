import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import whyboard as wb
from tests.shared import ROOT, data_file
from tests.specs.rnn.frames import frame
from whyboard.engines.common.job import Cancelled, Job
from whyboard.engines.rnn.training import split_by_time
from whyboard.specs.rnn import example
from whyboard.specs.rnn.findings import headline

FIXTURE = ROOT / "tests" / "fixtures" / "rnn.toml"


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in (1, 2))])
def test_planted_inputs_and_lags_rank_first(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(2000, 20))).add_prefix("x")
    table = table.assign(
        y=table.x3.shift(1) + 0.7 * table.x7.shift(6) + rng.normal(0, 0.1, 2000), t=range(2000)
    )
    results = wb.RNNSpec(data=table, time="t", target="y", window=8, seed=seed).results
    top = results.importance.nlargest(2, "importance")
    assert list(zip(top.feature, top.lag)) == [("x3", 0), ("x7", 5)]
    assert top.importance.tolist() == pytest.approx([1, 0.7], abs=0.15)
    assert results.summary.skip_share[0] < 0.05


def test_the_examples_upwind_direction_and_delay_are_found():
    results = wb.example("rnn").results
    top = results.features.iloc[0]
    assert (top.feature, top.lag + 1) == (f"PM2.5@30-100 km {example.UPWIND}", example.DELAY)
    assert top.feature in results.get("headline")
    assert results.summary.rmse[0] < 0.5 * results.summary.persistence_rmse[0]
    change = results.shuffle.set_index("chosen").change
    assert change["importance"] > 2 * change["response"]
    assert 0.05 < results.summary.skip_share[0] < 0.3


@pytest.mark.full
@pytest.mark.parametrize(("seed", "upwind", "delay"), [(1, "S", 2), (2, "E", 6)])
def test_other_directions_and_delays_are_found(seed, upwind, delay):
    data, sites = example.network(seed, upwind, delay)
    top = wb.example("rnn").clone(data=data, sites=sites).results.importance
    top = top[top.feature != "PM2.5@Centre"].nlargest(1, "importance").iloc[0]
    assert (top.feature, top.lag + 1) == (f"PM2.5@30-100 km {upwind}", delay)


@pytest.mark.parametrize(("own", "other", "first"), [(3, 4, True), (1, 5, False)])
def test_the_headline_puts_the_targets_own_past_first_where_it_leads(own, other, first):
    results = wb.load(FIXTURE).results
    stages = [results.get(name) for name in ("series", "timeline", "windowed", "summary")]
    gradients, skip = SimpleNamespace(mean=np.array([[2.0 + own, other]])), np.array([[2.0, 0]])
    assert ("after its own last value" in headline(*stages, ["rain"], gradients, skip)) == first


def test_no_target_reaches_into_a_later_part():
    split = split_by_time(np.arange(1000), np.ones(1000), 6)
    assert split.training[-1] + 6 == split.validation[0] == 700
    assert split.validation[-1] + 6 == split.test[0] == 800


def test_the_test_period_affects_neither_the_scaler_nor_the_model():
    spec, table = wb.load(FIXTURE), pd.read_csv(FIXTURE.with_suffix(".csv"))
    changed = table.copy()
    changed.loc[205:, ["rain", "flow"]] += 50
    first, second = spec.results, spec.clone(data=changed).results
    training = second.get("fitted").training
    assert training == first.get("fitted").training
    rows = table[list(training.features)][: round(0.7 * 234) + 5]
    np.testing.assert_allclose([training.mean, training.scale], [rows.mean(), rows.std(ddof=0)])
    test = first.forecasts.query("scored")
    assert first.summary.rmse[0] == pytest.approx(np.sqrt(((test.forecast - test.truth) ** 2).mean()))
    assert test.case.min() == round(0.8 * 234)


def test_the_order_of_rows_and_columns_changes_nothing():
    spec, table = wb.load(FIXTURE), pd.read_csv(FIXTURE.with_suffix(".csv"))
    mixed = spec.clone(data=table.sample(frac=1, random_state=0).iloc[:, ::-1]).results
    for name in ("features", "summary", "shuffle"):
        pd.testing.assert_frame_equal(mixed.table(name), spec.results.table(name))


def test_a_trained_model_is_saved_and_loaded_with_its_scaler(tmp_path):
    spec = wb.load(FIXTURE).recall("LSTM, two hours ahead")
    spec.save_model(tmp_path / "flow.safetensors")
    loaded = wb.RNNSpec(data=spec.data, time="time", target="flow", model=tmp_path / "flow.safetensors")
    for name in ("importance", "summary", "forecasts"):
        pd.testing.assert_frame_equal(loaded.results.table(name), spec.results.table(name))
    for change, message in [
        ({"horizon": 5}, "the model's file has 2"),
        ({"target": "rain"}, "forecasts 'flow'"),
    ]:
        with pytest.raises(wb.WhyboardError, match=message):
            loaded.clone(**change).results.table("summary")


def test_a_saved_model_runs_on_a_period_that_lacks_a_category(tmp_path):
    table = frame(90).assign(sky=["dull", "clear"] * 30 + ["dull"] * 30)
    spec = wb.RNNSpec(data=table, time="time", target="a", window=2, units=2)
    spec.save_model(tmp_path / "net.safetensors")
    later = spec.clone(data=table[60:], model=tmp_path / "net.safetensors").results
    np.testing.assert_allclose(later.forecasts.forecast, spec.results.forecasts.forecast[60:], atol=1e-6)
    assert "'sky=clear', which no row has" in later.text


def test_the_findings_load_no_library_that_only_views_need():
    script = f"""
import sys
import whyboard as wb
wb.load({str(FIXTURE)!r}).results.text
assert not (loaded := {{"captum", "sklearn", "openTSNE", "matplotlib", "torch._dynamo"}} & set(sys.modules)), loaded
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_training_reports_progress_and_stops_when_cancelled():
    heard = []

    def listen(message, _):
        heard.append(message)
        if message.startswith("Training: round 2, validation error"):
            job.cancel()

    job = Job(listen)
    with pytest.raises(Cancelled):
        wb.load(FIXTURE).clone(seed=99).results.get("fitted", job)
    assert heard[-1].startswith("Training: round 2")


def test_clustering_and_attribution_do_not_train_again():
    spec = wb.load(FIXTURE)
    changed = spec.clone(clustering="spectral", unit_clusters=2, attribution="integrated", case=3).results
    assert [changed.key(s) == spec.results.key(s) for s in ("fitted", "activity")] == [True] * 2


def test_two_models_are_compared():
    spec = wb.load(FIXTURE)
    compared = wb.compare(spec, spec.recall("LSTM, two hours ahead"))
    table = compared.features.set_index("feature")
    assert table[["first", "second"]].sum().tolist() == pytest.approx([1, 1])
    assert np.isnan(table.loc["temperature", "second"])
    assert "Both rely most on rain" in compared.text and "LSTM of 8 units" in compared.text


def test_specs_work_without_torch_and_results_say_how_to_install_it(tmp_path):
    script = f"""
import sys
sys.modules.update(torch=None, captum=None, safetensors=None)
import whyboard as wb
spec = wb.load({str(FIXTURE)!r}).clone(model="net.pt", device="cuda")
spec.save("copy.toml")
for results in (wb.load("copy.toml").results, wb.example("rnn").results):
    for name in ["text", *results.tables]:
        try:
            getattr(results, name)
            sys.exit(name)
        except wb.WhyboardError as error:
            assert 'pip install ".[rnn]"' in str(error), error
"""
    (tmp_path / "net.pt").touch()
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.full
@pytest.mark.parametrize(("horizon", "rings"), [(1, False), (6, False), (1, True), (6, True)])
def test_beijing_beats_persistence_from_a_spec_file(tmp_path, horizon, rings):
    folder = data_file("rnn/beijing_multisite")
    (tmp_path / "beijing.toml").write_text(
        f"""kind = "rnn"
        data = '{folder}/PRSA_Data_*.csv.gz'
        time = ["year", "month", "day", "hour"]
        site = "station"
        target = "PM2.5"
        target_site = "Dongsi"
        horizon = {horizon}
        """
        + f"sites = '{folder}/stations.csv'" * rings
    )
    results = wb.load(tmp_path / "beijing.toml").results
    summary, totals = results.summary.iloc[0], results.importance.groupby("feature").importance.sum()
    assert summary.rmse < 0.95 * summary.persistence_rmse
    assert totals.idxmax() == "PM2.5@Dongsi"
    if rings:
        assert {"PM2.5@0-10 km W", "wd sin@10-30 km NE"} <= set(totals.index)
    else:
        assert (summary.features, summary.windows) == (156, 15_970)


def test_air_quality_works_as_published():
    results = wb.RNNSpec(**wb.RNNSpec.guess(data_file("rnn/AirQualityUCI.csv")), units=8, window=6).results
    series = results.get("series")
    assert (series.target_name, len(series.target)) == ("CO(GT)", 9357)
    assert np.nanmean(series.target) == pytest.approx(2.1527, abs=1e-4)
    assert results.summary.rmse[0] < 0.95 * results.summary.persistence_rmse[0]
    assert "Read -200 as missing" in results.text and "Left out 'NMHC(GT)'" in results.text
