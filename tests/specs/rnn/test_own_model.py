import copy

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.preprocessing import StandardScaler
from torch import nn

import whyboard as wb
from tests.engines.rnn.models import ARCHITECTURES, FEATURES, STEPS, UNITS, EveryStep, InPlace, Plain
from tests.engines.rnn.test_response import by_scipy
from tests.specs.rnn.frames import NAMES, by_step, frame, made, spec_for, windows_of
from whyboard.engines.common.job import Job
from whyboard.engines.rnn import activity, attribution
from whyboard.engines.rnn.layers import Recorder
from whyboard.specs.cache import cache

WINDOWS = windows_of(frame()[NAMES])


def by_autograd(model, windows=WINDOWS):
    """The first output's forecasts and gradients, and the states."""
    model = copy.deepcopy(model).eval()
    x = torch.tensor(windows, dtype=next(model.parameters()).dtype, requires_grad=True)
    y = model(x.transpose(0, 1) if model.steps_first else x)
    y = (y[0] if isinstance(y, tuple) else y).reshape(len(x), -1)[:, 0]
    return y.detach().numpy(), torch.autograd.grad(y.sum(), x)[0].numpy(), model.seen.detach().numpy()


def matrix(results):
    return results.response.pivot(index="unit", columns="feature", values="response")[NAMES].to_numpy()


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_gradients_equal_plain_autograd_and_responses_equal_scipy(name):
    model = made(ARCHITECTURES[name])
    results, (forecast, gradient, states) = spec_for(model).results, by_autograd(model)
    expected = np.abs(gradient).mean(axis=0) * frame()[NAMES].std(ddof=0).to_numpy()
    np.testing.assert_allclose(by_step(results.importance), expected, rtol=1e-4, atol=1e-9)
    np.testing.assert_allclose(results.forecasts.forecast, forecast, atol=1e-6)
    pooled = by_scipy(states.reshape(-1, states.shape[2]).T, WINDOWS.reshape(-1, FEATURES))
    np.testing.assert_allclose(matrix(results), pooled, atol=1e-12)
    assert results.text


def test_each_direction_has_its_own_final_state():
    model = made(ARCHITECTURES["bidirectional"])
    results, states = spec_for(model, states="last").results, by_autograd(model)[2]
    forward, backward = (
        by_scipy(states[:, -1, :UNITS].T, WINDOWS[:, -1]),
        by_scipy(states[:, 0, UNITS:].T, WINDOWS[:, 0]),
    )
    np.testing.assert_allclose(matrix(results), np.vstack([forward, backward]), atol=1e-12)
    assert results.units.direction.tolist() == ["forward"] * UNITS + ["backward"] * UNITS


def test_lower_layers_of_a_stack_are_replayed():
    model = made(lambda: Plain(nn.LSTM, num_layers=2))
    results = spec_for(model).results
    assert results.get("layer_choices") == ["rnn:0", "rnn"]
    lower = Recorder(results.get("network"), "rnn:0").states(WINDOWS)
    final = model.rnn(torch.tensor(WINDOWS).float())[1][0]
    assert lower.shape == (len(WINDOWS), STEPS, UNITS)
    torch.testing.assert_close(lower[:, -1], final[0])
    with pytest.raises(wb.WhyboardError, match="no layer 'rnn:2'"):
        spec_for(model, layer="rnn:2").results.table("response")
    with pytest.raises(wb.WhyboardError, match="'head' has no state for each"):
        spec_for(model, layer="head").results.table("response")


def test_a_layer_that_is_never_called_is_named():
    model = made()
    model.spare = nn.GRU(2, 2)
    assert spec_for(model).results.get("layer_name") == "rnn"
    with pytest.raises(wb.WhyboardError, match="never calls its layer 'spare'"):
        spec_for(model, layer="spare").results.table("response")


def test_the_model_is_left_as_found_and_dropout_is_off():
    model = made(ARCHITECTURES["stacked with dropout"])
    model(torch.ones(2, STEPS, FEATURES)).sum().backward()
    model.head.eval()
    before = [(each.clone(), each.grad.clone()) for each in model.parameters()]
    generator, first = torch.get_rng_state(), spec_for(model, layer="rnn:0").results.features
    cache.clear()
    with torch.no_grad():
        pd.testing.assert_frame_equal(spec_for(model, layer="rnn:0").results.features, first)
    assert (model.training, model.head.training, model.rnn.dropout) == (True, False, 0.5)
    assert not model.rnn._forward_hooks and "forward" not in vars(model.rnn)
    for each, (weights, gradient) in zip(model.parameters(), before):
        assert each.requires_grad and each.equal(weights) and each.grad.equal(gradient)
    assert torch.get_rng_state().equal(generator)


def test_training_further_changes_results_only_when_assigned_again():
    model = made()
    spec, expected = spec_for(model), by_autograd(model)[0]
    model.head[0].bias.data += 1
    cache.clear()
    np.testing.assert_allclose(spec.results.forecasts.forecast, expected, atol=1e-6)
    spec.model = model
    np.testing.assert_allclose(spec.results.forecasts.forecast, expected + 1, atol=1e-6)


def test_a_wrong_batch_first_is_refused():
    with pytest.raises(wb.WhyboardError, match="changes with the other windows in its batch"):
        spec_for(made(lambda: Plain(batch_first=False))).results.table("importance")


def test_the_wrong_number_of_features_is_explained():
    with pytest.raises(wb.WhyboardError, match=r"5 steps and 2 features.*The features are 'a', 'b'"):
        spec_for(made(), features=["a", "b"]).results.table("importance")


def test_one_output_for_each_step():
    model = made(lambda: EveryStep(outputs=2))
    results = spec_for(model, output=[2, 1]).results
    outputs = model(torch.tensor(WINDOWS).float()).detach()
    np.testing.assert_allclose(results.forecasts.forecast, outputs[:, 2, 1], atol=1e-6)
    assert (by_step(results.importance)[3:] == 0).all() and (by_step(results.importance)[:3] > 0).all()
    np.testing.assert_allclose(
        spec_for(model, output=1).results.forecasts.forecast, outputs[:, -1, 1], atol=1e-6
    )
    assert "number [4, 0] is explained" in spec_for(model).results.text
    with pytest.raises(wb.WhyboardError, match="5 x 2 values"):
        spec_for(model, output=2).results.table("importance")


@pytest.mark.parametrize("baseline", ["mean", "zero"])
def test_integrated_gradients_add_up(baseline):
    model = made(ARCHITECTURES["lstm with dense layers"])
    results = spec_for(model, attribution="integrated", baseline=baseline, case=7).results
    start = np.broadcast_to(frame()[NAMES].mean() * (baseline == "mean"), (STEPS, FEATURES))
    here, there = by_autograd(model, np.stack([WINDOWS[7], start]))[0]
    assert results.case.attribution.sum() == pytest.approx(here - there, rel=0.01)
    assert results.completeness.gap[0] == pytest.approx(
        results.case.attribution.sum() - (here - there), abs=1e-6
    )
    np.testing.assert_array_equal(by_step(results.case, "value"), WINDOWS[7])


def test_gradient_x_input_keeps_its_sign_and_sizes_are_taken_before_the_mean():
    model = made()
    table, product = (
        spec_for(model, attribution="gradient_x_input").results.importance,
        by_autograd(model)[1] * WINDOWS,
    )
    np.testing.assert_allclose(by_step(table, "signed"), product.mean(axis=0), atol=1e-7)
    np.testing.assert_allclose(by_step(table), np.abs(product).mean(axis=0), atol=1e-7)


def test_with_a_scaler_importance_does_not_depend_on_units():
    tables = [frame(), frame().assign(c=lambda table: 1000 * table.c + 5)]
    scalers = [StandardScaler().fit(table[NAMES]) for table in tables]
    first, second = (spec_for(made(), table, scaler=each).results for table, each in zip(tables, scalers))
    pd.testing.assert_frame_equal(first.importance, second.importance, rtol=1e-4)
    expected = by_autograd(made(), windows_of(scalers[0].transform(tables[0][NAMES])))[0]
    np.testing.assert_allclose(first.forecasts.forecast, expected, atol=1e-6)
    with pytest.raises(wb.WhyboardError, match="`scaler` fails"):
        spec_for(made(), scaler=scalers[0], features=sorted(NAMES)).results.table("importance")


def test_an_unused_twin_has_a_response_but_no_importance_and_shuffling_it_moves_nothing():
    model = made()
    model.rnn.weight_ih_l0.data[:, NAMES.index("b")] = 0
    results = spec_for(model, frame().assign(b=lambda table: table.c)).results
    twin, used = (results.features.set_index("feature").loc[name] for name in "bc")
    assert (twin.importance, twin.response) == (0, used.response) and used.response > 0.5
    assert used.untrained_response > 0.3 and used.untrained_response != used.response
    change = results.shuffle.set_index("shuffled").change
    assert change["b"] < 1e-6 < 0.01 < change["c"]


def test_every_window_is_analysed_with_or_without_a_target():
    summary = spec_for(made(), horizon=10).results.summary.iloc[0]
    truth, forecast = frame().a.to_numpy()[STEPS - 1 :], by_autograd(made())[0]
    assert (summary.windows, summary.scored) == (len(WINDOWS), len(WINDOWS) - 10)
    assert summary.rmse == pytest.approx(np.sqrt(np.mean((forecast[:-10] - truth[10:]) ** 2)), rel=1e-5)
    assert summary.persistence_rmse == pytest.approx(np.sqrt(np.mean((truth[:-10] - truth[10:]) ** 2)))
    results = spec_for(made(), target=None).results
    assert results.summary.windows[0] == len(WINDOWS) and "RMSE" not in results.text


def test_thinned_windows_give_nearly_the_same_untrained_response(monkeypatch):
    table = frame(1500)
    table[NAMES] = table[NAMES].ewm(alpha=0.2).mean()
    whole = spec_for(made(), table, window=24).results.get("untrained")
    cache.clear()
    monkeypatch.setattr(activity, "THINNED_WINDOWS", 100)
    thinned = spec_for(made(), table, window=24).results.get("untrained")
    assert 0 < np.abs(thinned - whole).max() < 0.003


@pytest.mark.parametrize(
    ("name", "method"), [("gradient", "Saliency"), ("gradient_x_input", "InputXGradient")]
)
def test_attributions_equal_captums(name, method):
    import captum.attr

    model, windows = made(), torch.tensor(WINDOWS).float().requires_grad_()
    expected = getattr(captum.attr, method)(model).attribute(windows).detach().numpy()[7]
    spread = frame()[NAMES].std(ddof=0).to_numpy() if name == "gradient" else 1
    found = spec_for(made(), attribution=name, case=7).results.case
    np.testing.assert_allclose(by_step(found, "attribution"), expected * spread, rtol=1e-4, atol=1e-8)


@pytest.mark.parametrize("limit", ["HELD_BYTES", "MOST_BYTES"])
def test_a_wide_layer_is_measured_in_parts(monkeypatch, limit):
    whole = matrix(spec_for(made(InPlace)).results)
    cache.clear()
    monkeypatch.setattr(activity, limit, 5000)
    np.testing.assert_array_equal(matrix(spec_for(made(InPlace)).results), whole)


def test_an_unusable_temporary_folder_is_named(monkeypatch, tmp_path):
    cache.clear()
    monkeypatch.setattr(activity, "HELD_BYTES", 5000)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    with pytest.raises(wb.WhyboardError, match="TMPDIR"):
        spec_for(made()).results.table("response")


@pytest.mark.parametrize("candidates", [1, 45])
def test_the_kept_gradients_are_right_even_if_the_pilot_misses(monkeypatch, candidates):
    monkeypatch.setattr(attribution, "CANDIDATES", candidates)
    found = attribution.measure_importance(spec_for(made()).results.get("attributor"), Job())
    expected = np.abs(by_autograd(made())[1]) * frame()[NAMES].std(ddof=0).to_numpy()
    np.testing.assert_allclose(found.kept, expected[:, :, found.top].T, atol=1e-6)


def test_a_device_that_is_not_there_is_explained():
    with pytest.raises(wb.WhyboardError, match="'cuda:99' cannot be used"):
        spec_for(made(), device="cuda:99").results.table("importance")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("name", ["stacked with dropout", "bidirectional", "gru cell", "packed"])
def test_a_gpu_gives_the_results_of_the_cpu(name):
    model = made(ARCHITECTURES[name])
    here, there = (
        spec_for(model, device=device, attribution="integrated").results for device in ("cpu", "cuda")
    )
    for table in ("importance", "response", "case"):
        pd.testing.assert_frame_equal(
            there.table(table), here.table(table), atol=0.02 * (table == "response") + 1e-3
        )
    assert next(model.parameters()).is_cpu and there.text
    assert np.isfinite(spec_for(None, frame(200), device="cuda").results.summary.rmse[0])
