"""Takes each op through its rewrite, refuses what is left that Paddle 2.6.2 lacks, and completes the rest."""

from paddle_core.core.desc import OpDesc, ProgramDesc
from paddle_core.core.errors import PaddleCoreError, UnsupportedError
from paddle_core.core.registry import Composite, OpDef, find_op
from paddle_core.core.vartype import VarType
from paddle_core.formats.legacy import arithmetic, layers, tensors  # noqa: F401  (they fill REWRITES)
from paddle_core.formats.legacy.definitions import PaddleOp, paddle_op
from paddle_core.formats.legacy.rewriting import REWRITES, Rewriter, widen_integers
from paddle_core.formats.legacy.spelling import complete, retype_attrs, use_typed_values
from paddle_core.formats.versions import PADDLE_2_6_2, ops_of
from paddle_core.graph.binding import BoundOp, bind_op, declared_spec
from paddle_core.graph.blocks import all_blocks

__all__ = ["REWRITES", "convert"]

_PIR_DIALECTS = ("pd_op.", "builtin.", "cf.", "custom_op.", "dist_op.", "onednn_op.", "dialect")
_LATER_DTYPES = (VarType.UINT16, VarType.UINT32, VarType.UINT64, VarType.FP8_E4M3FN, VarType.FP8_E5M2)
# Attributes of ours that Paddle 2.6.2 may drop: they change no result, or only which random numbers come.
_DISPENSABLE = frozenset(["fix_seed", "fuse_alpha", "full_rank_residuals", "is_sparse", "moving_rate", "seed"])


def convert(program: ProgramDesc) -> None:
    """In place."""
    problems = dict.fromkeys(_later_dtypes(program))
    waiting = ops_of(program)[::-1]
    as_loaded = set(waiting) if program._revision == 0 else set()
    while waiting:
        op = waiting.pop()
        op_type = op.type()
        try:
            waiting += _convert_op(op, op in as_loaded)[::-1]
        except (PaddleCoreError, ArithmeticError, IndexError, ValueError) as error:  # the latter, from a damaged op
            problems[f"{op_type} ({error})" if str(error) else op_type] = None
    if problems:
        raise UnsupportedError(f"nothing was written, since Paddle 2.6.2 has no form for: {', '.join(problems)}")
    if program._revision != 0:
        for op in ops_of(program):
            complete(op)
        program._set_version(PADDLE_2_6_2)  # by which readers, this one too, tell what the ops mean


def _later_dtypes(program: ProgramDesc) -> list[str]:
    return [
        f"the dtype {variable.dtype().name.lower()} (of {variable.name()!r})"
        for block in all_blocks(program)
        for variable in block.all_vars()
        if variable.type() == VarType.DENSE_TENSOR and variable.dtype() in _LATER_DTYPES
    ][:1]


def _convert_op(op: OpDesc, is_as_loaded: bool) -> list[OpDesc]:
    """Gives the ops that took its place, which may need converting in turn."""
    op_type = op.type()
    if op_type.startswith(_PIR_DIALECTS) and "." in op_type:
        raise UnsupportedError("")
    ours = find_op(op_type)
    if ours is None or not ours.builtin or ours.kernel is None:
        return []  # a custom op is for a Paddle that has it too
    if op_type == "assign_value":
        use_typed_values(op)
    try:
        bound = bind_op(ours, op)
    except PaddleCoreError:
        return []  # it does not run here, so there is no result to keep
    for rewrite in REWRITES.get(op_type, ()):
        if replacement := Rewriter(op, ours, bound).apply(rewrite):
            return replacement
        if op.type() != op_type:
            return [op]
    theirs = paddle_op(op_type)
    lacking = "" if theirs is None else _lacking(op, ours, bound, theirs)
    if isinstance(ours.kernel, Composite):
        if is_as_loaded and (_is_gradient(op_type) if theirs is None else _uses_onednn(op) or not lacking):
            return []  # Paddle itself made it
        return Rewriter(op, ours, bound).apply(ours.kernel.expand)
    if theirs is None and _is_gradient(op_type):
        return []  # Paddle publishes no definitions of these
    if theirs is None or lacking:
        raise UnsupportedError(lacking)
    retype_attrs(op, theirs, only_if_refused=True)
    return widen_integers(op, ours, bound, theirs.dtypes)


def _is_gradient(op_type: str) -> bool:
    return op_type.endswith(("_grad", "_grad2", "_gradient")) or op_type == "selected_rows_to_dense"


def _uses_onednn(op: OpDesc) -> bool:
    return any(op._attrs_in(("use_mkldnn", "use_onednn")).values())


def _lacking(op: OpDesc, ours: OpDef, bound: BoundOp, theirs: PaddleOp) -> str:
    """What the op uses that Paddle's op of the same name does not have."""
    inputs = {slot for slot, names in op.inputs().items() if names} - ours.ignored_inputs
    if slots := sorted(inputs - theirs.inputs.keys()):
        return f"with the input {slots[0]!r}"
    if slots := [slot for slot, names in bound.inputs.items() if not names and theirs.inputs.get(slot)]:
        return f"without the input {slots[0]!r}"
    if theirs.dtypes and not {VarType.COMPLEX64, VarType.COMPLEX128} & {*theirs.dtypes}:
        specs = [declared_spec(op.block().find_var_recursive(name)) for name in op.input_arg_names()]
        if any(spec and spec.dtype.kind == "c" for spec in specs):
            return "of complex numbers"
    ours_alone = ours.attrs.keys() - theirs.attrs.keys() - {*theirs.extras} - _DISPENSABLE
    for name, value in op._attrs_in(sorted(ours_alone)).items():
        declared = ours.attrs[name]
        if not name.endswith("_values") and declared.convert(name, value) != declared.default:
            return f"with {name}={value!r:.40}"
    return ""
