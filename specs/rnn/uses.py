"""What the forecast really uses: overall, in one case, and when features are shuffled."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.job import Job
from whyboard.engines.rnn.clusters import Clusters
from whyboard.engines.rnn.projection import embed, principal_components
from whyboard.engines.rnn.windows import evenly
from whyboard.specs.rnn.cases import Cases
from whyboard.specs.rnn.model import Prepared
from whyboard.specs.rnn.series import Series
from whyboard.specs.rnn.timeline import Timeline, pipeline

SHUFFLED_CASES, SHUFFLED_FEATURES = 1_000, 10


def rmse(forecast: np.ndarray, truth: np.ndarray) -> float:
    errors = (forecast - truth)[np.isfinite(forecast - truth)]
    return float(np.sqrt(np.mean(errors**2))) if len(errors) else np.nan


@pipeline.stage
def attributor(network: Any, prepared: Prepared, attribution: str) -> Any:
    from whyboard.engines.rnn.attribution import Attributor

    return Attributor(network, prepared.windows, prepared.spread, attribution == "gradient_x_input")


@pipeline.stage
def gradients(attributor: Any, job: Job) -> Any:
    from whyboard.engines.rnn.attribution import measure_importance

    return measure_importance(attributor, job)


def _by_lag(series: Series, **columns: np.ndarray) -> pd.DataFrame:
    """From arrays of steps x features, oldest step first."""
    feature, lag = np.indices(next(iter(columns.values())).T.shape).reshape(2, -1)
    values = {name: array[::-1].T.ravel().astype(float) for name, array in columns.items()}
    return pd.DataFrame({"feature": pd.array(series.names, "str")[feature], "lag": lag} | values)


@pipeline.table("importance")
def importance(gradients: Any, series: Series, attribution: str) -> pd.DataFrame:
    signed = {"signed": gradients.signed_mean} if attribution == "gradient_x_input" else {}
    return _by_lag(series, importance=gradients.mean, **signed)


@pipeline.stage
def skip_term(fitted: Any, gradients: Any, prepared: Prepared, attribution: str) -> np.ndarray:
    """The part of each step's and feature's importance that the built-in model's skip term alone would give."""
    part = np.zeros_like(gradients.mean)
    if fitted.training:
        newest = prepared.windows.inputs[prepared.windows.ends]
        size = np.abs(newest).mean(axis=0) if attribution == "gradient_x_input" else prepared.spread
        part[-1] = np.minimum(np.abs(fitted.module.skip.numpy()) * size, gradients.mean[-1])
    return part


@pipeline.table("features")
def feature_table(
    series: Series, gradients: Any, clusters: Clusters, activity: Any, untrained: np.ndarray
) -> pd.DataFrame:
    """Most important first."""
    columns = {
        "feature": pd.array(series.names, "str"),
        "cluster": clusters.features,
        "importance": gradients.mean.sum(axis=0),
        "lag": gradients.mean[::-1].argmax(axis=0),
        "response": activity.response.mean(axis=0),
        "untrained_response": untrained,
    } | dict(zip(["low", "middle", "high"], activity.sizes))
    return pd.DataFrame(columns).sort_values(
        ["importance", "feature"], ascending=[False, True], ignore_index=True
    )


@pipeline.table("summary")
def summary(
    series: Series, windowed: Cases, prepared: Prepared, gradients: Any, skip_term: np.ndarray
) -> pd.DataFrame:
    """The model and persistence are scored on the same windows."""
    comparable = prepared.scored & np.isfinite(windowed.last)
    scored = comparable if comparable.any() else prepared.scored
    row = {
        "windows": len(windowed),
        "rmse": rmse(gradients.forecast[scored], windowed.truth[scored]),
        "persistence_rmse": rmse(windowed.last[scored], windowed.truth[scored]),
        "scored": int(scored.sum()),
        "features": len(series.features),
        "filled": windowed.filled,
        "dropped": windowed.dropped,
        "skip_share": skip_term.sum() / (gradients.mean.sum() or 1),
    }
    return pd.DataFrame([row])


@pipeline.table("forecasts", individual=True)
def forecasts(timeline: Timeline, windowed: Cases, prepared: Prepared, gradients: Any) -> pd.DataFrame:
    columns = {
        "case": np.arange(len(windowed)),
        "time": timeline.times[windowed.ends],
        "forecast": gradients.forecast,
        "truth": windowed.truth,
        "persistence": windowed.last,
        "scored": prepared.scored,
    }
    return pd.DataFrame(columns)


@dataclass(frozen=True)
class Explainer:
    """Attributions for any one case, as `attribution` asks."""

    attributor: Any
    baseline: np.ndarray | None  # for integrated gradients

    def explain(self, case: int) -> tuple[np.ndarray, Any]:
        """Steps x features, and for integrated gradients their account of the forecast."""
        from whyboard.engines.rnn.attribution import integrate

        windows = self.attributor.windows
        if not 0 <= case < len(windows):
            raise WhyboardError(f"There is no case {case:,}: they run from 0 to {len(windows) - 1:,}.")
        window = windows.take([case]).array()
        if self.baseline is None:
            return self.attributor.of(window)[1][0], None
        found = integrate(self.attributor.network, window[0], self.baseline.astype(window.dtype))
        return found.values, found


@pipeline.stage
def explainer(attributor: Any, prepared: Prepared, attribution: str, baseline: str) -> Explainer:
    start = prepared.mean if baseline == "mean" else np.zeros_like(prepared.mean)
    return Explainer(attributor, start if attribution == "integrated" else None)


@pipeline.stage
def explained(explainer: Explainer, windowed: Cases, case: int | None) -> tuple[int, np.ndarray, Any]:
    number = len(windowed) - 1 if case is None else case
    return number, *explainer.explain(number)


@pipeline.table("case", individual=True)
def case_table(explained: tuple, series: Series, windowed: Cases) -> pd.DataFrame:
    case, values, _ = explained
    window = windowed.values[windowed.ends[case] + 1 - windowed.steps : windowed.ends[case] + 1]
    table = _by_lag(series, value=window, attribution=values)
    table.insert(0, "case", case)
    return table


@pipeline.table("completeness", when=lambda values: values["attribution"] == "integrated", individual=True)
def completeness(explained: tuple) -> pd.DataFrame:
    case, values, found = explained
    row = {"forecast": found.forecast, "baseline_forecast": found.baseline_forecast, "total": values.sum()}
    return pd.DataFrame([{"case": case} | row | {"gap": found.gap}])


@pipeline.stage
def profiles(attributor: Any, clusters: Clusters, job: Job) -> np.ndarray:
    from whyboard.engines.rnn.attribution import cluster_profiles

    return cluster_profiles(attributor, clusters.features, job)


@pipeline.stage
def components(profiles: np.ndarray) -> np.ndarray:
    return principal_components(profiles)


@pipeline.stage
def embedding(components: np.ndarray, seed: int, job: Job) -> np.ndarray:
    job.progress("Laying out the cases")
    return embed(components, seed, job)


@pipeline.table("projection", individual=True)
def projection(embedding: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"case": np.arange(len(embedding)), "x": embedding[:, 0], "y": embedding[:, 1]})


@pipeline.table("shuffle")
def shuffle(
    network: Any,
    prepared: Prepared,
    windowed: Cases,
    series: Series,
    gradients: Any,
    activity: Any,
    seed: int,
    job: Job,
) -> pd.DataFrame:
    """The top features one by one, then together, beside as many picked by response and at random."""
    from whyboard.engines.rnn.attribution import ranking
    from whyboard.engines.rnn.shuffle import shuffled_forecasts

    pool = np.flatnonzero(prepared.scored) if prepared.scored.sum() >= 100 else np.arange(len(windowed))
    cases, names = pool[evenly(len(pool), SHUFFLED_CASES)], series.names
    size = int(np.clip(len(names) // 4, 1, SHUFFLED_FEATURES))
    sets = [(names[feature], "alone", np.array([feature])) for feature in gradients.top[:SHUFFLED_FEATURES]]
    sets += [
        (f"Top {size} by importance", "importance", gradients.top[:size]),
        (f"Top {size} by response", "response", ranking(activity.response.mean(axis=0))[:size]),
        (f"{size} at random", "random", np.random.default_rng(seed).permutation(np.argsort(names))[:size]),
    ]
    after = shuffled_forecasts(network, prepared.windows.take(cases), [each[2] for each in sets], seed, job)
    before, truth = gradients.forecast[cases], windowed.truth[cases]
    rows = [
        (name, chosen, change := rmse(moved, before), change / (before.std() or np.nan), rmse(moved, truth))
        for (name, chosen, _), moved in zip(sets, after)
    ]
    table = pd.DataFrame(rows, columns=["shuffled", "chosen", "change", "relative_change", "error_increase"])
    return table.assign(error_increase=table.error_increase - rmse(before, truth))
