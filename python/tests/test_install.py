"""What holds where little is installed."""

import subprocess
from pathlib import Path

import pytest

from conftest import ROOT, Command


def test_only_verify_needs_an_interpreter(
    command: Command, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    absent = ["ai_edge_litert", "tflite_micro", "onnx", "onnxruntime"]
    Path("sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({absent}))")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    command("generate", "streaming", "-o", "model")
    assert "outputs of all builds agree" in command("compare", "model").stdout
    assert "[verify]" in command("verify", "model", "--count", 2, status=1).stderr


def test_a_system_without_apt_is_pointed_to_the_other_ways(tmp_path: Path) -> None:
    def install() -> str:
        script = [ROOT / "scripts" / "install-packages.sh", "build"]
        environment = {"PATH": str(tmp_path), "CONDA_PREFIX": str(tmp_path)}
        return subprocess.check_output(script, env=environment, stderr=subprocess.STDOUT, text=True)

    assert "docs/install.md" in install()
    (tmp_path / "lib" / "cmake" / "mlir").mkdir(parents=True)
    assert install() == ""
