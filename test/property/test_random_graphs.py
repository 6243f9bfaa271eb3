"""A quick slice of check_graphs.py: every kind of layer, on every target."""

import re

import numpy as np
import pytest
from ai_edge_litert.schema_py_generated import TensorType
from check_graphs import ROOT, TARGETS, check_seed
from random_graphs import LAYERS, generate

import rvp
from rvp.models.writer import ModelWriter


@pytest.mark.parametrize(("position", "layer"), list(enumerate(LAYERS)))
def test_graphs_match_the_reference(position: int, layer: str) -> None:
    first = position * len(TARGETS)
    for seed in range(first, first + len(TARGETS)):
        assert check_seed(seed, layer) is None
    assert check_seed(first + position % 4, layer, flags=["--optimize=ram"]) is None


def test_no_part_of_a_transposed_convolution_is_dumped_as_the_whole() -> None:
    assert check_seed(994) is None


@pytest.mark.parametrize("seed", [83, 190, 200])
def test_a_prelu_that_is_too_small_for_tables_is_no_slower_packed(seed: int) -> None:
    assert check_seed(seed) is None


def overlap_add() -> bytes:
    """Random graphs hold no Signal operators."""
    m = ModelWriter()
    x, y = m.tensor("frames", (1, 64), np.int16), m.tensor("samples", (16,), np.int16)
    m.custom_operator("SignalOverlapAdd", [x], [y], T=TensorType.INT16, frame_step=16)
    return m.finish([x], [y])


def packed_operators(model: bytes) -> set[str]:
    return {region["op"] for region in rvp.compile(model).stats["regions"] if region["packed"]}


def test_what_the_manual_calls_packed_can_be() -> None:
    manual = (ROOT / "docs" / "operators.md").read_text()
    unseen = set(re.findall(r"^\| `(\w+)` \|[^|]*\| packed \|", manual, re.MULTILINE))
    assert "CONV_2D" in unseen
    unseen -= packed_operators(overlap_add())
    for seed in range(100):
        for layer in LAYERS:
            case = generate(seed, layer, most_layers=1)
            own = set(case.operators) - {"RESHAPE"}
            if len(own) == 1 and own <= unseen and case.series[0].dtype == np.int8:
                unseen -= packed_operators(case.model)
        if not unseen:
            break
    assert not unseen


def test_a_seed_gives_one_graph() -> None:
    assert generate(7).model == generate(7).model != generate(8).model
