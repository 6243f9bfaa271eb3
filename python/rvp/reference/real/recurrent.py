"""Layers with state. Each returns its output, and then the new value of each variable input."""

import numpy as np

from rvp.reference import dynamic_range
from rvp.reference.model import Layer, Tensor
from rvp.reference.real.table import Kind, activate, logistic, operator
from rvp.tensors import Array

_HIDDEN, _CELL = 18, 19


def _as_kept(tensor: Tensor, real: Array) -> Array:
    return tensor.to_real(tensor.to_stored(real))


@operator("SVDF", Kind.MIXES)
def _svdf(
    layer: Layer, x: Array, feature: Array, time: Array, bias: Array | None, state: Array
) -> list[Array]:
    newest = _as_kept(layer.input(4), x @ feature.T)
    history = np.concatenate([state.reshape(len(x), *time.shape)[..., 1:], newest[..., None]], -1)
    sums = (history * time).reshape(len(x), len(time) // layer.option("rank"), -1).sum(-1)
    return [activate(layer, sums if bias is None else sums + bias), history]


@operator("UNIDIRECTIONAL_SEQUENCE_LSTM", Kind.MIXES)
def _lstm(layer: Layer, *inputs: Array, observed: Array | None = None) -> list[Array]:
    """Each step starts from the `observed` output before it, so that rounding cannot build up."""
    time_axis = 0 if layer.option("timeMajor") else 1
    x = np.moveaxis(inputs[0], time_axis, 0)
    forward, backward, bias = (np.concatenate(inputs[first : first + 4]) for first in (1, 5, 12))
    hidden, cell = (inputs[index].reshape(x.shape[1], -1) for index in (_HIDDEN, _CELL))
    # The quantised operator holds both parts of a gate's argument in Q3.12.
    reach = 8 if layer.input(0).scales else np.inf
    clip = layer.option("cellClip") if layer.option("cellClip") > 0 else np.inf
    outputs = []
    for step, row in enumerate(x):
        if layer.dynamic_range_input is not None and layer.input(5).scales:
            hidden, _ = dynamic_range.quantize(layer, hidden)
        parts = (row @ forward.T + bias, hidden @ backward.T)
        gates = np.clip(np.clip(parts, -reach, reach).sum(0), -reach, reach)
        admit, forget, update, emit = np.split(gates, 4, -1)
        cell = np.clip(logistic(forget) * cell + logistic(admit) * np.tanh(update), -clip, clip)
        cell = _as_kept(layer.input(_CELL), cell)
        hidden = _as_kept(layer.input(_HIDDEN), logistic(emit) * np.tanh(cell))
        outputs.append(hidden)
        if observed is not None:
            hidden = observed.take(step, time_axis)
    return [np.stack(outputs, time_axis), hidden, cell]
