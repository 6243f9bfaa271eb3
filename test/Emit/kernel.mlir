// The back end moves code in a plain function, and leaves a kernel as it is.

// RUN: rvp-translate --mlir-to-elf %s -o %t.elf
// RUN: llvm-objdump -d --mattr=+m,+c %t.elf | FileCheck %s --check-prefixes=CHECK,KERNEL
// RUN: sed 's/attributes {rvp.kernel}//' %s | rvp-translate --mlir-to-elf -o %t.elf
// RUN: llvm-objdump -d --mattr=+m,+c %t.elf | FileCheck %s --check-prefixes=CHECK,PLAIN

// CHECK:  <model_tile>:
// KERNEL:   mul
// CHECK:    {{beqz|bnez}}
// PLAIN:    mul
// CHECK:  <model_run>:

module attributes {
  rvp.target = {march = "rv32imc"},
  rvp.program = {arena_bytes = 4, inputs = [], outputs = [],
                 regions = [{name = "tile", function = "tile"}]}} {
  llvm.func @tile(%arena: !llvm.ptr) attributes {rvp.kernel} {
    %x = llvm.load volatile %arena : !llvm.ptr -> i32
    %y = llvm.load volatile %arena : !llvm.ptr -> i32
    %product = llvm.mul %x, %y : i32
    %condition = llvm.load volatile %arena : !llvm.ptr -> i1
    llvm.cond_br %condition, ^store, ^done
  ^store:
    llvm.store volatile %product, %arena : i32, !llvm.ptr
    llvm.br ^done
  ^done:
    llvm.return
  }
}
