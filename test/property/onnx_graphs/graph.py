"""A graph under construction, with the value of each tensor for some samples.

A real tensor holds fractions, so nothing is rounded but by a QuantizeLinear.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import ArrayLike
from onnx import ModelProto, NodeProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

OPSET = 21
SAMPLES = 3
exactly = np.frompyfunc(lambda number: Fraction(float(number)), 1, 1)
#: Python rounds a fraction with ties to even.
rounded = np.frompyfunc(round, 1, 1)


@dataclass
class Real:
    name: str
    #: By sample.
    values: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape[1:]


@dataclass
class Quantized:
    name: str
    integers: np.ndarray
    scale: np.ndarray
    zero: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.integers.shape[1:]

    @property
    def centered(self) -> np.ndarray:
        return self.integers.astype(np.int64) - self.zero


def make_model(
    nodes: list[NodeProto],
    inputs: dict[str, np.ndarray],
    outputs: list[str],
    constants: dict[str, np.ndarray],
    opset: int = OPSET,
) -> ModelProto:
    ports = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in inputs.items()
    ]
    graph = helper.make_graph(
        nodes,
        "graph",
        ports,
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(np.asarray(x), name) for name, x in constants.items()],
    )
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def evaluate(op: str, operands: list[np.ndarray | None], **attributes: Any) -> np.ndarray:
    """Applies a linear operator to small integers, and returns the result as fractions.

    Sums of products are exact in float32. Means have small denominators, which float64 shows.
    """
    is_sum = op in ("Conv", "ConvTranspose")
    names = ["" if x is None else f"x{i}" for i, x in enumerate(operands)]
    fed = {name: x for name, x in zip(names, operands, strict=True) if name}
    for name in names[: 2 if is_sum else 1]:
        fed[name] = fed[name].astype(np.float32 if is_sum else np.float64)
    model = make_model([helper.make_node(op, names, ["y"], **attributes)], fed, ["y"], {})
    runner = (
        onnxruntime.InferenceSession(model.SerializeToString())
        if is_sum
        else ReferenceEvaluator(model)
    )
    [result] = runner.run(None, fed)
    return np.frompyfunc(lambda x: Fraction(float(x)).limit_denominator(1 << 16), 1, 1)(result)


class Graph:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.nodes, self.constants, self.inputs = [], {}, {}
        #: Powers of two, and equal scales, put many results exactly on a tie.
        self.scales = self.choose("any", "any", "powers of two", "repeated")
        self.dtype = self.choose(np.int8, np.uint8)
        self._last_scale = None

    def choose(self, *choices: Any) -> Any:
        return choices[self.random.integers(len(choices))]

    def between(self, least: int, most: int) -> int:
        return int(self.random.integers(least, most + 1))

    def constant(self, values: np.ndarray) -> str:
        name = f"c{len(self.constants)}"
        self.constants[name] = values
        return name

    def node(self, op: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        name = f"{op}{len(self.nodes)}"
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        self.nodes.append(helper.make_node(op, names, [name], name, **attributes))
        return name

    def scale_near(self, wanted: ArrayLike) -> np.ndarray:
        if self.scales == "powers of two":
            return np.asarray(2.0 ** np.round(np.log2(wanted)), np.float32)
        return np.asarray(wanted * self.random.uniform(0.7, 1.3, np.shape(wanted)), np.float32)

    def choose_quantization(self, real: Real) -> tuple[np.ndarray, np.ndarray]:
        spread = float(np.ptp(real.values)) or 1.0
        scale = self.scale_near(spread / (256 ** np.dtype(self.dtype).itemsize - 1))
        last = self._last_scale
        if self.scales == "repeated" and last is not None and 0.25 < last / scale < 4:
            scale = last
        self._last_scale = scale
        limits = np.iinfo(self.dtype)
        centered = limits.min - round(float(real.values.min()) / float(scale))
        zero = self.choose(centered, centered, limits.min)
        return scale, np.asarray(np.clip(zero, limits.min, limits.max), self.dtype)

    def round(
        self, name: str, values: np.ndarray, scale: np.ndarray, zero: np.ndarray
    ) -> Quantized:
        limits = np.iinfo(zero.dtype)
        steps = rounded(values / Fraction(float(scale))) + int(zero)
        return Quantized(
            name, np.clip(steps, limits.min, limits.max).astype(zero.dtype), scale, zero
        )

    def quantize(self, real: Real) -> Quantized:
        scale, zero = self.choose_quantization(real)
        return self.round(
            self.node("QuantizeLinear", real.name, scale, zero), real.values, scale, zero
        )

    def dequantize(self, x: Quantized) -> Real:
        name = self.node("DequantizeLinear", x.name, x.scale, x.zero)
        return Real(name, x.centered.astype(object) * Fraction(float(x.scale)))

    def input(self, shape: Sequence[int]) -> Quantized:
        """A float input, of which one sample lies on ties and beside them."""
        values = self.random.uniform(-2, 3, (SAMPLES, *shape)).astype(np.float32)
        scale, zero = self.choose_quantization(Real("", values))
        ties = (np.floor(values[1] / scale) + np.float32(0.5)) * scale
        values[1] = np.nextafter(ties, ties + self.random.integers(-1, 2, shape).astype(np.float32))
        values[2] *= 3
        name = f"input{len(self.inputs)}"
        self.inputs[name] = values
        return self.round(
            self.node("QuantizeLinear", name, scale, zero), exactly(values), scale, zero
        )

    def finish(self, outputs: list[Quantized]) -> ModelProto:
        examples = {name: values[0] for name, values in self.inputs.items()}
        return make_model(self.nodes, examples, [x.name for x in outputs], self.constants)
