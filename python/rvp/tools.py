"""Runs the C++ tools."""

import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import rvp_tools
from rvp.errors import Error
from rvp.files import blaming

T = TypeVar("T")
R = TypeVar("R")

_LOADER_FAILED = 127
_POLL_SECONDS = 0.1
# In a worker of `in_parallel`, `cancelled` is the event that tells it to stop.
_worker = threading.local()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with blaming("the temporary folder", "write"):
        folder = tempfile.TemporaryDirectory(prefix="rvp-")
    with folder:
        yield Path(folder.name)


def run_tool(name: str, *arguments: str, stdin: Path | None = None) -> str:
    """Returns the tool's standard output, or raises `Error` with its message."""
    tool = rvp_tools.find_tool(name)
    if tool is None:
        raise Error(rvp_tools.not_found_message(name))
    with blaming(tool, "run"), open(stdin or os.devnull, "rb") as source:
        process = subprocess.Popen(
            [tool, *arguments],
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
    with process:
        try:
            output, errors = _wait(process)
        finally:
            process.kill()
    if process.returncode == 0:
        return output
    if process.returncode < 0:
        raise Error(f"{name} ended with: {signal.strsignal(-process.returncode)}\n{errors}".strip())
    if process.returncode == _LOADER_FAILED:
        errors = rvp_tools.missing_library_message(tool) or errors
    raise Error(errors.strip() or f"{name} exited with status {process.returncode}")


def _wait(process: "subprocess.Popen[str]") -> tuple[str, str]:
    cancelled = getattr(_worker, "cancelled", None)
    while cancelled is None or not cancelled.is_set():
        try:
            return process.communicate(timeout=_POLL_SECONDS)
        except subprocess.TimeoutExpired:
            continue
    raise Error("cancelled")


def in_parallel(function: Callable[[T], R], items: Iterable[T], jobs: int | None = None) -> list[R]:
    """Maps in threads. An exception, Ctrl-C too, ends the tools that are still running."""
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(
        jobs or len(os.sched_getaffinity(0)),
        initializer=lambda: setattr(_worker, "cancelled", cancelled),
    )
    try:
        return list(pool.map(function, items))
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
