"""The benchmark models on every target and both paths: exact, and as fast as recorded."""

from pathlib import Path

import pytest

import rvp
from rvp import verify
from rvp.bench.results import load_baseline, regressions
from rvp.bench.runner import Run, figures
from rvp.bench.suite import load_suite
from rvp.compare import Build, Comparison
from rvp.models import generate
from rvp.reference.expectation import Judge
from rvp.reference.interpreters import Interpreters
from rvp.reference.model import read_model

SUITE = load_suite("regression")
BASELINE = Path(__file__).with_name("baseline.json")


class Case:
    def __init__(self, name: str, target: str) -> None:
        self.name, self.target, self.model = name, target, generate(name)
        self.programs = {
            label: rvp.compile(self.model, march=target, flags=flags)
            for label, flags in SUITE.flag_sets.items()
        }
        self.builds = [
            Build(label, program.run(*program.random_inputs()).profile, program.stats)
            for label, program in self.programs.items()
        ]


@pytest.fixture(
    scope="module",
    params=[
        pytest.param((model.name, target), id=label, marks=pytest.mark.xdist_group(label))
        for model in SUITE.models
        for target in SUITE.targets
        for label in [f"{model.name}-{target}"]
    ],
)
def case(request: pytest.FixtureRequest) -> Case:
    return Case(*request.param)


def test_matches_tflite_micro(case: Case) -> None:
    model = read_model(case.model)
    with Interpreters() as interpreters:
        for program in case.programs.values():
            for sample in verify.random_samples(program, 2, seed=1):
                verdict = verify.check_sample(program, model, Judge(interpreters), sample)
                assert verdict.mismatch is None
                compared = list(verdict.compared.values()).count("tflite-micro")
                assert compared >= min(5, len(model.entry.layers))


def test_no_layer_is_slower_packed(case: Case) -> None:
    assert Comparison(case.name, case.builds).slower_layers(1) == []


def test_within_one_percent_of_the_baseline(case: Case) -> None:
    baseline = load_baseline(BASELINE)
    runs = [
        Run(case.name, case.target, build.label, figures(build.profile, build.stats))
        for build in case.builds
    ]
    assert all(run.key in baseline for run in runs), "run `make baseline`"
    assert regressions(runs, baseline, 1) == [], "if it is worth it, run `make baseline`"
