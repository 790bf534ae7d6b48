"""The model to explain: the user's, or one trained here. torch loads only when a stage runs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whyboard import registry
from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.engines.common.job import Job
from whyboard.engines.rnn.scaling import Scaler, moments
from whyboard.engines.rnn.windows import Windows
from whyboard.specs.rnn.cases import Cases
from whyboard.specs.rnn.inputs import scale
from whyboard.specs.rnn.series import Series
from whyboard.specs.rnn.timeline import Timeline, pipeline

DEFAULTS: dict[str, Any] = {"window": 24, "horizon": 1, "cell": "gru", "units": 32, "layers": 1, "dense": ()}
ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Prepared:
    """A model with its inputs, as it gets them."""

    windows: Windows
    mean: np.ndarray  # of each feature
    spread: np.ndarray
    scored: np.ndarray  # the cases that test the model


@pipeline.stage
def given(model: Any, trust: bool, job: Job) -> Any:
    registry.analysis("rnn").check_installed()
    if model is None:
        return None
    job.progress("Loading the model")
    from whyboard.specs.sources.forecasters import read_model

    return read_model(model, trust)


@pipeline.stage
def stored_features(given: Any) -> tuple[str, ...] | None:
    return given.training.features if given and given.training else None


@pipeline.stage
def lengths(given: Any, window: int, horizon: int) -> tuple[int, int]:
    """A model that was saved here brings its own."""
    if not (given and given.training):
        return window, horizon
    _check_description({"window": window, "horizon": horizon}, given.training)
    return given.training.window, given.training.horizon


def _check_description(described: dict[str, Any], found: Any) -> None:
    for name, value in described.items():
        if value not in (DEFAULTS[name], getattr(found, name)):
            raise WhyboardError(f"`{name}` is {value!r}, but the model's file has {getattr(found, name)!r}.")


@pipeline.stage
def fitted(
    given: Any,
    series: Series,
    timeline: Timeline,
    windowed: Cases,
    cell: str,
    units: int,
    layers: int,
    dense: tuple[int, ...],
    seed: int,
    device: str,
    job: Job,
) -> Any:
    job.progress("Loading torch")
    from whyboard.engines.rnn.forecaster import Architecture, Forecaster
    from whyboard.engines.rnn.network import find_device
    from whyboard.engines.rnn.training import split_by_time, train
    from whyboard.specs.sources.forecasters import Loaded, Training

    described: dict[str, Any] = {"cell": cell, "units": units, "layers": layers, "dense": tuple(dense)}
    if given:
        if isinstance(given.module, Forecaster):
            _check_description(described, given.module.architecture)
        if given.training and series.target_name not in ("", given.training.target):
            raise WhyboardError(
                f"The model forecasts {given.training.target!r}, but `target` is {series.target_name!r}."
            )
        return given
    ends = windowed.ends
    split = split_by_time(timeline.ticks[ends], windowed.truth, windowed.horizon)
    mean, spread = moments(series.values[: ends[split.training[-1]] + 1])
    scaler = Scaler(mean, np.where(spread > 0, spread, 1))
    windows = Windows(_inputs(windowed, scaler, series.names, np.float32), ends, windowed.steps)
    architecture = Architecture(len(series.features), **described)
    module, errors = train(
        architecture, windows, windowed.truth, split, series.own_feature, seed, find_device(device), job
    )
    # The network never saw a constant feature vary, so it must not react when that does.
    module.get_parameter("rnn.weight_ih_l0")[:, spread == 0] = 0
    training = Training(
        tuple(series.names),
        series.target_name,
        windowed.steps,
        windowed.horizon,
        tuple(scaler.mean.tolist()),
        tuple(scaler.scale.tolist()),
        tuple((spread / scaler.scale).tolist()),
        (float(timeline.seconds[0]), float(timeline.seconds[ends[split.test[0]] - 1])),
        tuple(errors.tolist()),
    )
    return Loaded(module, training)


def _inputs(cases: Cases, scaler: Any, names: list[str], dtype: Any) -> np.ndarray:
    """Missing cells lie in no window. They pass the scaler as their feature's mean, and are then NaN again."""
    if scaler is None:
        return np.ascontiguousarray(cases.values, dtype)
    inputs, mean = np.empty(cases.values.shape, dtype), moments(cases.values)[0]
    for first in range(0, len(inputs), ROWS_AT_ONCE):
        part = cases.values[first : first + ROWS_AT_ONCE]
        missing = np.isnan(part)
        scaled = scale(scaler, np.where(missing, mean, part), names)
        if (broken := (~np.isfinite(scaled) & ~missing).any(axis=0)).any():
            raise WhyboardError(
                f"`scaler` gives values that are not finite for {listing(np.array(names)[broken])}."
            )
        inputs[first : first + ROWS_AT_ONCE] = np.where(missing, np.nan, scaled)
    return inputs


@pipeline.stage
def prepared(fitted: Any, series: Series, timeline: Timeline, windowed: Cases, scaler: Any) -> Prepared:
    scored = np.isfinite(windowed.truth)
    if training := fitted.training:
        if scaler is not None:
            raise WhyboardError(
                "The built-in model has its own scaler. Leave `scaler` out, or give your `model`."
            )
        scaler, times = (
            Scaler(np.array(training.mean), np.array(training.scale)),
            timeline.seconds[windowed.ends],
        )
        scored &= (times < training.seen[0]) | (times > training.seen[1])
    double = any(weights.element_size() == 8 for weights in fitted.module.parameters())
    inputs = _inputs(windowed, scaler, series.names, np.float64 if double else np.float32)
    if training:
        mean, spread = np.zeros(len(training.mean)), np.array(training.spread)
    else:
        mean, spread = moments(
            np.where(np.isnan(series.values), np.nan, inputs) if windowed.filled else inputs
        )
    return Prepared(Windows(inputs, windowed.ends, windowed.steps), mean, spread, scored)


@pipeline.stage
def connected(fitted: Any, prepared: Prepared, series: Series, device: str) -> Any:
    from whyboard.engines.rnn.network import connect, find_device

    place = find_device(device)
    try:
        return connect(fitted.module, prepared.windows, place)
    except WhyboardError as error:
        raise WhyboardError(f"{error} The features are {listing(series.names)}.") from None


@pipeline.stage
def network(connected: Any, prepared: Prepared, output: Any) -> Any:
    return connected.picking(output, prepared.windows.steps)


@pipeline.stage
def layer_choices(connected: Any, prepared: Prepared) -> list[str]:
    from whyboard.engines.rnn.layers import usable_layers

    windows = prepared.windows
    return usable_layers(connected.picking(None, windows.steps), windows.take([0]).array())


@pipeline.stage
def layer_name(fitted: Any, layer_choices: list[str], layer: str | None) -> str:
    """By default the last one, which is nearest to the forecast."""
    if layer is not None:
        path, colon, depth = layer.partition(":")
        return fitted.layer_names.get(path, path) + colon + depth
    if not layer_choices:
        raise WhyboardError(
            "The model has no RNN, LSTM or GRU layer or cell with a state for each step. "
            "Name the module whose output to study in `layer`."
        )
    return layer_choices[-1]
