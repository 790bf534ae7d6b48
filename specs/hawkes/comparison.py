"""Two analyses side by side. Differences are tested only between cohorts that share no sequence."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError
from whyboard.engines.common.false_discovery import LEVEL, q_values
from whyboard.engines.common.job import Job
from whyboard.engines.hawkes.contrast import FEWEST_SEQUENCES, Estimates, estimate_strengths, weigh_difference
from whyboard.engines.hawkes.design import prepare
from whyboard.specs.hawkes.log import Log
from whyboard.specs.stages import Pipeline, Results
from whyboard.specs.wording import count, digits, span

comparison = Pipeline("hawkes comparison")


@dataclass(frozen=True)
class Cohorts:
    logs: tuple[Log, Log]
    window: float  # the longer of the two
    steps: tuple[float, ...]  # of each one's time grid
    shared: int  # sequences in both


@comparison.stage
def cohorts(first: Results, second: Results, job: Job) -> Cohorts:
    logs = first.get("cohort", job), second.get("cohort", job)
    if logs[0].clock != logs[1].clock:
        raise WhyboardError("One analysis has clock times and the other numbers, so they cannot be compared.")
    designs = [side.get("design", job) for side in (first, second)]
    window, steps = max(design.window for design in designs), tuple(design.step for design in designs)
    return Cohorts(logs, window, steps, int(logs[0].sequences.isin(logs[1].sequences).sum()))


def _refitted(log: Log, window: float, edges: pd.DataFrame, job: Job) -> Estimates:
    """`edges` must be grouped by effect."""
    code = {name: place for place, name in enumerate(log.types)}
    items = [
        (code[effect], tuple(causes.map(code)))
        for effect, causes in edges.groupby("effect", sort=False).cause
    ]
    parts = job.map(
        estimate_strengths, items, prepare(log.events, window), label="Refitting both cohorts alike"
    )
    return Estimates(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Estimates)))


@comparison.table("differences")
def differences(first: Results, second: Results, cohorts: Cohorts, job: Job) -> pd.DataFrame:
    """Surest first."""
    own = [
        side.get("edges", job).set_index(["effect", "cause"]).strength.rename(name)
        for name, side in (("first", first), ("second", second))
    ]
    table = pd.concat(own, axis=1).sort_index().reset_index()[["cause", "effect", "first", "second"]]
    found = np.select([table["second"].isna(), table["first"].isna()], ["first", "second"], "both")
    table = table.fillna({"first": 0.0, "second": 0.0}).assign(
        found_in=pd.array(found, "str"), difference=np.nan, standard_error=np.nan, p_value=np.nan
    )
    in_both = set(cohorts.logs[0].types) & set(cohorts.logs[1].types)
    common = table.cause.isin(in_both) & table.effect.isin(in_both)
    if common.any() and not cohorts.shared:
        # Each side keeps the causes that only it has, or their part would pass to the shared ones.
        estimates = []
        for name, log in zip(("first", "second"), cohorts.logs):
            possible = table.cause.isin(log.types) & table.effect.isin(log.types)
            refit = _refitted(log, cohorts.window, table[possible], job)
            table.loc[possible, name] = refit.strength
            kept = common[possible].to_numpy()
            estimates.append(Estimates(*(getattr(refit, f.name)[kept] for f in fields(Estimates))))
        table.loc[common, ["standard_error", "p_value"]] = np.column_stack(weigh_difference(*estimates))
    table["difference"] = table["second"] - table["first"]
    table["q_value"] = q_values(table.p_value.to_numpy())
    table["differs"] = table.q_value < LEVEL
    order = np.lexsort((-table.difference.abs().round(6), table.p_value.round(12)))
    return table.iloc[order].reset_index(drop=True)


def _describe(row: tuple) -> str:
    cause, effect, first, second, *_ = row
    return f"each {cause} brings on {digits(first)} more {effect} in the first, and {digits(second)} in the second"


@comparison.stage
def headline(cohorts: Cohorts, differences: pd.DataFrame) -> str:
    if cohorts.shared:
        return (
            f"The two analyses share {count(cohorts.shared, 'sequence')}, so their differences cannot be tested "
            "against sampling noise. Each is shown as it was fitted."
        )
    tested, marked = int(differences.p_value.notna().sum()), int(differences.differs.sum())
    if not tested:
        return (
            f"No edge can be tested: that takes {FEWEST_SEQUENCES} sequences with its cause in each cohort."
        )
    if not marked:
        return f"The cohorts differ by no more than sampling noise, on {count(tested, 'edge')} tested."
    clearest = _describe(next(differences.itertuples(index=False)))
    return (
        f"The cohorts differ beyond sampling noise on {marked:,} of {count(tested, 'edge')}. "
        f"The clearest: {clearest}."
    )


@comparison.stage
def text(headline: str, cohorts: Cohorts, differences: pd.DataFrame) -> list[str]:
    marked, found = differences[differences.differs], differences.found_in.value_counts()
    lines = [headline, *(f"Also, {_describe(row)}." for row in marked.iloc[1:5].itertuples(index=False))]
    lines.append(
        f"Edges found: {found.get('both', 0):,} in both, {found.get('first', 0):,} only in the first and "
        f"{found.get('second', 0):,} only in the second."
    )
    if not cohorts.shared:
        lines.append(
            f"Both cohorts were refitted on all those edges, within {span(cohorts.window, cohorts.logs[0].clock)}, "
            f"and false discoveries are held to {LEVEL:.0%}."
        )
        if untested := int(differences.p_value.isna().sum()):
            lines.append(f"Too few sequences or events left {count(untested, 'edge')} untested.")
    return lines
