//===- RVPLayerOps.td - Whole contractions --------------------------------===//

#ifndef RVP_DIALECT_RVP_RVPLAYEROPS_TD
#define RVP_DIALECT_RVP_RVPLAYEROPS_TD

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "rvp/Dialect/RVP/RVPBase.td"

class RVP_Sizes<int count> : ConfinedAttr<DenseI64ArrayAttr,
    [DenseArrayCount<count>, DenseArrayStrictlyPositive<DenseI64ArrayAttr>]>;

def RVP_Buffer : AnyTypeOf<[AnyStaticShapeTensor, AnyStaticShapeMemRef], "",
                           "::mlir::ShapedType">;

def RVP_ConvOp : RVP_Op<"conv", [
    DestinationStyleOpInterface, IsolatedFromAbove, SingleBlock,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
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
    coordinates to the dimensions of each operand. Weights that are not constant
    come in the `filter` operand instead.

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
    RVP_Buffer:$input, Optional<RVP_Buffer>:$filter, RVP_Buffer:$output,
    RVP_Sizes<8>:$sizes, RVP_Sizes<2>:$inputSize, RVP_Sizes<2>:$strides,
    RVP_Sizes<2>:$dilations,
    ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>:$padding,
    AffineMapAttr:$inputMap, OptionalAttr<AffineMapAttr>:$filterMap,
    AffineMapAttr:$outputMap,
    OptionalAttr<AnyIntElementsAttr>:$weights, AnyIntElementsAttr:$bias,
    ArrayAttr:$parameters,
    DefaultValuedAttr<SI64Attr, "0">:$inputZeroPoint,
    DefaultValuedAttr<SI64Attr, "0">:$filterZeroPoint,
    UnitAttr:$inputUnsigned, UnitAttr:$filterUnsigned);
  let results = (outs Optional<AnyStaticShapeTensor>:$result);
  let regions = (region SizedRegion<1>:$epilogue);
  let assemblyFormat = [{
    $input `:` type($input) (`by` $filter^ `:` type($filter))?
    `into` $output `:` type($output) attr-dict `epilogue` $epilogue
    (`->` type($result)^)?
  }];
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() {
      return getOutputMutable();
    }
    int64_t getNumChannels() { return getSizes()[3] * getSizes()[4]; }
  }];
  let hasRegionVerifier = 1;
}

def RVP_YieldOp
    : RVP_Op<"yield", [Pure, ReturnLike, Terminator, HasParent<"ConvOp">]> {
  let summary = "the element that an epilogue stores";
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def RVP_LookupOp : RVP_Op<"lookup", [Pure, HasParent<"ConvOp">]> {
  let summary = "entry of a table of 256 bytes";
  let description = [{
    `index` must be between 0 and 255.

    ```mlir
    %y = rvp.lookup %index, dense<"0x..."> : tensor<256xi8>
    ```
  }];
  let arguments = (ins I32:$index, AnyIntElementsAttr:$table);
  let results = (outs I8:$result);
  let assemblyFormat = "$index attr-dict `,` $table";
  let hasVerifier = 1;
}

#endif // RVP_DIALECT_RVP_RVPLAYEROPS_TD
