"""Whether the model fits: its likelihood on seen and unseen sequences, and the time-rescaling check."""

from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import listing
from whyboard.engines.common.false_discovery import LEVEL, q_values
from whyboard.engines.common.job import Job
from whyboard.engines.hawkes import measures
from whyboard.engines.hawkes.checks import (
    RescalingCheck,
    Split,
    check_rescaling,
    held_out_log_likelihood,
    hold_out,
    log_likelihood_by_sequence,
)
from whyboard.engines.hawkes.design import Design
from whyboard.engines.hawkes.fit import EffectFit, Request, fit_all
from whyboard.specs.hawkes.log import Log
from whyboard.specs.hawkes.model import fits as with_feedback
from whyboard.specs.hawkes.model import pipeline
from whyboard.specs.wording import count, digits

LARGE_DISTANCE = 0.05


@pipeline.stage
def split(design: Design, seed: int) -> Split | None:
    return hold_out(design, seed)


@pipeline.stage
def free_training_fits(split: Split | None, penalty: float, job: Job) -> list[EffectFit]:
    return fit_all(split.training, penalty, job) if split else []


@pipeline.stage(itemwise=("requests",))
def training_fits(
    split: Split | None, penalty: float, free_training_fits: list, requests: list[Request], each: Any
) -> list[EffectFit]:
    return with_feedback(split.training, penalty, free_training_fits, requests, each) if split else []


@pipeline.stage(itemwise=("training_fits",))
def held_out(split: Split | None, training_fits: list[EffectFit], each: Any) -> float:
    """Per event."""
    scores = each(held_out_log_likelihood, training_fits, split, label="Scoring held-out sequences")
    events = split.held_out.explained().sum() if split else 0
    return sum(scores) / events if events else float("nan")


@pipeline.stage(itemwise=("fits",))
def sequence_likelihoods(design: Design, fits: list[EffectFit], each: Any) -> np.ndarray:
    return reduce(np.add, each(log_likelihood_by_sequence, fits, design, label="Scoring each sequence"))


@pipeline.stage
def spectral_radius(cohort: Log, measured: measures.Edges) -> float:
    return measures.spectral_radius(measured, cohort.events.types)


@pipeline.table("diagnostics")
def diagnostics(
    design: Design,
    fits: list[EffectFit],
    sequence_likelihoods: np.ndarray,
    held_out: float,
    spectral_radius: float,
) -> pd.DataFrame:
    events = design.explained()
    low, high = np.quantile(sequence_likelihoods[events > 0] / events[events > 0], [0.25, 0.75])
    row = {
        "edges": sum(len(fit.model.causes) for fit in fits),
        "per_event": measures.log_likelihood(fits) / events.sum(),
        "lower_quartile": low,
        "upper_quartile": high,
        "held_out": held_out,
        "bic": measures.bic(design, fits),
        "spectral_radius": spectral_radius,
    }
    return pd.DataFrame([row])


@pipeline.stage(itemwise=("fits",))
def rescaling(design: Design, fits: list[EffectFit], seed: int, each: Any) -> list[RescalingCheck]:
    return each(check_rescaling, fits, design, seed, label="Checking the fit of each event type")


@pipeline.table("checks")
def checks(cohort: Log, rescaling: list[RescalingCheck]) -> pd.DataFrame:
    """Worst first."""
    table = pd.DataFrame(
        [(name, check.events, check.distance, check.p_value) for name, check in zip(cohort.types, rescaling)],
        columns=["event", "events", "ks_distance", "p_value"],
    )
    table["q_value"] = q_values(table.p_value.to_numpy())
    table["misfit"] = (table.q_value < LEVEL) & (table.ks_distance > LARGE_DISTANCE)
    return table.sort_values(["misfit", "ks_distance"], ascending=False, kind="stable", ignore_index=True)


@pipeline.stage
def misfit(checks: pd.DataFrame) -> str:
    """A warning, or nothing."""
    if (bad := checks[checks.misfit]).empty:
        return ""
    return (
        f"The model gets the timing of {len(bad):,} of {count(len(checks), 'event type')} wrong, significantly "
        f"and by a KS distance above {LARGE_DISTANCE}: {listing(bad.event, 5)}. Read the edges into "
        f"{'it' if len(bad) == 1 else 'them'} with care."
    )


@pipeline.stage
def explosion(spectral_radius: float) -> str:
    """A warning, or nothing."""
    if spectral_radius < 1:
        return ""
    return (
        f"The fitted process is explosive: each generation of events brings on {digits(spectral_radius, 3)} times "
        "as many. Strengths round its cycles are probably too high; look for a trend, or narrow `window`."
    )
