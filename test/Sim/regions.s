# RUN: %assemble64 %s -o %t
# RUN: rvp-sim %t | FileCheck %s --check-prefix=FUNCTIONS
# RUN: rvp-sim %t --region=all:0x80000000:done --region=a::b:work:loop+4 | FileCheck %s
.include "htif.inc"
  li s0, 3
loop:
  jal work
  addi s0, s0, -1
  bnez s0, loop
done:
  exit s0

# A loop back to the first instruction is no call, and a label inside is no function.
  .type work, @function
work:
  xori a0, a0, 1
inside:
  bnez a0, work
  ret
  .size work, . - work

# FUNCTIONS:      calls
# FUNCTIONS-NEXT: 1  1 0  1 {{.*}} _start
# FUNCTIONS-NEXT: 1  9 0 15 {{.*}} loop
# FUNCTIONS-NEXT: 3 15 0 27 {{.*}} work
# FUNCTIONS-NEXT: 1  7 0  7 {{.*}} done
# FUNCTIONS-NEXT:   32 0 50 {{.*}} total

# CHECK:      1 25 0 43 {{.*}} all
# CHECK-NEXT: 3 15 0 27 {{.*}} a::b
# CHECK-NEXT:   32 0 50 {{.*}} total
