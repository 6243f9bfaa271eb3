"""Runs clang-tidy on the sources of each CMake target as one translation unit.

Reading MLIR's headers takes far longer than checking a source file, and this way they are
read once for each target. So two files of a target must not define the same local name.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def check(folder: Path, target: str, entries: list[dict[str, str]]) -> bool:
    unit = folder / f"{target}.cpp"
    unit.write_text("".join(f'#include "{entry["file"]}"\n' for entry in entries))
    # Only what says how to parse: a precompiled header would slow the checks down.
    words = shlex.split(entries[0]["command"])
    flags = [
        word
        for before, word in pairwise(words)
        if word.startswith(("-D", "-I", "-isystem", "-std=", "-fno-exceptions"))
        or before == "-isystem"
    ]
    command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(unit), "--"]
    done = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
    print(f"{target}: {len(entries)} files\n{done.stdout}", end="", flush=True)
    if done.returncode:
        print(done.stderr, end="", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a finished build")
    parser.add_argument("targets", nargs="*", help="check only these")
    args = parser.parse_args()
    build = args.build.resolve()
    targets: defaultdict[str, list[dict[str, str]]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        target = re.search(r"CMakeFiles/([^/]+)\.dir/", entry["command"].rpartition(" -o ")[2])
        if target and source.suffix == ".cpp" and not source.is_relative_to(build):
            # Names are ambiguous in a unit that opens both llvm and mlir.
            opens_llvm = "\nusing namespace llvm;" in source.read_text()
            targets[target[1] + "-llvm" * opens_llvm].append(entry)
    folder = build / "tidy"
    folder.mkdir(exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        names = [n for n in targets if not args.targets or n.removesuffix("-llvm") in args.targets]
        results = list(pool.map(lambda name: check(folder, name, targets[name]), names))
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
