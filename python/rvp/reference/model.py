"""Reads a TFLite file into layers and tensors."""

import math
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from rvp.errors import Error
from rvp.reference.sparsity import densify
from rvp.tensors import Array, TensorInfo

_MAX_NAME_BYTES = 1024
# The operators that LiteRT has dynamic-range kernels for, and the position of their input.
_DYNAMIC_RANGE_INPUTS = {
    "BATCH_MATMUL": 0,
    "CONV_2D": 0,
    "DEPTHWISE_CONV_2D": 0,
    "FULLY_CONNECTED": 0,
    "SVDF": 0,
    "TRANSPOSE_CONV": 2,
    "UNIDIRECTIONAL_SEQUENCE_LSTM": 0,
}


def _names(enumeration: type) -> dict[int, str]:
    return {value: name for name, value in vars(enumeration).items() if name.isupper()}


_OPERATORS = _names(schema.BuiltinOperator)
_TYPES = _names(schema.TensorType)
_ACTIVATIONS = _names(schema.ActivationFunctionType)


def _listed(vector: Any) -> list[Any]:
    return [] if vector is None else np.asarray(vector).tolist()


def _text(stored: bytes | None) -> str:
    """A name as the compiler reads it."""
    name = re.sub(rb"[\x00-\x1f\x7f]", b"?", (stored or b"")[:_MAX_NAME_BYTES])
    return name.decode(errors="replace")


class Tensor:
    def __init__(self, table: Any, index: int, data: bytes) -> None:
        self.table = table
        self.name = _text(table.name) or f"tensor{index}"
        self.type = _TYPES.get(table.type, "unknown").lower()
        self.shape: tuple[int, ...] = tuple(1 if n < 0 else n for n in _listed(table.shape))
        self.is_variable = bool(table.isVariable)
        self.data = data
        given = table.quantization or schema.QuantizationParametersT()
        self.scales: list[float] = _listed(given.scale) if "int" in self.type else []
        if not any(self.scales):
            self.scales = []
        self.zero_points: list[int] = _listed(given.zeroPoint) or [0]
        self.axis: int = given.quantizedDimension
        if table.sparsity:
            self.data = densify(table.sparsity, self.shape, self.dtype, data).tobytes()
            table.sparsity = None

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype("int8" if self.type == "int4" else self.type)

    @property
    def is_float(self) -> bool:
        return self.dtype.kind in "fc"

    @property
    def scale(self) -> float:
        return self.scales[0] if self.scales else 1.0

    @property
    def zero_point(self) -> int:
        return self.zero_points[0] if self.scales else 0

    def constant(self) -> Array:
        count = math.prod(self.shape)
        if self.type == "int4":
            pairs = np.frombuffer(self.data, np.int8)
            return (np.stack([pairs << 4, pairs], -1) >> 4).ravel()[:count].reshape(self.shape)
        if self.type == "bool":
            return np.asarray(np.frombuffer(self.data, np.uint8, count).reshape(self.shape) != 0)
        return np.frombuffer(self.data, self.dtype, count).reshape(self.shape)

    def to_real(self, stored: Array) -> Array:
        """Returns float64 for floats and quantised values, and other values as they are."""
        if not self.scales:
            wide = {"f": np.float64, "c": np.complex128}.get(stored.dtype.kind)
            return stored.astype(wide) if wide else stored
        along = [1] * stored.ndim
        if len(self.scales) > 1:
            # Some converters give a bias the axis of its weights.
            along[self.axis if stored.ndim > 1 else 0] = -1
        zero_points = np.resize(self.zero_points, len(self.scales)).reshape(along)
        return np.asarray(
            (stored.astype(np.float64) - zero_points) * np.reshape(self.scales, along)
        )

    def to_steps(self, real: Array) -> Array:
        """Returns what would be stored if it did not have to be whole."""
        if not self.scales:
            return np.asarray(real).astype(self.dtype)
        limits = np.iinfo(self.dtype)
        steps = np.nan_to_num(real / self.scale + self.zero_point, nan=limits.min)
        return np.asarray(np.clip(steps, limits.min, limits.max))

    def to_stored(self, real: Array) -> Array:
        steps = self.to_steps(real)
        return np.asarray(np.round(steps) if self.scales else steps).astype(self.dtype)


@dataclass(frozen=True, eq=False)
class Layer:
    op: str
    #: `None` stands for an optional input that is left out.
    inputs: list[Tensor | None]
    outputs: list[Tensor]
    table: Any
    code: Any

    @property
    def name(self) -> str:
        return self.outputs[0].name if self.outputs else ""

    @property
    def activation(self) -> str:
        return _ACTIVATIONS[self.option("fusedActivationFunction")]

    @property
    def dynamic_range_input(self) -> int | None:
        """The position of the float input, if the layer has integer weights for it."""
        position = _DYNAMIC_RANGE_INPUTS.get(self.op)
        if position is None or self.input(position).scales:
            return None
        return position if any(tensor and tensor.scales for tensor in self.inputs) else None

    @cached_property
    def _custom_options(self) -> dict[str, Any]:
        stored = bytes(_listed(self.table.customOptions))
        return flexbuffers.Loads(stored) if stored else {}

    def option(self, field: str, default: Any = 0) -> Any:
        if self.op not in _OPERATORS.values():
            return self._custom_options.get(field, default)
        return getattr(self.table.builtinOptions or self.table.builtinOptions2, field, default)

    def input(self, position: int) -> Tensor:
        tensor = self.inputs[position]
        assert tensor is not None
        return tensor


@dataclass(frozen=True)
class Graph:
    inputs: list[Tensor]
    outputs: list[Tensor]
    layers: list[Layer]


@dataclass(frozen=True)
class Model:
    graphs: list[Graph]
    entry: Graph

    def check_interface(self, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo]) -> None:
        """Refuses a program whose inputs and outputs show it to be of another model."""
        stored = [f"{tensor.type} {list(tensor.shape)}" for tensor in self.entry.inputs]
        built = [f"{info.type} {list(info.shape)}" for info in inputs]
        if stored != built or len(self.entry.outputs) != len(outputs):
            raise Error(
                f"the ELF is of another model: it has inputs {', '.join(built)} and "
                f"{len(outputs)} outputs, and the model has {', '.join(stored)} and "
                f"{len(self.entry.outputs)}"
            )


def _read_graph(file: bytes, model: Any, table: Any) -> Graph:
    def contents(index: int) -> bytes:
        if index == 0 and not model.buffers:
            return b""
        buffer = model.buffers[index]
        if buffer.data is not None and len(buffer.data):
            return bytes(buffer.data)
        return file[buffer.offset : buffer.offset + buffer.size] if buffer.offset > 1 else b""

    tensors = [Tensor(each, i, contents(each.buffer)) for i, each in enumerate(table.tensors)]

    def read_layer(operator: Any) -> Layer:
        code = model.operatorCodes[operator.opcodeIndex]
        op = _OPERATORS.get(max(code.builtinCode, code.deprecatedBuiltinCode), "unknown")
        layer = Layer(
            _text(code.customCode) if op == "CUSTOM" else op,
            [tensors[index] if index >= 0 else None for index in _listed(operator.inputs)],
            [tensors[index] for index in _listed(operator.outputs)],
            operator,
            code,
        )
        if layer.dynamic_range_input is not None:
            # Old converters call these weights uint8, but they are signed all the same.
            for weights in (each for each in layer.inputs if each and each.type == "uint8"):
                weights.type = "int8"
        return layer

    return Graph(
        [tensors[index] for index in _listed(table.inputs)],
        [tensors[index] for index in _listed(table.outputs)],
        [read_layer(each) for each in table.operators or []],
    )


def read_model(file: bytes, entry: str | None = None) -> Model:
    """Reads a model. `entry` names a signature, as for the compiler."""
    if file[4:8] != b"TFL3":
        raise Error("not a TFLite model, and the reference interpreters run nothing else")
    try:
        parsed = schema.ModelT.InitFromPackedBuf(file)
        graphs = [_read_graph(file, parsed, each) for each in parsed.subgraphs]
        signatures = {
            _text(each.signatureKey): graphs[each.subgraphIndex]
            for each in parsed.signatureDefs or []
        }
        if not entry and len(signatures) < 2:
            return Model(graphs, next(iter(signatures.values()), graphs[0]))
    except (struct.error, IndexError, TypeError, ValueError, AttributeError) as error:
        raise Error(f"a damaged TFLite model: {error}") from error
    entry = entry or "serving_default"
    if entry not in signatures:
        known = ", ".join(signatures) or "none"
        raise Error(f"the model has no signature '{entry}'; choose with --entry from: {known}")
    return Model(graphs, signatures[entry])
