# Weights may lie in a file in the model's own folder, and nowhere else.
# RUN: rm -rf %t && mkdir -p %t/folder/below && cd %t && python3 %s | FileCheck %s

from pathlib import Path

import numpy as np
from onnx import TensorProto
from onnx_models import parse, run, translate

DATA = b"\0" * 8 + np.float32([1, 2, 3]).tobytes()
for path in ("folder/model.onnx.data", "folder/below/weights", "outside"):
    Path(path).write_bytes(DATA)
Path("folder/link").symlink_to("../outside")
Path("folder/pointer").write_text("version https://git-lfs.github.com/spec/v1\n")


def load(location: str, offset: str = "8") -> None:
    model = parse("(float[3] x) => (float[3] y) { y = Add(x, w) }")
    weights = model.graph.initializer.add(name="w", dims=[3], data_type=TensorProto.FLOAT)
    weights.data_location = TensorProto.EXTERNAL
    weights.external_data.add(key="location", value=location)
    weights.external_data.add(key="offset", value=offset)
    translate(model, "folder/model.onnx")


# CHECK-COUNT-2: dense<[1.000000e+00, 2.000000e+00, 3.000000e+00]>
load("below/weights")
load("model.onnx.data")
# CHECK: exit 1 {{.*}}model.onnx.data
run("rvp-compile", "folder/model.onnx", "-o", "folder/model.onnx.data")
assert Path("folder/model.onnx.data").read_bytes() == DATA

# CHECK-COUNT-3: constant 'w': its data is in '{{.*}}', outside the model's folder
load("../outside")
load(str(Path("outside").resolve()))
load("link")
# CHECK: cannot read its data in 'missing': {{.*}}; keep that file beside the model
load("missing")
# CHECK: its data is in 'below', which is not a file
load("below")
# CHECK: its data lies past the 20 bytes of 'model.onnx.data'; that file is cut short
load("model.onnx.data", offset="9")
# CHECK: the offset of its data, '-1', is not a number
load("model.onnx.data", offset="-1")
# CHECK: 'pointer' is a Git LFS pointer
load("pointer")
