"""`rvp verify`."""

from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import rvp
from conftest import Command
from rvp.models import generate
from rvp.models.writer import ModelWriter, Quantization
from rvp.reference.worker import Engine
from rvp.verify import labelled_files


def with_one_weight_changed(model: bytes, name: bytes) -> bytes:
    parsed = schema.ModelT.InitFromPackedBuf(model)
    [tensor] = [each for each in parsed.subgraphs[0].tensors if each.name == name]
    changed = bytearray(model)
    changed[model.index(parsed.buffers[tensor.buffer].data.tobytes())] ^= 0x40
    return bytes(changed)


def test_a_right_build_passes(command: Command, small_model: Path) -> None:
    shown = command("verify", small_model, "--march=rv64imc_p0p20", "--count=2").stdout
    assert "matches tflite-micro on 2 random samples" in shown


@pytest.mark.parametrize(
    ("weights", "layer"), [(b"weights", "conv_2d"), (b"weights_1", "conv_2d_1")]
)
def test_names_the_layer_of_a_changed_weight(
    weights: bytes, layer: str, command: Command, small_model: Path
) -> None:
    rvp.compile(with_one_weight_changed(small_model.read_bytes(), weights)).save("changed.elf")
    message = command("verify", small_model, "--elf=changed.elf", status=1).stderr
    assert f"the first layer that differs is '{layer}' (CONV_2D)" in message
    assert "values differ, by up to" in message


@pytest.mark.parametrize("name", ["", "long\t" * 300], ids=["empty", "long"])
def test_layers_of_awkward_names_are_checked(name: str, command: Command) -> None:
    writer = ModelWriter()
    x, y = (writer.tensor(each, (4,), np.float32) for each in ("x", name))
    writer.operator("NEG", [x], [y])
    Path("neg.tflite").write_bytes(writer.finish([x], [y]))
    assert "and 1 layers" in command("verify", "neg.tflite", "--count=1").stdout


def test_sums_whose_bias_is_added_by_the_next_layer_are_no_mismatch(command: Command) -> None:
    writer = ModelWriter()
    x, dense, y = (writer.tensor(name, (1, 4), np.float32) for name in ("x", "dense", "y"))
    weights = writer.constant("weights", np.arange(16, dtype=np.float32).reshape(4, 4))
    bias = writer.constant("bias", np.float32([1, 2, 3, 4]))
    writer.operator("FULLY_CONNECTED", [x, weights, bias], [dense], "FullyConnectedOptions")
    writer.operator("ADD", [dense, x], [y], "AddOptions")
    Path("dense.tflite").write_bytes(writer.finish([x], [y]))
    regions = rvp.compile("dense.tflite").regions
    assert [(each.name, bool(each.output)) for each in regions] == [("dense", False), ("y", True)]
    assert "1 ADD" in command("verify", "dense.tflite", "--count=1").stdout


def test_a_pad_whose_shuffle_the_next_layer_undoes_is_no_mismatch(command: Command) -> None:
    writer = ModelWriter()
    x = writer.tensor("x", (1, 4, 5, 2), np.float32)
    blocks = writer.tensor("blocks", (3, 2, 5, 2), np.float32)
    y = writer.tensor("y", (1, 6, 5, 2), np.float32)
    block = writer.constant("block", np.int32([3, 1]))
    margins = writer.constant("margins", np.int32([[2, 0], [0, 0]]))
    crops = writer.constant("crops", np.zeros((2, 2), np.int32))
    writer.operator("SPACE_TO_BATCH_ND", [x, block, margins], [blocks])
    writer.operator("BATCH_TO_SPACE_ND", [blocks, block, crops], [y])
    Path("blocks.tflite").write_bytes(writer.finish([x], [y]))
    first = rvp.compile("blocks.tflite").regions[0]
    assert (first.name, first.output) == ("blocks", None)
    assert "1 BATCH_TO_SPACE_ND" in command("verify", "blocks.tflite", "--count=1").stdout


def test_uint8_runs_on_litert(command: Command) -> None:
    writer = ModelWriter()
    x, y, total = (
        writer.tensor(name, (1, 9), np.uint8, Quantization.per_tensor(scale, 120))
        for name, scale in (("x", 0.1), ("y", 0.2), ("sum", 0.25))
    )
    writer.operator("ADD", [x, y], [total], "AddOptions")
    Path("add.tflite").write_bytes(writer.finish([x, y], [total]))
    assert "matches litert" in command("verify", "add.tflite", "--count=2").stdout


def test_padded_space_to_batch_runs_on_litert(command: Command) -> None:
    writer = ModelWriter()
    quantization = Quantization.per_tensor(0.1, -8)
    x = writer.tensor("x", (1, 2, 2, 1), np.int8, quantization)
    y = writer.tensor("y", (4, 2, 2, 1), np.int8, quantization)
    block = writer.constant("block", np.int32([2, 2]))
    padding = writer.constant("padding", np.int32([[1, 1], [1, 1]]))
    writer.operator("SPACE_TO_BATCH_ND", [x, block, padding], [y])
    Path("pad.tflite").write_bytes(writer.finish([x], [y]))
    assert "matches litert" in command("verify", "pad.tflite", "--count=1").stdout


def relu6(scale: float) -> bytes:
    writer = ModelWriter()
    x = writer.tensor("x", (1, 64), np.int8, Quantization.per_tensor(0.1, 0))
    y = writer.tensor("y", (1, 64), np.int8, Quantization.per_tensor(scale, 0))
    writer.operator("RELU6", [x], [y])
    return writer.finish([x], [y])


def test_a_fault_that_an_interpreter_shares_is_found(command: Command) -> None:
    """TFLite Micro's RELU6 ignores its output's scale, as does a build for the input's."""
    Path("relu6.tflite").write_bytes(relu6(0.05))
    assert "1 RELU6" in command("verify", "relu6.tflite", "--count=2").stdout
    rvp.compile(relu6(0.1)).save("ignores.elf")
    message = command("verify", "relu6.tflite", "--elf=ignores.elf", status=1).stderr
    assert "the first layer that differs is 'y' (RELU6)" in message


def test_refuses_the_wrong_files(command: Command, small_model: Path) -> None:
    Path("matmul.mlir").write_bytes(generate("matmul", size=4))
    assert "matmul.mlir: not a TFLite model" in command("verify", "matmul.mlir", status=1).stderr
    rvp.compile("matmul.mlir").save("matmul.elf")
    assert "another model" in command("verify", small_model, "--elf=matmul.elf", status=1).stderr
    Path("cut.tflite").write_bytes(small_model.read_bytes()[:100])
    message = command("verify", "cut.tflite", "--elf=matmul.elf", status=1).stderr
    assert "cut.tflite: a damaged TFLite model" in message


def test_accuracy(command: Command, small_model: Path) -> None:
    random = np.random.RandomState(0)
    Path("samples").mkdir()
    rows = ["file,label"]
    for index in range(4):
        values = random.randint(-128, 128, (1, 8, 8, 4)).astype(np.int8)
        np.save(f"samples/{index}.npy", values)
        best = Engine("tflite-micro", small_model.read_bytes()).run([values])[0].argmax()
        rows.append(f"{index}.npy,{best if index else (best + 1) % 5}")
    Path("samples/labels.csv").write_text("\n".join(rows))
    assert "75.00% (3 of 4)" in command("verify", small_model, "--samples=samples").stdout


@pytest.mark.parametrize(
    "text",
    [
        "a.bin,1\nb c.bin,10",
        "\ufeffFile;Class\r\na.bin;1\r\n\r\nb c.bin;10",
        "label,file,seconds\n1.0,a.bin,3\n10,b c.bin,4",
        "a.bin,12,1\nb c.bin,12,10",
    ],
)
def test_labels_files(text: str, tmp_path: Path) -> None:
    (tmp_path / "labels.csv").write_text(text)
    assert labelled_files(tmp_path) == [(tmp_path / "a.bin", 1), (tmp_path / "b c.bin", 10)]


def test_a_label_that_is_no_number_is_refused(tmp_path: Path) -> None:
    (tmp_path / "labels.csv").write_text("a.bin,1\nb.bin,cat")
    with pytest.raises(rvp.Error, match=r"labels\.csv: line 2"):
        labelled_files(tmp_path)


@pytest.mark.parametrize("classes", [{"10": 10, "2": 2}, {"cat": 0, "dog": 1}])
def test_a_subfolder_per_class(classes: dict[str, int], tmp_path: Path) -> None:
    for name in classes:
        (tmp_path / name).mkdir()
        (tmp_path / name / "x.npy").touch()
    assert {path.parent.name: label for path, label in labelled_files(tmp_path)} == classes
