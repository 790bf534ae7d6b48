"""The two studies of Shen and others (2020): algorithms by levels of knowledge, and SEM's recovery of edges."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whyboard.engines.common.job import Job
from whyboard.engines.discovery import search
from whyboard.engines.discovery.consensus import tally
from whyboard.engines.discovery.evaluation import Reference, additions_to_recover, deletions
from whyboard.engines.discovery.graph import ARROW
from whyboard.engines.discovery.knowledge import Knowledge, descendants
from whyboard.engines.discovery.partial import pose
from whyboard.engines.discovery.sample import moments
from whyboard.engines.discovery.search import Method, Resampled
from whyboard.specs.discovery.dataset import Dataset
from whyboard.specs.discovery.model import edge_frame, stable
from whyboard.specs.discovery.people import pipeline
from whyboard.specs.discovery.prior import Prior
from whyboard.specs.discovery.scoring import VERDICTS, Truth, has_reference, scores

MOST_VARIABLES = 60
SCORES = ["correct", "semi_correct", "incorrect", "precision", "recall"]
COLUMNS = ["algorithm", "knowledge", "edges", *SCORES, "mean_precision", "mean_recall"]


@dataclass(frozen=True)
class Trial:
    algorithm: str
    knowledge: str  # "none", "spec" or "visits"
    edges: pd.DataFrame  # the consensus, between the reference's nodes
    scores: dict[str, dict[str, float]]


@pipeline.stage
def trials(
    dataset: Dataset,
    prior: Prior,
    truth: Truth,
    penalty: float,
    alpha: float,
    depth: int,
    resamples: int,
    resampling: str,
    min_frequency: float,
    seed: int,
    job: Job,
) -> list[Trial]:
    """Levels that would repeat the one before are left out, and so is everything for a large graph."""
    if len(dataset.variables) > MOST_VARIABLES:
        return []
    everything, first = np.arange(len(dataset.variables)), np.flatnonzero(prior.knowledge.time == 0)
    levels = {"none": (first, Knowledge.none(np.zeros(len(first), np.int64)))}
    if prior.says_anything:
        levels["spec"] = first, prior.knowledge.only(first)
    if len(first) < len(everything):
        levels["visits"] = everything, prior.knowledge
    found = []
    for level, (variables, knowledge) in levels.items():
        if len(variables) < 2:
            continue
        sample = dataset.sample.only(variables)
        reference = replace(truth.reference, measurement=truth.reference.measurement[variables])
        draws = {half: search.draw_all(sample, resamples, seed, half, job) for half in (False, True)}
        for algorithm in search.NAMES:
            method = Method(algorithm, penalty, alpha, depth)
            graphs = Resampled.of(
                [search.search(moments(sample), sample.start, knowledge, method, job.check)]
            )
            if resamples:
                chosen = draws[method.takes_halves(resampling)]
                graphs = search.search_all(chosen, sample, knowledge, method.for_resamples(resampling), job)
            tallied = tally(graphs, len(variables))
            keep = stable(tallied, min_frequency)
            edges = _by_measurement(
                truth.names, reference, knowledge, tallied.edges[keep], tallied.frequency[keep]
            )
            found.append(
                Trial(algorithm, level, edges, scores(reference, knowledge, tallied.edges[keep], graphs))
            )
    return found


def _by_measurement(
    names: list[str], reference: Reference, knowledge: Knowledge, edges: np.ndarray, frequency: np.ndarray
) -> pd.DataFrame:
    """For each pair of measurements, the edge that decides its verdict."""
    verdict = reference.verdicts(edges, knowledge)
    mapped = np.column_stack([reference.measurement[edges[:, :2]], edges[:, 2:]])
    frame = edge_frame(
        names, mapped, frequency=frequency, verdict=VERDICTS[verdict], indirect=reference.indirect(edges)
    )
    order = np.lexsort((-frequency, ~(edges[:, 2:] == ARROW).any(axis=1), -verdict))
    repeated = pd.DataFrame(np.sort(mapped[order, :2], axis=1)).duplicated().to_numpy()
    return frame.iloc[order[~repeated & (verdict[order] > 0)]].reset_index(drop=True)


@pipeline.table("study", when=has_reference)
def study(trials: list[Trial]) -> pd.DataFrame:
    rows = [
        [trial.algorithm, trial.knowledge, len(trial.edges)]
        + [trial.scores["consensus"][name] for name in SCORES]
        + [trial.scores["resamples"][name] for name in ("precision", "recall")]
        for trial in trials
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


@pipeline.table("recovery", when=has_reference)
def recovery(dataset: Dataset, truth: Truth, penalty: float, seed: int, job: Job) -> pd.DataFrame:
    """On the first visit and without knowledge. A reference with a cycle is no model that SEM can start from."""
    first = np.flatnonzero(dataset.sample.wave == 0)
    nodes, sample = truth.reference.measurement[first], dataset.sample.only(first)
    dag = truth.reference.arcs[np.ix_(nodes, nodes)]
    possible = len(dataset.variables) <= MOST_VARIABLES and not descendants(dag).diagonal().any()
    cases = deletions(dag, np.random.default_rng(seed)) if possible else []
    problem = pose(moments(sample), sample.start, Knowledge.none(sample.wave), penalty)
    steps = np.array(job.map(additions_to_recover, cases, problem, dag, label="Deleting edges"), float)
    labels = [
        ", ".join(f"{truth.names[nodes[a]]} → {truth.names[nodes[b]]}" for a, b in case) for case in cases
    ]
    columns = {"deleted": np.array([len(case) for case in cases], int), "edges": pd.array(labels, "str")}
    return pd.DataFrame(columns | {"recovered": steps > 0, "additions": np.where(steps > 0, steps, np.nan)})
