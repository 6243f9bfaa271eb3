"""Writes small models, odd and damaged ones too, and prints what the tools make of them."""

import subprocess
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import ArrayLike, DTypeLike

import rvp
from rvp.models.writer import ModelWriter, Quantization, Tensor
from rvp.reference.expectation import Judge
from rvp.reference.interpreters import Interpreters
from rvp.reference.model import read_model
from rvp.verify import Sample, check_sample


class Model(ModelWriter):
    """A writer with short ways to make tensors, which are called t0, t1 and so on."""

    def __init__(self) -> None:
        super().__init__()
        self._count = 0

    def _name(self) -> str:
        self._count += 1
        return f"t{self._count - 1}"

    def plain(self, *shape: int, dtype: DTypeLike = np.float32) -> Tensor:
        return self.tensor(self._name(), shape, dtype)

    def quantized(
        self,
        *shape: int,
        scale: float = 0.5,
        zero: int = 0,
        dtype: DTypeLike = np.int8,
        variable: bool = False,
    ) -> Tensor:
        return self.tensor(
            self._name(), shape, dtype, Quantization.per_tensor(scale, zero), variable=variable
        )

    def values(
        self, values: ArrayLike, dtype: DTypeLike = np.int32, scale: float = 0, zero: int = 0
    ) -> Tensor:
        quantization = Quantization.per_tensor(scale, zero) if scale else None
        return self.constant(self._name(), np.asarray(values, dtype), quantization)

    def ones(self, *shape: int, scale: float = 0.25, dtype: DTypeLike = np.int8) -> Tensor:
        return self.values(np.ones(shape), dtype, scale)

    def op(
        self,
        name: str,
        inputs: Sequence[Tensor | None],
        output: Tensor,
        options: str | None = None,
        **fields: object,
    ) -> Tensor:
        self.operator(name, inputs, [output], options and f"{options}Options", **fields)
        return output


def unpack(model: bytes) -> Any:
    return schema.ModelT.InitFromPackedBuf(model)


def pack(tables: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(tables.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def edited(model: bytes, path: str, value: object) -> bytes:
    """Sets a field, named from the model or its first subgraph, as in "tensors.0.shape"."""
    tables = unpack(model)
    *steps, field = path.split(".")
    table = tables if hasattr(tables, path.split(".")[0]) else tables.subgraphs[0]
    for step in steps:
        table = table[int(step)] if step.isdigit() else getattr(table, step)
    if not hasattr(table, field):
        raise AttributeError(path)
    setattr(table, field, value)
    return pack(tables)


def joined(*models: bytes) -> bytes:
    """Returns one model with the subgraph of each."""
    whole, *others = map(unpack, models)
    for other in others:
        [graph] = other.subgraphs
        for tensor in graph.tensors or []:
            tensor.buffer += len(whole.buffers)
        for operator in graph.operators or []:
            operator.opcodeIndex += len(whole.operatorCodes)
        whole.subgraphs.append(graph)
        whole.buffers += other.buffers
        whole.operatorCodes += other.operatorCodes
    return pack(whole)


def show(title: str, model: bytes) -> None:
    """Prints the imported module, or the refusal, and the exit status."""
    command = ["rvp-translate", "--import-tflite", "--mlir-print-local-scope", "-"]
    done = subprocess.run(command, input=model, capture_output=True, check=False)
    print(f"== {title}\n{(done.stdout + done.stderr).decode().strip()}\nexit {done.returncode}")


def imported(build: Callable[[Model], bytes]) -> None:
    """A decorator that shows the model which a function builds."""
    show(build.__name__, build(Model()))


def run(title: str, model: bytes, *inputs: ArrayLike) -> None:
    """Compiles and simulates the model, and prints its outputs."""
    program = rvp.compile(model)
    arrays = [
        np.asarray(each, info.dtype) for each, info in zip(inputs, program.inputs, strict=True)
    ]
    print(f"== {title}:", *(output.tolist() for output in program.run(*arrays).outputs))


@cache
def _interpreters() -> Interpreters:
    return Interpreters()


def verified(model: bytes, *series: ArrayLike, march: str = "rv32imc_p0p9") -> list[Any]:
    """Runs the model on each input's series, checks it as `rvp verify` does, returns outputs."""
    program = rvp.compile(model, march=march, flags=["--verify-each"])
    arrays = [
        np.asarray(each, info.dtype) for each, info in zip(series, program.inputs, strict=True)
    ]
    judge = Judge(_interpreters(), exact_floats=True)
    verdict = check_sample(program, read_model(model), judge, Sample("the series", arrays))
    assert verdict.mismatch is None, verdict.mismatch
    return verdict.outputs
