"""What ONNX's own definitions say of a node: whether the opset has it, and the types and shapes of its results."""

from functools import cache
from typing import Any

import numpy as np
from onnx import AttributeProto, NodeProto, TypeProto, checker, defs, helper, shape_inference

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.vartype import dtype_name
from paddle_core.export.tensors import DType, Op, Tensor, from_onnx_type, tensor_proto

OPSETS = range(13, 22)
DEFAULT_OPSET = 18

_MOST_ELEMENTS = 64  # of a constant that shape inference may look into


@cache
def schema_of(op_type: str, opset: int) -> defs.OpSchema:
    if not defs.has(op_type, opset):
        first = next(version for version in OPSETS if defs.has(op_type, version))
        raise UnsupportedError(f"it needs {op_type}, which came with opset {first}")
    return defs.get_schema(op_type, opset)


def formal_input(schema: defs.OpSchema, position: int) -> defs.OpSchema.FormalParameter:
    """The last may stand for any number of inputs."""
    return schema.inputs[min(position, len(schema.inputs) - 1)]


def attribute_proto(schema: defs.OpSchema, name: str, value: Any) -> AttributeProto:
    kind: Any = schema.attributes[name].type.value  # type: ignore[attr-defined, unused-ignore]
    if kind == AttributeProto.TENSOR:
        return helper.make_attribute(name, tensor_proto(value))
    if kind == AttributeProto.FLOAT:
        value = float(value)
    elif kind == AttributeProto.INT:
        value = int(value)
    elif kind == AttributeProto.FLOATS:
        value = [float(item) for item in value]
    return helper.make_attribute(name, value, attr_type=kind)


def infer(op: Op, count: int, opset: int) -> list[tuple[DType, tuple[int, ...] | None, bool]]:
    """For each output: its dtype, its dims, and whether it is a sequence."""
    schema = schema_of(op.type.removesuffix("OrEqual"), opset)  # those do not always have a rule of their own
    given = {f"in{index}": tensor for index, tensor in enumerate(op.inputs) if tensor is not None}
    _check_dtypes(schema, op)
    node = NodeProto(
        op_type=schema.name,
        input=["" if tensor is None else f"in{index}" for index, tensor in enumerate(op.inputs)],
        output=[f"out{index}" for index in range(count)],
        attribute=[attribute_proto(schema, name, value) for name, value in op.attrs.items()],
    )
    types = {name: tensor.type_proto() for name, tensor in given.items()}
    data = {
        name: tensor_proto(tensor.value, name)
        for name, tensor in given.items()
        if tensor.value is not None and tensor.value.size <= _MOST_ELEMENTS
    }
    try:
        found = shape_inference.infer_node_outputs(
            schema, node, {"": TypeProto(), **types}, data, opset_imports=[helper.make_opsetid("", opset)]
        )
    except (shape_inference.InferenceError, checker.ValidationError) as error:
        raise UnsupportedError(f"ONNX's {op.type} refuses it: {str(error).strip()}") from None
    return [_described(found.get(name), next(iter(given.values()), None)) for name in node.output]


def _check_dtypes(schema: defs.OpSchema, op: Op) -> None:
    for position, tensor in enumerate(op.inputs):
        if tensor is not None and not takes(schema, position, tensor.dtype, tensor.is_sequence):
            raise UnsupportedError(f"ONNX's {op.type} does not take {dtype_name(tensor.dtype)}")


@cache
def takes(schema: defs.OpSchema, position: int, dtype: DType, is_sequence: bool = False) -> bool:
    name = dtype_name(dtype)
    spelled = f"tensor({ {'float32': 'float', 'float64': 'double'}.get(name, name) })"
    return (f"seq({spelled})" if is_sequence else spelled) in formal_input(schema, position).types


def _described(found: TypeProto | None, first: Tensor | None) -> tuple[DType, tuple[int, ...] | None, bool]:
    if found is None or not found.WhichOneof("value"):  # an op that is defined by a function may have no rule
        return np.dtype(np.float32) if first is None else first.dtype, None, False
    is_sequence = found.HasField("sequence_type")
    tensor = (found.sequence_type.elem_type if is_sequence else found).tensor_type
    dims = tuple(dim.dim_value if dim.HasField("dim_value") else -1 for dim in tensor.shape.dim)
    return from_onnx_type(tensor.elem_type), dims if tensor.HasField("shape") else None, is_sequence
