#!/usr/bin/env python3
"""Checks compiled random graphs as `rvp verify` does, packed and scalar, and that
packed code is never the slower.

The seed decides the graph, its inputs and its target.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "python"))
os.environ.setdefault("RVP_BIN", str(ROOT / "build" / "bin"))

from random_graphs import LAYERS, Case, generate  # noqa: E402

import rvp  # noqa: E402
from rvp.reference.expectation import Judge  # noqa: E402
from rvp.reference.interpreters import Interpreters  # noqa: E402
from rvp.reference.model import read_model  # noqa: E402
from rvp.verify import Sample, check_sample  # noqa: E402

TARGETS = ("rv32imc_p0p9", "rv64imc_p0p9", "rv32imafc_p0p20", "rv64imafdc_p0p20")


@cache
def interpreters() -> Interpreters:
    """One for each process. It ends when its input closes."""
    return Interpreters()


def check_case(case: Case, march: str, flags: Sequence[str] = ()) -> list[str]:
    """Returns what is wrong on each path."""
    model = read_model(case.model)
    faults = []
    work = {}
    for simd in ("packed", "scalar"):
        try:
            program = rvp.compile(
                case.model, march=march, simd=simd, flags=["--verify-each", *flags]
            )
            judge = Judge(interpreters(), exact_floats=True)
            fault = check_sample(program, model, judge, Sample("the series", case.series)).mismatch
            if not flags:
                result = program.run(*(series[0] for series in case.series))
                work[simd] = result.profile["total"]["instructions"]
        except rvp.Error as error:
            fault = str(error)
        if fault:
            faults.append(f"{march} {simd}: {fault}")
    if len(work) == 2 and work["packed"] > work["scalar"]:
        faults.append(f"{march}: packed code is slower than scalar: {work}")
    return faults


def check_seed(
    seed: int,
    layer: str | None = None,
    targets: Sequence[str] = TARGETS,
    keep: Path | None = None,
    flags: Sequence[str] = (),
) -> str | None:
    """Returns a report if the graph of this seed fails."""
    case = generate(seed, layer)
    faults = check_case(case, targets[seed % len(targets)], flags)
    if not faults:
        return None
    if keep:
        folder = keep / str(seed)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "model.tflite").write_bytes(case.model)
        for index, series in enumerate(case.series):
            np.save(folder / f"input{index}.npy", series)
    again = f"--seed={seed}" + (f" --layer={layer}" if layer else "")
    return "\n  ".join([f"{again}: {case.series[0].dtype} {' '.join(case.operators)}", *faults])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1, help="how many graphs")
    parser.add_argument(
        "--layer", choices=LAYERS, metavar="KIND", help=f"start with one of: {', '.join(LAYERS)}"
    )
    parser.add_argument("--march", action="append", help="a target, in place of the four")
    parser.add_argument("--jobs", type=int, help="default: one for each core")
    parser.add_argument("--keep", type=Path, help="a folder for the models and inputs that fail")
    parser.add_argument("--flag", action="append", default=[], help="one more for the compiler")
    args = parser.parse_args()

    check = partial(
        check_seed, layer=args.layer, targets=args.march or TARGETS, keep=args.keep, flags=args.flag
    )
    failures = 0
    with ProcessPoolExecutor(args.jobs) as pool:
        seeds = range(args.seed, args.seed + args.count)
        for report in pool.map(check, seeds):
            if report:
                print(report, flush=True)
                failures += 1
    print(f"{args.count - failures} of {args.count} graphs match")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
