"""`rvp bench`, and suite files."""

import json
from pathlib import Path

import pytest

import rvp
from conftest import Command
from rvp.bench.suite import SHIPPED, load_suite

MATMUL = '[[models]]\ngenerator = "matmul"\n'


def test_one_failure_keeps_the_other_results(command: Command) -> None:
    Path("suite.toml").write_text(f'[[models]]\npath = "absent.tflite"\n{MATMUL}')
    done = command("bench", "suite.toml", "--json=out.json", "--save-baseline=base", status=1)
    runs = json.loads(Path("out.json").read_text())["runs"]
    assert ["absent.tflite" in run.get("error", "") for run in runs] == [True, True, False, False]
    assert runs[3]["instructions"] < runs[2]["instructions"]
    assert f"{runs[3]['instructions']:,}" in done.stdout
    assert "absent.tflite rv32imc_p0p9 scalar" in done.stderr
    assert not Path("base").exists()


def test_a_baseline_fails_past_its_threshold(command: Command) -> None:
    Path("suite.toml").write_text(f"flags = {{ default = [] }}\n{MATMUL}")
    command("bench", "suite.toml", "--save-baseline=base.json")
    assert "(+0.0%)" in command("bench", "suite.toml", "--baseline=base.json").stdout

    baseline = json.loads(Path("base.json").read_text())
    baseline["runs"][0]["instructions"] = round(baseline["runs"][0]["instructions"] / 1.02)
    Path("base.json").write_text(json.dumps(baseline))
    done = command("bench", "suite.toml", "--baseline=base.json", status=1)
    assert "(+2.0%)" in done.stdout
    assert "matmul rv32imc_p0p9 default: instructions rose" in done.stderr
    command("bench", "suite.toml", "--baseline=base.json", "--threshold=3%")

    Path("base.json").write_text('{"version": 1, "runs": []}')
    assert "none of" in command("bench", "suite.toml", "--baseline=base.json", status=1).stderr
    Path("base.json").write_text('{"version": 2}')
    assert "version 2" in command("bench", "suite.toml", "--baseline=base.json", status=1).stderr


def test_lists_of_parameters_are_swept(tmp_path: Path) -> None:
    text = (
        f'\ufeff{MATMUL}parameters = {{ size = [4, 8], type = ["i8", "i16"], layout = "strided" }}'
    )
    (tmp_path / "été").write_text(text, newline="\r\n")
    models = load_suite(str(tmp_path / "été")).models
    assert [model.name for model in models][1:3] == ["matmul 4 i16", "matmul 8 i8"]
    assert models[3].parameters == {"size": 8, "type": "i16", "layout": "strided"}


def test_shipped_suites_load(tmp_path: Path) -> None:
    (tmp_path / "kws").mkdir()
    (tmp_path / "kws" / "model.tflite").touch()
    sizes = {name: len(load_suite(name, tmp_path).models) for name in SHIPPED}
    assert sizes == {"decoder": 1, "mlperf-tiny": 1, "operators": 112, "regression": 11, "study": 4}
    with pytest.raises(rvp.Error, match="--folder"):
        load_suite("mlperf-tiny")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "key 'models' is missing"),
        ("models = [", "not TOML"),
        ("models = " + "[" * 5000, "nested too deeply"),
        ("models = []", "key 'models': is empty"),
        ("models = [1]", "models entry 1: must be a table"),
        (f"version = 2\n{MATMUL}", "suite format version 2"),
        (f"target = []\n{MATMUL}", "key 'target': no such key; did you mean 'targets'"),
        (f"targets = 'rv32i'\n{MATMUL}", "key 'targets': must be a list"),
        (f"flags = {{ a = ['x'] }}\n{MATMUL}", "flags: key 'a': 'x' is no option"),
        (f"{MATMUL}name = 'm'\npaht = ''", r"entry 1 \('m'\): key 'paht'"),
        (f"{MATMUL}path = 'x'", "entry 1: needs exactly one"),
        (MATMUL * 2, "entry 2: key 'name': two models"),
        (MATMUL.replace("matmul", "matmull"), "key 'generator': .* did you mean 'matmul'"),
        (f"{MATMUL}parameters.type = 'i4'", "key 'parameters': .*'type'.* i8, i16, not 'i4'"),
        (f"{MATMUL}parameters.size = 1.5", "'size'.* positive integer"),
        (f"{MATMUL}parameters.size = {[1] * 5001}", "limit of 10000 runs"),
    ],
    ids=range(16),
)
def test_mistakes_name_the_file_entry_and_key(text: str, message: str, tmp_path: Path) -> None:
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(rvp.Error, match=rf"bad\.toml: .*{message}"):
        load_suite(str(tmp_path / "bad.toml"))
