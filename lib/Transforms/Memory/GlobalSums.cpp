//===- GlobalSums.cpp - Let a global pool take its input in bands ---------===//

#include "GlobalSums.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "rvp/Analysis/ConvValues.h"
#include "rvp/Codegen/Contraction/ConvProblem.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;

bool rvp::isGlobalSum(ConvOp op) {
  ArrayRef<int64_t> sizes = op.getSizes();
  auto isSplat = [](Attribute attr) {
    return cast<DenseElementsAttr>(attr).isSplat();
  };
  auto isWhole = [&](unsigned axis) {
    return sizes[5 + axis] == op.getInputSize()[axis] &&
           op.getPadding()[axis] == 0 &&
           (op.getDilations()[axis] == 1 || sizes[5 + axis] == 1);
  };
  bool fillsInput =
      op.getInput().getType().getNumElements() == llvm::product_of(sizes) &&
      op.getOutput().getType().getNumElements() ==
          sizes[kBatch] * sizes[kGroup];
  return op.getOthers().empty() && isSplat(*op.getWeights()) &&
         isSplat(op.getBias()) && llvm::all_of(op.getParameters(), isSplat) &&
         sizes[kChannel] == 1 && isWhole(0) && isWhole(1) &&
         op.getInputSize()[0] * op.getInputSize()[1] * sizes[7] > 1 &&
         sizes[kRow] == 1 && sizes[kColumn] == 1 && fillsInput &&
         op.getBody()->getOps<LookupOp>().empty() &&
         op.getOutputMap().isProjectedPermutation(
             /*allowZeroInResults=*/true) &&
         op.getInputMap().isProjectedPermutation(/*allowZeroInResults=*/true);
}

void rvp::splitSum(ConvOp op) {
  ScalarBuilder builder(op);
  Location loc = op.getLoc();
  Type word = op.getBias().getElementType();
  ArrayRef<int64_t> sizes = op.getSizes();
  Value sums = memref::AllocOp::create(
      builder, MemRefType::get({sizes[kBatch], sizes[kGroup]}, word));
  createCopy(builder, loc, builder.constant(word, 0), sums);

  // The loops are the coordinates of the input, or those that the sums have.
  AffineExpr n, y, x, g, c, zero = builder.getAffineConstantExpr(0);
  bindDims(op.getContext(), n, y, x, g, c);
  auto getMap = [&](unsigned loops, ArrayRef<AffineExpr> results) {
    return AffineMap::get(loops, 0, results, op.getContext());
  };
  SmallVector<AffineExpr> loops;
  SmallVector<utils::IteratorType> iterators;
  for (unsigned axis = 0; axis < 5; ++axis) {
    bool isUsed = op.getInputMap().isFunctionOfDim(axis) || axis == kBatch ||
                  axis == kGroup;
    loops.push_back(isUsed ? builder.getAffineDimExpr(iterators.size()) : zero);
    if (isUsed)
      iterators.push_back(axis == kBatch || axis == kGroup
                              ? utils::IteratorType::parallel
                              : utils::IteratorType::reduction);
  }
  AffineMap coordinates = getMap(iterators.size(), loops);
  linalg::GenericOp::create(
      builder, ValueRange(op.getInput()), sums,
      ArrayRef{op.getInputMap().compose(coordinates),
               getMap(5, {n, g}).compose(coordinates)},
      iterators, [&](OpBuilder &nested, Location, ValueRange arguments) {
        ScalarBuilder body(loc, nested);
        Value term = body.convert(arguments[0], word, op.getInputUnsigned());
        linalg::YieldOp::create(body,
                                body.apply<arith::AddIOp>(arguments[1], term));
      });

  int64_t weight = ConvWeights(op).get(0, 0);
  auto start = uint64_t(getChannelValues(op.getBias()).front()) -
               uint64_t(weight * op.getInputZeroPoint()) *
                   uint64_t(llvm::product_of(sizes.take_back(3)));
  Operation *epilogue = linalg::GenericOp::create(
      builder, sums, ValueRange(op.getOutput()),
      ArrayRef{builder.getMultiDimIdentityMap(2),
               op.getOutputMap().compose(getMap(2, {n, zero, zero, y, zero}))},
      SmallVector<utils::IteratorType>(2, utils::IteratorType::parallel),
      [&](OpBuilder &nested, Location, ValueRange arguments) {
        ScalarBuilder body(loc, nested);
        IRMapping mapping;
        mapping.map(op.getBody()->getArgument(0),
                    body.apply<arith::AddIOp>(
                        body.apply<arith::MulIOp>(arguments[0], weight),
                        int64_t(start)));
        for (auto [argument, values] : llvm::zip_equal(
                 op.getBody()->getArguments().drop_front(), op.getParameters()))
          mapping.map(argument,
                      body.constant(argument.getType(),
                                    getChannelValues(values).front()));
        for (Operation &inner : op.getBody()->without_terminator())
          body.clone(inner, mapping);
        linalg::YieldOp::create(
            body, mapping.lookup(op.getBody()->getTerminator()->getOperand(0)));
      });
  epilogue->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  op.erase();
}
