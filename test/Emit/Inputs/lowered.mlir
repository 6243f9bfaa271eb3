// What the pipeline hands to the emitter, written out: out = state += in * 3,
// then out += weights. The second layer's name tries to leave its quotes.
module attributes {
  rvp.target = #rvp.target<march = "rv32imc", mabi = "ilp32", scalar = true>,
  rvp.program = #rvp.program<
    run = "run", reset = "clear", arena_bytes = 16, state_bytes = 4,
    inputs = [#rvp.tensor<name = "in", element = "int8", shape = [4], offset = 8>],
    outputs = [#rvp.tensor<name = "out", element = "int32", shape = [1], offset = 12>],
    regions = [#rvp.region<name = "net/first", op = "MUL">,
               #rvp.region<name = "x\22 */\0A.byte 1 ??/", op = "ADD">],
    markers = [#rvp.marker<function = "first">, #rvp.marker<region = 1, function = "second">]>} {
  llvm.mlir.global private constant @weights(dense<1000> : tensor<1xi32>) : !llvm.array<1 x i32>

  llvm.func @clear(%arena: !llvm.ptr) {
    %zero = llvm.mlir.constant(0 : i32) : i32
    llvm.store %zero, %arena : i32, !llvm.ptr
    llvm.return
  }

  llvm.func internal @kernel(%in: !llvm.ptr, %state: !llvm.ptr) attributes {rvp.flags = #rvp.flags<kernel>} {
    %three = llvm.mlir.constant(3 : i32) : i32
    %x = llvm.load volatile %in : !llvm.ptr -> i32
    %old = llvm.load volatile %state : !llvm.ptr -> i32
    %product = llvm.mul %x, %three : i32
    %new = llvm.add %old, %product : i32
    llvm.store volatile %new, %state : i32, !llvm.ptr
    llvm.return
  }

  llvm.func @first(%arena: !llvm.ptr) {
    %in = llvm.getelementptr %arena[8] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.call @kernel(%in, %arena) : (!llvm.ptr, !llvm.ptr) -> ()
    llvm.return
  }

  llvm.func @second(%arena: !llvm.ptr) {
    %weights = llvm.mlir.addressof @weights : !llvm.ptr
    %weight = llvm.load volatile %weights : !llvm.ptr -> i32
    %state = llvm.load %arena : !llvm.ptr -> i32
    %sum = llvm.add %state, %weight : i32
    %out = llvm.getelementptr %arena[12] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %sum, %out : i32, !llvm.ptr
    llvm.return
  }

  llvm.func @rvp.marker(i64)
  llvm.func @run(%arena: !llvm.ptr) {
    %m0 = llvm.mlir.constant(0 : i64) : i64
    llvm.call @rvp.marker(%m0) : (i64) -> ()
    llvm.call @first(%arena) : (!llvm.ptr) -> ()
    %m1 = llvm.mlir.constant(1 : i64) : i64
    llvm.call @rvp.marker(%m1) : (i64) -> ()
    llvm.call @second(%arena) : (!llvm.ptr) -> ()
    llvm.return
  }
}
