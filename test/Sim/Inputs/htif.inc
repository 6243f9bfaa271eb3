# Macros for test programs: the HTIF symbols, the console and the exit.
  .option norelax
  .pushsection .data
  .balign 8
  .globl tohost, fromhost
tohost: .8byte 0
  .size tohost, 8
fromhost: .8byte 0
  .size fromhost, 8
  .popsection

# Sends the register \low with the constant \high. Clobbers t5 and t6.
.macro request low, high
  la t5, tohost
  li t6, \high
  sw \low, 0(t5)
  sw t6, 4(t5)
.endm

.macro exit status
  slli \status, \status, 1
  ori \status, \status, 1
  request \status, 0
  j .
.endm

  .text
  .globl _start
_start:
