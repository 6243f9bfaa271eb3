// RUN: rvp-opt %s --split-input-file --rvp-prepare-entry --canonicalize | FileCheck %s

// A buffer that is written is a result, and a global that is written a variable.
// CHECK: ml_program.global private mutable @total
// CHECK: func.func @buffers(%[[X:.*]]: tensor<4xi8>) -> tensor<4xi8>
// CHECK: %[[OLD:.*]] = ml_program.global_load @total
// CHECK: %[[NEW:.*]] = linalg.add ins(%[[X]], %[[OLD]] :
// CHECK: ml_program.global_store @total = %[[NEW]]
// CHECK: return %[[NEW]]
memref.global "private" @total : memref<4xi8> = dense<0>
func.func @buffers(%x: memref<4xi8>, %y: memref<4xi8>) {
  %total = memref.get_global @total : memref<4xi8>
  linalg.add ins(%x, %total : memref<4xi8>, memref<4xi8>) outs(%total : memref<4xi8>)
  memref.copy %total, %y : memref<4xi8> to memref<4xi8>
  return
}

// -----

// Uneven tiles are one op again.
// CHECK-LABEL: func.func @tiles
// CHECK-NOT: scf.
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<10xi8>, tensor<10xi8>)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.subi
// CHECK-NOT: linalg.generic
func.func @tiles(%a: tensor<10xi8>, %b: tensor<10xi8>) -> tensor<10xi8> {
  %empty = tensor.empty() : tensor<10xi8>
  %y = scf.forall (%i) = (0) to (10) step (4) shared_outs(%all = %empty) -> tensor<10xi8> {
    %n = affine.min affine_map<(i) -> (4, 10 - i)>(%i)
    %p = tensor.extract_slice %a[%i] [%n] [1] : tensor<10xi8> to tensor<?xi8>
    %q = tensor.extract_slice %b[%i] [%n] [1] : tensor<10xi8> to tensor<?xi8>
    %o = tensor.extract_slice %all[%i] [%n] [1] : tensor<10xi8> to tensor<?xi8>
    %d = linalg.sub ins(%p, %q : tensor<?xi8>, tensor<?xi8>) outs(%o : tensor<?xi8>) -> tensor<?xi8>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %d into %all[%i] [%n] [1] : tensor<?xi8> into tensor<10xi8>
    }
  }
  return %y : tensor<10xi8>
}

// -----

// A loop over vectors that are wider than a register is one reduction.
// CHECK-LABEL: func.func @vectors
// CHECK-NOT: {{scf|vector}}.
// CHECK: iterator_types = ["reduction"]} ins(%arg0 : tensor<64xi32>)
// CHECK-NOT: {{scf|vector}}.
func.func @vectors(%x: tensor<64xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0 : i32
  %y = scf.for %i = %c0 to %c64 step %c16 iter_args(%sum = %zero) -> i32 {
    %v = vector.transfer_read %x[%i], %zero : tensor<64xi32>, vector<16xi32>
    %next = vector.reduction <add>, %v, %sum : vector<16xi32> into i32
    scf.yield %next : i32
  }
  return %y : i32
}

// -----

// A trip that reads what the last one wrote stays a trip.
// CHECK-LABEL: func.func @recurrence
// CHECK: scf.for
func.func @recurrence(%x: tensor<8xi8>) -> tensor<8xi8> {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %y = scf.for %i = %c1 to %c8 step %c1 iter_args(%all = %x) -> tensor<8xi8> {
    %j = arith.subi %i, %c1 : index
    %last = tensor.extract %all[%j] : tensor<8xi8>
    %square = arith.muli %last, %last : i8
    %next = tensor.insert %square into %all[%i] : tensor<8xi8>
    scf.yield %next : tensor<8xi8>
  }
  return %y : tensor<8xi8>
}
