//===- RVPToLLVM.cpp - Lower rvp ops for one generation of P --------------===//

#include "InstructionBuilder.h"
#include "KernelOps.h"
#include "Selects.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Func/Transforms/FuncConversions.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/DialectConversion.h"
#include "rvp/Conversion/Passes.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "llvm/Support/FormatVariadic.h"

namespace rvp {
#define GEN_PASS_DEF_RVPTOLLVM
#include "rvp/Conversion/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

using Rewriter = ConversionPatternRewriter;

static Value addBytes(OpBuilder &builder, Location loc, Value base,
                      LLVM::GEPArg bytes) {
  return LLVM::GEPOp::create(builder, loc, base.getType(), builder.getI8Type(),
                             base, ArrayRef(bytes));
}

static Value addConstant(OpBuilder &builder, Location loc, Value base,
                         int64_t bytes) {
  if (bytes == 0)
    return base;
  // A constant index of a GEP has 29 bits.
  if (llvm::isInt<LLVM::kGEPConstantBitWidth>(bytes))
    return addBytes(builder, loc, base, int32_t(bytes));
  Value index =
      LLVM::ConstantOp::create(builder, loc, builder.getI32Type(), bytes);
  return addBytes(builder, loc, base, index);
}

static unsigned getAlignment(Type type) {
  return llvm::PowerOf2Ceil(llvm::divideCeil(type.getIntOrFloatBitWidth(), 8));
}

namespace {

/// Turns pointers into LLVM's and register vectors into integers.
class RegisterTypeConverter : public TypeConverter {
public:
  explicit RegisterTypeConverter(const Target &target) : target(target) {
    addConversion([](Type type) { return type; });
    addConversion([](PointerType type) -> Type {
      return LLVM::LLVMPointerType::get(type.getContext());
    });
    addConversion([](VectorType type) -> Type {
      if (!isRegisterVector(type))
        return type;
      return IntegerType::get(type.getContext(),
                              type.getNumElements() *
                                  type.getElementTypeBitWidth());
    });
  }

  const Target &target;
};

/// Lowers an op with one result to what `Derived::lower` returns.
template <typename Derived, typename OpTy>
struct Lowering : OpConversionPattern<OpTy> {
  using OpConversionPattern<OpTy>::OpConversionPattern;

  LogicalResult matchAndRewrite(OpTy op, typename OpTy::Adaptor adaptor,
                                Rewriter &rewriter) const override {
    Type type = this->getTypeConverter()->convertType(op->getResultTypes()[0]);
    FailureOr<Value> result =
        static_cast<const Derived *>(this)->lower(op, adaptor, type, rewriter);
    if (failed(result))
      return failure();
    rewriter.replaceOp(op, *result);
    return success();
  }

  const Target &getTarget() const {
    return this->template getTypeConverter<RegisterTypeConverter>()->target;
  }
};

template <typename OpTy>
struct LowerRegisterOp : Lowering<LowerRegisterOp<OpTy>, OpTy> {
  using Lowering<LowerRegisterOp, OpTy>::Lowering;

  FailureOr<Value> lower(Operation *op, typename OpTy::Adaptor adaptor, Type,
                         Rewriter &rewriter) const {
    const Target &target = this->getTarget();
    if (adaptor.getOperands().back().getType().getIntOrFloatBitWidth() >
        target.xlen)
      return op->emitOpError() << "is wider than a register of RV32";
    auto function = op->getParentOfType<func::FuncOp>();
    bool ordered = function && hasFlag(function, Flag::Kernel);
    return InstructionBuilder(rewriter, op->getLoc(), target, ordered)
        .build(op, adaptor.getOperands());
  }
};

struct LowerAddress : Lowering<LowerAddress, AddressOp> {
  using Lowering::Lowering;

  Value lower(AddressOp op, OpAdaptor adaptor, Type, Rewriter &rewriter) const {
    LowerToLLVMOptions options(getContext());
    options.overrideIndexBitwidth(getTarget().xlen);
    LLVMTypeConverter converter(getContext(), options);
    MemRefType type = op.getBuffer().getType();
    auto descriptor = UnrealizedConversionCastOp::create(
        rewriter, op.getLoc(), converter.convertType(type),
        adaptor.getBuffer());
    return MemRefDescriptor(descriptor.getResult(0))
        .bufferPtr(rewriter, op.getLoc(), converter, type);
  }
};

struct LowerAdvance : Lowering<LowerAdvance, AdvanceOp> {
  using Lowering::Lowering;

  Value lower(AdvanceOp op, OpAdaptor adaptor, Type type,
              Rewriter &rewriter) const {
    Location loc = op.getLoc();
    Value base = adaptor.getBase();
    int64_t bytes = op.getBytes();
    if (!op.getOrdered() || !llvm::isInt<31>(bytes) || getTarget().isHost)
      return addConstant(rewriter, loc, base, bytes);

    // A pointer that stays in one register leaves no gap for others to fill.
    bool isLastUse =
        op.getBase().getParentBlock() == op->getBlock() &&
        llvm::all_of(op.getBase().getUsers(), [&](Operation *user) {
          return user == op || (user->getBlock() == op->getBlock() &&
                                user->isBeforeInBlock(op));
        });
    auto addImmediate = [&](Value value, int64_t immediate) {
      return buildInlineAsm(rewriter, loc, value.getType(),
                            llvm::formatv("addi $0, $1, {0}", immediate).str(),
                            isLastUse ? "=r,0" : "=r,r", value,
                            /*ordered=*/true);
    };
    int64_t first = std::clamp<int64_t>(bytes, -2048, 2047);
    if (first == bytes)
      return addImmediate(base, bytes);
    if (llvm::isInt<12>(bytes - first))
      return addImmediate(addImmediate(base, first), bytes - first);

    int64_t low = llvm::SignExtend64<12>(bytes);
    Value offset = buildInlineAsm(
        rewriter, loc, rewriter.getIntegerType(getTarget().xlen),
        llvm::formatv("lui $0, {0}", ((bytes - low) >> 12) & 0xfffff).str(),
        "=r", {}, /*ordered=*/true);
    if (low != 0)
      offset = addImmediate(offset, low);
    return addBytes(rewriter, loc, base, offset);
  }
};

struct LowerIndex : Lowering<LowerIndex, IndexOp> {
  using Lowering::Lowering;

  Value lower(IndexOp op, OpAdaptor adaptor, Type, Rewriter &rewriter) const {
    Value bytes = adaptor.getBytes();
    if (bytes.getType().isIndex())
      bytes = arith::IndexCastOp::create(
          rewriter, op.getLoc(), rewriter.getIntegerType(getTarget().xlen),
          bytes);
    return addBytes(rewriter, op.getLoc(), adaptor.getBase(), bytes);
  }
};

struct LowerDiffers : Lowering<LowerDiffers, DiffersOp> {
  using Lowering::Lowering;

  Value lower(DiffersOp op, OpAdaptor adaptor, Type, Rewriter &rewriter) const {
    return LLVM::ICmpOp::create(rewriter, op.getLoc(), LLVM::ICmpPredicate::ne,
                                adaptor.getLhs(), adaptor.getRhs());
  }
};

struct LowerLess : Lowering<LowerLess, LessOp> {
  using Lowering::Lowering;

  Value lower(LessOp op, OpAdaptor adaptor, Type type,
              Rewriter &rewriter) const {
    Location loc = op.getLoc();
    if (getTarget().isHost)
      return LLVM::ZExtOp::create(
          rewriter, loc, type,
          LLVM::ICmpOp::create(rewriter, loc, LLVM::ICmpPredicate::slt,
                               adaptor.getLhs(), adaptor.getRhs()));
    Type word = rewriter.getIntegerType(getTarget().xlen);
    SmallVector<Value, 2> operands;
    auto use = [&](Value value) {
      operands.push_back(
          word == type ? value
                       : LLVM::SExtOp::create(rewriter, loc, word, value));
      return "$" + std::to_string(operands.size());
    };
    std::string text =
        matchPattern(op.getLhs(), m_Zero()) ? "zero" : use(adaptor.getLhs());
    APInt bound;
    if (matchPattern(op.getRhs(), m_ConstantInt(&bound)) &&
        bound.isSignedIntN(12))
      text = llvm::formatv("slti $0, {0}, {1}", text, bound.getSExtValue());
    else
      text = "slt $0, " + text + ", " + use(adaptor.getRhs());
    std::string constraints = "=r";
    for (size_t i = 0; i < operands.size(); ++i)
      constraints += ",r";
    return buildInlineAsm(rewriter, loc, type, text, constraints, operands,
                          /*ordered=*/true);
  }
};

struct LowerLoad : Lowering<LowerLoad, LoadOp> {
  using Lowering::Lowering;

  Value lower(LoadOp op, OpAdaptor adaptor, Type type,
              Rewriter &rewriter) const {
    Value address =
        addConstant(rewriter, op.getLoc(), adaptor.getBase(), op.getOffset());
    return LLVM::LoadOp::create(rewriter, op.getLoc(), type, address,
                                getAlignment(type), op.getOrdered());
  }
};

struct LowerStore : OpConversionPattern<StoreOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(StoreOp op, OpAdaptor adaptor,
                                Rewriter &rewriter) const override {
    Value address =
        addConstant(rewriter, op.getLoc(), adaptor.getBase(), op.getOffset());
    Value value = adaptor.getValue();
    rewriter.replaceOpWithNewOp<LLVM::StoreOp>(
        op, value, address, getAlignment(value.getType()), op.getOrdered());
    return success();
  }
};

struct LowerConstant : Lowering<LowerConstant, arith::ConstantOp> {
  using Lowering::Lowering;

  Value lower(arith::ConstantOp op, OpAdaptor, Type type,
              Rewriter &rewriter) const {
    APInt bits(type.getIntOrFloatBitWidth(), 0);
    for (auto [index, lane] :
         llvm::enumerate(cast<DenseIntElementsAttr>(op.getValue())))
      bits.insertBits(lane, index * lane.getBitWidth());
    return LLVM::ConstantOp::create(rewriter, op.getLoc(), type, bits);
  }
};

template <typename ArithOp, typename LLVMOp>
struct LowerBitwise : Lowering<LowerBitwise<ArithOp, LLVMOp>, ArithOp> {
  using Lowering<LowerBitwise, ArithOp>::Lowering;

  Value lower(ArithOp op, typename ArithOp::Adaptor adaptor, Type,
              Rewriter &rewriter) const {
    return LLVMOp::create(rewriter, op.getLoc(), adaptor.getLhs(),
                          adaptor.getRhs());
  }
};

struct LowerMultiply : Lowering<LowerMultiply, arith::MulIOp> {
  using Lowering::Lowering;

  FailureOr<Value> lower(arith::MulIOp op, OpAdaptor adaptor, Type type,
                         Rewriter &rewriter) const {
    if (getElementTypeOrSelf(op.getType()) != type)
      return rewriter.notifyMatchFailure(op, "more than one lane");
    return Value(LLVM::MulOp::create(rewriter, op.getLoc(), adaptor.getLhs(),
                                     adaptor.getRhs()));
  }
};

struct LowerExtract : Lowering<LowerExtract, vector::ExtractOp> {
  using Lowering::Lowering;

  FailureOr<Value> lower(vector::ExtractOp op, OpAdaptor adaptor, Type type,
                         Rewriter &rewriter) const {
    if (op.hasDynamicPosition() || op.getNumIndices() != 1 || !type.isInteger())
      return rewriter.notifyMatchFailure(op, "not one known lane");
    Location loc = op.getLoc();
    Value word = adaptor.getSource();
    if (int64_t shift =
            op.getStaticPosition()[0] * type.getIntOrFloatBitWidth())
      word = LLVM::AShrOp::create(
          rewriter, loc, word,
          LLVM::ConstantOp::create(rewriter, loc, word.getType(), shift));
    if (word.getType() != type)
      word = LLVM::TruncOp::create(rewriter, loc, type, word);
    return word;
  }
};

struct LowerBroadcast : Lowering<LowerBroadcast, vector::BroadcastOp> {
  using Lowering::Lowering;

  FailureOr<Value> lower(vector::BroadcastOp op, OpAdaptor adaptor, Type type,
                         Rewriter &rewriter) const {
    if (!op.getSourceType().isInteger())
      return rewriter.notifyMatchFailure(op, "not a scalar");
    Location loc = op.getLoc();
    Value lane = adaptor.getSource();
    if (lane.getType() == type)
      return lane;
    APInt ones =
        APInt::getSplat(type.getIntOrFloatBitWidth(),
                        APInt(lane.getType().getIntOrFloatBitWidth(), 1));
    Value wide = LLVM::ZExtOp::create(rewriter, loc, type, lane);
    Value factor = LLVM::ConstantOp::create(rewriter, loc, type, ones);
    return Value(LLVM::MulOp::create(rewriter, loc, wide, factor));
  }
};

/// The bits stay as they are.
template <typename OpTy>
struct LowerCast : Lowering<LowerCast<OpTy>, OpTy> {
  using Lowering<LowerCast, OpTy>::Lowering;

  Value lower(OpTy, typename OpTy::Adaptor adaptor, Type, Rewriter &) const {
    return adaptor.getSource();
  }
};

/// A window that starts inside the first of two registers.
struct LowerShuffle : Lowering<LowerShuffle, vector::ShuffleOp> {
  using Lowering::Lowering;

  FailureOr<Value> lower(vector::ShuffleOp op, OpAdaptor adaptor, Type type,
                         Rewriter &rewriter) const {
    ArrayRef<int64_t> mask = op.getMask();
    int64_t count = int64_t(mask.size()), first = mask.front();
    if (op.getType() != op.getV1VectorType() || !type.isInteger() ||
        op.getType() != op.getV2VectorType() || first <= 0 || first >= count ||
        !llvm::all_of(llvm::seq(count), [&](int64_t i) {
          return mask[i] == first + i || mask[i] < 0;
        }))
      return rewriter.notifyMatchFailure(op, "not a window");
    Location loc = op.getLoc();
    auto bits = [&](int64_t lanes) {
      return LLVM::ConstantOp::create(
          rewriter, loc, type, lanes * type.getIntOrFloatBitWidth() / count);
    };
    Value low =
        LLVM::LShrOp::create(rewriter, loc, adaptor.getV1(), bits(first));
    if (*llvm::max_element(mask) < count)
      return low;
    Value high = LLVM::ShlOp::create(rewriter, loc, adaptor.getV2(),
                                     bits(count - first));
    return Value(LLVM::OrOp::create(rewriter, loc, low, high));
  }
};

struct LowerMemory : OpConversionPattern<MemoryOp> {
  using Base::Base;
  LogicalResult matchAndRewrite(MemoryOp op, OpAdaptor,
                                Rewriter &rewriter) const override {
    Location loc = op.getLoc();
    Value arena = AddressOp::create(
        rewriter, loc, rewriter.getType<PointerType>(), op.getArena());
    Value slot = addConstant(rewriter, loc, rewriter.getRemappedValue(arena),
                             int64_t(op.getSlot()));
    LowerToLLVMOptions options(getContext());
    options.overrideIndexBitwidth(getCodegenOptions(op).target.xlen);
    LLVMTypeConverter converter(getContext(), options);
    Value address = LLVM::LoadOp::create(rewriter, loc, slot.getType(), slot,
                                         options.getIndexBitwidth() / 8);
    Value buffer = MemRefDescriptor::fromStaticShape(rewriter, loc, converter,
                                                     op.getType(), address);
    rewriter.replaceOpWithNewOp<UnrealizedConversionCastOp>(op, op.getType(),
                                                            buffer);
    return success();
  }
};

/// The emitter decides what a marker is, so until then it is a call.
struct LowerMarker : OpConversionPattern<MarkerOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(MarkerOp op, OpAdaptor,
                                Rewriter &rewriter) const override {
    Value index = LLVM::ConstantOp::create(
        rewriter, op.getLoc(), rewriter.getI32Type(), int64_t(op.getIndex()));
    rewriter.replaceOpWithNewOp<LLVM::CallOp>(op, TypeRange(), kMarkerFunction,
                                              index);
    return success();
  }
};

struct RVPToLLVM : rvp::impl::RVPToLLVMBase<RVPToLLVM> {
  void runOnOperation() override {
    MLIRContext *context = &getContext();
    Target isa = getCodegenOptions(getOperation()).target;
    RegisterTypeConverter converter(isa);
    branchOnSelects(getOperation());
    if (getAnnotation<ProgramAttr>(getOperation())) {
      auto builder = OpBuilder::atBlockBegin(getOperation().getBody());
      LLVM::LLVMFuncOp::create(
          builder, builder.getUnknownLoc(), kMarkerFunction,
          LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(context),
                                      builder.getI32Type()));
    }

    ConversionTarget target(*context);
    target.addIllegalDialect<RVPDialect>();
    target.addLegalDialect<LLVM::LLVMDialect>();
    target.addLegalOp<UnrealizedConversionCastOp>();
    target.addDynamicallyLegalOp<func::FuncOp>([&](func::FuncOp op) {
      return converter.isSignatureLegal(op.getFunctionType());
    });
    target.addDynamicallyLegalDialect<arith::ArithDialect, func::FuncDialect,
                                      vector::VectorDialect>(
        [&](Operation *op) { return converter.isLegal(op); });

    RewritePatternSet patterns(context);
    patterns
        .add<LowerAddress, LowerAdvance, LowerIndex, LowerDiffers, LowerLess,
             LowerMarker, LowerMemory, LowerLoad, LowerStore, LowerConstant,
             LowerExtract, LowerBroadcast, LowerShuffle, LowerMultiply,
             LowerCast<vector::BitCastOp>, LowerCast<vector::ShapeCastOp>,
             LowerBitwise<arith::AndIOp, LLVM::AndOp>,
             LowerBitwise<arith::OrIOp, LLVM::OrOp>,
             LowerBitwise<arith::XOrIOp, LLVM::XOrOp>>(converter, context);
    addRegisterOps<AddOp, SubOp, AddSatOp, SubSatOp, MinOp, MaxOp, MulQOp,
                   MulHOp, MulHAddOp, MulAddOp, RoundingShiftOp, ClipOp, DotOp,
                   CombineOp, SadOp, HalvingAddOp, HalvingSubOp, AbsDiffOp,
                   AbsSatOp, MaskEqualOp, MaskLessOp, MulFixedOp, ShiftLeftOp,
                   ShiftRightOp>(patterns, converter);
    populateFunctionOpInterfaceTypeConversionPattern<func::FuncOp>(patterns,
                                                                   converter);
    populateKernelOpPatterns(patterns, converter, isa);
    populateCallOpTypeConversionPattern(patterns, converter);
    populateReturnOpTypeConversionPattern(patterns, converter);
    scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                         target);

    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    config.buildMaterializations = false;
    if (failed(applyPartialConversion(getOperation(), target,
                                      std::move(patterns), config)))
      signalPassFailure();
  }

  template <typename... Ops>
  static void addRegisterOps(RewritePatternSet &patterns,
                             const TypeConverter &converter) {
    patterns.add<LowerRegisterOp<Ops>...>(converter, patterns.getContext());
  }
};

} // namespace
