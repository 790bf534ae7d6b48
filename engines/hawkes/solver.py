"""Proximal Newton for the convex problem of one effect:

    minimise  integral . a - sum_i log(a . x_i) + sum_g weight_g |a_g|   over a >= 0

`x` is columns by events. Group `g` is the columns `bounds[g]:bounds[g + 1]`; an infinite weight holds
it at zero.
"""

from typing import NamedTuple

import numpy as np

from whyboard.engines.common.kernel import kernel

BLOCK = 512  # events at a time, so that their columns stay in the processor's cache
DRIFT = 1.5  # the factor by which any event's rate may change before the Hessian is measured again


class Curvature(NamedTuple):
    """The last Hessian. It is most of a step's cost, and serves for as long as the rates stay near."""

    hessian: np.ndarray
    known: np.ndarray  # the columns that it covers
    inverse: np.ndarray  # of the rates at which it was measured


@kernel(reorder=True)
def intensity(x: np.ndarray, a: np.ndarray) -> np.ndarray:
    rate = np.zeros(x.shape[1])
    for c in range(len(a)):
        if a[c] != 0:
            for i in range(x.shape[1]):
                rate[i] += a[c] * x[c, i]
    return rate


@kernel(reorder=True)
def log_sum(values: np.ndarray) -> float:
    """With one logarithm per eight values."""
    total, whole = 0.0, len(values) // 8 * 8
    for begin in range(0, whole, 8):
        product = 1.0
        for i in range(8):
            product *= values[np.uint64(begin + i)]
        total += np.log(product)
    if not np.isfinite(total):  # A product left the range of floats.
        total, whole = 0.0, 0
    for i in range(whole, len(values)):
        total += np.log(values[i])
    return total


@kernel(reorder=True)
def _gradient(x: np.ndarray, integral: np.ndarray, inverse: np.ndarray) -> np.ndarray:
    """Zero for a column that is never observed, which so stays out of the fit."""
    gradient = np.zeros(len(integral))
    for c in range(len(integral)):
        if integral[c] <= 0:
            continue
        total = 0.0
        for i in range(x.shape[1]):
            total += x[c, i] * inverse[i]
        gradient[c] = integral[c] - total
    return gradient


@kernel(inline=True, reorder=True)
def _add_products(sums: tuple, factor: float, four: tuple) -> tuple:
    return (
        sums[0] + factor * four[0],
        sums[1] + factor * four[1],
        sums[2] + factor * four[2],
        sums[3] + factor * four[3],
    )


@kernel(reorder=True)
def _hessian(x: np.ndarray, inverse: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Over the columns `free`. Single precision only slows convergence; it does not move the optimum."""
    count, zero = len(free), np.float32(0)
    sums, scaled = np.zeros((count + 3, count + 3)), np.zeros((count + 3, BLOCK), np.float32)
    for begin in range(0, x.shape[1], BLOCK):
        size = min(BLOCK, x.shape[1] - begin)
        part = inverse[begin : begin + size]
        for p in range(count):
            column = x[free[p], begin : begin + size]
            for i in range(size):
                value = column[i] * part[i]
                scaled[p, i] = value if value > 1e-15 else 0.0
        # Four by four entries at a time, which stay in registers.
        for p in range(0, count, 4):
            for q in range(0, p + 1, 4):
                u, v = scaled[p : p + 4], scaled[q : q + 4]
                a = b = c = d = (zero, zero, zero, zero)
                for i in range(size):
                    four = v[0, i], v[1, i], v[2, i], v[3, i]
                    a, b = _add_products(a, u[0, i], four), _add_products(b, u[1, i], four)
                    c, d = _add_products(c, u[2, i], four), _add_products(d, u[3, i], four)
                for k, row in enumerate((a, b, c, d)):
                    for m in range(4):
                        sums[p + k, q + m] += row[m]
    hessian = np.empty((count, count))
    for p in range(count):
        for q in range(p):
            hessian[p, q] = hessian[q, p] = sums[p, q]
        hessian[p, p] = sums[p, p] * (1 + 1e-5) + 1e-12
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
    """Coordinate descent on the quadratic model."""
    a, slope, pull = start.copy(), gradient.copy(), np.zeros(len(start))
    first_sweep = 0.0
    for sweep in range(500):
        moved = 0.0
        for g in range(len(weights)):
            begin, end, weight = bounds[g], bounds[g + 1], weights[g]
            if begin == end:
                continue
            if weight > 0:
                # The descent direction from zero decides whether the whole group is zero.
                curvature = 0.0
                for c in range(begin, end):
                    at_zero = slope[c]
                    for d in range(begin, end):
                        at_zero -= hessian[c, d] * a[d]
                    pull[c] = max(-at_zero, 0.0)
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
                value = a[c] - (slope[c] + ridge * a[c]) / (hessian[c, c] + ridge)
                moved += _move(a, slope, hessian, c, max(value, 0.0))
        if sweep == 0:
            first_sweep = moved
        if moved <= 1e-4 * first_sweep:
            break
    return a


@kernel(reorder=True)
def _log_ratio_sum(rate: np.ndarray, change: np.ndarray, step: float, floor: float) -> float:
    """Sum of log(1 + step change / rate); -inf if any is under `floor`."""
    ratio, low = np.empty(len(rate)), 0
    for i in range(len(rate)):
        ratio[i] = 1 + step * change[i] / rate[i]
        low += ratio[i] <= floor
    return -np.inf if low else log_sum(ratio)


@kernel
def _still_holds(measured: np.ndarray, inverse: np.ndarray) -> bool:
    moved = 0
    for i in range(len(inverse)):
        moved += (inverse[i] > DRIFT * measured[i]) | (DRIFT * inverse[i] < measured[i])
    return moved == 0


@kernel
def _keep_curvature(curvature: Curvature, hessian: np.ndarray, inverse: np.ndarray, free: np.ndarray) -> None:
    curvature.known[:] = False
    for i in range(len(inverse)):
        curvature.inverse[i] = inverse[i]
    for p in range(len(free)):
        curvature.known[free[p]] = True
        for q in range(len(free)):
            curvature.hessian[free[p], free[q]] = hessian[p, q]


@kernel
def _newton_target(
    x: np.ndarray,
    a: np.ndarray,
    inverse: np.ndarray,
    gradient: np.ndarray,
    curvature: Curvature,
    bounds: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """The minimum of the quadratic model, over the columns that are positive or want to be."""
    free, free_bounds, count = np.empty(len(a), np.int64), np.zeros(len(bounds), np.int64), 0
    start, slope, covered = np.empty(len(a)), np.empty(len(a)), True
    for g in range(len(weights)):
        for c in range(bounds[g], bounds[g + 1]):
            if weights[g] < np.inf and (a[c] > 0 or gradient[c] < 0):
                free[count], start[count], slope[count] = c, a[c], gradient[c]
                count, covered = count + 1, covered and curvature.known[c]
        free_bounds[g + 1] = count
    if covered and _still_holds(curvature.inverse, inverse):
        hessian = np.empty((count, count))
        for p in range(count):
            for q in range(count):
                hessian[p, q] = curvature.hessian[free[p], free[q]]
    else:
        hessian = _hessian(x, inverse, free[:count])
        _keep_curvature(curvature, hessian, inverse, free[:count])
    moved, target = _minimise_model(start[:count], slope[:count], hessian, free_bounds, weights), a.copy()
    for p in range(count):
        target[free[p]] = moved[p]
    return target


@kernel
def minimise(
    x: np.ndarray,
    integral: np.ndarray,
    bounds: np.ndarray,
    weights: np.ndarray,
    start: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """Stops after a step that promised less than `tolerance` nats.

    `start` must give every event a positive rate, and be zero where the weight is infinite.
    """
    a, rate = start.copy(), intensity(x, start)
    inverse = np.empty(len(rate))
    curvature = Curvature(np.empty((len(a), len(a))), np.zeros(len(a), np.bool_), np.zeros(len(rate)))
    for _ in range(200):
        for i in range(len(rate)):
            inverse[i] = 1 / rate[i]
        gradient = _gradient(x, integral, inverse)
        target = _newton_target(x, a, inverse, gradient, curvature, bounds, weights)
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
            gain = _log_ratio_sum(rate, change, step, 0.01)
            if step * cost - gain + _penalty(target, bounds, weights) - penalty <= 1e-4 * step * promised:
                break
            step *= 0.7
        if step <= 1e-9 or promised >= 0:
            break
        a = target
        for i in range(len(rate)):
            rate[i] += step * change[i]
        if promised > -tolerance:
            break
    return a
