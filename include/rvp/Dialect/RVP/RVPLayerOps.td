//===- RVPLayerOps.td - Whole contractions --------------------------------===//

#ifndef RVP_DIALECT_RVP_RVPLAYEROPS_TD
#define RVP_DIALECT_RVP_RVPLAYEROPS_TD

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/TilingInterface.td"
include "rvp/Dialect/RVP/RVPAttrs.td"

class RVP_Sizes<int count> : ConfinedAttr<DenseI64ArrayAttr,
    [DenseArrayCount<count>, DenseArrayStrictlyPositive<DenseI64ArrayAttr>]>;

def RVP_Buffer : AnyTypeOf<[AnyStaticShapeTensor, AnyStaticShapeMemRef], "",
                           "::mlir::ShapedType">;

def RVP_Profile : Resource<"::rvp::ProfileResource">;

def RVP_LayerOp : RVP_Op<"layer", [MemoryEffects<[MemWrite<RVP_Profile>]>]> {
  let summary = "start of the ops of one layer of the model";
  let description = [{
    The ops up to the next `rvp.layer` belong to this layer. A rewrite builds
    new ops where the old ones stood, so they stay in it. Ops with one `id` are
    parts of one layer, as before and after a loop.

    `into` is the layer that some of the work was fused into. Such a layer, and
    a `partial` one, does not leave its result in memory. `reason` says why a
    sum in it is no `rvp.conv`, and `liveBytes` how much of the arena is in use. `dropped` counts the channels of
    its result that are not computed.

    ```mlir
    rvp.layer 3 "block1/conv" "CONV_2D" into 4
    ```
  }];
  let arguments = (ins I64Attr:$id, StrAttr:$name, StrAttr:$kind,
      OptionalAttr<I64Attr>:$into, UnitAttr:$partial,
      OptionalAttr<StrAttr>:$reason, OptionalAttr<I64Attr>:$liveBytes, OptionalAttr<I64Attr>:$dropped);
  let assemblyFormat = [{
    $id $name $kind (`into` $into^)? (`partial` $partial^)? attr-dict
  }];
  let builders = [OpBuilder<(ins "int64_t":$id, "::mlir::StringAttr":$name,
                                 "::mlir::StringAttr":$kind), [{
    build($_builder, $_state, $_builder.getI64IntegerAttr(id), name, kind,
          /*into=*/nullptr, /*partial=*/nullptr, /*reason=*/nullptr,
          /*liveBytes=*/nullptr, /*dropped=*/nullptr);
  }]>];
  let hasCanonicalizeMethod = 1;
}

def RVP_MarkerOp : RVP_Op<"marker", [MemoryEffects<[MemWrite<RVP_Profile>]>]> {
  let summary = "a place from which a profile charges a region";
  let description = [{
    `index` picks one of the `markers` of the module's `rvp.program`.
  }];
  let arguments = (ins I64Attr:$index);
  let assemblyFormat = "$index attr-dict";
  let hasVerifier = 1;
}

def RVP_RequantizeOp : RVP_Op<"requantize", [Pure]> {
  let summary = "`value * multiplier / 2^shift`, rounded";
  let description = [{
    The product is exact, and `shift` is from 0 to 62. `single` rounds ties
    upward. `double` first adds 2^30 with the sign of `value` if `shift` is over
    31, which gives TFLite's two roundings. The result is cut to its type.

    ```mlir
    %y = rvp.requantize double %sum, %m, %s : (i32, i32, i8) -> i32
    ```
  }];
  let arguments = (ins AnySignlessInteger:$value,
      AnySignlessInteger:$multiplier, AnySignlessInteger:$shift,
      RVP_RoundingAttr:$rounding);
  let results = (outs AnySignlessInteger:$result);
  let assemblyFormat = [{
    $rounding $value `,` $multiplier `,` $shift attr-dict `:`
    functional-type(operands, results)
  }];
}

def RVP_ConvOp : RVP_Op<"conv", [
    DestinationStyleOpInterface, IsolatedFromAbove, SingleBlock,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    DeclareOpInterfaceMethods<TilingInterface, ["getIterationDomain",
      "getLoopIteratorTypes", "getResultTilePosition",
      "getTiledImplementation"]>]> {
  let summary = "the one form of every integer contraction";
  let description = [{
    With `sizes = [N, Y, X, G, O, KY, KX, C]`, computes for each `n, y, x, g, o`

    ```
    acc = bias[g, o] + sum over ky, kx, c of
        (input[n, y * strides[0] + ky * dilations[0] - padding[0],
                  x * strides[1] + kx * dilations[1] - padding[1], g, c]
            - inputZeroPoint) * (weights[g, o, ky, kx, c] - filterZeroPoint)
    output[n, y, x, g, o] = epilogue(acc, parameters[g, o]...)
    ```

    Taps outside `inputSize` add nothing, and `acc` wraps in the type of `bias`.
    A matrix product has `Y = KY = KX = 1`, a depthwise convolution `C = 1`, and
    a sum over a window has weights of 1. The linear maps take those five
    coordinates to the dimensions of each operand. With a
    `filterMap`, the weights are not constant, but the first of the `others`.
    With a `sideMap`, the epilogue takes one more argument, from the last.

    It can be tiled by fixed sizes along `n`, `y` and `x`, where the input
    already holds the padding.

    On buffers, `plan` says how `rvp-tile` is to cut it, and `inputHasSlack`
    that a register's worth of bytes after the input may be read.

    ```mlir
    %r = rvp.conv %x : tensor<8xi8> into %empty : tensor<2xi32> {
      sizes = array<i64: 1, 1, 1, 1, 2, 1, 1, 8>, inputSize = array<i64: 1, 1>,
      strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      padding = array<i64: 0, 0>,
      inputMap = affine_map<(n, y, x, g, c) -> (c)>,
      outputMap = affine_map<(n, y, x, g, o) -> (o)>,
      weights = dense<3> : tensor<1x2x1x1x8xi8>, bias = dense<0> : tensor<2xi32>,
      parameters = []} epilogue {
    ^bb0(%acc: i32):
      rvp.yield %acc : i32
    } -> tensor<2xi32>
    ```
  }];
  let arguments = (ins
    RVP_Buffer:$input, Variadic<RVP_Buffer>:$others, RVP_Buffer:$output,
    RVP_Sizes<8>:$sizes, RVP_Sizes<2>:$inputSize, RVP_Sizes<2>:$strides,
    RVP_Sizes<2>:$dilations,
    ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>:$padding,
    AffineMapAttr:$inputMap, OptionalAttr<AffineMapAttr>:$filterMap,
    OptionalAttr<AffineMapAttr>:$sideMap,
    AffineMapAttr:$outputMap,
    OptionalAttr<AnyIntElementsAttr>:$weights, AnyIntElementsAttr:$bias,
    ArrayAttr:$parameters,
    DefaultValuedAttr<SI64Attr, "0">:$inputZeroPoint,
    DefaultValuedAttr<SI64Attr, "0">:$filterZeroPoint,
    UnitAttr:$inputUnsigned, UnitAttr:$filterUnsigned, UnitAttr:$inputHasSlack,
    OptionalAttr<RVP_TilePlanAttr>:$plan);
  let results = (outs Optional<AnyStaticShapeTensor>:$result);
  let regions = (region SizedRegion<1>:$epilogue);
  let assemblyFormat = [{
    $input `:` type($input) (`by` $others^ `:` type($others))?
    `into` $output `:` type($output) attr-dict `epilogue` $epilogue
    (`->` type($result)^)?
  }];
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() {
      return getOutputMutable();
    }
    /// Returns the dimension of an operand that is `coordinate` and nothing
    /// else, if no other depends on that.
    static std::optional<unsigned> getDim(::mlir::AffineMap map,
                                          unsigned coordinate);
    using Buffer = ::mlir::TypedValue<::mlir::ShapedType>;
    /// Each is null if the op has none.
    Buffer getFilter() {
      bool has = getOthers().size() > (getSideMapAttr() ? 1U : 0U);
      return has ? ::llvm::cast<Buffer>(getOthers().front()) : Buffer();
    }
    Buffer getSide() {
      bool has = getSideMapAttr() && !getOthers().empty();
      return has ? ::llvm::cast<Buffer>(getOthers().back()) : Buffer();
    }
    int64_t getNumChannels() { return getSizes()[3] * getSizes()[4]; }
  }];
  let hasRegionVerifier = 1;
}

def RVP_YieldOp : RVP_Op<"yield", [Pure, ReturnLike, Terminator,
                                   ParentOneOf<["BandsOp", "ConvOp", "LoopOp"]>]> {
  let summary = "the element that an epilogue stores, or what a loop carries";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "($values^ `:` type($values))? attr-dict";
  let builders = [OpBuilder<(ins), [{ /* No values. */ }]>];
}

def RVP_LookupOp : RVP_Op<"lookup", [Pure, HasParent<"ConvOp">]> {
  let summary = "entry of a table of bytes";
  let description = [{
    The table starts at the `index` `first`, and must hold every index.

    ```mlir
    %y = rvp.lookup %index, dense<"0x..."> : tensor<256xi8>
    ```
  }];
  let arguments = (ins I32:$index, AnyIntElementsAttr:$table,
                       DefaultValuedAttr<SI64Attr, "0">:$first);
  let results = (outs I8:$result);
  let assemblyFormat = "$index attr-dict `,` $table";
  let hasVerifier = 1;
}

#endif // RVP_DIALECT_RVP_RVPLAYEROPS_TD
