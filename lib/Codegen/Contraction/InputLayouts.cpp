//===- InputLayouts.cpp - Layouts in which a contraction reads well -------===//

#include "rvp/Codegen/Contraction/InputLayouts.h"

using namespace mlir;
using namespace rvp;

/// A plane larger than this takes its producer's stores out of one pointer's
/// reach, unless the planes' rows are interleaved.
constexpr int64_t kLargePlaneBytes = 512;

std::optional<unsigned> rvp::getInputDim(ConvOp op, Axis axis) {
  for (auto [dim, expr] : llvm::enumerate(op.getInputMap().getResults()))
    if (expr.isFunctionOfDim(axis))
      return dim;
  return std::nullopt;
}

namespace {
class LayoutProposer {
public:
  LayoutProposer(ConvOp op, const ConvProblem &problem,
                 std::optional<unsigned> outermost)
      : op(op), problem(problem), outermost(outermost),
        shape(op.getInput().getType().getShape()) {}

  /// Adds the layout with `axes` in that order, with each choice of halos.
  /// `alignments` are in bytes, and `skew` is added to the groups' stride.
  void add(ArrayRef<Axis> axes, const AxisValues &alignments,
           int64_t skew = 0) {
    bool rows = problem.rows.isClipped(), columns = problem.columns.isClipped();
    for (unsigned halos = 0; halos < 4; ++halos)
      if ((rows || !(halos & 1)) && (columns || !(halos & 2)))
        addOne(axes, alignments, skew, halos & 1, halos & 2);
  }

  std::vector<PaddedLayout> layouts;

private:
  void addOne(ArrayRef<Axis> axes, const AxisValues &alignments, int64_t skew,
              bool rowHalo, bool columnHalo) {
    PaddedLayout layout;
    layout.halo.resize(shape.size());
    if (std::optional<unsigned> dim = getInputDim(op, kRow); dim && rowHalo)
      layout.halo[*dim] = problem.rows.getHalo();
    if (std::optional<unsigned> dim = getInputDim(op, kColumn);
        dim && columnHalo)
      layout.halo[*dim] = problem.columns.getHalo();

    // A dimension of two axes goes where the inner one does.
    SmallVector<std::pair<unsigned, Axis>> inward;
    for (Axis axis : llvm::reverse(axes))
      if (std::optional<unsigned> dim = getInputDim(op, axis))
        if (!llvm::is_contained(llvm::make_first_range(inward), *dim))
          inward.push_back({*dim, axis});
    for (unsigned dim = 0; dim < shape.size(); ++dim)
      if (!llvm::is_contained(llvm::make_first_range(inward), dim))
        inward.push_back({dim, kBatch});

    if (outermost) {
      llvm::erase_if(inward,
                     [&](auto each) { return each.first == *outermost; });
      inward.push_back({*outermost, kBatch});
    }

    int64_t size = 1, offset = 0;
    layout.strides.resize(shape.size());
    for (auto [dim, axis] : inward) {
      if (size > 1) {
        int64_t extra = axis == kGroup ? skew / problem.inputBytes : 0;
        int64_t unit =
            std::max<int64_t>(alignments[axis] / problem.inputBytes, 1);
        size = llvm::divideCeilSigned(size - extra, unit) * unit + extra;
      }
      auto [before, after] = layout.halo[dim];
      layout.strides[dim] = size;
      offset += before * size;
      size *= before + shape[dim] + after;
      layout.order.insert(layout.order.begin(), dim);
    }
    layout.offset = offset;
    // Windows that start inside a word are built from the word after it too.
    layout.hasSlack = problem.packed && problem.depth * problem.inputBytes < 4;
    layout.size = int64_t(llvm::alignTo(size * problem.inputBytes, 8) +
                          (layout.hasSlack ? 8 : 0)) /
                  problem.inputBytes;
    if (!llvm::is_contained(layouts, layout))
      layouts.push_back(std::move(layout));
  }

  ConvOp op;
  const ConvProblem &problem;
  std::optional<unsigned> outermost;
  ArrayRef<int64_t> shape;
};
} // namespace

std::vector<PaddedLayout>
rvp::proposeLayouts(ConvOp op, const ConvProblem &problem,
                    std::optional<unsigned> outermost) {
  LayoutProposer proposer(op, problem, outermost);
  if (!problem.packed) {
    proposer.add({kBatch, kRow, kColumn, kGroup, kChannel}, {1, 1, 1, 1, 1});
    return proposer.layouts;
  }

  int64_t full = problem.registerBytes;
  // Where the lanes are two groups, one instruction joins the low half of the
  // first one's register with the high half of the second's.
  int64_t skew = full == 8 && problem.channels % 2 ? 4 : 0;
  if (problem.depth > 1) {
    SmallVector<Axis> axes{kBatch, kGroup, kRow, kColumn, kChannel};
    for (int64_t pixel : {full, int64_t(4), int64_t(1)})
      proposer.add(axes, {full, full, pixel, full, 1}, skew);
    if (problem.rows.outputs * problem.columns.outputs == 1)
      proposer.add(axes, {full, 1, 1, full, 1}, skew);
    return proposer.layouts;
  }

  // With one input channel to a group, the dots run along the rows of a plane.
  for (bool transposed : {false, true}) {
    const Window &rows = transposed ? problem.columns : problem.rows;
    const Window &columns = transposed ? problem.rows : problem.columns;
    if (transposed && !outermost && rows.inputs == columns.inputs &&
        rows.taps == columns.taps)
      continue;
    Axis outer = transposed ? kColumn : kRow,
         inner = transposed ? kRow : kColumn;
    for (int64_t pitch : {full, int64_t(4), int64_t(1)}) {
      // Rows that are not aligned only serve planes small enough to unroll.
      if (pitch == 1 && rows.outputs * columns.outputs > 16)
        continue;
      AxisValues alignments{full, 1, 1, full, 1};
      alignments[outer] = pitch;
      proposer.add({kBatch, kGroup, outer, inner}, alignments, skew);
      if (pitch == full && problem.groups > 1 &&
          rows.inputs * columns.inputs * problem.inputBytes > kLargePlaneBytes)
        proposer.add({kBatch, outer, kGroup, inner}, alignments, skew);
    }
  }
  return proposer.layouts;
}

SmallVector<Box> rvp::useHalo(ConvOp op, ConvProblem &problem,
                              PaddedLayout &layout,
                              SmallVectorImpl<int64_t> &shape) {
  SmallVector<Box> borders;
  if (layout.halo.empty())
    return borders;
  // Innermost first, so that the outer borders are whole rows with corners.
  for (unsigned dim : llvm::reverse(layout.order)) {
    bool isRow = getInputDim(op, kRow) == dim;
    if (!isRow && getInputDim(op, kColumn) != dim)
      continue;
    Window &window = isRow ? problem.rows : problem.columns;
    auto [before, after] = window.getHalo();
    if (!window.isClipped() || before > layout.halo[dim].first ||
        after > layout.halo[dim].second)
      continue;

    int64_t stride = layout.strides[dim];
    auto addBorder = [&](int64_t start, int64_t width) {
      Box box{*layout.offset + start * stride, {}, {}};
      for (unsigned other : layout.order) {
        box.sizes.push_back(other == dim ? width : shape[other]);
        box.strides.push_back(layout.strides[other]);
      }
      // Taking in the gap after the innermost run makes it whole words.
      if (dim != layout.order.back() && box.strides.size() > 1) {
        int64_t unit = 4 / problem.inputBytes;
        int64_t pitch = box.strides.end()[-2];
        if (box.offset % unit == 0 && pitch % unit == 0)
          box.sizes.back() = int64_t(llvm::alignTo(box.sizes.back(), unit));
      }
      if (width > 0)
        borders.push_back(std::move(box));
    };
    addBorder(-before, before);
    addBorder(window.inputs, after);

    *layout.offset -= before * stride;
    window.padding -= before;
    window.inputs += before + after;
    shape[dim] = window.inputs;
  }
  return borders;
}
