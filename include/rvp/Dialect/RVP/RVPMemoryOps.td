//===- RVPMemoryOps.td - Bands and banks -------------------*- tablegen -*-===//

#ifndef RVP_DIALECT_RVP_RVPMEMORYOPS_TD
#define RVP_DIALECT_RVP_RVPMEMORYOPS_TD

include "mlir/IR/RegionKindInterface.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "rvp/Dialect/RVP/RVPBase.td"

def RVP_BandsOp : RVP_Op<"bands", [RecursiveMemoryEffects, SingleBlock,
    SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "run regions in a fixed order, each of them many times";
  let description = [{
    `schedule` is a list of turns. A turn is the number of a region, followed by
    the indices that are its arguments. It becomes a table and one loop, so the
    code of a layer is there once however its bands are ordered.

    ```mlir
    rvp.bands [0, 0, 0, 1, 1, 0] {
    ^bb0(%row: index):
      // Runs for row 0 and for row 1,
    }, {
    ^bb0(%row: index):
      // and then this for row 0.
    }
    ```
  }];
  let arguments = (ins DenseI64ArrayAttr:$schedule);
  let regions = (region VariadicRegion<SizedRegion<1>>:$stages);
  let assemblyFormat = "$schedule attr-dict-with-keyword $stages";
  let extraClassDeclaration = [{
    struct Turn {
      ::mlir::Block *stage;
      ::llvm::ArrayRef<int64_t> arguments;
    };
    /// Returns the turns in order: all, or those of one stage.
    ::llvm::SmallVector<Turn> getTurns(::mlir::Block *stage = nullptr);
  }];
  let hasVerifier = 1;
}

def RVP_MoveOp : RVP_Op<"move", [DestinationStyleOpInterface,
    AllTypesMatch<["source", "target"]>]> {
  let summary = "copy whole words between places that may overlap";
  let description = [{
    Moves `bytes` from `from` bytes into `source` to the start of `target`. Both
    counts are multiples of 4, and a `from` that is not constant one of 8.
    `descending` is for a target that lies higher.

    ```mlir
    rvp.move 640 from %lines[%offset] to %lines : memref<960xi8>
    ```
  }];
  let arguments = (ins Arg<AnyStaticShapeMemRef, "", [MemRead]>:$source,
    Optional<Index>:$from, Arg<AnyStaticShapeMemRef, "", [MemWrite]>:$target,
    ConfinedAttr<I64Attr, [IntPositive]>:$bytes, UnitAttr:$descending);
  let assemblyFormat = [{
    $bytes (`descending` $descending^)? `from` $source (`[` $from^ `]`)?
    `to` $target attr-dict `:` type($target)
  }];
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() {
      return getTargetMutable();
    }
  }];
  let hasVerifier = 1;
}

def RVP_MemoryOp : RVP_Op<"memory", [Pure]> {
  let summary = "memory of the caller's outside the arena";
  let description = [{
    `index` picks one of the `memories` of the module's `rvp.program`, and `slot`
    is where the arena holds its address. No run changes that.

    ```mlir
    %bank = rvp.memory 0 at %arena[16] : memref<4096xi8> -> memref<8192xi8>
    ```
  }];
  let arguments = (ins MemRefRankOf<[I8], [1]>:$arena, I64Attr:$index,
    I64Attr:$slot);
  let results = (outs MemRefRankOf<[I8], [1]>:$result);
  let assemblyFormat = [{
    $index `at` $arena `[` $slot `]` attr-dict `:` type($arena) `->` type($result)
  }];
}

#endif // RVP_DIALECT_RVP_RVPMEMORYOPS_TD
