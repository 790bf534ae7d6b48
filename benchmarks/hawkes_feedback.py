"""Whether correct feedback helps, on small and noisy samples: the evaluation of Jin et al. (2020)."""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.harness import Row
from whyboard.engines.hawkes import measures
from whyboard.engines.hawkes.checks import Split, held_out_log_likelihood
from whyboard.engines.hawkes.design import prepare
from whyboard.engines.hawkes.events import Events, arrange
from whyboard.engines.hawkes.fit import Request, fit_all, fit_effect, gradient_noise
from whyboard.engines.hawkes.simulate import Process, random_workload, simulate

TYPES, EVENTS, SEQUENCES = 10, 800, 8
SAMPLES, ROUNDS = 20, 12


def noisy(process: Process, sequences: int, rng: np.random.Generator) -> Events:
    """A tenth of the events get a random type, and every time is blurred by a quarter of the mean lag."""
    sample = simulate(process, np.full(sequences, 100.0), rng)
    size = len(sample.time)
    type_ = np.where(rng.random(size) < 0.1, rng.integers(0, TYPES, size), sample.type)
    time = np.clip(sample.time + rng.normal(0, 0.225, size), 0, 100)
    return arrange(sample.sequence, time, type_, TYPES, np.zeros(sequences), sample.length)[0]


def session(seed: int, paper: bool) -> np.ndarray:
    """A row per round. The user judges a random one of the ten likeliest pairs not yet judged, and is right."""
    process, rng = random_workload(TYPES, EVENTS, SEQUENCES, seed)[0], np.random.default_rng([seed, 1])
    design = prepare(noisy(process, SEQUENCES, rng), paper=paper)
    fresh = prepare(noisy(process, 5 * SEQUENCES, rng), design.window, paper=paper, basis=design.basis)
    free, noise, true = fit_all(design), gradient_noise(design), process.strength > 0
    fits, first_scores = list(free), np.array([fit.evidence for fit in free]).T
    judged, others, rounds = np.zeros_like(true), ~np.eye(TYPES, dtype=bool), []
    for _ in range(ROUNDS + 1):
        scores, left = np.array([fit.evidence for fit in fits]).T, others & ~judged
        unseen = sum(held_out_log_likelihood(fit, Split(design, fresh)) for fit in fits)
        rounds.append(
            [
                -measures.log_likelihood(fits) / design.explained().sum(),
                -unseen / fresh.explained().sum(),
                measures.bic(design, fits),
                *(roc_auc_score(true[left], each[left]) for each in (scores, first_scores)),
            ]
        )
        cause, effect = np.argwhere(left)[rng.choice(np.argsort(-scores[left])[:10])]
        judged[cause, effect] = True
        verdicts = (tuple(np.flatnonzero((judged & side)[:, effect])) for side in (true, ~true))
        fits[effect] = fit_effect(Request(effect, *verdicts), design, 1.0, noise, free)
    return np.array(rounds)


def scripted_feedback(seed: int) -> Iterator[Row]:
    for method in ("adaptive", "paper"):
        means = np.mean([session(SAMPLES * seed + n, method == "paper") for n in range(SAMPLES)], axis=0)
        for round_, (seen, unseen, bic, auroc, unaided) in enumerate(means):
            note = (
                f"NLL per event {seen:.3f}, on fresh data {unseen:.3f}; BIC {bic:,.0f}; "
                f"AUROC on pairs not yet judged {auroc:.3f}, without feedback {unaided:.3f}"
            )
            yield Row(f"Feedback, {method}, round {round_} (mean of {SAMPLES} samples)", note=note)
