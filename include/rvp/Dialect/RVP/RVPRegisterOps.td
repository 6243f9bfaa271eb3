//===- RVPRegisterOps.td - Arithmetic on one register ---------------------===//

#ifndef RVP_DIALECT_RVP_RVPREGISTEROPS_TD
#define RVP_DIALECT_RVP_RVPREGISTEROPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "rvp/Dialect/RVP/RVPBase.td"

class RVP_RegisterOf<list<Type> lanes> : Type<
    And<[FixedVectorOfNonZeroRankOf<lanes>.predicate,
         CPred<"::rvp::isRegisterVector($_self)">]>,
    "32- or 64-bit " # FixedVectorOfNonZeroRankOf<lanes>.summary,
    "::mlir::VectorType">;

def RVP_Register : RVP_RegisterOf<[I8, I16, I32]>;
def RVP_NarrowLanes : RVP_RegisterOf<[I8, I16]>;
def RVP_Words : AnyTypeOf<[I32, RVP_RegisterOf<[I32]>]>;

class RVP_LaneOp<string mnemonic, Type type, dag attributes = (ins),
                 string keywords = "", list<Trait> traits = []>
    : RVP_Op<mnemonic, traits # [Pure, SameOperandsAndResultType]> {
  let arguments = !con((ins type:$lhs, type:$rhs), attributes);
  let results = (outs type:$result);
  let assemblyFormat = keywords # "$lhs `,` $rhs attr-dict `:` type($result)";
}

def RVP_AddOp : RVP_LaneOp<"add", RVP_Register> {
  let summary = "wrapping add of each lane";
}

def RVP_SubOp : RVP_LaneOp<"sub", RVP_Register> {
  let summary = "wrapping subtract of each lane";
}

class RVP_EitherSignOp<string mnemonic, Type type = RVP_NarrowLanes>
    : RVP_LaneOp<mnemonic, type, (ins UnitAttr:$isUnsigned),
                 "(`unsigned` $isUnsigned^)? ">;

def RVP_AddSatOp : RVP_EitherSignOp<"add_sat"> {
  let summary = "saturating add of each lane";
}

def RVP_SubSatOp : RVP_EitherSignOp<"sub_sat"> {
  let summary = "saturating subtract of each lane";
}

def RVP_HalvingAddOp : RVP_EitherSignOp<"halving_add"> {
  let summary = "`(lhs + rhs) >> 1` of each lane, without overflow";
}

def RVP_HalvingSubOp : RVP_EitherSignOp<"halving_sub"> {
  let summary = "`(lhs - rhs) >> 1` of each lane, without overflow";
}

def RVP_AbsDiffOp : RVP_EitherSignOp<"abs_diff"> {
  let summary = "`|lhs - rhs|` of each lane, as an unsigned number";
}

def RVP_MaskEqualOp : RVP_LaneOp<"mask_equal", RVP_NarrowLanes> {
  let summary = "all ones in each lane where `lhs == rhs`, and otherwise 0";
}

def RVP_MaskLessOp : RVP_EitherSignOp<"mask_less"> {
  let summary = "all ones in each lane where `lhs < rhs`, and otherwise 0";
}

def RVP_MulFixedOp : RVP_LaneOp<"mul_fixed", RVP_NarrowLanes,
                                (ins UnitAttr:$round), "(`round` $round^)? "> {
  let summary = "Q7 or Q15 multiply of each lane";
  let description = [{
    On halfwords, `lhs * rhs >> 15`, or with `round`, `(lhs * rhs + 2^14) >> 15`.
    The one product that does not fit, of the least number by itself, saturates.

    ```mlir
    %y = rvp.mul_fixed %x, %gain : vector<2xi16>
    ```
  }];
}

def RVP_AbsSatOp : RVP_Op<"abs_sat", [Pure, SameOperandsAndResultType]> {
  let summary = "saturating absolute value of each signed lane";
  let arguments = (ins RVP_NarrowLanes:$input);
  let results = (outs RVP_NarrowLanes:$result);
  let assemblyFormat = "$input attr-dict `:` type($result)";
}

class RVP_ShiftOp<string mnemonic, Type type, dag attributes = (ins),
                  string keywords = "">
    : RVP_Op<mnemonic, [Pure, SameOperandsAndResultType,
        PredOpTrait<"the amount is less than the bits of a lane", CPred<
          "getAmount() < ::mlir::getElementTypeOrSelf(getType())"
          ".getIntOrFloatBitWidth()">>]> {
  let arguments = !con((ins type:$input,
      ConfinedAttr<I32Attr, [IntMinValue<1>, IntMaxValue<31>]>:$amount),
      attributes);
  let results = (outs type:$result);
  let assemblyFormat =
      keywords # "$input `,` $amount attr-dict `:` type($result)";
}

def RVP_ShiftLeftOp : RVP_ShiftOp<"shift_left", RVP_NarrowLanes,
    (ins UnitAttr:$saturate), "(`saturate` $saturate^)? "> {
  let summary = "left shift of each lane, which wraps or saturates as signed";
}

def RVP_ShiftRightOp : RVP_ShiftOp<"shift_right", RVP_NarrowLanes,
    (ins UnitAttr:$isUnsigned), "(`unsigned` $isUnsigned^)? "> {
  let summary = "arithmetic or logical right shift of each lane";
}

class RVP_ExtremumOp<string mnemonic>
    : RVP_EitherSignOp<mnemonic, AnyTypeOf<[RVP_NarrowLanes, RVP_Words]>> {
  let description = [{
    Words must be between 0 and 32767, because RV32 cores with P 0.9 compare
    nothing wider than a halfword.
  }];
}

def RVP_MinOp : RVP_ExtremumOp<"min"> {
  let summary = "minimum of each lane";
}

def RVP_MaxOp : RVP_ExtremumOp<"max"> {
  let summary = "maximum of each lane";
}

def RVP_MulQOp : RVP_LaneOp<"mulq", RVP_Words> {
  let summary = "rounding Q31 multiply of each word";
  let description = [{
    `(lhs * rhs + 2^30) >> 31`, signed. The one product that does not fit,
    `-2^31 * -2^31`, saturates.

    ```mlir
    %h = rvp.mulq %acc, %multiplier : vector<2xi32>
    ```
  }];
}

def RVP_MulHOp : RVP_LaneOp<"mulh", RVP_Words, (ins UnitAttr:$round),
                            "(`round` $round^)? "> {
  let summary = "high half of the signed product of each word";
  let description = [{
    `lhs * rhs >> 32`, or with `round`, `(lhs * rhs + 2^31) >> 32`. The first
    form needs no P on `i32`.
  }];
}

class RVP_AccumulateOp<string mnemonic, Type type>
    : RVP_Op<mnemonic, [Pure, SameOperandsAndResultType]> {
  let arguments = (ins type:$acc, type:$lhs, type:$rhs);
  let results = (outs type:$result);
  let assemblyFormat = "$acc `,` $lhs `,` $rhs attr-dict `:` type($result)";
}

def RVP_MulHAddOp : RVP_AccumulateOp<"mulh_add", RVP_Words> {
  let summary = "accumulate the high half of the signed product of each word";
  let description = [{
    `acc + (lhs * rhs >> 32)`. The sum must fit: one generation saturates and
    the other wraps.
  }];
}

def RVP_MulAddOp : RVP_AccumulateOp<"mul_add", I32> {
  let summary = "wrapping `acc + lhs * rhs`";
}

def RVP_LessOp : RVP_LaneOp<"less", I32> {
  let summary = "1 if `lhs < rhs`, signed, and otherwise 0";
  let description = [{
    Needs no P. LLVM turns a mask made from its own comparison into a branch,
    and a branch would cut a register tile into blocks.
  }];
}

def RVP_RoundingShiftOp
    : RVP_ShiftOp<"rounding_shift", AnyTypeOf<[RVP_NarrowLanes, RVP_Words]>> {
  let summary = "arithmetic right shift of each lane, ties upward";
  let description = [{
    `(input + 2^(amount - 1)) >> amount`, without overflow.

    ```mlir
    %y = rvp.rounding_shift %h, 7 : i32
    ```
  }];
}

def RVP_ClipOp : RVP_Op<"clip", [Pure, SameOperandsAndResultType]> {
  let summary = "clamp each signed word to a power of two";
  let description = [{
    Clamps to `[-2^bits, 2^bits - 1]`, or with `unsigned` to `[0, 2^bits - 1]`.

    ```mlir
    %byte = rvp.clip unsigned %y, 8 : i32
    ```
  }];
  let arguments = (ins RVP_Words:$input,
      ConfinedAttr<I32Attr, [IntMinValue<0>, IntMaxValue<31>]>:$bits,
      UnitAttr:$isUnsigned);
  let results = (outs RVP_Words:$result);
  let assemblyFormat = [{
    (`unsigned` $isUnsigned^)? $input `,` $bits attr-dict `:` type($result)
  }];
}

def RVP_DotOp : RVP_Op<"dot", [Pure, AllTypesMatch<["acc", "result"]>,
                               AllTypesMatch<["lhs", "rhs"]>]> {
  let summary = "add the dot product of each word's lanes to that word";
  let description = [{
    Each word of `lhs` and `rhs` holds four bytes or two halfwords. Bytes may be
    unsigned on either side. The sum wraps; `bounded` promises that it fits,
    which lets P 0.9 use its saturating halfword dot.

    ```mlir
    %sum = rvp.dot %acc, %w, %x {rhsUnsigned} : vector<2x4xi8>, vector<2xi32>
    ```
  }];
  let arguments = (ins RVP_RegisterOf<[I32]>:$acc, RVP_NarrowLanes:$lhs,
                       RVP_NarrowLanes:$rhs, UnitAttr:$lhsUnsigned,
                       UnitAttr:$rhsUnsigned, UnitAttr:$bounded);
  let results = (outs RVP_RegisterOf<[I32]>:$result);
  let assemblyFormat = [{
    $acc `,` $lhs `,` $rhs attr-dict `:` type($lhs) `,` type($result)
  }];
  let hasVerifier = 1;
}

def RVP_SadOp : RVP_Op<"sad", [Pure, AllTypesMatch<["acc", "result"]>,
                               AllTypesMatch<["lhs", "rhs"]>]> {
  let summary = "add the absolute differences of all unsigned bytes to a word";
  let description = [{
    The sum wraps.

    ```mlir
    %sum = rvp.sad %acc, %a, %b : vector<4xi8>
    ```
  }];
  let arguments = (ins I32:$acc, RVP_RegisterOf<[I8]>:$lhs,
                       RVP_RegisterOf<[I8]>:$rhs);
  let results = (outs I32:$result);
  let assemblyFormat = "$acc `,` $lhs `,` $rhs attr-dict `:` type($lhs)";
}

def RVP_CombineOp : RVP_Op<"combine", [Pure, SameOperandsAndResultType]> {
  let summary = "join halves of two registers";
  let description = [{
    The registers are cut into pairs of halves of `width` bits. Each pair of the
    result has half `lowHalf` of `low` below half `highHalf` of `high`; 0 is the
    lower half. This forms a window that starts inside an aligned word.

    ```mlir
    %bytes2to5 = rvp.combine 16, %a[1], %b[0] : vector<1x4xi8>
    ```
  }];
  let arguments = (ins I32Attr:$width, RVP_Register:$low,
      ConfinedAttr<I32Attr, [IntMinValue<0>, IntMaxValue<1>]>:$lowHalf,
      RVP_Register:$high,
      ConfinedAttr<I32Attr, [IntMinValue<0>, IntMaxValue<1>]>:$highHalf);
  let results = (outs RVP_Register:$result);
  let assemblyFormat = [{
    $width `,` $low `[` $lowHalf `]` `,` $high `[` $highHalf `]` attr-dict `:`
    type($result)
  }];
  let hasVerifier = 1;
}

#endif // RVP_DIALECT_RVP_RVPREGISTEROPS_TD
