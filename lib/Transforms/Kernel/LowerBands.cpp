//===- LowerBands.cpp - Run the turns of bands from a table ---------------===//

#include "ModuleSymbols.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/PointerLoop.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Kernel/Passes.h"
#include "rvp/Transforms/Utils/TensorOps.h"

#include <numeric>

namespace rvp {
#define GEN_PASS_DEF_LOWERBANDS
#include "rvp/Transforms/Kernel/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Builds a loop that reads a turn from the table and jumps to its region.
static void lower(BandsOp op, ModuleSymbols &symbols) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  ArrayRef<int64_t> schedule = op.getSchedule();
  if (schedule.empty())
    return op.erase();
  auto bytes = int64_t(llvm::PowerOf2Ceil(llvm::divideCeil(
      llvm::bit_width(uint64_t(*llvm::max_element(schedule) | 1)), 8)));
  Type entry = builder.getIntegerType(8 * bytes),
       pointer = builder.getType<PointerType>();
  ConstantWriter writer(
      RankedTensorType::get({int64_t(schedule.size())}, entry));
  for (auto [index, number] : llvm::enumerate(schedule))
    writer.set(int64_t(index), number);
  Value start = AddressOp::create(
      builder, pointer,
      symbols.createConstant(builder, "turns", writer.finish()));
  Value end = AdvanceOp::create(builder, pointer, start,
                                bytes * int64_t(schedule.size()));

  auto buildTurn = [&](OpBuilder &nested, Location loc, ValueRange arguments) {
    ImplicitLocOpBuilder body(loc, nested);
    Value turn = arguments.front();
    auto read = [&](int64_t index) -> Value {
      return arith::IndexCastUIOp::create(
          body, body.getIndexType(),
          LoadOp::create(body, entry, turn, index * bytes));
    };
    auto cases = int64_t(op.getStages().size()) - 1;
    auto choice = scf::IndexSwitchOp::create(
        body, pointer, read(0),
        llvm::to_vector(llvm::seq<int64_t>(1, cases + 1)), cases);
    Value next = choice.getResult(0);
    scf::ConditionOp::create(body, DiffersOp::create(body, next, end), next);
    for (auto [region, stage] :
         llvm::zip_equal(choice->getRegions(), op.getStages())) {
      region.takeBody(stage);
      Block &block = region.front();
      int64_t count = block.getNumArguments();
      body.setInsertionPointToStart(&block);
      for (BlockArgument argument : block.getArguments())
        argument.replaceAllUsesWith(read(1 + argument.getArgNumber()));
      block.eraseArguments(0, count);
      block.back().erase();
      body.setInsertionPointToEnd(&block);
      scf::YieldOp::create(body, Value(AdvanceOp::create(body, pointer, turn,
                                                         (1 + count) * bytes)));
    }
  };
  scf::WhileOp::create(
      builder, pointer, start, buildTurn,
      [](OpBuilder &nested, Location loc, ValueRange arguments) {
        scf::YieldOp::create(nested, loc, arguments);
      });
  op.erase();
}

/// Builds a loop of whole words. Their order is what makes overlap safe.
static void lower(MoveOp op, const CodegenOptions &options) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  std::optional<int64_t> shift =
      op.getFrom() ? getConstantIntValue(op.getFrom()) : std::nullopt;
  auto bytes = int64_t(op.getBytes());
  int64_t size = std::gcd(int64_t(options.target.getRegisterBytes()),
                          std::gcd(bytes, shift.value_or(0))),
          words = bytes / size;
  Type pointer = builder.getType<PointerType>(),
       word = builder.getIntegerType(8 * size);
  int64_t step = op.getDescending() ? -size : size,
          first = op.getDescending() ? (words - 1) * size : 0;
  Value source = AddressOp::create(builder, pointer, op.getSource());
  // A short shift within one buffer needs only one pointer.
  bool isNear =
      shift && op.getSource() == op.getTarget() && llvm::isInt<11>(*shift);
  if (op.getFrom() && !isNear)
    source = IndexOp::create(builder, pointer, source, op.getFrom());
  Value target = AddressOp::create(builder, pointer, op.getTarget());

  auto copy = [&](Value from, Value to, int64_t count) {
    constexpr int64_t kBatch = 4;
    for (int64_t begin = 0; begin < count; begin += kBatch) {
      SmallVector<Value> values;
      for (int64_t i = begin; i < std::min(begin + kBatch, count); ++i)
        values.push_back(LoadOp::create(builder, word, isNear ? to : from,
                                        i * step + (isNear ? *shift : 0),
                                        /*ordered=*/true));
      for (auto [i, value] : llvm::enumerate(values))
        StoreOp::create(builder, value, to, (begin + int64_t(i)) * step,
                        /*ordered=*/true);
    }
  };
  bool isSmall = options.optimize == Optimize::Size || options.squeeze > 1;
  int64_t unroll = std::min<int64_t>(words, isSmall       ? 1
                                            : words < 64  ? 8
                                            : words < 128 ? 16
                                                          : 32);
  SmallVector<Cursor, 2> cursors;
  std::array<Value, 2> starts{source, target};
  for (Value start : llvm::drop_begin(starts, isNear))
    cursors.push_back({builder.createOrFold<AdvanceOp>(pointer, start, first),
                       unroll * step});
  buildPointerLoop(builder, op.getLoc(), words / unroll, cursors, {},
                   [&](ValueRange pointers, ValueRange) {
                     copy(pointers.front(), pointers.back(), unroll);
                     return SmallVector<Value>();
                   });
  copy(cursors.front().pointer, cursors.back().pointer, words % unroll);
  op.erase();
}

namespace {
struct LowerBands : rvp::impl::LowerBandsBase<LowerBands> {
  void runOnOperation() override {
    ModuleSymbols symbols(getOperation());
    CodegenOptions options = getCodegenOptions(getOperation());
    for (MoveOp op : collect<MoveOp>(getOperation()))
      lower(op, options);
    for (BandsOp op : collect<BandsOp>(getOperation()))
      lower(op, symbols);
  }
};
} // namespace
