"""Writes .tflite files of any operators, without TensorFlow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
import tflite as schema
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


class _Table:
    """A table of the schema. A list is a vector of tables or of int32; an array keeps its type."""

    def __init__(self, table: str, /, **fields: object) -> None:
        self._table = table
        self.fields = fields
        for field in fields:
            self._adder(field)

    def _adder(self, field: str) -> Any:
        name = f"{self._table}Add{''.join(word.capitalize() for word in field.split('_'))}"
        if not hasattr(schema, name):
            raise ValueError(f"{self._table} has no field '{field}'")
        return getattr(schema, name)

    def Pack(self, builder: flatbuffers.Builder) -> Any:  # noqa: N802
        packed = {key: _pack(builder, x) for key, x in self.fields.items() if x is not None}
        getattr(schema, f"{self._table}Start")(builder)
        for field, value in packed.items():
            self._adder(field)(builder, value)
        return builder.EndObject()


def _pack(builder: flatbuffers.Builder, value: Any) -> Any:
    """Returns a number as it is, and the offset of anything else."""
    if isinstance(value, _Table | AlignedBuffer):
        return value.Pack(builder)
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    if not isinstance(value, list | tuple):
        return value
    if not any(isinstance(each, _Table | AlignedBuffer) for each in value):
        return builder.CreateNumpyVector(np.array(value, np.int32))
    offsets = [each.Pack(builder) for each in value]
    builder.StartVector(4, len(offsets), 4)
    for offset in reversed(offsets):
        builder.PrependUOffsetTRelative(offset)
    return builder.EndVector()


def _options_table(table: str, fields: dict[str, object]) -> _Table:
    named = {
        field: getattr(_ENUM_FIELDS[field], value)
        for field, value in fields.items()
        if isinstance(value, str) and field in _ENUM_FIELDS
    }
    return _Table(table, **(fields | named))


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
        self._tensors: list[_Table] = []
        self._operators: list[_Table] = []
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
        kind = getattr(schema.TensorType, added.dtype.name.upper())
        table = _Table("Tensor", name=name, shape=added.shape, type=kind, is_variable=variable)
        if quantization is not None:
            table.fields["quantization"] = _Table(
                "QuantizationParameters",
                scale=np.asarray(quantization.scales, np.float32),
                zero_point=np.asarray(quantization.zero_points, np.int64),
                quantized_dimension=quantization.axis,
            )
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
        self._tensors[added.index].fields["type"] = schema.TensorType.INT4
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
            table.fields["builtin_options2_type"] = getattr(schema.BuiltinOptions2, options)
            table.fields["builtin_options2"] = _options_table(options, fields)
        elif options is not None:
            table.fields["builtin_options_type"] = getattr(schema.BuiltinOptions, options)
            table.fields["builtin_options"] = _options_table(options, fields)
        elif fields:
            raise ValueError(f"{name} is given fields but no options table")

    def custom_operator(
        self, name: str, inputs: Sequence[Tensor], outputs: Sequence[Tensor], **options: object
    ) -> None:
        """Adds an operator that is known by its name, such as "SignalWindow"."""
        table = self._add_operator((schema.BuiltinOperator.CUSTOM, name), inputs, outputs)
        table.fields["custom_options"] = np.frombuffer(flexbuffers.Dumps(options), np.uint8)

    def finish(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> bytes:
        """Returns the flatbuffer."""
        subgraph = _Table(
            "SubGraph",
            name="main",
            tensors=self._tensors,
            operators=self._operators,
            inputs=[tensor.index for tensor in inputs],
            outputs=[tensor.index for tensor in outputs],
        )
        codes = [
            _Table(
                "OperatorCode",
                builtin_code=code,
                custom_code=custom_code,
                deprecated_builtin_code=min(
                    code, schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES
                ),
            )
            for code, custom_code in self._codes
        ]
        model = _Table(
            "Model",
            version=_SCHEMA_VERSION,
            subgraphs=[subgraph],
            buffers=self._buffers,
            operator_codes=codes,
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def _add_operator(
        self,
        code: tuple[int, str | None],
        inputs: Sequence[Tensor | None],
        outputs: Sequence[Tensor],
    ) -> _Table:
        if code not in self._codes:
            self._codes.append(code)
        table = _Table(
            "Operator",
            opcode_index=self._codes.index(code),
            inputs=[-1 if tensor is None else tensor.index for tensor in inputs],
            outputs=[tensor.index for tensor in outputs],
        )
        self._operators.append(table)
        return table

    def _set_contents(self, tensor: Tensor, data: bytes) -> None:
        self._tensors[tensor.index].fields["buffer"] = len(self._buffers)
        self._buffers.append(AlignedBuffer(data))
