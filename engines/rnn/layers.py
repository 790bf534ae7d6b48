"""The hidden states of a recurrent layer, at every step."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import PackedSequence, pad_packed_sequence

from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.engines.rnn.network import Network


class Recorder:
    """Runs a copy of the network, and keeps what one layer puts out.

    `name` is a module's path. "gru:0" is the lowest layer of a stacked module, and "gru" its top one.
    """

    def __init__(self, network: Network, name: str) -> None:
        self._network, self.name = network.copy(), name
        modules = dict(self._network.module.named_modules())
        stacked = re.fullmatch(r"(.*):(\d+)", name)
        path, depth = (stacked[1], int(stacked[2]) + 1) if stacked else (name, None)
        if path not in modules or (depth or 0) > getattr(modules[path], "num_layers", 1):
            raise unknown("layer", name, recurrent_layers(network.module), "the model")
        layer = modules[path]
        self.two_way = bool(getattr(layer, "bidirectional", False))
        self._batch_first = getattr(layer, "batch_first", None)
        self._lower = _lower_part(layer, depth) if depth and isinstance(layer, nn.RNNBase) else None
        self._outputs: list[torch.Tensor] = []
        # Unlike a hook, this also sees a model that calls `forward` itself.
        self._forward = layer.forward
        layer.forward = self._record

    def states(self, windows: np.ndarray) -> torch.Tensor:
        """Windows x steps x units."""
        self._outputs = []
        self._network.forecast(windows)
        count, steps = max(len(windows), 2), windows.shape[1]
        parts = [self._windows_first(output, count) for output in self._outputs]
        if not parts:
            raise WhyboardError(f"The model never calls its layer {self.name!r}. Choose another `layer`.")
        if all(part.ndim == 3 and part.shape[::2] == (count, parts[0].shape[-1]) for part in parts):
            # Calls beyond the window are those of a model that runs on into the future.
            states = torch.cat(parts, 1)[:, :steps] if len(parts) > 1 else parts[0]
            if states.shape[1] == steps:
                return states[: len(windows)].to("cpu", torch.promote_types(states.dtype, torch.float32))
        raise WhyboardError(
            f"The layer {self.name!r} has no state for each of the {steps} steps. Choose another `layer`."
        )

    def _windows_first(self, output: torch.Tensor, count: int) -> torch.Tensor:
        if output.ndim != 3:
            return output[:, None]
        in_order = len(output) == count if self._batch_first is None else self._batch_first
        return output if in_order else output.transpose(0, 1)

    def _record(self, *arguments: Any, **keywords: Any) -> Any:
        whole = self._forward(*arguments, **keywords)
        output = whole if self._lower is None else self._replay(self._lower, *arguments, **keywords)
        if isinstance(output, tuple) and not isinstance(output, PackedSequence):
            output = output[0]
        if isinstance(output, PackedSequence):
            output = pad_packed_sequence(output, bool(self._batch_first))[0]
        self._outputs.append(output.clone())  # A later layer may work in place.
        return whole

    def _replay(self, lower: nn.RNNBase, input: Any, hx: Any = None) -> Any:
        count = lower.num_layers * (1 + self.two_way)
        if hx is not None:
            hx = hx[:count] if torch.is_tensor(hx) else tuple(part[:count] for part in hx)
        return lower(input, hx)


def _lower_part(layer: nn.RNNBase, depth: int) -> nn.RNNBase | None:
    """A stacked module shows only its top layer, so the ones below are run again by themselves."""
    if depth == layer.num_layers:
        return None
    kind: Any = next(kind for kind in (nn.LSTM, nn.GRU, nn.RNN) if isinstance(layer, kind))
    names = [
        "bias",
        "batch_first",
        "bidirectional",
        *{nn.LSTM: ["proj_size"], nn.RNN: ["nonlinearity"]}.get(kind, []),
    ]
    with torch.random.fork_rng(devices=[]):
        lower = kind(
            layer.input_size, layer.hidden_size, depth, **{name: getattr(layer, name) for name in names}
        )
    lower.to(layer.weight_ih_l0).load_state_dict({name: getattr(layer, name) for name in lower.state_dict()})
    return lower


def recurrent_layers(module: nn.Module) -> list[str]:
    names = []
    for path, layer in module.named_modules():
        if isinstance(layer, nn.RNNBase | nn.RNNCellBase):
            names += [*(f"{path}:{below}" for below in range(getattr(layer, "num_layers", 1) - 1)), path]
    return names


def usable_layers(network: Network, sample: np.ndarray) -> list[str]:
    """The recurrent layers that have a state for each step of a window."""
    usable = []
    for name in recurrent_layers(network.module):
        with suppress(WhyboardError):
            Recorder(network, name).states(sample)
            usable.append(name)
    return usable
