"""One search by any of the four algorithms, and the same search over resamples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from whyboard.engines.common.job import Job
from whyboard.engines.discovery import boss, fci, ges, sem
from whyboard.engines.discovery.graph import Found, edges_of_arcs
from whyboard.engines.discovery.knowledge import Knowledge, causes_first, descendants
from whyboard.engines.discovery.partial import pose
from whyboard.engines.discovery.sample import Moments, Sample, draw

NAMES = {"boss": "BOSS", "fges": "FGES", "fci": "FCI", "sem": "SEM"}
MOST_KEPT = 100e6  # bytes of resampled correlations
BATCH = 250  # variables x resamples in one task


@dataclass(frozen=True)
class Method:
    algorithm: str = "boss"
    penalty: float = 2.0
    alpha: float = 0.01
    depth: int = 4
    start: tuple[tuple[int, int], ...] = ()  # for SEM
    restarts: int = 4  # for BOSS

    def for_resamples(self, resampling: str) -> "Method":
        """Repeated rows about double a null statistic, so the adjusted bootstrap doubles the penalty.

        One restart will do, since the consensus outvotes a local optimum.
        """
        return replace(self, penalty=self.penalty * (2 if resampling == "adjusted" else 1), restarts=1)

    def takes_halves(self, resampling: str) -> bool:
        return resampling == "half" or (resampling == "adjusted" and self.algorithm == "fci")


@dataclass(frozen=True)
class Draw:
    """A resample that is yet to be drawn."""

    seed: int
    number: int
    half: bool


@dataclass(frozen=True)
class Resampled:
    edges: np.ndarray  # the rows of every resample's `Found.edges`
    resample: np.ndarray  # to which each belongs
    count: int
    cut: int = 0  # resamples in which FCI left sets untried
    repaired: int = 0  # resamples with a singular or indefinite matrix

    @classmethod
    def of(cls, searches: Sequence[Found], repaired: int = 0) -> "Resampled":
        edges = [found.edges for found in searches]
        resample = np.repeat(np.arange(len(edges)), [len(each) for each in edges])
        return cls(np.concatenate(edges), resample, len(edges), sum(f.cut > 0 for f in searches), repaired)


def _carry_on() -> None:
    pass


def search(
    moments: Moments,
    start: np.ndarray,
    knowledge: Knowledge,
    method: Method,
    check: Callable[[], None] = _carry_on,
) -> Found:
    surcharge = boss.surcharge(len(start) - 1) if method.algorithm == "boss" else 0.0
    problem = pose(moments, start, knowledge, method.penalty, surcharge)
    if method.algorithm == "fci":
        return fci.search(problem, knowledge, method.alpha, method.depth, check)
    if method.algorithm == "sem":
        given = np.zeros_like(knowledge.required)
        for pair in method.start:
            given[pair] = True
        dag = sem.search(problem, given, check)
        return Found(edges_of_arcs(dag), causes_first(descendants(dag)))
    pattern = (
        boss.search(problem, method.restarts, check)
        if method.algorithm == "boss"
        else ges.search(problem, check)
    )
    return Found(edges_of_arcs(pattern.arcs), pattern.order)


def draw_all(sample: Sample, count: int, seed: int, half: bool, job: Job) -> Sequence[Moments | Draw]:
    """The resamples' correlations, which outlast any edit of the knowledge, unless they are too large to keep."""
    draws = [Draw(seed, number, half) for number in range(count)]
    if 8 * count * (sample.wave.max() + 1) * sample.start[-1] ** 2 > MOST_KEPT:
        return draws
    batches = job.map(_drawn, _batches(draws, sample), sample, label="Drawing resamples")
    return [each for batch in batches for each in batch]


def search_all(
    draws: Sequence[Moments | Draw], sample: Sample, knowledge: Knowledge, method: Method, job: Job
) -> Resampled:
    rows = sample if isinstance(draws[0], Draw) else replace(sample, values=None)
    label = f"Searching {len(draws):,} resamples with {NAMES[method.algorithm]}"
    batches = job.map(_search_batch, _batches(draws, sample), rows, knowledge, method, label=label)
    return Resampled.of([found for batch, _ in batches for found in batch], sum(n for _, n in batches))


def _batches(draws: Sequence[Moments | Draw], sample: Sample) -> list[Sequence[Moments | Draw]]:
    size = int(np.clip(BATCH // len(sample.wave), 1, 10))
    return [draws[first : first + size] for first in range(0, len(draws), size)]


def _drawn(batch: Sequence[Moments | Draw], sample: Sample) -> list[Moments]:
    return [draw(sample, d.seed, d.number, d.half) if isinstance(d, Draw) else d for d in batch]


def _search_batch(
    batch: Sequence[Moments | Draw], sample: Sample, knowledge: Knowledge, method: Method
) -> tuple[list[Found], int]:
    drawn = _drawn(batch, sample)
    return [search(each, sample.start, knowledge, method) for each in drawn], sum(m.repaired for m in drawn)
