#!/usr/bin/env python3
"""Measures the speed of rvp-sim, with profiling on, beside QEMU's on the scalar ELF."""

import argparse
import json
import random
import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np


def run(*command: object) -> bytes:
    return subprocess.check_output([str(word) for word in command], stdin=subprocess.DEVNULL)


def cpu_seconds(command: list[object], repeats: int) -> float:
    """The least processor time of a whole process, which other work disturbs the least."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(repeats):
        before = used()
        run(*command)
        times.append(used() - before)
    return min(times)


def embed_random_inputs(description: bytes, folder: Path) -> list[str]:
    flags = []
    for index, tensor in enumerate(json.loads(description)["inputs"]):
        size = np.dtype(tensor["type"].replace("bfloat", "uint")).itemsize
        path = folder / f"input{index}"
        path.write_bytes(random.Random(index).randbytes(size * int(np.prod(tensor["shape"]))))
        flags.append(f"--embed-input={path}")
    return flags


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the tools' folder")
    parser.add_argument("--march", default="rv32imc_p0p9")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        elf, profile = Path(name) / "model.elf", Path(name) / "profile.json"
        build = [args.bin / "rvp-compile", args.model, "-o", elf, f"--march={args.march}"]
        ours = [args.bin / "rvp-sim", elf, f"--profile={profile}"]
        qemu = f"qemu-system-riscv{args.march[2:4]} -M spike -nographic -bios none -kernel"
        run(*build)
        inputs = embed_random_inputs(run(*ours[:2], "--describe"), Path(name))

        print(f"{'code':8}{'simulator':10}{'instructions':>16}{'seconds':>9}{'million/s':>11}")
        for simd in ("packed", "scalar"):
            run(*build, f"--simd={simd}", *inputs)
            times = {"rvp-sim": cpu_seconds(ours, args.repeats)}
            if simd == "scalar":
                times["QEMU"] = cpu_seconds([*qemu.split(), elf], args.repeats)
            count = json.loads(profile.read_text())["total"]["instructions"]
            for simulator, seconds in times.items():
                rate = count / seconds / 1e6
                print(f"{simd:8}{simulator:10}{count:16,}{seconds:9.2f}{rate:11.0f}")


if __name__ == "__main__":
    main()
