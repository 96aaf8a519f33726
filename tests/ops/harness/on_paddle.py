"""Runs one case on Paddle 2.6.2. Only record.py imports this."""

import contextlib

import numpy as np
import paddle
from paddle.base import core, framework

from tests.ops.case import DTYPE, Lod, Rows, TensorArray, arrays_of, cotangent, data_of

VarType = core.VarDesc.VarType
PLACE = core.CPUPlace()
BOOKKEEPING = {"op_role", "op_role_var", "op_namescope", "op_callstack", "op_device", "with_quant_attr"}
SETTERS = {
    "INT": "_set_int32_attr",
    "LONG": "_set_int64_attr",
    "FLOAT": "_set_float32_attr",
    "FLOAT64": "_set_float64_attr",
    "BOOLEAN": "_set_bool_attr",
    "INTS": "_set_int32s_attr",
    "LONGS": "_set_int64s_attr",
    "FLOATS": "_set_float32s_attr",
    "FLOAT64S": "_set_float64s_attr",
    "BOOLEANS": "_set_bools_attr",
    "STRINGS": "_set_strs_attr",
}

paddle.enable_static()


def fill_tensor(tensor, value):
    tensor.set(np.array(data_of(value), order="C"), PLACE)
    if isinstance(value, Lod):
        tensor.set_lod(value.lod)
    return tensor


def give(block, scope, name, value):
    desc, variable = block.var(name.encode()), scope.var(name)
    if isinstance(value, TensorArray):
        desc.set_type(VarType.LOD_TENSOR_ARRAY)
        array = variable.get_lod_tensor_array()
        for item in value.items:
            array.append(fill_tensor(core.LoDTensor(), item))
    elif isinstance(value, Rows):
        desc.set_type(VarType.SELECTED_ROWS)
        rows = variable.get_selected_rows()
        rows.set_rows([int(row) for row in value.rows])
        rows.set_height(value.height)
        fill_tensor(rows.get_tensor(), value)
    else:
        desc.set_type(VarType.LOD_TENSOR)
        desc.set_lod_level(len(value.lod) if isinstance(value, Lod) else 0)
        fill_tensor(variable.get_tensor(), value)
    for array in arrays_of(value)[:1]:
        desc.set_shape(array.shape)
        desc.set_dtype(VarType(DTYPE[array.dtype.name]))


def read_tensor(tensor):
    if not tensor._is_initialized() and 0 not in tensor.shape():
        raise RuntimeError("an output was left without data; write it as ~Slot if that is expected")
    if 0 in tensor.shape():
        names = {number: name for name, number in DTYPE.items()}
        data = np.zeros(tensor.shape(), names[int(tensor._dtype())])
    else:
        data = np.array(tensor)
    return Lod(data, tensor.lod()) if tensor.lod() else data


def take(scope, name):
    variable = scope.find_var(name)
    with contextlib.suppress(ValueError):
        rows = None if variable is None else variable.get_selected_rows()
        return Rows(list(rows.rows()), rows.height(), data_of(read_tensor(rows.get_tensor())))
    with contextlib.suppress(ValueError):
        return TensorArray([read_tensor(item) for item in variable.get_lod_tensor_array()])
    return read_tensor(variable.get_tensor())


def set_attr(op, name, value, declared_type):
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    value = list(value) if isinstance(value, tuple) else value
    if declared_type == "SCALAR":
        op._set_scalar_attr(name, core.Scalar(value))
    elif declared_type == "SCALARS":
        op._set_scalars_attr(name, [core.Scalar(item) for item in value])
    elif declared_type in SETTERS:
        getattr(op, SETTERS[declared_type])(name, value)
    elif isinstance(value, bool):  # which _set_attr would store as an int
        op._set_bool_attr(name, value)
    else:
        op._set_attr(name, value)


def declare_outputs(block, op):
    for name in op.output_arg_names():
        if not block.has_var(name.encode()):
            block.var(name.encode()).set_type(VarType.LOD_TENSOR)
    op.check_attrs()
    op.infer_var_type(block)


def append_forward(block, case):
    op = block.append_op()
    op.set_type(case.recorded_as or case.op)
    proto = framework.OpProtoHolder.instance().op_proto_map.get(op.type())
    inputs, outputs, types = {}, {}, {}
    if proto is not None:
        inputs = {slot.name: [] for slot in proto.inputs}
        outputs = {slot.name: [] if slot.dispensable else [f"{slot.name}.out0"] for slot in proto.outputs}
        types = {attr.name: core.AttrType(attr.type).name for attr in proto.attrs}
    for slot, names in (inputs | case.input_names).items():
        op.set_input(slot, names)
    for slot, names in (outputs | case.output_names).items():
        op.set_output(slot, names)
    for name, value in case.attrs.items():
        set_attr(op, name, value, types.get(name))
    declare_outputs(block, op)
    with contextlib.suppress(Exception):  # some rules need declarations that only a whole model has
        op.infer_shape(block)
    return op


def describe(op, case):
    def plain(value):
        if isinstance(value, list):
            return [plain(item) for item in value]
        return value.value() if isinstance(value, core.Scalar) else value

    attrs = {name: plain(op.attr(name)) for name in sorted(set(op.attr_names()) - BOOKKEEPING)}
    if op.type() in (case.op, f"{case.op}_grad"):  # Paddle passes on some attributes that it does not list
        attrs = case.attrs | attrs
    return {
        "type": op.type(),
        "inputs": {slot: op.input(slot) for slot in op.input_names()},
        "outputs": {slot: op.output(slot) for slot in op.output_names()},
        "attrs": attrs,
    }


def prepare(case):
    program, scope = core.ProgramDesc(), core.Scope()
    for name, value in case.feed.items():
        give(program.block(0), scope, name, value)
    return program, scope, append_forward(program.block(0), case)


def execute(program, scope):
    place = core.Place()
    place.set_place(PLACE)
    program.flush()
    names = [desc.name() for desc in program.block(0).all_vars()]
    core.Executor(place).run(program, scope, 0, False, True, names)


def in_plain_layout(block, name):
    """oneDNN leaves a result in a layout of its own until an ordinary op reads it."""
    op = block.append_op()
    op.set_type("assign")
    op.set_input("X", [name])
    op.set_output("Out", [f"{name}.plain"])
    declare_outputs(block, op)
    return f"{name}.plain"


def run_forward(case):
    program, scope, _ = prepare(case)
    results = {name: name for name in case.compared_names}
    if case.attrs.get("use_mkldnn"):
        results = {name: in_plain_layout(program.block(0), name) for name in results}
    execute(program, scope)
    return {name: take(scope, result) for name, result in results.items()}


def run_backward(case, outputs):
    """The ops that Paddle differentiates the case into, and the gradients that they give."""
    program, scope, forward = prepare(case)
    block = program.block(0)
    unwanted = {f"{name}@GRAD" for name in case.feed if name not in case.grad_sources}
    for name in case.grad_targets:
        give(block, scope, f"{name}@GRAD", cotangent(name, data_of(outputs[name])))
    ops = [describe(forward, case)]
    for desc in core.get_grad_op_desc(forward, unwanted, [])[0]:
        op = block.append_op()
        op.copy_from(desc)
        for slot in op.input_names():
            op.set_input(slot, [name for name in op.input(slot) if block.has_var(name.encode())])
        declare_outputs(block, op)
        ops.append(describe(op, case))
    execute(program, scope)
    return {"ops": ops, "gradients": {name: take(scope, f"{name}@GRAD") for name in case.grad_sources}}
