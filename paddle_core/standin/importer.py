"""Makes the modules `paddle` and `paddle.*` out of tables, each name on its first use.

A table gives each of Paddle's modules its sources, which are tried in order. A source names a module of paddle_core:

    "framework.optimizer"                          all of its `__all__`, or else all of its public names
    "framework.variable: Parameter Tensor=Variable"  only these; `Tensor` is Paddle's name for our `Variable`

A module's parents need no entry, and `paddle.fluid` has all that `paddle.base` has.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from types import ModuleType
from typing import Any

from paddle_core._forks import import_late
from paddle_core.standin.refusals import placeholder, reason_to_refuse, refuse

Table = Mapping[str, Sequence[str]]


class StandIn(ModuleType):
    __spec__: ModuleSpec

    def __getattr__(self, name: str) -> Any:
        importer: Importer = self.__spec__.loader_state
        if name == "__all__":
            return [each for each in importer.names_in(self.__name__) if not each.startswith("_")]
        return vars(self).setdefault(name, importer.resolve(self.__name__, name))

    def __dir__(self) -> list[str]:
        return sorted({*vars(self), *self.__spec__.loader_state.names_in(self.__name__)})

    def __repr__(self) -> str:
        return f"<module {self.__name__!r} (paddle_core's stand-in)>"


class Importer:
    """The finder and the loader of every module of the stand-in."""

    def __init__(self, *tables: Table) -> None:
        self._sources: dict[str, list[str]] = {}
        for table in tables:
            for module, sources in table.items():
                self._sources.setdefault(module, []).extend(sources)
                while module := module.rpartition(".")[0]:
                    self._sources.setdefault(module, [])

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        reason = reason_to_refuse(_present_name(name))
        if reason and name.endswith(".__main__"):
            refuse(f"python -m {name.removesuffix('.__main__')}", reason)
        return self._spec(name) if reason or self._is_mapped(name) else None

    def create_module(self, spec: ModuleSpec) -> StandIn:
        return StandIn(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """Nothing to do before a name is used."""

    def new_module(self, name: str) -> ModuleType:
        return module_from_spec(self._spec(name))

    def resolve(self, module: str, name: str) -> Any:
        """The value of `module.name`."""
        full_name = f"{module}.{name}"
        if self._is_mapped(full_name):
            # Code that imported the stand-in keeps it after `uninstall`.
            return import_module(full_name) if self in sys.meta_path else self.new_module(full_name)
        for source in self._sources_of(module):
            # Tools probe every module for names such as __file__, which must not import the graph builders.
            if ":" in source or not name.startswith("__"):
                our_name = _names_from(source).get(name)
                if our_name:
                    return getattr(import_late(source.partition(":")[0]), our_name)
        if not name.startswith("_") and (reason := reason_to_refuse(_present_name(full_name))):
            return placeholder(full_name, reason)
        raise AttributeError(
            f"{full_name} is not there: this `paddle` is paddle_core's stand-in, which has static graphs and inference"
        )

    def names_in(self, module: str) -> Iterator[str]:
        for source in self._sources_of(module):
            yield from _names_from(source)
        yield from (child for parent, _, child in (each.rpartition(".") for each in self._sources) if parent == module)

    def _spec(self, name: str) -> ModuleSpec:
        return ModuleSpec(name, self, loader_state=self, is_package=True)  # type: ignore[arg-type]

    def _sources_of(self, module: str) -> list[str]:
        names = dict.fromkeys([module, _present_name(module)])
        return [source for name in names for source in self._sources.get(name, ())]

    def _is_mapped(self, module: str) -> bool:
        return module in self._sources or _present_name(module) in self._sources


def _present_name(module: str) -> str:
    """Paddle 2.6 renamed paddle.fluid."""
    return f"{module}.".replace("paddle.fluid.", "paddle.base.", 1)[:-1]


def _names_from(source: str) -> dict[str, str]:
    """Our name for each of Paddle's."""
    path, _, listed = source.partition(":")
    if listed:
        return {theirs: ours or theirs for theirs, _, ours in (each.partition("=") for each in listed.split())}
    module = import_late(path)
    names = getattr(module, "__all__", None) or [name for name in vars(module) if not name.startswith("_")]
    return dict(zip(names, names, strict=True))
