"""Scores against true labels: the threshold, the confusion matrix and the curves."""

from dataclasses import dataclass

import numpy as np

OUTCOMES = ("tp", "fp", "tn", "fn")
TP, FP, TN, FN = range(4)


def outcomes(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return (2 * ~predicted + (truth != predicted)).astype(np.int8)


def ratio(part: np.ndarray | float, whole: np.ndarray | float) -> np.ndarray:
    """NaN where the whole is zero."""
    return np.divide(part, np.where(whole, whole, np.nan))


def wilson(part: np.ndarray, whole: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval for a share."""
    z = 1.96
    centre, spread = part + z**2 / 2, z * np.sqrt(ratio(part * (whole - part), whole) + z**2 / 4)
    return (centre - spread) / (whole + z**2), (centre + spread) / (whole + z**2)


@dataclass(frozen=True)
class Ranking:
    """The counts at each threshold that matters: above all scores, then at each distinct score, descending."""

    scores: np.ndarray
    tp: np.ndarray
    fp: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, truth: np.ndarray) -> "Ranking":
        distinct, place = np.unique(-scores, return_inverse=True)
        tp, fp = (
            np.cumsum(np.bincount(place[side] + 1, minlength=len(distinct) + 1)) for side in (truth, ~truth)
        )
        return cls(np.append(np.inf, -distinct), tp, fp)

    @property
    def auc(self) -> float:
        return float(ratio(np.trapezoid(self.tp, self.fp), self.tp[-1] * self.fp[-1]))

    @property
    def average_precision(self) -> float:
        return float(ratio(np.diff(self.tp) @ (self.tp[1:] / (self.tp[1:] + self.fp[1:])), self.tp[-1]))

    def counts(self, threshold: float) -> tuple[int, int, int, int]:
        at = np.searchsorted(-self.scores, -threshold, side="right") - 1
        tp, fp = int(self.tp[at]), int(self.fp[at])
        return tp, fp, int(self.fp[-1]) - fp, int(self.tp[-1]) - tp

    def best_threshold(self) -> float:
        """The lowest with the fewest errors, halfway to the next lower score so that no item sits on it."""
        errors = (self.fp - self.tp).astype(float)
        if self.scores[1] >= 1:  # No threshold lies above that score.
            errors[0] = np.inf
        at = len(errors) - 1 - int(np.argmin(errors[::-1]))
        above, below = min(self.scores[at], 1.0), np.append(self.scores, 0.0)[at + 1]
        return float(max((above + below) / 2, min(np.nextafter(below, 1), above)))


def calibration(scores: np.ndarray, truth: np.ndarray, bins: int = 10) -> tuple[np.ndarray, ...]:
    """For each occupied bin of equal width: the mean score, the positives and the items."""
    place = np.minimum((scores * bins).astype(int), bins - 1)
    total, positives, items = (np.bincount(place, weights, bins) for weights in (scores, truth, None))
    return total[items > 0] / items[items > 0], positives[items > 0], items[items > 0]
