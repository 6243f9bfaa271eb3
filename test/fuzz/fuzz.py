#!/usr/bin/env python3
"""Runs the fuzzers of a build with -DRVP_BUILD_FUZZERS=ON, from generated seeds.

They run side by side. Each leaves its log and any finding in BUILD/fuzz/NAME. Once a finding
is fixed, keep it in test/fuzz/Inputs/NAME.
"""

import argparse
import io
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from Import import mutate, mutate_onnx

HERE = Path(__file__).resolve().parent
SIM_INPUTS = HERE.parent / "Sim" / "Inputs"


def isa_seeds() -> Iterator[bytes]:
    yield from (
        b"rv32imc_p0p9",
        b"RV64GC_p0p20_zbs  lp64d",
        b"rv32imafcpzpsfoperand_xtheade e907 ilp32f",
        b"rv32i2p1_m2p0_c2p0_p0p5_zicsr2p0_xandes5p0 d25f",
        b"rv32imafdc_zba_zbb_zbc_zbs_xxldspn1x n307",
    )


def tensor_seeds() -> Iterator[bytes]:
    for dtype in ("?", "i1", ">u2", "<f4", ">i8"):
        for shape in ((), (4,), (5, 4), (2, 3, 2), (2, 2, 3, 2), (3, 0)):
            for order, version in (("C", (1, 0)), ("F", (3, 0))):
                file = io.BytesIO()
                array = np.ones(shape, dtype).copy(order)
                np.lib.format.write_array(file, array, version)
                yield file.getvalue()


def assemble(xlen: int, source: str) -> bytes:
    command = f"clang-22 --target=riscv{xlen} -march=rv{xlen}gc -nostdlib -fuse-ld=lld -Wl,-n"
    paths = ["-I", str(SIM_INPUTS), f"-Wl,-T,{SIM_INPUTS / 'ram.ld'}"]
    return subprocess.run(
        [*command.split(), *paths, "-x", "assembler", "-", "-o", "-"],
        input=source.encode(),
        stdout=subprocess.PIPE,
        check=True,
    ).stdout


def elf_seeds() -> Iterator[bytes]:
    model = (SIM_INPUTS / "model.s").read_text()
    for symbol in ("EMBED", "NO_MARKERS"):
        yield assemble(32, f".set {symbol}, 1\n{model}")
    # Random words in the major opcodes of each generation of P, and of floating point.
    rng = random.Random(0)
    for xlen in (32, 64):
        for p, opcodes in (("p0p9_zpsfoperand", [0x77, 0x53]), ("p0p20", [0x1B, 0x3B, 0x43])):
            words = [rng.getrandbits(25) << 7 | rng.choice(opcodes) for _ in range(4)]
            code = "".join(f"  .4byte {word}\n" for word in words)
            source = model.replace("rv32im_p0p9", f"rv{xlen}gcb_{p}")
            yield assemble(xlen, source.replace("\nsum:\n", f"\nsum:\n{code}"))
        yield assemble(xlen, '.include "htif.inc"\n  csrr a0, mcycle\n  exit a0\n')


def import_seeds() -> Iterator[bytes]:
    return mutate.models(per_layer=8, mutants=10)


def onnx_seeds() -> Iterator[bytes]:
    yield from mutate_onnx.with_mutants(mutate_onnx.graphs(60), mutants=20)
    yield from mutate_onnx.with_mutants(mutate_onnx.node_tests(), mutants=20)


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "elf": elf_seeds,
    "import": import_seeds,
    "isa": isa_seeds,
    "onnx": onnx_seeds,
    "tensor": tensor_seeds,
}


def fuzz(build: Path, name: str, seconds: int) -> bool:
    folder = build / "fuzz" / name
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(SEEDS[name]()):
        (corpus / f"seed{index}").write_bytes(seed)
    command = [
        str(build / "bin" / f"rvp-fuzz-{name}"),
        f"-max_total_time={seconds}",
        f"-artifact_prefix={folder}/",
        "-timeout=60",
        "-print_final_stats=1",
        str(corpus),
    ]
    log = folder / "log"
    print(f"{name}: running for {seconds} s; see {log}", flush=True)
    with log.open("wb") as output:
        passed = subprocess.run(command, stderr=output, check=False).returncode == 0
    lines = log.read_text(errors="replace").splitlines()
    shown = [line for line in lines if line.startswith("Done")] if passed else lines[-60:]
    print(f"{name}:", "\n".join(shown), flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(SEEDS)}")
    parser.add_argument("--build", type=Path, required=True, help="the build folder")
    parser.add_argument("--seconds", type=int, default=900, help="for each fuzzer")
    args = parser.parse_args()
    if unknown := set(args.names) - set(SEEDS):
        parser.error(f"no fuzzer is called {', '.join(sorted(unknown))}")
    with ThreadPoolExecutor(len(SEEDS)) as pool:
        results = list(
            pool.map(lambda name: fuzz(args.build, name, args.seconds), args.names or SEEDS)
        )
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
