"""The model's stages: its columns, the items, the fit if none is given, and the scores."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from whyboard.engines.classifier.outcomes import Ranking
from whyboard.engines.classifier.search import Structure
from whyboard.engines.common.errors import WhyboardError, listing, unknown
from whyboard.engines.common.job import Job
from whyboard.specs.base import Spec
from whyboard.specs.classifier import anatomy
from whyboard.specs.classifier.cases import Cases, Inputs, read_cases
from whyboard.specs.classifier.content import caseless, identifies
from whyboard.specs.classifier.learners import LEARNERS, choose_learner, train
from whyboard.specs.classifier.rows import Labels, class_key, pipeline
from whyboard.specs.classifier.scoring import Feeder, ModelScorer
from whyboard.specs.classifier.splitting import Parts
from whyboard.specs.classifier.structure import find_structure, fitted_on_sparse
from whyboard.specs.settings import listed
from whyboard.specs.sources.cells import PARQUET
from whyboard.specs.sources.classifiers import SpecFile, open_model
from whyboard.specs.sources.columns import cell_text
from whyboard.specs.sources.table import Table, folded
from whyboard.specs.sources.text import file_type
from whyboard.specs.values import FilePath
from whyboard.specs.wording import count

ROWS_A_TASK = 16_384


@dataclass(frozen=True)
class Fitted:
    model: Any
    form: str
    positive: tuple[int, ...]
    name: str
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scored:
    rows: np.ndarray
    scores: np.ndarray
    truth: np.ndarray
    ranking: Ranking
    name: str

    @property
    def brier(self) -> float:
        return float(np.mean((self.scores - self.truth) ** 2))

    def among(self, chosen: np.ndarray) -> "Scored":
        scores, truth = self.scores[chosen], self.truth[chosen]
        return Scored(self.rows[chosen], scores, truth, Ranking.of(scores, truth), self.name)


@pipeline.stage
def given_model(model: Any, trust: bool) -> Any:
    return None if model is None else open_model(model, trust)


@pipeline.stage
def inputs(
    data_table: Table, given_model: Any, label: Any, features: Any, text: Any, group: Any, split: Mapping
) -> Inputs:
    table, model = data_table, given_model
    roles = {table.column(name) for name in [*listed(label), *listed(group), *split]}
    source = table.options.get("path")
    files = (
        [f for p in listed(source) for f in FilePath(p).files()]
        if isinstance(source, FilePath | tuple)
        else []
    )
    if files and [str(file) for file in files] != [source]:
        roles.add("file")  # The reader adds it to stacked files, and it often gives the label away.
    text = None if text is None else table.column(text)
    asked = [table.column(name) for name in listed(features)]
    names = None if model is None else anatomy.input_names(model)
    notes = []
    if names is not None:
        order = _model_columns(table, names, [*asked, *listed(text)], bool(asked))
        if unused := [name for name in table.columns if name not in {*order, *roles}]:
            notes.append(f"The model does not know the {count(len(unused), 'column')} {listing(unused)}.")
    elif model is not None and anatomy.takes_bare_text(model):
        if text is None or set(asked) - {text}:
            raise WhyboardError(
                "The model takes bare text. Name its column with `text`, and leave `features` unset."
            )
        order = [text]
    else:
        order = asked or [name for name in table.columns if name not in roles]
        if model is None and not asked:
            unfit = [name for name in order if name != text and identifies(table, name)]
            order = [name for name in order if name not in unfit]
            notes += [f"Left out of the features as identifiers or dates: {listing(unfit)}."] * bool(unfit)
        order = list(dict.fromkeys([*order, *listed(text)]))
        order = sorted(order, key=caseless) if model is None else order
    if label is not None and table.column(label) in order:
        raise WhyboardError(f"The label {table.column(label)!r} cannot also be a feature.")
    if not order:
        raise WhyboardError(
            " ".join([*notes, "No feature is left. Name some with `features`, or a `text` column."])
        )
    if model is None:
        return Inputs(tuple(order), text, notes=tuple(notes))
    if names is None and (wanted := anatomy.input_count(model)) not in (None, len(order)):
        raise WhyboardError(
            f"The model takes {count(wanted, 'unnamed column')}, but was given {len(order):,}: {listing(order)}. "
            "List its columns, in its order, with `features`."
        )
    spelling = dict(zip(names or order, order))
    known = {spelling[name]: each for name, each in anatomy.known_categories(model, names or order).items()}
    typed = all(file_type(file) in PARQUET for file in files)
    return Inputs(tuple(order), text, None if names is None else tuple(names), known, typed, tuple(notes))


def _model_columns(table: Table, names: list[str], asked: list[str], all_asked: bool) -> list[str]:
    present = set(table.columns)
    loose = {folded(name): name for name in present} if not present.issuperset(names) else {}
    order = [name if name in present else loose.get(folded(name)) for name in names]
    if lacking := [name for name, found in zip(names, order) if found is None]:
        raise WhyboardError(f"The model needs the columns {listing(lacking)}, which {table.name} lacks.")
    if strange := [name for name in asked if name not in order]:
        raise WhyboardError(
            f"The model does not know the columns {listing(strange)}. It takes {listing(names)}."
        )
    if all_asked and (lacking := [str(name) for name in order if name not in asked]):
        raise WhyboardError(
            f"`features` leaves out {listing(lacking)}, which the model needs. Use `exclude` to hold a feature "
            "at its baseline."
        )
    return [str(name) for name in order]


@pipeline.stage
def usual_cases(data_table: Table, inputs: Inputs, exclude: Any, job: Job) -> Cases:
    job.progress("Reading the features")
    return read_cases(data_table, inputs, {}, listed(exclude))


@pipeline.stage
def cases(data_table: Table, inputs: Inputs, usual_cases: Cases, baseline: Mapping, exclude: Any) -> Cases:
    """With the baselines of the spec. Training has no use for those, so editing one refits nothing."""
    return read_cases(data_table, inputs, baseline, listed(exclude)) if baseline else usual_cases


@pipeline.stage
def fitted(
    data_table: Table,
    model: Any,
    given_model: Any,
    inputs: Inputs,
    usual_cases: Cases,
    labels: Labels,
    parts: Parts,
    learner: str,
    matrix: str,
    seed: int,
    job: Job,
) -> Fitted:
    if given_model is not None:
        feed = Feeder(usual_cases.schema, inputs, matrix)
        form, form_notes = _form(given_model, feed, data_table) if matrix == "auto" else (matrix, ())
        positive, notes = _positive_places(given_model, labels)
        last = anatomy.steps_of(given_model)[-1]
        name = "function" if anatomy.is_function(last) else type(last).__name__
        name = "Bayesian network" if isinstance(model, Spec | SpecFile) else name
        return Fitted(given_model, form, positive, f"your {name}", (*form_notes, *notes))
    learner = choose_learner(usual_cases.schema, learner)
    job.progress(f"Training {LEARNERS[learner].lower()}")
    trained, form = train(usual_cases, inputs, parts.training, labels.truth, learner, seed)
    return Fitted(
        trained, form, (1,), f"{LEARNERS[learner].lower()} trained on {count(len(parts.training), 'row')}"
    )


def _form(model: Any, feed: Feeder, table: Table) -> tuple[str, tuple[str, ...]]:
    if anatomy.is_function(model):
        return "frame", ()
    if anatomy.takes_bare_text(model):
        return "text", ()
    order, by_splits = list(feed.inputs.order), fitted_on_sparse(model, feed)
    if by_splits and not table.cells[order].isna().any(axis=None):
        return "sparse", (
            "The model's splits show that it was fitted on a sparse matrix, so it is given one.",
        )
    if feed.inputs.names or anatomy.input_count(model) is None:
        return "frame", ()
    stored = any(isinstance(dtype, pd.SparseDtype) for dtype in table.cells.dtypes[order])
    dense_only = by_splits is False or any(
        anatomy.is_a(s, "HistGradientBoostingClassifier") for s in anatomy.steps_of(model)
    )
    return "sparse" if stored and not dense_only else "dense", ()


def _positive_places(model: Any, labels: Labels) -> tuple[tuple[int, ...], tuple[str, ...]]:
    """The positive class is found by name, never by its place."""
    named = getattr(model, "classes_", getattr(model, "class_names", None))
    classes = [class_key(each) for each in ((0, 1) if named is None else named)]
    positive, negative = ({class_key(each) for each in side} for side in (labels.positive, labels.negative))
    margin = hasattr(model, "decision_function") and not hasattr(model, "predict_proba")
    notes = ("The model gives no probabilities, so a score is the logistic of its decision value.",) * margin
    if margin and len(classes) > 2:
        raise WhyboardError(
            "A model of three or more classes must give probabilities, through `predict_proba`."
        )
    by_name = positive <= set(classes) and (named is not None or negative <= set(classes))
    if by_name and not anatomy.is_function(model):
        # To a model of the classes "Aa" and "aa", letter case matters.
        spelt = [cell_text(each) for each in (classes if named is None else named)]
        exact = tuple(place for place, each in enumerate(spelt) if each in labels.positive)
        loose = tuple(place for place, each in enumerate(classes) if each in positive)
        return exact if len(exact) == len(labels.positive) else loose, notes
    if sorted(classes) not in (["0", "1"], ["-1", "1"]):
        raise unknown("class", min(positive - set(classes)), classes, "the model")
    if labels.guessed:
        raise WhyboardError(
            f"The model does not name its classes. Set `positive` to the label that a high score stands for: "
            f"{listing([*labels.positive, *labels.negative])}."
        )
    assumed = f"The model does not name its classes; a high score is taken to mean {labels.name(True)!r}."
    return (classes.index("1"),), notes + (assumed,) * (positive != {"1"} and not anatomy.is_function(model))


@pipeline.stage
def scorer(fitted: Fitted, cases: Cases, inputs: Inputs) -> ModelScorer:
    return ModelScorer(fitted.model, Feeder(cases.schema, inputs, fitted.form), fitted.positive)


@pipeline.stage
def structure(scorer: ModelScorer) -> Structure | None:
    return find_structure(scorer)


def _score_batch(items: Any, scorer: ModelScorer) -> np.ndarray:
    return scorer(items)


@pipeline.stage
def scored(scorer: ModelScorer, cases: Cases, labels: Labels, parts: Parts, job: Job) -> dict[str, Scored]:
    """The parts that have any rows, by name."""
    named = {
        "held-out": parts.held_out,
        "training": np.sort(parts.training),
        "validation": np.sort(parts.validation),
    }
    rows = np.concatenate(list(named.values()))
    batches = [cases.items.take(part) for part in np.array_split(rows, -(-len(rows) // ROWS_A_TASK))]
    scores = np.empty(len(cases.items))
    scores[rows] = np.concatenate(job.map(_score_batch, batches, scorer, label="Scoring"))
    return {
        name: Scored(
            part, scores[part], labels.truth[part], Ranking.of(scores[part], labels.truth[part]), name
        )
        for name, part in named.items()
        if len(part)
    }


@pipeline.stage
def diagnosed(scored: dict[str, Scored], diagnose: str) -> Scored:
    if diagnose not in scored:
        raise WhyboardError(
            "There are no training rows. `split` selects the held-out rows, and the others train."
        )
    return scored[diagnose]


@pipeline.stage
def beside(scored: dict[str, Scored], diagnose: str) -> Scored | None:
    """The training rows, or the held-out ones if the training rows are diagnosed."""
    return scored.get("training" if diagnose == "held-out" else "held-out")


@dataclass(frozen=True)
class Cut:
    value: float
    origin: str


@pipeline.stage
def usual_cut(scored: dict[str, Scored], beside: Scored | None) -> Cut:
    other = scored.get("validation", beside)
    if other is None:
        return Cut(0.5, "the default, as there are no other rows to choose one on")
    if other.truth.all() or not other.truth.any():
        return Cut(0.5, f"the default, as the {other.name} rows hold only one class")
    return Cut(
        other.ranking.best_threshold(),
        f"chosen for the fewest errors on {count(len(other.rows), other.name + ' row')}",
    )


@pipeline.stage
def cut(usual_cut: Cut, threshold: float | None) -> Cut:
    return usual_cut if threshold is None else replace(usual_cut, value=threshold, origin="set by you")
