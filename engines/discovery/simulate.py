"""Linear Gaussian models with a known graph."""

import numpy as np


def random_weights(variables: int, degree: float, rng: np.random.Generator) -> np.ndarray:
    """[cause, effect] of a random DAG in a random order, with weights of either sign from 0.3 to 0.9."""
    causes, effects = np.triu_indices(variables, 1)
    chosen = rng.choice(len(causes), min(round(variables * degree / 2), len(causes)), replace=False)
    weights = np.zeros((variables, variables))
    weights[causes[chosen], effects[chosen]] = rng.uniform(0.3, 0.9, len(chosen)) * rng.choice(
        [-1, 1], len(chosen)
    )
    shuffled = rng.permutation(variables)
    return weights[np.ix_(shuffled, shuffled)]


def total_effects(weights: np.ndarray) -> np.ndarray:
    return np.linalg.inv(np.eye(len(weights)) - weights)


def simulate(weights: np.ndarray, rows: int, rng: np.random.Generator) -> np.ndarray:
    """Each variable is the weighted sum of its parents plus unit noise."""
    return rng.standard_normal((rows, len(weights))) @ total_effects(weights)
