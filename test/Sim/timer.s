# The program exits with the number of the check that failed.
# RUN: %assemble32 %s -o %t && rvp-sim %t --max-instructions=1000000
# RUN: %assemble64 %s -o %t && rvp-sim %t --max-instructions=1000000
# RUN: %assemble32 %s -Wa,--defsym,SOON=3000 -o %t
# RUN: rvp-sim %t --chip=hpm5361 --max-instructions=1000000
# RUN: %assemble32 %s -Wa,--defsym,NO_HANDLER=1 -o %t && not rvp-sim %t 2>&1 | FileCheck %s
# CHECK: a timer interrupt with no handler in mtvec
.include "htif.inc"
# Cycles that end inside the straight run. From flash, its first line alone takes 403.
.ifndef SOON
  .set SOON, 100
.endif
.macro check number, branch:vararg
  li s0, \number
  \branch, 1f
  j done
1:
.endm
# Asks for an interrupt at the time s4, so many cycles from now.
.macro arm cycles
  lw s4, 0(s3)
  li t0, \cycles
  add s4, s4, t0
  sw s4, 0(s2)
  sw zero, 4(s2)
.endm

  li s2, 0x2004000
  li s3, 0x200bff8
  li s1, 0x80
.ifndef NO_HANDLER
  la t0, vectors + 1
  csrw mtvec, t0
.endif

# Nothing is pending at first. `wfi` sleeps until the time, though interrupts are off.
  csrr t0, mip
  check 1, beqz t0
  csrs mie, s1
  arm 1000000
  wfi
  rdtime t0
  check 2, bgeu t0, s4
  csrr t0, mip
  check 3, beq t0, s1
  check 4, beqz s5

# It is taken as soon as they are on, through the vector.
  csrsi mstatus, 8
enabled:
  la t0, enabled
  check 5, beq t0, s5
  csrr t0, mcause
  check 6, bltz t0
  andi t0, t0, 0xff
  li t1, 7
  check 7, beq t0, t1

# It comes inside a straight run of code, and no earlier than its time.
  li s5, 0
  arm SOON
straight:
  .rept 200
  addi t2, t2, 1
  .endr
after:
  la t0, straight
  check 8, bgtu s5, t0
  la t0, after
  check 9, bltu s5, t0
  check 10, bgeu s6, s4

# A jump to itself waits for it too. Here the handler returns past the jump.
  li s7, 4
  arm 1000000
  j .
  check 11, bgeu s6, s4

# The time can be set.
  sw s1, 4(s3)
  lw t0, 4(s3)
  check 12, beq t0, s1
  csrci mstatus, 8
  li s0, 0
done:
  exit s0

  .balign 64
vectors:
  .rept 7
  j done
  .endr
  rdtime s6
  csrr s5, mepc
  add t3, s5, s7
  csrw mepc, t3
  li t3, -1
  sw t3, 4(s2)
  sw t3, 0(s2)
  mret
