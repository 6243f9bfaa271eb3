# The program round a model in a stand-alone ELF. It runs in machine mode on
# the base ISA, uses no stack of its own, and talks to the host through HTIF.
#
# lib/Emit/Startup.cpp defines the .L constants in capitals, call_reset,
# call_run, and the tables rvp_embedded_inputs and rvp_outputs. An entry of
# those is three words: offset in the arena, bytes, and the offset of the
# tensor's sample from the table.

	.file "startup"
	.set .LENTRY_BYTES, 12
	.set .LDIGITS, 20

# Reads minstret into two words.
	.macro read_instret low, high
	.if .LXLEN == 32
9:	csrr \high, minstreth
	csrr \low, minstret
	csrr t0, minstreth
	bne t0, \high, 9b
	.else
	csrr \low, minstret
	.endif
	.endm

	.macro print_text label
	lla a2, \label
	jal t5, print_text
	.endm

	.section .start, "ax", @progbits
	.globl _start
	.type _start, @function
_start:
	lla t0, trap
	csrw mtvec, t0
	.if .LHAS_FPU
	li t0, 0x2000			# mstatus.FS: initial
	csrs mstatus, t0
	csrw fcsr, zero
	.endif
	lla sp, .Lstack_end
	set_memories
	lla a0, rvp_arena
	call_reset

	.if .LHAS_INPUTS
	lla s0, rvp_embedded_inputs
	lla s1, .Lrvp_embedded_inputs_end
1:	lla a0, rvp_embedded_inputs
	jal t5, load_entry
	j 3f
2:	lbu t0, 0(s4)
	sb t0, 0(s2)
	addi s2, s2, 1
	addi s4, s4, 1
3:	bne s2, s3, 2b
	bne s0, s1, 1b
	.endif

# A simulator may write the inputs here, and come back for each further set.
	.globl rvp_infer_begin
rvp_infer_begin:
	lla sp, .Lstack_end
	lla a0, rvp_arena
	read_instret s8, s9
	call_run
	read_instret s10, s11
	.globl rvp_infer_end
rvp_infer_end:
	jal t6, begin_console
	lla s0, rvp_outputs
	lla s1, .Lrvp_outputs_end
	li s5, 0			# the output's number
	li s6, 0			# the bits that differ from the samples
	j 4f
1:	print_text .Loutput
	mv a2, s5
	li a3, 0
	jal print_decimal
	print_text .Lcolon
	lla a0, rvp_outputs
	jal t5, load_entry
	j 3f
2:	lbu a2, 0(s2)
	addi s2, s2, 1
	.if .LHAS_OUTPUTS
	lbu t0, 0(s4)
	addi s4, s4, 1
	xor t0, t0, a2
	or s6, s6, t0
	.endif
	li a3, 8
	jal t5, print_hex
3:	bne s2, s3, 2b
	print_text .Lnewline
	addi s5, s5, 1
4:	bne s0, s1, 1b

	print_text .Linstructions
	sub a2, s10, s8
	.if .LXLEN == 32
	sltu t0, s10, s8
	sub a3, s11, s9
	sub a3, a3, t0
	.else
	srli a3, a2, 32
	.endif
	jal print_decimal
	print_text .Lnewline

	.if .LHAS_OUTPUTS
	lla a2, .Lpassed
	beqz s6, 1f
	lla a2, .Lfailed
1:	jal t5, print_text
	.endif
	snez a0, s6
exit:
	slli a0, a0, 1
	addi a0, a0, 1
	li a1, 0
	jal t6, send
1:	j 1b
	.size _start, . - _start

	.p2align 6			# some cores ignore mtvec's low six bits
	.type trap, @function
trap:
	jal t6, begin_console
	print_text .Ltrap
	csrr a2, mcause
	li a3, 0
	jal print_decimal
	print_text .Lat
	csrr a2, mepc
	li a3, .LXLEN
	jal t5, print_hex
	print_text .Lnewline
	li a0, 1
	j exit
	.size trap, . - trap

# Takes the entry at s0 of the table at a0, and steps s0. Gives the tensor's
# start in s2, its end in s3 and its sample in s4. Returns through t5.
load_entry:
	lw s2, 0(s0)
	lw s3, 4(s0)
	lw s4, 8(s0)
	addi s0, s0, .LENTRY_BYTES
	lla t0, rvp_arena
	add s2, s2, t0
	add s3, s3, s2
	add s4, s4, a0
	jr t5

# Prints the number in the 32-bit words a3:a2. Doubles a row of decimal digits
# for each bit, as the core may have no division. Returns through ra.
print_decimal:
	lla a4, .Ldigits
	addi a5, a4, .LDIGITS - 1
	mv t1, a4
1:	sb zero, 0(t1)
	addi t1, t1, 1
	bleu t1, a5, 1b
	li a6, 64
2:	srli t2, a3, 31
	andi t2, t2, 1			# the carry
	slli a3, a3, 1
	srli t0, a2, 31
	andi t0, t0, 1
	or a3, a3, t0
	slli a2, a2, 1
	mv t1, a5
3:	lbu t0, 0(t1)
	slli t0, t0, 1
	add t0, t0, t2
	sltiu t2, t0, 10
	xori t2, t2, 1
	beqz t2, 4f
	addi t0, t0, -10
4:	sb t0, 0(t1)
	addi t1, t1, -1
	bgeu t1, a4, 3b
	addi a6, a6, -1
	bnez a6, 2b
5:	lbu a0, 0(a4)			# skip leading zeros
	bnez a0, 6f
	addi a4, a4, 1
	bne a4, a5, 5b
6:	lbu a0, 0(a4)
	addi a0, a0, '0'
	jal t6, print_byte
	addi a4, a4, 1
	bleu a4, a5, 6b
	ret

# Prints the low a3 bits of a2. Returns through t5.
print_hex:
	addi a3, a3, -4
	srl a0, a2, a3
	andi a0, a0, 15
	sltiu t0, a0, 10
	bnez t0, 1f
	addi a0, a0, 'a' - '0' - 10
1:	addi a0, a0, '0'
	jal t6, print_byte
	bnez a3, print_hex
	jr t5

# Prints the text at a2. Returns through t5.
print_text:
	lbu a0, 0(a2)
	beqz a0, 1f
	jal t6, print_byte
	addi a2, a2, 1
	j print_text
1:	jr t5

# An empty request brings us in step with Spike's polling, which could
# otherwise take half of the first byte's request for an exit.
begin_console:
	li a0, 0
	li a1, 0x01000000
	j send
print_byte:
	li a1, 0x01010000
# Sends a1:a0 to the host and waits until it is taken. Returns through t6.
send:
	lla t0, tohost
	sw a0, 0(t0)
	sw a1, 4(t0)
1:	lw a0, 0(t0)
	lw a1, 4(t0)
	or a0, a0, a1
	bnez a0, 1b
	jr t6

	.section .rodata
.Loutput:	.asciz "output"
.Lcolon:	.asciz ": "
.Lnewline:	.asciz "\n"
.Linstructions:	.asciz "instructions: "
.Ltrap:		.asciz "trap: cause "
.Lat:		.asciz " at 0x"
.Lpassed:	.asciz "self-test: passed\n"
.Lfailed:	.asciz "self-test: failed\n"

	.section .tohost, "aw", @progbits
	.irp name, tohost, fromhost
	.p2align 6
	.globl \name
	.type \name, @object
	.size \name, 8
\name:	.zero 8
	.endr

	.bss
.Ldigits:
	.zero .LDIGITS
	.p2align 4
	.zero .LSTACK_BYTES
	.p2align 4
.Lstack_end:
	.balign .LARENA_ALIGN
	.globl rvp_arena
	.type rvp_arena, @object
	.size rvp_arena, .LARENA_BYTES
rvp_arena:
	.zero .LARENA_BYTES

