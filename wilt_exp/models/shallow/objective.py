"""The loss and gradient of one network with one tanh layer. Rows are the vector axis."""

from typing import Any

from wilt_exp.models.shallow.functions import at_least, exp, log, tanh
from wilt_exp.models.shallow.layout import (
    BLOCK_TILES,
    CROSS_ENTROPY,
    SQUARED_ERROR,
    TILE_EXTRAS,
    compiled,
    inlined,
)
from wilt_exp.models.shallow.simd import (
    WIDTH,
    if_less,
    load,
    magnitude,
    multiply_add,
    shifted,
    splat,
    store,
    total,
)

_BLOCK = BLOCK_TILES * WIDTH


def scratch_size(hidden: int, outputs: int) -> int:
    return (hidden + outputs) * _BLOCK


@compiled()
def evaluate(
    member: Any, weights: Any, gradient: Any, rows: Any, tiles: int, scratch: Any, learn: bool
) -> float:
    """The mean loss on `tiles` tiles of `rows`; with `learn`, `gradient` gets its gradient."""
    shape = (member.inputs, member.hidden, member.outputs)
    stride = (member.inputs + TILE_EXTRAS) * WIDTH
    activations, logits = scratch, shifted(scratch, member.hidden * _BLOCK)
    if learn:
        for at in range(0, member.size, WIDTH):
            store(gradient, at, splat(0.0))
    loss = 0.0
    for first in range(0, tiles, BLOCK_TILES):
        block, count = shifted(rows, first * stride), min(BLOCK_TILES, tiles - first)
        _forward(shape, weights, block, count, activations, logits)
        labels = shifted(block, member.inputs * WIDTH)
        if member.outputs == 1:
            loss += _sigmoid_loss(member, labels, stride, count, logits)
        else:
            loss += _softmax_loss(member, labels, stride, count, logits)
        if learn:
            _backward(shape, weights, gradient, block, count, activations, logits)
    return loss


@inlined()
def _parts(shape: tuple[int, int, int], vector: Any) -> tuple[Any, Any, Any]:
    """The output weights, hidden biases and output biases; the hidden weights come first."""
    inputs, hidden, outputs = shape
    biases = shifted(vector, hidden * (inputs + outputs))
    return shifted(vector, hidden * inputs), biases, shifted(biases, hidden)


@inlined()
def _forward(
    shape: tuple[int, int, int], weights: Any, block: Any, tiles: int, activations: Any, logits: Any
) -> None:
    inputs, hidden, outputs = shape
    output_weights, hidden_biases, output_biases = _parts(shape, weights)
    stride = (inputs + TILE_EXTRAS) * WIDTH
    for unit in range(hidden):
        own, result = shifted(weights, unit * inputs), shifted(activations, unit * _BLOCK)
        _weighted_sums(result, hidden_biases[unit], own, inputs, block, WIDTH, stride, tiles)
        for at in range(0, tiles * WIDTH, WIDTH):
            store(result, at, tanh(load(result, at)))
    for output in range(outputs):
        own, result = shifted(output_weights, output * hidden), shifted(logits, output * _BLOCK)
        _weighted_sums(
            result, output_biases[output], own, hidden, activations, _BLOCK, WIDTH, tiles
        )


@inlined()
def _weighted_sums(
    result: Any,
    bias: float,
    weights: Any,
    count: int,
    values: Any,
    value_stride: int,
    tile_stride: int,
    tiles: int,
) -> None:
    """One unit's input on each tile. Four tiles at a time keep the multipliers busy."""
    whole = tiles - tiles % 4
    for tile in range(0, whole, 4):
        a = b = c = d = splat(bias)
        for place in range(count):
            at, weight = tile * tile_stride + place * value_stride, splat(weights[place])
            a = multiply_add(weight, load(values, at), a)
            b = multiply_add(weight, load(values, at + tile_stride), b)
            c = multiply_add(weight, load(values, at + 2 * tile_stride), c)
            d = multiply_add(weight, load(values, at + 3 * tile_stride), d)
        store(result, tile * WIDTH, a)
        store(result, (tile + 1) * WIDTH, b)
        store(result, (tile + 2) * WIDTH, c)
        store(result, (tile + 3) * WIDTH, d)
    for tile in range(whole, tiles):
        a = splat(bias)
        for place in range(count):
            a = multiply_add(
                weights[place], load(values, tile * tile_stride + place * value_stride), a
            )
        store(result, tile * WIDTH, a)


@inlined()
def _backward(
    shape: tuple[int, int, int],
    weights: Any,
    gradient: Any,
    block: Any,
    tiles: int,
    activations: Any,
    deltas: Any,
) -> None:
    """`deltas` is the loss's slope in each logit. A unit's own slope replaces its activations."""
    inputs, hidden, outputs = shape
    output_weights = _parts(shape, weights)[0]
    by_output_weight, by_hidden_bias, by_output_bias = _parts(shape, gradient)
    stride = (inputs + TILE_EXTRAS) * WIDTH
    for output in range(outputs):
        delta, own = shifted(deltas, output * _BLOCK), shifted(by_output_weight, output * hidden)
        by_output_bias[output] += _add_products(
            own, delta, hidden, activations, _BLOCK, WIDTH, tiles
        )
    for unit in range(hidden):
        delta = shifted(activations, unit * _BLOCK)
        for at in range(0, tiles * WIDTH, WIDTH):
            back = output_weights[unit] * load(deltas, at)
            for output in range(1, outputs):
                weight = output_weights[output * hidden + unit]
                back = multiply_add(weight, load(deltas, output * _BLOCK + at), back)
            activation = load(delta, at)
            store(delta, at, back * (1.0 - activation * activation))
        own = shifted(gradient, unit * inputs)
        by_hidden_bias[unit] += _add_products(own, delta, inputs, block, WIDTH, stride, tiles)


@inlined()
def _add_products(
    result: Any,
    delta: Any,
    count: int,
    values: Any,
    value_stride: int,
    tile_stride: int,
    tiles: int,
) -> Any:
    """Add to each result the sum of `delta` times its values, four at a time; return Σ delta."""
    whole = count - count % 4
    for place in range(0, whole, 4):
        a = b = c = d = splat(0.0)
        for tile in range(tiles):
            at, slope = tile * tile_stride + place * value_stride, load(delta, tile * WIDTH)
            a = multiply_add(slope, load(values, at), a)
            b = multiply_add(slope, load(values, at + value_stride), b)
            c = multiply_add(slope, load(values, at + 2 * value_stride), c)
            d = multiply_add(slope, load(values, at + 3 * value_stride), d)
        result[place] += total(a)
        result[place + 1] += total(b)
        result[place + 2] += total(c)
        result[place + 3] += total(d)
    for place in range(whole, count):
        a = splat(0.0)
        for tile in range(tiles):
            at = tile * tile_stride + place * value_stride
            a = multiply_add(load(delta, tile * WIDTH), load(values, at), a)
        result[place] += total(a)
    a = splat(0.0)
    for tile in range(tiles):
        a = a + load(delta, tile * WIDTH)
    return total(a)


@inlined()
def _log_loss(member: Any, p: Any, q: Any, log_p: Any) -> tuple[Any, Any]:
    """Cross-entropy or focal loss, where p = 1 - q is the true class's score; and the factor c
    in its slope by a logit, c * (score - target).
    """
    if member.loss == CROSS_ENTROPY:
        return 0.0 - log_p, splat(1.0)
    q = at_least(q, 1e-13)
    focus = exp(log(q) * member.gamma)
    return 0.0 - focus * log_p, focus * (1.0 - member.gamma * p * log_p / q)


@inlined()
def _sigmoid_loss(member: Any, labels: Any, stride: int, tiles: int, logits: Any) -> Any:
    """The block's loss. The logits are replaced by the loss's slope in them."""
    sums = splat(0.0)
    for tile in range(tiles):
        sign = load(labels, tile * stride) * 2.0 - 1.0
        weight = load(labels, tile * stride + WIDTH)
        margin = load(logits, tile * WIDTH) * sign
        power = exp(0.0 - magnitude(margin))
        larger = 1.0 / (1.0 + power)
        p = if_less(margin, 0.0, power * larger, larger)
        q = if_less(margin, 0.0, larger, power * larger)
        if member.loss == SQUARED_ERROR:
            error, factor = q * q, p * q * 2.0
        else:
            error, factor = _log_loss(
                member, p, q, if_less(margin, 0.0, margin, 0.0) - log(1.0 + power)
            )
        sums = multiply_add(weight, error, sums)
        store(logits, tile * WIDTH, 0.0 - weight * sign * factor * q)
    return total(sums)


@inlined()
def _softmax_loss(member: Any, labels: Any, stride: int, tiles: int, all_logits: Any) -> Any:
    """As `_sigmoid_loss`, for three or more classes."""
    outputs, sums = member.outputs, splat(0.0)
    for tile in range(tiles):
        label, weight = load(labels, tile * stride), load(labels, tile * stride + WIDTH)
        logits = shifted(all_logits, tile * WIDTH)
        top = load(logits, 0)
        for output in range(1, outputs):
            top = at_least(top, load(logits, output * _BLOCK))
        own = own_logit = others = other_squares = splat(0.0)
        for output in range(outputs):
            logit = load(logits, output * _BLOCK) - top
            power, distance = exp(logit), magnitude(label - output)
            store(logits, output * _BLOCK, power)
            own = if_less(distance, 0.5, power, own)
            own_logit = if_less(distance, 0.5, logit, own_logit)
            other = if_less(distance, 0.5, 0.0, power)
            others, other_squares = others + other, multiply_add(other, other, other_squares)
        scale = 1.0 / (own + others)
        p, q, other_squares = own * scale, others * scale, other_squares * scale * scale
        if member.loss == SQUARED_ERROR:
            error, factor = multiply_add(q, q, other_squares), splat(2.0)
        else:
            error, factor = _log_loss(member, p, q, own_logit - log(own + others))
        sums = multiply_add(weight, error, sums)
        for output in range(outputs):
            score = load(logits, output * _BLOCK) * scale
            slope = if_less(magnitude(label - output), 0.5, 0.0 - q, score)
            if member.loss == SQUARED_ERROR:
                slope = score * (slope - other_squares + p * q)
            store(logits, output * _BLOCK, weight * factor * slope)
    return total(sums)
