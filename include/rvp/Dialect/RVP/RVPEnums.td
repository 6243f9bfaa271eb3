//===- RVPEnums.td - Enums of the rvp dialect --------------*- tablegen -*-===//

#ifndef RVP_DIALECT_RVP_RVPENUMS_TD
#define RVP_DIALECT_RVP_RVPENUMS_TD

include "mlir/IR/EnumAttr.td"
include "rvp/Dialect/RVP/RVPBase.td"

class RVP_Enum<string name, string summary, list<EnumCase> cases>
    : I32Enum<name, summary, cases> {
  let cppNamespace = "::rvp";
}

def RVP_Optimize : RVP_Enum<"Optimize", "what the code favours", [
  I32EnumCase<"Speed", 0, "speed">, I32EnumCase<"Size", 1, "size">,
  I32EnumCase<"None", 2, "none">, I32EnumCase<"Ram", 3, "ram">]>;

def RVP_Stage : RVP_Enum<"Stage", "a stage of the pipeline", [
  I32EnumCase<"Legalize", 0, "legalize">, I32EnumCase<"Network", 1, "network">,
  I32EnumCase<"Buffers", 2, "buffers">, I32EnumCase<"Plans", 3, "plans">,
  I32EnumCase<"Tiles", 4, "tiles">, I32EnumCase<"Regions", 5, "regions">,
  I32EnumCase<"Kernels", 6, "kernels">,
  I32EnumCase<"Registers", 7, "registers">, I32EnumCase<"LLVM", 8, "llvm">]>;

def RVP_Role : RVP_Enum<"Role", "what the caller does with a buffer", [
  I32EnumCase<"Input", 0, "input">, I32EnumCase<"Output", 1, "output">,
  I32EnumCase<"State", 2, "state">]>;

def RVP_Rounding : RVP_Enum<"Rounding", "how a scaled value is rounded", [
  I32EnumCase<"Single", 0, "single">, I32EnumCase<"Double", 1, "double">]>;

def RVP_RoundingAttr : EnumAttr<RVP_Dialect, RVP_Rounding, "rounding"> {
  let summary = "how a scaled value is rounded";
}

def RVP_DotOrder : RVP_Enum<"DotOrder", "the order of a block's dots", [
  I32EnumCase<"ByFilterRow", 0, "by_filter_row">,
  I32EnumCase<"ByInput", 1, "by_input">,
  I32EnumCase<"ByWeight", 2, "by_weight">]>;

def RVP_SlotKind : RVP_Enum<"SlotKind", "what a weight slot holds", [
  I32EnumCase<"Weights", 0, "weights">, I32EnumCase<"Constant", 1, "constant">,
  I32EnumCase<"Bias", 2, "bias">, I32EnumCase<"Parameter", 3, "parameter">]>;

def RVP_Section : RVP_Enum<"Section", "a part of a tile's constants", [
  I32EnumCase<"Head", 0, "head">, I32EnumCase<"Chunk", 1, "chunk">,
  I32EnumCase<"Remainder", 2, "remainder">, I32EnumCase<"Tail", 3, "tail">]>;

def RVP_Storage : RVP_Enum<"Storage", "how a weight is kept in flash", [
    I32EnumCase<"Whole", 0, "whole">, I32EnumCase<"Byte", 1, "byte">,
    I32EnumCase<"Nibble", 2, "nibble">, I32EnumCase<"Palette16", 3, "palette16">,
    I32EnumCase<"Palette4", 4, "palette4">]>;

def RVP_Flag : I32BitEnum<"Flag", "facts about an op of another dialect", [
  I32BitEnumCaseBit<"Kernel", 0, "kernel">,
  I32BitEnumCaseBit<"Bounded", 1, "bounded">,
  I32BitEnumCaseBit<"Flipped", 2, "flipped">,
  I32BitEnumCaseBit<"ClobbersGaps", 3, "clobbers_gaps">]> {
  let cppNamespace = "::rvp";
}

#endif // RVP_DIALECT_RVP_RVPENUMS_TD
