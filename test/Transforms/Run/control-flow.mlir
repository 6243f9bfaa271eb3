// RUN: python3 %S/../Inputs/upstream.py %s

// Both branches of a condition.
// INPUT 0: -1000 1000
func.func @main(%x: tensor<9xi32>, %p: tensor<i1>) -> (tensor<9xi32>, tensor<9xi32>) {
  %q = tosa.logical_not %p : (tensor<i1>) -> tensor<i1>
  %a = call @choose(%x, %p) : (tensor<9xi32>, tensor<i1>) -> tensor<9xi32>
  %b = call @choose(%x, %q) : (tensor<9xi32>, tensor<i1>) -> tensor<9xi32>
  return %a, %b : tensor<9xi32>, tensor<9xi32>
}
func.func private @choose(%x: tensor<9xi32>, %p: tensor<i1>) -> tensor<9xi32> {
  %y = "tosa.cond_if"(%p, %x) ({
  ^bb0(%v: tensor<9xi32>):
    %r = tosa.abs %v : (tensor<9xi32>) -> tensor<9xi32>
    tosa.yield %r : tensor<9xi32>
  }, {
  ^bb0(%v: tensor<9xi32>):
    %r = tosa.add %v, %v : (tensor<9xi32>, tensor<9xi32>) -> tensor<9xi32>
    tosa.yield %r : tensor<9xi32>
  }) : (tensor<i1>, tensor<9xi32>) -> tensor<9xi32>
  return %y : tensor<9xi32>
}

// -----

// A loop whose count is an input.
// INPUT 0: -1000 1000
// INPUT 1: 3 5
func.func @main(%x: tensor<9xi32>, %n: tensor<i32>) -> tensor<9xi32> {
  %one = "tosa.const"() <{values = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %y:2 = "tosa.while_loop"(%x, %n) ({
  ^bb0(%v: tensor<9xi32>, %left: tensor<i32>):
    %more = tosa.greater_equal %left, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  }, {
  ^bb0(%v: tensor<9xi32>, %left: tensor<i32>):
    %back = tosa.reverse %v {axis = 0 : i32} : (tensor<9xi32>) -> tensor<9xi32>
    %sum = tosa.add %back, %x : (tensor<9xi32>, tensor<9xi32>) -> tensor<9xi32>
    %next = tosa.sub %left, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %sum, %next : tensor<9xi32>, tensor<i32>
  }) : (tensor<9xi32>, tensor<i32>) -> (tensor<9xi32>, tensor<i32>)
  return %y#0 : tensor<9xi32>
}
