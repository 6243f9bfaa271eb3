"""`rvp compare`, and the figures and reports behind it."""

import csv
import io
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import rvp
from conftest import Command
from profiles import comparison, profile, region
from rvp.compare import compare
from rvp.report import data, terminal

SCALAR = profile(region("conv", 8000, macs=1000), region("softmax", 400, op="SOFTMAX"))
PACKED = profile(region("conv", 1600, 250, 1000), region("softmax", 400, op="SOFTMAX"))


def test_figures() -> None:
    report = json.loads(data.to_json(comparison(SCALAR, PACKED, 400e6)))
    conv, softmax = (layer["builds"][1] for layer in report["layers"])
    assert conv == {
        "instructions": 800,
        "packed": 250,
        "estimated_cycles": 1600,
        "estimated_ms": 0.004,
        "speedup": 5.0,
        "instructions_per_mac": 0.8,
        "share": 0.8,
        "no_gain": None,
        "memory_cycles": None,
        "flash_bytes": None,
        "ram_bytes": None,
    }
    assert softmax["no_gain"] == "runs no P instruction"
    assert report["total"]["builds"][1]["speedup"] == 4.2
    assert report["version"] == 1


def test_builds_with_other_regions_line_up() -> None:
    scalar = profile(region("a", 100), region("b", 100), region("a", 40))
    packed = profile(
        region("a", 10, op="COPY"),
        region("a", 20),
        region("extra", 70),
        region("b", 30),
        region("a", 40),
    )
    compared = comparison(scalar, packed)
    assert [(row.name, row.op, [cost.cycles for cost in row.costs]) for row in compared.layers] == [
        ("a", "CONV_2D", [140, 70]),
        ("extra", "CONV_2D", [0, 70]),
        ("b", "CONV_2D", [100, 30]),
    ]
    assert [line.split()[0] for line in compared.slower_layers(1)] == ["extra"]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1"])
def test_a_spreadsheet_shows_formulas_as_text(name: str) -> None:
    hostile = profile(region(name, 10))
    rows = list(csv.DictReader(io.StringIO(data.to_csv(comparison(hostile, hostile)).decode())))
    assert (rows[0]["layer"], rows[0]["estimated_cycles"]) == (f"'{name}", "10")


def test_a_terminal_shows_markup_and_escapes_as_text(capsys: pytest.CaptureFixture[str]) -> None:
    hostile = profile(region("[/b]:smile:\x1b[2J", 10))
    terminal.print_comparison(comparison(hostile, hostile))
    assert r"[/b]:smile:\x1b[2J" in capsys.readouterr().out


def test_trace_slices_follow_each_other() -> None:
    events = json.loads(data.to_trace(comparison(SCALAR, PACKED, 400e6)))["traceEvents"]
    slices = [(e["pid"], e["name"], e["ts"], e["dur"]) for e in events if e["ph"] == "X"]
    assert slices == [
        (1, "conv", 0, 20),
        (1, "softmax", 20, 1),
        (2, "conv", 0, 4),
        (2, "softmax", 4, 1),
    ]


def test_every_report_of_a_model(command: Command, small_model: Path) -> None:
    reports = [f"--{kind}=report.{kind}" for kind in ("csv", "json", "trace", "html")]
    shown = command("compare", small_model, "--clock=400MHz", *reports).stdout
    assert "random, from seed 0" in shown
    assert "no wait states" in shown

    program = rvp.compile(small_model)
    total = program.run(*program.random_inputs()).profile["total"]
    scalar, packed = json.loads(Path("report.json").read_text())["total"]["builds"]
    assert (scalar["packed"], packed["packed"]) == (0, total["packed"])
    assert packed["speedup"] > 2
    assert f"{total['instructions']:,}" in shown
    assert f"{total['cycles']:,}" in Path("report.html").read_text()
    assert f",{total['cycles']}," in Path("report.csv").read_text().splitlines()[-1]
    assert "arena in use" in Path("report.trace").read_text()


def test_a_list_of_targets_from_standard_input(command: Command, small_model: Path) -> None:
    np.save("x.npy", np.ones((8, 8, 4), np.int8))
    targets = ["rv32imc_p0p9:scalar", "rv32imc_p0p20", "rv64imc_p0p9"]
    with small_model.open("rb") as model:
        arguments = ["-", f"--march={','.join(targets)}", "--input=x.npy", "--json=-"]
        report = json.loads(command("compare", *arguments, stdin=model).stdout)
    assert [build["label"] for build in report["builds"]] == targets
    assert [build["packed"] > 0 for build in report["total"]["builds"]] == [False, True, True]
    assert "Inputs: x.npy." in report["notes"]


def test_saved_profiles(command: Command) -> None:
    Path("before.json").write_text(json.dumps(SCALAR))
    Path("after.json").write_text(json.dumps(PACKED))
    shown = command("compare", "before.json", "after.json", "--html=page.html").stdout
    assert "5.00x" in shown
    assert "[1] No gain: runs no P instruction" in shown
    assert "name a second one" in command("compare", "before.json", status=1).stderr


def test_builds_that_disagree_fail(small_model: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    run = rvp.Program.run

    def wrong_when_packed(program: rvp.Program, *inputs: Any) -> rvp.Result:
        result = run(program, *inputs)
        flip = result.profile["total"]["packed"] > 0
        return replace(result, outputs=[result.outputs[0] ^ np.int8(flip)])

    monkeypatch.setattr(rvp.Program, "run", wrong_when_packed)
    with pytest.raises(rvp.Error, match="b disagrees with a in output 0: 5 of 5 values"):
        compare(small_model, {"a": ["--simd=scalar"], "b": []})


def test_lists_of_budgets_and_chips(command: Command, small_model: Path) -> None:
    Path("tiny.json").write_text('{"core": "e907fp", "mhz": 10, "ram": 100}')
    lists = ["--chip=bl616,tiny.json", "--max-ram=none,8", "--max-flash=1M"]
    shown = command("compare", small_model, *lists, "--json=report", "--html=page").stdout
    report = json.loads(Path("report").read_text())
    assert [(build["label"], build["fits"]) for build in report["builds"]] == [
        ("bl616 any RAM", True),
        ("tiny.json any RAM", False),
    ]
    assert "bl616 RAM 8 does not fit: the least that would fit is" in shown
    first, second = report["total"]["builds"]
    assert second["speedup"] == pytest.approx(first["estimated_ms"] / second["estimated_ms"])
    assert Path("page").read_text().count('class="point') == 4


def test_no_build_fits(command: Command, small_model: Path) -> None:
    assert "does not fit" in command("compare", small_model, "--max-ram=8,16", status=1).stderr
    many = f"--max-ram={','.join(map(str, range(1, 66)))}"
    assert "limit of 64" in command("compare", small_model, many, status=1).stderr
