//===- RVPAddressOps.td - Pointers, loads and stores ----------------------===//

#ifndef RVP_DIALECT_RVP_RVPADDRESSOPS_TD
#define RVP_DIALECT_RVP_RVPADDRESSOPS_TD

include "mlir/Interfaces/SideEffectInterfaces.td"
include "rvp/Dialect/RVP/RVPBase.td"

def RVP_Storable : AnyTypeOf<[AnySignlessInteger, AnyFloat,
                              FixedVectorOfNonZeroRankOf<[I8, I16, I32]>]>;

def RVP_AddressOp : RVP_Op<"address", [Pure]> {
  let summary = "address of a buffer's first element";
  let description = [{
    ```mlir
    %p = rvp.address %buffer : memref<4x8xi8, strided<[16, 1], offset: 32>>
    ```
  }];
  let arguments = (ins AnyStaticShapeMemRef:$buffer);
  let results = (outs RVP_Pointer:$result);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer)";
}

def RVP_AdvanceOp : RVP_Op<"advance", [Pure]> {
  let summary = "pointer plus a constant number of bytes";
  let description = [{
    An `ordered` advance stays where it is written, and LLVM does not fold it
    into its users or hoist its constant.

    ```mlir
    %next = rvp.advance %p, 64
    ```
  }];
  let arguments = (ins RVP_Pointer:$base, SI64Attr:$bytes, UnitAttr:$ordered);
  let results = (outs RVP_Pointer:$result);
  let assemblyFormat = "(`ordered` $ordered^)? $base `,` $bytes attr-dict";
  let hasFolder = 1;
}

def RVP_IndexOp : RVP_Op<"index", [Pure]> {
  let summary = "pointer plus a signed, variable number of bytes";
  let description = [{
    ```mlir
    %entry = rvp.index %table, %i : i32
    ```
  }];
  let arguments = (ins RVP_Pointer:$base, AnySignlessIntegerOrIndex:$bytes);
  let results = (outs RVP_Pointer:$result);
  let assemblyFormat = "$base `,` $bytes attr-dict `:` type($bytes)";
}

def RVP_DiffersOp : RVP_Op<"differs", [Pure, Commutative]> {
  let summary = "whether two pointers differ";
  let description = [{
    A loop that ends on a pointer needs no counter.

    ```mlir
    %more = rvp.differs %next, %end
    ```
  }];
  let arguments = (ins RVP_Pointer:$lhs, RVP_Pointer:$rhs);
  let results = (outs I1:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict";
}

def RVP_LoadOp : RVP_Op<"load"> {
  let summary = "load from a pointer and a constant byte offset";
  let description = [{
    The address must be aligned to the size of the whole result. An `ordered`
    load is neither moved nor merged with another by LLVM: a register tile loads
    a word twice when it has no register to keep it in.

    ```mlir
    %word = rvp.load ordered %p[12] : vector<4xi8>
    ```
  }];
  let arguments = (ins Arg<RVP_Pointer, "", [MemRead]>:$base, SI64Attr:$offset,
                       UnitAttr:$ordered);
  let results = (outs RVP_Storable:$result);
  let assemblyFormat = [{
    (`ordered` $ordered^)? $base `[` $offset `]` attr-dict `:` type($result)
  }];
}

def RVP_StoreOp : RVP_Op<"store"> {
  let summary = "store to a pointer and a constant byte offset";
  let description = [{
    Alignment and `ordered` are as for `rvp.load`.

    ```mlir
    rvp.store %byte, %p[3] : i8
    ```
  }];
  let arguments = (ins RVP_Storable:$value,
                       Arg<RVP_Pointer, "", [MemWrite]>:$base,
                       SI64Attr:$offset, UnitAttr:$ordered);
  let assemblyFormat = [{
    (`ordered` $ordered^)? $value `,` $base `[` $offset `]` attr-dict `:`
    type($value)
  }];
}

#endif // RVP_DIALECT_RVP_RVPADDRESSOPS_TD
