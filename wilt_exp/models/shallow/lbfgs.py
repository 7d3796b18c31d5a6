"""One L-BFGS iteration of one member. Numbers cite Nocedal and Wright, Numerical Optimization."""

import math
from typing import Any

from wilt_exp.models.shallow.functions import add_scaled, copy_scaled, dot
from wilt_exp.models.shallow.layout import (
    BEST,
    GRADIENT,
    HISTORY,
    MAX_EPOCHS,
    NO_DESCENT,
    NON_FINITE,
    PAIRS,
    PATIENCE,
    TOLERANCE,
    WEIGHTS,
    compiled,
    inlined,
)
from wilt_exp.models.shallow.objective import evaluate
from wilt_exp.models.shallow.simd import WIDTH, shifted

_DECREASE, _CURVATURE = 1e-4, 0.9
_MOST_EVALUATIONS = 20
_WORK_VECTORS = 3


def work_size(size: int) -> int:
    """Room for a trial point, its gradient, the direction, and the recursion's factors."""
    return _WORK_VECTORS * size + WIDTH


@compiled()
def iterate(member: Any, state: Any, data: Any, curves: Any, work: Any) -> None:
    """Advance by one epoch; the first call measures the starting point as well."""
    size = member.size
    weights, gradient = shifted(state, WEIGHTS * size), shifted(state, GRADIENT * size)
    trial, trial_gradient, direction = work, shifted(work, size), shifted(work, 2 * size)
    if member.epoch < 0:
        member.objective, loss = _objective(member, weights, gradient, data, work)
        _close_epoch(member, state, data, curves, work, loss)
    while True:
        _choose_direction(member, state, direction, shifted(work, _WORK_VECTORS * size))
        step, objective, loss = _line_search(member, weights, gradient, data, work)
        if step > 0 or member.pairs == 0:
            break
        member.pairs = 0  # The remembered curvature misled; try once more along the gradient.
    if step == 0:
        member.stop = NO_DESCENT if math.isfinite(objective) else NON_FINITE
        return
    _remember(member, state, trial, trial_gradient, direction)
    fall, member.objective = member.objective - objective, objective
    _close_epoch(member, state, data, curves, work, loss)
    if member.epoch >= member.max_epochs:
        member.stop = MAX_EPOCHS
    elif fall < member.tolerance:
        member.stop = TOLERANCE
    elif member.patience and member.epoch - member.best_epoch >= member.patience:
        member.stop = PATIENCE


@inlined()
def _scratch(member: Any, work: Any) -> Any:
    return shifted(work, _WORK_VECTORS * member.size + WIDTH)


@compiled()
def _objective(
    member: Any, weights: Any, gradient: Any, data: Any, work: Any
) -> tuple[float, float]:
    """The training loss with and without the L2 penalty."""
    rows, scratch = shifted(data, member.train_at), _scratch(member, work)
    loss = evaluate(member, weights, gradient, rows, member.train_tiles, scratch, True)
    squares, l2 = 0.0, member.l2
    if l2:
        for place in range(member.hidden * (member.inputs + member.outputs)):
            squares += weights[place] * weights[place]
            gradient[place] += l2 * weights[place]
    return loss + l2 / 2 * squares, loss


@compiled()
def _close_epoch(member: Any, state: Any, data: Any, curves: Any, work: Any, loss: float) -> None:
    """Write the curves, and keep the weights if they are the best so far."""
    member.epoch += 1
    size, tiles = member.size, member.val_tiles
    weights, rows = shifted(state, WEIGHTS * size), shifted(data, member.val_at)
    at = 2 * member.epoch
    curves[at] = loss
    curves[at + 1] = evaluate(member, weights, work, rows, tiles, _scratch(member, work), False)
    if at == 0 or tiles == 0 or curves[at + 1] < curves[2 * member.best_epoch + 1]:
        member.best_epoch = member.epoch
        copy_scaled(shifted(state, BEST * size), 1.0, weights, size)


@inlined()
def _pair(state: Any, size: int, slot: int) -> tuple[Any, Any]:
    move = shifted(state, (PAIRS + 2 * slot) * size)
    return move, shifted(move, size)


@inlined()
def _choose_direction(member: Any, state: Any, direction: Any, factors: Any) -> None:
    """The two-loop recursion (algorithm 7.4). With no pairs, a unit step down the gradient."""
    size, newest = member.size, member.pairs - 1
    oldest = max(0, member.pairs - HISTORY)
    copy_scaled(direction, -1.0, shifted(state, GRADIENT * size), size)
    if member.pairs == 0:
        member.hessian_scale = 1 / math.sqrt(max(dot(direction, direction, size), 1e-30))
    for number in range(newest, oldest - 1, -1):
        slot = number % HISTORY
        move, change = _pair(state, size, slot)
        factors[slot] = member.rho[slot] * dot(move, direction, size)
        add_scaled(direction, direction, -factors[slot], change, size)
    copy_scaled(direction, member.hessian_scale, direction, size)
    for number in range(oldest, newest + 1):
        slot = number % HISTORY
        move, change = _pair(state, size, slot)
        factor = factors[slot] - member.rho[slot] * dot(change, direction, size)
        add_scaled(direction, direction, factor, move, size)


@inlined()
def _remember(member: Any, state: Any, trial: Any, trial_gradient: Any, spare: Any) -> None:
    """Move to the trial point, and keep the step as a pair if it shows positive curvature."""
    size, slot = member.size, member.pairs % HISTORY
    weights, gradient = shifted(state, WEIGHTS * size), shifted(state, GRADIENT * size)
    add_scaled(spare, trial, -1.0, weights, size)
    add_scaled(gradient, trial_gradient, -1.0, gradient, size)
    curvature, squared = dot(spare, gradient, size), dot(gradient, gradient, size)
    if curvature > 1e-30 and squared > 1e-30:
        move, change = _pair(state, size, slot)
        copy_scaled(move, 1.0, spare, size)
        copy_scaled(change, 1.0, gradient, size)
        member.rho[slot], member.hessian_scale = 1 / curvature, curvature / squared  # (7.20)
        member.pairs += 1
    copy_scaled(weights, 1.0, trial, size)
    copy_scaled(gradient, 1.0, trial_gradient, size)


@inlined()
def _line_search(
    member: Any, weights: Any, gradient: Any, data: Any, work: Any
) -> tuple[float, float, float]:
    """A step that meets the strong Wolfe conditions (algorithms 3.5 and 3.6), with its objective
    and loss. Failing that, the lowest point seen; a step of 0 means that none was lower.
    """
    size = member.size
    trial, trial_gradient, direction = work, shifted(work, size), shifted(work, 2 * size)
    start, start_slope = member.objective, float(dot(gradient, direction, size))
    if not start_slope < 0:
        return 0.0, start + start_slope, 0.0
    low, high = (0.0, start, start_slope), (math.inf, math.inf, 0.0)
    step, evaluations = 1.0, 0
    while True:
        add_scaled(trial, weights, step, direction, size)
        value, loss = _objective(member, trial, trial_gradient, data, work)
        slope = float(dot(trial_gradient, direction, size))
        evaluations += 1
        if evaluations > _MOST_EVALUATIONS:
            return step, value, loss
        lower = value <= start + _DECREASE * step * start_slope and value < low[1]
        if not (lower and math.isfinite(slope)):
            high = (step, value, slope)
        elif abs(slope) <= -_CURVATURE * start_slope:
            return step, value, loss
        else:
            if slope * (high[0] - low[0]) >= 0:
                high = low
            low = (step, value, slope)
        if evaluations < _MOST_EVALUATIONS:
            step = 4 * step if high[0] == math.inf else _between(low, high)
        elif low[0] == 0:
            return 0.0, value, loss
        else:
            step = low[0]


@inlined()
def _between(low: tuple[float, float, float], high: tuple[float, float, float]) -> float:
    """The minimum of the cubic through both ends (3.59), kept off the ends of the bracket."""
    (a, value_a, slope_a), (b, value_b, slope_b) = low, high
    d1 = slope_a + slope_b - 3 * (value_a - value_b) / (a - b)
    d2 = math.copysign(math.sqrt(d1 * d1 - slope_a * slope_b), b - a)
    share = 1 - (slope_b + d2 - d1) / (slope_b - slope_a + 2 * d2)
    return a + (b - a) * (min(max(share, 0.1), 0.9) if math.isfinite(share) else 0.25)
