"""From a cohort to a fitted model, its tables and its findings."""

from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.graphs import score_edges
from whyboard.engines.common.job import Job
from whyboard.engines.hawkes import measures
from whyboard.engines.hawkes.bands import FOLLOWED, sequence_bands
from whyboard.engines.hawkes.design import Design, prepare
from whyboard.engines.hawkes.fit import EffectFit, Request, fit_all, fit_effect, gradient_noise
from whyboard.specs.hawkes.log import Log, pipeline
from whyboard.specs.sources.graphs import read_edges
from whyboard.specs.wording import count, digits, percent, span

Pair = tuple[str, str]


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


@pipeline.stage(itemwise=("feedback",))
def fits(
    cohort: Log, design: Design, penalty: float, free_fits: list[EffectFit], feedback: dict, each: Any
) -> list[EffectFit]:
    """Only the effects that have feedback are solved again. Feedback on types outside the cohort waits."""
    code = {name: place for place, name in enumerate(cohort.types)}
    judged: dict[int, dict[str, list[int]]] = {}
    for verdict, pairs in feedback.items():
        for cause, effect in sorted(pairs):
            if cause in code and effect in code:
                judged.setdefault(code[effect], {}).setdefault(verdict, []).append(code[cause])
    requests = [
        Request(effect, **{k: tuple(v) for k, v in causes.items()}) for effect, causes in judged.items()
    ]
    refits = each(fit_effect, requests, design, penalty, gradient_noise(design), free_fits, label="Refitting")
    by_effect = dict(zip(judged, refits))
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


def describe_edge(edge: Any, clock: bool) -> str:
    return (
        f"each {edge.cause} brings on {digits(edge.strength)} more {edge.effect}, typically "
        f"{span(edge.lag, clock)} later, which accounts for {percent(edge.share)} of them"
    )


@pipeline.stage
def headline(cohort: Log, edges: pd.DataFrame) -> str:
    between = edges[(edges.cause != edges.effect) & (edges.strength > 0)]
    among = f"among {count(len(cohort.types), 'event type')} in {count(cohort.events.sequences, 'sequence')}"
    if between.empty:
        return f"No event type was found to bring on another, {among}."
    clearest = describe_edge(between.iloc[0], cohort.clock)
    return f"{count(len(between), 'link')} {among}. The clearest: {clearest}."


@pipeline.stage
def text(
    headline: str, cohort: Log, design: Design, edges: pd.DataFrame, evaluation: pd.DataFrame, feedback: dict
) -> list[str]:
    between = edges[(edges.cause != edges.effect) & (edges.strength > 0)]
    lines = [headline]
    lines += [f"Also, {describe_edge(edge, cohort.clock)}." for edge in between.iloc[1:5].itertuples()]
    if loops := int((edges.cause == edges.effect).sum()):
        lines.append(f"{count(loops, 'event type')} also bring{'s' * (loops == 1)} on more of the same type.")
    for score in evaluation.itertuples():
        lines.append(
            f"Against the reference, self-loops aside: {score.correct} correct, {score.extra} extra and "
            f"{score.missed} missed (F1 {score.f1:.2f})."
        )
    if judged := [f"{len(pairs)} {verdict}" for verdict, pairs in feedback.items() if pairs]:
        lines.append(f"Edges judged by you: {', '.join(judged)}.")
    lines.append(
        f"The fit covers {count(len(cohort.events.time), 'event')}, and looks for effects within "
        f"{span(design.window, cohort.clock)}."
    )
    if (tied := float(np.mean(cohort.events.gaps() == 0))) > 0:
        lines.append(
            f"{percent(tied)} of events share their time with the one before; those never excite each other."
        )
    lines += cohort.notes
    lines.append(
        "A link means that one event predicts more of another. An unrecorded common cause can do that too, "
        "and p-values are not adjusted for the selection of edges."
    )
    return lines
