"""Builds quantised networks with seeded weights, as the TFLite converter would.

Each layer is also evaluated in floating point on calibration data. That sets
its output scale, so no activation saturates or fades away with depth.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import DTypeLike, NDArray

from rvp.models.writer import ModelWriter, Quantization, Tensor

Real = NDArray[np.float64]
Extent = int | tuple[int, int]

_ACTIVATION_BOUNDS = {"NONE": (-np.inf, np.inf), "RELU": (0.0, np.inf), "RELU6": (0.0, 6.0)}
_BINARY: dict[str, tuple[str, Callable[[Real, Real], Real]]] = {
    "ADD": ("AddOptions", np.add),
    "MUL": ("MulOptions", np.multiply),
    "SUB": ("SubOptions", np.subtract),
}
# With fewer values than this, a channel's mean says too little to centre it on.
_CENTRING_VALUES = 64


@dataclass(frozen=True)
class Value:
    """A tensor, and its real values on each calibration sample along axis 0."""

    tensor: Tensor
    real: Real

    @property
    def shape(self) -> tuple[int, ...]:
        return self.tensor.shape

    @property
    def quantization(self) -> Quantization:
        assert self.tensor.quantization is not None
        return self.tensor.quantization


def _stable(value: float) -> float:
    """Drops the digits that depend on the host's order of summation."""
    return float(np.float32(f"{value:.4g}"))


def _pair(extent: Extent) -> tuple[int, int]:
    return (extent, extent) if isinstance(extent, int) else extent


def _windows(
    x: Value,
    kernel: Extent,
    stride: Extent,
    padding: str,
    dilation: Extent = 1,
) -> Real:
    """Returns the windows of an NHWC value, shaped (..., H, W, C, KH, KW)."""
    steps, gaps = _pair(stride), _pair(dilation)
    spans = [(size - 1) * gap + 1 for size, gap in zip(_pair(kernel), gaps, strict=True)]
    margins = [(0, 0)] * 5
    if padding == "SAME":
        for axis, size in enumerate(x.shape[1:3]):
            total = max((size - 1) // steps[axis] * steps[axis] + spans[axis] - size, 0)
            margins[2 + axis] = (total // 2, total - total // 2)
    view = sliding_window_view(np.pad(x.real, margins), tuple(spans), (2, 3))
    return view[:, :, :: steps[0], :: steps[1], :, :: gaps[0], :: gaps[1]]


def _window_options(stride: Extent, padding: str) -> dict[str, Any]:
    return {"stride_h": _pair(stride)[0], "stride_w": _pair(stride)[1], "padding": padding}


def _dilation_options(dilation: Extent) -> dict[str, Any]:
    return {"dilation_h_factor": _pair(dilation)[0], "dilation_w_factor": _pair(dilation)[1]}


class Network:
    """An int8 or int16 network under construction. Layers are named `scope/kind_N`."""

    def __init__(self, seed: int, dtype: DTypeLike = np.int8, samples: int = 4) -> None:
        # RandomState, unlike Generator, gives the same stream in every NumPy.
        self.random = np.random.RandomState(seed)
        self.scope = ""
        self._dtype: np.dtype[Any] = np.dtype(dtype)
        self._samples = samples
        self._writer = ModelWriter()
        self._inputs: list[Tensor] = []
        self._names: dict[str, int] = {}

    def input(self, *shape: int) -> Value:
        real = self.random.uniform(-1, 1, (self._samples, *shape))
        value = self._value("input", real, self._range(-1, 1))
        self._inputs.append(value.tensor)
        return value

    def quantized_input(self, quantization: Quantization, *shape: int) -> Value:
        """An input that takes what another model gives."""
        limits = np.iinfo(self._dtype)
        stored = self.random.uniform(limits.min, limits.max, (self._samples, *shape))
        real = (stored - quantization.zero_points[0]) * quantization.scales[0]
        value = self._value("input", real, quantization)
        self._inputs.append(value.tensor)
        return value

    def float_input(self, *shape: int) -> Value:
        """An input of float32, and the layer that quantises it."""
        self._inputs.append(self._writer.tensor(self._name("input"), shape, np.float32))
        real = self.random.uniform(-1, 1, (self._samples, *shape))
        return self._layer("QUANTIZE", self._inputs[-1:], real, self._range(-1, 1))

    def dequantize(self, x: Value) -> Value:
        result = self._writer.tensor(self._name("dequantize"), x.shape, np.float32)
        self._writer.operator("DEQUANTIZE", [x.tensor], [result])
        return Value(result, x.real)

    def constant(self, real: Real) -> Value:
        quantization = self._range(real.min(), real.max())
        limits = np.iinfo(self._dtype)
        stored = np.round(real / quantization.scales[0]) + quantization.zero_points[0]
        stored = stored.clip(limits.min, limits.max).astype(self._dtype)
        return Value(
            self._writer.constant(self._name("constant"), stored, quantization), real[None]
        )

    def finish(self, *outputs: Value) -> bytes:
        return self._writer.finish(self._inputs, [value.tensor for value in outputs])

    def conv(
        self,
        x: Value,
        channels: int,
        kernel: Extent = 1,
        stride: Extent = 1,
        padding: str = "SAME",
        dilation: Extent = 1,
        activation: str = "RELU",
    ) -> Value:
        weights = self._weights((channels, *_pair(kernel), x.shape[-1]), 0)
        windows = _windows(x, kernel, stride, padding, dilation)
        sums = np.tensordot(windows, weights.astype(np.float64), ([5, 6, 4], [1, 2, 3]))
        options = _window_options(stride, padding) | _dilation_options(dilation)
        return self._weighted("CONV_2D", "Conv2DOptions", x, weights, 0, sums, activation, options)

    def depthwise(
        self,
        x: Value,
        kernel: Extent = 3,
        stride: Extent = 1,
        padding: str = "SAME",
        activation: str = "RELU",
    ) -> Value:
        weights = self._weights((1, *_pair(kernel), x.shape[-1]), 3)
        sums = np.einsum("...cij,ijc->...c", _windows(x, kernel, stride, padding), weights[0])
        options = _window_options(stride, padding) | {"depth_multiplier": 1}
        return self._weighted(
            "DEPTHWISE_CONV_2D", "DepthwiseConv2DOptions", x, weights, 3, sums, activation, options
        )

    def dense(self, x: Value, units: int, activation: str = "NONE") -> Value:
        weights = self._weights((units, x.shape[-1]), 0)
        sums = x.real @ weights.T
        options = {"keep_num_dims": len(x.shape) > 2}
        return self._weighted(
            "FULLY_CONNECTED", "FullyConnectedOptions", x, weights, 0, sums, activation, options
        )

    def max_pool(self, x: Value, kernel: Extent, stride: Extent) -> Value:
        return self._pool("MAX_POOL_2D", x, kernel, stride, np.max)

    def global_average_pool(self, x: Value) -> Value:
        return self._pool("AVERAGE_POOL_2D", x, (x.shape[1], x.shape[2]), 1, np.mean)

    def mean(self, x: Value, *axes: int) -> Value:
        real = x.real.mean(tuple(axis + 1 for axis in axes), keepdims=True)
        inputs = [x.tensor, self._indices(axes)]
        return self._layer("MEAN", inputs, real, None, "ReducerOptions", keep_dims=True)

    def add(self, x: Value, y: Value, activation: str = "NONE") -> Value:
        return self._binary("ADD", x, y, activation)

    def sub(self, x: Value, y: Value) -> Value:
        return self._binary("SUB", x, y, "NONE")

    def mul(self, x: Value, y: Value) -> Value:
        return self._binary("MUL", x, y, "NONE")

    def matmul(self, x: Value, y: Value, transpose_y: bool = False) -> Value:
        real = x.real @ (y.real.swapaxes(-1, -2) if transpose_y else y.real)
        inputs = [x.tensor, y.tensor]
        return self._layer(
            "BATCH_MATMUL", inputs, real, None, "BatchMatMulOptions", adj_y=transpose_y
        )

    def sigmoid(self, x: Value) -> Value:
        return self._layer("LOGISTIC", [x.tensor], 1 / (1 + np.exp(-x.real)), self._unit_interval())

    def tanh(self, x: Value) -> Value:
        fixed = Quantization.per_tensor(-1 / np.iinfo(self._dtype).min)
        return self._layer("TANH", [x.tensor], np.tanh(x.real), fixed)

    def hard_swish(self, x: Value) -> Value:
        return self._layer("HARD_SWISH", [x.tensor], x.real * (x.real + 3).clip(0, 6) / 6)

    def rsqrt(self, x: Value) -> Value:
        return self._layer("RSQRT", [x.tensor], x.real**-0.5)

    def softmax(self, x: Value) -> Value:
        powers = np.exp(x.real - x.real.max(-1, keepdims=True))
        real = powers / powers.sum(-1, keepdims=True)
        fixed = self._unit_interval()
        return self._layer("SOFTMAX", [x.tensor], real, fixed, "SoftmaxOptions", beta=1.0)

    def reshape(self, x: Value, *shape: int) -> Value:
        real = x.real.reshape(len(x.real), *shape)
        inputs = [x.tensor, self._indices(real.shape[1:])]
        return self._layer("RESHAPE", inputs, real, x.quantization)

    def flatten(self, x: Value) -> Value:
        return self.reshape(x, x.shape[0], -1)

    def transpose(self, x: Value, *order: int) -> Value:
        real = x.real.transpose(0, *(axis + 1 for axis in order))
        return self._layer("TRANSPOSE", [x.tensor, self._indices(order)], real, x.quantization)

    def split(self, x: Value, count: int) -> list[Value]:
        """Cuts the last axis into equal parts."""
        parts = [self._value("split", real, x.quantization) for real in np.split(x.real, count, -1)]
        inputs = [self._indices([len(x.shape) - 1]), x.tensor]
        outputs = [part.tensor for part in parts]
        self._writer.operator("SPLIT", inputs, outputs, "SplitOptions", num_splits=count)
        return parts

    def concatenate(self, *parts: Value) -> Value:
        """Joins values of one scale along the last axis."""
        real = np.concatenate([part.real for part in parts], -1)
        inputs = [part.tensor for part in parts]
        return self._layer(
            "CONCATENATION", inputs, real, parts[0].quantization, "ConcatenationOptions", axis=-1
        )

    def history(self, x: Value, frames: int) -> Value:
        """Returns the last `frames` rows of `x` that the runs so far have seen."""
        real = np.concatenate([np.roll(x.real, age, 0) for age in range(frames)], 2)
        shape = (1, frames - 1, *x.shape[2:])
        past = self._writer.tensor(
            self._name("state"), shape, self._dtype, x.quantization, variable=True
        )
        window = self._layer(
            "CONCATENATION", [past, x.tensor], real, x.quantization, "ConcatenationOptions", axis=1
        )
        inputs = [window.tensor, self._indices([0, 1, 0, 0]), self._indices(shape)]
        self._writer.operator("SLICE", inputs, [past])
        return window

    def lstm(self, x: Value, units: int) -> Value:
        """Takes a batch of sequences to the hidden state after each step."""
        batch, steps, depth = x.shape

        def gates(depth: int) -> list[Tensor]:
            scale = Quantization.per_tensor(_stable(0.02 / depth**0.5))
            return [
                self._writer.constant(
                    self._name("weights"), self._weights((units, depth), 0), scale
                )
                for _ in range(4)
            ]

        def state(dtype: DTypeLike, scale: Quantization) -> Tensor:
            name = self._name("state")
            return self._writer.tensor(name, (batch, units), dtype, scale, variable=True)

        biases = [self._indices(self.random.randint(-999, 999, units).tolist()) for _ in range(4)]
        hidden = self._range(-1, 1)
        states = state(self._dtype, hidden), state(np.int16, Quantization.per_tensor(2**-11))
        weights = [*gates(depth), *gates(units)]
        return self._layer(
            "UNIDIRECTIONAL_SEQUENCE_LSTM",
            [x.tensor, *weights, *[None] * 3, *biases, None, None, *states, *[None] * 4],
            # Later layers take only their scales from these.
            self.random.uniform(-0.5, 0.5, (self._samples, batch, steps, units)),
            hidden,
            "UnidirectionalSequenceLSTMOptions",
            fused_activation_function="TANH",
        )

    def _name(self, kind: str) -> str:
        stem = f"{self.scope}/{kind}" if self.scope else kind
        count = self._names[stem] = self._names.get(stem, -1) + 1
        return f"{stem}_{count}" if count else stem

    def _range(self, low: float, high: float) -> Quantization:
        low, high = min(low, 0), max(high, 0)
        if self._dtype == np.int16:
            return Quantization.per_tensor(_stable(max(-low, high) / 32767))
        scale = _stable((high - low) / 255)
        return Quantization.per_tensor(scale, min(round(-low / scale) - 128, 127))

    def _unit_interval(self) -> Quantization:
        if self._dtype == np.int16:
            return Quantization.per_tensor(1 / 32768)
        return Quantization.per_tensor(1 / 256, -128)

    def _indices(self, values: Sequence[int]) -> Tensor:
        return self._writer.constant(self._name("indices"), np.array(values, np.int32))

    def _value(self, kind: str, real: Real, quantization: Quantization) -> Value:
        name = self._name(kind)
        return Value(self._writer.tensor(name, real.shape[1:], self._dtype, quantization), real)

    def _layer(
        self,
        operator: str,
        inputs: Sequence[Tensor | None],
        real: Real,
        quantization: Quantization | None = None,
        table: str | None = None,
        **options: Any,
    ) -> Value:
        quantization = quantization or self._range(real.min(), real.max())
        result = self._value(operator.lower(), real, quantization)
        self._writer.operator(operator, inputs, [result.tensor], table, **options)
        return result

    def _binary(self, operator: str, x: Value, y: Value, activation: str) -> Value:
        table, function = _BINARY[operator]
        real = function(x.real, y.real).clip(*_ACTIVATION_BOUNDS[activation])
        inputs = [x.tensor, y.tensor]
        return self._layer(
            operator, inputs, real, None, table, fused_activation_function=activation
        )

    def _pool(
        self, operator: str, x: Value, kernel: Extent, stride: Extent, reduce: Callable[..., Real]
    ) -> Value:
        real = reduce(_windows(x, kernel, stride, "VALID"), (-2, -1))
        height, width = _pair(kernel)
        options = _window_options(stride, "VALID")
        options |= {"filter_height": height, "filter_width": width}
        return self._layer(operator, [x.tensor], real, x.quantization, "Pool2DOptions", **options)

    def _weights(self, shape: tuple[int, ...], axis: int) -> NDArray[np.int8]:
        """Draws normal weights whose largest in each output channel is 127."""
        normal = self.random.standard_normal(shape)
        others = tuple(other for other in range(len(shape)) if other != axis)
        peaks = np.abs(normal).max(others, keepdims=True)
        return np.asarray(np.round(normal / peaks * 127), np.int8)

    def _weighted(
        self,
        operator: str,
        table: str,
        x: Value,
        weights: NDArray[np.int8],
        axis: int,
        sums: Real,
        activation: str,
        options: dict[str, Any],
    ) -> Value:
        """Chooses scales and biases as a folded batch normalisation leaves them."""
        channels = sums.shape[-1]
        columns = sums.reshape(-1, channels)
        centre = columns.mean(0) if len(columns) >= _CENTRING_VALUES else np.zeros(channels)
        spread = _stable(np.sqrt(np.mean((columns - centre) ** 2)))
        scales = np.exp(self.random.normal(0, 0.25, channels)) / spread
        scales = np.array([_stable(scale) for scale in scales])
        bias = self.random.normal(0, 0.2, channels) - centre * scales
        bias_scales = scales * x.quantization.scales[0]
        stored_bias = np.round(bias / bias_scales)

        zeros = [0] * channels
        inputs = [
            x.tensor,
            self._writer.constant(
                self._name("weights"), weights, Quantization(scales.tolist(), zeros, axis)
            ),
            self._writer.constant(
                self._name("bias"),
                stored_bias.astype(np.int64 if self._dtype == np.int16 else np.int32),
                Quantization(bias_scales.tolist(), zeros),
            ),
        ]
        real = (sums * scales + bias).clip(*_ACTIVATION_BOUNDS[activation])
        return self._layer(
            operator, inputs, real, None, table, fused_activation_function=activation, **options
        )
