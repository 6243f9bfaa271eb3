//===- TosaOps.cpp - TOSA ops that upstream gets wrong or lacks -----------===//

#include "TosaOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "rvp/Transforms/Utils/TensorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace rvp;

/// Creates a generic that reduces over the loops that its last map leaves out.
static Value
createGeneric(OpBuilder &builder, Location loc, ValueRange inputs, Value init,
              ArrayRef<AffineMap> maps,
              function_ref<Value(ScalarBuilder &, ValueRange)> body) {
  SmallVector<utils::IteratorType> iterators;
  for (unsigned dim : llvm::seq(maps.back().getNumDims()))
    iterators.push_back(maps.back().isFunctionOfDim(dim)
                            ? utils::IteratorType::parallel
                            : utils::IteratorType::reduction);
  return linalg::GenericOp::create(
             builder, loc, init.getType(), inputs, init, maps, iterators,
             [&](OpBuilder &nested, Location, ValueRange elements) {
               ScalarBuilder b(loc, nested);
               linalg::YieldOp::create(b, body(b, elements));
             })
      .getResult(0);
}

/// Reads `value`, a scalar or a tensor, as `type` of the same width.
static Value reinterpret(OpBuilder &builder, Location loc, Value value,
                         Type type) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(builder, loc, type, value)
      .getResult(0);
}

/// Upstream's lowering knows neither unsigned types, nor i64, nor inexact
/// rounding.
static void lowerRescale(tosa::RescaleOp op, RewriterBase &rewriter) {
  Location loc = op.getLoc();
  auto type = cast<RankedTensorType>(op.getType());
  unsigned rank = type.getRank(), width = type.getElementTypeBitWidth();
  Type word = rewriter.getI32Type(), element = rewriter.getIntegerType(width);
  auto signless = [&](Value tensor) {
    auto given = cast<ShapedType>(tensor.getType());
    return reinterpret(
        rewriter, loc, tensor,
        given.clone(rewriter.getIntegerType(given.getElementTypeBitWidth())));
  };
  Value multiplier =
      createElementwise(
          rewriter, loc,
          cast<RankedTensorType>(op.getMultiplier().getType()).clone(word),
          op.getMultiplier(),
          [&](OpBuilder &nested, ValueRange x) {
            return ScalarBuilder(loc, nested).convert(x[0], word);
          })
          .getResult(0);

  AffineMap all = rewriter.getMultiDimIdentityMap(rank);
  AffineMap first = AffineMap::get(rank, 0, rewriter.getAffineConstantExpr(0));
  AffineMap channel = op.getPerChannel() ? all.getMinorSubMap(1) : first;
  // One exact rounding is within the error that inexact rounding allows.
  tosa::RoundingMode mode =
      op.getRoundingMode() == tosa::RoundingMode::DOUBLE_ROUND
          ? tosa::RoundingMode::DOUBLE_ROUND
          : tosa::RoundingMode::SINGLE_ROUND;
  Value result = createGeneric(
      rewriter, loc,
      {signless(op.getInput()), multiplier, op.getShift(),
       signless(op.getInputZp()), signless(op.getOutputZp())},
      tensor::EmptyOp::create(rewriter, loc, type.getShape(), element),
      {all, channel, channel, first, first, all},
      [&](ScalarBuilder &b, ValueRange x) {
        Type wide = x[0].getType().isInteger(64) ? x[0].getType() : word;
        Value value = b.apply<arith::SubIOp>(
            b.convert(x[0], wide, op.getInputUnsigned()),
            b.convert(x[3], wide, op.getInputUnsigned()));
        value = tosa::ApplyScaleOp::create(b, word, value, x[1], x[2], mode);
        value = b.apply<arith::AddIOp>(
            value, b.convert(x[4], word, op.getOutputUnsigned()));
        if (width < 32)
          value =
              op.getOutputUnsigned()
                  ? b.clamp(value, 0, llvm::maxUIntN(width))
                  : b.clamp(value, llvm::minIntN(width), llvm::maxIntN(width));
        return b.convert(value, element);
      });
  rewriter.replaceOp(op, reinterpret(rewriter, loc, result, type));
}

/// Each element of the result looks through the indices for its own.
static void lowerScatter(tosa::ScatterOp op, RewriterBase &rewriter) {
  AffineExpr n, k, c, w;
  bindDims(op.getContext(), n, k, c, w);
  SmallVector<SmallVector<AffineExpr, 4>> accesses = {
      {n, w}, {n, w, c}, {n, k, c}};
  rewriter.replaceOp(
      op, createGeneric(rewriter, op.getLoc(), {op.getIndices(), op.getInput()},
                        op.getValuesIn(),
                        AffineMap::inferFromExprList(accesses, op.getContext()),
                        [](ScalarBuilder &b, ValueRange x) -> Value {
                          Value row = b.convert(linalg::IndexOp::create(b, 1),
                                                x[0].getType());
                          Value hit = arith::CmpIOp::create(
                              b, arith::CmpIPredicate::eq, x[0], row);
                          return arith::SelectOp::create(b, hit, x[1], x[2]);
                        }));
}

//===----------------------------------------------------------------------===//
// Extremes of floats, which upstream starts from the largest finite value
//===----------------------------------------------------------------------===//

static Value createFill(ImplicitLocOpBuilder &b, ArrayRef<int64_t> shape,
                        Value value) {
  Value empty = tensor::EmptyOp::create(b, shape, value.getType());
  return linalg::FillOp::create(b, value, empty).getResult(0);
}

namespace {
struct Extreme {
  /// What a reduction starts from, and what changes no result.
  Value getNeutral(ImplicitLocOpBuilder &b, Type type) const {
    const auto &format = cast<FloatType>(type).getFloatSemantics();
    return arith::ConstantOp::create(
        b, b.getFloatAttr(type, ignoresNaN ? APFloat::getQNaN(format)
                                           : APFloat::getInf(format, isMax)));
  }

  Value combine(ScalarBuilder &b, Value x, Value y) const {
    if (ignoresNaN)
      return isMax ? b.apply<arith::MaxNumFOp>(x, y)
                   : b.apply<arith::MinNumFOp>(x, y);
    return isMax ? b.apply<arith::MaximumFOp>(x, y)
                 : b.apply<arith::MinimumFOp>(x, y);
  }

  /// Returns the extremes of `input` along `axis`, without that axis.
  Value reduce(ImplicitLocOpBuilder &b, Value input, unsigned axis) const {
    auto type = cast<RankedTensorType>(input.getType());
    SmallVector<int64_t> shape(type.getShape());
    shape.erase(shape.begin() + axis);
    AffineMap all = b.getMultiDimIdentityMap(type.getRank());
    return createGeneric(
        b, b.getLoc(), input,
        createFill(b, shape, getNeutral(b, type.getElementType())),
        {all, all.dropResult(axis)},
        [&](ScalarBuilder &s, ValueRange x) { return combine(s, x[1], x[0]); });
  }

  bool isMax;
  bool ignoresNaN;
};
} // namespace

template <typename Op>
static Extreme getExtreme(Op op) {
  return {!std::is_same_v<Op, tosa::ReduceMinOp>,
          op.getNanMode() == tosa::NanPropagationMode::IGNORE};
}

template <typename Op>
static Value buildReduction(ImplicitLocOpBuilder &b, Op op) {
  return createReshape(b, op.getLoc(),
                       getExtreme(op).reduce(b, op.getInput(), op.getAxis()),
                       op.getType().getShape());
}

/// Finds the maximum, then the first place that holds it. Where NaNs are
/// ignored, that is 0 if there is nothing else.
static Value buildArgMax(ImplicitLocOpBuilder &b, tosa::ArgMaxOp op) {
  Extreme extreme = getExtreme(op);
  ShapedType input = op.getInput().getType();
  Type index = op.getType().getElementType();
  Value largest = extreme.reduce(b, op.getInput(), op.getAxis());
  AffineMap all = b.getMultiDimIdentityMap(input.getRank());
  AffineMap kept = all.dropResult(op.getAxis());
  Value last = arith::ConstantIntOp::create(b, index,
                                            input.getDimSize(op.getAxis()) - 1);
  return createGeneric(
      b, op.getLoc(), {op.getInput(), largest},
      createFill(b, op.getType().getShape(), last), {all, kept, kept},
      [&](ScalarBuilder &s, ValueRange x) -> Value {
        using Predicate = arith::CmpFPredicate;
        Value isLargest = arith::CmpFOp::create(s, Predicate::OEQ, x[0], x[1]);
        Value suspect = x[extreme.ignoresNaN ? 1 : 0];
        isLargest = s.apply<arith::OrIOp>(
            isLargest,
            arith::CmpFOp::create(s, Predicate::UNO, suspect, suspect));
        Value here = s.convert(linalg::IndexOp::create(s, op.getAxis()), index);
        return arith::SelectOp::create(
            s, isLargest, s.apply<arith::MinSIOp>(here, x[2]), x[2]);
      });
}

static Value buildMaxPool(ImplicitLocOpBuilder &b, tosa::MaxPool2dOp op) {
  Extreme extreme = getExtreme(op);
  Type element = op.getType().getElementType();
  Value neutral = extreme.getNeutral(b, element);
  ArrayRef<int64_t> pad = op.getPad(), stride = op.getStride();
  Value padded = tensor::PadOp::create(
      b, Type(), op.getInput(),
      getAsIndexOpFoldResult(b.getContext(), {0, pad[0], pad[2], 0}),
      getAsIndexOpFoldResult(b.getContext(), {0, pad[1], pad[3], 0}), neutral);
  // As in linalg's own pooling, an operand that is never read sizes the window.
  Value window = tensor::EmptyOp::create(b, op.getKernel(), element);
  AffineExpr n, y, x, c, row, column;
  bindDims(b.getContext(), n, y, x, c, row, column);
  SmallVector<SmallVector<AffineExpr, 4>> accesses = {
      {n, y * stride[0] + row, x * stride[1] + column, c},
      {row, column},
      {n, y, x, c}};
  return createGeneric(b, op.getLoc(), {padded, window},
                       createFill(b, op.getType().getShape(), neutral),
                       AffineMap::inferFromExprList(accesses, b.getContext()),
                       [&](ScalarBuilder &s, ValueRange in) {
                         return extreme.combine(s, in[2], in[0]);
                       });
}

//===----------------------------------------------------------------------===//
// Resizing, where upstream rounds a negative position the wrong way
//===----------------------------------------------------------------------===//

namespace {
/// For each output along an axis: the inputs on its sides, and its distance
/// from the first in units of `1 / unit`.
struct Samples {
  Samples(int64_t inputs, int64_t outputs, int64_t unit, int64_t step,
          int64_t offset, bool isNearest) {
    for (int64_t i = 0; i < outputs; ++i) {
      int64_t position = i * step + offset;
      int64_t below = llvm::divideFloorSigned(position, unit);
      distances.push_back(int32_t(position - below * unit));
      below += isNearest && 2 * int64_t(distances.back()) >= unit;
      first.push_back(int32_t(std::clamp<int64_t>(below, 0, inputs - 1)));
      second.push_back(int32_t(std::clamp<int64_t>(below + 1, 0, inputs - 1)));
    }
  }

  SmallVector<int32_t> first, second, distances;
};
} // namespace

/// Returns null unless the scale and the offset are constants.
static Value buildResize(ImplicitLocOpBuilder &b, tosa::ResizeOp op) {
  SmallVector<int64_t> scale, offset;
  if (!tosa::getConstShapeValues(op.getScale().getDefiningOp(), scale) ||
      !tosa::getConstShapeValues(op.getOffset().getDefiningOp(), offset))
    return nullptr;
  bool isNearest = op.getMode() == tosa::ResizeMode::NEAREST_NEIGHBOR;
  AffineMap all = b.getMultiDimIdentityMap(4);
  SmallVector<Value> tables;
  SmallVector<AffineMap> maps;
  for (unsigned axis : {0, 1}) {
    Samples samples(op.getInput().getType().getDimSize(axis + 1),
                    op.getType().getDimSize(axis + 1), scale[2 * axis],
                    scale[2 * axis + 1], offset[axis], isNearest);
    for (ArrayRef<int32_t> table :
         {samples.first, samples.second, samples.distances}) {
      tables.push_back(arith::ConstantOp::create(b, b.getI32TensorAttr(table)));
      maps.push_back(all.getSubMap(axis + 1));
    }
  }
  maps.push_back(all);

  Type type = op.getType().getElementType();
  auto body = [&](ScalarBuilder &s, ValueRange x) -> Value {
    Value batch = linalg::IndexOp::create(s, 0);
    Value channel = linalg::IndexOp::create(s, 3);
    auto read = [&](unsigned down, unsigned across) -> Value {
      Value row = s.convert(x[down], s.getIndexType());
      Value column = s.convert(x[3 + across], s.getIndexType());
      return convertScalarToDtype(
          s, s.getLoc(),
          tensor::ExtractOp::create(s, op.getInput(),
                                    ValueRange{batch, row, column, channel}),
          type, /*isUnsignedCast=*/false);
    };
    if (isNearest)
      return read(0, 0);

    // Integer weights are in the units of their axis, and float ones in 1.
    ArithBuilder math(s, s.getLoc());
    auto getWeights = [&](Value distance, int64_t unit) {
      Value whole = s.constant(distance.getType(), unit);
      auto convert = [&](Value value) {
        return convertScalarToDtype(s, s.getLoc(), value, type, false);
      };
      distance = convert(distance);
      whole = convert(whole);
      if (isa<FloatType>(type)) {
        distance = s.apply<arith::DivFOp>(distance, whole);
        whole = convert(s.constant(s.getI32Type(), 1));
      }
      return std::array{math.sub(whole, distance), distance};
    };
    auto rows = getWeights(x[2], scale[0]),
         columns = getWeights(x[5], scale[2]);
    Value sum;
    for (unsigned down : {0, 1})
      for (unsigned across : {0, 1}) {
        Value term =
            math.mul(math.mul(read(down, across), rows[down]), columns[across]);
        sum = sum ? math.add(sum, term) : term;
      }
    return sum;
  };
  return createGeneric(
      b, op.getLoc(), tables,
      tensor::EmptyOp::create(b, op.getType().getShape(), type), maps, body);
}

bool rvp::lowerBySpecification(Operation *op, RewriterBase &rewriter) {
  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  auto replace = [&](Value result) {
    if (result)
      rewriter.replaceOp(op, result);
    return bool(result);
  };
  auto onFloats = [](auto typed) {
    return isa<FloatType>(getElementTypeOrSelf(typed.getInput()));
  };
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case([&](tosa::RescaleOp rescale) {
        lowerRescale(rescale, rewriter);
        return true;
      })
      .Case([&](tosa::ScatterOp scatter) {
        lowerScatter(scatter, rewriter);
        return true;
      })
      .Case([&](tosa::ConcatOp concat) {
        return replace(
            tensor::ConcatOp::create(b, concat.getAxis(), concat.getInput1()));
      })
      .Case<tosa::ReduceMaxOp, tosa::ReduceMinOp>([&](auto reduction) {
        return onFloats(reduction) && replace(buildReduction(b, reduction));
      })
      .Case([&](tosa::ArgMaxOp argMax) {
        return onFloats(argMax) && replace(buildArgMax(b, argMax));
      })
      .Case([&](tosa::MaxPool2dOp pool) {
        return onFloats(pool) && replace(buildMaxPool(b, pool));
      })
      .Case([&](tosa::ResizeOp resize) {
        return replace(buildResize(b, resize));
      })
      .Default(false);
}
