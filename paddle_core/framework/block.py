"""Blocks: views of a BlockDesc."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import TYPE_CHECKING, Any, cast
from weakref import ref

import paddle_core.framework.unique_name as unique_name
from paddle_core._forks import import_late
from paddle_core.core.desc import BlockDesc, OpDesc, ProgramDesc, VarDesc
from paddle_core.core.errors import (
    AlreadyExistsError,
    InvalidArgumentError,
    NameInUseError,
    WrongTypeError,
    did_you_mean,
)
from paddle_core.core.registry import GRAD_SUFFIX
from paddle_core.core.vartype import VarType, element_type
from paddle_core.framework.block_views import BlockOps, BlockVars, from_start
from paddle_core.framework.declare import declare_var, dims_of, tensor_fields
from paddle_core.framework.listing import describe_block
from paddle_core.framework.operator import Operator, Slots, fill_op
from paddle_core.framework.state import LOADED_WEIGHT, copy_attributes, counts_as_parameter
from paddle_core.framework.variable import PARAMETER_ATTRIBUTES, Parameter, Variable
from paddle_core.graph.blocks import all_blocks

if TYPE_CHECKING:
    from paddle_core.framework.program import Program

_NEVER_FORCED = frozenset({VarType.STEP_SCOPES, VarType.RAW})
_READ_ONLY = frozenset({"block", "desc", "grad_name", "ndim", "op", "T", "attr_names"})
_new = object.__new__


class Block:
    """The variables and ops of one block. `Block(program, idx)` is `program.block(idx)`."""

    __slots__ = ("__dict__", "__weakref__", "desc", "idx", "program")

    program: Program
    desc: BlockDesc
    idx: int

    def __new__(cls, program: Program, idx: int) -> Block:
        return program.block(idx)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self.program).block, (self.program, self.idx)

    def __repr__(self) -> str:
        return f"<Block {self.idx}: {self.desc.op_size()} ops, {self.desc._var_count()} variables>"

    def __str__(self) -> str:
        return self.to_string()

    def to_string(self, throw_on_error: bool = True, with_details: bool = False) -> str:
        """A listing of the variables and ops. `with_details` adds Python attributes and bookkeeping."""
        self.program._mark_loaded_weights()
        return describe_block(self.desc, self.program._state, with_details)

    def to_readable_code(self, skip_op_callstack: bool = True) -> str:
        """A listing of the variables and ops."""
        return self.to_string()

    @property
    def parent_idx(self) -> int:
        """The index of the enclosing block, or -1."""
        return self.desc.parent

    @property
    def forward_block_idx(self) -> int:
        """For a gradient block, the index of the block that it differentiates; else -1."""
        return self.desc.get_forward_block_idx()

    @property
    def backward_block_idx(self) -> int:
        """The first block whose forward block this is, or -1."""
        return next((block.idx for block in self.program.blocks if block.forward_block_idx == self.idx), -1)

    def set_forward_block_idx(self, idx: int) -> None:
        """Make this the gradient block of another, whose variables it then sees."""
        self.desc.set_forward_block_idx(idx)

    @property
    def vars(self) -> BlockVars:
        """This block's own variables by name, as a live view."""
        return BlockVars(self)

    @property
    def ops(self) -> BlockOps:
        """The ops in order, as a live view."""
        return BlockOps(self)

    def _var_views(self, descs: Iterable[VarDesc]) -> list[Variable]:
        """The one live view of each. This and `_op_views` are hot, so each does a whole list in one call."""
        if self.program._has_unmarked_weights:
            self.program._mark_loaded_weights()
        live, state = self.program._views, self.program._state
        views = []
        for desc in descs:
            serial = desc._serial
            view = live[serial]() if serial in live else None
            attributes = state.setdefault(serial, {})
            is_parameter = counts_as_parameter(desc, attributes) if attributes else desc.is_parameter()
            kind = Parameter if is_parameter else Variable
            if view is None:
                view = _new(kind)
                view.block = self
                view.desc = desc
                view.__dict__ = attributes
                live[serial] = ref(view)
            elif type(view) is not kind:  # the flag was set on the desc
                view.__class__ = kind
            views.append(view)
        return views

    def _op_views(self, descs: Iterable[OpDesc]) -> list[Operator]:
        live = self.program._views
        views = []
        for desc in descs:
            serial = desc._serial
            view = live[serial]() if serial in live else None
            if view is None:
                view = _new(Operator)
                view.block = self
                view.desc = desc
                live[serial] = ref(view)
            views.append(view)
        return views

    def _op_at(self, index: int) -> Operator:
        return self._op_views([self.desc.op(from_start(index, self.desc.op_size()))])[0]

    def has_var(self, name: str) -> bool:
        """Whether this block itself declares the name."""
        return self.desc.has_var(name)

    def var(self, name: str) -> Variable:
        """This block's own variable of that name."""
        desc = self.desc.find_var(name)
        if desc is None:
            raise self._no_such_var(name)
        return self._var_views([desc])[0]

    def find_var_recursive(self, name: str) -> Variable | None:
        """Looks in this block, then in its parents and forward blocks."""
        desc = self.desc.find_var_recursive(name)
        return None if desc is None else self.program.block(desc.block().id)._var_views([desc])[0]

    def var_recursive(self, name: str) -> Variable:
        """As `find_var_recursive`, but a missing name is an error."""
        var = self.find_var_recursive(name)
        if var is None:
            raise self._no_such_var(name)
        return var

    def _no_such_var(self, name: str) -> InvalidArgumentError:
        return InvalidArgumentError(f"block {self.idx} has no variable {name!r}.{did_you_mean(str(name), self.vars)}")

    def all_parameters(self) -> list[Parameter]:
        """The Parameters that this block declares, oldest first."""
        stored = (desc for desc in self.desc._stored_vars() if desc.persistable() or desc.is_parameter())
        return [var for var in self._var_views(stored) if isinstance(var, Parameter)]

    def iter_parameters(self) -> Iterable[Parameter]:
        """An iterator over `all_parameters()`."""
        return iter(self.all_parameters())

    def create_var(
        self,
        name: str | None = None,
        shape: Sequence[int | None] | None = None,
        dtype: Any = None,
        lod_level: int | None = None,
        *,
        type: int = VarType.DENSE_TENSOR,
        persistable: bool | None = None,
        stop_gradient: bool | None = None,
        need_check_feed: bool = False,
        initializer: Callable[[Variable, Block], object] | None = None,
        **attributes: Any,
    ) -> Variable:
        """Declares a variable, or returns this block's of that name if what is given agrees with it.

        Other keywords, such as `is_data` and `error_clip`, become attributes of the variable.
        """
        name = self._unused_name("_generated_var") if name is None else name
        fields = {"type": type, "shape": shape, "dtype": dtype, "lod_level": lod_level, "persistable": persistable}
        if reserved := sorted(_READ_ONLY.intersection(attributes)):
            raise WrongTypeError(f"variable {name!r} cannot be given {reserved[0]!r}, which it works out itself")
        with self._undone_on_error(name):
            (var,) = self._var_views([declare_var(self.desc, name, need_check_feed, **fields)])
            if stop_gradient is not None:
                var.stop_gradient = stop_gradient
            for attribute, value in attributes.items():
                setattr(var, attribute, value)
            if initializer is not None:
                initializer(var, self)
        return var

    @contextmanager
    def _undone_on_error(self, name: str) -> Iterator[None]:
        """A declaration that fails leaves no new variable."""
        is_new = not self.desc.has_var(name)
        try:
            yield
        except BaseException:
            if is_new and self.desc.has_var(name):
                self.remove_var(name)
            raise

    def _unused_name(self, key: str) -> str:
        """A parsed program may already have the names that the generator gives first."""
        name = unique_name.generate(key)
        while self.desc.has_var_recursive(name):
            name = unique_name.generate(key)
        return name

    def create_parameter(
        self,
        name: str | None = None,
        shape: Sequence[int] | None = None,
        dtype: Any = None,
        *,
        trainable: bool | None = None,
        initializer: Callable[[Variable, Block], object] | None = None,
        **options: Any,
    ) -> Parameter:
        """Declares a persistable Parameter in block 0. `options` are those of `create_var`.

        A new one is trainable by default. `initializer(parameter, block)` is called unless an op of this
        block writes the parameter already.
        """
        if shape is None or dtype is None:
            raise InvalidArgumentError(f"parameter {name!r} needs a shape and a dtype")
        if any(isinstance(dim, Integral) and int(dim) < 0 for dim in dims_of(shape)):
            raise InvalidArgumentError(f"every dimension of parameter {name!r} must be known, but its shape is {shape}")
        if element_type(dtype) == VarType.UINT16:  # how Paddle spells bfloat16
            dtype = VarType.BF16
        if trainable is not None:
            options = {"stop_gradient": not trainable, **options, "trainable": trainable}
        options.update(persistable=True, is_parameter=True)

        def initialize(parameter: Variable, _root: Block) -> None:
            if initializer is not None and self.desc._last_writer(parameter.name) is None:
                initializer(parameter, self)

        parameter = self.program.global_block().create_var(name, shape, dtype, initializer=initialize, **options)
        return cast(Parameter, parameter)

    def clone_variable(self, var: Variable, force_persistable: bool = True) -> Variable:
        """Declares here a plain Variable like `var`, which may belong to any program.

        Step scopes and RAW variables are never made persistable.
        """
        if not isinstance(var, Variable):
            raise WrongTypeError(f"clone_variable takes a Variable, not {type(var).__name__}")
        source = var.desc
        name = source.name()
        persistable = (force_persistable and source.type() not in _NEVER_FORCED) or source.persistable()
        if self.desc.has_var(name):
            return self.create_var(name, type=source.type(), persistable=persistable, **tensor_fields(source))
        desc = self.desc.var(name)
        try:
            desc.copy_from(source)
        except MemoryError:
            self.desc.remove_var(name)
            raise
        desc.set_persistable(persistable)
        desc.clear_is_parameter()
        (clone,) = self._var_views([desc])
        if var.__dict__:
            clone.__dict__.update(copy_attributes(var.__dict__, without=(*PARAMETER_ATTRIBUTES, LOADED_WEIGHT)))
        return clone

    def rename_var(self, name: str, new_name: str) -> Variable:
        """Renames this block's variable in every op that sees it, in any block. A name in use is refused."""
        var = self.var(name)
        try:
            if _may_have_gradient(self.desc.program(), var.name):
                import_late("graph.renaming").rename_variable(var.desc, new_name)
            else:
                self.desc.rename_var(var.name, new_name)
        except AlreadyExistsError as error:
            raise NameInUseError(str(error)) from None
        return var

    def remove_var(self, name: str, sync: bool = True) -> None:
        """Ops that use the name are left as they are."""
        desc = self.desc.find_var(name)
        self.desc.remove_var(name)
        self.program._forget(cast(VarDesc, desc)._serial)

    def append_op(
        self, type: str, inputs: Slots = None, outputs: Slots = None, attrs: Slots = None, stop_gradient: bool = False
    ) -> Operator:
        """Adds an op, fills in its defaults and infers its outputs. A slot takes Variables or names."""
        op = self.insert_op(self.desc.op_size(), type, inputs, outputs, attrs)
        if stop_gradient:
            for output in filter(None, map(self.desc.find_var_recursive, op.output_arg_names)):
                output.set_stop_gradient(True)
        return op

    def prepend_op(self, type: str, inputs: Slots = None, outputs: Slots = None, attrs: Slots = None) -> Operator:
        """As `append_op`, at the start of the block."""
        return self.insert_op(0, type, inputs, outputs, attrs)

    def insert_op(
        self, index: int, type: str, inputs: Slots = None, outputs: Slots = None, attrs: Slots = None
    ) -> Operator:
        """As `append_op`, at `index`. After an error the block has no new op."""
        desc = self.desc.insert_op(from_start(index, self.desc.op_size()))
        try:
            fill_op(desc, self, type, inputs, outputs, attrs)
        except BaseException:
            self.remove_op(desc._position())
            raise
        return self._op_views([desc])[0]

    def remove_op(self, index: int, sync: bool = True) -> None:
        """Removes one op and no variables."""
        index = from_start(index, self.desc.op_size())
        serial = self.desc.op(index)._serial
        self.desc.remove_op(index, index + 1)
        self.program._forget(serial)

    def _sync_with_cpp(self) -> None:
        """Does nothing: a view always shows what its desc holds."""

    _to_readable_code = to_readable_code
    _set_forward_block_idx = set_forward_block_idx
    _find_var_recursive = find_var_recursive
    _var_recursive = var_recursive
    _clone_variable = clone_variable
    _rename_var = rename_var
    _remove_var = remove_var
    _prepend_op = prepend_op
    _insert_op = _insert_op_without_sync = insert_op
    _remove_op = remove_op


def _may_have_gradient(program: ProgramDesc, name: str) -> bool:
    """Whether a gradient op may depend on the form of this name. Only the graph can tell for sure."""
    return GRAD_SUFFIX in name or any(
        block.get_forward_block_idx() >= 0 or block.has_var(name + GRAD_SUFFIX) for block in all_blocks(program)
    )
