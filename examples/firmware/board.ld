/* A board with slow flash and fast RAM, both inside the simulator's memory. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x80000000, LENGTH = 512K
  RAM (rw)   : ORIGIN = 0x80080000, LENGTH = 128K
  CODE (rx)  : ORIGIN = 0x800a0000, LENGTH = 256K
}

ENTRY(_start)

SECTIONS {
  .start : { KEEP(*(.start)) } > FLASH

  /* The model's code is stored in flash and runs from RAM. This comes before
     .text, because the first pattern that matches a section takes it. */
  .fast : ALIGN(4) {
    fast_begin = .;
    *(.text.kws*)
    . = ALIGN(4);
    fast_end = .;
  } > CODE AT > FLASH
  fast_image = LOADADDR(.fast);

  .text : { *(.text .text.*) } > FLASH
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } > FLASH

  .data : ALIGN(4) {
    data_begin = .;
    *(.data .data.* .sdata .sdata.*)
    . = ALIGN(4);
    data_end = .;
  } > RAM AT > FLASH
  data_image = LOADADDR(.data);

  .bss (NOLOAD) : ALIGN(4) {
    bss_begin = .;
    *(.bss .bss.* .sbss .sbss.* COMMON)
    . = ALIGN(4);
    bss_end = .;
  } > RAM
  stack_top = ORIGIN(RAM) + LENGTH(RAM);

  /* What rvp-sim knows the layers by. It is not loaded, and takes no flash. */
  .rvp.regions 0 : { *(.rvp.regions) }
}
