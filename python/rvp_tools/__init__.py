"""Finds the C++ tools, and starts them as the commands of an installed wheel.

It stands apart from `rvp` so that starting a tool does not wait for NumPy.
"""

import os
import signal
import sys

# Where the wheel puts the tools, below the prefix; see pyproject.toml.
_WHEEL_FOLDER = os.path.join("libexec", "rvp-mlir")
_RUNTIME_PACKAGES = "libllvm22 libmlir-22"


def find_tool(name: str) -> str | None:
    """Looks in $RVP_BIN alone if it is set, else in the wheel, else in the checkout's build."""
    if chosen := os.environ.get("RVP_BIN"):
        folders = [chosen]
    else:
        ancestors = [os.path.dirname(os.path.abspath(__file__))]
        while ancestors[-1] != (parent := os.path.dirname(ancestors[-1])):
            ancestors.append(parent)
        folders = [os.path.join(ancestor, _WHEEL_FOLDER) for ancestor in ancestors]
        folders += [os.path.join(checkout, "build", "bin") for checkout in ancestors[2:3]]
    paths = (os.path.abspath(os.path.join(folder, name)) for folder in folders)
    return next((path for path in paths if os.access(path, os.X_OK)), None)


def not_found_message(name: str) -> str:
    place = os.environ.get("RVP_BIN") or "this installation"
    return f"{name} is not in {place}; build it with `make`, or set RVP_BIN to its folder"


def missing_library_message(tool: str) -> str | None:
    """Says what to install if the dynamic loader cannot start `tool`."""
    reader, writer = os.pipe()
    child = os.posix_spawn(
        tool,
        [tool, "--version"],
        {**os.environ, "LD_TRACE_LOADED_OBJECTS": "1"},
        file_actions=[(os.POSIX_SPAWN_DUP2, writer, 1)],
    )
    os.close(writer)
    with open(reader, errors="replace") as listing:
        missing = [line.split()[0] for line in listing if "not found" in line]
    os.waitpid(child, 0)
    if not missing:
        return None
    return (
        f"cannot find {', '.join(dict.fromkeys(missing))}. rvp-mlir needs LLVM and MLIR 22; "
        f"on Debian 12, run: sudo apt-get install {_RUNTIME_PACKAGES}"
    )


def main() -> None:
    """Replaces this process with the tool of the name that it was started under."""
    name = os.path.basename(sys.argv[0])
    os.environ.pop("RVP_BIN", None)
    tool = find_tool(name)
    if tool is None:
        sys.exit(f"{name}: error: the wheel's tools are gone; install rvp-mlir again")
    if problem := missing_library_message(tool):
        sys.exit(f"{name}: error: {problem}")
    # Python ignores these, and the tool would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(tool, [tool, *sys.argv[1:]])
