"""Proximal Newton for the convex problem of one effect:

    minimise  integral . a - sum_i log(a . x_i) + sum_g weight_g |a_g|   over a >= 0

`x` is columns by events. Group `g` is the columns `bounds[g]:bounds[g + 1]`; an infinite weight holds
it at zero.
"""

import numpy as np

from whyboard.engines.common.kernel import kernel

BLOCK = 1024  # events at a time, so that their columns stay in the processor's cache
TOLERANCE = 1e-7  # on the objective, in nats


@kernel(reorder=True)
def intensity(x: np.ndarray, a: np.ndarray) -> np.ndarray:
    rate = np.zeros(x.shape[1])
    for c in range(len(a)):
        if a[c] != 0:
            for i in range(x.shape[1]):
                rate[i] += a[c] * x[c, i]
    return rate


@kernel(reorder=True)
def _gradient(x: np.ndarray, integral: np.ndarray, inverse: np.ndarray) -> np.ndarray:
    gradient = np.empty(len(integral))
    for c in range(len(integral)):
        total = 0.0
        for i in range(x.shape[1]):
            total += x[c, i] * inverse[i]
        gradient[c] = integral[c] - total
    return gradient


@kernel(reorder=True)
def _hessian(x: np.ndarray, inverse: np.ndarray, free: np.ndarray, count: int) -> np.ndarray:
    """Over the columns `free[:count]`. Single precision only slows convergence; it does not move the optimum."""
    hessian = np.zeros((x.shape[0], x.shape[0]))
    scaled = np.empty((count, BLOCK), np.float32)
    for begin in range(0, x.shape[1], BLOCK):
        size = min(BLOCK, x.shape[1] - begin)
        part = inverse[begin : begin + size]
        for p in range(count):
            column = x[free[p], begin : begin + size]
            for i in range(size):
                value = column[i] * part[i]
                scaled[p, i] = value if value > 1e-15 else 0.0
            for q in range(p + 1):
                total = np.float32(0)
                for i in range(size):
                    total += scaled[p, i] * scaled[q, i]
                hessian[free[p], free[q]] += total
    for p in range(count):
        hessian[free[p], free[p]] = hessian[free[p], free[p]] * (1 + 1e-5) + 1e-12
        for q in range(p):
            hessian[free[q], free[p]] = hessian[free[p], free[q]]
    return hessian


@kernel
def _norm(a: np.ndarray, begin: int, end: int) -> float:
    total = 0.0
    for c in range(begin, end):
        total += a[c] * a[c]
    return np.sqrt(total)


@kernel
def _penalty(a: np.ndarray, bounds: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    for g in range(len(weights)):
        if 0 < weights[g] < np.inf:
            total += weights[g] * _norm(a, bounds[g], bounds[g + 1])
    return total


@kernel(reorder=True)
def _move(a: np.ndarray, slope: np.ndarray, hessian: np.ndarray, c: int, value: float) -> float:
    """Set one coefficient, keep the model's slope current, and return the size of the move."""
    change = value - a[c]
    if change != 0:
        a[c] = value
        for d in range(len(a)):
            slope[d] += change * hessian[c, d]
    return change * change * hessian[c, c]


@kernel
def _minimise_model(
    start: np.ndarray, gradient: np.ndarray, hessian: np.ndarray, bounds: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Coordinate descent on the quadratic model. Columns with no curvature were left out, and stay put."""
    a, slope, pull = start.copy(), gradient.copy(), np.zeros(len(start))
    first_sweep = 0.0
    for sweep in range(500):
        moved = 0.0
        for g in range(len(weights)):
            begin, end, weight = bounds[g], bounds[g + 1], weights[g]
            if weight == np.inf:
                continue
            if weight > 0:
                # The descent direction from zero decides whether the whole group is zero.
                curvature = 0.0
                for c in range(begin, end):
                    at_zero = slope[c]
                    for d in range(begin, end):
                        at_zero -= hessian[c, d] * a[d]
                    pull[c] = max(-at_zero, 0.0) if hessian[c, c] > 0 else 0.0
                    curvature += hessian[c, c]
                force = _norm(pull, begin, end)
                if force <= weight or _norm(a, begin, end) == 0:
                    length = (1 - weight / force) / curvature if force > weight else 0.0
                    for c in range(begin, end):
                        moved += _move(a, slope, hessian, c, length * pull[c])
                    if length == 0:
                        continue
            # The norm lies under the parabola that touches it at the present point.
            ridge = weight / _norm(a, begin, end) if weight > 0 else 0.0
            for c in range(begin, end):
                if hessian[c, c] > 0:
                    value = a[c] - (slope[c] + ridge * a[c]) / (hessian[c, c] + ridge)
                    moved += _move(a, slope, hessian, c, max(value, 0.0))
        if sweep == 0:
            first_sweep = moved
        if moved <= 1e-6 * first_sweep:
            break
    return a


@kernel(reorder=True)
def log_ratio_sum(rate: np.ndarray, change: np.ndarray, step: float, floor: float) -> float:
    """Sum of log(1 + step change / rate), with one logarithm per eight events; -inf if any is under `floor`."""
    total, product = 0.0, 1.0
    for i in range(len(rate)):
        ratio = 1 + step * change[i] / rate[i]
        if ratio <= floor:
            return -np.inf
        product *= ratio
        if i % 8 == 7:
            total, product = total + np.log(product), 1.0
    return total + np.log(product)


@kernel
def minimise(
    x: np.ndarray, integral: np.ndarray, bounds: np.ndarray, weights: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """`start` must give every event a positive rate, and be zero where the weight is infinite."""
    a, rate = start.copy(), intensity(x, start)
    inverse, free = np.empty(len(rate)), np.empty(len(a), np.int64)
    for _ in range(200):
        for i in range(len(rate)):
            inverse[i] = 1 / rate[i]
        gradient, count = _gradient(x, integral, inverse), 0
        for g in range(len(weights)):
            for c in range(bounds[g], bounds[g + 1]):
                if weights[g] < np.inf and integral[c] > 0 and (a[c] > 0 or gradient[c] < 0):
                    free[count], count = c, count + 1
        target = _minimise_model(a, gradient, _hessian(x, inverse, free, count), bounds, weights)
        penalty = _penalty(a, bounds, weights)
        direction, promised, cost = np.empty(len(a)), _penalty(target, bounds, weights) - penalty, 0.0
        for c in range(len(a)):
            direction[c] = target[c] - a[c]
            promised, cost = promised + gradient[c] * direction[c], cost + integral[c] * direction[c]
        change, step = intensity(x, direction), 1.0
        while step > 1e-9 and promised < 0:
            for c in range(len(a)):
                target[c] = a[c] + step * direction[c]
            # Newton steps only double a rate that has fallen too far, so none may fall a hundredfold.
            gain = log_ratio_sum(rate, change, step, 0.01)
            if step * cost - gain + _penalty(target, bounds, weights) - penalty <= 1e-4 * step * promised:
                break
            step *= 0.7
        if step <= 1e-9 or promised >= 0:
            break
        a = target
        for i in range(len(rate)):
            rate[i] += step * change[i]
        if promised > -TOLERANCE:
            break
    return a
