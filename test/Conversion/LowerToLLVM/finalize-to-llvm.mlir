// RUN: rvp-opt %s --rvp-set-target=march=rv32imc --rvp-finalize-to-llvm | FileCheck %s -DBITS=32
// RUN: rvp-opt %s --rvp-set-target=march=rv64imc --rvp-finalize-to-llvm | FileCheck %s -DBITS=64

// CHECK: llvm.target_triple = "riscv[[BITS]]
// CHECK: llvm.func @region(%{{.*}}: !llvm.ptr, %{{.*}}: i[[BITS]])
// CHECK:   llvm.load {{.*}} {alignment = 8 : i64} : !llvm.ptr -> i64
// CHECK:   llvm.store {{.*}} {alignment = 8 : i64} : i64
func.func @region(%buffer: memref<4xi64>, %i: index) {
  %value = memref.load %buffer[%i] : memref<4xi64>
  memref.store %value, %buffer[%i] : memref<4xi64>
  return
}

// CHECK: llvm.func internal @kernel
func.func private @kernel() {
  return
}

// Only a truncation that keeps the value is undone by an extension.
// CHECK-LABEL: llvm.func @extensions
// CHECK: %[[CUT:.*]] = llvm.trunc %arg0 : i64 to i32
// CHECK: %[[WIDE:.*]] = llvm.sext %[[CUT]]
// CHECK: llvm.add %arg0, %[[WIDE]]
func.func @extensions(%x: i64) -> i64 {
  %exact = llvm.trunc %x overflow<nsw> : i64 to i32
  %cut = llvm.trunc %x : i64 to i32
  %0 = arith.extsi %exact : i32 to i64
  %1 = arith.extsi %cut : i32 to i64
  %2 = arith.addi %0, %1 : i64
  return %2 : i64
}
