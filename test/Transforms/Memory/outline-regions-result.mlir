// RUN: rvp-opt %s --rvp-form-regions --rvp-plan-arena --rvp-outline-regions | FileCheck %s

// The sum writes the inside of the padded buffer. The pad only fills its border,
// but its result is the whole, and is flipped as the sum's is.
// CHECK:      output = {flipped = true, name = "sum", offset = {{[0-9]+}} : i64, shape = [2, 3]
// CHECK-SAME:   strides = [4, 1]
// CHECK-SAME: output = {flipped = true, name = "pad", offset = {{[0-9]+}} : i64, shape = [2, 4], type

!inside = memref<2x3xi8, strided<[4, 1]>>
!border = memref<2x1xi8, strided<[4, 1], offset: 3>>
func.func @main() {
  %zero = arith.constant 0 : i8
  %x = memref.alloc() : memref<2x3xi8>
  %padded = memref.alloc() : memref<2x4xi8>
  %inside = memref.subview %padded[0, 0] [2, 3] [1, 1] : memref<2x4xi8> to !inside
  linalg.add {rvp.flipped} ins(%x, %x : memref<2x3xi8>, memref<2x3xi8>) outs(%inside : !inside)
      loc("sum"("ADD"(unknown)))
  %border = memref.subview %padded[0, 3] [2, 1] [1, 1] : memref<2x4xi8> to !border
  linalg.fill ins(%zero : i8) outs(%border : !border) loc("pad"("PAD"(unknown)))
  return
}
