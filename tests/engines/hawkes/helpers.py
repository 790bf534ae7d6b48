"""Workloads and oracles, shared by the tests and the benchmarks."""

import numpy as np

from whyboard.engines.common.graphs import score_edges
from whyboard.engines.hawkes.design import prepare
from whyboard.engines.hawkes.events import DAY, arrange
from whyboard.engines.hawkes.fit import fit_all
from whyboard.engines.hawkes.measures import measure_edges, strength_matrix
from whyboard.engines.hawkes.simulate import Process, simulate

# Types, events, sequences.
WORKLOADS = {"S": (20, 99_000, 1_000), "L": (120, 490_000, 2_000)}


def fitted_strengths(events, window=None, **keywords):
    design = prepare(events, window, **keywords)
    return strength_matrix(measure_edges(design, fit_all(design)), events.types)


def links(strength, above=0.0):
    return {(cause, effect) for cause, effect in zip(*np.nonzero(strength > above)) if cause != effect}


def f1(strength, truth, above=0.0):
    return score_edges(links(strength, above), links(truth)).f1


def events_of(sequences, length, types):
    """From lists of (time, type), each watched from 0."""
    flat = np.array([(s, *event) for s, events in enumerate(sequences) for event in events], float).reshape(
        -1, 3
    )
    ends = np.zeros(len(sequences)) + length
    return arrange(flat[:, 0].astype(int), flat[:, 1], flat[:, 2].astype(int), types, 0 * ends, ends)[0]


def for_tick(events):
    spans = zip(events.offsets, events.offsets[1:])
    return [[events.time[a:b][events.type[a:b] == k] for k in range(events.types)] for a, b in spans]


def independent(seed, traits, types=20, events=50_000):
    """Clock times with no edge at all. Traits: rates, rhythm, dates, short, unbounded."""
    rng = np.random.default_rng(seed)
    days = rng.uniform(1, 12, events // 6) if "short" in traits else rng.uniform(50, 150, events // 100)
    days = days / 15 if "rhythm" in traits else days
    rate = rng.uniform(0.3, 1.7, types)
    rate *= events / days.sum() / rate.sum() * (1.8 if "rhythm" in traits else 1)
    process = Process(rate, np.zeros((types, types)), np.ones((types, types)))
    sample = simulate(process, days, rng, rng.gamma(2, 0.5, len(days)) if "rates" in traits else 1.0)
    start = rng.uniform(0, 300, len(days))
    time, end = sample.time + start[sample.sequence], start + days
    kept = rng.uniform(0, 1.8, len(time)) < (1 + 0.8 * np.sin(2 * np.pi * time) if "rhythm" in traits else 2)
    if "dates" in traits:
        time, start, end = np.floor(time), np.floor(start), np.floor(end)
    if "unbounded" in traits:
        start = end = np.full(len(days), np.nan)
    seconds = time[kept] * DAY
    return arrange(
        sample.sequence[kept], seconds, sample.type[kept], types, start * DAY, end * DAY, clock=seconds % DAY
    )[0]
