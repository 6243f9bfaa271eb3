"""Measures the time and memory that rvp-compile takes as models grow.

Without arguments: a keyword spotter, MobileNetV2, and MobileNetV2 with ten
times the layers and with ten times the weights; then an LSTM and a
concatenation, each short and long.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import rvp_tools
from rvp.report import terminal, text
from rvp.tools import scratch_folder

MODELS = {
    "keyword spotter": ["keyword_spotter"],
    "MobileNetV2": ["mobilenet_v2"],
    "10x the layers": ["mobilenet_v2", "--set=depth=10"],
    "10x the weights": ["mobilenet_v2", f"--set=width={math.sqrt(10):.2f}"],
    "LSTM, 10 steps": ["lstm", "--set=steps=10"],
    "LSTM, 10,000 steps": ["lstm", "--set=steps=10000"],
    "concatenation of 1,000": ["concatenation", "--set=inputs=1000"],
    "concatenation of 10,000": ["concatenation", "--set=inputs=10000"],
}


def generated(scratch: Path) -> Iterator[tuple[str, Path]]:
    # In another process, since a child's peak memory starts from its parent's.
    for name, arguments in MODELS.items():
        path = scratch / "model.tflite"
        subprocess.run(
            [sys.executable, "-m", "rvp", "generate", *arguments, "-o", path], check=True
        )
        yield name, path


def measure(compiler: str, model: Path, march: str, scratch: Path) -> list[str]:
    stats = scratch / "stats.json"
    command = [compiler, str(model), f"--march={march}", f"--stats={stats}", "-o", f"{scratch}/elf"]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(compiler, command, os.environ), 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{model} did not compile")
    return [
        text.decimal(model.stat().st_size / 1e6),
        text.count(len(json.loads(stats.read_bytes())["regions"])),
        text.decimal(seconds, 1),
        text.decimal(usage.ru_utime + usage.ru_stime, 1),
        text.count(usage.ru_maxrss // 1024),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="measure these instead")
    parser.add_argument("--march", default="rv32imc_p0p9")
    args = parser.parse_args()
    compiler = rvp_tools.find_tool("rvp-compile")
    if compiler is None:
        sys.exit(rvp_tools.not_found_message("rvp-compile"))

    table = terminal.new_table(["model"], ["file MB", "regions", "wall s", "CPU s", "peak MiB"])
    with scratch_folder() as scratch:
        for name, path in [(str(path), path) for path in args.models] or generated(scratch):
            table.add_row(name, *measure(compiler, path, args.march, scratch))
    terminal.print_table(table)


if __name__ == "__main__":
    main()
