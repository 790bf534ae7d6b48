"""Train the built-in forecaster: split by time, predict the change, stop early.

The skip term is the least-squares slope of the target on its own last value. For a persistent series that is
nearly 1, and the network learns the change; for one without memory it is nearly 0, and leaves nothing to undo.
"""

import copy
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.optim.adamw import adamw

from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Job
from whyboard.engines.rnn.forecaster import Architecture, Forecaster
from whyboard.engines.rnn.network import Network, initialise
from whyboard.engines.rnn.windows import Windows, evenly

TRAINING, VALIDATION = 0.7, 0.1
FEWEST_WINDOWS = 50
BATCH, STEPS_PER_ROUND, PATIENCE = 128, 40, 4
# The error often stays flat at first, until the network finds a long lag.
FEWEST_ROUNDS, MOST_ROUNDS = 8, 50
ADAMW: dict[str, Any] = {"lr": 8e-3, "weight_decay": 0.05, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8}
ADAMW |= {"amsgrad": False, "maximize": False, "fused": True}
# A group lasso on each feature's input weights, so that few of hundreds of correlated series are used.
SPARSITY = 0.01
# The weights that are kept are a running mean, which is steadier than any one step's.
AVERAGING = 0.05
# Training goes on while each few rounds gain this share of the validation error.
WORTHWHILE = 0.02
MOST_VALIDATED = 2_000
# Steps x units x layers. A batch keeps about 4 kB for each, to take gradients by.
MOST_STATES = 500_000


@dataclass(frozen=True)
class Split:
    """Window numbers. No target of one part lies after the first forecast of the next is made."""

    training: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def split_by_time(ticks: np.ndarray, truth: np.ndarray, horizon: int) -> Split:
    """`ticks` is the time of each window's newest step."""
    known = np.flatnonzero(np.isfinite(truth))
    if len(known) >= FEWEST_WINDOWS:
        first, second = (round(len(known) * share) for share in (TRAINING, TRAINING + VALIDATION))
        training, validation, test = np.split(known, [first, second])
        training = training[ticks[training] + horizon <= ticks[validation[0]]]
        validation = validation[ticks[validation] + horizon <= ticks[test[0]]]
        if len(training) and len(validation):
            return Split(training, validation, test)
    raise WhyboardError(
        f"Only {len(known):,} windows have a known target, too few to train on: it takes "
        f"{max(FEWEST_WINDOWS, 10 * horizon):,}. Give more data, or a shorter `window` or `horizon`."
    )


def train(
    architecture: Architecture,
    windows: Windows,
    truth: np.ndarray,
    split: Split,
    own_feature: int | None,
    seed: int,
    device: torch.device,
    job: Job,
) -> tuple[Forecaster, np.ndarray]:
    """The best model, and the validation RMSE after each round. `own_feature` holds the target's past."""
    if (states := windows.steps * architecture.units * architecture.layers) > MOST_STATES:
        raise WhyboardError(
            f"`window` x `units` x `layers` is {states:,}, and the limit for training is {MOST_STATES:,}. "
            "Lower one of them."
        )
    model = Forecaster(architecture)
    initialise(model, seed)
    if architecture.cell != "rnn":
        # The second gate keeps the state. With memories from short to long, far lags have a gradient at the start.
        units = architecture.units
        model.get_parameter("rnn.bias_hh_l0").data[units : 2 * units] += torch.linspace(-1, 3, units)
    _fit_skip(model, windows.take(split.training), truth[split.training], own_feature)
    average = copy.deepcopy(model).to(device).requires_grad_(False)
    model.to(device)
    judge = Network(average, device, torch.float32, (0, 1, 2), output=(0,))
    validation = split.validation[evenly(len(split.validation), MOST_VALIDATED)]
    optimiser = _Optimiser(model)
    rng = np.random.default_rng(seed)
    errors: list[float] = []
    best, waited, mark = copy.deepcopy(average), 0, math.inf
    most = np.clip(len(split.training) // 10, FEWEST_ROUNDS, MOST_ROUNDS)
    while len(errors) < (most if waited < PATIENCE else FEWEST_ROUNDS):
        so_far = f", validation error {min(errors):.3g}" if errors else ""
        job.progress(f"Training: round {len(errors) + 1}{so_far}", 1 - 0.85 ** len(errors))
        for _ in range(STEPS_PER_ROUND):
            job.check()
            cases = rng.choice(split.training, BATCH)
            optimiser.step(judge.tensor(windows.take(cases).array()), judge.tensor(truth[cases]))
            for mean, weights in zip(average.parameters(), model.parameters()):
                mean.lerp_(weights.detach(), AVERAGING)
        error = math.sqrt(np.mean((judge.forecasts(windows.take(validation), job) - truth[validation]) ** 2))
        if not math.isfinite(error):
            raise WhyboardError(
                "Training gave forecasts that are not finite. Look for extreme values in the data."
            )
        waited, mark = (0, error) if error < mark * (1 - WORTHWHILE) else (waited + 1, mark)
        best = copy.deepcopy(average) if error < min(errors, default=math.inf) else best
        errors.append(error)
    return best.cpu().eval(), np.array(errors)


def _fit_skip(model: Forecaster, windows: Windows, truth: np.ndarray, own_feature: int | None) -> None:
    last = np.zeros(len(truth)) if own_feature is None else windows.inputs[windows.ends, own_feature]
    (slope, shift), *_ = np.linalg.lstsq(np.c_[last, np.ones(len(truth))], truth)
    model.skip[own_feature or 0] = float(slope)
    model.shift.fill_(shift)
    model.scale.fill_(float(np.std(truth - slope * last)) or 1e-6)


class _Optimiser:
    """AdamW as a function: making torch's class imports its compiler, which takes as long as a small training."""

    def __init__(self, model: Forecaster) -> None:
        self.model = model
        self.weights: list[torch.Tensor] = list(model.parameters())
        self.means, self.squares = ([torch.zeros_like(each) for each in self.weights] for _ in range(2))
        self.counts = [each.new_zeros(()) for each in self.weights]

    def step(self, inputs: torch.Tensor, truth: torch.Tensor) -> None:
        with torch.enable_grad():
            error = ((self.model(inputs)[:, 0] - truth) / self.model.scale).square().mean()
            penalty = self.model.get_parameter("rnn.weight_ih_l0").norm(dim=0).sum()
            gradients = list(torch.autograd.grad(error + SPARSITY * penalty, self.weights))
        with torch.no_grad():
            length = torch.stack([each.norm() for each in gradients]).norm().clamp(min=1)
            clipped = [each / length for each in gradients]
            adamw(self.weights, clipped, self.means, self.squares, [], self.counts, **ADAMW)
