"""The order in which to sum variables out: greedy weighted min-fill (Kjærulff 1990)."""

from collections import Counter
from collections.abc import Sequence
from math import prod
from random import Random

from whyboard.engines.bayes.structure import members


def elimination_order(
    scopes: Sequence[int], sizes: Sequence[int], largest: float, attempt: int = 0
) -> list[int] | None:
    """None as soon as one table would have more than `largest` entries. Later attempts jitter the scores."""
    jitter = Random(attempt).random if attempt else float
    near: dict[int, int] = {}
    uses: Counter[int] = Counter()
    for scope in scopes:
        for variable in members(scope):
            near[variable] = (near.get(variable, 0) | scope) & ~(1 << variable)
            uses[variable] += 1
    of_size: dict[int, int] = {}
    for variable in near:
        of_size[sizes[variable]] = of_size.get(sizes[variable], 0) | 1 << variable

    def score(variable: int) -> tuple[float, int, int, int]:
        rest, fill = near[variable], 0
        neighbours = members(rest)
        for neighbour in neighbours:
            rest ^= 1 << neighbour
            if apart := rest & ~near[neighbour]:
                fill += sizes[neighbour] * sum(n * (apart & some).bit_count() for n, some in of_size.items())
        entries = sizes[variable] * prod([sizes[neighbour] for neighbour in neighbours])
        # Among equals a hub goes last, which keeps the lanes of its many findings out of the large tensors.
        return fill * (1 + jitter()), entries, uses[variable], variable

    order: list[int] = []
    scores = {variable: score(variable) for variable in near}
    while scores:
        # Variables that need no fill stay so while others go, which saves scoring a hub again for each leaf.
        chosen = sorted(each for each in scores.values() if not each[0]) or [min(scores.values())]
        stale = 0
        for fill, _, _, variable in chosen:
            clique = near.pop(variable)
            neighbours = members(clique)
            if prod([sizes[neighbour] for neighbour in neighbours]) > largest:
                return None
            del scores[variable]
            order.append(variable)
            once = 0
            for neighbour in neighbours:
                near[neighbour] = (near[neighbour] | clique) & ~(1 << neighbour | 1 << variable)
                if fill:
                    stale |= once & near[neighbour]
                    once |= near[neighbour]
            stale |= clique
        scores.update({variable: score(variable) for variable in members(stale) if variable in near})
    return order
