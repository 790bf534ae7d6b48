"""The consensus, and how it and the resamples fare against a reference graph."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.discovery.consensus import Tally
from whyboard.engines.discovery.evaluation import CORRECT, INCORRECT, SEMI_CORRECT, Reference
from whyboard.engines.discovery.graph import Found
from whyboard.engines.discovery.knowledge import Knowledge, descendants
from whyboard.engines.discovery.search import Resampled
from whyboard.specs.discovery.dataset import Dataset
from whyboard.specs.discovery.model import stable
from whyboard.specs.discovery.people import pipeline
from whyboard.specs.discovery.prior import Prior
from whyboard.specs.sources.graphs import read_edges

VERDICTS = np.array(["not scored", "semi-correct", "correct", "incorrect"])


@dataclass(frozen=True)
class Truth:
    """The reference among the analysed variables. Without one, it has no arcs."""

    names: list[str]  # of its nodes
    reference: Reference
    given: bool
    unused: int = 0  # its edges that touch a column that is not analysed


def has_reference(values: Any) -> bool:
    return values["reference"] is not None


@pipeline.stage
def truth(dataset: Dataset, reference: Any) -> Truth:
    pairs = [] if reference is None else read_edges(reference, list(dataset.spellings), "column")
    visits = {variable.name for variable in dataset.variables if variable.visit is not None}
    by_visit = any(name in visits for pair in pairs for name in pair)
    nodes = [variable.name if by_visit else variable.measurement for variable in dataset.variables]
    place = {name: number for number, name in enumerate(dict.fromkeys(nodes))}
    arcs = np.zeros((len(place), len(place)), bool)
    usable = [(place[a], place[b]) for a, b in pairs if a in place and b in place and a != b]
    for pair in usable:
        arcs[pair] = True
    measurement = np.array([place[name] for name in nodes])
    return Truth(list(place), Reference(arcs, measurement), reference is not None, len(pairs) - len(usable))


@pipeline.table("edges")
def edges(
    joined: pd.DataFrame, tallied: Tally, prior: Prior, truth: Truth, min_frequency: float
) -> pd.DataFrame:
    shown = joined[~joined.association & stable(tallied, min_frequency)[joined.index]].drop(
        columns="association"
    )
    if truth.given:
        found = tallied.edges[shown.index]
        verdict = pd.array(VERDICTS[truth.reference.verdicts(found, prior.knowledge)], "str")
        shown = shown.assign(verdict=verdict, indirect=truth.reference.indirect(found))
    return shown.reset_index(drop=True)


def scores(
    reference: Reference, knowledge: Knowledge, consensus: np.ndarray, resampled: Resampled
) -> dict[str, dict[str, float]]:
    graphs = {"consensus": Resampled.of([Found(consensus)]), "resamples": resampled}
    return {name: reference.score(each, knowledge) for name, each in graphs.items()}


@pipeline.table("evaluation", when=has_reference)
def evaluation(
    truth: Truth, prior: Prior, tallied: Tally, resampled: Resampled, min_frequency: float
) -> pd.DataFrame:
    found = scores(truth.reference, prior.knowledge, tallied.edges[stable(tallied, min_frequency)], resampled)
    return pd.DataFrame([{"graph": name} | score for name, score in found.items()])


@pipeline.table("occurrence", when=has_reference)
def occurrence(truth: Truth, prior: Prior, resampled: Resampled) -> pd.DataFrame:
    """The reference's edges, and then the false ones, each with its share of the resamples."""
    arcs, names = truth.reference.arcs, np.array(truth.names, object)
    _, ends, verdict = truth.reference.merged(resampled, prior.knowledge)
    counts = np.zeros((*arcs.shape, len(VERDICTS)), np.int32)
    np.add.at(counts, (*ends.T, verdict), 1)
    a, b = np.nonzero(np.triu(arcs | arcs.T | counts.any(axis=2)))
    shares, paths = counts[a, b] / resampled.count, descendants(arcs)
    turned = (arcs[b, a] | paths[b, a]) & ~arcs[a, b]
    known = arcs[a, b] | arcs[b, a]
    frame = pd.DataFrame(
        {
            "source": pd.array(names[np.where(turned, b, a)], "str"),
            "target": pd.array(names[np.where(turned, a, b)], "str"),
            "in_reference": known,
            "occurrence": counts[a, b].sum(axis=1) / resampled.count,
            "correct": shares[:, CORRECT],
            "semi_correct": shares[:, SEMI_CORRECT],
            "incorrect": shares[:, INCORRECT],
            "indirect": ~known & (paths[a, b] | paths[b, a]),
        }
    )
    return frame.sort_values(
        ["in_reference", "occurrence"], ascending=False, kind="stable", ignore_index=True
    )
