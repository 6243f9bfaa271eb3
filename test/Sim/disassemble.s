# LLVM assembles each line into bits that disassemble to the same text, compressed or not.
# RUN: %assemble64 %s -o %t && %assemble64 -march=rv64gc_zba_zbb %s -o %t.c
# RUN: grep '^  [a-z]' %s | cut -c3- > %t.expected
# RUN: rvp-sim %t --disassemble | grep '^8' | cut -c22- | diff - %t.expected
# RUN: rvp-sim %t.c --disassemble | grep '^8' | cut -c22- | diff - %t.expected
.globl _start
_start:
  lui a0, 0xfffff
  addi sp, sp, -496
  addiw a0, a0, -32
  srai s0, s0, 63
  ld a0, 504(sp)
  sw a1, -2048(a2)
  fsd fa0, 248(s1)
  jalr ra, 0(a0)
  sh2add.uw t0, t1, t2
  rev8 a0, a1
  amoadd.w.aqrl a0, a1, (a2)
  lr.d a0, (a1)
  fmadd.s fa0, fa1, fa2, ft11
  fcvt.w.d a0, fa0, rtz
  csrrwi zero, 0x340, 31
  ebreak
