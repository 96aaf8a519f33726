"""Graph variables: views of a VarDesc, plus what exists only in Python."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from paddle_core._forks import import_late
from paddle_core.core.desc import VarDesc
from paddle_core.core.registry import GRAD_SUFFIX
from paddle_core.core.vartype import VarType
from paddle_core.framework.listing import describe_var
from paddle_core.framework.state import counts_as_parameter
from paddle_core.framework.variable_operators import VariableOperators

if TYPE_CHECKING:
    from paddle_core.core.scope import Scope
    from paddle_core.core.tensor import DenseTensor
    from paddle_core.framework.block import Block
    from paddle_core.framework.operator import Operator

PARAMETER_ATTRIBUTES = ("trainable", "optimize_attr", "regularizer", "do_model_average", "need_clip", "is_distributed")
_POSITIONAL = (
    *("type", "name", "shape", "dtype", "lod_level", "capacity", "persistable", "error_clip", "stop_gradient"),
    *("is_data", "need_check_feed", "belong_to_optimizer"),
)


def grad_var_name(var_name: str) -> str:
    """The name of a variable's gradient: "x@GRAD" for "x"."""
    return var_name + GRAD_SUFFIX


class Variable(VariableOperators):
    """A variable of a block. `Variable(block, ...)` is `block.create_var(...)`.

    A view's `__dict__` belongs to the program. So any attribute set on it outlives the view, and
    follows the variable through clone, prune, rename and rebuild.
    """

    __slots__ = ("__dict__", "__weakref__", "block", "desc")

    block: Block
    desc: VarDesc

    is_data: bool = False
    belong_to_optimizer: bool = False
    error_clip: Any = None

    def __new__(cls, block: Block, *args: Any, **kwargs: Any) -> Any:
        return block.create_var(**dict(zip(_POSITIONAL, args, strict=False)), **kwargs)

    def __hash__(self) -> int:
        return object.__hash__(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self.block).var, (self.block, self.name)

    def __repr__(self) -> str:
        return describe_var(self.desc, self.__dict__) if self.desc._is_alive() else "<removed variable>"

    def to_string(self, throw_on_error: bool = True, with_details: bool = False) -> str:
        """The declaration as one line of text. `with_details` adds its Python attributes."""
        return describe_var(self.desc, self.__dict__, with_details)

    def to_readable_code(self) -> str:
        """The declaration as one line of text."""
        return repr(self)

    @property
    def name(self) -> str:
        """Assigning to it renames the variable in every op."""
        return self.desc.name()

    @name.setter
    def name(self, name: str) -> None:
        self.block.rename_var(self.name, name)

    @property
    def grad_name(self) -> str:
        """The name that its gradient gets."""
        return grad_var_name(self.name)

    @property
    def type(self) -> VarType:
        """What it holds: a dense tensor, a tensor array, selected rows and so on."""
        return self.desc.type()

    @property
    def shape(self) -> tuple[int, ...]:
        """The declared dims, with -1 for one that is known only at run time."""
        return tuple(self.desc.shape())

    @property
    def ndim(self) -> int:
        """The number of dims."""
        return len(self.desc.shape())

    @property
    def dtype(self) -> VarType:
        """The type of its elements."""
        return self.desc.dtype()

    @property
    def lod_level(self) -> int | None:
        """How many levels of sequences it has. None for strings."""
        return None if self.type == VarType.STRINGS else self.desc.lod_level()

    @property
    def persistable(self) -> bool:
        """Whether its value stays in the scope between runs."""
        return self.desc.persistable()

    @persistable.setter
    def persistable(self, value: bool) -> None:
        self.desc.set_persistable(value)

    @property
    def stop_gradient(self) -> bool:
        """Whether gradients stop at its first value."""
        return self.desc.stop_gradient()

    @stop_gradient.setter
    def stop_gradient(self, value: bool) -> None:
        self.desc.set_stop_gradient(value)

    @property
    def need_check_feed(self) -> bool:
        """Whether a feed is held to its declared rank."""
        return self.desc.need_check_feed()

    @need_check_feed.setter
    def need_check_feed(self, value: bool) -> None:
        self.desc.set_need_check_feed(value)

    @property
    def is_parameter(self) -> bool:
        """Whether it is a Parameter."""
        return counts_as_parameter(self.desc, self.__dict__)

    @is_parameter.setter
    def is_parameter(self, value: bool) -> None:
        self.desc.set_is_parameter(value)
        self.__class__ = Parameter if value else Variable

    @property
    def op(self) -> Operator | None:
        """The last op of the variable's block that writes it."""
        writer = self.desc.block()._last_writer(self.name)
        return None if writer is None else self.block._op_views([writer])[0]

    def get_value(self, scope: Scope | None = None) -> DenseTensor:
        """A copy of this persistable's value in `scope`, by default the global one. `np.array` takes it."""
        value: DenseTensor = import_late("framework.scope_values").value_of(self, scope)
        return value

    def set_value(self, value: Any, scope: Scope | None = None) -> None:
        """Replace this persistable's value in `scope`. `value` has its shape, and is converted as a feed is."""
        import_late("framework.scope_values").replace_value(self, value, scope)

    def element_size(self) -> int:
        """The bytes that one element takes."""
        return self.desc.element_size()

    def dim(self) -> int:
        """The number of dims."""
        return self.ndim

    def set_error_clip(self, error_clip: Any) -> None:
        """Set `error_clip`, which clones keep."""
        self.error_clip = error_clip

    @property
    def attr_names(self) -> list[str]:
        """Those of the attributes that are stored in the desc, and so saved with the program."""
        return self.desc.attr_names()

    def attr(self, name: str) -> Any:
        """The value of a stored attribute."""
        return self.desc.attr(name)

    def has_attr(self, name: str) -> bool:
        """Whether the desc stores this attribute."""
        return self.desc.has_attr(name)

    def set_attr(self, name: str, val: Any) -> None:
        """Store an attribute in the desc, so that it is saved with the program."""
        self.desc.set_attr(name, val)

    def remove_attr(self, name: str) -> None:
        """Drop a stored attribute."""
        self.desc.remove_attr(name)

    ndimension = dim
    _set_error_clip = set_error_clip
    _has_attr = has_attr
    _set_attr = _update_desc_attr = set_attr
    _remove_attr = remove_attr
    _to_readable_code = to_readable_code


class Parameter(Variable):
    """A variable whose desc has `is_parameter`. `Parameter(block, ...)` is `block.create_parameter(...)`."""

    __slots__ = ()

    trainable: bool = True
    regularizer: Any = None
    do_model_average: bool | None = None
    need_clip: bool = True
    is_distributed: bool = False

    def __new__(
        cls, block: Block, shape: Sequence[int], dtype: Any, type: int = VarType.DENSE_TENSOR, **kwargs: Any
    ) -> Any:
        return block.create_parameter(shape=shape, dtype=dtype, type=type, **kwargs)

    @cached_property
    def optimize_attr(self) -> dict[str, Any]:
        """Its "learning_rate" multiplies the optimiser's."""
        return {"learning_rate": 1.0}
