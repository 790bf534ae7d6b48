"""Analyses that feed each other. Only this module knows more than one of them, and it loads them on use."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.engines.common.job import Job
from whyboard.specs.base import Spec
from whyboard.specs.sources.table import match_name
from whyboard.specs.stages import Results
from whyboard.specs.wording import count, digits, series

MOST_NAMED = 12


def to_bayes(spec: Spec, target: str, *, levels: int = 3) -> Spec:
    """A discovered graph as a Bayesian network, with the analysed rows as its cases.

    Continuous columns are cut into `levels` groups of about equal size. `notes` lists every choice made.
    """
    from whyboard.specs.bayes import BayesSpec

    _require(spec, "discovery")
    if not isinstance(levels, int) or not 2 <= levels <= 10:
        raise WhyboardError(f"`levels` must be a whole number from 2 to 10, not {levels!r}.")
    results = spec.results
    data, dag = results.get("analysed").reset_index(drop=True), results.get("dag")
    spellings = results.get("dataset").spellings
    visits = [name for name in spellings[match_name("variable", target, spellings)] if name in data]
    if not visits:
        raise WhyboardError(f"{target!r} was left out of the search, so it cannot be the target.")
    cut = {name: _discretised(column, levels) for name, column in data.select_dtypes("number").items()}

    notes = [
        f"This network is the {count(len(dag.edges), 'edge')} discovered in all {count(len(data), 'row')}."
    ]
    if len(visits) > 1:
        notes.append(f"The target is {target} at the last visit.")
    if dag.chosen:
        notes.append(f"The data left these open, so their direction is a choice: {_edges(dag.chosen, '→')}.")
    if dag.left_out:
        notes.append(f"Left out, since no one arrow states them: {_edges(dag.left_out, '–')}.")
    if cut:
        notes.append(
            f"Cut into up to {levels} groups of about equal size, named by their bounds: {listing(cut)}."
        )
    table = {"path": data.assign(**cut).astype("str"), "types": {"*": "category"}}
    states = {name: list(column.cat.categories) for name, column in cut.items()}
    return BayesSpec(
        title=f"Why this {visits[-1]}? (from a discovered graph)",
        notes=" ".join(notes),
        network={"edges": dag.edges, "data": table, "variables": list(data.columns), "states": states},
        target=visits[-1],
        cases=table,
    )


def _discretised(column: pd.Series, levels: int) -> pd.Series:
    """The bounds are rounded before the cut, so that each state's name is exactly true."""
    values = column.dropna()
    quantiles = values.quantile(np.arange(1, levels) / levels, interpolation="higher")
    # Where the lowest value fills a group by itself, the next one starts the second.
    bounds = quantiles.clip(lower=values[values > values.min()].min()).unique()
    for precision in range(3, 18):
        written = [digits(bound, precision).replace(",", "") for bound in bounds]
        group = np.searchsorted(np.array(written, float), column, side="right")
        if len(np.unique(group[column.notna()])) > len(bounds):
            break
    between = [f"{low} to under {high}" for low, high in pairwise(written)]
    names = [f"under {written[0]}", *between, f"{written[-1]} or more"]
    return pd.Series(pd.Categorical.from_codes(np.where(column.isna(), -1, group), names))


def _edges(edges: Any, mark: str) -> str:
    return series((f"{a} {mark} {b}" for a, b, *_ in edges), MOST_NAMED)


def to_classifier(spec: Spec) -> Spec:
    """A network and its labelled cases as a classifier. Removing a feature means leaving it unobserved."""
    from whyboard.specs.classifier import ClassifierSpec

    _require(spec, "bayes")
    results = spec.results
    cases = None if spec.values()["cases"] is None else results.get("case_file")
    if cases is None or cases.outcome_column is None:
        raise WhyboardError(
            f"A classifier needs `cases` with a column for the target, {spec.target!r}: its true state."
        )
    predictor, state = spec.predictor(), results.get("file_state")
    impossible = np.isnan(predictor.predict_proba(cases.table.cells[cases.columns])[:, state])
    labelled = cases.outcomes >= 0
    data = pd.DataFrame({name: cases.table.text(name) for name in [*cases.columns, *cases.carried]})
    data[cases.outcome_column] = predictor.classes_[cases.outcomes]
    notes = [f"The score is the network's probability that {spec.target} is {predictor.classes_[state]}."]
    notes.append("Removing a finding leaves it unobserved.")
    for left_out, why in ((~labelled, "no true outcome"), (impossible & labelled, "impossible findings")):
        notes += [f"Left out: {count(int(left_out.sum()), 'case')} with {why}."] * bool(left_out.any())
    usable = data[labelled & ~impossible]
    return ClassifierSpec(
        title=f"Where does the network misjudge {spec.target}?",
        notes=" ".join(notes),
        data={
            "path": usable,
            "types": dict.fromkeys(cases.columns, "category") | {cases.outcome_column: "text"},
        },
        label=cases.outcome_column,
        positive=predictor.classes_[state],
        features=cases.columns,
        baseline=dict.fromkeys(cases.columns, ""),
        model=type(spec)(
            **{name: spec.values()[name] for name in ("network", "target", "do", "case_states")}
        ),
    )


def _require(spec: Any, kind: str) -> None:
    if not isinstance(spec, Spec) or spec.kind != kind:
        raise WhyboardError(f"This needs a {kind} spec, not a {type(spec).__name__}.")


@dataclass(frozen=True)
class HandOver:
    kind: str  # of the spec that it gives
    label: str
    help: str
    function: Callable[..., Spec]
    targets: Callable[[Results, Job], list[str]] | None = None  # if the function takes a `target`


HANDOVERS = {
    "discovery": HandOver(
        "bayes",
        "Make a Bayesian network",
        "Turn the graph of the whole data into a Bayesian network, to explain one case at a time. Open "
        "directions are chosen and numbers are cut into three groups; the new page lists each choice.",
        to_bayes,
        lambda results, job: list(results.get("analysed", job).columns),
    ),
    "bayes": HandOver(
        "classifier",
        "Diagnose it as a classifier",
        "Score the network on the cases whose true outcome is known, and find the findings that mislead it.",
        to_classifier,
    ),
}
