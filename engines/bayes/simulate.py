"""Random networks, and cases drawn from a network."""

from graphlib import TopologicalSorter

import numpy as np

from whyboard.engines.bayes.network import Network


def sample(network: Network, count: int, rng: np.random.Generator) -> np.ndarray:
    """States by case and variable, drawn from causes to effects."""
    states = np.zeros((count, len(network)), np.int16)
    for variable in TopologicalSorter(dict(enumerate(network.parents))).static_order():
        rows = network.tables[variable][tuple(states[:, parent] for parent in network.parents[variable])]
        upto = np.cumsum(rows, axis=-1)
        states[:, variable] = (rng.random((count, 1)) * upto[..., -1:] >= upto).sum(axis=1)
    return states


def random_network(
    count: int, rng: np.random.Generator, most_parents: int = 3, most_states: int = 3, zeros: float = 0.0
) -> Network:
    """`zeros` is the share of entries that are exactly 0."""
    sizes, order = rng.integers(2, most_states + 1, count), rng.permutation(count)
    parents, tables = [], []
    for variable in range(count):
        earlier = np.flatnonzero(order < order[variable])
        parents.append(tuple(rng.permutation(earlier)[: rng.integers(most_parents + 1)].tolist()))
        table = rng.gamma(1.0, size=sizes[[*parents[-1], variable]])
        table[(rng.random(table.shape) < zeros) & (table < table.max(axis=-1, keepdims=True))] = 0
        tables.append(table / table.sum(axis=-1, keepdims=True))
    states = tuple(tuple(f"s{state}" for state in range(size)) for size in sizes)
    return Network(tuple(f"v{variable}" for variable in range(count)), states, tuple(parents), tuple(tables))
