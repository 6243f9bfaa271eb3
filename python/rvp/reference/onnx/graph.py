"""Reads an ONNX model, and makes the variants of it that a check needs."""

import os
from collections.abc import Iterable, Iterator, Mapping

import onnx
from google.protobuf.message import DecodeError
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper

from rvp.errors import Error
from rvp.program import Source
from rvp.tensors import Array


def load(source: Source) -> ModelProto:
    """Returns the model with all its weights inside."""
    try:
        if isinstance(source, bytes):
            return onnx.load_from_string(source)
        return onnx.load(os.fspath(source), format="protobuf")
    except (DecodeError, OSError, ValueError, onnx.checker.ValidationError) as error:
        raise Error(f"cannot read this ONNX model: {error}") from error


def input_names(graph: GraphProto) -> list[str]:
    constants = {constant.name for constant in graph.initializer}
    return [port.name for port in graph.input if port.name not in constants]


def computed_nodes(graph: GraphProto) -> Iterator[NodeProto]:
    """Yields the nodes that depend on the values of the inputs."""
    computed = set(input_names(graph))
    for node in graph.node:
        reads_values = node.op_type not in ("Shape", "Size") and computed.intersection(node.input)
        if reads_values or node.op_type == "If":
            computed.update(filter(None, node.output))
            yield node


def with_outputs(model: ModelProto, names: Iterable[str]) -> ModelProto:
    """Returns a copy that gives these tensors too, after the model's own outputs."""
    copy = ModelProto()
    copy.CopyFrom(model)
    given = {port.name for port in model.graph.output}
    copy.graph.output.extend(
        onnx.ValueInfoProto(name=name) for name in dict.fromkeys(names) if name not in given
    )
    return copy


def own_result(name: str) -> str:
    """In a cut model, the name of what the node that gave `name` computes."""
    return f"{name}#computed"


def cut(model: ModelProto, examples: Mapping[str, Array]) -> ModelProto:
    """Returns a copy in which these tensors are inputs, so that no error carries on."""
    copy = with_outputs(model, [])
    graph = copy.graph
    for node in graph.node:
        node.output[:] = [own_result(name) if name in examples else name for name in node.output]
    for name, values in examples.items():
        kind = helper.np_dtype_to_tensor_dtype(values.dtype)
        graph.input.append(helper.make_tensor_value_info(name, kind, values.shape))
    del graph.output[:]
    del graph.value_info[:]
    return copy


def _in_floats(node: NodeProto) -> list[NodeProto]:
    inputs = [*node.input, *[""] * 9]
    op = {"QLinearConv": "Conv", "QLinearMatMul": "MatMul", "QGemm": "Gemm"}[node.op_type]
    bias, result = (inputs[6], inputs[7:9]) if op == "Gemm" else (inputs[8], inputs[6:8])
    attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    nodes: list[NodeProto] = []

    def add(op: str, *operands: str, **attributes: object) -> str:
        name = f"{node.output[0]}#{len(nodes)}"
        nodes.append(helper.make_node(op, operands, [name], node.name and name))
        nodes[-1].attribute.extend(helper.make_attribute(*each) for each in attributes.items())
        return name

    def dequantize(first: int, shape: list[int]) -> str:
        """Spelt out, since before opset 13 DequantizeLinear has no scales by channel."""
        values, scale, zero = inputs[first : first + 3]
        spread = add(
            "Constant", value=helper.make_tensor("", TensorProto.INT64, [len(shape)], shape)
        )
        values = add("Cast", values, to=TensorProto.FLOAT)
        if zero:
            zero = add("Cast", zero, to=TensorProto.FLOAT)
            values = add("Sub", values, add("Reshape", zero, spread))
        return add("Mul", values, add("Reshape", scale, spread))

    if op == "Conv":
        by_channel = [-1, *[1] * (1 + len(attributes["kernel_shape"]))]
    else:
        by_channel = [-1, 1] if attributes.get("transB") else [-1]
    operands = [dequantize(0, [-1, 1] if op == "MatMul" else [-1]), dequantize(3, by_channel)]
    if bias:
        unit = add("Mul", inputs[1], inputs[4])
        operands.append(add("Mul", add("Cast", bias, to=TensorProto.FLOAT), unit))
    if op == "Gemm":
        attributes["beta"] = attributes.get("alpha", 1.0)
    real = add(op, *operands, **attributes)
    last = ("QuantizeLinear", [real, *result]) if result[0] else ("Identity", [real])
    return [*nodes, helper.make_node(*last, node.output, node.name)]


def without_saturation(model: ModelProto) -> ModelProto:
    """Returns a copy with the integer products as floats; onnxruntime's saturate on x86."""
    copy = with_outputs(model, [])
    shapes = {constant.name: constant.dims for constant in model.graph.initializer}
    nodes = []
    for node in copy.graph.node:
        is_product = node.op_type in ("QLinearMatMul", "QGemm")
        if node.op_type == "QLinearConv":
            if node.input[3] in shapes and all(a.name != "kernel_shape" for a in node.attribute):
                node.attribute.append(
                    helper.make_attribute("kernel_shape", shapes[node.input[3]][2:])
                )
            is_product = any(each.name == "kernel_shape" for each in node.attribute)
        nodes += _in_floats(node) if is_product else [node]
    del copy.graph.node[:]
    copy.graph.node.extend(nodes)
    return copy
