// The back end moves code in a plain function, and leaves a kernel as it is.

// RUN: rvp-translate --mlir-to-elf %s -o %t.elf
// RUN: llvm-objdump -d --mattr=+m,+c %t.elf | FileCheck %s --check-prefixes=CHECK,KERNEL
// RUN: sed 's/attributes {rvp.flags = #rvp.flags<kernel>}//' %s | rvp-translate --mlir-to-elf -o %t.elf
// RUN: llvm-objdump -d --mattr=+m,+c %t.elf | FileCheck %s --check-prefixes=CHECK,PLAIN

// CHECK:  <model_tile>:
// KERNEL:   mul
// CHECK:    {{beqz|bnez}}
// PLAIN:    mul
// CHECK:  <model_run>:

module attributes {
  rvp.target = #rvp.target<march = "rv32imc">,
  rvp.program = #rvp.program<run = "run", arena_bytes = 4, regions = [#rvp.region<name = "tile">],
                             markers = [#rvp.marker<function = "tile">]>} {
  llvm.func @tile(%arena: !llvm.ptr) attributes {rvp.flags = #rvp.flags<kernel>} {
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

  llvm.func @rvp.marker(i64)
  llvm.func @run(%arena: !llvm.ptr) {
    %m0 = llvm.mlir.constant(0 : i64) : i64
    llvm.call @rvp.marker(%m0) : (i64) -> ()
    llvm.call @tile(%arena) : (!llvm.ptr) -> ()
    llvm.return
  }
}
