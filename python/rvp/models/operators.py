"""Single operators as linalg on tensors, for sweeps over shape, type and layout.

In the `strided` layout the operand is stored transposed, so that the inner
loop of the operator steps through memory a row at a time.
"""

from typing import Literal

Integer = Literal["i8", "i16"]
Float = Literal["f32", "f16", "bf16"]
Layout = Literal["contiguous", "strided"]
Reduction = Literal["none", "sum", "mean"]

_IGNORED_CLASS = -100


def _matrix(rows: int, columns: int, element: str, layout: Layout, indices: str) -> tuple[str, str]:
    """Returns the type of a matrix and the order in which it takes its two indices."""
    row, column = indices[0], indices[1]
    if layout == "strided":
        return f"tensor<{columns}x{rows}x{element}>", f"{column}, {row}"
    return f"tensor<{rows}x{columns}x{element}>", f"{row}, {column}"


def _traits(loops: str, reduced: str, *accesses: str) -> str:
    maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({access})>" for access in accesses)
    kinds = ", ".join('"reduction"' if loop in reduced else '"parallel"' for loop in loops)
    return f"{{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"


def matmul(size: int = 32, type: Integer = "i8", layout: Layout = "contiguous") -> bytes:
    """The product of two square matrices, into i32."""
    left, _ = _matrix(size, size, type, "contiguous", "ik")
    right, access = _matrix(size, size, type, layout, "jk")
    result = f"tensor<{size}x{size}xi32>"
    return f"""\
func.func @main(%a: {left}, %b: {right}) -> {result} {{
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : {result}
  %init = linalg.fill ins(%zero : i32) outs(%empty : {result}) -> {result}
  %product = linalg.generic {_traits("ijk", "k", "i, k", access, "i, j")}
      ins(%a, %b : {left}, {right}) outs(%init : {result}) {{
  ^bb0(%x: {type}, %y: {type}, %sum: i32):
    %wide_x = arith.extsi %x : {type} to i32
    %wide_y = arith.extsi %y : {type} to i32
    %term = arith.muli %wide_x, %wide_y : i32
    %next = arith.addi %sum, %term : i32
    linalg.yield %next : i32
  }} -> {result}
  return %product : {result}
}}
""".encode()


def elementwise(
    size: int = 64,
    type: Integer = "i8",
    layout: Layout = "contiguous",
    operator: Literal["add", "max"] = "add",
) -> bytes:
    """The sum or the maximum of two square matrices."""
    matrix, access = _matrix(size, size, type, layout, "ij")
    operation = {"add": "addi", "max": "maxsi"}[operator]
    return f"""\
func.func @main(%a: {matrix}, %b: {matrix}) -> {matrix} {{
  %empty = tensor.empty() : {matrix}
  %result = linalg.generic {_traits("ij", "", "i, j", access, "i, j")}
      ins(%a, %b : {matrix}, {matrix}) outs(%empty : {matrix}) {{
  ^bb0(%x: {type}, %y: {type}, %unused: {type}):
    %z = arith.{operation} %x, %y : {type}
    linalg.yield %z : {type}
  }} -> {matrix}
  return %result : {matrix}
}}
""".encode()


def reduce(
    size: int = 64,
    type: Integer = "i8",
    layout: Layout = "contiguous",
    reduction: Literal["sum", "max"] = "sum",
) -> bytes:
    """The sum, into i32, or the maximum of each row of a square matrix."""
    matrix, access = _matrix(size, size, type, layout, "ij")
    if reduction == "sum":
        total, start = "i32", 0
        step = f"%wide = arith.extsi %x : {type} to i32\n    %next = arith.addi %so_far, %wide"
    else:
        total, start = type, -(2 ** (int(type[1:]) - 1))
        step = "%next = arith.maxsi %so_far, %x"
    result = f"tensor<{size}x{total}>"
    return f"""\
func.func @main(%a: {matrix}) -> {result} {{
  %start = arith.constant {start} : {total}
  %empty = tensor.empty() : {result}
  %init = linalg.fill ins(%start : {total}) outs(%empty : {result}) -> {result}
  %result = linalg.generic {_traits("ij", "j", access, "i")}
      ins(%a : {matrix}) outs(%init : {result}) {{
  ^bb0(%x: {type}, %so_far: {total}):
    {step} : {total}
    linalg.yield %next : {total}
  }} -> {result}
  return %result : {result}
}}
""".encode()


def _class_weight(classes: int, type: Float) -> str:
    """Lines of a body that set %class and %weight from %label."""
    return f"""\
    %ignored = arith.cmpi eq, %label, %ignored_class : i32
    %safe = arith.select %ignored, %first_class, %label : i32
    %class = arith.index_cast %safe : i32 to index
    %listed = tensor.extract %weights[%class] : tensor<{classes}x{type}>
    %weight = arith.select %ignored, %zero, %listed : {type}"""


def _loss_constants(type: Float) -> str:
    return f"""\
  %zero = arith.constant 0.0 : {type}
  %first_class = arith.constant 0 : i32
  %ignored_class = arith.constant {_IGNORED_CLASS} : i32"""


def _loss_forward(
    batch: int, classes: int, type: Float, layout: Layout, reduction: Reduction
) -> str:
    scores, access = _matrix(batch, classes, type, layout, "ij")
    indices = access.replace("j", "%class").replace("i", "%sample")
    each, kept = ("", "i") if reduction == "none" else ("i", "")
    result = f"tensor<{batch}x{type}>" if reduction == "none" else f"tensor<{type}>"
    finish = f"  return %sums#0 : {result}"
    if reduction == "mean":
        finish = f"""\
  %mean = linalg.div ins(%sums#0, %sums#1 : {result}, {result}) outs(%empty : {result}) -> {result}
  return %mean : {result}"""
    return f"""\
func.func @main(%scores: {scores}, %labels: tensor<{batch}xi32>,
                %weights: tensor<{classes}x{type}>) -> {result} {{
{_loss_constants(type)}
  %empty = tensor.empty() : {result}
  %init = linalg.fill ins(%zero : {type}) outs(%empty : {result}) -> {result}
  %sums:2 = linalg.generic {_traits("i", each, "i", kept, kept)}
      ins(%labels : tensor<{batch}xi32>) outs(%init, %init : {result}, {result}) {{
  ^bb0(%label: i32, %loss: {type}, %mass: {type}):
{_class_weight(classes, type)}
    %sample = linalg.index 0 : index
    %score = tensor.extract %scores[{indices}] : {scores}
    %term = arith.mulf %score, %weight : {type}
    %next_loss = arith.subf %loss, %term : {type}
    %next_mass = arith.addf %mass, %weight : {type}
    linalg.yield %next_loss, %next_mass : {type}, {type}
  }} -> ({result}, {result})
{finish}
}}
"""


def _loss_backward(
    batch: int, classes: int, type: Float, layout: Layout, reduction: Reduction
) -> str:
    result, access = _matrix(batch, classes, type, layout, "ij")
    incoming = f"tensor<{batch}x{type}>" if reduction == "none" else f"tensor<{type}>"
    traits = _traits("ij", "", "i" if reduction == "none" else "", "i", access)
    mass_argument, share = "", f"%share = arith.negf %weight : {type}"
    if reduction == "mean":
        mass_argument = f", %masses: tensor<{type}>"
        share = f"""%mass = tensor.extract %masses[] : tensor<{type}>
    %fraction = arith.divf %weight, %mass : {type}
    %share = arith.negf %fraction : {type}"""
    return f"""\
func.func @main(%gradients: {incoming}, %labels: tensor<{batch}xi32>,
                %weights: tensor<{classes}x{type}>{mass_argument}) -> {result} {{
{_loss_constants(type)}
  %empty = tensor.empty() : {result}
  %result = linalg.generic {traits}
      ins(%gradients, %labels : {incoming}, tensor<{batch}xi32>) outs(%empty : {result}) {{
  ^bb0(%gradient: {type}, %label: i32, %unused: {type}):
{_class_weight(classes, type)}
    {share}
    %term = arith.mulf %gradient, %share : {type}
    %column = linalg.index 1 : index
    %hit = arith.cmpi eq, %column, %class : index
    %value = arith.select %hit, %term, %zero : {type}
    linalg.yield %value : {type}
  }} -> {result}
  return %result : {result}
}}
"""


def nll_loss(
    batch: int = 64,
    classes: int = 10,
    type: Float = "f32",
    layout: Layout = "contiguous",
    reduction: Reduction = "mean",
    direction: Literal["forward", "backward"] = "forward",
) -> bytes:
    """The weighted negative log-likelihood loss, or its gradient."""
    build = _loss_forward if direction == "forward" else _loss_backward
    return build(batch, classes, type, layout, reduction).encode()
