"""Slow and plain statements of what the searches should find."""

from itertools import combinations, product

import networkx as nx
import numpy as np

from whyboard.engines.discovery.graph import ARROW, CIRCLE, TAIL
from whyboard.engines.discovery.knowledge import Knowledge
from whyboard.engines.discovery.sample import Sample, moments
from whyboard.engines.discovery.search import Method, search
from whyboard.engines.discovery.simulate import total_effects


def marks_of(sample, knowledge=None, **method):
    found = search(moments(sample), sample.start, knowledge or Knowledge.none(sample.wave), Method(**method))
    return found.marks(len(sample.wave))


def population(weights, observed):
    """With generic weights and no sampling error, a partial correlation vanishes exactly under d-separation."""
    total = total_effects(weights)
    return Sample.of_covariance((total.T @ total)[:observed, :observed], 10**14)


def digraph(arcs):
    return nx.from_numpy_array(np.asarray(arcs) != 0, create_using=nx.DiGraph)


def separations(graph, observed):
    for a, b in combinations(range(observed), 2):
        others = [v for v in range(observed) if v not in (a, b)]
        for size in range(len(others) + 1):
            for given in combinations(others, size):
                yield a, b, given, nx.is_d_separator(graph, a, b, set(given))


def true_pag(weights, observed):
    """The marks that all ancestral graphs with the same d-separations share, by trying every orientation."""
    facts = list(separations(digraph(weights), observed))
    apart = {(a, b): given for a, b, given, separated in facts if separated}
    pairs = [pair for pair in combinations(range(observed), 2) if pair not in apart]
    triples = [
        (a, b, c, b not in given)
        for (a, c), given in apart.items()
        for b in range(observed)
        if tuple(sorted((a, b))) in pairs and tuple(sorted((b, c))) in pairs
    ]
    members = []

    def extend(marks, rest):
        if any(
            marks[a, b] and marks[c, b] and (marks[a, b] == marks[c, b] == ARROW) != collider
            for a, b, c, collider in triples
        ):
            return
        if rest:
            for ends in ((TAIL, ARROW), (ARROW, TAIL), (ARROW, ARROW)):
                more = marks.copy()
                more[rest[0][::-1]], more[rest[0]] = ends
                extend(more, rest[1:])
            return
        graph = digraph((marks == ARROW) & (marks.T == TAIL))
        both = [(a, b) for a, b in pairs if marks[a, b] == marks[b, a]]
        if not nx.is_directed_acyclic_graph(graph) or any(
            nx.has_path(graph, a, b) or nx.has_path(graph, b, a) for a, b in both
        ):
            return
        graph.add_edges_from((pair, end) for pair in both for end in pair)
        if all(nx.is_d_separator(graph, a, b, set(given)) for (a, b), given in apart.items()):
            members.append(marks)

    extend(np.zeros((observed, observed), int), pairs)
    return np.where((np.array(members) == members[0]).all(axis=0), members[0], CIRCLE)


def colliders(dag):
    joined = dag | dag.T
    return {
        (a, b, c)
        for b in range(len(dag))
        for a, c in combinations(np.flatnonzero(dag[:, b]), 2)
        if not joined[a, c]
    }


def true_pattern(dag, allowed):
    """The union of the arcs of all allowed DAGs with this skeleton and these colliders."""
    union, edges, wanted = np.zeros_like(dag), np.argwhere(dag), colliders(dag)
    for turned in product((False, True), repeat=len(edges)):
        other = np.zeros_like(dag)
        for (a, b), turn in zip(edges, turned):
            other[(b, a) if turn else (a, b)] = True
        if (
            not (other & ~allowed).any()
            and colliders(other) == wanted
            and nx.is_directed_acyclic_graph(digraph(other))
        ):
            union |= other
    return union


def score_test(covariance, rows, dag, cause, effect):
    """Rao's test of one more coefficient, from the Gaussian likelihood's gradient and expected information."""
    size = len(dag)
    slopes, noise = np.zeros((size, size)), np.zeros(size)
    for y in range(size):
        parents = np.flatnonzero(dag[:, y])
        slopes[parents, y] = np.linalg.solve(covariance[np.ix_(parents, parents)], covariance[parents, y])
        noise[y] = covariance[y, y] - slopes[:, y] @ covariance[:, y]
    free = [(cause, effect), *map(tuple, np.argwhere(dag))]

    def implied(step):
        changed = slopes.astype(complex)
        for pair, change in zip(free, step):
            changed[pair] += change
        total = np.linalg.inv(np.eye(size) - changed)
        return total.T @ np.diag(noise + step[len(free) :]) @ total

    steps = np.eye(len(free) + size)
    fitted = implied(0 * steps[0]).real
    inverse = np.linalg.inv(fitted)
    derivatives = [inverse @ implied(1e-20j * step).imag * 1e20 for step in steps]
    gradient = np.array([np.trace(d @ inverse @ (covariance - fitted)) for d in derivatives]) * rows / 2
    information = np.array([[np.trace(d @ e) for e in derivatives] for d in derivatives]) * rows / 2
    return gradient @ np.linalg.solve(information, gradient)
