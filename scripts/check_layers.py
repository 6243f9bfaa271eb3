"""Fails if any layer of any model in the folders is slower packed than scalar.

A model runs on the files input0_0.npy, input1_0.npy, ... beside it, or else on
random inputs. Models that do not compile to scalar code are counted and left out.
"""

import argparse
import sys
from pathlib import Path

import rvp
from rvp.compare import Comparison, compare
from rvp.tools import in_parallel


def check(model: Path, march: str) -> list[str] | None:
    """Returns the model's problems, or None if the compiler refuses it."""
    count = len(list(model.parent.glob("input*_0.npy")))
    inputs = [str(model.with_name(f"input{index}_0.npy")) for index in range(count)]
    flags = {path: [f"--march={march}", f"--simd={path}"] for path in ("scalar", "packed")}
    try:
        builds, _ = compare(model, flags, inputs)
    except rvp.Error as error:
        try:
            rvp.compile(model, flags=flags["scalar"])
        except rvp.Error:
            return None
        return [str(error)]
    return Comparison(str(model), builds).slower_layers(1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="searched for .tflite and .mlir")
    parser.add_argument("--march", default="rv32imc_p0p9", help="ISA strings, comma-separated")
    args = parser.parse_args()

    cases = [
        (model, march)
        for folder in args.folders
        for model in sorted([*folder.rglob("*.tflite"), *folder.rglob("*.mlir")])
        for march in args.march.split(",")
    ]
    outcomes = in_parallel(lambda case: check(*case), cases)
    for (model, march), problems in zip(cases, outcomes, strict=True):
        for problem in problems or []:
            print(f"{model} {march}: {problem}")
    passed, refused = outcomes.count([]), outcomes.count(None)
    failed = len(outcomes) - passed - refused
    print(f"{passed} passed, {failed} failed, {refused} refused by the compiler")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
