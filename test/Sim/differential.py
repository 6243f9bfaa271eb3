#!/usr/bin/env python3
"""Runs random programs of the base ISA on rvp-sim and on QEMU, and compares the registers.

A program folds each result and the float flags into a checksum, prints that after every
few instructions, and prints all registers at the end.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "Inputs"
EXTENSIONS = "imafdc_zba_zbb_zbc_zbs_zifencei"
GROUPS = 250
GROUP_LENGTH = 24

# Mnemonics by operands: those of both register widths, then those of RV64 alone.
THREE_REGISTERS = (
    "add sub sll slt sltu xor srl sra or and mul mulh mulhsu mulhu div divu rem remu sh1add sh2add"
    " sh3add andn orn xnor min minu max maxu rol ror clmul clmulh clmulr bclr bset binv bext",
    "addw subw sllw srlw sraw mulw divw divuw remw remuw add.uw sh1add.uw sh2add.uw sh3add.uw"
    " rolw rorw",
)
TWO_REGISTERS = ("mv clz ctz cpop sext.b sext.h zext.h orc.b rev8", "clzw ctzw cpopw")
IMMEDIATES = ("addi slti sltiu xori ori andi", "addiw")
SHIFTS = ("slli srli srai rori bclri bseti binvi bexti", "slli.uw")
WORD_SHIFTS = ("slli", "slliw srliw sraiw roriw")
LOADS = ("lb lh lw lbu lhu flw fld", "ld lwu")
STORES = ("sb sh sw fsw fsd", "sd")
INTEGER_TYPES = ("w wu", "l lu")
ATOMICS = "amoadd amoswap amoxor amoor amoand amomin amomax amominu amomaxu"

PRINT = """
print:                      # gp in hexadecimal; changes no register but ra
  la tp, saved
  STORE t0, 0(tp); STORE t1, 8(tp); STORE t5, 16(tp); STORE t6, 24(tp)
  li t0, XLEN - 4
1:
  srl t1, gp, t0
  andi t1, t1, 15
  addi t1, t1, 'a'
  request t1, 0x01010000
  addi t0, t0, -4
  bgez t0, 1b
  li t1, '\\n'
  request t1, 0x01010000
  LOAD t0, 0(tp); LOAD t1, 8(tp); LOAD t5, 16(tp); LOAD t6, 24(tp)
  ret
  .balign 4096              # QEMU aborts on code in the page of tohost
  .data
  .balign 8
saved: .zero 32
  .zero 2048
scratch: .zero 2048
"""


class Generator:
    """Writes assembly. gp holds the checksum, tp is a temporary, sp and s0 point at memory."""

    def __init__(self, xlen: int, seed: int) -> None:
        self.xlen = xlen
        self.rng = random.Random(seed)

    def pick(self, names: str | tuple[str, str]) -> str:
        text = names if isinstance(names, str) else " ".join(names[: self.xlen // 32])
        return self.rng.choice(text.split())

    def register(self) -> str:
        """Often one that compressed instructions can name."""
        return f"x{self.rng.choice([0, *range(5, 8), *range(9, 32), *list(range(9, 16)) * 4])}"

    def float_register(self) -> str:
        return f"f{self.rng.choice([*range(32), *list(range(8, 16)) * 2])}"

    def integer(self, bits: int) -> int:
        rng = self.rng
        edge = rng.choice([0, 1 << (bits - 1), 1 << rng.randrange(bits)]) + rng.randint(-2, 2)
        return rng.choice([edge, -edge, rng.getrandbits(bits)]) % (1 << bits)

    def load_float(self, register: str, form: str) -> list[str]:
        """Favours the ends of the range, ties, and the limits of the integers."""
        rng = self.rng
        exponent_bits, fraction_bits = (8, 23) if form == "s" else (11, 52)
        top = (1 << exponent_bits) - 1
        near_one = top // 2 + rng.choice([-1, -1, 0, 0, 1, 23, 30, 31, 32, 62, 63, 64])
        exponent = rng.choice([0, 1, top - 1, top, rng.randint(0, top), near_one, near_one])
        fraction = rng.choice([0, self.integer(fraction_bits), self.integer(fraction_bits)])
        bits = (rng.getrandbits(1) << exponent_bits | exponent) << fraction_bits | fraction
        store = [f"li tp, {bits >> at & 0xFFFFFFFF}; sw tp, {at // 8}(sp)" for at in (0, 32)]
        return [*store, f"{'flw' if form == 's' else 'fld'} {register}, 0(sp)"]

    def fold(self, register: str) -> list[str]:
        if register.startswith("f"):
            halves = [f"lw tp, {at}(sp); rori gp, gp, 5; add gp, gp, tp" for at in (0, 4)]
            return [f"fsd {register}, 0(sp)", *halves]
        return [f"rori gp, gp, 5; add gp, gp, {register}"]

    def integer_step(self) -> list[str]:
        rng, d, b = self.rng, self.register(), self.register()
        a = rng.choice([d, self.register()])
        small = rng.choice([rng.randint(-32, 31), rng.randint(-2048, 2047)])
        instruction = rng.choice(
            [
                *[f"{self.pick(THREE_REGISTERS)} {d}, {a}, {b}"] * 6,
                f"{self.pick(TWO_REGISTERS)} {d}, {a}",
                f"{self.pick(IMMEDIATES)} {d}, {a}, {small}",
                f"{self.pick(SHIFTS)} {d}, {a}, {rng.randrange(self.xlen)}",
                f"{self.pick(WORD_SHIFTS)} {d}, {a}, {rng.randrange(32)}",
                f"{self.pick('lui auipc')} {d}, {self.integer(20)}",
                f"addi {d}, sp, {4 * rng.randrange(256)}",
                f"addi sp, sp, {small & ~15 | 16}; mv {d}, sp; mv sp, s0",
            ]
        )
        if instruction.startswith("ctzw"):
            # QEMU 7.2 counts on into the upper word when the lower is zero.
            instruction = f"zext.w tp, {a}; ctzw {d}, tp"
        loads = [f"li {r}, {self.integer(self.xlen)}" for r in (a, b) if rng.random() < 0.6]
        return [*loads, instruction, *self.fold(d)]

    def memory_step(self) -> list[str]:
        rng, d, name = self.rng, self.register(), self.pick(self.rng.choice([LOADS, STORES]))
        if rng.random() < 0.3:
            width, value = self.pick(("w", "d")), self.register()
            lines = [
                f"{self.pick(ATOMICS)}.{width}{rng.choice(['', '.aqrl'])} {d}, {value}, (s0)",
                f"lr.{width} tp, (s0); sc.{width} {d}, {value}, (s0)",
                f"sc.{width} {d}, {value}, (s0)",
            ]
            return [rng.choice(lines), *self.fold(d), "lw tp, 0(s0)", *self.fold("tp")]
        size = {"b": 1, "h": 2, "w": 4, "d": 8}[name.rstrip("u")[-1]]
        offset = size * rng.choice([rng.randrange(64), rng.randrange(-2048 // size, 2048 // size)])
        d = self.float_register() if name.startswith("f") else d
        # The check of the word around it uses an instruction that cannot be compressed.
        check = [f"lw tp, {offset & ~3}(s0)", *self.fold("tp")]
        return [f"{name} {d}, {offset}({self.pick('sp s0')})", *check, *self.fold(d)]

    def jump_step(self) -> list[str]:
        rng, a = self.rng, self.register()
        b = rng.choice(["x0", a, self.register()])
        gap = f".zero {2 * rng.randrange(rng.choice([8, 100, 1000]))}"
        branch = f"{self.pick('beq bne blt bge bltu bgeu')} {a}, {b}"
        return [
            rng.choice(
                [
                    f"{branch}, 1f; not gp, gp; j 1f; {gap}; 1:",
                    f"j 2f; 1: not gp, gp; j 3f; {gap}; 2: {branch}, 1b; 3:",
                    f"jal 2f; 1: j 3f; {gap}; 2: jal 1b; 3:",
                    f"la tp, 1f; jalr ra, {rng.randrange(2)}(tp); {gap}; 1:",
                    f"csrr{self.pick('w s c')} ra, mscratch, {a}",
                    f"csrr{self.pick('w s c')}i ra, mscratch, {rng.randrange(32)}",
                ]
            ),
            *self.fold("ra"),
        ]

    def float_step(self) -> list[str]:
        rng, x = self.rng, self.register()
        form, other = rng.sample("sd", 2)
        d, a, b, c = (self.float_register() for _ in range(4))
        mode, whole = self.pick("rne rne rne rtz rdn rup rmm dyn"), self.pick(INTEGER_TYPES)
        move = self.pick(("w", "d"))
        name = self.pick("fadd fsub fmul fdiv")
        fused = self.pick("fmadd fmsub fnmadd fnmsub")
        instruction, result = rng.choice(
            [
                *[(f"{name}.{form} {d}, {a}, {b}, {mode}", d)] * 5,
                *[(f"{fused}.{form} {d}, {a}, {b}, {c}, {mode}", d)] * 3,
                (f"fsqrt.{form} {d}, {a}, {mode}", d),
                (f"{self.pick('fsgnj fsgnjn fsgnjx fmin fmax')}.{form} {d}, {a}, {b}", d),
                (f"{self.pick('feq flt fle')}.{form} {x}, {a}, {b}", x),
                (f"fclass.{form} {x}, {a}", x),
                (f"fcvt.{whole}.{form} {x}, {a}, {mode}", x),
                (f"fcvt.{form}.{whole} {d}, {x}, {mode}", d),
                (f"fcvt.{other}.{form} {d}, {a}, {mode}", d),
                (f"fmv.x.{move} {x}, {a}", x),
                (f"fmv.{move}.x {d}, {x}", d),
            ]
        )
        # An operand left as it was may be of the other width, which reads as NaN.
        loads = [line for r in (a, b, c) if rng.random() < 0.9 for line in self.load_float(r, form)]
        # With the inexact flag set, the simulator may use the host's arithmetic.
        state = f"fsrmi {rng.randrange(5)}; fsflagsi {rng.randrange(2)}"
        return [*loads, state, instruction, *self.fold(result), "frcsr tp", *self.fold("tp")]

    def groups(self) -> list[list[str]]:
        """The code before each line that the program prints."""
        kinds = [self.integer_step, self.float_step] * 3 + [self.memory_step, self.jump_step]
        groups = [
            [line for _ in range(GROUP_LENGTH) for line in self.rng.choice(kinds)()]
            for _ in range(GROUPS)
        ]
        groups += [[f"mv gp, x{number}"] for number in range(5, 32)]
        return groups + [["li gp, 0", *self.fold(f"f{number}")] for number in range(32)]


def make_source(xlen: int, groups: list[list[str]]) -> str:
    lines = ['.include "htif.inc"', "li tp, 1 << 13; csrs mstatus, tp; la sp, scratch; mv s0, sp"]
    lines += [f"li x{n}, 0" for n in (1, 3, 5, 6, 7, *range(9, 32))]
    lines += [f"fld f{n}, 0(sp)" for n in range(32)]
    lines += [line for group in groups for line in (*group, "call print")]
    size = "w" if xlen == 32 else "d"
    routine = PRINT.replace("STORE", f"s{size}").replace("LOAD", f"l{size}")
    return "\n".join([*lines, "li a0, 0; exit a0", routine.replace("XLEN", str(xlen))])


def run(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.check_output(words, stdin=subprocess.DEVNULL, text=True, timeout=300)


def agrees(xlen: int, seed: int, folder: Path) -> bool:
    groups = Generator(xlen, seed).groups()
    source, elf, march = folder / "random.s", folder / "random.elf", f"rv{xlen}{EXTENSIONS}"
    source.write_text(make_source(xlen, groups))
    flags = f"--target=riscv{xlen} -march={march} -nostdlib -fuse-ld=lld"
    run("clang", *flags.split(), "-I", INPUTS, f"-Wl,-T,{INPUTS / 'ram.ld'}", source, "-o", elf)
    ours = run("rvp-sim", elf, f"--march={march}", "--profile=/dev/null")
    qemu = f"qemu-system-riscv{xlen} -M spike -nographic -bios none -kernel"
    theirs = run(*qemu.split(), elf)
    for group, got, wanted in zip(groups, ours.split(), theirs.split(), strict=True):
        if got != wanted:
            print(*group, f"RV{xlen}, seed {seed}: QEMU differs after the code above", sep="\n")
            return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1, help="programs for each register width")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cases = [(xlen, args.seed + i) for i in range(args.count) for xlen in (32, 64)]
        return 0 if all(agrees(xlen, seed, Path(folder)) for xlen, seed in cases) else 1


if __name__ == "__main__":
    sys.exit(main())
