"""For each layer: which interpreter gives its bits, and how near they are to real arithmetic."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rvp.reference.interpreters import Interpreter
from rvp.reference.model import Layer, Tensor
from rvp.reference.real import OPERATORS, Kind
from rvp.tensors import Array

LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"
# Near the subnormals a float has few digits.
_TINY = 1e-37
_COMPARISONS = ("EQUAL", "NOT_EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL")
# The positions of the input, the weights and the bias.
_WEIGHTED = {
    "CONV_2D": (0, 1, 2),
    "DEPTHWISE_CONV_2D": (0, 1, 2),
    "FULLY_CONNECTED": (0, 1, 2),
    "TRANSPOSE_CONV": (2, 1, 3),
}
# The interpreters' output scale and int8 zero point, whatever the file says.
_FIXED_OUTPUTS = {"LOGISTIC": (2**-8, -128), "TANH": (2**-7, 0), "L2_NORMALIZATION": (2**-7, 0)}
# LiteRT rounds these otherwise than the reference, by up to 1.
_NEAR_IN_LITERT = ("FULLY_CONNECTED", "MUL", "SUB", "ABS", "LEAKY_RELU", "PRELU", "BATCH_MATMUL")
# Float operators whose last bits depend on the library, or on the order of a sum.
_ROUNDED_FLOATS = (
    *("COS", "CUMSUM", "ELU", "EXP", "GELU", "LOG", "LOG_SOFTMAX", "LOGISTIC", "POW", "SIN"),
    *("SOFTMAX", "SVDF", "TANH", "RSQRT", "SQRT", LSTM, "RFFT2D", "COMPLEX_ABS"),
)


def shares_scale(source: Tensor, target: Tensor) -> bool:
    """Whether a stored value is less than a step from meaning the same in both."""
    if source.type != target.type or not (source.scales and target.scales):
        return True
    if len(source.scales) > 1:
        return source.scales == target.scales
    ends = np.array([np.iinfo(source.dtype).min, np.iinfo(source.dtype).max])
    return bool((abs(source.to_real(ends) / target.scale + target.zero_point - ends) < 1).all())


def _has_usual_output(layer: Layer) -> bool:
    output = layer.outputs[0]
    scale, zero_point = _FIXED_OUTPUTS[layer.op]
    return (output.scale, output.zero_point) == (scale, zero_point + 128 * (output.type == "uint8"))


def implied_bias_scales(layer: Layer) -> dict[int, Array]:
    """By position, the scales of the biases that have none: the input's times the weights'."""
    positions = {"SVDF": [(4, 2, 3)], LSTM: [(0, 1 + gate, 12 + gate) for gate in range(4)]}.get(
        layer.op, [_WEIGHTED[layer.op]] if layer.op in _WEIGHTED else []
    )
    return {
        bias: layer.input(x).scale * np.array(layer.input(weights).scales)
        for x, weights, bias in positions
        if bias < len(layer.inputs)
        and (tensor := layer.inputs[bias])
        and not tensor.scales
        and layer.input(x).scales
        and layer.input(weights).scales
    }


def _bias_is_off(layer: Layer, x: int, weights: int, bias: int, step: float) -> bool:
    tensor = layer.inputs[bias] if bias < len(layer.inputs) else None
    if tensor is None or not tensor.data or not tensor.scales:
        return False
    taken = tensor.constant() * (layer.input(x).scale * np.array(layer.input(weights).scales))
    meant = tensor.to_real(tensor.constant())
    return not np.allclose(taken, meant, rtol=1e-6, atol=step / 2)


def _is_misread(layer: Layer) -> bool:
    """Whether both interpreters ignore a scale or a zero point of this quantised layer."""
    inputs = [tensor for tensor in layer.inputs if tensor and tensor.scales]
    output = layer.outputs[0]
    shifts_int16 = any(each.type == "int16" and each.zero_point for each in (*inputs, output))
    if layer.op == "ONE_HOT":
        return False
    if OPERATORS[layer.op].kind == Kind.MOVES or layer.op in ("AVERAGE_POOL_2D", "RESIZE_BILINEAR"):
        rescales = layer.op == "CONCATENATION" and output.type == "uint8"
        return not rescales and not all(shares_scale(a, b) for a in inputs for b in layer.outputs)
    if layer.op in _WEIGHTED:
        weights = layer.input(1)
        takes_zero_point = weights.type == "uint8" or (
            layer.op == "FULLY_CONNECTED" and len(weights.scales) == 1
        )
        return (
            shifts_int16
            or (any(weights.zero_points) and not takes_zero_point)
            or _bias_is_off(layer, *_WEIGHTED[layer.op], output.scale)
        )
    if layer.op == "SVDF":
        shifted = any(layer.input(position).zero_point for position in (1, 2, 4))
        return shifted or _bias_is_off(layer, 4, 2, 3, output.scale)
    if layer.op == LSTM:
        power = np.log2(layer.input(19).scale)
        return (
            abs(power - round(power)) > 1e-3
            or not shares_scale(layer.input(18), output)
            or any(_bias_is_off(layer, 0, 1 + gate, 12 + gate, 2**-12) for gate in range(4))
        )
    if layer.op in ("ADD_N", "CUMSUM"):
        return inputs[0].zero_point != 0
    if layer.op in _COMPARISONS:
        return inputs[0].type == "int16" or not 2**-8 <= max(each.scale for each in inputs) < 1
    return layer.op == "L2_NORMALIZATION" and not _has_usual_output(layer)


def is_quantized(layer: Layer) -> bool:
    return any(tensor and tensor.scales for tensor in (*layer.inputs, *layer.outputs))


def interpreters_for(layer: Layer) -> list[Interpreter]:
    """Those that can be right for `layer`, of which the first that runs it is the reference."""
    output = layer.outputs[0]
    if layer.dynamic_range_input is not None:
        # Its vector code gives a weight of -128 the wrong sign. Converters write none.
        weights = [each for each in layer.inputs if each and each.scales and each.data]
        return [] if any(each.constant().min() == -128 for each in weights) else ["litert"]
    if any(tensor and tensor.scales for tensor in layer.inputs) and _is_misread(layer):
        return []
    first = layer.input(0)
    # TFLite Micro has no uint8 arithmetic, pads with uninitialised memory, and ignores the
    # output's scale in the others.
    if (
        (output.type == "uint8" and layer.op != "QUANTIZE")
        or layer.op == "SPACE_TO_BATCH_ND"
        or (
            layer.op == "RELU6"
            and (first.scale, first.zero_point) != (output.scale, output.zero_point)
        )
        or (layer.op in _FIXED_OUTPUTS and output.type == "int8" and not _has_usual_output(layer))
    ):
        return ["litert"]
    # LiteRT has other methods for these.
    if layer.op in (LSTM, "SVDF", "SUM") or (
        layer.op in ("RSQRT", "SOFTMAX") and first.type == "int16"
    ):
        return ["tflite-micro"]
    return ["tflite-micro", "litert"]


def leeway(layer: Layer, interpreter: Interpreter) -> int:
    """By how many steps the right result may differ from that interpreter's."""
    if interpreter != "litert" or not layer.outputs[0].scales:
        return 0
    if layer.outputs[0].type == "uint8":
        return int(layer.op == "FULLY_CONNECTED")
    return int(layer.op in _NEAR_IN_LITERT)


def input_resolution(layer: Layer) -> float:
    """The real distance within which a quantised kernel may not tell its inputs apart."""
    first = layer.input(0)
    if not first.scales:
        return 0
    larger = max(tensor.scale for tensor in layer.inputs if tensor)
    is_int16 = first.type == "int16"
    if layer.op in _COMPARISONS:
        return 2**-8 if 2**-8 <= larger < 1 and not is_int16 else larger * 2**-12
    if layer.op in ("ADD", "SUB"):
        return larger * 2 ** (-14 if is_int16 else -19)
    if layer.op == "SQUARED_DIFFERENCE":
        return larger * (2 if is_int16 else 2**-6)
    if layer.op == "HARD_SWISH":
        return larger * 2**-6 + 2**-12
    # These join a sample of every 128 values by straight lines.
    return 128 * larger if is_int16 and layer.op in ("EXP", "GELU", "LOG") else 0


def between_probes(
    layer: Layer, inputs: Sequence[Any], doubts: Sequence[Array | float]
) -> Array | float:
    """What a result can do within its inputs' doubts that the ends of those do not show."""
    if layer.op in ("EQUAL", "NOT_EQUAL") and any(np.any(doubt) for doubt in doubts):
        gap = abs(inputs[0].astype(float) - inputs[1].astype(float))
        return np.asarray(gap <= doubts[0] + doubts[1], float)
    if layer.op in ("COMPLEX_ABS", "IMAG"):
        # The probes move only the real part.
        return doubts[0]
    if layer.op in ("SIN", "COS") and not layer.outputs[0].scales:
        return np.asarray(np.fmin(doubts[0], 2))
    return 0


def tolerance(layer: Layer, inputs: Sequence[Array | None], steps: Array) -> Array | float:
    """By how many steps rounding can move a quantised result from `steps`, its real value."""
    output = layer.outputs[0]
    size = abs(steps - output.zero_point)
    is_int16 = output.type == "int16"
    if OPERATORS[layer.op].kind == Kind.MOVES or layer.op == "ZEROS_LIKE":
        return 0.999 if layer.op != "MAX_POOL_2D" else 1.5
    if layer.op == LSTM:
        return 2 + (0.02 + 8 * layer.input(19).scale + layer.input(18).scale) / output.scale
    if layer.op == "SVDF":
        # Each value of the state may be a step off.
        weights = np.abs(np.asarray(inputs[2])).reshape(steps.shape[-1], -1).sum(-1)
        return np.asarray(2 + weights * layer.input(4).scale / output.scale)
    if layer.op == "RESIZE_BILINEAR":
        # The step between positions has ten fraction bits, and its error adds up.
        drift = (steps.shape[1] + steps.shape[2] + 4) / 2048
        return float(2 + drift * np.ptp(np.asarray(inputs[0])) / output.scale)
    if layer.op == "SOFTMAX" and is_int16:
        # No exponential is below e^-10.
        return np.asarray(4 + size * (1e-3 + 7e-5 * steps.shape[-1]))
    if layer.op in ("LOGISTIC", "TANH") and is_int16:
        return 16
    if layer.op == "RSQRT":
        return np.asarray(1 + size * 1e-3)
    if layer.op in _WEIGHTED or layer.op in (
        "BATCH_MATMUL",
        "HARD_SWISH",
        "DIV",
        "AVERAGE_POOL_2D",
    ):
        # The multiplier of a 64-bit sum has 15 bits.
        return np.asarray(1.5 + size * 2**-15)
    return 2.5 if is_int16 and layer.op in ("EXP", "GELU", "LOG") else 1.01


def has_defined_order(layer: Layer) -> bool:
    """Whether a float layer must have the interpreter's bits."""
    return layer.op not in _ROUNDED_FLOATS and layer.dynamic_range_input is None


def float_tolerance(layer: Layer, real: Array) -> Array | float:
    """By how much rounding can move a float result from its real value."""
    kind = OPERATORS[layer.op].kind
    if kind == Kind.MOVES:
        return 0
    if layer.op in (LSTM, "SVDF") and layer.dynamic_range_input is not None:
        return sum_tolerance(real, is_requantized=True)
    if layer.op == "RFFT2D":
        # Which sums overflow, and which infinities then cancel, depends on the method.
        return np.where(abs(real).max((-2, -1), keepdims=True) < 1e37, sum_tolerance(real), np.inf)
    # These cancel on their way to a small result.
    if kind == Kind.MIXES or layer.op in ("GELU", "HARD_SWISH", "ADD_N"):
        return sum_tolerance(real)
    return np.asarray(2e-6 * np.where(np.isfinite(real), abs(real), 0) + _TINY)


def sum_tolerance(real: Array, *, is_requantized: bool = False) -> float:
    """`is_requantized` says that earlier results, unseen, were quantised by their own range."""
    share = 2**-6 if is_requantized else 1e-4
    return share * float(np.max(abs(real), initial=0, where=np.isfinite(real))) + _TINY
