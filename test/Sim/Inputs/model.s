# A stand-alone ELF as rvp-compile lays it out. The model keeps a running sum of
# its int8 input: region "sum" updates the state, and "copy" calls a helper.
.include "htif.inc"
.ifndef VERSION
  .set VERSION, 1
.endif
  la sp, stack
  la a0, rvp_arena
  sw zero, 0(a0)
.ifdef EMBED
  li t0, 0x06070809
  sw t0, 4(a0)
.endif
rvp_infer_begin:
  la a0, rvp_arena
  call run
rvp_infer_end:
  li a0, '!'
  request a0, 0x01010000
  li a0, 0
  exit a0

run:
  mv s0, ra
.Lsum:
  call sum
.Lcopy:
  call copy
.Lafter:
  mv ra, s0
  ret
.Lend:

sum:
  lw t0, 0(a0)
  lw t1, 4(a0)
  .insn r 0x77, 0, 0x24, t0, t0, t1 # add8
  sw t0, 0(a0)
  ret
copy:
  lw t0, 0(a0)
  j helper
helper:
  sw t0, 8(a0)
  ret

  .data
  .balign 8
rvp_arena: .zero 12
.ifdef EMBED
  .set rvp_embedded_inputs, rvp_arena
.endif
  .zero 64
stack:

  .section .rvp.regions, "", @progbits
  .balign 8
.ifdef NO_MARKERS
  .4byte VERSION, 4, 0, 2f - 1f, run, .Lafter, .Lend
.else
  .4byte VERSION, 4, 2, 2f - 1f
  .4byte run, .Lsum, .Lcopy, .Lafter, .Lend
.endif
1:
  .ascii "{\"version\":1,\"march\":\"rv32im_p0p9\",\"arena_bytes\":12,"
  .ascii "\"inputs\":[{\"name\":\"x\",\"type\":\"int8\",\"shape\":[1,4],\"offset\":4}],"
  .ascii "\"outputs\":[{\"name\":\"y\",\"type\":\"int8\",\"shape\":[1,2,2],\"offset\":8}],"
  .ascii "\"regions\":[{\"name\":\"sum\",\"op\":\"ADD\",\"macs\":4,\"output\":"
  .ascii "{\"type\":\"int8\",\"shape\":[2,2],\"offset\":0,\"strides\":[1,2],\"flipped\":true}},"
  .ascii "{\"name\":\"copy\",\"op\":\"RESHAPE\"}]}"
2:
  .balign 8
