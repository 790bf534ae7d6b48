"""From rows to the correlations that every search reads, for the whole data or for one resample.

A variable owns a block of columns: one if it is continuous, else an indicator for each level but one.
Each wave (visit) has a matrix of its own, over the people seen at it. Taking one wave's correlations from
everybody and the next one's from those who came back would make partial correlations that do not vanish.
"""

from dataclasses import dataclass, replace

import numpy as np

CONSTANT = 1e-12  # of a standardised column's variance
SINGULAR = 1e-6  # of a correlation matrix's eigenvalues
LEAST_EIGENVALUE = 0.01  # after a repair


@dataclass(frozen=True)
class Moments:
    correlation: np.ndarray  # wave x column x column; the identity for columns of later waves
    rows: np.ndarray  # per wave: the fewest rows behind any of its correlations
    repaired: bool = False  # a matrix was singular or indefinite


@dataclass(frozen=True)
class Sample:
    start: np.ndarray  # variable v owns the columns from start[v] up to start[v + 1]
    wave: np.ndarray  # of each variable
    values: np.ndarray | None  # one row a person, standardised, NaN where missing
    given: Moments | None = None  # in place of `values`

    @classmethod
    def of(
        cls, values: np.ndarray, start: np.ndarray | None = None, wave: np.ndarray | None = None
    ) -> "Sample":
        start = np.arange(values.shape[1] + 1) if start is None else np.asarray(start, np.int64)
        wave = np.zeros(len(start) - 1, np.int64) if wave is None else np.asarray(wave, np.int64)
        return cls(start, wave, standardised(values))

    @classmethod
    def of_covariance(cls, covariance: np.ndarray, rows: int) -> "Sample":
        given = Moments(_scaled(covariance)[None], np.array([float(rows)]))
        return cls(np.arange(len(covariance) + 1), np.zeros(len(covariance), np.int64), None, given)

    def columns(self, variables: np.ndarray | list[int]) -> np.ndarray:
        return np.array([c for v in variables for c in range(self.start[v], self.start[v + 1])], int)

    def only(self, variables: np.ndarray) -> "Sample":
        columns = self.columns(variables)
        start = np.append(0, np.cumsum(np.diff(self.start)[variables]))
        wave = np.unique(self.wave[variables], return_inverse=True)[1]
        if self.values is not None:
            return Sample(start, wave, np.ascontiguousarray(self.values[:, columns]))
        assert self.given
        block = np.ascontiguousarray(self.given.correlation[:, columns][:, :, columns])
        return Sample(start, wave, None, replace(self.given, correlation=block))


def standardised(values: np.ndarray) -> np.ndarray:
    mean = np.nanmean if np.isnan(values).any() else np.mean
    centred = np.ascontiguousarray(values - mean(values, axis=0))
    # Squares of very large or very small numbers would leave the range of floats.
    largest = np.fmax.reduce(np.abs(centred), axis=0)
    centred /= np.where(largest > 0, largest, 1)
    spread = np.sqrt(mean(centred**2, axis=0))
    return centred / np.where(spread > 0, spread, 1)


def correlate(values: np.ndarray) -> tuple[np.ndarray, int]:
    """Pairwise correlations of standardised columns, and the fewest rows behind one. A constant has none."""
    mean = np.ones(len(values)) @ values / max(len(values), 1)
    if not np.isnan(mean).any():
        return _scaled(values.T @ values / max(len(values), 1) - np.outer(mean, mean), CONSTANT), len(values)
    present = (~np.isnan(values)).astype(float)
    filled = np.where(present > 0, values, 0)
    rows = present.T @ present
    shared = np.maximum(rows, 1)
    mean = filled.T @ present / shared
    variance = (filled**2).T @ present / shared - mean**2
    variance[variance <= CONSTANT] = np.inf
    correlation = (filled.T @ filled / shared - mean * mean.T) / np.sqrt(variance * variance.T)
    np.fill_diagonal(correlation, 1)
    return correlation, int(rows.min())


def _scaled(covariance: np.ndarray, least: float = 0.0) -> np.ndarray:
    variance = covariance.diagonal()
    scale = 1 / np.sqrt(np.where(variance > least, variance, np.inf))
    correlation = covariance * np.outer(scale, scale)
    np.fill_diagonal(correlation, 1)
    return correlation


def has_full_rank_room(rows: float, columns: int) -> bool:
    """Whether so many distinct rows would give a regular matrix, unless columns are collinear."""
    return rows > 1.05 * columns + 5


def _regular(correlation: np.ndarray) -> np.ndarray:
    """The matrix itself if it is positive definite. Else its eigenvalues are raised to the size of its noise."""
    try:
        if np.linalg.cholesky(correlation).diagonal().min() ** 2 > SINGULAR:
            return correlation
    except np.linalg.LinAlgError:
        pass
    eigenvalues, vectors = np.linalg.eigh(correlation)
    return _scaled(vectors * np.maximum(eigenvalues, max(-eigenvalues[0], LEAST_EIGENVALUE)) @ vectors.T)


def moments(sample: Sample, people: np.ndarray | None = None, distinct: float = 1.0) -> Moments:
    """Of everybody, or of these rows, of which about the share `distinct` differ."""
    if sample.values is None:
        assert sample.given
        return sample.given
    values = sample.values if people is None else sample.values.take(people, axis=0)
    wave = np.repeat(sample.wave, np.diff(sample.start))
    matrices, rows, repaired = [], [], False
    for each in range(wave.max() + 1):
        known = wave <= each
        seen = values[~np.isnan(values[:, wave == each]).all(axis=1)] if each else values
        raw, fewest = correlate(seen if known.all() else seen[:, known])
        checked = fewest < len(seen) or has_full_rank_room(distinct * fewest, len(raw))
        matrix = _regular(raw) if checked else raw
        repaired |= matrix is not raw
        if not known.all():
            block, matrix = matrix, np.eye(len(wave))
            matrix[np.ix_(known, known)] = block
        matrices.append(matrix)
        rows.append(max(fewest, 4))
    return Moments(np.array(matrices), np.array(rows, float), repaired)


def draw(sample: Sample, seed: int, number: int, half: bool) -> Moments:
    """One resample of people: half of them, or as many with replacement."""
    rng = np.random.default_rng([seed, number])
    if sample.values is None:
        assert sample.given
        return _wishart(sample.given, rng, half)
    people = len(sample.values)
    if half:
        return moments(sample, rng.permutation(people)[: people // 2])
    return moments(sample, rng.integers(0, people, people), distinct=0.6)


def _wishart(given: Moments, rng: np.random.Generator, half: bool) -> Moments:
    """Bartlett's decomposition. Half samples scatter around the whole sample as widely as bootstraps do."""
    size = given.correlation.shape[1]
    lower = np.tril(rng.standard_normal((size, size)), -1)
    np.fill_diagonal(lower, np.sqrt(rng.chisquare(given.rows[0] - 1 - np.arange(size))))
    root = np.linalg.cholesky(given.correlation[0]) @ lower
    return Moments(_scaled(root @ root.T)[None], given.rows / (1 + half))
