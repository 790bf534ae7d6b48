"""The searches, and the tables of edges that they give."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.job import Job
from whyboard.engines.discovery import search
from whyboard.engines.discovery.consensus import Tally, tally
from whyboard.engines.discovery.effects import causal_marks, direct_effects, one_dag
from whyboard.engines.discovery.graph import ARROW, CIRCLE, TAIL, Found
from whyboard.engines.discovery.sample import Moments, moments
from whyboard.engines.discovery.search import Method, Resampled
from whyboard.specs.discovery.dataset import Dataset, Variable
from whyboard.specs.discovery.people import pipeline
from whyboard.specs.discovery.prior import Prior
from whyboard.specs.pairs import Pair

# By the marks at the source and at the target.
MARKS = {
    (TAIL, ARROW): "-->",
    (CIRCLE, ARROW): "o->",
    (TAIL, TAIL): "---",
    (CIRCLE, CIRCLE): "o-o",
    (ARROW, ARROW): "<->",
}


@dataclass(frozen=True)
class Dag:
    """One DAG that agrees with the graph of the whole data and with the knowledge."""

    edges: tuple[Pair, ...]
    chosen: tuple[Pair, ...]  # those of `edges` that the graph does not settle as cause and effect
    left_out: tuple[tuple[str, str, str], ...]  # two names, and "<->", "association" or "cycle"


def edge_frame(names: Sequence[str], edges: np.ndarray, **more: Any) -> pd.DataFrame:
    """Rows of `Found.edges` by name, arrows from the left and symmetric marks in alphabetical order."""
    rows = []
    for a, b, at_a, at_b in edges.tolist():
        turned = names[a] > names[b] if at_a == at_b else at_a == ARROW
        rows.append(
            (names[b], names[a], MARKS[at_b, at_a]) if turned else (names[a], names[b], MARKS[at_a, at_b])
        )
    return pd.DataFrame(rows, columns=["source", "target", "mark"], dtype="str").assign(**more)


def stable(tallied: Tally, min_frequency: float) -> np.ndarray:
    return tallied.frequency >= min_frequency - 1e-9


@pipeline.stage
def whole_moments(dataset: Dataset) -> Moments:
    return moments(dataset.sample)


@pipeline.stage
def whole_graph(dataset: Dataset, whole_moments: Moments, prior: Prior, method: Method, job: Job) -> Found:
    job.progress(f"Searching with {search.NAMES[method.algorithm]}")
    return search.search(whole_moments, dataset.sample.start, prior.knowledge, method, job.check)


@pipeline.stage
def halves(algorithm: str, resampling: str) -> bool:
    return Method(algorithm).takes_halves(resampling)


@pipeline.stage
def draws(dataset: Dataset, resamples: int, seed: int, halves: bool, job: Job) -> Sequence[Any]:
    return search.draw_all(dataset.sample, resamples, seed, halves, job)


@pipeline.stage
def resampled(
    dataset: Dataset,
    whole_graph: Found,
    draws: Sequence[Any],
    prior: Prior,
    method: Method,
    resampling: str,
    job: Job,
) -> Resampled:
    """Without resamples, the search of the whole data stands alone."""
    if not draws:
        return Resampled.of([whole_graph])
    return search.search_all(draws, dataset.sample, prior.knowledge, method.for_resamples(resampling), job)


@pipeline.stage
def tallied(dataset: Dataset, resampled: Resampled) -> Tally:
    return tally(resampled, len(dataset.variables))


@pipeline.stage
def joined(dataset: Dataset, whole_moments: Moments, prior: Prior, tallied: Tally) -> pd.DataFrame:
    """Every pair that any resample joined, best supported first, and indexed by its row in `tallied`."""
    a, b = tallied.edges[:, :2].T
    start, wave = dataset.sample.start, np.maximum(dataset.sample.wave[a], dataset.sample.wave[b])
    frame = edge_frame(
        dataset.names,
        tallied.edges,
        frequency=tallied.frequency,
        mark_frequency=tallied.shares.max(axis=1),
        association=prior.knowledge.associated(a, b),
    )
    strength = np.abs(whole_moments.correlation[wave, start[a], start[b]]).round(9)
    return frame.iloc[np.lexsort((-strength, -frame.mark_frequency, -frame.frequency))]


@pipeline.table("pairs")
def pairs(joined: pd.DataFrame) -> pd.DataFrame:
    return joined[~joined.association].drop(columns="association").reset_index(drop=True)


@pipeline.table("associations")
def associations(joined: pd.DataFrame, tallied: Tally, min_frequency: float) -> pd.DataFrame:
    shown = joined[joined.association & stable(tallied, min_frequency)[joined.index]]
    ends = np.sort(shown[["source", "target"]].to_numpy(object), axis=1)
    return pd.DataFrame(ends, columns=["source", "target"], dtype="str").assign(
        frequency=shown.frequency.to_numpy()
    )


@pipeline.table("whole")
def whole(dataset: Dataset, whole_graph: Found, prior: Prior) -> pd.DataFrame:
    causal = whole_graph.edges[~prior.knowledge.associated(*whole_graph.edges[:, :2].T)]
    return edge_frame(dataset.names, causal).sort_values(["source", "target"], ignore_index=True)


@pipeline.stage
def dag(dataset: Dataset, whole_graph: Found, prior: Prior) -> Dag:
    names, marks = dataset.names, causal_marks(whole_graph, prior.knowledge)
    arrows, left_out = one_dag(marks, whole_graph.order, prior.knowledge.required)
    ends = whole_graph.edges[:, :2]
    reasons = [(a, b, "<->" if marks[b, a] == ARROW else "cycle") for a, b in left_out]
    reasons += [(a, b, "association") for a, b in ends[prior.knowledge.associated(*ends.T)]]
    return Dag(
        tuple((names[a], names[b]) for a, b in arrows),
        tuple((names[a], names[b]) for a, b in arrows if (marks[b, a], marks[a, b]) != (TAIL, ARROW)),
        tuple((names[a], names[b], why) for a, b, why in reasons),
    )


@pipeline.table("effects")
def effects(
    dataset: Dataset, whole_moments: Moments, whole_graph: Found, prior: Prior, algorithm: str
) -> pd.DataFrame:
    marks = causal_marks(whole_graph, prior.knowledge)
    columns = [term for variable in dataset.variables for term in _terms(variable)]
    rows = []
    for found in direct_effects(
        marks, dataset.sample, whole_moments, prior.knowledge.time, algorithm == "fci"
    ):
        (source, cause, cause_spread), (target, effect, effect_spread) = (
            columns[found.cause],
            columns[found.effect],
        )
        slope, margin = np.array([found.slope, found.margin]) * effect_spread / cause_spread
        outcome = f"probability of {effect[0]}" if effect else "SD"
        unit = f"{outcome} for {cause[0]} against {cause[1]}" if cause else f"{outcome} per SD"
        rows.append((source, target, slope, slope - margin, slope + margin, unit))
    kinds = {"source": "str", "target": "str", "effect": float, "low": float, "high": float, "unit": "str"}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def _terms(variable: Variable) -> list[tuple[str, tuple[str, ...], float]]:
    """Per column: the variable, the level and the one it is set against, and what undoes an indicator's scaling."""
    if not variable.levels:
        return [(variable.name, (), 1.0)]
    usual, *others = (variable.levels[place] for place in variable.indicated())
    return [
        (variable.name, (level, usual), sd)
        for level, sd in zip(others, np.nanstd(variable.columns(), axis=0))
    ]
