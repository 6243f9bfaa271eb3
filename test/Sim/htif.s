# RUN: %assemble32 %s -o %t.32 && %assemble64 %s -o %t.64
# RUN: sh -c 'rvp-sim "%t.32" --profile=/dev/null; echo status $?' | FileCheck %s
# RUN: sh -c 'rvp-sim "%t.64" --profile=/dev/null; echo status $?' | FileCheck %s
.include "htif.inc"

# Makes a system call by the low word of tohost alone, as Spike allows.
.macro syscall number, first, second, third
  la t0, block
  li t1, \number
  sw t1, 0(t0)
  sw zero, 4(t0)
  li t1, \first
  sw t1, 8(t0)
  la t1, \second
  sw t1, 16(t0)
  li t1, \third
  sw t1, 24(t0)
  sw t0, tohost, t1
  la t1, fromhost
1:
  lw a0, 0(t1)
  beqz a0, 1b
  sw zero, 0(t1)
  lw a0, 0(t0)
.endm

.macro expect value
  li t0, \value
  bne a0, t0, fail
.endm

# CHECK: >hello
  request zero, 0x01000000
  li a0, '>'
  request a0, 0x01010000
  syscall 64, 1, text, 6
  expect 6

# No file of the host can be opened, or written by its descriptor.
  syscall 56, -100, path, 10
  expect -13
  syscall 64, 3, text, 6
  expect -9
  syscall 64, 1, text, 0x7fffffff
  expect -14

# The counters follow the cycle model.
  csrr s0, minstret
  csrr s1, mcycle
  mul a0, a0, a0
  add a0, a0, a0
  csrr a0, mcycle
  csrr s2, minstret
  sub a0, a0, s1
  expect 4
  sub a0, s2, s0
  expect 5
  csrw minstret, zero
  csrr a0, instret
  expect 0

# ecall enters the handler, and mret leaves it.
  la t0, handler
  csrw mtvec, t0
  ecall
  expect 11

# Code that has run can be replaced after fence.i.
  call patched
  expect 1
  lw t0, replacement
  sw t0, patched, t1
  fence.i
  call patched
  expect 2

# The exit is served though the program runs on into zeros.
# CHECK-NEXT: status 42
  li a0, 42 << 1 | 1
  sw a0, tohost, t0
  .zero 4

fail:
  li a0, 1
  exit a0
handler:
  csrr t0, mepc
  addi t0, t0, 4
  csrw mepc, t0
  csrr a0, mcause
  mret
patched:
  li a0, 1
  ret
replacement:
  li a0, 2

  .data
  .balign 8
block: .zero 64
text: .ascii "hello\n"
path: .asciz "/dev/null"
