#!/usr/bin/env python3
"""Writes models that pass the flatbuffer verifier but have a few wrong fields.

A fuzzer that changes bytes seldom gets that far, so these are its seeds too.
"""

import argparse
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from flatbuffers import flexbuffers

TESTS = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(TESTS / each) for each in ("../python", "property", "Import/Inputs")]

import applications  # noqa: E402
import compressed  # noqa: E402
import control_flow  # noqa: E402
from models import pack, unpack  # noqa: E402
from random_graphs import LAYERS, generate  # noqa: E402

INTEGERS = (-(2**31), -5, -2, -1, 0, 0, 1, 1, 2, 3, 4, 7, 64, 70000, 2**31 - 1)
BYTES = (0, 1, 2, 3, 7, 16, 127, 128, 255)
SCALES = (0.0, -1.0, 1e-44, 1e-20, 1e-8, 1e-3, 300.0, 1e9, 3e38, np.inf, np.nan)


def change_list(rng: random.Random, values: Any, choices: Any) -> list[Any]:
    """Replaces, drops or adds one element."""
    values = [] if values is None else list(values)
    at = rng.randint(0, max(len(values) - 1, 0))
    values[at : at + rng.choice([0, 1, 1, 1])] = [rng.choice(choices)] * rng.choice([0, 1, 1, 1])
    return values


def change_sparsity(rng: random.Random, sparsity: Any) -> None:
    level = rng.choice(sparsity.dimMetadata)
    match rng.randrange(6):
        case 0:
            sparsity.traversalOrder = change_list(rng, sparsity.traversalOrder, INTEGERS)
        case 1:
            sparsity.blockMap = change_list(rng, sparsity.blockMap, INTEGERS)
        case 2:
            level.format = rng.randrange(3)
        case 3 | 4 if level.arrayIndices:
            numbers = rng.choice([level.arraySegments, level.arrayIndices])
            numbers.values = change_list(rng, numbers.values, BYTES)
        case _:
            level.denseSize = rng.choice(INTEGERS)


def change_field(rng: random.Random, model: Any) -> None:
    graph = rng.choice(model.subgraphs)
    operator, tensor = rng.choice(graph.operators), rng.choice(graph.tensors)
    buffer, options = model.buffers[tensor.buffer], operator.builtinOptions
    indices = range(len(graph.tensors))
    match rng.randrange(10):
        case _ if tensor.sparsity and rng.random() < 0.7:
            change_sparsity(rng, tensor.sparsity)
        case _ if operator.customOptions is not None and rng.random() < 0.5:
            custom = flexbuffers.Loads(bytes(operator.customOptions))
            custom[rng.choice(list(custom) or ["T"])] = rng.choice([*INTEGERS, *SCALES, "text"])
            operator.customOptions = np.frombuffer(flexbuffers.Dumps(custom), np.uint8)
        case 0:
            tensor.shape = change_list(rng, tensor.shape, INTEGERS)
        case 1:
            tensor.type, tensor.isVariable = rng.randrange(20), rng.random() < 0.1
        case 2 if tensor.quantization:
            tensor.quantization.scale = change_list(rng, tensor.quantization.scale, SCALES)
        case 3 if tensor.quantization:
            own = tensor.quantization
            own.zeroPoint = change_list(rng, own.zeroPoint, INTEGERS)
        case 4:
            operator.inputs = change_list(rng, operator.inputs, [-1, *indices])
        case 5:
            operator.outputs = change_list(rng, operator.outputs, indices)
        case 6:
            code = model.operatorCodes[operator.opcodeIndex]
            code.builtinCode, code.deprecatedBuiltinCode = rng.randrange(160), 0
            operator.builtinOptions, operator.builtinOptionsType = None, 0
        case 7 if options and vars(options):
            name, value = rng.choice(list(vars(options).items()))
            if isinstance(value, float):
                setattr(options, name, rng.choice(SCALES))
            elif isinstance(value, bool):
                setattr(options, name, not value)
            elif isinstance(value, int):
                is_byte = name.endswith(("padding", "Function", "Type", "Format", "mode"))
                setattr(options, name, rng.randrange(8) if is_byte else rng.choice(INTEGERS))
        case 8 if buffer.data is not None and len(buffer.data):
            # The header of a compressed tensor is its first bytes.
            data = buffer.data[: rng.choice([None, None, rng.randint(1, len(buffer.data))])].copy()
            data[rng.randrange(min(len(data), rng.choice([7, 64])))] = rng.choice(BYTES)
            buffer.data = data
        case _ if buffer.data is not None and len(buffer.data) % 4 == 0:
            words = np.frombuffer(bytes(buffer.data), np.int32).copy()
            words[rng.randrange(len(words))] = rng.choice(INTEGERS)
            buffer.data = words.view(np.uint8)


def sound_models(per_layer: int) -> Iterator[bytes]:
    builders = (*control_flow.MODELS, *compressed.MODELS, *applications.MODELS)
    yield from (build() for build in builders for _ in range(per_layer))
    for layer in LAYERS:
        models = [generate(seed, layer).model for seed in range(3 * per_layer)]
        yield from sorted(models, key=len)[:per_layer]


def models(per_layer: int, mutants: int) -> Iterator[bytes]:
    """Small models of each kind of layer, each followed by its mutants."""
    rng = random.Random(0)
    for model in sound_models(per_layer):
        yield model
        for _ in range(mutants):
            tables = unpack(model)
            for _ in range(rng.randint(1, 3)):
                change_field(rng, tables)
            yield pack(tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--per-layer", type=int, default=2, help="models of each kind of layer")
    parser.add_argument("--mutants", type=int, default=10, help="for each model")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for index, model in enumerate(models(args.per_layer, args.mutants)):
        (args.folder / f"model{index}").write_bytes(model)


if __name__ == "__main__":
    main()
