//===- RVPBase.td - The rvp dialect and its type --------------------------===//

#ifndef RVP_DIALECT_RVP_RVPBASE_TD
#define RVP_DIALECT_RVP_RVPBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def RVP_Dialect : Dialect {
  let name = "rvp";
  let cppNamespace = "::rvp";
  let summary = "Packed SIMD on RISC-V's general registers";
  let description = [{
    The dialect says what is computed, not by which instruction: only the
    lowering to LLVM knows the generation of P. It has three kinds of op.

    - Network ops mark layers, and `rvp.conv` is a whole integer contraction
      with what follows it fused in.
    - Kernel ops give loops pointers and constant offsets, which is what the
      ISA has. A memref and an index would cost a register and an add more.
    - Register ops work on `i32` or on a vector that is one register wide.
  }];
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
    void registerAttributes();
  }];
}

def RVP_Pointer : TypeDef<RVP_Dialect, "Pointer"> {
  let mnemonic = "ptr";
  let summary = "byte address";
}

class RVP_Op<string mnemonic, list<Trait> traits = []>
    : Op<RVP_Dialect, mnemonic, traits>;

#endif // RVP_DIALECT_RVP_RVPBASE_TD
