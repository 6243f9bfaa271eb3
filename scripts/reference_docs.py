"""Prints the dialect's or the passes' reference page, from their ODS definitions."""

import argparse
import re
import subprocess
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent / "include"
NOTE = "`make docs` generates this page from the `.td` files under `include/rvp/`."


def generate(llvm: Path, source: Path, *flags: str) -> str:
    command = [f"{llvm}/bin/mlir-tblgen", f"-I{llvm}/include", f"-I{INCLUDE}", *flags, str(source)]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    text = re.sub(r"<!--.*-->\n|\[TOC\]\n| +(?=\n)", "", text)
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", choices=("dialect", "passes"))
    parser.add_argument("--llvm", type=Path, default=Path("/usr/lib/llvm-22"), help="its prefix")
    args = parser.parse_args()
    if args.page == "dialect":
        source = INCLUDE / "rvp/Dialect/RVP/RVPOps.td"
        title, body = generate(args.llvm, source, "-gen-dialect-doc", "-dialect=rvp").split("\n", 1)
        print(f"{title}\n\n{NOTE}\n{body}")
        return
    print(f"# Passes\n\n{NOTE}\nThe [architecture](architecture.md) gives their order.")
    for source in sorted(INCLUDE.rglob("Passes.td")):
        print(f"\n## {source.parent.relative_to(INCLUDE / 'rvp')}\n")
        print(generate(args.llvm, source, "-gen-pass-doc"))


if __name__ == "__main__":
    main()
