"""Models with several subgraphs."""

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


def square_repeatedly(turns: int = 3, *, given_at_run_time: bool = False) -> bytes:
    m = Model()
    x, start = m.plain(2), m.plain(dtype=np.int32) if given_at_run_time else m.values(0)
    results = [m.plain(dtype=np.int32), m.plain(2)]
    m.operator(
        "WHILE", [start, x], results, "WhileOptions", cond_subgraph_index=1, body_subgraph_index=2
    )
    main = m.finish([x, start] if given_at_run_time else [x], results)

    m = Model()
    count, x = m.plain(dtype=np.int32), m.plain(2)
    condition = m.finish([count, x], [m.op("LESS", [count, m.values(turns)], m.plain(dtype=bool))])

    m = Model()
    count, x = m.plain(dtype=np.int32), m.plain(2)
    results = [
        m.op("ADD", [count, m.values(1)], m.plain(dtype=np.int32)),
        m.op("SQUARE", [x], m.plain(2)),
    ]
    return joined(main, condition, m.finish([count, x], results))


def running_total() -> bytes:
    """Adds its input to a resource variable that starts at 10."""

    def handle(m: Model) -> Tensor:
        return m.op("VAR_HANDLE", [], m.plain(dtype=np.int32), "VarHandle", shared_name="total")

    m = Model()
    m.operator("CALL_ONCE", [], [], "CallOnceOptions", init_subgraph_index=1)
    total, x = handle(m), m.plain(2)
    y = m.op("ADD", [m.op("READ_VARIABLE", [total], m.plain(2)), x], m.plain(2))
    m.operator("ASSIGN_VARIABLE", [total, y], [])
    main = m.finish([x], [y])

    m = Model()
    total = handle(m)
    tens = m.op("FILL", [m.values([2]), m.values(10, np.float32)], m.plain(2))
    m.operator("ASSIGN_VARIABLE", [total, tens], [])
    graphs = (main, m.finish([], []))
    return joined(*(edited(each, "tensors.0.type", schema.TensorType.RESOURCE) for each in graphs))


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


MODELS = (negate_or_square, square_repeatedly, running_total, flatten_by_shape)
