"""From a cohort to a fitted model and its tables."""

from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.graphs import score_edges
from whyboard.engines.common.job import Job
from whyboard.engines.hawkes import measures
from whyboard.engines.hawkes.bands import (
    EFFECT_ONLY,
    FOLLOWED,
    NOT_FOLLOWED,
    followed_by_chance,
    sequence_bands,
)
from whyboard.engines.hawkes.design import Design, prepare
from whyboard.engines.hawkes.fit import EffectFit, Request, fit_all, fit_effect, gradient_noise
from whyboard.specs.hawkes.log import Log, pipeline
from whyboard.specs.pairs import Pair
from whyboard.specs.sources.graphs import read_edges


@pipeline.stage
def design(cohort: Log, window: float | None, method: str, job: Job) -> Design:
    job.progress("Preparing the fit")
    return prepare(cohort.events, window, paper=method == "paper")


@pipeline.stage
def free_fits(design: Design, penalty: float, job: Job) -> list[EffectFit]:
    return fit_all(design, penalty, job)


@pipeline.stage
def feedback(log: Log, confirmed: Any, deleted: Any) -> dict[str, list[Pair]]:
    """The two lists, spelt as in the log."""
    kept, removed = (read_edges(pairs, log.types, "event type") for pairs in (confirmed, deleted))
    if both := sorted(set(kept) & set(removed)):
        raise WhyboardError(
            f"{both[0][0]} → {both[0][1]} is both confirmed and deleted. Take it off one list."
        )
    return {"confirmed": kept, "deleted": removed}


@pipeline.stage
def requests(cohort: Log, feedback: dict) -> list[Request]:
    """One for each effect that has feedback. Feedback on types outside the cohort waits."""
    code = {name: place for place, name in enumerate(cohort.types)}
    judged: dict[int, dict[str, tuple[int, ...]]] = {}
    for verdict, pairs in feedback.items():
        for cause, effect in sorted(pairs):
            if cause in code and effect in code:
                causes = judged.setdefault(code[effect], {})
                causes[verdict] = (*causes.get(verdict, ()), code[cause])
    return [Request(effect, **causes) for effect, causes in judged.items()]


@pipeline.stage(itemwise=("requests",))
def fits(
    design: Design, penalty: float, free_fits: list[EffectFit], requests: list[Request], each: Any
) -> list[EffectFit]:
    """Only the effects whose feedback has changed are solved again."""
    refits = each(fit_effect, requests, design, penalty, gradient_noise(design), free_fits, label="Refitting")
    by_effect = {fit.effect: fit for fit in refits}
    return [by_effect.get(fit.effect, fit) for fit in free_fits]


@pipeline.stage
def measured(design: Design, fits: list[EffectFit]) -> measures.Edges:
    return measures.measure_edges(design, fits)


@pipeline.table("edges")
def edges(cohort: Log, design: Design, measured: measures.Edges, feedback: dict) -> pd.DataFrame:
    """Best supported first."""
    names = np.array(cohort.types, object)
    confirmed = set(feedback["confirmed"])
    pairs = list(zip(measured.cause, measured.effect))
    followed = [
        np.count_nonzero(sequence_bands(cohort.events, *pair, design.window) == FOLLOWED) for pair in pairs
    ]
    columns = {
        "cause": pd.array(names[measured.cause], "str"),
        "effect": pd.array(names[measured.effect], "str"),
        "strength": measured.strength,
        "share": measured.share,
        "coverage": np.array(followed) / cohort.events.sequences,
        "lag": measured.lag,
        "p_value": measured.p_value,
        "status": pd.array(
            ["confirmed" if (names[c], names[e]) in confirmed else "found" for c, e in pairs], "str"
        ),
        "statistic": measured.statistic,
        "observed": measured.observed,
    }
    order = np.lexsort((measured.effect, measured.cause, -measured.statistic.round(3)))
    return pd.DataFrame({name: column[order] for name, column in columns.items()})


@pipeline.table("pairs")
def pairs(cohort: Log, fits: list[EffectFit]) -> pd.DataFrame:
    names = pd.array(cohort.types, "str")
    score = np.array([fit.evidence for fit in fits]).T.ravel()
    order = np.argsort(-score.round(3), kind="stable")
    cause, effect = np.divmod(order, len(names))
    return pd.DataFrame({"cause": names[cause], "effect": names[effect], "score": score[order]})


@pipeline.table("bands")
def bands(cohort: Log, design: Design, edges: pd.DataFrame, job: Job) -> pd.DataFrame:
    code = {name: place for place, name in enumerate(cohort.types)}
    counts, expected = np.zeros((len(edges), 4), int), np.zeros(len(edges))
    for row, pair in enumerate(zip(edges.cause.map(code), edges.effect.map(code))):
        job.progress("Counting sequences for each edge", row / len(edges))
        counts[row] = np.bincount(sequence_bands(cohort.events, *pair, design.window), minlength=4)
        expected[row] = followed_by_chance(cohort.events, *pair, design.window, design.step)
    return edges[["cause", "effect"]].assign(
        followed=counts[:, FOLLOWED],
        not_followed=counts[:, NOT_FOLLOWED],
        effect_only=counts[:, EFFECT_ONLY],
        expected=expected,
    )


@pipeline.table("summary")
def summary(cohort: Log, design: Design, fits: list[EffectFit]) -> pd.DataFrame:
    row = {
        "sequences": cohort.events.sequences,
        "events": len(cohort.events.time),
        "types": cohort.events.types,
        "window": design.window,
        "log_likelihood": measures.log_likelihood(fits),
        "bic": measures.bic(design, fits),
    }
    return pd.DataFrame([row])


@pipeline.stage
def known_edges(reference: Any, log: Log, cohort: Log) -> set[Pair] | None:
    """The reference among the cohort's types, self-loops aside."""
    if reference is None:
        return None
    pairs = read_edges(reference, log.types, "event type")
    return {
        (cause, effect) for cause, effect in pairs if cause != effect and {cause, effect} <= set(cohort.types)
    }


@pipeline.table("evaluation", when=lambda values: values["reference"] is not None)
def evaluation(edges: pd.DataFrame, known_edges: set[Pair] | None) -> pd.DataFrame:
    if known_edges is None:
        return pd.DataFrame()
    score = score_edges({pair for pair in zip(edges.cause, edges.effect) if pair[0] != pair[1]}, known_edges)
    measures = ["correct", "extra", "missed", "precision", "recall", "f1"]
    return pd.DataFrame([{name: getattr(score, name) for name in measures}])
