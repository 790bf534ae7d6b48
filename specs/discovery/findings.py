"""The findings in words."""

from typing import Any

import pandas as pd

from whyboard.engines.common.errors import listing
from whyboard.engines.discovery.boss import surcharge
from whyboard.engines.discovery.graph import Found
from whyboard.engines.discovery.sample import Moments
from whyboard.engines.discovery.search import NAMES, Method, Resampled
from whyboard.specs.discovery.dataset import Dataset
from whyboard.specs.discovery.people import pipeline
from whyboard.specs.discovery.prior import Prior
from whyboard.specs.discovery.scoring import Truth
from whyboard.specs.discovery.studies import MOST_VARIABLES
from whyboard.specs.wording import count, percent, series

MEANINGS = {
    "-->": "{0} appears to cause {1}",
    "---": "{0} and {1} are linked, but the data do not say which causes which",
    "o->": "{0} causes {1} or they share a hidden cause, but {1} does not cause {0}",
    "o-o": "{0} and {1} are linked: either may cause the other, or they share a hidden cause",
    "<->": "{0} and {1} share a hidden cause, and neither causes the other",
}
MOST_EDGES = 12
DOUBT = "the resamples disagree on the direction"


def meaning(source: str, target: str, mark: str) -> str:
    return MEANINGS[mark].format(source, target)


def is_doubtful(edge: Any) -> bool:
    """Whether a row of `edges` has an arrowhead, and other marks in over a third of the resamples that join it."""
    return ">" in edge.mark and 3 * edge.mark_frequency < 2 * edge.frequency - 1e-9


def clearest(dataset: Dataset, edges: pd.DataFrame) -> tuple[str, str, str]:
    """The best supported arrow. That a measurement carries over to the next visit is no news."""
    measurement = {variable.name: variable.measurement for variable in dataset.variables}
    rows = zip(edges.source.tolist(), edges.target.tolist(), edges.mark.tolist())
    return min(rows, key=lambda edge: (measurement[edge[0]] == measurement[edge[1]], edge[2] != "-->"))


@pipeline.stage
def less_stable(whole: pd.DataFrame, edges: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """The edges of the whole data that the consensus lacks, the most frequent first."""

    def ends(table: pd.DataFrame) -> list[frozenset[str]]:
        return list(map(frozenset, zip(table.source.tolist(), table.target.tolist())))

    shown, frequency = set(ends(edges)), dict(zip(ends(pairs), pairs.frequency.tolist()))
    found = whole.assign(frequency=[frequency.get(pair, 0.0) for pair in ends(whole)])
    found = found.loc[[pair not in shown for pair in ends(whole)]]
    return found.sort_values("frequency", ascending=False, kind="stable", ignore_index=True)


@pipeline.table("summary")
def summary(dataset: Dataset, edges: pd.DataFrame, resamples: int) -> pd.DataFrame:
    row = {
        "rows": dataset.rows,
        "variables": len(dataset.variables),
        "edges": len(edges),
        "resamples": resamples,
    }
    return pd.DataFrame([row])


@pipeline.stage
def headline(dataset: Dataset, edges: pd.DataFrame, resamples: int, min_frequency: float) -> str:
    among = f"among {count(len(dataset.variables), 'variable')}"
    if resamples:
        verb = "hold" if len(edges) > 1 else "holds"
        where = (
            f"{verb} in at least {percent(min_frequency)} of {count(resamples, 'resample')} of {dataset.size}"
        )
    else:
        where = f"{'were' if len(edges) > 1 else 'was'} found in one search of {dataset.size}"
    if edges.empty:
        return f"No edge {among} {where}."
    return f"{count(len(edges), 'edge')} {among} {where}. The clearest: {meaning(*clearest(dataset, edges))}."


@pipeline.stage
def search_notes(
    dataset: Dataset,
    whole_moments: Moments,
    whole_graph: Found,
    resampled: Resampled,
    method: Method,
    resamples: int,
    resampling: str,
) -> list[str]:
    setting = f"alpha {method.alpha:g}" if method.algorithm == "fci" else f"penalty {method.penalty:g}"
    drawn = "halves of the people" if method.takes_halves(resampling) else "bootstraps"
    if dataset.people is None:
        drawn = f"simulated from the matrix as Gaussian {drawn.split()[0]}"
    doubled = " at twice the penalty" * (resampling == "adjusted" and method.algorithm != "fci")
    lines = [
        f"The search is {NAMES[method.algorithm]} at {setting}"
        + f"; resamples are {drawn}{doubled}" * bool(resamples)
        + "."
    ]
    if method.algorithm == "boss" and (extra := surcharge(len(dataset.variables))):
        lines.append(
            f"Among so many variables, each coefficient costs {extra:.2g} more, which keeps chance edges few."
        )
    if method.algorithm == "sem":
        lines.append(
            "SEM's modification indices are a control, not a method of discovery: they never take an edge back, "
            "and where both directions fit alike, the name that sorts first becomes the cause."
        )
    if whole_graph.cut or resampled.cut:
        also = f", and in {resampled.cut:,} of the resamples" * bool(resamples)
        lines.append(
            f"FCI was cut short at depth {method.depth} or by the number of sets: larger conditioning sets were left "
            f"untried for {count(whole_graph.cut, 'edge')} of the whole data{also}. Such edges may be false."
        )
    if whole_moments.rows.min() < dataset.rows:
        sizes = " and then ".join(f"{rows:,.0f}" for rows in whole_moments.rows)
        lines.append(
            f"Scores and tests count {sizes} rows, the fewest behind any correlation"
            + " up to each visit" * (len(whole_moments.rows) > 1)
            + "."
        )
    if repaired := ["the whole data"] * whole_moments.repaired + [
        count(resampled.repaired, "resample")
    ] * bool(resampled.repaired):
        lines.append(
            f"The correlations of {' and of '.join(repaired)} were singular or at odds with each other, as rare values "
            "and missing ones can make them, and were smoothed."
        )
    return lines


@pipeline.stage
def text(
    headline: str,
    dataset: Dataset,
    prior: Prior,
    truth: Truth,
    edges: pd.DataFrame,
    less_stable: pd.DataFrame,
    associations: pd.DataFrame,
    evaluation: pd.DataFrame,
    search_notes: list[str],
    resamples: int,
    algorithm: str,
) -> list[str]:
    lines = [headline]
    for edge in edges.head(MOST_EDGES).itertuples():
        marked = f", with these marks in {percent(edge.mark_frequency)}" * (
            edge.mark_frequency < edge.frequency - 1e-9
        )
        support = f" (joined in {percent(edge.frequency)} of resamples{marked})"
        doubt = f", but {DOUBT}" * is_doubtful(edge)
        lines.append(f"{meaning(edge.source, edge.target, edge.mark)}{doubt}{support * bool(resamples)}.")
    if len(edges) > MOST_EDGES:
        lines.append(f"The table `edges` has {len(edges) - MOST_EDGES:,} more.")
    if len(less_stable):
        each = [f"{e.source} {e.mark} {e.target} ({percent(e.frequency)})" for e in less_stable.itertuples()]
        lines.append(
            f"One search of the whole data also finds {count(len(less_stable), 'edge')} that too few resamples "
            f"have: {series(each, MOST_EDGES)}."
        )
    if len(associations):
        some = series(associations.source + " – " + associations.target, MOST_EDGES)
        lines.append(f"Associated within a tier that allows no edges: {some}.")
    if truth.given:
        score = evaluation.iloc[0]
        indirect = int(edges.indirect.sum())
        lines.append(
            f"Against the reference's {count(truth.reference.size, 'edge')}: {score.correct:.0f} correct, "
            f"{score.semi_correct:.0f} semi-correct and {score.incorrect:.0f} incorrect (precision "
            f"{percent(score.precision)}, recall {percent(score.recall)})."
            + f" Indirect paths in the reference account for {count(indirect, 'false edge')}."
            * bool(indirect)
        )
        if len(truth.names) < len(dataset.variables):
            lines.append(
                "For that, an edge between visits counts as one between its two measurements, each pair once."
            )
        arcs = truth.reference.arcs
        if unlinked := [name for name, linked in zip(truth.names, (arcs | arcs.T).any(axis=0)) if not linked]:
            lines.append(
                f"The reference gives no edge to {listing(unlinked)}, so any found there is incorrect."
            )
        if truth.unused:
            lines.append(
                f"Not scored: {count(truth.unused, 'reference edge')} of columns that are not analysed."
            )
        if len(dataset.variables) > MOST_VARIABLES:
            lines.append(
                f"The tables `study` and `recovery` are empty, as they take at most {MOST_VARIABLES} variables."
            )
    assumed = "" if algorithm == "fci" else "that no common cause is unmeasured, "
    caveat = (
        f"The graph assumes {assumed}that effects are about linear, and that there are no feedback loops."
    )
    return [*lines, *search_notes, *prior.notes, *dataset.notes, caveat]
