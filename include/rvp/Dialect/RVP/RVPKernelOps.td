//===- RVPKernelOps.td - Loops, launches, weights ----------*- tablegen -*-===//

#ifndef RVP_DIALECT_RVP_RVPKERNELOPS_TD
#define RVP_DIALECT_RVP_RVPKERNELOPS_TD

include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "rvp/Dialect/RVP/RVPAttrs.td"

def RVP_LoopOp : RVP_Op<"loop", [AttrSizedOperandSegments, SingleBlock,
                                 RecursiveMemoryEffects]> {
  let summary = "a constant number of trips, each of which moves pointers";
  let description = [{
    The body takes each pointer plus its step times the trips so far, then the
    carried values, whose next values it yields. The results are the same, after
    the last trip.

    ```mlir
    %r:2 = rvp.loop 8 over %p by [4] carry %zero : i32 {
    ^bb0(%at: !rvp.ptr, %sum: i32):
      %x = rvp.load %at[0] : i32
      %next = arith.addi %sum, %x : i32
      rvp.yield %next : i32
    } -> !rvp.ptr, i32
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$trips,
      Variadic<RVP_Pointer>:$pointers, DenseI64ArrayAttr:$steps,
      Variadic<AnyType>:$inits);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $trips `over` $pointers `by` $steps (`carry` $inits^ `:` type($inits))?
    attr-dict-with-keyword $region `->` type($results)
  }];
  let hasRegionVerifier = 1;
}

def RVP_LaunchOp : RVP_Op<"launch", [
    AttrSizedOperandSegments, DestinationStyleOpInterface,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "call a kernel on the buffers that it reads and writes";
  let description = [{
    The kernel takes the address of each buffer plus its offset in bytes. It may
    read on to the end of the register that holds a buffer's last element.

    ```mlir
    rvp.launch @kernel reads %x, %w : memref<8xi8>, memref<24xi8>
        writes %y : memref<2xi32> at [0, 0, 0]
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel,
      Arg<Variadic<AnyStaticShapeMemRef>, "", [MemRead]>:$reads,
      Arg<Variadic<AnyStaticShapeMemRef>, "", [MemWrite]>:$writes,
      DenseI64ArrayAttr:$offsets, OptionalAttr<RVP_WorkAttr>:$work);
  let assemblyFormat = [{
    $kernel `reads` $reads `:` type($reads) `writes` $writes `:` type($writes)
    `at` $offsets attr-dict
  }];
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() {
      return getWritesMutable();
    }
  }];
}

def RVP_CopyPairOp : RVP_Op<"copy_pair",
    [AllTypesMatch<["first", "second", "firstCopy", "secondCopy"]>]> {
  let summary = "copy two registers with one instruction";
  let description = [{
    For RV32 with pairs of registers. A dot overwrites its sum, so each sum
    needs a copy of its bias.

    ```mlir
    %a, %b = rvp.copy_pair %bias0, %bias1 : vector<1xi32>
    ```
  }];
  let arguments = (ins AnyTypeOf<[I32, FixedVectorOfLengthAndType<[1], [I32]>]>:$first,
                       AnyType:$second);
  let results = (outs AnyType:$firstCopy, AnyType:$secondCopy);
  let assemblyFormat = "$first `,` $second attr-dict `:` type($first)";
}

def RVP_ClipHalvesOp : RVP_Op<"clip_halves", [Pure]> {
  let summary = "add to each halfword of a word, and clamp it to 0 to 255";
  let description = [{
    The sums wrap, and count as signed.

    ```mlir
    %bytes = rvp.clip_halves %pair, %offsets
    ```
  }];
  let arguments = (ins I32:$input, I32:$offsets);
  let results = (outs I32:$result);
  let assemblyFormat = "$input `,` $offsets attr-dict";
}

class RVP_PackOp<string mnemonic, dag source, list<Trait> traits>
    : RVP_Op<mnemonic, traits> {
  let arguments = !con(source, (ins RVP_WeightLayoutAttr:$layout,
      AnyIntElementsAttr:$bias, ArrayAttr:$parameters,
      DefaultValuedAttr<SI64Attr, "0">:$inputZeroPoint,
      DefaultValuedAttr<SI64Attr, "0">:$filterZeroPoint));
  let hasVerifier = 1;
}

def RVP_PackedWeightsOp : RVP_PackOp<"packed_weights",
    (ins AnyIntElementsAttr:$weights), [Pure]> {
  let summary = "the constants of an `rvp.conv`, in a kernel's layout";
  let results = (outs MemRefRankOf<[I8], [1]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def RVP_PackFilterOp : RVP_PackOp<"pack_filter",
    (ins Arg<AnyStaticShapeMemRef, "", [MemRead]>:$filter,
         Arg<MemRefRankOf<[I8], [1]>, "", [MemWrite]>:$buffer,
         AffineMapAttr:$filterMap, UnitAttr:$filterUnsigned),
    [DestinationStyleOpInterface]> {
  let summary = "write weights that are not constant in a kernel's layout";
  let description = [{
    The bias and the parameters must be the same in all channels.
  }];
  let assemblyFormat = [{
    $filter `:` type($filter) `into` $buffer `:` type($buffer) attr-dict
  }];
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() {
      return getBufferMutable();
    }
  }];
}

#endif // RVP_DIALECT_RVP_RVPKERNELOPS_TD
