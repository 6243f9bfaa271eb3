// RUN: rvp-opt %s --split-input-file --verify-diagnostics --rvp-expand-math \
// RUN:   | FileCheck %s --implicit-check-not=math.exp --implicit-check-not=math.log \
// RUN:       --implicit-check-not=math.powf --implicit-check-not=math.fma

// CHECK-LABEL: @half
// CHECK: arith.extf %arg0 : f16 to f32
// CHECK: call @expf
// CHECK: arith.truncf {{.*}} : f32 to f16
func.func @half(%x: f16) -> f16 {
  %r = math.exp %x : f16
  return %r : f16
}

// CHECK-LABEL: @power
// CHECK: call @pow(%arg0, %arg1) : (f64, f64) -> f64
func.func @power(%x: f64, %y: f64) -> f64 {
  %r = math.powf %x, %y : f64
  return %r : f64
}

// CHECK-LABEL: @left_to_the_runtime
// CHECK-NEXT: math.sqrt
// CHECK-NEXT: arith.maxnumf
// CHECK-NEXT: math.isnan
func.func @left_to_the_runtime(%x: f32) -> f32 {
  %root = math.sqrt %x : f32
  %r = arith.maximumf %root, %x : f32
  return %r : f32
}

// -----

func.func @too_wide(%x: f128) -> f128 {
  // expected-error @below {{cannot compile arith.addf to 'f128'; compute it in f32}}
  %r = arith.addf %x, %x : f128
  return %r : f128
}
