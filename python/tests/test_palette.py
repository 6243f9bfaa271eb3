"""Signal and image code gives NumPy's values, and runs on lanes."""

import os
import random
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import rvp
from lane_bodies import Bodies, Value, extreme_pairs, program

MARCHES = ["rv32imc_p0p9", "rv64imc_p0p9", "rv32imc_p0p20", "rv64imc_p0p20"]
PREDICATES = ["eq", "ne", *(sign + order for sign in "su" for order in ("lt", "le", "gt", "ge"))]


def clamp_by_selects(x: Value, low: int, high: int) -> Value:
    return x.like(low).where(x.test("slt", low), x.like(high).where(x.test("sgt", high), x))


def elementwise(bits: int) -> Bodies:
    top, most = (1 << bits) - 1, (1 << (bits - 1)) - 1
    least = -most - 1
    bodies = {
        "add_sat": lambda a, b: (a.s + b.s).clamp(least, most),
        "sub_sat": lambda a, b: (a.s - b.s).clamp(least, most),
        "add_sat_u": lambda a, b: (a.u + b.u).apply("minui", top),
        "sub_sat_u": lambda a, b: (a.u - b.u).apply("maxsi", 0),
        "brighten": lambda a, b: (a.u + 40).clamp(0, top),
        "darken": lambda a, b: (a.u - 40).clamp(0, top),
        "add_sat_by_selects": lambda a, b: clamp_by_selects(a.s + b.s, least, most),
        "negate_sat": lambda a, b: (a.s.like(0) - a.s).clamp(least, most),
        "average": lambda a, b: (a.s + b.s) >> 1,
        "average_u": lambda a, b: (a.u + b.u).apply("shrui", 1),
        "average_up": lambda a, b: (a.s + b.s + 1) >> 1,
        "average_up_u": lambda a, b: (a.u + 1 + b.u).apply("divui", 2),
        "average_divided": lambda a, b: (a.u + b.u).apply("divsi", 2),
        "average_by_bits": lambda a, b: a.apply("andi", b) + a.apply("xori", b).apply("shrui", 1),
        "half_difference": lambda a, b: (a.s - b.s) >> 1,
        "quarter_difference_u": lambda a, b: (a.u - b.u) >> 2,
        "abs": lambda a, b: abs(a),
        "abs_sat": lambda a, b: abs(a.s).apply("minsi", most),
        "abs_diff": lambda a, b: abs(a.s - b.s),
        "abs_diff_u": lambda a, b: abs(a.u - b.u),
        "abs_diff_by_select": lambda a, b: (a - b).where(a.test("ugt", b), b - a),
        "shift_left": lambda a, b: a << 3,
        "shift_left_sat": lambda a, b: (a.s << 2).clamp(least, most),
        "shift_right": lambda a, b: a.s >> 3,
        "shift_right_u": lambda a, b: a.apply("shrui", bits - 1),
        "rounding_shift": lambda a, b: (a.s + 4) >> 3,
        "rounding_shift_u": lambda a, b: (a.u + 4) >> 3,
        "times_seven": lambda a, b: a * 7 + b,
        "fixed": lambda a, b: ((a.s * b.s) >> (bits - 1)).clamp(least, most),
        "fixed_wrapping": lambda a, b: (a.s * b.s) >> (bits - 1),
        "gain": lambda a, b: (a.s * 23) >> 5,
        "threshold": lambda a, b: a.like(top).where(a.test("uge", 100), 0),
        "to_zero": lambda a, b: a.where(a.u.test("sgt", 100), 0),
        "two_levels": lambda a, b: a.like(3).where(a.test("sle", -1), 90),
        "in_range": lambda a, b: a.test("sgt", -2).apply("andi", a.test("slt", 100)).u,
        "choose": lambda a, b: (a + b).where(a.test("slt", 0), b),
    }
    for name in PREDICATES:
        bodies[name] = lambda a, b, name=name: a.test(name, b).s
    if bits == 8:
        bodies["blend"] = lambda a, b: (a.u * 77 + b.u * 179 + 128) >> 8
        bodies["sharpen"] = lambda a, b: (a.u * 3 - b.u * 2).clamp(0, 255)
        bodies["modulate"] = lambda a, b: (a.u * b.u) >> 8
    return bodies


def sums(bits: int) -> Bodies:
    bodies = {
        "dot": lambda a, b: a.s * b.s,
        "abs_sum": lambda a, b: abs(a.s).apply("minsi", (1 << (bits - 1)) - 1),
        "count": lambda a, b: a.test("sgt", b).u,
    }
    if bits == 8:
        bodies |= {
            "dot_u": lambda a, b: a.u * b.u,
            "dot_mixed": lambda a, b: a.u * b.s,
            "sad": lambda a, b: abs(a.s - b.s),
            "sad_u": lambda a, b: abs(a.u - b.u),
            "sad_by_extremes": lambda a, b: (a.apply("maxui", b) - a.apply("minui", b)).u,
            "sad_by_select": lambda a, b: (a.u - b.u).where(a.test("ugt", b), b.u - a.u),
            "squared_error": lambda a, b: (difference := a.u - b.u) * difference,
        }
    return bodies


def run(
    bodies: Bodies, bits: int, is_sum: bool = False, **options: Any
) -> tuple[dict[str, int], dict[str, Any]]:
    """Checks the values, and returns the counts and the statistics of each body."""
    pairs = extreme_pairs(bits)
    model, expected = program(bodies, bits, pairs, is_sum)
    compiled = rvp.compile(model, **options)
    result = compiled.run(*pairs.astype(f"int{bits}"))
    for name, got, want in zip(bodies, result.outputs, expected, strict=True):
        np.testing.assert_array_equal(got, want, err_msg=name)
    counts = {region["name"]: region["instructions"] for region in result.profile["regions"]}
    return counts, {region["name"]: region for region in compiled.stats["regions"]}


@pytest.mark.parametrize("march", MARCHES)
@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("kind", [elementwise, sums])
def test_packed_is_exact_and_faster(kind: Callable[[int], Bodies], bits: int, march: str) -> None:
    bodies = kind(bits)
    packed, stats = run(bodies, bits, kind is sums, march=march)
    scalar, _ = run(bodies, bits, kind is sums, march=march, simd="scalar")
    assert {name: stats[name].get("reason") for name in bodies if not stats[name]["packed"]} == {}
    assert [name for name in bodies if packed[name] >= scalar[name]] == []


@pytest.mark.parametrize("march", MARCHES)
def test_rounding_q15_is_packed_where_it_has_an_instruction(march: str) -> None:
    bodies = {"q15": lambda a, b: ((a.s * b.s + (1 << 14)) >> 15).clamp(-32768, 32767)}
    counts, _ = run(bodies, 16, march=march)
    assert (counts["q15"] < 3 * 1024) == march.endswith("p0p20")


def random_body(seed: int, bits: int) -> Callable[[Value, Value], Value]:
    def body(a: Value, b: Value) -> Value:
        rng = random.Random(seed)
        half = 1 << (bits - 1)
        width = rng.choice([bits, 2 * bits, 32])
        values = [x.to(width, rng.random() < 0.5) for x in (a, b)]
        numbers = [0, 1, -1, 2, 3, 4, 8, 100, -100, half - 1, half, -half, 2 * half - 1, half // 2]
        for _ in range(rng.randint(1, 5)):
            x = rng.choice([values[-1], rng.choice(values)])
            y = rng.choice([rng.choice(values), rng.choice(numbers)])
            shift = rng.choice([1, 1, 2, bits - 1, min(bits, width - 1)])
            steps = [
                (x.apply, rng.choice(["addi", "addi", "subi", "muli", "andi", "xori"]), y),
                (x.apply, rng.choice(["addi", "subi", "muli"]), rng.choice(values)),
                (x.apply, rng.choice(["minsi", "maxsi", "minui", "maxui"]), y),
                (x.apply, rng.choice(["shli", "shrsi", "shrsi", "shrui"]), shift),
                (x.apply, rng.choice(["divsi", "divui"]), rng.choice([2, 4])),
                (x.clamp, *rng.choice([(-half, half - 1), (0, 2 * half - 1), (-5, 100)])),
                (x.where, rng.choice(values).test(rng.choice(PREDICATES), y), y),
                (x.where, x.test(rng.choice(PREDICATES), y), y),
                (x.to(bits).to, width, rng.random() < 0.5),
                (abs, x),
            ]
            step, *operands = rng.choice(steps)
            values.append(step(*operands))
        return values[-1]

    return body


@pytest.mark.parametrize("batch", range(int(os.environ.get("RVP_BODIES", "4"))))
def test_random_bodies(batch: int) -> None:
    bits, is_sum = [8, 16][batch % 2], batch % 8 in (3, 6)
    bodies = {f"seed{seed}": random_body(seed, bits) for seed in range(40 * batch, 40 * batch + 40)}
    run(bodies, bits, is_sum, march=MARCHES[batch // 2 % 4 - batch // 8 % 4])
