"""Cases on a plane: principal components at once, and t-SNE (openTSNE) when it is ready."""

from typing import Any

import numpy as np

from whyboard.engines.common.job import Job

COMPONENTS = 30
# All components of a long window would take minutes and gigabytes.
WIDEST_EXACT = 1_000
# Few exact neighbours keep more of them together than the usual 90 approximate ones, for far less work.
NEIGHBOURS, PERPLEXITY = 15, 12
EARLY_ITERATIONS, ITERATIONS = 50, 250
# Below this many cases, a tree is quicker than interpolating on a grid.
GRID_FROM = 2_500


def principal_components(points: np.ndarray) -> np.ndarray:
    """Cases x at least two components, the widest first."""
    centred = points - points.mean(axis=0)
    centred /= np.abs(centred).max() or 1
    if centred.shape[1] <= WIDEST_EXACT:
        axes = np.linalg.eigh((centred.T @ centred).astype(float))[1][:, ::-1][:, :COMPONENTS]
    else:
        from sklearn.utils.extmath import randomized_svd

        axes = randomized_svd(centred, COMPONENTS, random_state=0)[2].T
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return np.pad(centred @ axes.astype(centred.dtype), [(0, 0), (0, max(2 - axes.shape[1], 0))])


def embed(components: np.ndarray, seed: int, job: Job) -> np.ndarray:
    """t-SNE, started from the first two components. Too few or identical cases stay where they are."""
    from openTSNE import TSNE, affinity, initialization, nearest_neighbors
    from sklearn.neighbors import NearestNeighbors

    if len(components) <= NEIGHBOURS or not components[:, 0].any():
        return components[:, :2]
    job.progress("Finding each case's neighbours")
    distances, neighbours = (
        NearestNeighbors(n_neighbors=NEIGHBOURS, algorithm="brute").fit(components).kneighbors()
    )
    index = nearest_neighbors.PrecomputedNeighbors(neighbours, distances / (distances.mean() or 1))
    start = initialization.jitter(initialization.rescale(components[:, :2].astype(float)), random_state=seed)
    done = 0

    def report(*_: Any) -> None:
        nonlocal done
        done += 25
        job.progress("Laying out the cases", done / (EARLY_ITERATIONS + ITERATIONS))

    layout = TSNE(
        early_exaggeration_iter=EARLY_ITERATIONS,
        n_iter=ITERATIONS,
        negative_gradient_method="fft" if len(components) >= GRID_FROM else "bh",
        min_num_intervals=25,
        ints_in_interval=1.5,
        theta=0.7,
        callbacks=report,
        callbacks_every_iters=25,
        random_state=seed,
    )
    affinities = affinity.PerplexityBasedNN(perplexity=PERPLEXITY, knn_index=index)
    return np.array(layout.fit(affinities=affinities, initialization=start))
