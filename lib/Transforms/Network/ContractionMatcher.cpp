//===- ContractionMatcher.cpp - Recognise a contraction -------------------===//

#include "ContractionMatcher.h"

#include "ContractionLoops.h"
#include "ContractionRewrites.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/ConvValues.h"
#include "rvp/Analysis/LinearForm.h"

using namespace mlir;
using namespace rvp;

/// The longest filter row or column.
constexpr int64_t kMaxWindowTaps = 4096;
/// Each output at an edge may need a filter row of its own. Past this many
/// taps in all, the padding stays an op.
constexpr int64_t kMaxEdgeTaps = 1 << 15;

//===----------------------------------------------------------------------===//
// The body
//===----------------------------------------------------------------------===//

static Type getElementType(const Factor &factor) {
  return getElementTypeOrSelf(factor.operand->get());
}

static Interval getRange(const Factor &factor) {
  return Interval::of(getElementType(factor), factor.isUnsigned) -
         factor.zeroPoint;
}

static std::optional<int64_t> getScalarConstant(linalg::GenericOp op,
                                                Value value) {
  if (auto arg = dyn_cast<BlockArgument>(value);
      arg && arg.getOwner() == op.getBody())
    value = op.getMatchingOpOperand(arg)->get();
  return value.getType().isInteger() ? getConstantWord(value) : std::nullopt;
}

/// Matches extensions of a byte or halfword, and constants added to it.
static std::optional<Factor> matchFactor(linalg::GenericOp op, Value value) {
  if (auto arg = dyn_cast<BlockArgument>(value)) {
    if (arg.getOwner() != op.getBody() ||
        !op.isDpsInput(op.getMatchingOpOperand(arg)) ||
        !isa<RankedTensorType>(op.getMatchingOpOperand(arg)->get().getType()) ||
        !(arg.getType().isInteger(8) || arg.getType().isInteger(16)))
      return std::nullopt;
    return Factor{op.getMatchingOpOperand(arg)};
  }
  Operation *def = value.getDefiningOp();
  if (!isa<arith::ExtSIOp, arith::ExtUIOp, arith::AddIOp, arith::SubIOp>(def))
    return std::nullopt;
  Value inner = def->getOperand(0);
  std::optional<Factor> factor = matchFactor(op, inner);
  if (!factor)
    return std::nullopt;
  if (isa<arith::ExtUIOp>(def)) {
    if (isa<BlockArgument>(inner))
      factor->isUnsigned = true;
    return getRange(*factor).min >= 0 ? factor : std::nullopt;
  }
  if (isa<arith::ExtSIOp>(def))
    return factor;
  std::optional<int64_t> constant = getScalarConstant(op, def->getOperand(1));
  if (!constant || !llvm::isInt<18>(*constant))
    return std::nullopt;
  factor->zeroPoint += isa<arith::SubIOp>(def) ? *constant : -*constant;
  bool mayWrap =
      !Interval::of(value.getType(), false).contains(getRange(*factor));
  return mayWrap || !llvm::isInt<18>(factor->zeroPoint) ? std::nullopt : factor;
}

Value rvp::getTerm(linalg::GenericOp op, bool allowsExtremum) {
  if (op.getNumDpsInits() != 1 || op.getNumResults() != 1 ||
      op.hasIndexSemantics() || op.hasDynamicShape() ||
      llvm::is_contained(op.getStaticLoopRanges(), 0) ||
      llvm::any_of(*op.getBody(), std::mem_fn(&Operation::getNumRegions)))
    return nullptr;
  Value acc = op.getRegionOutputArgs().front();
  Operation *sum = op.getBody()->getTerminator()->getOperand(0).getDefiningOp();
  bool combines =
      isa_and_present<arith::AddIOp>(sum) ||
      (allowsExtremum && isa_and_present<arith::MinSIOp, arith::MinUIOp,
                                         arith::MaxSIOp, arith::MaxUIOp>(sum));
  if (!combines || !acc.getType().isInteger() || !getWordWidth(acc.getType()) ||
      !acc.hasOneUse() || *acc.user_begin() != sum)
    return nullptr;
  return sum->getOperand(sum->getOperand(0) == acc);
}

static bool matchTerm(linalg::GenericOp op, Value term,
                      ContractionMatch &match) {
  if (std::optional<Factor> factor = matchFactor(op, term)) {
    match.input = *factor;
    return true;
  }
  Operation *widening = term.getDefiningOp();
  if (!isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(widening))
    widening = nullptr;
  auto product = (widening ? widening->getOperand(0) : term)
                     .getDefiningOp<arith::MulIOp>();
  std::optional<Factor> input =
      product ? matchFactor(op, product.getLhs()) : std::nullopt;
  if (!input)
    return false;
  match.input = *input;
  match.filter = matchFactor(op, product.getRhs());
  std::optional<int64_t> weight = getScalarConstant(op, product.getRhs());
  if (!match.filter && (!weight || !llvm::isInt<16>(*weight)))
    return false;
  match.weight = weight.value_or(1);
  int64_t most = getRange(*input).getMagnitude() *
                 (match.filter ? getRange(*match.filter).getMagnitude()
                               : std::abs(match.weight));
  unsigned bits = product.getType().getIntOrFloatBitWidth();
  if (isa_and_present<arith::ExtUIOp>(widening))
    return llvm::isUIntN(bits, most) && getRange(*input).min >= 0 &&
           (match.filter ? getRange(*match.filter).min : match.weight) >= 0;
  return !widening || llvm::isIntN(bits, most);
}

//===----------------------------------------------------------------------===//
// The maps
//===----------------------------------------------------------------------===//

namespace {
/// Indices into ContractionMatch::sizes.
enum Role : uint8_t { N, Y, X, G, O, KY, KX, C };

/// One dimension of the input: the loops that index it.
struct InputDim {
  LinearForm form;
  std::optional<unsigned> parallel, reduction;
  int64_t before = 0, after = 0;
};

class MapMatcher {
public:
  MapMatcher(const ContractionLoops &loops, ContractionMatch &match)
      : loops(loops), match(match), extents(loops.extents),
        roles(extents.size()) {}

  bool run(bool absorbPads);

private:
  bool readInput();
  void readPads();
  bool assignRoles();
  bool assign(std::optional<unsigned> loop, Role role);
  bool assignWindow(InputDim &dim, unsigned index);
  bool uses(AffineMap map, unsigned loop) {
    return extents[loop] > 1 && map.isFunctionOfDim(loop);
  }
  bool inFilter(unsigned loop) {
    return match.filter && uses(loops.filter, loop);
  }
  /// Rewrites `map` from loops to `coordinates`.
  AffineMap translate(AffineMap map, ArrayRef<Role> coordinates);

  const ContractionLoops &loops;
  ContractionMatch &match;
  SmallVector<int64_t> extents;
  SmallVector<std::optional<Role>> roles;
  SmallVector<InputDim> dims;
  /// The input's dimension for rows and for columns.
  std::array<InputDim *, 2> windowDims{};
};
} // namespace

bool MapMatcher::readInput() {
  SmallVector<bool> seen(extents.size());
  for (AffineExpr expr : loops.input.getResults()) {
    std::optional<LinearForm> form = getLinearForm(expr, extents.size());
    if (!form)
      return false;
    InputDim &dim = dims.emplace_back(InputDim{*form, {}, {}});
    for (auto [loop, stride] : llvm::enumerate(form->strides)) {
      if (stride == 0 || extents[loop] == 1)
        continue;
      std::optional<unsigned> &slot =
          loops.isParallel[loop] ? dim.parallel : dim.reduction;
      if (stride < 0 || slot || std::exchange(seen[loop], true))
        return false;
      slot = loop;
    }
  }
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    bool isParallel = loops.isParallel[loop];
    if (extent > 1 && uses(loops.output, loop) != isParallel)
      return false;
    if (extent > 1 && !seen[loop] &&
        !(isParallel && inFilter(loop) && assign(loop, O)))
      return false;
  }
  return true;
}

void MapMatcher::readPads() {
  while (auto pad = match.source.getDefiningOp<tensor::PadOp>()) {
    Value padding = pad.getConstantPaddingValue();
    std::optional<int64_t> value =
        padding ? getConstantWord(padding) : std::nullopt;
    if (!value || !pad.getLow().empty() || !pad.getHigh().empty())
      return;
    if (match.input.isUnsigned)
      *value &= Interval::of(getElementType(match.input), true).max;
    if (!match.pads.empty() && *value != match.padValue)
      return;
    match.padValue = *value;
    for (auto [dim, low, high] :
         llvm::zip_equal(dims, pad.getStaticLow(), pad.getStaticHigh())) {
      dim.before += low;
      dim.after += high;
    }
    match.pads.insert(match.pads.begin(), pad);
    match.source = pad.getSource();
    match.sourceShape = llvm::to_vector(pad.getSourceType().getShape());
  }
}

bool MapMatcher::assign(std::optional<unsigned> loop, Role role) {
  if (!loop)
    return true;
  if (llvm::is_contained(roles, role))
    return false;
  roles[*loop] = role;
  match.sizes[role] = extents[*loop];
  return true;
}

bool MapMatcher::assignWindow(InputDim &dim, unsigned index) {
  if (dim.parallel && inFilter(*dim.parallel))
    return false;
  assign(dim.parallel, Role(Y + index));
  assign(dim.reduction, Role(KY + index));
  windowDims[index] = &dim;
  Window &window = match.windows[index];
  window.outputs = match.sizes[Y + index];
  window.taps = match.sizes[KY + index];
  window.inputs = match.sourceShape[&dim - dims.data()];
  window.stride = dim.parallel ? dim.form.strides[*dim.parallel] : 1;
  window.dilation = dim.reduction ? dim.form.strides[*dim.reduction] : 1;
  window.padding = dim.before - dim.form.offset;
  return window.taps <= kMaxWindowTaps;
}

bool MapMatcher::assignRoles() {
  auto isPadded = [](const InputDim &dim) { return dim.before || dim.after; };
  // Innermost first, since that is where groups and input channels tend to be.
  SmallVector<InputDim *> windows, pixels;
  for (InputDim &dim : llvm::reverse(dims)) {
    bool isGroup = dim.parallel && inFilter(*dim.parallel);
    // A plain sum's lanes are groups, so it takes any axis for them.
    if (!match.filter && dim.parallel && !dim.reduction && !isPadded(dim))
      isGroup = !llvm::is_contained(roles, G);
    if (isGroup) {
      if (isPadded(dim) || !assign(dim.parallel, G) ||
          !assign(dim.reduction, C))
        return false;
      // Groups that overlap could meet one input element twice in a word.
      if (dim.reduction &&
          dim.form.strides[*dim.parallel] <
              dim.form.strides[*dim.reduction] * extents[*dim.reduction])
        return false;
    } else if (isPadded(dim) || (dim.parallel && dim.reduction)) {
      windows.push_back(&dim);
    } else if (dim.parallel) {
      pixels.push_back(&dim);
    }
  }
  for (InputDim &dim : llvm::reverse(dims))
    if (dim.reduction && !dim.parallel && !isPadded(dim) &&
        !assign(dim.reduction, C))
      windows.push_back(&dim);
  for (InputDim *dim : pixels) {
    if (windows.size() < 2)
      windows.push_back(dim);
    else if (!assign(dim->parallel, N))
      return false;
  }
  llvm::sort(windows, std::greater<>());
  return windows.size() <= 2 &&
         llvm::all_of(llvm::enumerate(windows), [&](auto entry) {
           return assignWindow(*entry.value(), 1 - entry.index());
         });
}

AffineMap MapMatcher::translate(AffineMap map, ArrayRef<Role> coordinates) {
  MLIRContext *context = map.getContext();
  SmallVector<AffineExpr> replacements;
  for (std::optional<Role> role : roles) {
    const Role *position = llvm::find(coordinates, role);
    replacements.push_back(
        position == coordinates.end()
            ? getAffineConstantExpr(0, context)
            : getAffineDimExpr(position - coordinates.begin(), context));
  }
  return map.replaceDimsAndSymbols(replacements, {}, coordinates.size(), 0);
}

bool MapMatcher::run(bool absorbPads) {
  match.source = loops.source;
  match.sourceShape = loops.shape;
  match.gathers = loops.absorbed;
  if (!readInput())
    return false;
  if (absorbPads && cast<ShapedType>(match.source.getType()).getShape() ==
                        ArrayRef(loops.shape))
    readPads();
  if (!assignRoles())
    return false;
  auto [rows, columns] = match.windows;
  auto countKinds = [](const Window &window) {
    return 1 + window.outputs - window.getInterior().size();
  };
  if (countKinds(rows) * countKinds(columns) >
      kMaxEdgeTaps / std::max(rows.taps, columns.taps))
    return false;
  if (match.filter)
    match.filterMap = translate(loops.filter, {G, O, KY, KX, C});
  match.outputMap = translate(loops.output, {N, Y, X, G, O});

  // A window's stride and offset are attributes, not part of the map.
  MLIRContext *context = match.source.getContext();
  SmallVector<AffineExpr> results(
      translate(loops.input, {N, Y, X, G, C}).getResults());
  for (auto [index, dim] : llvm::enumerate(windowDims))
    if (dim)
      results[dim - dims.data()] = getAffineDimExpr(Y + index, context);
  match.inputMap = AffineMap::get(5, 0, results, context);
  return true;
}

/// Whether the position that `map` gives in a filter is a sum of one term for
/// each loop, and a linear one unless the filter `isConstant`.
static bool isSeparable(AffineMap map, bool isConstant) {
  return llvm::all_of(map.getResults(), [&](AffineExpr expr) {
    auto usesLoop = [&](unsigned loop) { return expr.isFunctionOfDim(loop); };
    return getLinearForm(expr, map.getNumDims()) ||
           (isConstant &&
            llvm::count_if(llvm::seq(map.getNumDims()), usesLoop) == 1);
  });
}

/// Matches the loops of `op` as they are, or else cut anew.
static std::optional<ContractionMatch>
matchLoops(linalg::GenericOp op, const ContractionMatch &product) {
  OpOperand *filter = product.filter ? product.filter->operand : nullptr;
  bool isDynamic = filter && !ConstantReader::get(filter->get());
  const ContractionLoops written(op, product.input.operand, filter);
  if (!written.output.isProjectedPermutation(/*allowZeroInResults=*/true) ||
      (filter && !isSeparable(written.filter, !isDynamic)))
    return std::nullopt;
  for (bool skipsGather : {true, false}) {
    ContractionLoops loops = written;
    if ((skipsGather && !loops.skipGather()) || !loops.linearize() ||
        (filter && !isSeparable(loops.filter, !isDynamic)))
      continue;
    do {
      for (bool absorbPads : {!isDynamic, false}) {
        ContractionMatch match = product;
        if (MapMatcher(loops, match).run(absorbPads))
          return match;
      }
    } while (loops.mergeLastReductions() && (!isDynamic || !canRegroup(op)));
  }
  return std::nullopt;
}

std::optional<ContractionMatch> rvp::matchContraction(linalg::GenericOp op,
                                                      std::string &reason) {
  Value term = getTerm(op);
  if (!term)
    return std::nullopt;
  ContractionMatch product;
  if (!matchTerm(op, term, product)) {
    if (op.getNumReductionLoops() > 0)
      reason = "it sums other than 8- or 16-bit values or their products";
    return std::nullopt;
  }
  if (!product.filter && op.getNumReductionLoops() == 0)
    return std::nullopt;

  // The filter is the constant side, or else the one that is less to pack.
  SmallVector<ContractionMatch, 2> choices{product};
  auto getRank = [](const Factor &factor) {
    Value value = factor.operand->get();
    return ConstantReader::get(value)
               ? 0
               : cast<ShapedType>(value.getType()).getNumElements();
  };
  if (product.filter) {
    std::swap(product.input, *product.filter);
    bool isBetter = getRank(*product.filter) < getRank(product.input);
    choices.insert(isBetter ? choices.begin() : choices.end(), product);
  }
  for (const ContractionMatch &choice : choices) {
    // A constant gains more from being packed than loops cost to regroup.
    if (&choice != choices.begin() && getRank(*choices.front().filter) == 0 &&
        canRegroup(op))
      break;
    if (std::optional<ContractionMatch> match = matchLoops(op, choice))
      return match;
  }
  reason = kOtherLoopsReason;
  return std::nullopt;
}
