/* Copies the sections that run from RAM, clears .bss and calls main. */

	.option arch, +zifencei

	.macro copy section
	la a0, \section\()_begin
	la a1, \section\()_end
	la a2, \section\()_image
	j 2f
1:	lw t0, 0(a2)
	sw t0, 0(a0)
	addi a0, a0, 4
	addi a2, a2, 4
2:	bne a0, a1, 1b
	.endm

	.section .start, "ax"
	.globl _start
_start:
	la sp, stack_top
	copy data
	copy fast
	fence.i

	la a0, bss_begin
	la a1, bss_end
	j 2f
1:	sw zero, 0(a0)
	addi a0, a0, 4
2:	bne a0, a1, 1b

	call main
	tail board_exit
