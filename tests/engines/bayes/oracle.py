"""The method by enumeration of the joint distribution and of all paths."""

import networkx as nx
import numpy as np

ALPHAS = [0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05, 0.01, 0.005, 0.001]


def joint_of(network):
    operands = [x for v, table in enumerate(network.tables) for x in (table, [*network.parents[v], v])]
    return np.einsum(*operands, list(range(len(network))))


def weights(joint, variable, given):
    """P(variable, given)."""
    masks = [x for v, state in given.items() for x in (np.eye(joint.shape[v])[state], [v])]
    return np.einsum(joint, list(range(joint.ndim)), *masks, [variable])


def belief(joint, variable, given):
    unscaled = weights(joint, variable, given)
    return unscaled / unscaled.sum()


def dropped(given, *variables):
    return {variable: state for variable, state in given.items() if variable not in variables}


def hellinger(p, q):
    return np.linalg.norm(np.sqrt(p) - np.sqrt(q)) / np.sqrt(2)


def role_of(posterior, without, prior):
    own, whole = (np.sign((posterior - other).round(12)) for other in (without, prior))
    agree, disagree = own * whole > 0, own * whole < 0
    if hellinger(posterior, without) < 1e-12:
        return "none"
    if not agree.any():
        return "conflicting"
    if not disagree.any():
        return (
            "dominant"
            if hellinger(posterior, without) > hellinger(posterior, prior) + 1e-12
            else "consistent"
        )
    sizes = [hellinger(posterior[side], without[side]) for side in (agree, disagree)]
    return "mixed consistent" if sizes[0] > sizes[1] + 1e-12 else "mixed conflicting"


def significance(posterior, prior, impacts):
    for alpha in ALPHAS:
        threshold = hellinger(posterior, posterior - alpha * (posterior - prior))
        significant = {v for v, impact in impacts.items() if impact >= max(threshold - 1e-12, 1e-12)}
        if len(significant) >= len(impacts) / 2:
            break
    return alpha, threshold, significant


def graph_of(network):
    return nx.DiGraph({child: list(parents) for child, parents in enumerate(network.parents)}).reverse()


def open_paths(graph, start, end, observed):
    def passable(before, middle, after):
        if graph.has_edge(before, middle) and graph.has_edge(after, middle):
            return ({middle} | nx.descendants(graph, middle)) & observed
        return middle not in observed

    paths = nx.all_simple_paths(graph.to_undirected(), start, end)
    return [path for path in paths if all(map(passable, path, path[1:], path[2:]))]
