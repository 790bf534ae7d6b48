"""The engine beside its peers, on one core each, from rows to a graph."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.discovery import peers
from benchmarks.discovery.workload import ROWS, accuracy, one_search, workload
from benchmarks.harness import Row, apart, timed
from whyboard.engines.common.job import Job
from whyboard.engines.discovery.graph import Found
from whyboard.engines.discovery.knowledge import Knowledge
from whyboard.engines.discovery.sample import Sample
from whyboard.engines.discovery.search import NAMES, Method, draw_all, search_all

TARGETS = {"fges": "5x", "boss": "5x, as accurate", "fci": "2x"}
SIZES = [(50, 2, 10), (100, 2, 5), (100, 4, 3), (500, 2, 1)]  # variables, degree, graphs
# Arrowhead precision varies by about 0.04 between graphs, so it takes many to tell who is more accurate.
BOSS_SIZES = [(50, 2, 50), (100, 2, 40), (100, 4, 5), (500, 2, 1)]
TETRAD_CAP, CAUSAL_LEARN_CAP = 8, 6  # seconds; for Tetrad, a graph
ABSENT = "tetrad-port was not run: set WHYBOARD_TETRAD_PYTHON to a Python 3.12 that has it"


class OneCore(Job):
    def map(
        self, function: Callable[..., Any], items: Sequence[Any], *shared: Any, label: str = ""
    ) -> list[Any]:
        return [function(item, *shared) for item in items]


def _on_one_core(work: Callable[[], Any]) -> tuple[float, Any]:
    with threadpool_limits(1):
        return timed(work)


def _scores(graphs: Sequence[np.ndarray], dags: Sequence[np.ndarray]) -> str:
    return " ".join(f"{value:.3f}" for value in np.mean(list(map(accuracy, graphs, dags)), axis=0))


def _note(ours: Sequence[np.ndarray], theirs: Sequence[np.ndarray], dags: Sequence[np.ndarray]) -> str:
    note = f"adjacency and arrowhead precision and recall {_scores(ours, dags)}"
    return note + (f"; peer {_scores(theirs, dags)}" if theirs else "")


def _beside_tetrad(
    what: str,
    algorithm: str,
    seconds: float,
    ours: list,
    tables: Sequence,
    dags: Sequence,
    per: int,
    **settings: float,
) -> Row:
    if not peers.TETRAD_PYTHON:
        return Row(what, seconds / per, target=TARGETS[algorithm], note=f"{_note(ours, [], dags)}; {ABSENT}")
    theirs, graphs = peers.tetrad(algorithm, tables, TETRAD_CAP * per, **settings)
    return Row(
        what,
        seconds / per,
        "tetrad-port",
        theirs / per,
        not graphs,
        TARGETS[algorithm],
        _note(ours, graphs, dags),
    )


def _search_each(tables: Sequence[np.ndarray], algorithm: str) -> list[np.ndarray]:
    return [one_search(rows, algorithm) for rows in tables]


def against_tetrad(seed: int) -> Iterator[Row]:
    for algorithm in TARGETS:
        one_search(workload(10, 2, seed)[0], algorithm)
        for variables, degree, graphs in BOSS_SIZES if algorithm == "boss" else SIZES:
            tables, dags = zip(*(workload(variables, degree, seed + number) for number in range(graphs)))
            seconds, ours = _on_one_core(partial(_search_each, tables, algorithm))
            what = f"{NAMES[algorithm]}, {variables} variables of degree {degree}" + f", mean of {graphs}" * (
                graphs > 1
            )
            yield _beside_tetrad(what, algorithm, seconds, ours, tables, dags, graphs)


def _resample(rows: np.ndarray, method: Method, seed: int) -> Any:
    sample, job = Sample.of(rows), OneCore()
    draws = draw_all(sample, 100, seed, method.takes_halves("adjusted"), job)
    return search_all(draws, sample, Knowledge.none(sample.wave), method.for_resamples("adjusted"), job)


def resamples(seed: int) -> Iterator[Row]:
    """Both sides search the same resamples at the same penalty. Only our time includes drawing them."""
    rows, dag = workload(50, 2, seed)
    for algorithm in TARGETS:
        one_search(rows, algorithm)
        seconds, found = _on_one_core(partial(_resample, rows, Method(algorithm), seed))
        ours = [Found(found.edges[found.resample == number]).marks(50) for number in range(100)]
        generators = [np.random.default_rng([seed, number]) for number in range(100)]
        halves = algorithm == "fci"
        tables = [
            rows[rng.permutation(ROWS)[: ROWS // 2] if halves else rng.integers(0, ROWS, ROWS)]
            for rng in generators
        ]
        what, settings = (
            f"{NAMES[algorithm]}, 100 resamples of 50 variables",
            {} if halves else {"penalty_discount": 4},
        )
        yield _beside_tetrad(what, algorithm, seconds, ours, tables, [dag] * 100, 1, **settings)


def against_causal_learn(seed: int) -> Iterator[Row]:
    for algorithm in TARGETS:
        for variables in (50, 100):
            rows, dag = workload(variables, 2, seed)
            seconds, ours = _on_one_core(partial(one_search, rows, algorithm))
            peer = apart(peers.causal_learn, algorithm, rows, cap=CAUSAL_LEARN_CAP)
            note = _note([ours], [] if peer.capped else [peer.value], [dag])
            what = f"{NAMES[algorithm]}, {variables} variables of degree 2"
            yield Row(what, seconds, "causal-learn", peer.seconds, peer.capped, "100x", note)
