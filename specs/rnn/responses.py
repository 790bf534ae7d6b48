"""What the units respond to, beside an untrained network's, and the clusters that this gives."""

from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.job import Job
from whyboard.engines.rnn.clusters import Clusters, cluster, silhouettes
from whyboard.engines.rnn.windows import Windows
from whyboard.specs.rnn.cases import Cases
from whyboard.specs.rnn.model import Prepared
from whyboard.specs.rnn.series import Series
from whyboard.specs.rnn.timeline import pipeline

USUAL_CLUSTERS = 10


def _measure(
    network: Any, layer: str, windows: Windows, cases: Cases, states: str, job: Job, whose: str
) -> Any:
    job.progress(f"Running {whose}")
    from whyboard.engines.rnn.activity import measure_activity
    from whyboard.engines.rnn.layers import Recorder

    recorder = Recorder(network.picking(None, cases.steps), layer)
    return measure_activity(recorder, windows, cases.values, states == "all", job, whose)


@pipeline.stage
def activity(
    connected: Any, layer_name: str, prepared: Prepared, windowed: Cases, states: str, job: Job
) -> Any:
    return _measure(connected, layer_name, prepared.windows, windowed, states, job, "the model")


@pipeline.stage
def untrained(
    connected: Any, layer_name: str, prepared: Prepared, windowed: Cases, states: str, seed: int, job: Job
) -> np.ndarray:
    """Each feature's mean response in the same architecture with random weights."""
    from whyboard.engines.rnn.activity import thinned

    twin = connected.untrained(seed + 1)  # not the weights that training began from
    # Thinning moves the result less than another draw of the weights would.
    windows = thinned(prepared.windows) if states == "all" else prepared.windows
    found = _measure(twin, layer_name, windows, windowed, states, job, "an untrained network")
    return found.response.mean(axis=0)


@pipeline.stage
def clusters(
    activity: Any, clustering: str, unit_clusters: int | None, feature_clusters: int | None, seed: int
) -> Clusters:
    usual = [int(np.clip(round(np.sqrt(size)), 2, USUAL_CLUSTERS)) for size in activity.response.shape]
    if clustering == "coclustering":
        usual[1] = unit_clusters or min(usual)
    return cluster(
        activity.response, clustering, unit_clusters or usual[0], feature_clusters or usual[1], seed
    )


@pipeline.table("response")
def response(activity: Any, series: Series) -> pd.DataFrame:
    unit, feature = np.indices(activity.response.shape).reshape(2, -1)
    names = pd.array(series.names, "str")
    return pd.DataFrame({"unit": unit, "feature": names[feature], "response": activity.response.ravel()})


@pipeline.table("units")
def unit_table(activity: Any, clusters: Clusters) -> pd.DataFrame:
    direction = pd.array(np.where(activity.backward, "backward", "forward"), "str")
    return pd.DataFrame(
        {"unit": np.arange(len(direction)), "cluster": clusters.units, "direction": direction}
    )


@pipeline.table("links")
def links(activity: Any, clusters: Clusters) -> pd.DataFrame:
    means = clusters.links(activity.response)
    units, features = np.indices(means.shape).reshape(2, -1)
    return pd.DataFrame({"unit_cluster": units, "feature_cluster": features, "response": means.ravel()})


@pipeline.table("silhouette")
def silhouette(activity: Any, clustering: str, seed: int, job: Job) -> pd.DataFrame:
    rows = list(silhouettes(activity.response, clustering, seed, job))
    return pd.DataFrame(rows, columns=["k", "units", "features"], dtype=float).astype({"k": int})
