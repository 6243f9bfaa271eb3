"""Slices, the caller's buffers, banks, the host and layers' sections, as firmware uses them."""

import json
import re
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import control_flow_programs
import rvp
from firmware import BOARD, Firmware, Samples, symbols
from rvp.models import generate
from rvp.models.network import Network
from rvp.models.writer import ModelWriter

INTEGER, FPU, RV64 = "rv32imc_p0p9", "rv32imafc_p0p20", "rv64imafdc_p0p9"
EXTERNAL = "--external=inputs,outputs,state"


def convolutions() -> bytes:
    net = Network(seed=1)
    x = net.conv(net.input(1, 20, 20, 3), 16, 3)
    x = net.add(x, net.conv(net.depthwise(x), 16, activation="NONE"))
    x = net.global_average_pool(net.conv(x, 8, 3, 2))
    return net.finish(net.softmax(net.dense(net.flatten(x), 5)))


def floats() -> bytes:
    writer = ModelWriter()
    x, sums, bent, y = (writer.tensor(name, (5, 7), np.float32) for name in "xsby")
    weights = writer.constant("w", np.random.default_rng(0).normal(size=(7, 7)).astype(np.float32))
    writer.operator("FULLY_CONNECTED", [x, weights, None], [sums], "FullyConnectedOptions")
    writer.operator("TANH", [sums], [bent])
    writer.operator("SOFTMAX", [bent], [y], "SoftmaxOptions", beta=1.0)
    return writer.finish([x], [y])


def math(kind: str) -> bytes:
    """Functions that a C library has too, and that x86-64 has no instruction for."""
    unary = [
        "exp",
        "log",
        "tanh",
        "sin",
        "cos",
        "erf",
        "sqrt",
        "floor",
        "ceil",
        "round",
        "roundeven",
        "trunc",
    ]
    lines = [f"%v{n} = math.{name} %p : {kind}" for n, name in enumerate(unary)]
    for op in ("math.powf %p, %x", "arith.remf %x, %p", "math.fma %x, %p, %x", "arith.divf %x, %p"):
        lines.append(f"%v{len(lines)} = {op} : {kind}")
    tensor, count = f"tensor<37x{kind}>", len(lines)

    def each(text: str) -> str:
        return ", ".join(text.replace("#", str(n)) for n in range(count))

    return f"""#id = affine_map<(i) -> (i)>
func.func @main(%in: {tensor}) -> ({each(tensor)}) {{
  %e = tensor.empty() : {tensor}
  {each("%r#")} = linalg.generic {{indexing_maps = [#id, {", ".join(["#id"] * count)}],
      iterator_types = ["parallel"]}} ins(%in : {tensor}) outs({each("%e")} : {each(tensor)}) {{
  ^bb0(%x: {kind}, {each(f"%o#: {kind}")}):
    %c = arith.constant 1.5 : {kind}
    %s = arith.addf %x, %c : {kind}
    %p = arith.mulf %s, %s : {kind}
    {chr(10).join(lines)}
    linalg.yield {each("%v#")} : {each(kind)}
  }} -> ({each(tensor)})
  return {each("%r#")} : {each(tensor)}
}}""".encode()


def odd(build: Callable[[Network], object], dtype: type = np.int8) -> Callable[[], bytes]:
    def model() -> bytes:
        net = Network(1, dtype)
        return net.finish(build(net))

    return model


MODELS: dict[str, Callable[[], bytes]] = {
    "convolutions": convolutions,
    "floats": floats,
    "f16": lambda: math("f16"),
    "bf16": lambda: math("bf16"),
    "f32": lambda: math("f32"),
    "f64": lambda: math("f64"),
    "lstm": lambda: generate("lstm", steps=5, units=9),
    "streaming": lambda: generate("streaming", channels=13),
    "front_end": lambda: generate("audio_front_end"),
    "branches": lambda: control_flow_programs.generate(0)[0].encode(),
    "spotter": lambda: generate("keyword_spotter"),
}
# No input or output is a multiple of 8 bytes.
ODD: dict[str, Callable[[], bytes]] = {
    "dense": odd(lambda net: net.dense(net.input(1, 37), 11)),
    "pointwise": odd(lambda net: net.conv(net.input(1, 3, 3, 7), 5)),
    "conv": odd(lambda net: net.conv(net.input(1, 5, 7, 3), 3, 3, 1, "VALID")),
    "depthwise": odd(lambda net: net.depthwise(net.input(1, 5, 5, 5))),
    "add": odd(lambda net: net.add(net.input(1, 43), net.input(1, 43))),
    "table": odd(lambda net: net.tanh(net.input(1, 43))),
    "pool": odd(lambda net: net.max_pool(net.input(1, 6, 3, 7), 2, 1)),
    "mean": odd(lambda net: net.mean(net.input(1, 3, 3, 11), 1, 2)),
    "transpose": odd(lambda net: net.transpose(net.input(1, 7, 9), 0, 2, 1)),
    "copy": odd(lambda net: net.flatten(net.input(1, 3, 7))),
    "matmul": odd(lambda net: net.matmul(net.input(1, 3, 7), net.input(1, 5, 7), True)),
    "halves": odd(lambda net: net.dense(net.input(1, 19), 7), np.int16),
    "history": odd(lambda net: net.dense(net.flatten(net.history(net.input(1, 1, 1, 7), 3)), 3)),
}


@cache
def case(name: str, march: str) -> tuple[bytes, Samples]:
    model = (MODELS | ODD)[name]()
    if name == "branches":
        sides = zip(*control_flow_programs.generate(0)[1], strict=True)
        return model, Samples(*([np.stack(x) for x in zip(*s, strict=True)] for s in sides))
    return model, Samples.of(model, march)


def build(folder: Path, name: str, march: str, *flags: str, **options: object) -> Firmware:
    model, samples = case(name, INTEGER if march == "host" else march)
    return Firmware(folder, model, march, samples, *flags, **options)


@pytest.mark.parametrize(
    ("name", "march", "length", "flags"),
    [
        ("convolutions", INTEGER, 20000, []),
        ("convolutions", INTEGER, 2500, ["--optimize=ram"]),
        ("convolutions", "rv64imc_p0p20", 3000, ["--layer-sections"]),
        ("convolutions", "rv32imc", 500, ["--optimize=none"]),
        ("floats", INTEGER, 12000, []),
        ("convolutions", RV64, 2500, ["--optimize=ram"]),
        ("floats", FPU, 1200, []),
        ("f64", RV64, 130000, []),
        ("lstm", INTEGER, 1500, []),
        ("streaming", RV64, 1000, [EXTERNAL]),
        ("front_end", INTEGER, 5000, []),
        ("branches", INTEGER, 600, []),
    ],
)
def test_each_step_is_within_its_slice(
    tmp_path: Path, name: str, march: str, length: int, flags: list[str]
) -> None:
    steps, longest = build(tmp_path, name, march, f"--slice={length}", *flags).count_steps()
    assert steps > 1
    assert longest <= length


@pytest.mark.parametrize(("name", "march"), [("convolutions", INTEGER), ("floats", RV64)])
def test_steps_may_be_interrupted(tmp_path: Path, name: str, march: str) -> None:
    assert build(tmp_path, name, march, "--slice=2500", c_flags=["-DTIMER"]).count_steps()[0] > 1


@pytest.mark.parametrize("flags", [[], ["--layer-sections"]])
def test_the_listing_of_slices_suits_gnu_as(tmp_path: Path, flags: list[str]) -> None:
    assert (
        build(tmp_path, "lstm", INTEGER, "--slice=2500", *flags, gnu_as=True).count_steps()[0] > 1
    )


def test_a_slice_that_is_too_short_says_what_would_do(tmp_path: Path) -> None:
    with pytest.raises(rvp.Error, match="--slice=10 is too short") as caught:
        build(tmp_path, "convolutions", INTEGER, "--slice=10")
    [least] = re.findall(r"(\d+) instructions", str(caught.value))
    assert build(tmp_path, "convolutions", INTEGER, f"--slice={least}").count_steps()[0] > 1


def test_slices_of_50000_cost_under_3_percent(tmp_path: Path) -> None:
    model, samples = case("spotter", INTEGER)
    plain = rvp.compile(model).run(*(each[0] for each in samples.inputs))
    stepped = build(tmp_path, "spotter", INTEGER, "--slice=50000").run().split()[2]
    assert 1 < int(stepped) / plain.profile["total"]["instructions"] < 1.03


@pytest.mark.parametrize("march", ["rv32imc_p0p9_zpsfoperand", "rv64imc_p0p20"])
@pytest.mark.parametrize("name", ODD)
def test_only_the_stated_bytes_are_touched(tmp_path: Path, name: str, march: str) -> None:
    firmware = build(tmp_path, name, march, EXTERNAL)
    found, sizes = symbols(firmware.program), firmware.stats["memories"]
    sizes["arena"] = firmware.stats["arena_bytes"]
    writable = [found[each][: sizes[each]] for each in ("arena", *firmware.memories)]
    readable = [found[each] for each in symbols(firmware.object) if each in found]
    for n, series in enumerate(case(name, march)[1].inputs):
        given = found[f"given{n}"]
        starts = given[:: len(given) // len(series)]
        readable += [range(start, start + series[0].nbytes) for start in starts]
    count = 0
    for stores, address, size, sp in firmware.accesses():
        stack = range(sp, sp + firmware.stats["stack_bytes"])
        allowed = [stack, *writable, *([] if stores else readable)]
        assert any(address in each and address + size <= each.stop for each in allowed), hex(
            address
        )
        count += 1
    assert count > 10


@pytest.mark.parametrize("march", [INTEGER, RV64])
def test_all_options_together(tmp_path: Path, march: str) -> None:
    flags = ["--slice=4000", EXTERNAL, "--banks=9000,9000", "--markers=counters"]
    firmware = build(tmp_path, "convolutions", march, *flags, "--layer-sections", self_test=True)
    assert firmware.count_steps()[0] > 1
    assert 0 < firmware.stats["memories"]["bank1"] <= 9000
    assert firmware.stats["arena_bytes"] <= 9000


@pytest.mark.parametrize("name", [name for name in MODELS if name != "spotter"])
def test_the_host_gives_the_same_bits_with_no_library(tmp_path: Path, name: str) -> None:
    firmware = build(tmp_path, name, "host", self_test=True)
    firmware.run()
    assert subprocess.check_output(["nm", "--undefined-only", firmware.object]) == b""


@pytest.mark.parametrize("name", ["convolutions", "streaming"])
def test_the_host_takes_the_same_options(tmp_path: Path, name: str) -> None:
    flags = ["--slice=4000", EXTERNAL, "--banks=9000,9000", "--layer-sections"]
    build(tmp_path, name, "host", *flags, self_test=True).run()


def test_a_linker_script_moves_one_layer(tmp_path: Path) -> None:
    script = tmp_path / "fast.ld"
    patterns = "*(.text.m.layer2) *(.rodata.m.layer2)"
    script.write_text((BOARD / "board.ld").read_text().replace("*(.text.kws*)", patterns))

    def waits(**options: object) -> list[int]:
        firmware = build(tmp_path, "convolutions", "rv32imc_p0p5", "--layer-sections", **options)
        firmware.run("--chip=hpm5361", f"--profile={tmp_path / 'profile'}")
        regions = json.loads((tmp_path / "profile").read_text())["regions"]
        return [region["memory_cycles"] for region in regions]

    before, after = waits(), waits(script=script, c_flags=["-Wl,--gc-sections"])
    # What is left is a line or two of the run function, round the layer's call.
    assert after[2] <= 2 * 403 < before[2] // 5
    assert all(cycles > 2 * 403 for cycles in after[:2])
