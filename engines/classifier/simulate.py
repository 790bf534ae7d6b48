"""Binary features and labels that both follow from a hidden class."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit


@dataclass(frozen=True)
class Mixture:
    share: np.ndarray  # of each class
    present: np.ndarray  # classes by features: the chance of having it
    positive: np.ndarray  # by class: the chance of a positive label where the covariate is zero
    slope: np.ndarray  # by class: what a unit of the covariate adds to the log odds


def simulate(
    mixture: Mixture, covariate: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The features and the label of one item for each value of the covariate."""
    hidden = rng.choice(len(mixture.share), len(covariate), p=mixture.share / mixture.share.sum())
    features = np.column_stack([rng.random(len(hidden)) < chance[hidden] for chance in mixture.present.T])
    chance = expit(logit(mixture.positive[hidden]) + mixture.slope[hidden] * covariate)
    return features, rng.random(len(hidden)) < chance
