// RUN: python3 %S/../Inputs/upstream.py %s

// Each trip reads what the last wrote.
func.func @main(%x: tensor<32xi32>) -> tensor<32xi32> {
  %c1 = arith.constant 1 : index
  %n = arith.constant 32 : index
  %y = scf.for %i = %c1 to %n step %c1 iter_args(%t = %x) -> tensor<32xi32> {
    %j = arith.subi %i, %c1 : index
    %a = tensor.extract %t[%j] : tensor<32xi32>
    %b = tensor.extract %t[%i] : tensor<32xi32>
    %s = arith.addi %a, %b : i32
    %u = tensor.insert %s into %t[%i] : tensor<32xi32>
    scf.yield %u : tensor<32xi32>
  }
  return %y : tensor<32xi32>
}
// -----
// A running sum in a scratch buffer that is also stored at each step.
func.func @main(%x: tensor<32xi32>) -> tensor<32xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 32 : index
  %z = arith.constant 0 : i32
  %sum = memref.alloca() : memref<i32>
  %last = memref.alloca() : memref<1xi32>
  %out = memref.alloc() : memref<32xi32>
  memref.store %z, %sum[] : memref<i32>
  scf.for %i = %c0 to %n step %c1 {
    %a = tensor.extract %x[%i] : tensor<32xi32>
    memref.store %a, %last[%c0] : memref<1xi32>
    %b = memref.load %sum[] : memref<i32>
    %s = arith.addi %a, %b : i32
    memref.store %s, %sum[] : memref<i32>
    memref.store %s, %out[%i] : memref<32xi32>
  }
  %l = memref.load %last[%c0] : memref<1xi32>
  memref.store %l, %out[%c0] : memref<32xi32>
  %y = bufferization.to_tensor %out restrict : memref<32xi32> to tensor<32xi32>
  return %y : tensor<32xi32>
}
// -----
// Tiles that overlap, and tiles with gaps between them.
func.func @main(%x: tensor<32xi8>) -> (tensor<32xi8>, tensor<32xi8>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c6 = arith.constant 6 : index
  %n = arith.constant 28 : index
  %y = scf.for %i = %c0 to %n step %c2 iter_args(%t = %x) -> tensor<32xi8> {
    %a = tensor.extract_slice %t[%i] [4] [1] : tensor<32xi8> to tensor<4xi8>
    %s = arith.addi %a, %a : tensor<4xi8>
    %u = tensor.insert_slice %s into %t[%i] [4] [1] : tensor<4xi8> into tensor<32xi8>
    scf.yield %u : tensor<32xi8>
  }
  %z = scf.for %i = %c0 to %n step %c6 iter_args(%t = %x) -> tensor<32xi8> {
    %a = tensor.extract_slice %t[%i] [4] [1] : tensor<32xi8> to tensor<4xi8>
    %s = arith.addi %a, %a : tensor<4xi8>
    %u = tensor.insert_slice %s into %t[%i] [4] [1] : tensor<4xi8> into tensor<32xi8>
    scf.yield %u : tensor<32xi8>
  }
  return %y, %z : tensor<32xi8>, tensor<32xi8>
}
// -----
// Loads and stores through strided subviews, in loops that start at a tile.
func.func @main(%x: tensor<6x20xi16>) -> tensor<6x20xi16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c9 = arith.constant 9 : index
  %all = memref.alloc() : memref<6x20xi16>
  bufferization.materialize_in_destination %x in restrict writable %all : (tensor<6x20xi16>, memref<6x20xi16>) -> ()
  %odd = memref.subview %all[1, 1] [4, 10] [1, 2] : memref<6x20xi16> to memref<4x10xi16, strided<[20, 2], offset: 21>>
  %row = memref.subview %odd[2, 1] [1, 9] [1, 1] : memref<4x10xi16, strided<[20, 2], offset: 21>> to memref<9xi16, strided<[2], offset: 63>>
  scf.for %t = %c0 to %c9 step %c4 {
    %e = arith.addi %t, %c4 : index
    %end = arith.minsi %e, %c9 : index
    scf.for %i = %t to %end step %c1 {
      %a = memref.load %row[%i] : memref<9xi16, strided<[2], offset: 63>>
      %b = memref.load %odd[%c0, %i] : memref<4x10xi16, strided<[20, 2], offset: 21>>
      %s = arith.subi %a, %b : i16
      memref.store %s, %row[%i] : memref<9xi16, strided<[2], offset: 63>>
    }
  }
  %y = bufferization.to_tensor %all restrict : memref<6x20xi16> to tensor<6x20xi16>
  return %y : tensor<6x20xi16>
}
// -----
// Padding that is not zero counts, and so does zero under a zero point.
func.func @main(%a: tensor<8x5xi8>, %b: tensor<8x4xi8>, %c: tensor<8x4xi32>) -> (tensor<8x4xi32>, tensor<8x4xi32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0 : i8
  %three = arith.constant 3 : i8
  %point = arith.constant 7 : i32
  %y:2 = scf.for %i = %c0 to %c8 step %c4 iter_args(%t = %c, %v = %c) -> (tensor<8x4xi32>, tensor<8x4xi32>) {
    %s = tensor.extract_slice %a[%i, 0] [4, 5] [1, 1] : tensor<8x5xi8> to tensor<4x5xi8>
    %p = tensor.pad %s low[0, 0] high[0, 3] {
    ^bb0(%j: index, %k: index):
      tensor.yield %three : i8
    } : tensor<4x5xi8> to tensor<4x8xi8>
    %q = tensor.pad %s low[0, 0] high[0, 3] {
    ^bb0(%j: index, %k: index):
      tensor.yield %zero : i8
    } : tensor<4x5xi8> to tensor<4x8xi8>
    %o = tensor.extract_slice %t[%i, 0] [4, 4] [1, 1] : tensor<8x4xi32> to tensor<4x4xi32>
    %m = linalg.matmul ins(%p, %b : tensor<4x8xi8>, tensor<8x4xi8>) outs(%o : tensor<4x4xi32>) -> tensor<4x4xi32>
    %n = linalg.quantized_matmul ins(%q, %b, %point, %point : tensor<4x8xi8>, tensor<8x4xi8>, i32, i32) outs(%o : tensor<4x4xi32>) -> tensor<4x4xi32>
    %u = tensor.insert_slice %m into %t[%i, 0] [4, 4] [1, 1] : tensor<4x4xi32> into tensor<8x4xi32>
    %w = tensor.insert_slice %n into %v[%i, 0] [4, 4] [1, 1] : tensor<4x4xi32> into tensor<8x4xi32>
    scf.yield %u, %w : tensor<8x4xi32>, tensor<8x4xi32>
  }
  return %y#0, %y#1 : tensor<8x4xi32>, tensor<8x4xi32>
}
// -----
// Partial sums that start from more than zero, and ones that wrap in halfwords.
func.func @main(%x: tensor<4x8x16xi8>) -> (tensor<4xi32>, tensor<16xi16>) {
  %one = arith.constant dense<1> : tensor<4x8xi32>
  %five = arith.constant dense<5> : tensor<4xi32>
  %wide = arith.extsi %x : tensor<4x8x16xi8> to tensor<4x8x16xi32>
  %parts = linalg.reduce { arith.addi } ins(%wide : tensor<4x8x16xi32>) outs(%one : tensor<4x8xi32>) dimensions = [2]
  %y = linalg.reduce { arith.addi } ins(%parts : tensor<4x8xi32>) outs(%five : tensor<4xi32>) dimensions = [1]
  %zero = arith.constant dense<0> : tensor<8x16xi16>
  %start = arith.constant dense<32000> : tensor<16xi16>
  %half = arith.extui %x : tensor<4x8x16xi8> to tensor<4x8x16xi16>
  %rows = linalg.reduce { arith.addi } ins(%half : tensor<4x8x16xi16>) outs(%zero : tensor<8x16xi16>) dimensions = [0]
  %z = linalg.reduce { arith.addi } ins(%rows : tensor<8x16xi16>) outs(%start : tensor<16xi16>) dimensions = [0]
  return %y, %z : tensor<4xi32>, tensor<16xi16>
}
// -----
// A sum less a run-time value, and extrema of rows that fill a register and more.
func.func @main(%x: tensor<6x40xi8>, %z: tensor<6xi32>, %h: tensor<6x12xi16>) -> (tensor<6xi32>, tensor<6xi8>, tensor<6xi16>) {
  %zero = arith.constant dense<0> : tensor<6xi32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%x, %z : tensor<6x40xi8>, tensor<6xi32>) outs(%zero : tensor<6xi32>) {
  ^bb0(%a: i8, %b: i32, %o: i32):
    %w = arith.extsi %a : i8 to i32
    %d = arith.subi %w, %b : i32
    %s = arith.addi %d, %o : i32
    linalg.yield %s : i32
  } -> tensor<6xi32>
  %top = arith.constant dense<-1> : tensor<6xi8>
  %least = linalg.reduce { arith.minui } ins(%x : tensor<6x40xi8>) outs(%top : tensor<6xi8>) dimensions = [1]
  %low = arith.constant dense<-32768> : tensor<6xi16>
  %most = linalg.reduce { arith.maxsi } ins(%h : tensor<6x12xi16>) outs(%low : tensor<6xi16>) dimensions = [1]
  return %y, %least, %most : tensor<6xi32>, tensor<6xi8>, tensor<6xi16>
}
// -----
// Lanes that are interleaved, gathered and masked.
// INPUT 1: 0 15
func.func @main(%x: tensor<16xi8>, %at: tensor<8xi32>) -> (tensor<16xi8>, tensor<8xi8>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 9 : i8
  %zero = arith.constant 0 : i32
  %v = vector.transfer_read %x[%c3], %pad : tensor<16xi8>, vector<16xi8>
  %even, %odd = vector.deinterleave %v : vector<16xi8> -> vector<8xi8>
  %d = arith.subi %even, %odd : vector<8xi8>
  %both = vector.interleave %d, %even : vector<8xi8> -> vector<16xi8>
  %e = tensor.empty() : tensor<16xi8>
  %y = vector.transfer_write %both, %e[%c0] : vector<16xi8>, tensor<16xi8>
  %places = vector.transfer_read %at[%c0], %zero : tensor<8xi32>, vector<8xi32>
  %mask = vector.constant_mask [5] : vector<8xi1>
  %g = vector.gather %y[%c0][%places], %mask, %odd : tensor<16xi8>, vector<8xi32>, vector<8xi1>, vector<8xi8> into vector<8xi8>
  %f = tensor.empty() : tensor<8xi8>
  %z = vector.transfer_write %g, %f[%c0] : vector<8xi8>, tensor<8xi8>
  return %y, %z : tensor<16xi8>, tensor<8xi8>
}
