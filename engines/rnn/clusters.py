"""Clusters of the rows (units) and columns (features) of the response matrix.

Dead units and constant features have nothing to be clustered by. They are set aside, with the label -1.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from whyboard.engines.common.job import Job

ASIDE = -1
CURVE = range(2, 21)


@dataclass(frozen=True)
class Clusters:
    """Numbered by falling mean response."""

    units: np.ndarray
    features: np.ndarray

    def links(self, response: np.ndarray) -> np.ndarray:
        """Unit clusters x feature clusters: the mean of each block."""
        rows, columns = (
            labels[:, None] == np.arange(labels.max() + 1) for labels in (self.units, self.features)
        )
        return rows.T @ np.nan_to_num(response) @ columns / np.outer(rows.sum(axis=0), columns.sum(axis=0))


def cluster(response: np.ndarray, method: str, units: int, features: int, seed: int) -> Clusters:
    """Co-clustering pairs each cluster of units with one of features, so it takes one number: `features`."""
    rows, columns, matrix = _live_part(response)
    found = Clusters(np.full(len(rows), ASIDE), np.full(len(columns), ASIDE))
    if matrix.size:
        by_row, by_column = _labels(matrix, method, units, features, seed)
        found.units[rows] = _renumbered(by_row, matrix.mean(axis=1))
        found.features[columns] = _renumbered(by_column, matrix.mean(axis=0))
    return found


def silhouettes(response: np.ndarray, method: str, seed: int, job: Job) -> Iterator[tuple[int, float, float]]:
    """For each number of clusters, the silhouette of the units and of the features."""
    from scipy.spatial.distance import pdist, squareform
    from sklearn.metrics import silhouette_score

    matrix = _live_part(response)[2]
    distances = [squareform(pdist(points)) for points in (matrix, matrix.T)] if matrix.size else []

    def score(apart: np.ndarray, labels: np.ndarray, k: int) -> float:
        valid = 1 < len(set(labels)) < len(labels) and k < len(labels)
        return float(silhouette_score(apart, labels, metric="precomputed")) if valid else np.nan

    for k in CURVE:
        job.progress("Trying numbers of clusters", k / CURVE.stop)
        if k < max(matrix.shape) and matrix.size:
            of_units, of_features = _labels(matrix, method, k, k, seed)
            yield k, score(distances[0], of_units, k), score(distances[1], of_features, k)


def _live_part(response: np.ndarray) -> tuple[Any, Any, np.ndarray]:
    rows, columns = (response > 0).any(axis=1), (response > 0).any(axis=0)
    return rows, columns, np.nan_to_num(response[rows][:, columns])


def _labels(matrix: np.ndarray, method: str, units: int, features: int, seed: int) -> tuple[np.ndarray, ...]:
    if method != "coclustering":
        return _one_side(matrix, method, units, seed), _one_side(matrix.T, method, features, seed)
    if (k := min(features, *matrix.shape)) < 2:
        return np.zeros(len(matrix), int), np.zeros(matrix.shape[1], int)
    from sklearn.cluster import SpectralCoclustering

    # k-means depends on the order of its points, so they get one that the order of the features cannot change.
    order = np.lexsort(matrix)
    with warnings.catch_warnings(action="ignore"):  # of fewer distinct points than clusters
        fitted = SpectralCoclustering(k, random_state=seed).fit(matrix[:, order])
    return fitted.row_labels_, fitted.column_labels_[np.argsort(order)]


def _one_side(points: np.ndarray, method: str, k: int, seed: int) -> np.ndarray:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist, squareform

    if k == 1 or len(points) == 1:
        return np.zeros(len(points), int)
    if method == "agglomerative":
        return fcluster(linkage(points, "ward"), k, "maxclust")
    from sklearn.cluster import spectral_clustering

    distinct, copies = np.unique(points, axis=0, return_inverse=True)
    if k >= len(distinct):
        return copies
    apart = pdist(distinct)
    with warnings.catch_warnings(action="ignore"):  # of a graph in pieces, which are then the clusters
        affinity = np.exp(-(squareform(apart / np.median(apart)) ** 2))
        return spectral_clustering(affinity, n_clusters=k, assign_labels="cluster_qr", random_state=seed)[
            copies
        ]


def _renumbered(labels: np.ndarray, strength: np.ndarray) -> np.ndarray:
    codes = np.unique(labels, return_inverse=True)[1]
    means = np.bincount(codes, strength) / np.bincount(codes)
    return np.argsort(np.argsort(-means, kind="stable"))[codes]
