"""Creates a virtual environment in which `import rvp` reads this checkout.

Unlike `pip install -e`, this does not build the C++ tools a second time.
"""

import argparse
import subprocess
import sysconfig
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("groups", nargs="*", help="extras or dependency groups of pyproject.toml")
    args = parser.parse_args()

    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    groups = settings["project"]["optional-dependencies"] | settings["dependency-groups"]
    requirements = settings["project"]["dependencies"]
    for group in args.groups:
        requirements += groups[group]

    pip = args.folder / "bin" / "pip"
    if not pip.exists():
        venv.create(args.folder, with_pip=True, symlinks=True)
    subprocess.run([pip, "install", "--quiet", *requirements], check=True)
    packages = sysconfig.get_path("purelib", "venv", {"base": str(args.folder)})
    Path(packages, "rvp-checkout.pth").write_text(f"{ROOT / 'python'}\n")


if __name__ == "__main__":
    main()
