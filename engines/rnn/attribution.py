"""What the forecast depends on.

    gradient          |dy / dx[step, feature]| times the feature's standard deviation
    gradient x input  dy / dx times x, signed, with x as the model gets it
    integrated        the gradient summed along the line from a baseline, times the way gone

All gradients together are as large as all windows, so they are streamed, and only a few features' are kept.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Job
from whyboard.engines.rnn.network import Network
from whyboard.engines.rnn.windows import Windows, evenly

KEPT = 30
# A pilot on a few windows names the candidates for the top, which nearly always saves a second pass.
CANDIDATES, PILOT = 45, 256
PATH_STEPS = (64, 256, 1024)
CLOSE_ENOUGH = 1e-4


@dataclass(frozen=True)
class Attributor:
    network: Network
    windows: Windows
    spread: np.ndarray  # each feature's standard deviation, as the model gets it
    signed: bool = False  # gradient x input

    def of(self, batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The forecasts, and windows x steps x features of attributions."""
        inputs = self.network.tensor(batch).requires_grad_()
        try:
            with torch.enable_grad():
                forecasts = self.network(inputs)
                # Windows do not affect each other, so the gradient of the sum holds each one's own.
                (found,) = torch.autograd.grad(forecasts.sum(), inputs)
        except RuntimeError as error:
            raise WhyboardError(f"The model gives no gradient for its input: {error}") from error
        found = found.to("cpu", torch.promote_types(found.dtype, torch.float32))
        # A model that only adds its inputs up has a gradient whose cells share their memory.
        values = found.contiguous().numpy()
        if self.signed:
            values *= batch
        else:
            np.abs(values, out=values)
            values *= self.spread.astype(values.dtype)
        return forecasts.detach().cpu().double().numpy(), values

    def stream(self, job: Job, label: str) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        for cases, batch in self.windows.batches():
            job.progress(label, cases.start / len(self.windows))
            yield cases, *self.of(batch)


@dataclass(frozen=True)
class Importance:
    forecast: np.ndarray
    mean: np.ndarray  # steps x features: the mean size
    signed_mean: np.ndarray
    top: np.ndarray  # features, most important first
    kept: np.ndarray  # those features x steps x windows


def measure_importance(attributor: Attributor, job: Job) -> Importance:
    windows = attributor.windows
    candidates = np.arange(windows.inputs.shape[1])
    if len(candidates) > CANDIDATES:
        few = windows.take(evenly(len(windows), PILOT))
        pilot = sum(np.abs(attributor.of(batch)[1]).sum(axis=(0, 1)) for _, batch in few.batches())
        candidates = ranking(np.asarray(pilot))[:CANDIDATES]
    forecast, mean, signed_mean, kept = _gather(attributor, candidates, job)
    if not (np.isfinite(forecast).all() and np.isfinite(mean).all()):
        raise WhyboardError(
            "Some forecasts or gradients are not finite. Check `scaler`, and look for extreme values."
        )
    top = ranking(mean.sum(axis=0))[:KEPT]
    if np.isin(top, candidates).all():
        kept = kept[[candidates.tolist().index(feature) for feature in top]]
    else:
        kept = _gather(attributor, top, job)[3]
    return Importance(forecast, mean, signed_mean, top, kept)


def ranking(scores: np.ndarray) -> np.ndarray:
    """Highest first, and NaN last."""
    return np.argsort(-scores, kind="stable")


def _gather(attributor: Attributor, features: np.ndarray, job: Job) -> tuple[np.ndarray, ...]:
    windows = attributor.windows
    forecast, (size, total) = np.empty(len(windows)), np.zeros((2, windows.steps, windows.inputs.shape[1]))
    kept = np.empty((len(features), windows.steps, len(windows)), np.float32)
    for cases, forecast[cases], values in attributor.stream(job, "Taking gradients"):
        kept[:, :, cases] = values[:, :, features].T
        signed = values.sum(axis=0)
        total += signed
        size += np.abs(values).sum(axis=0) if attributor.signed else signed
    return forecast, size / len(windows), total / len(windows), kept


def cluster_means(labels: np.ndarray) -> np.ndarray:
    """Features x clusters: multiplying by it averages within each cluster. A label of -1 is in none."""
    members = labels[:, None] == np.arange(max(labels.max() + 1, 1))
    return (members / np.maximum(members.sum(axis=0), 1)).astype(np.float32)


def cluster_profiles(attributor: Attributor, labels: np.ndarray, job: Job) -> np.ndarray:
    """Windows x (steps x clusters): the mean size of the attributions in each cluster of features."""
    means = cluster_means(labels)
    parts = [np.abs(values) @ means for _, _, values in attributor.stream(job, "Summing up each case")]
    return np.concatenate(parts, dtype=np.float32).reshape(len(attributor.windows), -1)


@dataclass(frozen=True)
class Integrated:
    values: np.ndarray  # steps x features
    forecast: float
    baseline_forecast: float

    @property
    def gap(self) -> float:
        """By how much the attributions miss the change in the forecast."""
        return float(self.values.sum()) - (self.forecast - self.baseline_forecast)


def integrate(network: Network, window: np.ndarray, baseline: np.ndarray) -> Integrated:
    """Integrated gradients (Sundararajan, Taly and Yan 2017), on finer paths until the gap is small."""
    from captum.attr import IntegratedGradients  # It loads matplotlib, which takes half a second.

    ends = np.stack([window, np.broadcast_to(baseline, window.shape)])
    (here, there), forecasts = network.tensor(ends)[:, None], network.forecast(ends)
    for steps in PATH_STEPS:
        with torch.enable_grad():
            values = IntegratedGradients(network).attribute(
                here, there, n_steps=steps, internal_batch_size=128
            )
        found = Integrated(values[0].detach().cpu().double().numpy(), *forecasts.tolist())
        if abs(found.gap) <= CLOSE_ENOUGH * np.abs(found.values).sum():
            break
    return found
