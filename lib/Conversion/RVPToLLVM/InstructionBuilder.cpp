//===- InstructionBuilder.cpp - Register ops as P instructions ------------===//

#include "InstructionBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"
#include "rvp/Conversion/RegisterOps.h"
#include "rvp/Target/InlineAsm.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace rvp;

Value rvp::buildInlineAsm(OpBuilder &builder, Location loc, Type type,
                          StringRef text, StringRef constraints,
                          ValueRange operands, bool ordered) {
  return LLVM::InlineAsmOp::create(
             builder, loc, type, operands, text, constraints, ordered,
             /*is_align_stack=*/false, LLVM::tailcallkind::TailCallKind::None,
             LLVM::AsmDialectAttr(), ArrayAttr())
      .getRes();
}

static unsigned getLaneBits(Value value) {
  return getElementTypeOrSelf(value).getIntOrFloatBitWidth();
}

static StringRef getLaneSuffix(unsigned bits) {
  if (bits == 8)
    return ".b";
  return bits == 16 ? ".h" : ".w";
}

std::string InstructionBuilder::onWords(StringRef stem) const {
  return target.xlen == 32 ? stem.str() : ("p" + stem + ".w").str();
}

Value InstructionBuilder::emit(const Twine &old, const Twine &draft,
                               ValueRange sources, Value acc,
                               unsigned immediate) {
  std::string mnemonic = isOld() ? old.str() : draft.str();
  std::optional<std::string> text = getInlineAsm(target, mnemonic, immediate);
  if (!text) {
    missing = mnemonic;
    return sources.front();
  }
  std::string constraints = sources.size() == 1 ? "=r,r" : "=r,r,r";
  SmallVector<Value, 3> operands(sources);
  if (acc) {
    constraints += ",0";
    operands.push_back(acc);
  }
  return buildInlineAsm(builder, loc, (acc ? acc : sources.front()).getType(),
                        *text, constraints, operands, ordered);
}

Value InstructionBuilder::buildAdd(unsigned bits, bool subtract, Value lhs,
                                   Value rhs) {
  if (bits == lhs.getType().getIntOrFloatBitWidth()) {
    if (subtract)
      return LLVM::SubOp::create(builder, loc, lhs, rhs);
    return LLVM::AddOp::create(builder, loc, lhs, rhs);
  }
  StringRef stem = subtract ? "sub" : "add";
  return emit(stem + Twine(bits), "p" + stem + getLaneSuffix(bits), {lhs, rhs});
}

Value InstructionBuilder::buildDot(DotOp op, Value acc, Value lhs, Value rhs) {
  if (getLaneBits(op.getLhs()) == 16) {
    if (!isOld() || op.getBounded())
      return emit("kmada", "pm2adda.h", {lhs, rhs}, acc);
    // P 0.9 has no halfword dot that wraps, but the negative of two products
    // always fits.
    Value zero = LLVM::ConstantOp::create(builder, loc, acc.getType(), 0);
    return buildAdd(32, true, acc, emit("kmsda", "", {lhs, rhs}, zero));
  }
  if (op.getLhsUnsigned() && op.getRhsUnsigned())
    return emit("umaqa", "pm4addau.b", {lhs, rhs}, acc);
  if (!op.getLhsUnsigned() && !op.getRhsUnsigned())
    return emit("smaqa", "pm4adda.b", {lhs, rhs}, acc);
  if (op.getLhsUnsigned())
    std::swap(lhs, rhs);
  return emit("smaqa.su", "pm4addasu.b", {lhs, rhs}, acc);
}

Value InstructionBuilder::buildSad(Value acc, Value lhs, Value rhs) {
  // The instruction reads all of both registers.
  Type word = builder.getIntegerType(target.xlen);
  if (lhs.getType() != word) {
    lhs = LLVM::ZExtOp::create(builder, loc, word, lhs);
    rhs = LLVM::ZExtOp::create(builder, loc, word, rhs);
  }
  return emit("pbsada", "pabdsumau.b", {lhs, rhs}, acc);
}

Value InstructionBuilder::buildCombine(unsigned width, Value low, bool lowHalf,
                                       Value high, bool highHalf) {
  bool isWidest = 2 * width == target.xlen;
  // The widest packs of equal halves are not on every core with P 0.9.
  if (isOld() && isWidest && lowHalf == highHalf) {
    low = buildCombine(width, low, true, low, false);
    lowHalf = !lowHalf;
  }
  std::string draft = lowHalf ? "ppairo" : "ppaire";
  if (lowHalf != highHalf)
    draft += highHalf ? "o" : "e";
  draft += getLaneSuffix(width);
  if (isWidest && !lowHalf && !highHalf)
    draft = "pack";
  // P 0.9 takes the high half first.
  if (isOld())
    std::swap(low, high);
  return emit(Twine("pk") + (highHalf ? "t" : "b") + (lowHalf ? "t" : "b") +
                  Twine(width),
              draft, {low, high});
}

Value InstructionBuilder::buildMulH(Value lhs, Value rhs) {
  Type type = lhs.getType();
  if (type.isInteger(64))
    return emit("smmul", "pmulh.w", {lhs, rhs});
  Type wide = builder.getI64Type();
  Value wideLhs = LLVM::SExtOp::create(builder, loc, wide, lhs);
  Value wideRhs = LLVM::SExtOp::create(builder, loc, wide, rhs);
  Value product = LLVM::MulOp::create(builder, loc, wideLhs, wideRhs);
  Value amount = LLVM::ConstantOp::create(builder, loc, wide, 32);
  return LLVM::TruncOp::create(
      builder, loc, type, LLVM::AShrOp::create(builder, loc, product, amount));
}

Value InstructionBuilder::buildClip(ClipOp op, Value input) {
  // The clip of a sign-extended word is sign-extended, and need not be again.
  bool extends =
      target.xlen == 64 && op.getType().isInteger(32) &&
      llvm::any_of(op->getUsers(),
                   llvm::IsaPred<arith::IndexCastOp, arith::ExtSIOp>);
  if (extends)
    input = LLVM::SExtOp::create(builder, loc, builder.getI64Type(), input);
  bool isUnsigned = op.getIsUnsigned();
  Value result = emit(isUnsigned ? "uclip32" : "sclip32",
                      onWords(isUnsigned ? "usati" : "sati"), input, nullptr,
                      op.getBits());
  if (!extends)
    return result;
  return LLVM::TruncOp::create(builder, loc, op.getType(), result,
                               LLVM::IntegerOverflowFlags::nsw);
}

FailureOr<Value> InstructionBuilder::build(Operation *op, ValueRange in) {
  unsigned bits = getLaneBits(op->getResult(0));
  if (std::optional<LaneOp> kind = getLaneOp(op)) {
    std::string name = getMnemonic(*kind, bits, target);
    if (name.empty())
      return op->emitOpError()
             << "needs " << (target.hasP() ? "an instruction" : "P")
             << ", which " << target.getISAString() << " lacks";
    auto amount = op->getAttrOfType<IntegerAttr>("amount");
    return emit(name, name, in, nullptr, amount ? amount.getInt() : 0);
  }
  // Words are compared by their low halves.
  auto extremum = [&](StringRef stem, bool isUnsigned) {
    return emit((isUnsigned ? "u" : "s") + stem + "16",
                "p" + stem + (isUnsigned ? "u.h" : ".h"), in);
  };

  Value result =
      TypeSwitch<Operation *, Value>(op)
          .Case([&](AddOp) { return buildAdd(bits, false, in[0], in[1]); })
          .Case([&](SubOp) { return buildAdd(bits, true, in[0], in[1]); })
          .Case([&](MinOp min) { return extremum("min", min.getIsUnsigned()); })
          .Case([&](MaxOp max) { return extremum("max", max.getIsUnsigned()); })
          .Case([&](DotOp dot) { return buildDot(dot, in[0], in[1], in[2]); })
          .Case([&](SadOp) { return buildSad(in[0], in[1], in[2]); })
          .Case([&](CombineOp combine) {
            return buildCombine(combine.getWidth(), in[0], combine.getLowHalf(),
                                in[1], combine.getHighHalf());
          })
          .Case([&](MulQOp) { return emit("kwmmul.u", onWords("mulqr"), in); })
          .Case([&](MulHOp mul) {
            return mul.getRound() ? emit("smmul.u", onWords("mulhr"), in)
                                  : buildMulH(in[0], in[1]);
          })
          .Case([&](MulHAddOp) {
            return emit("kmmac", onWords("mhacc"), in.drop_front(), in[0]);
          })
          .Case([&](MulAddOp) {
            if (isOld())
              return emit("maddr32", "", in.drop_front(), in[0]);
            return buildAdd(32, false, in[0],
                            LLVM::MulOp::create(builder, loc, in[1], in[2]));
          })
          .Case([&](RoundingShiftOp shift) {
            return emit(target.xlen == 32 ? "srai.u" : "srai32.u",
                        onWords("srari"), in, nullptr, shift.getAmount());
          })
          .Case([&](ClipOp clip) { return buildClip(clip, in[0]); });
  if (!missing.empty())
    return op->emitOpError() << "needs " << (target.hasP() ? missing : "P")
                             << ", which " << target.getISAString() << " lacks";
  return result;
}
