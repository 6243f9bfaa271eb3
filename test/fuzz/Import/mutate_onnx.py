#!/usr/bin/env python3
"""Writes ONNX models, sound and damaged, into a folder.

Flipping bytes mostly breaks the encoding, so these changes keep that and break the meaning.
"""

import random
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "property"))
from onnx_graphs import node_cases
from onnx_graphs.layers import random_graph

NUMBERS = (-(2**63), -(2**31), -3, -1, 0, 0, 1, 1, 2, 3, 4, 7, 64, 2**16, 2**31 - 1, 2**63 - 1)
REALS = (0.0, -1.0, 1e-44, 1e-30, 1e30, 0.5, np.inf, np.nan)
LARGEST_SEED = 1 << 13


def change_list(rng: random.Random, values: list[int]) -> list[int]:
    at = rng.randint(0, len(values))
    return [
        *values[:at],
        *rng.choices(NUMBERS, k=rng.choice([0, 1, 1])),
        *values[at + rng.choice([0, 1, 1]) :],
    ]


def change_constant(rng: random.Random, constant: onnx.TensorProto) -> None:
    values = np.array(numpy_helper.to_array(constant))
    if rng.random() < 0.4 or not values.size:
        shape = [size % 9 for size in change_list(rng, list(values.shape))]
        values = np.resize(values, shape)
    elif rng.random() < 0.2:
        values = values.astype(rng.choice(["?", "i1", "u1", "i2", "i4", "i8", "f2", "f4", "f8"]))
    else:
        number = np.array(rng.choice(REALS if values.dtype.kind == "f" else NUMBERS))
        values.flat[rng.randrange(values.size)] = number.astype(values.dtype)
    constant.CopyFrom(numpy_helper.from_array(values, constant.name))


def change(rng: random.Random, graph: onnx.GraphProto) -> None:
    node, kind = rng.choice(graph.node), rng.randrange(6)
    names = ["", *(name for each in graph.node for name in each.input)]
    if kind == 0 and node.attribute:
        attribute = rng.choice(node.attribute)
        attribute.i, attribute.f = rng.choice(NUMBERS), rng.choice(REALS)
        attribute.ints[:] = change_list(rng, list(attribute.ints))
    elif kind == 1 and graph.initializer:
        change_constant(rng, rng.choice(graph.initializer))
    elif kind == 2:
        at = rng.randint(0, len(node.input))
        node.input[at : at + 1] = rng.choices(names, k=rng.choice([0, 1, 1, 2]))
    elif kind == 3 and graph.input:
        array = rng.choice(graph.input).type.tensor_type
        sizes = change_list(rng, [axis.dim_value for axis in array.shape.dim])
        del array.shape.dim[:]
        for size in sizes:
            array.shape.dim.add().dim_value = size
    elif kind == 4 and graph.input:
        rng.choice(graph.input).type.tensor_type.elem_type = rng.randrange(24)
    else:
        del node.attribute[rng.randint(0, len(node.attribute)) :]


def with_mutants(sound: Iterator[onnx.ModelProto], mutants: int) -> Iterator[bytes]:
    rng = random.Random(0)
    for model in sound:
        if len(data := model.SerializeToString()) > LARGEST_SEED:
            continue
        yield data
        yield data[: rng.randrange(len(data))]
        for _ in range(mutants):
            mutant = onnx.load_from_string(data)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                for _ in range(rng.choice([1, 1, 2, 3])):
                    change(rng, mutant.graph)
            yield mutant.SerializeToString()


def graphs(count: int) -> Iterator[onnx.ModelProto]:
    for seed in range(count):
        graph, outputs = random_graph(seed)
        yield graph.finish(outputs)


def node_tests() -> Iterator[onnx.ModelProto]:
    for cases in node_cases.by_operator().values():
        yield from (node_cases.prepare(case)[0] for case in cases)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True)
    for index, data in enumerate(with_mutants(graphs(30), mutants=20)):
        (folder / f"{index}.onnx").write_bytes(data)
