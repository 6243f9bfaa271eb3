//===- Elementary.cpp - The runtime's functions, at compile time ----------===//

#include "Elementary.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "runtime/Exponential.h"
#include "runtime/Trigonometric.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

template <typename F>
F (*rvp::getElementaryFunction(Operation *op))(F) {
  return llvm::TypeSwitch<Operation *, F (*)(F)>(op)
      .Case([](math::AtanOp) -> F (*)(F) { return runtime::atan<F>; })
      .Case([](math::CosOp) -> F (*)(F) { return runtime::cos<F>; })
      .Case([](math::CoshOp) -> F (*)(F) { return runtime::cosh<F>; })
      .Case([](math::ErfOp) -> F (*)(F) { return runtime::erf<F>; })
      .Case([](math::ExpOp) -> F (*)(F) { return runtime::exp<F>; })
      .Case([](math::Exp2Op) -> F (*)(F) { return runtime::exp2<F>; })
      .Case([](math::ExpM1Op) -> F (*)(F) { return runtime::expm1<F>; })
      .Case([](math::LogOp) -> F (*)(F) { return runtime::log<F>; })
      .Case([](math::Log10Op) -> F (*)(F) { return runtime::log10<F>; })
      .Case([](math::Log1pOp) -> F (*)(F) { return runtime::log1p<F>; })
      .Case([](math::Log2Op) -> F (*)(F) { return runtime::log2<F>; })
      .Case([](math::SinOp) -> F (*)(F) { return runtime::sin<F>; })
      .Case([](math::SinhOp) -> F (*)(F) { return runtime::sinh<F>; })
      .Case([](math::TanhOp) -> F (*)(F) { return runtime::tanh<F>; })
      .Default(nullptr);
}

template float (*rvp::getElementaryFunction<float>(Operation *))(float);
template double (*rvp::getElementaryFunction<double>(Operation *))(double);
