"""Writes .tflite files of any operators, without TensorFlow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers
from numpy.typing import DTypeLike, NDArray

_SCHEMA_VERSION = 3
_BUFFER_ALIGNMENT = 16
# The options whose values may be given by name, as in padding="SAME".
_ENUM_FIELDS = {
    "padding": schema.Padding,
    "fused_activation_function": schema.ActivationFunctionType,
    "mode": schema.MirrorPadMode,
    "output_type": schema.TensorType,
    "out_type": schema.TensorType,
    "in_data_type": schema.TensorType,
    "out_data_type": schema.TensorType,
    "quantized_bias_type": schema.TensorType,
}


@dataclass(frozen=True)
class Quantization:
    """One scale and zero point, or one for each index along `axis`."""

    scales: Sequence[float]
    zero_points: Sequence[int]
    axis: int = 0

    @staticmethod
    def per_tensor(scale: float, zero_point: int = 0) -> "Quantization":
        return Quantization([float(np.float32(scale))], [zero_point])


@dataclass(frozen=True)
class Tensor:
    """A tensor that has been added to a `ModelWriter`."""

    index: int
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    quantization: Quantization | None


class AlignedBuffer:
    """A schema buffer whose bytes are aligned as the converter aligns them."""

    def __init__(self, data: bytes = b"") -> None:
        self._data = data

    def Pack(self, builder: flatbuffers.Builder) -> Any:  # noqa: N802
        if self._data:
            builder.Prep(_BUFFER_ALIGNMENT, len(self._data))
            vector = builder.CreateByteVector(self._data)
        schema.BufferStart(builder)
        if self._data:
            schema.BufferAddData(builder, vector)
        return schema.BufferEnd(builder)


def _options_table(table: str, fields: dict[str, object]) -> Any:
    options = getattr(schema, f"{table}T")()
    for field, value in fields.items():
        first, *rest = field.split("_")
        attribute = first + "".join(word.capitalize() for word in rest)
        if not hasattr(options, attribute):
            raise ValueError(f"{table} has no field '{field}'")
        if isinstance(value, str) and field in _ENUM_FIELDS:
            value = getattr(_ENUM_FIELDS[field], value)
        setattr(options, attribute, value)
    return options


class ModelWriter:
    """Collects the tensors and operators of a model with one subgraph.

    Operators, options tables and their fields have the schema's names:

        writer = ModelWriter()
        x = writer.tensor("x", (1, 8), np.float32)
        y = writer.tensor("y", (1, 8), np.float32)
        writer.operator("SOFTMAX", [x], [y], "SoftmaxOptions", beta=1.0)
        flatbuffer = writer.finish([x], [y])
    """

    def __init__(self) -> None:
        self._tensors: list[Any] = []
        self._operators: list[Any] = []
        self._codes: list[tuple[int, str | None]] = []
        self._buffers = [AlignedBuffer()]

    def tensor(
        self,
        name: str,
        shape: Sequence[int],
        dtype: DTypeLike,
        quantization: Quantization | None = None,
        *,
        variable: bool = False,
    ) -> Tensor:
        """Adds an input, a result or, with `variable`, a tensor of state."""
        added = Tensor(
            len(self._tensors), name, tuple(map(int, shape)), np.dtype(dtype), quantization
        )
        table = schema.TensorT()
        table.name = name
        table.shape = list(added.shape)
        table.type = getattr(schema.TensorType, added.dtype.name.upper())
        table.isVariable = variable
        if quantization is not None:
            table.quantization = schema.QuantizationParametersT()
            table.quantization.scale = np.asarray(quantization.scales, np.float32)
            table.quantization.zeroPoint = np.asarray(quantization.zero_points, np.int64)
            table.quantization.quantizedDimension = quantization.axis
        self._tensors.append(table)
        return added

    def constant(
        self, name: str, values: NDArray[Any], quantization: Quantization | None = None
    ) -> Tensor:
        """Adds a tensor with the type, shape and contents of `values`."""
        added = self.tensor(name, values.shape, values.dtype, quantization)
        self._set_contents(added, values.astype(values.dtype.newbyteorder("<")).tobytes())
        return added

    def int4_constant(self, name: str, values: NDArray[Any], quantization: Quantization) -> Tensor:
        """Adds weights in [-8, 7], stored two to a byte."""
        added = self.tensor(name, values.shape, np.int8, quantization)
        self._tensors[added.index].type = schema.TensorType.INT4
        nibbles = np.pad(values.ravel(), (0, values.size % 2)).astype(np.uint8) & 0xF
        self._set_contents(added, (nibbles[0::2] | nibbles[1::2] << 4).tobytes())
        return added

    def operator(
        self,
        name: str,
        inputs: Sequence[Tensor | None],
        outputs: Sequence[Tensor],
        options: str | None = None,
        **fields: object,
    ) -> None:
        """Adds an operator. `None` stands for an optional input left out."""
        table = self._add_operator((getattr(schema.BuiltinOperator, name), None), inputs, outputs)
        if options is not None and hasattr(schema.BuiltinOptions2, options):
            table.builtinOptions2Type = getattr(schema.BuiltinOptions2, options)
            table.builtinOptions2 = _options_table(options, fields)
        elif options is not None:
            table.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            table.builtinOptions = _options_table(options, fields)
        elif fields:
            raise ValueError(f"{name} is given fields but no options table")

    def custom_operator(
        self, name: str, inputs: Sequence[Tensor], outputs: Sequence[Tensor], **options: object
    ) -> None:
        """Adds an operator that is known by its name, such as "SignalWindow"."""
        table = self._add_operator((schema.BuiltinOperator.CUSTOM, name), inputs, outputs)
        table.customOptions = np.frombuffer(flexbuffers.Dumps(options), np.uint8)

    def finish(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> bytes:
        """Returns the flatbuffer."""
        subgraph = schema.SubGraphT()
        subgraph.name = "main"
        subgraph.tensors = self._tensors
        subgraph.operators = self._operators
        subgraph.inputs = [tensor.index for tensor in inputs]
        subgraph.outputs = [tensor.index for tensor in outputs]

        model = schema.ModelT()
        model.version = _SCHEMA_VERSION
        model.subgraphs = [subgraph]
        model.buffers = self._buffers
        model.operatorCodes = []
        for code, custom_code in self._codes:
            table = schema.OperatorCodeT()
            table.builtinCode, table.customCode = code, custom_code
            table.deprecatedBuiltinCode = min(
                code, schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES
            )
            model.operatorCodes.append(table)

        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def _add_operator(
        self,
        code: tuple[int, str | None],
        inputs: Sequence[Tensor | None],
        outputs: Sequence[Tensor],
    ) -> Any:
        if code not in self._codes:
            self._codes.append(code)
        table = schema.OperatorT()
        table.opcodeIndex = self._codes.index(code)
        table.inputs = [-1 if tensor is None else tensor.index for tensor in inputs]
        table.outputs = [tensor.index for tensor in outputs]
        self._operators.append(table)
        return table

    def _set_contents(self, tensor: Tensor, data: bytes) -> None:
        self._tensors[tensor.index].buffer = len(self._buffers)
        self._buffers.append(AlignedBuffer(data))
