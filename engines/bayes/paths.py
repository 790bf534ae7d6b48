"""Open paths (Pearl 1988). A place on a path is 2 * variable, plus 1 if the path came in along an arrowhead."""

from collections.abc import Iterable

import numpy as np

from whyboard.engines.bayes.structure import Structure, mask_of, members
from whyboard.engines.common.kernel import kernel

# What the findings make of each variable. A path turns head to head only where OPENS is set.
OBSERVED, OPENS, BARRED = 1, 2, 4
UNREACHED, ORIGIN = -2, -1
# Whether a variable lies on an open path is a search among paths, which looks at this many partial ones.
MOST_PARTIAL_PATHS = 400

Links = tuple[np.ndarray, np.ndarray, np.ndarray]


@kernel
def mark(links: Links, case: np.ndarray, target: int, marks: np.ndarray, stack: np.ndarray) -> None:
    """No open path to the target leaves the ancestors of the findings and the target, so the rest is barred."""
    starts, neighbours, downward = links
    count = 0
    for variable in range(len(case)):
        marks[variable] = OBSERVED | OPENS if case[variable] >= 0 else BARRED
        stack[count] = variable
        count += case[variable] >= 0
    for inherited in (OPENS, 0):
        while count:
            count -= 1
            variable = stack[count]
            for link in range(starts[variable], starts[variable + 1]):
                if not downward[link] and marks[neighbours[link]] == BARRED:
                    marks[neighbours[link]], stack[count] = inherited, neighbours[link]
                    count += 1
        marks[target] &= ~BARRED
        stack[0], count = target, 1


@kernel(inline=True)
def _passes(marks: np.ndarray, place: int, downward: int) -> bool:
    head_to_head = place & 1 and not downward
    return marks[place >> 1] & OPENS != 0 if head_to_head else marks[place >> 1] & OBSERVED == 0


@kernel
def reach(links: Links, marks: np.ndarray, start: int, came_from: np.ndarray, queue: np.ndarray) -> None:
    """Breadth first along open paths from a place. Barred variables are reached, but not passed."""
    starts, neighbours, downward = links
    for place in range(len(came_from)):
        came_from[place] = UNREACHED
    came_from[start] = came_from[start ^ 1] = ORIGIN
    queue[0], done, count = start, 0, 1
    while done < count:
        place = queue[done]
        done += 1
        for link in range(starts[place >> 1], starts[(place >> 1) + 1]):
            following = 2 * neighbours[link] + downward[link]
            if came_from[following] == UNREACHED and _passes(marks, place, downward[link]):
                came_from[following], queue[count] = place, following
                count += marks[neighbours[link]] & BARRED == 0


@kernel(inline=True)
def reached(came_from: np.ndarray, variable: int) -> bool:
    return came_from[2 * variable] != UNREACHED or came_from[2 * variable + 1] != UNREACHED


@kernel
def findings_through(
    links: Links,
    marks: np.ndarray,
    target: int,
    middle: int,
    variables: np.ndarray,
    found: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Which findings have an open path to the target that goes through `middle` and repeats no variable.

    It tries paths from the target to `middle`, the short ones first, and sees what lies beyond each.
    """
    starts, neighbours, downward = links
    came_from, queue, path, next_link = scratch[0], scratch[1], scratch[2], scratch[3]
    for column in range(len(variables)):
        found[column] = False
    for longest in (1, len(marks)):
        path[0], next_link[0], depth, tried = 2 * target, -1, 0, 0
        while depth >= 0:
            place = path[depth]
            tip = place >> 1
            if next_link[depth] < 0:
                marks[tip] |= BARRED
                tried += 1
                for link in range(starts[tip], starts[tip + 1]):
                    if neighbours[link] == middle and _passes(marks, place, downward[link]):
                        reach(links, marks, 2 * middle + downward[link], came_from, queue)
                        for column in range(len(variables)):
                            usable = marks[variables[column]] == OBSERVED | OPENS
                            found[column] |= usable and reached(came_from, variables[column])
                promising = False
                if depth < longest and tried < MOST_PARTIAL_PATHS:
                    reach(links, marks, 2 * middle, came_from, queue)
                    for column in range(len(variables)):
                        wanted = not found[column] and marks[variables[column]] == OBSERVED | OPENS
                        promising |= wanted and reached(came_from, variables[column])
                next_link[depth] = starts[tip] if promising and reached(came_from, tip) else starts[tip + 1]
            link = next_link[depth]
            if link == starts[tip + 1]:
                marks[tip] &= ~BARRED
                depth -= 1
                continue
            next_link[depth] += 1
            following = neighbours[link]
            if (
                following != middle
                and not marks[following] & BARRED
                and _passes(marks, place, downward[link])
            ):
                depth += 1
                path[depth], next_link[depth] = 2 * following + downward[link], -1


def flow(
    structure: Structure,
    case: np.ndarray,
    target: int,
    findings: Iterable[int],
    via: Iterable[tuple[int, int]],
) -> set[tuple[int, int]]:
    """The arcs of a shortest open path from each finding to the target, and through each (finding, intermediate)."""
    marks, came_from, queue = (np.zeros(size * len(structure) + 1, np.int64) for size in (1, 2, 2))
    mark(structure.links, case, target, marks, queue)
    arcs: set[tuple[int, int]] = set()

    def trace(start: int, ends: Iterable[int]) -> None:
        reach(structure.links, marks, 2 * start, came_from, queue)
        for end in ends:
            routes = []
            for place in (2 * end, 2 * end + 1):
                route = []
                while (before := int(came_from[place])) >= 0:
                    route.append((before >> 1, place >> 1) if place & 1 else (place >> 1, before >> 1))
                    place = before
                routes += [route] * bool(route)
            arcs.update(*sorted(routes, key=len)[:1])

    via = list(via)
    middles = members(mask_of(middle for _, middle in via))
    trace(target, [*findings, *middles])
    marks[target] |= BARRED
    for middle in middles:
        trace(middle, [finding for finding, other in via if other == middle])
    return arcs
