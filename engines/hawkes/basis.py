"""Gaussian basis functions over the lag. Lags are in windows, so no result depends on the time unit."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from whyboard.engines.hawkes.events import SLACK

REACH = 1.2
TABLE_STEPS = 4096
# A time grid finer than this is as good as continuous.
FINEST_STEP = 1e-5


@dataclass(frozen=True)
class Basis:
    """kappa_z(r) = height_z exp(-(r - centre_z)^2 / (2 width_z^2)) for 0 < r <= reach."""

    centre: np.ndarray
    width: np.ndarray
    height: np.ndarray
    reach: float = REACH * SLACK
    step: float = 0.0  # of the time grid: integrals are then sums over whole steps

    @property
    def size(self) -> int:
        return len(self.centre)

    def values(self, lags: np.ndarray) -> np.ndarray:
        """Lags by functions."""
        return self.height * np.exp(-0.5 * ((lags[:, None] - self.centre) / self.width) ** 2)

    def integrals(self, lags: np.ndarray) -> np.ndarray:
        """Each function's integral from 0 to each lag."""
        lags = np.minimum(lags, self.reach)
        if self.step:
            sums = np.vstack([np.zeros(self.size), self.step * np.cumsum(self.values(self.grid()), axis=0)])
            return sums[np.minimum((lags / self.step + 1e-6).astype(int), len(sums) - 1)]
        mass = ndtr((lags[:, None] - self.centre) / self.width) - ndtr(-self.centre / self.width)
        return mass * self.height * self.width * np.sqrt(2 * np.pi)

    def masses(self) -> np.ndarray:
        return self.integrals(np.array([self.reach]))[0]

    def squared_norms(self) -> np.ndarray:
        return Basis(self.centre, self.width / np.sqrt(2), self.height**2, self.reach, self.step).masses()

    def grid(self) -> np.ndarray:
        """The lags that can occur, or for continuous times a grid that is finest near zero."""
        if self.step:
            return self.step * np.arange(1, int(self.reach / self.step) + 1)
        return self.reach * np.linspace(0, 1, TABLE_STEPS + 1) ** 2

    def table(self, *, integrated: bool = False) -> np.ndarray:
        """Values or integrals at reach (k / TABLE_STEPS)^2, for interpolation, which is far cheaper than exp."""
        lags = self.reach * (np.arange(TABLE_STEPS + 2) / TABLE_STEPS) ** 2
        if integrated:
            grid = np.append(0, self.grid())
            values = np.column_stack([np.interp(lags, grid, each) for each in self.integrals(grid).T])
        else:
            values = self.values(lags)
        # Subnormal numbers slow arithmetic down many times over.
        return np.where(values < 1e-12, 0, values).astype(np.float32)


def log_spaced(step: float) -> Basis:
    """One function at lag 0 and seven at 1/2, 1/5, ... of the window, each of unit norm."""
    step = step if step >= FINEST_STEP else 0.0
    centre = np.concatenate([[0], 0.5 / 2.5 ** np.arange(6, -1, -1)])
    width = np.concatenate([[centre[1] / 2], 0.45 * centre[1:]])
    visible = centre + 2.5 * width >= step
    centre, width = centre[visible], width[visible]
    norms = Basis(centre, width, np.ones(len(centre)), step=step).squared_norms()
    return Basis(centre, width, norms**-0.5, step=step)


def evenly_spaced(spread: float, lags_per_pair: float, step: float) -> Basis:
    """The basis of Xu, Farajtabar and Zha (2016): densities of Silverman's width, pi widths apart."""
    step = step if step >= FINEST_STEP else 0.0
    silverman = max(1.06 * spread * max(lags_per_pair, 1) ** -0.2, step / 2, 1e-3)
    size = int(np.clip(np.ceil(1 / (np.pi * silverman)), 2, 32))
    width = np.full(size, 1 / (np.pi * size))
    return Basis(np.arange(size) / size, width, 1 / (width * np.sqrt(2 * np.pi)), step=step)
