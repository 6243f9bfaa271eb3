// Arithmetic that a core lacks comes from helpers in the object, under each ABI.
// The expected bytes are NumPy's.

// RUN: python3 -c 'import struct, sys; sys.stdout.buffer.write( \
// RUN:   struct.pack("<2f2dq", 7.3, -1.7, 1e10 / 3, -0.7, -123456789012345))' > %t.in

// DEFINE: %{march} =
// DEFINE: %{mabi} =
// DEFINE: %{qemu} = qemu-system-riscv32
// DEFINE: %{check} = sed 's/"rv32i"/"%{march}", mabi = "%{mabi}"/' %s \
// DEFINE:   | rvp-translate --mlir-to-elf --embed-input=%t.in -o %t.elf \
// DEFINE:   && %{qemu} -M spike -nographic -bios none -kernel %t.elf < /dev/null \
// DEFINE:   | FileCheck %s

// REDEFINE: %{march} = rv32i
// REDEFINE: %{mabi} = ilp32
// RUN: %{check}
// REDEFINE: %{march} = rv32imc
// REDEFINE: %{mabi} = ilp32
// RUN: %{check}
// REDEFINE: %{march} = rv32imafc
// REDEFINE: %{mabi} = ilp32
// RUN: %{check}
// REDEFINE: %{march} = rv32imafc
// REDEFINE: %{mabi} = ilp32f
// RUN: %{check}
// REDEFINE: %{march} = rv32imafdc
// REDEFINE: %{mabi} = ilp32d
// RUN: %{check}
// REDEFINE: %{qemu} = qemu-system-riscv64
// REDEFINE: %{march} = rv64i
// REDEFINE: %{mabi} = lp64
// RUN: %{check}
// REDEFINE: %{march} = rv64imafc
// REDEFINE: %{mabi} = lp64f
// RUN: %{check}
// REDEFINE: %{march} = rv64imafdc
// REDEFINE: %{mabi} = lp64d
// RUN: %{check}

module attributes {
  rvp.target = #rvp.target<march = "rv32i">,
  rvp.program = #rvp.program<
    run = "run", arena_bytes = 160,
    inputs = [#rvp.tensor<element = "uint8", shape = [32], offset = 0>],
    outputs = [
      #rvp.tensor<element = "float32", offset = 32>,
      #rvp.tensor<element = "float32", offset = 40>,
      #rvp.tensor<element = "float32", offset = 48>,
      #rvp.tensor<element = "float32", offset = 56>,
      #rvp.tensor<element = "float64", offset = 64>,
      #rvp.tensor<element = "float64", offset = 72>,
      #rvp.tensor<element = "float64", offset = 80>,
      #rvp.tensor<element = "float64", offset = 88>,
      #rvp.tensor<element = "float32", offset = 96>,
      #rvp.tensor<element = "int64", offset = 104>,
      #rvp.tensor<element = "float32", offset = 112>,
      #rvp.tensor<element = "float16", offset = 120>,
      #rvp.tensor<element = "float32", offset = 128>,
      #rvp.tensor<element = "bfloat16", offset = 136>,
      #rvp.tensor<element = "int64", offset = 144>,
      #rvp.tensor<element = "int64", offset = 152>],
    regions = [#rvp.region<name = "all">], markers = [#rvp.marker<function = "all">]>} {
  llvm.func @all(%arena: !llvm.ptr) {
    %pb = llvm.getelementptr %arena[4] : (!llvm.ptr) -> !llvm.ptr, i8
    %px = llvm.getelementptr %arena[8] : (!llvm.ptr) -> !llvm.ptr, i8
    %py = llvm.getelementptr %arena[16] : (!llvm.ptr) -> !llvm.ptr, i8
    %pm = llvm.getelementptr %arena[24] : (!llvm.ptr) -> !llvm.ptr, i8
    %h = llvm.load volatile %arena : !llvm.ptr -> f16
    %a = llvm.load %arena : !llvm.ptr -> f32
    %b = llvm.load %pb : !llvm.ptr -> f32
    %x = llvm.load %px : !llvm.ptr -> f64
    %y = llvm.load %py : !llvm.ptr -> f64
    %m = llvm.load %pm : !llvm.ptr -> i64
    %n = llvm.mlir.constant(9876543 : i64) : i64
    %less = llvm.fcmp "olt" %y, %x : f64

    // CHECK: output0: 5d8f46c1
    %r0 = llvm.fmul %a, %b : f32
    %p0 = llvm.getelementptr %arena[32] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r0, %p0 : f32, !llvm.ptr

    // CHECK: output1: 696989c0
    %r1 = llvm.fdiv %a, %b : f32
    %p1 = llvm.getelementptr %arena[40] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r1, %p1 : f32, !llvm.ptr

    // CHECK: output2: 2085a3c0
    %r2 = llvm.intr.fma(%a, %b, %a) : (f32, f32, f32) -> f32
    %p2 = llvm.getelementptr %arena[48] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r2, %p2 : f32, !llvm.ptr

    // CHECK: output3: 000000c0
    %r3 = llvm.intr.floor(%b) : (f32) -> f32
    %p3 = llvm.getelementptr %arena[56] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r3, %p3 : f32, !llvm.ptr

    // CHECK: output4: 1111c12ad4d5e841
    %r4 = llvm.fsub %x, %y : f64
    %p4 = llvm.getelementptr %arena[64] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r4, %p4 : f64, !llvm.ptr

    // CHECK: output5: abaaaaea7a62e1c1
    %r5 = llvm.fmul %x, %y : f64
    %p5 = llvm.getelementptr %arena[72] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r5, %p5 : f64, !llvm.ptr

    // CHECK: output6: e8799e674ebdf1c1
    %r6 = llvm.fdiv %x, %y : f64
    %p6 = llvm.getelementptr %arena[80] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r6, %p6 : f64, !llvm.ptr

    // CHECK: output7: fd2785dce030ec40
    %r7 = llvm.intr.sqrt(%x) : (f64) -> f64
    %p7 = llvm.getelementptr %arena[88] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r7, %p7 : f64, !llvm.ptr

    // CHECK: output8: 9a99e940
    %r8 = llvm.select %less, %a, %b : i1, f32
    %p8 = llvm.getelementptr %arena[96] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r8, %p8 : f32, !llvm.ptr

    // CHECK: output9: 55a1aec600000000
    %r9 = llvm.fptosi %x : f64 to i64
    %p9 = llvm.getelementptr %arena[104] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r9, %p9 : i64, !llvm.ptr

    // CHECK: output10: 0c91e0d6
    %r10 = llvm.sitofp %m : i64 to f32
    %p10 = llvm.getelementptr %arena[112] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r10, %p10 : f32, !llvm.ptr

    // CHECK: output11: 4d47
    %r11 = llvm.fptrunc %a : f32 to f16
    %p11 = llvm.getelementptr %arena[120] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r11, %p11 : f16, !llvm.ptr

    // CHECK: output12: 004033bb
    %r12 = llvm.fpext %h : f16 to f32
    %p12 = llvm.getelementptr %arena[128] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r12, %p12 : f32, !llvm.ptr

    // CHECK: output13: ea40
    %r13 = llvm.fptrunc %a : f32 to bf16
    %p13 = llvm.getelementptr %arena[136] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r13, %p13 : bf16, !llvm.ptr

    // CHECK: output14: e04341ffffffffff
    %r14 = llvm.sdiv %m, %n : i64
    %p14 = llvm.getelementptr %arena[144] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r14, %p14 : i64, !llvm.ptr

    // CHECK: output15: 39ed8e50c4d372e6
    %r15 = llvm.mul %m, %n : i64
    %p15 = llvm.getelementptr %arena[152] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %r15, %p15 : i64, !llvm.ptr
    llvm.return
  }

  llvm.func @rvp.marker(i64)
  llvm.func @run(%arena: !llvm.ptr) {
    %m0 = llvm.mlir.constant(0 : i64) : i64
    llvm.call @rvp.marker(%m0) : (i64) -> ()
    llvm.call @all(%arena) : (!llvm.ptr) -> ()
    llvm.return
  }
}
