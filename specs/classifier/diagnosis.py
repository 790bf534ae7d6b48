"""Explanations, their groups and the result tables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from whyboard.engines.classifier import groups as grouped
from whyboard.engines.classifier.groups import EXPLAINED, KINDS, Grouping
from whyboard.engines.classifier.items import MINIMUM, STATUSES, UNFLIPPABLE, Explanations, Items
from whyboard.engines.classifier.outcomes import OUTCOMES, outcomes, ratio
from whyboard.engines.classifier.search import Structure, explain
from whyboard.engines.common.job import Job
from whyboard.specs.classifier.cases import Cases
from whyboard.specs.classifier.model import Cut, Scored, pipeline
from whyboard.specs.classifier.schema import Schema
from whyboard.specs.classifier.scoring import ModelScorer

TABLE_BUDGET, TEXT_BUDGET = 1_024, 128


@dataclass(frozen=True)
class Diagnosis:
    schema: Schema
    scored: Scored
    items: Items
    tag: np.ndarray
    found: Explanations
    predicted: np.ndarray
    outcome: np.ndarray

    @property
    def totals(self) -> np.ndarray:
        return np.bincount(self.outcome, minlength=4)

    @property
    def proven(self) -> float:
        return float(np.isin(self.found.status, (MINIMUM, UNFLIPPABLE)).mean())


@dataclass(frozen=True)
class Groups:
    """The rows of `table` are the groups of `grouping`, largest first."""

    grouping: Grouping
    table: pd.DataFrame
    totals: np.ndarray

    @cached_property
    def shown(self) -> list[tuple[str, ...]]:
        """The features that name each group."""
        return list(map(naming_features, self.table.explanation, self.table.support))

    @cached_property
    def keys(self) -> dict[tuple, int]:
        """What identifies a group from one threshold or model to the next."""
        return {self.key(place): place for place in range(len(self.table))}

    def key(self, place: int) -> tuple[tuple[str, ...], bool, str]:
        return self.shown[place], bool(self.grouping.prediction[place]), KINDS[self.grouping.kind[place]]

    def members(self, place: int) -> np.ndarray:
        return self.grouping.item[self.grouping.group == place]

    def describe(self, place: int) -> str:
        return describe_group(self.shown[place], KINDS[self.grouping.kind[place]])


def naming_features(explanation: tuple[str, ...], support: object) -> tuple[str, ...]:
    return explanation or ((support,) if isinstance(support, str) else ())


def describe_group(features: tuple[str, ...], status: str) -> str:
    if status == KINDS[EXPLAINED]:
        return " + ".join(features)
    return f"{status}, {f'supported by {features[0]}' if features else 'with no supporting feature'}"


@pipeline.stage
def diagnosis(
    cases: Cases,
    diagnosed: Scored,
    scorer: ModelScorer,
    structure: Structure | None,
    cut: Cut,
    budget: int | None,
    job: Job,
) -> Diagnosis:
    items, predicted = cases.items.take(diagnosed.rows), diagnosed.scores >= cut.value
    rows = budget or (TABLE_BUDGET if cases.schema.text is None else TEXT_BUDGET)
    found = explain(items, diagnosed.scores, scorer, structure, cut.value, rows, job)
    tag = cases.schema.tag(items)
    return Diagnosis(
        cases.schema, diagnosed, items, tag, found, predicted, outcomes(diagnosed.truth, predicted)
    )


def _tabulated(diagnosis: Diagnosis, grouping: Grouping) -> Groups:
    counts, names, totals = grouping.tally(diagnosis.outcome), diagnosis.schema.tags, diagnosis.totals
    keys = list(
        zip(
            (-counts.sum(axis=1)).tolist(),
            grouping.kind.tolist(),
            grouping.tags,
            grouping.prediction.tolist(),
        )
    )
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), int)
    tags, kind, counts = [grouping.tags[place] for place in order], grouping.kind[order], counts[order]
    grouping = Grouping(
        grouping.item, np.argsort(order)[grouping.group], tags, kind, grouping.prediction[order]
    )
    explained = (kind == EXPLAINED).tolist()
    columns = {
        "explanation": pd.Series(
            [tuple(names[t] for t in each) * is_set for each, is_set in zip(tags, explained)], dtype=object
        ),
        "prediction": grouping.prediction,
        "status": pd.array(KINDS, "str")[kind],
        "support": pd.array(
            [names[each[0]] if each and not is_set else None for each, is_set in zip(tags, explained)], "str"
        ),
        "count": counts.sum(axis=1),
        **dict(zip(OUTCOMES, counts.T)),
        **grouped.odds_ratios(counts, totals),
        "excess_errors": grouped.excess_errors(counts, totals),
    }
    return Groups(grouping, pd.DataFrame(columns), totals)


@pipeline.stage
def by_explanation(diagnosis: Diagnosis) -> Groups:
    each = diagnosis
    return _tabulated(each, grouped.by_explanation(each.items, each.tag, each.found, each.predicted))


@pipeline.stage
def by_feature(diagnosis: Diagnosis) -> Groups:
    each = diagnosis
    return _tabulated(each, grouped.by_feature(each.items, each.tag, each.found, each.predicted))


@pipeline.table("summary")
def summary(diagnosed: Scored, cut: Cut) -> pd.DataFrame:
    return pd.DataFrame([measures(diagnosed, cut.value)])


def measures(scored: Scored, threshold: float) -> dict[str, float]:
    tp, fp, tn, fn = counts = scored.ranking.counts(threshold)
    return {
        "threshold": threshold,
        **dict(zip(OUTCOMES, counts)),
        "auc": scored.ranking.auc,
        "accuracy": (tp + tn) / sum(counts),
        "precision": float(ratio(tp, tp + fp)),
        "recall": float(ratio(tp, tp + fn)),
        "brier": scored.brier,
    }


# A group of one can hold a name or a telephone number from a text.
@pipeline.table("groups", individual=True)
def groups(by_explanation: Groups) -> pd.DataFrame:
    return by_explanation.table


@pipeline.table("features", individual=True)
def feature_groups(by_feature: Groups) -> pd.DataFrame:
    features = pd.array([each[0] for each in by_feature.shown], "str")
    table = by_feature.table.drop(columns="support").rename(columns={"explanation": "feature"})
    return table.assign(feature=features)


@pipeline.table("items", individual=True)
def items(diagnosis: Diagnosis, by_explanation: Groups) -> pd.DataFrame:
    schema, found, grouping, listed = (
        diagnosis.schema,
        diagnosis.found,
        by_explanation.grouping,
        diagnosis.items,
    )
    name_of_tag = np.array(schema.names, object)[schema.tag_feature]
    sets = [
        tuple(name_of_tag[t] for t in tags) * (kind == EXPLAINED)
        for tags, kind in zip(grouping.tags, grouping.kind.tolist())
    ]
    support = np.append(listed.feature, -1)[
        np.where(found.support < 0, -1, listed.offsets[:-1] + found.support)
    ]
    columns = {
        "row": diagnosis.scored.rows,
        "label": diagnosis.scored.truth,
        "prediction": diagnosis.predicted,
        "score": diagnosis.scored.scores,
        "explanation": pd.Series(sets, dtype=object).to_numpy()[grouping.group],
        "status": pd.array(STATUSES, "str")[found.status],
        "support": pd.array(schema.names, "str").take(support, allow_fill=True),
        "flipped_score": found.flipped_score,
        "ways": found.ways,
        "group": grouping.group,
    }
    return pd.DataFrame(columns)


@pipeline.stage
def baseline_score(cases: Cases, scorer: ModelScorer) -> float:
    return float(scorer(cases.items.baseline())[0])


@pipeline.table("baseline")
def baseline_table(cases: Cases, diagnosed: Scored) -> pd.DataFrame:
    columns = cases.columns.values()
    off = np.bincount(
        cases.items.feature[cases.items.entries(diagnosed.rows)], minlength=len(cases.schema.columns)
    )
    table = {
        "feature": pd.array([column.name for column in columns], "str"),
        "kind": pd.array([column.kind for column in columns], "str"),
        "baseline": pd.array([column.show(column.baseline) for column in columns], "str"),
        "present": off[list(cases.columns)] / len(diagnosed.rows),
    }
    return pd.DataFrame(table)
