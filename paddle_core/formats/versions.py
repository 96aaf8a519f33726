"""Gives a program's ops the meaning that they had in the release of Paddle that wrote it.

An op in memory means what it means in Paddle 2.6.2, unless an attribute of ours says otherwise. So kernels know no
versions. A release is numbered as in a .pdmodel: 3003001 is 3.3.1, and 0 is a file that does not say.
"""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

from paddle_core._forks import late_import
from paddle_core.core.desc import OpDesc, ProgramDesc, VarDesc
from paddle_core.core.registry import find_op
from paddle_core.core.vartype import VarType
from paddle_core.graph.blocks import all_blocks

if TYPE_CHECKING:
    from paddle_core.formats.splicing import Splicer

PADDLE_2_0, PADDLE_2_5, PADDLE_2_6, PADDLE_2_6_2 = 2_000_000, 2_005_000, 2_006_000, 2_006_002
PADDLE_3_0, PADDLE_3_1, PADDLE_3_2, PADDLE_3_3 = 3_000_000, 3_001_000, 3_002_000, 3_003_000

RESIZES = tuple(f"{method}_interp_v2" for method in ("nearest", "linear", "bilinear", "trilinear", "bicubic"))
# The ops whose indices may count from the end in Paddle 3, but not in Paddle 2.
INDEXING = ("gather", "gather_nd", "index_select", "put_along_axis", "scatter", "take_along_axis")

# Before 2.5 Paddle had no 0-D tensors, and these gave the shape [1] in place of one.
_GAVE_ONE_DIM = frozenset(
    """
    accuracy allclose arg_max arg_min auc determinant dist dot einsum equal_all frobenius_norm is_empty kldiv_loss
    kthvalue logsumexp matmul_v2 mean mode nll_loss p_norm reduce_all reduce_amax reduce_amin reduce_any reduce_max
    reduce_mean reduce_min reduce_prod reduce_sum size slice squeeze squeeze2 strided_slice trace unbind unstack
    """.split()  # noqa: SIM905
)


class _Change(NamedTuple):
    """What the releases from `since` up to, but without, `until` did otherwise."""

    since: int
    until: float
    ops: tuple[str, ...]  # and their gradient ops
    apply: Callable[[OpDesc], None]


def upgrade(program: ProgramDesc, release: int) -> bool:
    """Edit the program in place, and say whether that was needed. If so, it is now marked as written by 2.6.2."""
    if PADDLE_2_5 <= release < PADDLE_3_0:
        return False
    changes = changes_of(release)
    before, old_scalars = program._revision, set[str]()
    for op in ops_of(program):
        op_type = op.type()
        if release >= PADDLE_3_0:
            _respell_slots(op)
        elif op_type in _GAVE_ONE_DIM:
            old_scalars.update(name for name in op.output_arg_names() if _declared_shape(op, name) == [1])
        for apply in changes.get(op_type.removesuffix("_grad"), ()):
            apply(op)
    if old_scalars and any(_reads_as_data(op, old_scalars) for op in ops_of(program)):
        with late_import:
            from paddle_core.formats.old_scalars import keep_one_dim  # needs shape rules, which few files load

        keep_one_dim(ops_of(program), _GAVE_ONE_DIM, has_loops=program.num_blocks() > 1)
    if program._revision == before:
        return False
    program._set_version(PADDLE_2_6_2)
    return True


def changes_of(release: int) -> dict[str, list[Callable[[OpDesc], None]]]:
    """For each op type that meant something else in the release, the functions that edit such an op."""
    changes: dict[str, list[Callable[[OpDesc], None]]] = {}
    for change in _CHANGES:
        for op_type in change.ops if change.since <= release < change.until else ():
            changes.setdefault(op_type, []).append(change.apply)
    return changes


def ops_of(program: ProgramDesc) -> list[OpDesc]:
    return [op for block in all_blocks(program) for op in block.all_ops()]


def _reads_as_data(op: OpDesc, names: set[str]) -> bool:
    """Slots such as ShapeTensor stand for an attribute, to which a rank means nothing."""
    slots = [slot for slot, given in op.inputs().items() if not names.isdisjoint(given)]
    return any(not slot.endswith(("Tensor", "TensorList")) for slot in slots)


def _splicer(op: OpDesc) -> "Splicer":
    with late_import:
        from paddle_core.formats.splicing import Splicer

    return Splicer(op)


def _may_be_negative(op: OpDesc, *slots: str) -> bool:
    with late_import:
        from paddle_core.formats.signs import may_be_negative

    return may_be_negative(op, *slots)


def _tensor(op: OpDesc, name: str) -> VarDesc | None:
    variable = op.block().find_var_recursive(name)
    return variable if variable is not None and variable.type() == VarType.DENSE_TENSOR else None


def _declared_shape(op: OpDesc, name: str) -> list[int] | None:
    variable = _tensor(op, name)
    return None if variable is None else list(variable.shape())


def _variable_in(op: OpDesc, slot: str) -> VarDesc | None:
    """The tensor in one of the op's inputs or outputs. A damaged file may have none, which its run then reports."""
    names = op.inputs().get(slot) or op.outputs().get(slot)
    return _tensor(op, names[0]) if names else None


def _attr(op: OpDesc, name: str, default: Any = None) -> Any:
    return op._attrs_in((name,)).get(name, default)


def _may_hold(op: OpDesc, name: str, slots: tuple[str, ...], test: Callable[[float], bool]) -> bool:
    """Whether a list attribute, which tensors may stand in for, can have an element that passes the test."""
    values = _attr(op, name, [])
    known = isinstance(values, list) and all(isinstance(value, int | float) for value in values)
    return not known or any(op.inputs().get(slot) for slot in slots) or any(map(test, values))


def _rename_attrs(op: OpDesc, **new_names: str) -> None:
    for old, value in op._attrs_in(tuple(new_names)).items():
        op._set_typed_attr(new_names[old], op.attr_type(old), value)
        op.remove_attr(old)


def _set_true(name: str, op: OpDesc) -> None:
    op._set_bool_attr(name, True)


def _dtype_of_start(op: OpDesc) -> None:
    if not op.has_attr("dtype") and (start := _variable_in(op, "Start")) is not None:
        op._set_int32_attr("dtype", start.dtype())


def _larger_of_both(op: OpDesc) -> None:
    """leaky_relu was max(x, alpha * x), which is the same unless alpha is above 1."""
    alpha, x = _attr(op, "alpha"), _variable_in(op, "X")
    if op.type() == "leaky_relu" and isinstance(alpha, float) and alpha > 1 and x is not None:
        emit = _splicer(op)
        emit.finish({"Out": [emit("elementwise_max", x.name(), emit("scale", x.name(), scale=alpha))]})


def _divide_as_in_c(op: OpDesc) -> None:
    """The quotient of integers was rounded towards zero, and the remainder had the dividend's sign."""
    x, y = _variable_in(op, "X"), _variable_in(op, "Y")
    if x is None or y is None or x.dtype() not in (VarType.INT32, VarType.INT64) or not _may_be_negative(op, "X", "Y"):
        return
    if op.type() == "elementwise_floordiv":
        op.set_type("trunc_divide")
    elif op.type() == "elementwise_mod":
        emit, axis = _splicer(op), _attr(op, "axis", -1)
        multiple = emit("elementwise_mul", emit("trunc_divide", x.name(), y.name(), axis=axis), y.name(), axis=axis)
        emit.finish({"Out": [emit("elementwise_sub", x.name(), multiple, axis=axis)]})


def _as_declared(slot: str, op: OpDesc) -> None:
    """For an output that had another dtype, or another number of dims of 1, and the same values."""
    declared, name = _variable_in(op, slot), op.outputs().get(slot)
    if declared is not None and name:
        with late_import:
            from paddle_core.formats.old_scalars import convert_to_declared

        convert_to_declared(op, name[0])


def _rank_as_int64(op: OpDesc) -> None:
    """It is declared as the int32 that it was before."""
    if (rank := _variable_in(op, "Out")) is not None:
        rank.set_dtype(VarType.INT64)
        _as_declared("Out", op)


def _respell_slots(op: OpDesc) -> None:
    """The ops that Paddle 3 added have slots in lower case, where the older ones have `X` and `Out`."""
    inputs, outputs = op.inputs(), op.outputs()
    definition = find_op(op.type()) if any(slot[:1].islower() for slot in (*inputs, *outputs)) else None
    if definition is None or not definition.builtin:
        return
    for given, slots, remove, add in (
        (inputs, definition.inputs, op.remove_input, op.set_input),
        (outputs, definition.outputs, op.remove_output, op.set_output),
    ):
        spellings = {slot.name.replace("_", "").lower(): slot.name for slot in slots}
        for slot, names in given.items():
            ours = spellings.get(slot.replace("_", "").lower(), slot)
            if ours not in given:
                remove(slot)
                add(ours, names)


def _as_a_resize(op: OpDesc) -> None:
    """interp_antialias is defined here with the names of the older resizes."""
    _rename_attrs(op, data_format="data_layout")
    spellings = {"out_size": "OutSize", "size_tensor": "SizeTensor", "scale_tensor": "Scale", "output@GRAD": "Out@GRAD"}
    for slot, names in op.inputs().items():
        if slot in spellings:
            op.remove_input(slot)
            op.set_input(spellings[slot], names)
    if names := op.outputs().get("output", []):
        op.remove_output("output")
        op.set_output("Out", names)


def _plain_rms_norm(op: OpDesc) -> None:
    """The name had been that of a fused op, with other slots."""
    x, scale, shape = _variable_in(op, "x"), _variable_in(op, "scale"), _attr(op, "normalized_shape")
    if op.type() == "rms_norm" and x is not None and isinstance(shape, list):
        emit, axes = _splicer(op), list(range(-len(shape), 0))
        mean_square = emit("reduce_mean", emit("square", x.name()), dim=axes, keep_dim=True)
        inverse = emit("rsqrt", emit("scale", mean_square, bias=_attr(op, "epsilon", 1e-5)))
        y = emit("elementwise_mul", x.name(), inverse)
        y = y if scale is None else emit("elementwise_mul", y, scale.name())
        emit.finish({"y": [y], "invvar": [emit("squeeze2", inverse, axes=axes)]})


def _bounds_as_in_python(op: OpDesc) -> None:
    """Going backwards, an end of -1 became the last element. It had meant "past the first"."""
    step = "steps" if op.type().startswith("set_value") else "strides"
    backwards = _may_hold(op, step, (f"{step.title()}Tensor", f"{step.title()}TensorList"), lambda value: value < 0)
    if backwards and _may_hold(op, "ends", ("EndsTensor", "EndsTensorList"), lambda value: value == -1):
        _set_true("python_bounds", op)


def _indices_from_the_end(op: OpDesc) -> None:
    """The kernels here take them in any file, so this is only a note for the writer."""
    if op.type() in INDEXING and _may_be_negative(op, "Index", "Ids"):
        _set_true("negative_indices", op)


def _offset_as_in_numpy(op: OpDesc) -> None:
    """Before, the offset counted as if the two axes were in order."""
    x, first, second, offset = _variable_in(op, "Input"), _attr(op, "axis1"), _attr(op, "axis2"), _attr(op, "offset")
    rank = 0 if x is None else len(x.shape())
    if rank and offset and all(type(each) is int for each in (first, second, offset)) and first % rank > second % rank:
        op.set_attr("offset", -offset)


def _ties_to_even(op: OpDesc) -> None:
    if _attr(op, "mode") == "nearest":
        _set_true("ties_to_even", op)


def _scale_in_double(op: OpDesc) -> None:
    if _may_hold(op, "scale", ("Scale",), lambda scale: scale > 0 and not is_short_fraction(scale)):
        _set_true("double_scale", op)


def is_short_fraction(scale: float) -> bool:
    """Such a scale gives the same size and the same step in float32 as in float64."""
    return float(scale * 64).is_integer()


def _centre_single_output(op: OpDesc) -> None:
    """Paddle kept the old rule, which takes the first element, for images."""
    out = _variable_in(op, "Out") or _variable_in(op, "Out@GRAD")
    if out is not None and len(out.shape()) != 4 and not _attr(op, "align_corners", True):
        sizes = out.shape()[2:] if str(_attr(op, "data_layout", "NC")).startswith("NC") else out.shape()[1:-1]
        if any(size in (-1, 1) for size in sizes) and _attr(op, "interp_method") != "nearest":
            _set_true("centre_single_output", op)


_CHANGES = (
    _Change(0, PADDLE_2_0, ("flip", "roll"), partial(_rename_attrs, dims="axis")),
    _Change(0, PADDLE_2_0, ("trace",), partial(_rename_attrs, dim1="axis1", dim2="axis2")),
    _Change(0, PADDLE_2_0, ("linspace",), _dtype_of_start),
    # A program that was built here has no version either, so these need one.
    _Change(1, PADDLE_2_0, ("leaky_relu",), _larger_of_both),
    _Change(1, PADDLE_2_0, ("elementwise_mod",), _divide_as_in_c),
    _Change(1, PADDLE_2_5, ("elementwise_floordiv",), _divide_as_in_c),
    _Change(1, PADDLE_2_5, ("dot",), partial(_as_declared, "Out")),
    _Change(PADDLE_3_0, inf, ("lp_pool2d",), partial(_rename_attrs, kernel_size="ksize")),
    _Change(PADDLE_3_0, inf, ("lu",), partial(_as_declared, "Infos")),
    _Change(PADDLE_3_0, inf, ("matrix_rank",), _rank_as_int64),
    _Change(PADDLE_3_0, inf, ("lstsq",), partial(_set_true, "full_rank_residuals")),
    _Change(PADDLE_3_0, inf, ("strided_slice", "set_value"), _bounds_as_in_python),
    _Change(PADDLE_3_0, inf, INDEXING, _indices_from_the_end),
    _Change(PADDLE_3_1, inf, ("hard_shrink",), partial(_set_true, "keep_threshold")),
    _Change(PADDLE_3_1, inf, ("round",), partial(_set_true, "half_to_even")),
    _Change(PADDLE_3_1, inf, ("trace",), _offset_as_in_numpy),
    _Change(PADDLE_3_2, inf, ("grid_sampler",), _ties_to_even),
    _Change(PADDLE_3_3, inf, ("interp_antialias",), _as_a_resize),
    _Change(PADDLE_3_3, inf, ("rms_norm",), _plain_rms_norm),
    _Change(PADDLE_3_3, inf, RESIZES, _scale_in_double),
    _Change(PADDLE_3_3, inf, RESIZES, _centre_single_output),
)
