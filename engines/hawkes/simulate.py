"""Hawkes processes with a known graph, simulated generation by generation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from whyboard.engines.hawkes.events import Events, arrange

# Each draws lags of mean 1.
LAG_SHAPES: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "gamma": lambda rng, size: rng.gamma(2, 0.5, size),
    "exponential": lambda rng, size: rng.exponential(1, size),
    "uniform": lambda rng, size: rng.uniform(0, 2, size),
    "lognormal": lambda rng, size: rng.lognormal(-0.32, 0.8, size),
    "delayed": lambda rng, size: rng.gamma(16, 1 / 16, size),
}


@dataclass(frozen=True)
class Process:
    base_rate: np.ndarray
    strength: np.ndarray  # causes by effects
    mean_lag: np.ndarray  # causes by effects
    shape: str = "gamma"


@dataclass(frozen=True)
class Sample:
    sequence: np.ndarray
    time: np.ndarray
    type: np.ndarray
    length: np.ndarray
    types: int

    def events(self) -> Events:
        start = np.zeros(len(self.length))
        return arrange(self.sequence, self.time, self.type, self.types, start, self.length)[0]


def simulate(
    process: Process, length: np.ndarray, rng: np.random.Generator, activity: np.ndarray | float = 1.0
) -> Sample:
    """One sequence per `length`, whose base rates are multiplied by its `activity`."""
    types = len(process.base_rate)
    counts = rng.poisson(np.outer(length * activity, process.base_rate)).ravel()
    sequence, type_ = np.divmod(np.repeat(np.arange(len(counts)), counts), types)
    time = rng.uniform(0, length[sequence])
    generations = [(sequence, time, type_)]
    offspring = process.strength.sum(axis=1)
    cumulative = np.concatenate([[0], np.cumsum(process.strength)])
    while len(time):
        parent = np.repeat(np.arange(len(time)), rng.poisson(offspring[type_]))
        cause = type_[parent]
        draw = cumulative[cause * types] + rng.uniform(0, offspring[cause])
        effect = (np.searchsorted(cumulative, draw, side="right") - 1) % types
        time = time[parent] + process.mean_lag[cause, effect] * LAG_SHAPES[process.shape](rng, len(parent))
        observed = time < length[sequence[parent]]
        sequence, time, type_ = sequence[parent][observed], time[observed], effect[observed]
        generations.append((sequence, time, type_))
    sequence, time, type_ = (np.concatenate(part) for part in zip(*generations))
    order = np.lexsort((time, sequence))
    return Sample(sequence[order], time[order], type_[order], length, types)


def random_workload(
    types: int, events: int, sequences: int, seed: int, *, causes: int = 3, shape: str = "gamma"
) -> tuple[Process, Sample]:
    """Spectral radius 0.6, mean lags of 0.3 to 1.5, lengths of 50 to 150 and unequal base rates."""
    rng = np.random.default_rng(seed)
    strength = np.zeros((types, types))
    for effect in range(types):
        others = np.delete(np.arange(types), effect)
        strength[rng.choice(others, causes, replace=False), effect] = rng.uniform(0.5, 1.5, causes)
    if causes:
        strength *= 0.6 / np.abs(np.linalg.eigvals(strength)).max()
    length, base_rate = rng.uniform(50, 150, sequences), rng.uniform(0.3, 1.7, types)
    base_rate *= events / length.sum() / np.linalg.solve(np.eye(types) - strength.T, base_rate).sum()
    process = Process(base_rate, strength, rng.uniform(0.3, 1.5, (types, types)), shape)
    return process, simulate(process, length, rng)
