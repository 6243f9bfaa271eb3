"""Small ONNX models from ONNX's own text form, and what the tools say of them."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper


def parse(graph: str, opset: int = 21, **constants: np.ndarray) -> onnx.ModelProto:
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "com.microsoft" : 1]>'
    model = onnx.parser.parse_model(f"{header} graph {graph}")
    for name, values in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(values), name))
    return model


def run(*command: str) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    print(f"exit {done.returncode}", done.stderr + done.stdout)


def translate(model: onnx.ModelProto | bytes, path: str = "model.onnx") -> None:
    Path(path).write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    run("rvp-translate", "--import-onnx", path)
