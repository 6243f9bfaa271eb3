// RUN: rvp-opt %s --rvp-set-target | FileCheck %s
// RUN: rvp-opt %s --rvp-set-target='march=rv64gc optimize=size' | FileCheck %s --check-prefix=PLAIN
// RUN: not rvp-opt %s --rvp-set-target='march=rv32imc simd=packed' 2>&1 | FileCheck %s --check-prefix=NO-P
// RUN: not rvp-opt %s --rvp-set-target=simd=wide 2>&1 | FileCheck %s --check-prefix=SIMD
// RUN: not rvp-opt %s --rvp-set-target=optimize=3 2>&1 | FileCheck %s --check-prefix=OPTIMIZE

// CHECK: rvp.target = #rvp.target<march = "rv32imc_p0p9", mabi = "ilp32">
// PLAIN: rvp.target = #rvp.target<march = "rv64imafdc", mabi = "lp64d", scalar = true, optimize = size>
// NO-P: packed code needs the P extension, which rv32imc lacks
// SIMD: simd must be packed or scalar, not 'wide'
// OPTIMIZE: optimize must be speed, size, ram or none, not '3'
module {
}
