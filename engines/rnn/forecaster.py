"""The built-in architecture: a recurrent layer, dense layers, and a skip term from the newest step."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch import nn

CELLS = {"gru": nn.GRU, "lstm": nn.LSTM, "rnn": nn.RNN}
ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "gelu": nn.GELU, "none": nn.Identity}


@dataclass(frozen=True)
class Architecture:
    features: int
    cell: str
    units: int
    layers: int = 1
    dense: tuple[int, ...] = ()
    outputs: int = 1
    bidirectional: bool = False
    activation: str = "relu"  # between dense layers
    nonlinearity: str = "tanh"  # of a plain RNN
    readout: str = "last"  # the output at the last step, or each direction's "final" state


class Forecaster(nn.Module):
    """forecast = shift + skip . x[newest step] + scale * dense(rnn(x))"""

    skip: torch.Tensor
    shift: torch.Tensor
    scale: torch.Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = plan = architecture
        options: dict[str, Any] = {"nonlinearity": plan.nonlinearity} if plan.cell == "rnn" else {}
        options |= {"batch_first": True, "bidirectional": plan.bidirectional}
        widths = [plan.units * (1 + plan.bidirectional), *plan.dense, plan.outputs]
        with torch.random.fork_rng(devices=[]):
            self.rnn = CELLS[plan.cell](plan.features, plan.units, plan.layers, **options)
            self.dense = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.activation = ACTIVATIONS[plan.activation]()
        self.register_buffer("skip", torch.zeros(plan.features))
        self.register_buffer("shift", torch.tensor(0.0))
        self.register_buffer("scale", torch.tensor(1.0))

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        states, units = self.rnn(windows)[0], self.architecture.units
        hidden = states[:, -1]
        if self.architecture.readout == "final":
            hidden = torch.cat([hidden[:, :units], states[:, 0, units:]], 1)
        for place, layer in enumerate(self.dense):
            hidden = layer(self.activation(hidden) if place else hidden)
        return self.shift + (windows[:, -1] @ self.skip)[:, None] + self.scale * hidden
