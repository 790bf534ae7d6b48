"""Any torch module as a function from windows to one forecast each. Only a copy of it is ever run."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils._pytree import tree_leaves

from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Job
from whyboard.engines.rnn.windows import Windows, evenly

LAYOUTS = {
    (0, 1, 2): "windows x steps x features",
    (1, 0, 2): "steps x windows x features",
    (0, 2, 1): "windows x features x steps",
}


def copy_of(module: nn.Module) -> nn.Module:
    # torch refuses to copy the tensors that a module keeps from its last call.
    kept = tree_leaves([vars(layer) for layer in module.modules()])
    memo = {id(each): each.detach().clone() for each in kept if torch.is_tensor(each) and not each.is_leaf}
    try:
        return copy.deepcopy(module, memo)
    except Exception as error:
        raise WhyboardError(f"The model cannot be copied, so it cannot be left untouched: {error}") from error


def find_device(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0][:160]
        raise WhyboardError(f'The device {name!r} cannot be used: {reason}. Set device = "cpu".') from None
    return torch.device(name)


def initialise(module: nn.Module, seed: int) -> None:
    """torch's default weights for recurrent, dense and convolutional layers, without its global generator."""
    generator = torch.Generator().manual_seed(seed)
    for layer in module.modules():
        own = list(layer.parameters(recurse=False))
        matrices = [weights for weights in own if weights.ndim > 1]
        if matrices:
            bound = 1 / math.sqrt(getattr(layer, "hidden_size", matrices[0][0].numel()))
            with torch.no_grad():
                for weights in own:
                    weights.copy_(torch.empty(weights.shape).uniform_(-bound, bound, generator=generator))


@dataclass(frozen=True)
class Network:
    module: nn.Module
    device: torch.device
    dtype: torch.dtype
    layout: tuple[int, int, int]
    batch_axis: int = 0  # of the output
    shape: tuple[int, ...] = ()  # of one window's output
    output: tuple[int, ...] = ()

    def tensor(self, windows: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(windows).to(self.device, self.dtype)

    def raw(self, windows: torch.Tensor) -> torch.Tensor:
        """The module's output, or the first of its outputs."""
        output: Any = self.module(windows.permute(self.layout).contiguous())
        while isinstance(output, tuple | list | Mapping) and output:
            output = next(iter(output.values() if isinstance(output, Mapping) else output))
        if not torch.is_tensor(output):
            raise TypeError(f"it returns a {type(output).__name__}, not a tensor")
        return output

    def __call__(self, windows: torch.Tensor) -> torch.Tensor:
        # A model that ends in squeeze() would lose the axis of a batch of one.
        batch = windows.expand(2, -1, -1) if len(windows) == 1 else windows
        return self.raw(batch).movedim(self.batch_axis, -1)[self.output][: len(windows)]

    def forecast(self, windows: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return self(self.tensor(windows)).cpu().double().numpy()

    def forecasts(self, windows: Windows, job: Job) -> np.ndarray:
        parts = []
        for _, batch in windows.batches():
            job.check()
            parts.append(self.forecast(batch))
        return np.concatenate(parts)

    def copy(self) -> "Network":
        # Moving it packs the weights again, as cuDNN wants them.
        return replace(self, module=copy_of(self.module).to(self.device))

    def untrained(self, seed: int) -> "Network":
        twin = self.copy()
        initialise(twin.module, seed)
        return twin

    def picking(self, output: int | Sequence[int] | None, steps: int) -> "Network":
        """One number picks along the last axis. Axes left open give the newest step, or else the first entry."""
        index = [size - 1 if size == steps else 0 for size in self.shape]
        given = [] if output is None else [output] if isinstance(output, int) else list(output)
        wide = [axis for axis, size in enumerate(self.shape) if size > 1]
        axes = range(len(given)) if len(given) == len(self.shape) else wide[max(len(wide) - len(given), 0) :]
        sizes = [self.shape[axis] for axis in axes] + [1] * (len(given) - len(axes))
        if any(not -size <= place < size for place, size in zip(given, sizes)):
            shape = " x ".join(map(str, self.shape or (1,)))
            raise WhyboardError(
                f"There is no `output` {output}: a window gives {shape} values, counted from 0."
            )
        for axis, place in zip(axes, given):
            index[axis] = place % self.shape[axis]
        return replace(self, output=tuple(index))


def connect(module: nn.Module, windows: Windows, device: torch.device) -> Network:
    """Find the order of axes under which each window's output depends on that window alone."""
    module = copy_of(module).to(device).eval().requires_grad_(False)
    for layer in module.modules():
        if isinstance(layer, nn.RNNBase):
            # cuDNN gives gradients in training mode only, which without dropout computes the same.
            layer.dropout, layer.training = 0.0, device.type == "cuda"
    dtype = next((each.dtype for each in module.parameters() if each.is_floating_point()), torch.float32)
    sample = windows.take(np.resize(evenly(len(windows), 5), 5)).array()
    faults = []
    for layout, words in LAYOUTS.items():
        try:
            return _checked(Network(module, device, dtype, layout), sample)
        except Exception as error:  # The module is the user's, and may raise anything.
            faults.append(f"As {words}: {(str(error).splitlines() or [repr(error)])[0][:200].rstrip('.')}.")
    raise WhyboardError(
        f"The model does not run on windows of {windows.steps} steps and {sample.shape[2]} features. "
        f"{' '.join(faults[:2])} Check `features`, `window` and the model's `batch_first`."
    )


def _checked(network: Network, sample: np.ndarray) -> Network:
    with torch.no_grad():
        five, two = network.raw(network.tensor(sample)), network.raw(network.tensor(sample[[4, 2]]))
    axes = [axis for axis, sizes in enumerate(zip(five.shape, two.shape)) if sizes[0] != sizes[1]]
    if five.ndim != two.ndim or len(axes) != 1 or (five.shape[axes[0]], two.shape[axes[0]]) != (5, 2):
        raise ValueError(f"5 windows give an output of shape {tuple(five.shape)}, not one for each")
    five, two = five.movedim(axes[0], 0).cpu().double(), two.movedim(axes[0], 0).cpu().double()
    if not five.isfinite().all():
        raise ValueError("its output is not finite")
    # Rounding differs with the size of a batch, and a GPU may multiply in ten bits.
    rounding = max(64 * torch.finfo(network.dtype).eps, 0 if network.device.type == "cpu" else 4e-3)
    if (five[[4, 2]] - two).abs().max() > rounding * five.abs().max() + 1e-3 * five.std(0).max():
        raise ValueError(
            "a window's forecast changes with the other windows in its batch, or from run to run"
        )
    return replace(network, batch_axis=axes[0], shape=tuple(five.shape[1:]))
