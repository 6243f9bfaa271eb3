#!/usr/bin/env python3
"""Compares compiled random graphs with the reference interpreter, packed and scalar.

The seed decides the graph, its inputs and its target.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "python"))
os.environ.setdefault("RVP_BIN", str(ROOT / "build" / "bin"))

from random_graphs import LAYERS, Case, generate  # noqa: E402

import rvp  # noqa: E402
from rvp.reference import Reference  # noqa: E402
from rvp.tensors import Array  # noqa: E402
from rvp.verify import check_layers, layer_names  # noqa: E402

TARGETS = ("rv32imc_p0p9", "rv64imc_p0p9", "rv32imafc_p0p20", "rv64imafdc_p0p20")


def run_reference(case: Case, reference: Reference) -> list[Array]:
    runs = [
        reference.run([np.asarray(each[step]) for each in case.series])
        for step in range(len(case.series[0]))
    ]
    return [np.stack(outputs) for outputs in zip(*runs, strict=True)]


def describe_difference(got: Array, want: Array, approximate: bool) -> str | None:
    if got.dtype != want.dtype or got.size != want.size:
        return f"is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
    got = got.reshape(want.shape)
    if approximate:
        largest = np.abs(want[np.isfinite(want)]).max(initial=1)
        same = np.isclose(got, want, rtol=1e-4, atol=5e-6 * largest, equal_nan=True)
    else:
        same = (got == want) | ((got != got) & (want != want))
    if same.all():
        return None
    at = tuple(map(int, np.argwhere(~same)[0]))
    return f"has {np.sum(~same)} of {same.size} wrong, first at {at}: {got[at]}, not {want[at]}"


def check_case(case: Case, march: str) -> list[str]:
    """Returns what is wrong on each path."""
    reference = Reference(case.model, case.interpreter)
    expected = run_reference(case, reference)
    faults = []
    for simd in ("packed", "scalar"):
        try:
            program = rvp.compile(case.model, march=march, simd=simd, flags=["--verify-each"])
            run = program.run(*case.series, keep_regions=True)
        except rvp.Error as error:
            faults.append(f"{march} {simd}: {error}")
            continue
        for index, each in enumerate(zip(run.outputs, expected, case.approximate, strict=True)):
            if difference := describe_difference(*each):
                faults.append(f"{march} {simd}: output {index} {difference}")
                break
        results = [reference.results_named(name) for name in layer_names(program)]
        if difference := check_layers(program, run, results)[1]:
            faults.append(f"{march} {simd}: {difference}")
    return faults


def check_seed(
    seed: int, layer: str | None = None, targets: Sequence[str] = TARGETS, keep: Path | None = None
) -> str | None:
    """Returns a report if the graph of this seed fails."""
    case = generate(seed, layer)
    try:
        faults = check_case(case, targets[seed % len(targets)])
    except rvp.Error as error:
        faults = [str(error)]
    if not faults:
        return None
    if keep:
        folder = keep / str(seed)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "model.tflite").write_bytes(case.model)
        for index, series in enumerate(case.series):
            np.save(folder / f"input{index}.npy", series)
    flags = f"--seed={seed}" + (f" --layer={layer}" if layer else "")
    return "\n  ".join([f"{flags}: {case.series[0].dtype} {' '.join(case.operators)}", *faults])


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
    args = parser.parse_args()

    check = partial(check_seed, layer=args.layer, targets=args.march or TARGETS, keep=args.keep)
    failures = 0
    with ProcessPoolExecutor(args.jobs) as pool:
        seeds = range(args.seed, args.seed + args.count)
        for seed, future in [(seed, pool.submit(check, seed)) for seed in seeds]:
            try:
                report = future.result()
            except BrokenProcessPool:
                print(f"--seed={seed}, or one of the next few, made the reference abort")
                return 1
            if report:
                print(report, flush=True)
                failures += 1
    print(f"{args.count - failures} of {args.count} graphs match")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
