"""Checks that compiled models give what upstream MLIR's own lowering gives on the host.

usage: upstream.py FILE

FILE holds models with `// -----` between them. Inputs are seeded; a comment such as
`// INPUT 1: 0 9` keeps that input between two values.
"""

import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import rvp
from rvp.tensors import Array, TensorInfo

TARGETS = [("rv32imc_p0p9", "packed"), ("rv32imc", "scalar"), ("rv64imafdc_p0p20", "packed")]
MLIR_TYPES = {"bool": "i1", "bfloat16": "bf16"}
RUNTIME = (
    Path(str(shutil.which("mlir-runner"))).resolve().parents[1] / "lib/libmlir_c_runner_utils.so"
)
PIPELINE = """builtin.module(inline,
    func.func(tosa-to-scf, tosa-optional-decompositions, tosa-to-linalg-named,
        tosa-to-linalg, tosa-to-tensor, tosa-to-arith{include-apply-rescale},
        convert-elementwise-to-linalg),
    one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops},
    convert-linalg-to-loops, convert-vector-to-scf,
    expand-strided-metadata, lower-affine, arith-expand, convert-scf-to-cf,
    convert-math-to-llvm, convert-math-to-libm, convert-vector-to-llvm,
    convert-to-llvm, reconcile-unrealized-casts)"""


def shaped(info: TensorInfo) -> str:
    element = MLIR_TYPES.get(info.type, info.type.replace("int", "i").replace("float", "f"))
    return "".join(f"{size}x" for size in info.shape) + element


def literal(values: Array) -> str:
    if values.dtype == bool:
        return str(values.tolist()).lower()
    return f'"0x{values.tobytes().hex()}"'


def run_upstream(model: str, program: rvp.Program, inputs: Sequence[Array]) -> list[Array]:
    """Calls the model from a function that writes each output's bytes to standard output."""
    lines = ["llvm.func @write(i32, i64, i64) -> i64", "func.func @host() {"]
    for index, (info, values) in enumerate(zip(program.inputs, inputs, strict=True)):
        lines.append(
            f"%x{index} = arith.constant dense<{literal(values)}> : tensor<{shaped(info)}>"
        )
    arguments = ", ".join(f"%x{index}" for index in range(len(inputs)))
    takes, gives = (
        ", ".join(f"tensor<{shaped(info)}>" for info in edge)
        for edge in (program.inputs, program.outputs)
    )
    lines.append(f"%y:{len(program.outputs)} = call @main({arguments}) : ({takes}) -> ({gives})")
    lines.append("%stdout = arith.constant 1 : i32")
    sizes = [int(np.prod(info.shape)) * info.dtype.itemsize for info in program.outputs]
    for i, (info, size) in enumerate(zip(program.outputs, sizes, strict=True)):
        memref = f"memref<{shaped(info)}>"
        lines.append(f"""
            %m{i} = memref.alloc() : {memref}
            bufferization.materialize_in_destination %y#{i} in restrict writable %m{i}
                : (tensor<{shaped(info)}>, {memref}) -> ()
            %p{i} = memref.extract_aligned_pointer_as_index %m{i} : {memref} -> index
            %a{i} = arith.index_cast %p{i} : index to i64
            %n{i} = arith.constant {size} : i64
            llvm.call @write(%stdout, %a{i}, %n{i}) : (i32, i64, i64) -> i64""")
    code = "\n".join([model, *lines, "return }"]).encode()
    for command in (
        ["mlir-opt", f"--pass-pipeline={' '.join(PIPELINE.split())}"],
        ["mlir-runner", "-e", "host", "--entry-point-result=void", f"--shared-libs={RUNTIME}"],
    ):
        code = subprocess.run(command, input=code, stdout=subprocess.PIPE, check=True).stdout
    parts = np.split(np.frombuffer(code, np.uint8), np.cumsum(sizes)[:-1])
    return [
        (part & 1 if info.type == "bool" else part).view(info.dtype).reshape(info.shape)
        for part, info in zip(parts, program.outputs, strict=True)
    ]


def make_inputs(model: str, program: rvp.Program) -> list[Array]:
    random = np.random.default_rng(0)
    bounds = {
        int(i): (int(a), int(b)) for i, a, b in re.findall(r"INPUT (\d+): (\S+) (\S+)", model)
    }
    inputs = []
    for index, info in enumerate(program.inputs):
        if info.type == "bool":
            inputs.append(np.asarray(random.integers(0, 2, info.shape), bool))
        elif "float" in info.type:
            inputs.append(info.quantize(random.uniform(*bounds.get(index, (-4, 4)), info.shape)))
        else:
            limits = np.iinfo(info.dtype)
            low, high = bounds.get(index, (limits.min, limits.max))
            values = np.asarray(random.integers(low, high, info.shape, endpoint=True))
            # Small magnitudes and both ends are where roundings and ranges go wrong.
            kind = random.integers(0, 10, info.shape)
            small = np.clip(values >> random.integers(0, limits.bits, info.shape), low, high)
            mixed = np.select([kind == 0, kind == 1, kind < 5], [low, high, small], values)
            inputs.append(mixed.astype(info.dtype))
    return inputs


def check(model: str) -> None:
    expected = None
    for march, simd in TARGETS:
        program = rvp.compile(model.encode(), march=march, simd=simd)
        inputs = make_inputs(model, program)
        expected = expected or run_upstream(model, program, inputs)
        results = zip(program.outputs, program.run(*inputs).outputs, expected, strict=True)
        for index, (info, got, want) in enumerate(results):
            where = f"output {index} on {march}"
            if "float" in info.type:
                error = 1e-4 if info.dtype.itemsize >= 4 else 2e-2
                np.testing.assert_allclose(
                    info.dequantize(got), info.dequantize(want), error, error, err_msg=where
                )
            else:
                np.testing.assert_array_equal(got, want, err_msg=where)


def check_all(models: Sequence[str]) -> int:
    failures = 0
    for model in models:
        try:
            check(model)
        except (AssertionError, rvp.Error, subprocess.CalledProcessError) as error:
            print(f"FAILED:{model}\n{error}\n", file=sys.stderr)
            failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(check_all(Path(sys.argv[1]).read_text().split("// -----")))
