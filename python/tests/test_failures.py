"""A failure of the machine, or Ctrl-C, leaves nothing behind."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import rvp_tools
from conftest import Command
from profiles import profile, region


@pytest.fixture
def profiles(command: Command) -> list[str]:
    Path("a.json").write_text(json.dumps(profile(region("conv", 10))))
    Path("old.csv").write_text("older")
    return ["a.json", "a.json"]


def assert_untouched() -> None:
    assert sorted(os.listdir()) == ["a.json", "old.csv"]
    assert Path("old.csv").read_text() == "older"


def test_a_full_disk_loses_no_older_report(command: Command, profiles: list[str]) -> None:
    def room_for_the_csv_alone() -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    reports = ["--csv=old.csv", "--html=new.html"]
    done = command("compare", *profiles, *reports, status=1, preexec_fn=room_for_the_csv_alone)
    assert "new.html: cannot write" in done.stderr
    assert_untouched()


@pytest.mark.parametrize("output", ["absent/page.html", ".", "a.json", "old.csv"])
def test_an_unusable_output(output: str, command: Command, profiles: list[str]) -> None:
    done = command("compare", *profiles, "--csv=old.csv", f"--html={output}", status=1)
    assert f"{output}: cannot write" in done.stderr
    assert_untouched()


def test_a_closed_pipe(command: Command, profiles: list[str]) -> None:
    reader, writer = os.pipe()
    os.close(reader)
    assert command("compare", *profiles, status=1, stdout=writer).stderr == ""
    os.close(writer)


def test_a_bad_command_line(command: Command, profiles: list[str]) -> None:
    assert "such as 400MHz" in command("compare", *profiles, "--clock=400", status=1).stderr


def test_ctrl_c_ends_the_tools_and_cleans_up(tmp_path: Path) -> None:
    scratch, started, compiler = tmp_path / "scratch", tmp_path / "pids", tmp_path / "rvp-compile"
    scratch.mkdir()
    compiler.write_text(f"#!/bin/sh\necho $$ >> '{started}'\nexec sleep 600\n")
    compiler.chmod(0o755)
    process = subprocess.Popen(
        [sys.executable, "-m", "rvp", "compare", "model", f"--html={scratch / 'page'}"],
        env=os.environ | {"RVP_BIN": str(tmp_path), "TMPDIR": str(scratch)},
        # A test that runs in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not (started.exists() and started.read_text()):
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert list(scratch.iterdir()) == []
    assert not any(Path("/proc", pid).exists() for pid in started.read_text().split())


def test_a_missing_library_says_what_to_install(tmp_path: Path) -> None:
    tool = rvp_tools.find_tool("rvp-sim")
    assert rvp_tools.missing_library_message(tool) is None
    broken = tmp_path / "rvp-sim"
    broken.write_bytes(Path(tool).read_bytes().replace(b"libLLVM.so", b"libGone.so"))
    broken.chmod(0o755)
    message = rvp_tools.missing_library_message(str(broken))
    assert "libGone.so" in message
    assert "apt-get install libllvm22" in message


def test_ctrl_c_while_the_command_loads(command: Command) -> None:
    Path("numpy.py").write_text("raise KeyboardInterrupt")
    assert "interrupted" in command("compare", "model", status=130).stderr
