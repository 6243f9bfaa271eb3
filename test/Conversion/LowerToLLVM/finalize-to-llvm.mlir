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
