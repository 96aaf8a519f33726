"""`Layer`, the base of networks that are written as classes, and its containers."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import paddle_core.framework.unique_name as unique_name
from paddle_core.core.errors import UnsupportedError, WrongTypeError
from paddle_core.framework.defaults import default_main_program, get_default_dtype
from paddle_core.framework.initializer import Initializer
from paddle_core.framework.scope_values import set_values
from paddle_core.framework.tensor_creation import AttrLike, make_parameter
from paddle_core.framework.variable import Parameter, Variable

__all__ = ["Layer", "LayerList", "ParameterList", "Sequential"]

_WORD_START = re.compile(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])")
_L = TypeVar("_L", bound="Layer")
_C = TypeVar("_C", bound="_Container")


class Layer:
    """Holds parameters and other layers as its attributes. Calling it runs `forward`, which appends ops.

    Its parameters are declared in the default programs when it is made, so make it where it will be called.
    """

    def __init__(self, name_scope: str | None = None, dtype: Any = None) -> None:
        self.training = True
        self._full_name = unique_name.generate(name_scope or _WORD_START.sub("_", type(self).__name__).lower())
        self._dtype = get_default_dtype() if dtype is None else dtype

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        return self.forward(*inputs, **options)

    def forward(self, *inputs: Any, **options: Any) -> Any:
        """Append the layer's ops, and return its results. Each subclass defines this."""
        raise UnsupportedError(f"{type(self).__name__} does not define forward")

    def full_name(self) -> str:
        """What its parameters' names start with, such as "linear_0"."""
        return self._full_name

    def create_parameter(
        self,
        shape: Sequence[int],
        attr: AttrLike = None,
        dtype: Any = None,
        is_bias: bool = False,
        default_initializer: Initializer | None = None,
    ) -> Any:
        """A new Parameter, or None if `attr` is False. It belongs to the layer once it is an attribute."""
        if attr is False:
            return None
        dtype = self._dtype if dtype is None else dtype
        return make_parameter(default_main_program(), self._full_name, shape, dtype, attr, is_bias, default_initializer)

    def add_parameter(self, name: str, parameter: Parameter | None) -> Parameter | None:
        """Make the parameter an attribute, and return it."""
        if not isinstance(parameter, Parameter | None):
            raise WrongTypeError(f"{name!r} must be a Parameter, not {type(parameter).__name__}")
        setattr(self, name, parameter)
        return parameter

    def add_sublayer(self, name: str, sublayer: _L) -> _L:
        """Make the layer an attribute, and return it."""
        if not isinstance(sublayer, Layer):
            raise WrongTypeError(f"{name!r} must be a Layer, not {type(sublayer).__name__}")
        setattr(self, name, sublayer)
        return sublayer

    def named_children(self) -> Iterator[tuple[str, "Layer"]]:
        """The layers that are its attributes, with their names."""
        return ((name, value) for name, value in vars(self).items() if isinstance(value, Layer))

    def children(self) -> Iterator["Layer"]:
        """The layers that are its attributes."""
        return (layer for _, layer in self.named_children())

    def named_sublayers(self, prefix: str = "", include_self: bool = False) -> Iterator[tuple[str, "Layer"]]:
        """All the layers within it, each once, with paths such as "encoder.0"."""
        seen: set[int] = set()
        waiting = [(prefix, self)]
        while waiting:
            path, layer = waiting.pop()
            if id(layer) not in seen:
                seen.add(id(layer))
                if include_self or layer is not self:
                    yield path, layer
                waiting += reversed([(_joined(path, name), child) for name, child in layer.named_children()])

    def sublayers(self, include_self: bool = False) -> list["Layer"]:
        """All the layers within it."""
        return [layer for _, layer in self.named_sublayers(include_self=include_self)]

    def named_parameters(self, prefix: str = "", include_sublayers: bool = True) -> Iterator[tuple[str, Parameter]]:
        """Each parameter once, with a path such as "encoder.0.weight"."""
        first: dict[int, tuple[str, Parameter]] = {}
        for path, parameter in self._parameter_paths(prefix, include_sublayers):
            first.setdefault(id(parameter), (path, parameter))
        return iter(first.values())

    def _parameter_paths(self, prefix: str = "", include_sublayers: bool = True) -> Iterator[tuple[str, Parameter]]:
        for path, layer in self.named_sublayers(prefix, True) if include_sublayers else [(prefix, self)]:
            for name, value in vars(layer).items():
                if isinstance(value, Parameter):
                    yield _joined(path, name), value

    def parameters(self, include_sublayers: bool = True) -> list[Parameter]:
        """Its parameters, with those that are not trained, such as a batch norm's statistics."""
        return [parameter for _, parameter in self.named_parameters(include_sublayers=include_sublayers)]

    def state_dict(self) -> dict[str, Parameter]:
        """The parameters by path. Their values are in a scope, where `get_value` reads them."""
        return dict(self._parameter_paths())

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> tuple[list[str], list[str]]:
        """Give the parameters, by path, these values in the global scope. Returns the missing and the unused paths."""
        own = self.state_dict()
        given = {path: value for path, value in state_dict.items() if path in own}
        values = (value.get_value() if isinstance(value, Variable) else value for value in given.values())
        set_values(zip(map(own.__getitem__, given), values, strict=True), None)
        return [path for path in own if path not in given], [path for path in state_dict if path not in own]

    def apply(self: _L, fn: Callable[["Layer"], object]) -> _L:
        """Call `fn` with each layer within it, children first, and then with itself."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self) -> None:
        """Calls from now on append dropout and batch norm in training mode, as they do at first."""
        self.apply(lambda layer: setattr(layer, "training", True))

    def eval(self) -> None:
        """Calls from now on append dropout and batch norm in test mode. Ops that are there already stay as they are."""
        self.apply(lambda layer: setattr(layer, "training", False))

    def __repr__(self) -> str:
        shapes = [f"{name}={list(value.shape)}" for name, value in self.named_parameters(include_sublayers=False)]
        children = [f"{name}={child!r}" for name, child in self.named_children()]
        return f"{type(self).__name__}({', '.join(shapes + children)})"


def _joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


class _Container(Layer):
    """Its items are attributes, named by their positions unless they came with names."""

    _item_type: type = Layer

    def __init__(self, items: Iterable[Any] | None = None) -> None:
        super().__init__()
        self.extend(items or ())

    def _names(self) -> list[str]:
        return [name for name, value in vars(self).items() if isinstance(value, self._item_type)]

    def _put(self, name: str, item: Any) -> None:
        if not isinstance(item, self._item_type):
            raise WrongTypeError(f"a {type(self).__name__} holds {self._item_type.__name__}s, not {item!r:.80}")
        setattr(self, name, item)

    def append(self: _C, item: Any) -> _C:
        """Add an item at the end."""
        self._put(str(len(self)), item)
        return self

    def extend(self: _C, items: Iterable[Any]) -> _C:
        """Add items at the end."""
        for item in items:
            self.append(item)
        return self

    def __len__(self) -> int:
        return len(self._names())

    def __iter__(self) -> Iterator[Any]:
        return iter([getattr(self, name) for name in self._names()])

    def __getitem__(self, key: int | slice | str) -> Any:
        if isinstance(key, slice):
            return type(self)().extend(list(self)[key])
        return getattr(self, key) if isinstance(key, str) else list(self)[key]

    def __setitem__(self, key: int | str, item: Any) -> None:
        self._put(key if isinstance(key, str) else self._names()[key], item)


class LayerList(_Container):
    """A list of layers, whose parameters count as its own."""

    def __init__(self, sublayers: Iterable[Layer] | None = None) -> None:
        super().__init__(sublayers)


class ParameterList(_Container):
    """A list of parameters, which count as its own."""

    _item_type = Parameter

    def __init__(self, parameters: Iterable[Parameter] | None = None) -> None:
        super().__init__(parameters)


class Sequential(_Container):
    """Layers, or (name, layer) pairs, of which each takes the result of the one before it."""

    def __init__(self, *layers: Layer | tuple[str, Layer]) -> None:
        super().__init__()
        for layer in layers:
            self._put(*(layer if isinstance(layer, tuple | list) else (str(len(self)), layer)))

    def forward(self, input: Any) -> Any:
        """The last layer's result."""
        for layer in self:
            input = layer(input)
        return input
