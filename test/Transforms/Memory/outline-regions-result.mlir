// RUN: rvp-opt %s --rvp-plan-arena --rvp-outline-regions | FileCheck %s

// The sum writes the inside of the padded buffer. The pad only fills its border,
// but its result is the whole, and is flipped as the sum's is.
// CHECK:      output = <name = "sum", {{[^>]*}}shape = [2, 3], {{[^>]*}}strides = [4, 1], flipped = true>
// CHECK-SAME: output = <name = "pad", {{[^>]*}}shape = [2, 4], {{(offset = [0-9]+, )?}}flipped = true>

!inside = memref<2x3xi8, strided<[4, 1]>>
!border = memref<2x1xi8, strided<[4, 1], offset: 3>>
func.func @main() {
  %zero = arith.constant 0 : i8
  %x = memref.alloc() : memref<2x3xi8>
  %padded = memref.alloc() : memref<2x4xi8>
  %inside = memref.subview %padded[0, 0] [2, 3] [1, 1] : memref<2x4xi8> to !inside
  rvp.layer 0 "sum" "ADD"
  linalg.add {rvp.flags = #rvp.flags<flipped>} ins(%x, %x : memref<2x3xi8>, memref<2x3xi8>) outs(%inside : !inside)
  rvp.layer 1 "pad" "PAD"
  %border = memref.subview %padded[0, 3] [2, 1] [1, 1] : memref<2x4xi8> to !border
  linalg.fill ins(%zero : i8) outs(%border : !border)
  rvp.layer 2 "reader" "ADD"
  %y = memref.alloc() : memref<2x4xi8>
  linalg.add ins(%padded, %padded : memref<2x4xi8>, memref<2x4xi8>) outs(%y : memref<2x4xi8>)
  return
}
