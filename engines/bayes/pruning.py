"""A smaller network for one set of findings, without the states that zeros in the tables rule out."""

from collections.abc import Mapping, Sequence

import numpy as np

from whyboard.engines.bayes.network import Network


def possible_states(network: Network, given: Mapping[int, int]) -> list[np.ndarray] | None:
    """By variable, the states that have a positive entry left in each of its tables (Mackworth 1977).

    Those dropped have no probability, given the findings. None if a variable is left without a state.
    """
    kept = [np.arange(size) for size in network.structure.sizes]
    for variable, state in given.items():
        kept[variable] = np.array([state])
    waiting = dict.fromkeys(range(len(network)))
    while waiting:
        owner = waiting.popitem()[0]
        family = (*network.parents[owner], owner)
        positive = network.tables[owner][np.ix_(*(kept[variable] for variable in family))] > 0
        if positive.all():
            continue
        if not positive.any():
            return None
        for axis, variable in enumerate(family):
            supported = positive.any(axis=tuple(other for other in range(len(family)) if other != axis))
            if not supported.all():
                kept[variable] = kept[variable][supported]
                waiting |= dict.fromkeys((variable, *network.structure.children[variable]))
    return kept


def restricted(network: Network, kept: Sequence[np.ndarray]) -> Network:
    """With only these states, and no arcs from a variable that has just one. Rows are not rescaled."""
    parents = tuple(tuple(parent for parent in own if len(kept[parent]) > 1) for own in network.parents)
    tables = tuple(
        table[np.ix_(*(kept[each] for each in (*network.parents[variable], variable)))].reshape(
            [len(kept[each]) for each in (*parents[variable], variable)]
        )
        for variable, table in enumerate(network.tables)
    )
    states = tuple(tuple(names[state] for state in some) for names, some in zip(network.states, kept))
    return Network(network.names, states, parents, tables)
