// RUN: sed s/PLACE/16/ %s | rvp-opt --rvp-verify-arena
// RUN: sed s/PLACE/0/ %s | not rvp-opt --rvp-verify-arena 2>&1 | FileCheck %s
// RUN: sed s/PLACE/8/ %s | not rvp-opt --rvp-verify-arena 2>&1 | FileCheck %s --check-prefix=OVER
// RUN: sed s/PLACE/40/ %s | not rvp-opt --rvp-verify-arena 2>&1 | FileCheck %s --check-prefix=OUTSIDE

// CHECK: linalg.add of 'second' reads a value that another buffer has overwritten, in bytes 0 to 16
// OVER: linalg.add of 'first' writes over its own operand, in bytes 8 to 16
// OUTSIDE: reaches outside the memory of its buffer
module attributes {rvp.program = #rvp.program<run = "main", arena_bytes = 48>} {
  func.func @main(%arena: memref<48xi8>) {
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %place = arith.constant PLACE : index
    %x = memref.view %arena[%c0][] {rvp.port = #rvp.port<role = input>} : memref<48xi8> to memref<16xi8>
    %y = memref.view %arena[%c32][] {rvp.port = #rvp.port<role = output>} : memref<48xi8> to memref<16xi8>
    %t = memref.view %arena[%place][] : memref<48xi8> to memref<16xi8>
    rvp.layer 0 "first" "ADD"
    linalg.add ins(%x, %x : memref<16xi8>, memref<16xi8>) outs(%t : memref<16xi8>)
    rvp.layer 1 "second" "ADD"
    linalg.add ins(%x, %t : memref<16xi8>, memref<16xi8>) outs(%y : memref<16xi8>)
    return
  }
}
