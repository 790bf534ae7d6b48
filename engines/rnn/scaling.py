"""Features as z-scores."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scaler:
    mean: np.ndarray
    scale: np.ndarray

    def transform(self, values: np.ndarray) -> np.ndarray:
        scaled = np.asarray(values, float) - self.mean
        scaled /= self.scale
        return scaled


def moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation without its NaN. A constant or empty one has a spread of 0."""
    mean, spread = np.zeros((2, values.shape[1]))
    for place, column in enumerate(values.T):
        if len(known := column[~np.isnan(column)].astype(float)):
            mean[place], spread[place] = known.mean(), known.std() * (known.min() < known.max())
    return mean, spread
