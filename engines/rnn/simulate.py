"""A network of air-quality stations, where the wind brings one station's plume to the centre after a delay."""

from dataclasses import dataclass

import numpy as np

MEASURES = ("PM2.5", "NO2", "temperature", "wind")


@dataclass(frozen=True)
class Stations:
    east: np.ndarray  # km from the centre, which is station 0
    north: np.ndarray
    values: np.ndarray  # hours x stations x measures


def drifting(shape: tuple[int, ...], memory: float, rng: np.random.Generator) -> np.ndarray:
    """First-order autoregressive series of unit variance, along the first axis."""
    series = rng.standard_normal(shape)
    for step in range(1, len(series)):
        series[step] = memory * series[step - 1] + np.sqrt(1 - memory**2) * series[step]
    return series


def simulate(hours: int, upwind: int, delay: int, rng: np.random.Generator) -> Stations:
    """Four stations lie 20 km from the centre and eight 70 km, of which number `upwind` (0 = north) pollutes it.

    All share a regional haze and the weather, so that every series correlates with the centre's.
    """
    bearing = np.radians(np.r_[0, 90 * np.arange(4), 45 * np.arange(8)])
    distance = np.r_[0, np.full(4, 20), np.full(8, 70)]
    shape = hours + delay, len(distance)
    day = np.sin(2 * np.pi * (np.arange(shape[0]) - delay - 9) / 24)[:, None]
    haze, warmth, breeze = (drifting((shape[0], 1), memory, rng) for memory in (0.98, 0.99, 0.95))
    plumes = 14 * np.exp(0.6 * drifting(shape, 0.6, rng))
    plumes[:, 0] *= 0.15
    wind = np.exp(1.5 + 0.3 * breeze + 0.1 * drifting(shape, 0.5, rng))
    particles = 30 + 5 * haze + plumes
    particles[delay:, 0] += (plumes[:, 5 + upwind] * 1.3 * np.tanh(wind[:, 0] / 5))[: shape[0] - delay]
    gas = 32 + 7 * haze - 4 * day + 3 * drifting(shape, 0.7, rng)
    temperature = 12 + 5 * day + 4 * warmth + 0.7 * drifting(shape, 0.8, rng)
    values = np.stack([particles, gas, temperature, wind], axis=2)[delay:]
    return Stations(distance * np.sin(bearing), distance * np.cos(bearing), np.round(values, 1))
