"""The findings in words."""

from typing import Any

import numpy as np
import pandas as pd

from whyboard.specs.rnn.cases import Cases
from whyboard.specs.rnn.model import Prepared
from whyboard.specs.rnn.series import Series
from whyboard.specs.rnn.timeline import Timeline, pipeline
from whyboard.specs.wording import count, digits, percent


def rank_correlation(first: Any, second: Any) -> float:
    """Spearman's, over the pairs where both are known."""
    ranks = pd.DataFrame({"first": np.asarray(first), "second": np.asarray(second)}).dropna().rank()
    return float(np.corrcoef(ranks.T)[0, 1]) if len(ranks) > 2 and ranks.nunique().min() > 1 else np.nan


def _when(timeline: Timeline, lag: int) -> str:
    return f"{timeline.duration(lag)} before the newest step" if lag else "at the newest step"


@pipeline.stage
def model_words(fitted: Any) -> str:
    """Such as "GRU of 32 units"."""
    layers = [
        each for each in fitted.module.modules() if hasattr(each, "hidden_size") and not any(each.children())
    ]
    parts = [
        f"{'bidirectional ' * getattr(layer, 'bidirectional', False)}{type(layer).__name__} of "
        f"{f'{layer.num_layers} x ' if getattr(layer, 'num_layers', 1) > 1 else ''}{count(layer.hidden_size, 'unit')}"
        for layer in layers
    ]
    return " and ".join(dict.fromkeys(parts)) or type(fitted.module).__name__


@pipeline.stage
def leading(series: Series, timeline: Timeline, gradients: Any, skip_term: np.ndarray) -> list[str]:
    """The features that matter most, the skip term aside."""
    rest, whole = gradients.mean - skip_term, gradients.mean.sum()
    return [
        f"{series.features[f].name} ({percent(rest[:, f].sum() / whole)} of all importance"
        f"{' besides the skip term' * bool(skip_term[:, f].any())}, peaking "
        f"{_when(timeline, int(rest[::-1, f].argmax()))})"
        for f in np.argsort(-rest.sum(axis=0), kind="stable")[:5]
        if rest[:, f].sum() > 0
    ]


@pipeline.stage
def headline(
    series: Series,
    timeline: Timeline,
    windowed: Cases,
    summary: pd.DataFrame,
    leading: list[str],
    gradients: Any,
    skip_term: np.ndarray,
) -> str:
    row = summary.iloc[0]
    subject = "The forecast"
    if series.target_name:
        subject += f" of {series.target_name} {timeline.duration(windowed.horizon)} ahead"
    if not leading:
        return f"{subject} does not react to any feature."
    whole, rest = gradients.mean.sum(axis=0), (gradients.mean - skip_term).sum(axis=0)
    carried = skip_term.sum() > rest.max() or whole.argmax() != rest.argmax()
    aside = ", after its own last value," * bool(carried)
    ratio = row.rmse / row.persistence_rmse if row.persistence_rmse > 0 else np.nan
    verdict = (
        f"{abs(1 - ratio):.0%} {'below' if ratio < 1 else 'above'}" if ratio < 2 else f"{digits(ratio)} times"
    )
    score = f"; its error is {verdict} that of repeating the last value" * bool(np.isfinite(ratio))
    return f"{subject}{aside} relies most on {leading[0]}{score}."


@pipeline.stage
def data_notes(series: Series, windowed: Cases, fitted: Any, network: Any) -> list[str]:
    """All that was left out, filled or assumed."""
    notes = [*series.notes, *windowed.notes, *fitted.notes]
    if np.prod(network.shape) > 1:
        shape = " x ".join(map(str, network.shape))
        notes.append(
            f"The model gives {shape} values a window; number {list(network.output)} is explained (`output`)."
        )
    return notes


@pipeline.stage
def response_caveat(feature_table: pd.DataFrame) -> str:
    table = feature_table
    alike, used = (
        rank_correlation(table.response, other) for other in (table.untrained_response, table.importance)
    )
    caveat = "Response shows what moves with a unit, not what the forecast uses"
    if not np.isfinite(alike + used):
        return f"{caveat}."
    return (
        f"{caveat}: its ranking of the features correlates {alike:.2f} with an untrained network's, "
        f"and {used:.2f} with importance."
    )


@pipeline.stage
def text(
    headline: str,
    leading: list[str],
    model_words: str,
    fitted: Any,
    prepared: Prepared,
    summary: pd.DataFrame,
    feature_table: pd.DataFrame,
    response_caveat: str,
    data_notes: list[str],
    states: str,
) -> list[str]:
    row, lines = next(summary.itertuples()), [headline]
    if leading[1:]:
        lines.append(f"Next come {'; '.join(leading[1:])}.")
    if row.skip_share > 0:
        lines.append(
            f"The skip term, which carries the target's last value forward, holds {percent(row.skip_share)} "
            "of all importance."
        )
    lines.append(
        f"The model ({model_words}) was run on {count(row.windows, 'window')} of "
        f"{count(prepared.windows.steps, 'step')} and {count(row.features, 'feature')}."
    )
    if row.scored:
        which = "held out of training" if fitted.training else "with a known target, in the model's own unit,"
        rival = f", against {digits(row.persistence_rmse, 3)} for persistence" * bool(
            row.persistence_rmse >= 0
        )
        lines.append(f"On {count(row.scored, 'window')} {which} its RMSE is {digits(row.rmse, 3)}{rival}.")
    elif fitted.training:
        lines.append("No window with a known target lies outside its training period, so it is not scored.")
    if len(known := feature_table.dropna(subset="response")):
        strongest = known.loc[known.response.idxmax()]
        lines.append(
            f"Over {'all steps' if states == 'all' else 'the last step'}, the units respond most to "
            f"{strongest.feature} ({strongest.response:.2f}; an untrained network's, "
            f"{strongest.untrained_response:.2f})."
        )
    lines.append(response_caveat)
    if undefined := len(feature_table) - len(known):
        lines.append(
            f"No response is defined for {count(undefined, 'feature')} whose values form only one group."
        )
    lines += data_notes
    lines.append(
        "Importance describes the model near the data. It does not show what causes what in the world."
    )
    return lines
