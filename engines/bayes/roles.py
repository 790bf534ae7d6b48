"""The three levels of Kyrimi, Mossadegh, Tai and Marsh (2020), from leave-one-out posteriors.

With T the target, E the findings and H the Hellinger distance, a finding's impact is H(P(T|E), P(T|E - e)).
It is significant from the threshold H(P(T|E), G), where G lies a share alpha of the way back to P(T).
"""

import numpy as np

from whyboard.engines.bayes.paths import BARRED, OBSERVED, Links, findings_through, mark, reach, reached
from whyboard.engines.common.kernel import kernel

ALPHAS = (0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05, 0.01, 0.005, 0.001)
ROLES = ("none", "dominant", "consistent", "conflicting", "mixed consistent", "mixed conflicting")
NONE, DOMINANT, CONSISTENT, CONFLICTING, MIXED_CONSISTENT, MIXED_CONFLICTING = range(6)
ABSENT = -1
NOISE = 1e-12  # smaller differences are rounding


def distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Hellinger's, along the last axis."""
    apart = np.sqrt(0.5 * ((np.sqrt(first) - np.sqrt(second)) ** 2).sum(axis=-1))
    return np.where(apart < NOISE, 0.0, apart)


@kernel
def _compare(
    posterior: np.ndarray, without: np.ndarray, prior: np.ndarray, first: int, last: int
) -> tuple[float, int]:
    """A finding's impact on the variable with these states, and its role."""
    own = whole = agreeing = disagreeing = 0.0
    for state in range(first, last):
        root = np.sqrt(posterior[state])
        change, total_change = root - np.sqrt(without[state]), root - np.sqrt(prior[state])
        own += change**2
        whole += total_change**2
        if abs(change) >= NOISE and abs(total_change) >= NOISE:
            agreeing += change**2 * (change * total_change > 0)
            disagreeing += change**2 * (change * total_change < 0)
    impact = np.sqrt(0.5 * own)
    if impact < NOISE:
        return 0.0, NONE
    if agreeing == 0:
        return impact, CONFLICTING
    if disagreeing == 0:
        return impact, DOMINANT if impact > np.sqrt(0.5 * whole) + NOISE else CONSISTENT
    return impact, MIXED_CONSISTENT if np.sqrt(agreeing) > np.sqrt(disagreeing) + NOISE else MIXED_CONFLICTING


@kernel
def first_level(
    beliefs: np.ndarray,
    lanes: np.ndarray,
    seen: np.ndarray,
    prior: np.ndarray,
    first: int,
    last: int,
    alphas: np.ndarray,
    impact: np.ndarray,
    role: np.ndarray,
    significant: np.ndarray,
    summary: np.ndarray,
) -> None:
    """Fills the last four; `summary` has the impact of all findings, alpha and the threshold."""
    between = np.zeros(len(prior))
    for case in range(len(beliefs)):
        posterior, count = beliefs[case, 0], 0
        if np.isnan(posterior[first]):
            continue
        for column in range(len(lanes)):
            if seen[case, column]:
                count += 1
                without = beliefs[case, lanes[column]]
                impact[case, column], role[case, column] = _compare(posterior, without, prior, first, last)
        summary[case, 0] = _compare(posterior, prior, prior, first, last)[0]
        for alpha in alphas:
            for state in range(first, last):
                between[state] = (1 - alpha) * posterior[state] + alpha * prior[state]
            threshold, passed = _compare(posterior, between, prior, first, last)[0], 0
            for column in range(len(lanes)):
                significant[case, column] = (
                    role[case, column] > NONE and impact[case, column] >= threshold - NOISE
                )
                passed += significant[case, column]
            summary[case, 1], summary[case, 2] = alpha, threshold
            if 2 * passed >= count:
                break


@kernel
def deeper_levels(
    links: Links,
    cases: np.ndarray,
    variables: np.ndarray,
    target: int,
    queries: np.ndarray,
    slots: np.ndarray,
    beliefs: np.ndarray,
    lanes: np.ndarray,
    prior: np.ndarray,
    significant: np.ndarray,
    carries: np.ndarray,
    role: np.ndarray,
    impact: np.ndarray,
) -> None:
    """Fills the last three, by case, query and finding. Paths are searched once for each pattern of findings."""
    count = cases.shape[1]
    marks, scratch = np.zeros(count, np.int64), np.zeros((4, 2 * count + 1), np.int64)
    through, connected = np.zeros_like(carries[0]), np.zeros_like(carries[0])
    for case in range(len(cases)):
        new_pattern = case == 0
        for variable in variables:
            new_pattern |= (cases[case, variable] >= 0) != (marks[variable] & OBSERVED != 0)
        if new_pattern:
            mark(links, cases[case], target, marks, scratch[1])
        for query in range(len(queries)):
            middle = queries[query]
            if middle == target or marks[middle] & (OBSERVED | BARRED):
                continue
            if new_pattern:
                findings_through(links, marks, target, middle, variables, through[query], scratch)
                reach(links, marks, 2 * middle, scratch[0], scratch[1])
                for column in range(len(variables)):
                    connected[query, column] = reached(scratch[0], variables[column])
            intermediate = False
            for column in range(len(variables)):
                carries[case, query, column] = significant[case, column] and through[query, column]
                intermediate |= carries[case, query, column]
            for column in range(len(variables)):
                if intermediate and significant[case, column] and connected[query, column]:
                    impact[case, query, column], role[case, query, column] = _compare(
                        beliefs[case, 0], beliefs[case, lanes[column]], prior, slots[query], slots[query + 1]
                    )
