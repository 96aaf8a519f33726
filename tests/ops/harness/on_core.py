"""Builds cases as programs and runs them on paddle_core."""

import numpy as np

from paddle_core.core.desc import ProgramDesc
from paddle_core.core.registry import EMPTY_NAME
from paddle_core.core.scope import Scope
from paddle_core.core.tensor import DenseTensor, DenseTensorArray, SelectedRows
from paddle_core.core.vartype import VarType, array_type
from paddle_core.framework.executor import Executor
from tests.ops.case import Lod, Rows, TensorArray, arrays_of, data_of


def kind_of(value):
    kinds = {Rows: VarType.SELECTED_ROWS, TensorArray: VarType.DENSE_TENSOR_ARRAY}
    return kinds.get(type(value), VarType.DENSE_TENSOR)


def to_core(value):
    if isinstance(value, Lod):
        return DenseTensor(value.data, lod=value.lod)
    if isinstance(value, Rows):
        rows = SelectedRows([int(row) for row in value.rows], value.height)
        rows.get_tensor().set(value.data)
        return rows
    if isinstance(value, TensorArray):
        array = DenseTensorArray()
        for item in value.items:
            array.append(to_core(item) if isinstance(item, Lod) else DenseTensor(item))
        return array
    return value


def from_core(value):
    if value is None:  # the op left it unset
        return None
    if isinstance(value, SelectedRows):
        return Rows(list(value.rows()), value.height(), np.array(value.get_tensor()))
    if isinstance(value, DenseTensorArray | list):
        return TensorArray([from_core(item) for item in value])
    return Lod(np.array(value), value.lod()) if value.lod() else np.array(value)


def declare(block, name, value):
    desc = block.var(name)
    desc.set_type(kind_of(value))
    for array in arrays_of(value)[:1]:
        desc.set_dtype(array_type(array.dtype))
        desc.set_shape(list(array.shape))
    if isinstance(value, Lod):
        desc.set_lod_level(len(value.lod))
    return desc


def append_op(block, type, inputs, outputs, attrs):
    op = block.append_op()
    op.set_type(type)
    for slot, names in inputs.items():
        op.set_input(slot, names)
    for slot, names in outputs.items():
        op.set_output(slot, names)
        for name in names:
            if name != EMPTY_NAME and not block.has_var(name):
                block.var(name).set_type(VarType.DENSE_TENSOR)
    for name, value in attrs.items():
        value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        value = list(value) if isinstance(value, tuple) else value
        # Any other float is stored as a float32, as Paddle stores it.
        if name == "fp64_values" or (name == "scale" and attrs.get("double_scale")):
            op._set_float64s_attr(name, value)
        else:
            op._set_attr(name, value)
    return op


def build(case, through=None, outputs=None):
    """The case as a program. `through` names, for some inputs, an op that they pass first."""
    program = ProgramDesc()
    block = program.block(0)
    through = through or {}
    for name, value in (case.feed | (outputs or {})).items():
        declare(block, name, value)
    for name, op_type in through.items():
        append_op(block, op_type, {"X": [name]}, {"Out": [f"{name}.passed"]}, {})
    inputs = {
        slot: [f"{name}.passed" if name in through else name for name in names]
        for slot, names in case.input_names.items()
    }
    append_op(block, case.op, inputs, case.output_names, case.attrs)
    return program


def run(program, feed, fetch, scope=None):
    """The fetched values by name. Also checks that the run left the fed arrays as they were."""
    before = [(name, array, array.tobytes()) for name, value in feed.items() for array in arrays_of(value)]
    results = Executor().run(
        program,
        feed={name: to_core(value) for name, value in feed.items()},
        fetch_list=list(fetch),
        scope=Scope() if scope is None else scope,
        return_numpy=False,
    )
    for name, array, contents in before:
        assert array.tobytes() == contents, f"the run changed its input {name}"
    return {name: from_core(result) for name, result in zip(fetch, results, strict=True)}


def run_case(case):
    return run(build(case), case.feed, case.compared_names)


def store_weights(program, weights):
    """A scope that holds `weights`, which the program now declares persistable."""
    scope = Scope()
    for name, value in weights.items():
        program.block(0).var(name).set_persistable(True)
        scope.var(name).get_tensor().set(data_of(value))
    return scope
