"""Runs the commands in the docs.

A page's `sh` and `python` blocks run in order in one scratch folder. A block
that installs, builds the project or takes minutes follows a comment
`<!-- not run: REASON -->`.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from conftest import ROOT
from rvp.bench.suite import MAX_RUNS, MAX_SUITE_BYTES
from rvp.files import MAX_JSON_BYTES
from rvp.reference.worker import Engine

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])
BLOCK = re.compile(
    r"^(?P<skip><!-- not run: .+ -->\n+)?```(?P<language>\w*)\n(?P<text>(?s:.*?))^```$",
    re.MULTILINE,
)
RUNNERS = {
    "sh": ["bash", "-e", "-o", "pipefail", "-c"],
    "bash": ["bash", "-e", "-o", "pipefail", "-c"],
    "python": [sys.executable, "-c"],
}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prepare(folder: Path) -> dict[str, str]:
    """Puts the files that the docs speak of into `folder`, and returns the environment."""
    tools = Path(os.environ["RVP_BIN"])
    for name in ("docs", "examples", "scripts", "test"):
        (folder / name).symlink_to(ROOT / name)
    (folder / "build").symlink_to(tools.parent)
    model = Path(shutil.copy(ROOT / "examples" / "keyword_spotter" / "model.tflite", folder))
    values = np.random.RandomState(0).randint(-128, 128, (1, 49, 10, 1)).astype(np.int8)
    np.save(folder / "input.npy", values)
    np.save(folder / "expected.npy", Engine("tflite-micro", model.read_bytes()).run([values])[0])

    launcher = folder / ".bin" / "rvp"
    launcher.parent.mkdir()
    launcher.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m rvp "$@"\n')
    launcher.chmod(0o755)
    path = [launcher.parent, tools, Path(sys.executable).parent, os.environ["PATH"]]
    return os.environ | {"PATH": os.pathsep.join(map(str, path))}


def can_run(block: re.Match[str]) -> bool:
    """Stock mlir-opt lacks the sanitizers' run time, so it cannot load a plugin that has them."""
    cache = Path(os.environ["RVP_BIN"]).parent / "CMakeCache.txt"
    sanitized = cache.exists() and "RVP_SANITIZE:BOOL=ON" in cache.read_text()
    needs_plugin = "--load-pass-plugin" in block["text"]
    return block["language"] in RUNNERS and not block["skip"] and not (sanitized and needs_plugin)


@each_page
def test_commands_run(page: Path, tmp_path: Path) -> None:
    environment = prepare(tmp_path)
    for block in BLOCK.finditer(page.read_text()):
        if can_run(block):
            done = subprocess.run(
                [*RUNNERS[block["language"]], block["text"]],
                cwd=tmp_path,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=600,
            )
            assert done.returncode == 0, f"{block['text']}\n{done.stdout}\n{done.stderr}"


@each_page
def test_make_targets_and_links_exist(page: Path) -> None:
    text = page.read_text()
    targets = re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    commands = "\n".join(block["text"] for block in BLOCK.finditer(text))
    named = re.findall(r"`make ([a-z-]+)", text) + re.findall(r"(?m)^make ([a-z-]+)", commands)
    assert set(named) <= set(targets)
    links = re.findall(r"\]\((?!\w+:)([^)#]+)", re.sub("`[^`\n]*`", "", BLOCK.sub("", text)))
    assert [link for link in links if not (page.parent / link).exists()] == []


def cpp_constant(file: str, name: str) -> int:
    """Reads a definition such as `name = int64_t(512) << 20;`."""
    source = (ROOT / file).read_text().replace("'", "")
    found = re.search(rf"\b{name} = (?:\w+[({{])?(\d+)[)}}]?(?: << (\d+))?;", source)
    assert found, f"{file} does not define {name}"
    return int(found[1]) << int(found[2] or 0)


def test_the_stated_limits_are_the_codes() -> None:
    rows = re.findall(
        r"(?m)^\| [^|]+ \| ([\d,]+)( MiB)? \|$", (ROOT / "docs/limits.md").read_text()
    )
    stated = [int(number.replace(",", "")) << (20 if unit else 0) for number, unit in rows]
    model = ["FileBytes", "Nesting", "TensorBytes", "Rank", "Operators", "Tensors"]
    assert stated == [
        *(cpp_constant("include/rvp/Import/Limits.h", f"kMaxModel{name}") for name in model),
        cpp_constant("lib/Import/TFLite/Operators/Resize.cpp", "kLongest"),
        cpp_constant("lib/Transforms/Legalize/Refusals.cpp", "kMaxTensorBytes"),
        cpp_constant("lib/Transforms/Legalize/Refusals.cpp", "kMaxRank"),
        cpp_constant("lib/Transforms/Legalize/IsolateEntry.cpp", "kMaxOps"),
        cpp_constant("lib/Transforms/Legalize/IsolateEntry.cpp", "kMaxCallDepth"),
        cpp_constant("include/rvp/Transforms/Memory/ArenaPlanner.h", "kMaxArenaBytes"),
        cpp_constant("lib/Target/ISAString.cpp", "kMaxLength"),
        cpp_constant("include/rvp/Sim/Executable.h", "kMaxExecutableBytes"),
        cpp_constant("include/rvp/Support/TensorFile.h", "kMaxTensorFileBytes"),
        cpp_constant("include/rvp/Sim/Machine.h", "kMaxRAMBytes"),
        MAX_JSON_BYTES,
        MAX_SUITE_BYTES,
        MAX_RUNS,
    ]


def test_the_excerpts_of_each_stage_are_real() -> None:
    page = (ROOT / "docs/architecture.md").read_text()
    [model] = re.findall(r"(?s)<<'END'\n(.*?)\nEND", page)
    excerpts = dict(re.findall(r"(?s)### `(\w+)`.*?```mlir\n(.*?)```", page))

    def stop_after(stage: str) -> str:
        compiler = Path(os.environ["RVP_BIN"]) / "rvp-compile"
        command = [compiler, "-", f"--stop-after={stage}", "-o", "-"]
        return subprocess.check_output(command, input=model, text=True)

    assert list(excerpts) == [line.split()[0] for line in stop_after("help").splitlines()]
    for stage, excerpt in excerpts.items():
        lines = iter(stop_after(stage).splitlines())
        for wanted in filter(None, excerpt.splitlines()):
            pattern = ".*".join(map(re.escape, wanted.strip().split("...")))
            assert any(re.fullmatch(pattern, line.strip()) for line in lines), f"{stage}: {wanted}"
