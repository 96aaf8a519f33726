"""The op table: one definition for each op, built-in or a user's."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol, TypeVar

from paddle_core import _hooks
from paddle_core.core.errors import AlreadyExistsError, InvalidArgumentError, WrongTypeError
from paddle_core.core.kernel import NativeKernel
from paddle_core.core.op_attrs import Attr, declare, resolve
from paddle_core.core.vartype import element_type

EMPTY_NAME = "@EMPTY@"
GRAD_SUFFIX = "@GRAD"
REFUSAL_ATTR = "op_refusal"  # on an op that a reader could not translate: why not

FLOATS = "float32 float64"
NUMBERS = "float32 float64 int32 int64"

Arguments = Mapping[str, Sequence[str]]
_Function = TypeVar("_Function", bound=Callable[..., Any])


class Slot(NamedTuple):
    name: str
    optional: bool
    variadic: bool


class NumpyKernel:
    """A kernel and a shape rule in Python. See `numpy_op`."""

    def __init__(self, run: Callable[..., Any], infer: Callable[..., Any], lod: bool = False) -> None:
        self.run, self.infer, self.lod = run, infer, lod


class Composite:
    """In place of a kernel, a recipe of other ops. See `ops.composite`."""

    def __init__(self, expand: Callable[..., Any]) -> None:
        self.expand = expand


Kernel = NativeKernel | NumpyKernel | Composite


class GradientBuilder(Protocol):
    """What an op's `gradient` function is handed. It deals in variable names."""

    attrs: Mapping[str, Any]  # the forward op's, as stored

    def input(self, slot: str) -> list[str]:
        """The values that the forward op read, even if their variables were overwritten since."""

    def output(self, slot: str) -> list[str]:
        """The values that the forward op wrote."""

    def output_grad(self, slot: str) -> list[str]:
        """The outputs' gradients; zeros for an output that the loss ignores."""

    def input_grad(self, slot: str) -> list[str]:
        """Where to write the inputs' gradients; EMPTY_NAME where none is wanted."""

    def temporary(self) -> str:
        """A new variable."""

    def emit(self, type: str, inputs: Arguments, outputs: Arguments, attrs: Mapping[str, Any] | None = None) -> None:
        """Append an op to the backward pass."""


def no_gradient(builder: GradientBuilder) -> None:
    """The `gradient` of an op through which none flows, such as `shape` or a comparison."""


class OpDef(NamedTuple):
    """See `define_op`."""

    type: str
    inputs: tuple[Slot, ...]
    outputs: tuple[Slot, ...]
    attrs: dict[str, Attr]
    kernel: Kernel | None
    gradient: str | Callable[[GradientBuilder], None] | None
    dtypes: frozenset[int] | None
    tensor_attrs: Mapping[str, Sequence[str]]
    only: Mapping[str, Any]
    harmless: frozenset[str]
    moves_data: bool
    keeps_rows: bool
    normalize: Callable[[dict[str, Any]], None] | None
    ignored_inputs: frozenset[str]
    no_need_buffer: frozenset[str]
    updates: frozenset[str]
    unwritten: Callable[[Mapping[str, Any]], Sequence[str]] | None
    channels_last: bool
    raw: bool
    exact_dtype: bool
    pure: bool
    internal: bool
    builtin: bool

    def resolve_attrs(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Every declared attribute, in order and as its declared type, given an op's stored ones."""
        attrs = resolve(self.attrs, stored)
        if self.normalize is not None:
            self.normalize(attrs)
        return attrs


_table: dict[str, OpDef] = {}
_revision = [0]


def define_op(
    type: str,
    *,
    kernel: Kernel | None,
    inputs: str = "X",
    outputs: str = "Out",
    attrs: Mapping[str, Any] | None = None,
    gradient: str | Callable[[GradientBuilder], None] | None = None,
    dtypes: str | None = None,
    tensor_attrs: Mapping[str, Sequence[str]] | None = None,
    only: Mapping[str, Any] | None = None,
    harmless: str = "",
    moves_data: bool = False,
    keeps_rows: bool = False,
    normalize: Callable[[dict[str, Any]], None] | None = None,
    ignored_inputs: str = "",
    no_need_buffer: str = "",
    updates: str = "",
    unwritten: Callable[[Mapping[str, Any]], Sequence[str]] | None = None,
    channels_last: bool = False,
    raw: bool = False,
    exact_dtype: bool = False,
    pure: bool | None = None,
    internal: bool = False,
    replace: bool = False,
    builtin: bool = True,
) -> OpDef:
    """Add an op to the table.

    kernel: None only for the ops that the executor runs itself (feed, fetch, control flow).
    inputs, outputs: slot names. `X?` is optional, `X+` a list, `X*` a list that may be empty.
        A program that fills an input slot not named here is refused.
    attrs: each attribute's default, or an `op_attrs.Attr`. A user's op ignores other stored attributes; a
        built-in op refuses them, unless they are harmless or switched off (see graph/attributes.py).
    gradient: the type of the gradient op, which gets the slots it declares (`X`, `Out`, `Out@GRAD`
        in; `X@GRAD` out) and the forward op's attributes; or a function that emits ops.
    dtypes: the dtypes that the first input may have; None for all.
    tensor_attrs: for an attribute, the input slots that override it, strongest first. The executor
        reads them into the attribute, so they are not listed in `inputs`.
    only: attributes that would change the result, with the one value that is supported.
    normalize: edits the resolved attributes once, before any run.
    ignored_inputs: slots that may be filled but do not change the result.
    no_need_buffer: inputs of which only dtype, dims and LoD are read; their data may be gone.
    channels_last: the kernel looks at `layout`, so inputs are not made row-major for it.
    pure: equal inputs give equal outputs, so the op may be folded, or dropped if nothing reads it.
        A user's op is not, unless it says so.
    replace: take the place of an existing definition.

    These are for built-in ops, and may change:

    harmless: attributes that Paddle stores and that do not change the result.
    moves_data: it only rearranges or copies its inputs' elements, and computes nothing from them.
    keeps_rows: for a fused op: each op that it stands for keeps its first input's first dim, and so passes on a LoD.
    updates: outputs whose old value is kept and changed, as an array is by a write.
    unwritten: given the attributes, the outputs whose variables keep their values, as batch_norm's
        running statistics do in test mode. The kernel sees them as unwanted.
    raw: inputs may be of any kind, or unset: the op checks them, and sets its outputs' `kind`.
    exact_dtype: the result depends on an input's very type, so float32 may not stand in for half precision.
    internal: made by the planner only, and refused in a user's program.
    builtin: the planner may rely on what it computes. False for a user's op.
    """
    if type in _table and not replace:
        raise AlreadyExistsError(f"op {type!r} is already defined; pass replace=True to replace it")
    if kernel is not None and not (isinstance(kernel, Kernel) and kernel):
        raise WrongTypeError(f"the kernel of op {type!r} must come from pc_native_kernel() or numpy_op()")
    definition = OpDef(
        type=type,
        inputs=_slots(inputs),
        outputs=_slots(outputs),
        attrs={name: declare(default) for name, default in attrs.items()} if attrs else {},
        kernel=kernel,
        gradient=gradient,
        dtypes=_dtypes(dtypes) if dtypes else None,
        tensor_attrs=tensor_attrs or {},
        only=only or {},
        harmless=_names(harmless),
        moves_data=moves_data,
        keeps_rows=keeps_rows,
        normalize=normalize,
        ignored_inputs=_names(ignored_inputs),
        no_need_buffer=_names(no_need_buffer),
        updates=_names(updates),
        unwritten=unwritten,
        channels_last=channels_last,
        raw=raw,
        exact_dtype=exact_dtype,
        pure=builtin if pure is None else pure,
        internal=internal,
        builtin=builtin,
    )
    if tensor_attrs or no_need_buffer or updates:
        _check_references(definition)
    _table[type] = definition
    if not builtin:
        outdate_plans()
    return definition


def _check_references(op: OpDef) -> None:
    for option, names, among, known in (
        ("tensor_attrs", op.tensor_attrs, "attrs", op.attrs),
        ("no_need_buffer", op.no_need_buffer, "inputs", [slot.name for slot in op.inputs]),
        ("updates", op.updates, "outputs", [slot.name for slot in op.outputs]),
    ):
        if unknown := sorted(set(names) - set(known)):
            raise InvalidArgumentError(f"op {op.type!r} has {option} that are not among its {among}: {unknown}")


def numpy_op(
    type: str, *, infer: Callable[..., Any], lod: bool = False, **options: Any
) -> Callable[[_Function], _Function]:
    """Define an op by a NumPy function. `options` are those of `define_op`.

    The function takes one read-only array for each input slot (None if left out, a list for a list
    slot), then every attribute by keyword. It returns an array for each output slot (a list for a
    list slot, None to leave it unset), as a tuple if there are several. With `lod`, inputs are
    `Ragged`; any output may be. `infer` has the same form, on `TensorSpec`s; while a graph is being
    built, an unknown element of a tensor-valued attribute is None.
    """

    def register(function: _Function) -> _Function:
        define_op(type, kernel=NumpyKernel(function, infer, lod), **options)
        return function

    return register


def is_defined(type: str) -> bool:
    """Whether the op is in the table already. Unlike `find_op`, this imports nothing."""
    return type in _table


def find_op(type: str) -> OpDef | None:
    if type not in _table:
        _hooks.load_op(type)
    return _table.get(type)


def all_ops() -> list[OpDef]:
    """The ops that a program may use, by name."""
    _hooks.load_op(None)
    return [_table[type] for type in sorted(_table) if not _table[type].internal]


def revision() -> int:
    """Changes whenever the table does, which outdates every plan."""
    return _revision[0]


def outdate_plans() -> None:
    _revision[0] += 1


@cache
def _slots(text: str) -> tuple[Slot, ...]:
    return tuple(Slot(word.rstrip("?*+"), word[-1] in "?*", word[-1] in "*+") for word in text.split())


@cache
def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


@cache
def _dtypes(text: str) -> frozenset[int]:
    return frozenset(element_type(name) for name in text.split())
