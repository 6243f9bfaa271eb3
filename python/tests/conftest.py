"""Small models, and a way to run the `rvp` command."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from rvp.models.network import Network

ROOT = Path(__file__).resolve().parents[2]
os.environ["PYTHONPATH"] = str(ROOT / "python")
os.environ["RVP_BIN"] = os.path.abspath(os.environ.get("RVP_BIN", ROOT / "build" / "bin"))

Command = Callable[..., subprocess.CompletedProcess[str]]


@pytest.fixture
def command(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Command:
    """Runs `rvp` in the test's own folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*words: object, status: int = 0, **options: Any) -> subprocess.CompletedProcess[str]:
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        done = subprocess.run([sys.executable, "-m", "rvp", *map(str, words)], **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def small_model(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Takes 1x8x8x4 through conv_2d, conv_2d_1, fully_connected and softmax to 1x5."""
    net = Network(seed=1)
    x = net.conv(net.conv(net.input(1, 8, 8, 4), 8, 3), 12)
    path = tmp_path_factory.mktemp("modèles à part") / "small model"
    path.write_bytes(net.finish(net.softmax(net.dense(net.flatten(x), 5))))
    return path
