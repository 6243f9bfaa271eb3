"""How a float layer with integer weights quantises its input."""

import numpy as np

from rvp.reference.model import Layer
from rvp.tensors import Array

# In steps, how far float32 can misplace a value on its way to a byte.
_FLOAT_ERROR = 1e-4


def _is_asymmetric(layer: Layer, x: Array) -> bool:
    weights = layer.input(1)
    if layer.op == "CONV_2D":
        return len(set(weights.scales)) > 1 or weights.shape[3] != x.shape[3]
    return "CONV" in layer.op or bool(layer.option("asymmetricQuantizeInputs"))


def quantize(layer: Layer, x: Array, doubt: Array | float = 0) -> tuple[Array, Array]:
    """Returns the real values of the bytes, and by how much the program's may differ."""
    rows, doubts = x, np.broadcast_to(doubt, x.shape)
    axes = (1, 2, 3) if "CONV" in layer.op else -2 if layer.option("adjX") else -1
    if layer.op == "FULLY_CONNECTED":
        rows, doubts = (each.reshape(-1, layer.input(1).shape[1]) for each in (rows, doubts))
    low, high = rows.min(axes, keepdims=True, initial=0), rows.max(axes, keepdims=True, initial=0)
    width = (high - low) / 255 if _is_asymmetric(layer, x) else np.maximum(high, -low) / 127
    step = np.maximum(width, np.finfo(np.float32).tiny)
    # Both the value and the range can be off.
    largest = doubts.max(axes, keepdims=True)
    is_near_tie = abs(rows / step % 1 - 0.5) <= _FLOAT_ERROR + 3 * largest / step
    differences = np.where(is_near_tie, step, 0) + 3 * largest
    # A row that is not finite becomes NaN.
    differences = np.where(np.isfinite(step + largest), differences, np.where(largest, np.inf, 0))
    return (np.round(rows / step) * step).reshape(x.shape), differences.reshape(x.shape)
