"""From what the user knows, by name, to masks over the analysed variables. Contradictions are errors."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import translate
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from whyboard.engines.common.errors import WhyboardError, listing
from whyboard.engines.discovery.knowledge import Knowledge, descendants
from whyboard.engines.discovery.search import Method
from whyboard.specs.discovery.dataset import Dataset
from whyboard.specs.discovery.people import pipeline
from whyboard.specs.sources.knowledge import KnowledgeFile, read_knowledge
from whyboard.specs.sources.table import match_name
from whyboard.specs.wording import count


@dataclass(frozen=True)
class Prior:
    knowledge: Knowledge
    tiers: tuple[tuple[str, ...], ...]  # in force, spelt as in the data
    closed: tuple[int, ...]
    notes: tuple[str, ...]

    @property
    def says_anything(self) -> bool:
        known = self.knowledge
        return bool(known.tier.max() >= 0 or known.forbidden.any() or known.required.any())


def spell(names: Iterable[str], known: Iterable[str], place: str) -> dict[str, list[str]]:
    """Each name, or pattern with a `*`, as it is spelt in the data. One error lists all that are not there."""
    known, spelt, errors = dict.fromkeys(known), {}, {}
    for name in dict.fromkeys(names):
        try:
            matching = [name] if name in known else _matching(name, known)
            spelt[name] = matching or [match_name("column", name, known, "the data")]
        except WhyboardError as error:
            errors[name] = error
            if len(errors) > 30:
                break
    if errors:
        raise WhyboardError(f"{place} names {listing(errors, 30)}. {next(iter(errors.values()))}")
    return spelt


def _matching(pattern: str, known: Collection[str]) -> list[str]:
    """Only `*` is special. Letter case is forgiven where nothing matches as written."""
    if "*" not in pattern:
        return []
    expression = translate(re.sub(r"[\[?]", r"[\g<0>]", pattern))
    exact, forgiving = (re.compile(expression, flags).match for flags in (0, re.IGNORECASE))
    return list(filter(exact, known)) or list(filter(forgiving, known))


@pipeline.stage
def knowledge_file(knowledge: str | None, spellings: dict[str, list[str]]) -> KnowledgeFile:
    if knowledge is None:
        return KnowledgeFile()
    read = read_knowledge(Path(knowledge), spellings)
    spell(_names(read.tiers, read.forbidden, read.required), spellings, Path(knowledge).name)
    return read


@pipeline.stage
def prior(
    dataset: Dataset,
    knowledge_file: KnowledgeFile,
    tiers: Any,
    no_edges_within: Any,
    forbidden: Any,
    required: Any,
) -> Prior:
    notes = ["`tiers` takes the place of the knowledge file's tiers."] * bool(
        tiers and any(knowledge_file.tiers)
    )
    closed = sorted({*no_edges_within, *(() if tiers else knowledge_file.no_edges_within)})
    tiers = tiers or knowledge_file.tiers
    if closed and closed[-1] >= len(tiers):
        raise WhyboardError(
            f"`no_edges_within` names tier {closed[-1]}, but there {'is' if len(tiers) == 1 else 'are'} "
            f"{count(len(tiers), 'tier')}, numbered from 0."
        )
    forbidden, required = [*knowledge_file.forbidden, *forbidden], [*knowledge_file.required, *required]
    spelt = spell(_names(tiers, forbidden, required), dataset.spellings, "The knowledge")
    by_spelling = dataset.places()
    places = {name: [v for each in spelt[name] for v in by_spelling[each]] for name in spelt}
    tier = _tier_numbers(dataset, tiers, places)
    masks = _forbidden_mask(dataset, forbidden, places), _present_mask(dataset, required, places)
    knowledge = Knowledge(tier, _times(dataset, tier), np.isin(tier, closed), *masks)
    _check_required(knowledge, dataset.names)
    if idle := [f"{a} → {b}" for a, b in required if not (places[a] and places[b])]:
        notes.append(f"Required, but of a column that is not analysed: {listing(idle)}.")
    in_force = tuple(tuple(dict.fromkeys(each for name in names for each in spelt[name])) for names in tiers)
    return Prior(knowledge, in_force, tuple(closed), tuple(notes))


@pipeline.stage
def method(
    dataset: Dataset, prior: Prior, algorithm: str, penalty: float, alpha: float, depth: int, start: Any
) -> Method:
    if algorithm != "sem":
        return Method(algorithm, penalty, alpha, depth)
    spelt, by_spelling = spell(_names(start), dataset.spellings, "`start`"), dataset.places()
    given = _present_mask(
        dataset, start, {name: [v for n in spelt[name] for v in by_spelling[n]] for name in spelt}
    )
    # What the knowledge rules out is not started from, so that forbidding an edge works on these too.
    given &= prior.knowledge.searchable() & ~prior.knowledge.required.T
    _check_acyclic(given | prior.knowledge.required, dataset.names, "`start` and the required edges make")
    return Method(algorithm, penalty, alpha, depth, tuple((a, b) for a, b in np.argwhere(given).tolist()))


def _names(*lists: Iterable[Iterable[str]]) -> Iterable[str]:
    return (name for groups in lists for group in groups for name in group)


def _tier_numbers(
    dataset: Dataset, tiers: Sequence[Sequence[str]], places: dict[str, list[int]]
) -> np.ndarray:
    tier, variables = np.full(len(dataset.variables), -1), dataset.variables
    for number, names in enumerate(tiers):
        for v in (v for name in names for v in places[name]):
            if tier[v] not in (-1, number):
                raise WhyboardError(
                    f"{variables[v].name!r} is in tier {tier[v]} and in tier {number}. Keep one."
                )
            tier[v] = number
    for v in np.flatnonzero((tier[:-1] > tier[1:]) & (tier[1:] >= 0)).tolist():
        if variables[v].measurement == variables[v + 1].measurement:
            raise WhyboardError(
                f"The tiers put {variables[v + 1].name!r} before {variables[v].name!r}, against time."
            )
    return tier


def _times(dataset: Dataset, tier: np.ndarray) -> np.ndarray:
    """A column that does not change dates from the first visit, or from the latest visit in an earlier tier."""
    wave = dataset.sample.wave
    time = wave.copy()
    for v, variable in enumerate(dataset.variables):
        if variable.visit is None and tier[v] > 0:
            time[v] = wave[(tier >= 0) & (tier < tier[v])].max(initial=0)
    return time


def _forbidden_mask(
    dataset: Dataset, pairs: Iterable[Sequence[str]], places: dict[str, list[int]]
) -> np.ndarray:
    mask = np.zeros((len(dataset.variables),) * 2, bool)
    for cause, effect in pairs:
        for pair in product(places[cause], places[effect]):
            mask[pair] = True
    return mask


def _present_mask(
    dataset: Dataset, pairs: Iterable[Sequence[str]], places: dict[str, list[int]]
) -> np.ndarray:
    """Edges that are there. Between measurements with several visits, they join the visits nearest in time."""
    mask, wave = np.zeros((len(dataset.variables),) * 2, bool), dataset.sample.wave
    for cause, effect in pairs:
        options = list(product(places[cause], places[effect]))
        options = [(a, b) for a, b in options if a != b and wave[a] <= wave[b]] or options
        least = min((abs(wave[b] - wave[a]) for a, b in options), default=0)
        for a, b in options:
            mask[a, b] |= abs(wave[b] - wave[a]) == least
    return mask


def _check_required(knowledge: Knowledge, names: list[str]) -> None:
    everyone = np.arange(len(names))
    obstacles = {
        "an edge cannot lead from a variable to itself": np.eye(len(names), dtype=bool),
        "it is also forbidden": knowledge.forbidden,
        "it points back to an earlier tier or visit": knowledge.later(),
        "their tier allows no edges within it": knowledge.associated(everyone[:, None], everyone),
    }
    for reason, mask in obstacles.items():
        for a, b in np.argwhere(knowledge.required & mask)[:1]:
            raise WhyboardError(f"{names[a]} → {names[b]} is required, but {reason}.")
    _check_acyclic(knowledge.required, names, "The required edges make")


def _check_acyclic(edges: np.ndarray, names: list[str], subject: str) -> None:
    if len(looping := np.flatnonzero(descendants(edges).diagonal())):
        raise WhyboardError(
            f"{subject} a cycle among {listing(names[v] for v in looping)}. Remove one of them."
        )
