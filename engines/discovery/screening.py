"""Variables that repeat others. Every search gives a wrong graph for those, most of them without an error."""

import numpy as np
import pandas as pd

from whyboard.engines.discovery.sample import SINGULAR, Sample, correlate, has_full_rank_room, standardised

SAME_RANKS = 0.9995
RANKED_ROWS = 2_000
FEWEST_RANKED = 30  # fewer distinct values could share their ranks by chance


def redundant(sample: Sample) -> dict[int, list[int]]:
    """Variables to leave out, each with the variables that determine it."""
    found = _copies(sample)
    rest = np.setdiff1d(np.arange(len(sample.wave)), list(found))
    for variable, others in _combinations(sample.only(rest)).items():
        found[int(rest[variable])] = rest[others].tolist()
    return found


def _copies(sample: Sample) -> dict[int, list[int]]:
    """Single columns that equal an earlier one but for a change of scale, linear or only monotone."""
    if sample.values is None:
        return {}
    single = np.flatnonzero(np.diff(sample.start) == 1)
    if not len(single):
        return {}
    values = sample.values[:, sample.start[single]]
    same = np.abs(correlate(values)[0]) > 1 - SINGULAR
    some = pd.DataFrame(values[:RANKED_ROWS])
    varied = np.flatnonzero((np.diff(np.sort(some, axis=0), axis=0) > 0).sum(axis=0) >= FEWEST_RANKED)
    if len(varied):
        alike = np.abs(correlate(standardised(some[varied].rank().to_numpy()))[0]) > SAME_RANKS
        same[np.ix_(varied, varied)] |= alike
    found: dict[int, list[int]] = {}
    for copy, original in single[np.argwhere(np.tril(same, -1))].tolist():
        if original not in found:
            found.setdefault(copy, [original])
    return found


def _of_complete_rows(sample: Sample) -> np.ndarray:
    """Their correlations, or the identity if they are too few to tell anything."""
    if sample.values is None:
        assert sample.given
        return sample.given.correlation[0]
    complete = sample.values[~np.isnan(sample.values).any(axis=1)]
    return correlate(complete)[0] if has_full_rank_room(*complete.shape) else np.eye(complete.shape[1])


def _combinations(sample: Sample) -> dict[int, list[int]]:
    """Of each collinear set, the variable with the most weight in it: a total rather than its parts."""
    correlation = _of_complete_rows(sample)
    eigenvalues, vectors = np.linalg.eigh(correlation)
    null = vectors[:, eigenvalues < SINGULAR]
    owner = np.repeat(np.arange(len(sample.wave)), np.diff(sample.start))
    dropped: list[int] = []
    while null.shape[1]:
        weight = (null**2).sum(axis=1).round(6)
        dropped.append(int(owner[len(weight) - 1 - weight[::-1].argmax()]))
        _, sizes, directions = np.linalg.svd(null[owner == dropped[-1]])
        null = null @ directions[np.count_nonzero(sizes > 1e-3) :].T
    found = {}
    for variable in dropped:
        columns = np.flatnonzero(~np.isin(owner, dropped) | (owner == variable))
        own, kept = columns[owner[columns] == variable], columns[owner[columns] != variable]
        slopes = np.linalg.solve(correlation[np.ix_(kept, kept)], correlation[np.ix_(kept, own)])
        # The combination of its own columns that the others explain best.
        left = correlation[np.ix_(own, own)] - correlation[np.ix_(own, kept)] @ slopes
        weights = np.abs(slopes @ np.linalg.eigh(left)[1][:, 0])
        found[variable] = np.unique(owner[kept[weights > 0.01 * weights.max()]]).tolist()
        # Rare values can coincide in the complete rows by chance: ask all the rows that have these columns.
        involved = np.unique([variable, *owner[kept[weights > 1e-6]]])
        if np.linalg.eigvalsh(_of_complete_rows(sample.only(involved)))[0] > 100 * SINGULAR:
            del found[variable]
    return found
