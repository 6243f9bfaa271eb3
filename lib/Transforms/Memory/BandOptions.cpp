//===- BandOptions.cpp - The ways to cut one op into bands ----------------===//

#include "BandOptions.h"
#include "NetworkPlanner.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/OpCost.h"
#include "rvp/Analysis/RamUse.h"

using namespace mlir;
using namespace rvp;

/// Limits that keep the table of turns short, and a call worth its overhead.
constexpr int64_t kMaxBands = 256;
constexpr int64_t kLeastPixels = 4;

/// The instructions of one turn, and what its code is worth.
constexpr double kTurnCost = 70;
constexpr double kStageCost = 60;

/// Whether a row that `op` does twice would come out wrong.
static bool readsResult(Operation *op) {
  SmallVector<Touch> touches = getTouches(op);
  return llvm::any_of(touches, [&](const Touch &write) {
    return write.writes && llvm::any_of(touches, [&](const Touch &read) {
             return read.reads && read.root == write.root;
           });
  });
}

static bool mayCut(ConvOp op, unsigned loop) {
  return loop <= kColumn && !op.getFilter() &&
         ConvOp::getDim(op.getInputMap(), loop) &&
         ConvOp::getDim(op.getOutputMap(), loop) &&
         (!op.getSide() || ConvOp::getDim(*op.getSideMap(), loop));
}

static bool mayCut(linalg::GenericOp op, unsigned loop) {
  if (loop >= op.getNumLoops() ||
      !llvm::all_of(
          llvm::make_pointer_range(op.getBody()->without_terminator()),
          wouldOpBeTriviallyDead))
    return false;
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    for (AffineExpr expr : map.getResults()) {
      std::optional<LinearForm> form = getLinearForm(expr, op.getNumLoops());
      if (!form || llvm::any_of(form->strides,
                                [](int64_t stride) { return stride < 0; }))
        return false;
    }
    if (!op.isDpsInit(&operand))
      continue;
    // Each result must see its points in the same order as before.
    auto isEarlier = [&](unsigned other) {
      return !map.isFunctionOfDim(other) && op.getStaticLoopRanges()[other] > 1;
    };
    if (!map.isProjectedPermutation(/*allowZeroInResults=*/true) ||
        llvm::is_contained(cast<MemRefType>(operand.get().getType())
                               .getStridesAndOffset()
                               .first,
                           0) ||
        (!map.isFunctionOfDim(loop) &&
         llvm::any_of(llvm::seq(loop), isEarlier)))
      return false;
  }
  return true;
}

static SmallVector<int64_t> getExtents(Operation *op) {
  if (auto conv = dyn_cast<ConvOp>(op))
    return llvm::to_vector(conv.getSizes().take_front(kGroup));
  return cast<linalg::GenericOp>(op).getStaticLoopRanges();
}

static bool mayCut(Operation *op, unsigned loop) {
  auto conv = dyn_cast<ConvOp>(op);
  return conv ? mayCut(conv, loop) : mayCut(cast<linalg::GenericOp>(op), loop);
}

bool rvp::isValidBand(Operation *op, BandAttr band) {
  return band.isWhole() ||
         (mayCut(op, band.getLoop()) &&
          getExtents(op)[band.getLoop()] == band.getExtent() &&
          (band.getExtent() % band.getRows() == 0 || !readsResult(op)));
}

/// Returns the loop of which one iteration spans the fewest bytes.
static std::optional<unsigned> chooseLoop(Operation *op) {
  auto getSpan = [&](const Occasion &occasion) {
    int64_t bytes = 0;
    for (const Touch &touch : getTouches(op, occasion))
      bytes += touch.bytes.size();
    return bytes;
  };
  std::optional<unsigned> best;
  int64_t least = getSpan({}) * 7 / 8;
  for (auto [loop, extent] : llvm::enumerate(getExtents(op))) {
    if (extent == 1 || !mayCut(op, loop))
      continue;
    if (int64_t span = getSpan({{}, loop, {extent / 2, extent / 2 + 1}});
        span < least) {
      least = span;
      best = loop;
    }
  }
  return best;
}

std::optional<double> rvp::getLayoutGrowth(ConvOp op,
                                           const CodegenOptions &options) {
  ArrayRef<int64_t> sizes = op.getSizes();
  if (!options.packed || sizes[kGroup] == 1 || sizes[7] != 1 || sizes[6] == 1)
    return std::nullopt;
  int64_t row = op.getInputSize()[1] *
                op.getInput().getType().getElementTypeBitWidth() / 8;
  return double(llvm::alignTo(row, options.target.getRegisterBytes())) /
         double(row);
}

/// Fills in the estimates of `option`, which has bands of `rows` along `loop`.
static void estimate(BandOption &option, ConvOp op, const ConvProblem &problem,
                     unsigned loop, int64_t rows,
                     std::optional<double> growth) {
  int64_t extent = op.getSizes()[loop], calls = option.banded.count;
  Window window = loop == kBatch ? Window{extent, 1, extent}
                  : loop == kRow ? problem.rows
                                 : problem.columns;
  int64_t reach = (window.taps - 1) * window.dilation + 1;
  auto [before, after] = window.getHalo();
  bool isClipped = calls > 1 && window.isClipped();

  ShapedType input = op.getInput().getType();
  auto rowBytes =
      int64_t(growth.value_or(1) * double(getBufferBytes(input, 0))) /
      window.inputs;
  bool isCopied = (isClipped || growth) && !mayChangeLayout(op.getInput());
  if (isCopied) {
    option.besideLine = rows * window.stride * rowBytes;
    option.besideWhole = ((rows - 1) * window.stride + reach) * rowBytes;
  } else if (isClipped) {
    option.besideWhole = (before + after) * rowBytes;
  }
  if (calls == 1)
    return;

  double products = (problem.packed ? 0.4 : 2.2) * double(problem.getMacs());
  double cost = (products + 6 * double(problem.getOutputs())) *
                double(calls * rows - extent) / double(extent);
  if (isClipped)
    cost += products * double(before + after) / double(reach * extent) +
            (isCopied ? 0.7 * double(input.getNumElements()) : 0);

  // Each call loads the weights again, and the rows that it shares.
  int64_t channels = problem.groups * problem.channels,
          taps = problem.rows.taps * problem.columns.taps;
  int64_t pixels = problem.getOutputs() / channels / extent * rows;
  double each = 1.5 * double(channels) +
                double(channels * taps * problem.depth * (-pixels & 3)) / 16;
  if (problem.depth == 1)
    each = double(channels * (taps + 8)) +
           double(std::max<int64_t>(reach - window.stride, 0) * rowBytes) / 3;
  option.instructions = cost + double(calls - 1) * each;
}

std::vector<BandOption> rvp::getBandOptions(Operation *op,
                                            const CodegenOptions &options,
                                            bool copiesForSpeed) {
  auto conv = dyn_cast<ConvOp>(op);
  ConvProblem problem = conv ? describeConv(conv, options) : ConvProblem();
  std::optional<unsigned> cut = chooseLoop(op);
  SmallVector<int64_t> extents = getExtents(op);
  unsigned loop = cut.value_or(0);
  int64_t extent = extents.empty() ? 1 : extents[loop],
          points = llvm::product_of(extents) / extent;

  std::vector<BandOption> found;
  auto add = [&](int64_t rows) {
    BandOption &option = found.emplace_back(BandOption{
        {op, BandAttr::get(op->getContext(), 0, loop, rows, extent)}});
    int64_t calls = option.banded.count;
    if (conv)
      estimate(option, conv, problem, loop, rows,
               copiesForSpeed ? getLayoutGrowth(conv, options) : std::nullopt);
    else
      option.instructions =
          double((calls * rows - extent) * points) *
          (2 + estimateCost(op->getRegion(0).front(), options).instructions);
    option.instructions += kStageCost + kTurnCost * double(calls);
  };

  bool mustDivide = readsResult(op);
  int64_t rows =
      std::max(llvm::divideCeilSigned(extent, kMaxBands),
               conv ? llvm::divideCeilSigned(kLeastPixels, points) : 1);
  for (int64_t next = rows; cut && rows < extent && found.size() < 8; ++rows) {
    // A last band that starts early does some rows twice.
    int64_t twice = (rows - extent % rows) % rows;
    if (rows < next ||
        (twice != 0 &&
         (mustDivide ||
          (twice * 25 > extent && (!found.empty() || twice * 8 > extent)))))
      continue;
    add(rows);
    next = rows + (rows + 2) / 3;
  }
  add(extent);
  return found;
}
