"""Models with several subgraphs."""

from collections.abc import Callable

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from models import Model, edited, joined

from rvp.models.writer import Tensor


def unary(name: str) -> bytes:
    m = Model()
    x = m.plain(2)
    return m.finish([x], [m.op(name, [x], m.plain(2))])


def negate_or_square() -> bytes:
    m = Model()
    condition, x = m.plain(1, dtype=bool), m.plain(2)
    y = m.op("IF", [condition, x], m.plain(2), "If", then_subgraph_index=1, else_subgraph_index=2)
    return joined(m.finish([condition, x], [y]), unary("NEG"), unary("SQUARE"))


def repeated(
    step: Callable[[Model, Tensor, Tensor], Tensor],
    turns: int,
    shape: tuple[int, ...] = (2,),
    *,
    given_at_run_time: bool = False,
) -> bytes:
    """A WHILE that counts up to `turns`, and replaces x by `step(m, count, x)`."""
    m = Model()
    x, start = m.plain(*shape), m.plain(dtype=np.int32) if given_at_run_time else m.values(0)
    results = [m.plain(dtype=np.int32), m.plain(*shape)]
    m.operator(
        "WHILE", [start, x], results, "WhileOptions", cond_subgraph_index=1, body_subgraph_index=2
    )
    main = m.finish([x, start] if given_at_run_time else [x], results)

    m = Model()
    count, x = m.plain(dtype=np.int32), m.plain(*shape)
    condition = m.finish([count, x], [m.op("LESS", [count, m.values(turns)], m.plain(dtype=bool))])

    m = Model()
    count, x = m.plain(dtype=np.int32), m.plain(*shape)
    results = [m.op("ADD", [count, m.values(1)], m.plain(dtype=np.int32)), step(m, count, x)]
    return joined(main, condition, m.finish([count, x], results))


def square_repeatedly(turns: int = 3, *, given_at_run_time: bool = False) -> bytes:
    return repeated(
        lambda m, _, x: m.op("SQUARE", [x], m.plain(2)), turns, given_at_run_time=given_at_run_time
    )


def double_repeatedly(*, given_at_run_time: bool = False) -> bytes:
    """Its tensor grows, so it can only be unrolled."""
    return repeated(
        lambda m, _, x: m.op("CONCATENATION", [x, x], m.plain(4), "Concatenation"),
        2,
        given_at_run_time=given_at_run_time,
    )


def add_ranges(turns: int) -> bytes:
    """Adds `count` in each turn, through a RANGE, which needs constant bounds."""

    def step(m: Model, count: Tensor, x: Tensor) -> Tensor:
        following = m.op("ADD", [count, m.values(1)], m.plain(dtype=np.int32))
        numbers = m.op("RANGE", [count, following, m.values(1)], m.plain(1, dtype=np.int32))
        total = m.op("SUM", [m.op("CAST", [numbers], m.plain(1)), m.values(0)], m.plain())
        return m.op("ADD", [x, total], m.plain(2))

    return repeated(step, turns)


def negate_each_row(rows: int = 3) -> bytes:
    """Reads and writes one row in each turn, as Keras does with a sequence."""

    def step(m: Model, count: Tensor, x: Tensor) -> Tensor:
        def pair(first: Tensor, second: int) -> Tensor:
            both = m.plain(2, dtype=np.int32)
            return m.op("PACK", [first, m.values(second)], both, "Pack", values_count=2)

        following = m.op("ADD", [count, m.values(1)], m.plain(dtype=np.int32))
        row = m.op("NEG", [m.op("GATHER", [x, count], m.plain(1, 2))], m.plain(1, 2))
        front = m.op("SLICE", [x, m.values([0, 0]), pair(count, -1)], m.plain(1, 2))
        back = m.op("SLICE", [x, pair(following, 0), m.values([-1, -1])], m.plain(1, 2))
        return m.op("CONCATENATION", [front, row, back], m.plain(rows, 2), "Concatenation")

    return repeated(step, rows, (rows, 2))


def resource(m: Model) -> Tensor:
    return m.op("VAR_HANDLE", [], m.plain(dtype=np.int32), "VarHandle", shared_name="total")


def with_resource(model: bytes) -> bytes:
    return edited(model, "tensors.0.type", schema.TensorType.RESOURCE)


def add_if_asked() -> bytes:
    """One branch adds the input to a variable, which the main graph reads afterwards."""
    m = Model()
    total, condition, x = resource(m), m.plain(1, dtype=bool), m.plain(2)
    m.op("IF", [condition, x], m.plain(2), "If", then_subgraph_index=1, else_subgraph_index=2)
    main = m.finish([condition, x], [m.op("READ_VARIABLE", [total], m.plain(2))])

    m = Model()
    total, x = resource(m), m.plain(2)
    y = m.op("ADD", [m.op("READ_VARIABLE", [total], m.plain(2)), x], m.plain(2))
    m.operator("ASSIGN_VARIABLE", [total, y], [])
    return joined(with_resource(main), with_resource(m.finish([x], [y])), unary("NEG"))


def running_total() -> bytes:
    """Adds its input to a resource variable that starts at 10."""
    m = Model()
    m.operator("CALL_ONCE", [], [], "CallOnceOptions", init_subgraph_index=1)
    total, x = resource(m), m.plain(2)
    y = m.op("ADD", [m.op("READ_VARIABLE", [total], m.plain(2)), x], m.plain(2))
    m.operator("ASSIGN_VARIABLE", [total, y], [])
    main = m.finish([x], [y])

    m = Model()
    total = resource(m)
    tens = m.op("FILL", [m.values([2]), m.values(10, np.float32)], m.plain(2))
    m.operator("ASSIGN_VARIABLE", [total, tens], [])
    graphs = (main, m.finish([], []))
    return joined(*map(with_resource, graphs))


def flatten_by_shape() -> bytes:
    """Has the arithmetic that a converter leaves for an unknown batch."""
    m = Model()
    x = m.plain(1, 2, 3)
    shape = m.op("SHAPE", [x], m.plain(3, dtype=np.int32))
    one = m.values([1])
    batch = m.op(
        "STRIDED_SLICE",
        [shape, m.values([0]), one, one],
        m.plain(dtype=np.int32),
        "StridedSlice",
        shrink_axis_mask=1,
    )
    rest = m.op("GATHER", [shape, m.values([1, 2])], m.plain(2, dtype=np.int32))
    size = m.op("REDUCE_PROD", [rest, m.values(0)], m.plain(dtype=np.int32))
    sizes = m.op("PACK", [batch, size], m.plain(2, dtype=np.int32), "Pack", values_count=2)
    y = m.op("RESHAPE", [x, sizes], m.plain(1, 1))
    return edited(m.finish([x], [y]), f"tensors.{y.index}.shapeSignature", [-1, -1])


MODELS = (
    negate_each_row,
    add_if_asked,
    negate_or_square,
    square_repeatedly,
    running_total,
    flatten_by_shape,
)
