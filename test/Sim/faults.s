# DEFINE: %{case} = none
# DEFINE: %{run} = %assemble32 %s -Wa,--defsym,%{case}=1 -o %t && not rvp-sim %t 2>&1 \
# DEFINE:   | FileCheck %s --check-prefix=%{case}
.include "htif.inc"
  li a0, 0x80000002

# REDEFINE: %{case} = MISALIGNED
# RUN: %{run}
# MISALIGNED: 0x80000008 (0x00052583: lw a1, 0(a0)) in function '_start': misaligned load from 0x80000002
.ifdef MISALIGNED
  lw a1, 0(a0)
.endif

# REDEFINE: %{case} = UNMAPPED
# RUN: %{run}
# UNMAPPED: store to unmapped address 0x10 (RAM is 0x80000000 to 0x8fffffff)
.ifdef UNMAPPED
  sb a0, 16(zero)
.endif

# REDEFINE: %{case} = JUMP
# RUN: %{run}
# JUMP: jump to unmapped address 0x0
.ifdef JUMP
  ret
.endif

# REDEFINE: %{case} = CSR
# RUN: %{run}
# CSR: has no CSR 0x9
.ifdef CSR
  csrr a0, 9
.endif

# REDEFINE: %{case} = ROUNDING
# RUN: %{run}
# ROUNDING: frm holds the reserved mode 5
.ifdef ROUNDING
  fsrmi 5
  fadd.s f0, f0, f0
.endif

# REDEFINE: %{case} = TRAP
# RUN: %{run}
# TRAP: ebreak{{.*}}a trap with no handler
.ifdef TRAP
  ebreak
.endif

# REDEFINE: %{case} = SPIN
# RUN: %{run}
# SPIN: waits forever
  j .
