"""Makes the modules `paddle` and `paddle.*` out of tables, each name on its first use.

A table gives each of Paddle's modules its sources, which are tried in order. A source names a module of paddle_core:

    "framework.optimizer"                          all of its `__all__`, or else all of its public names
    "framework.variable: Parameter Tensor=Variable"  only these; `Tensor` is Paddle's name for our `Variable`

A module's parents need no entry.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from paddle_core._forks import import_late
from paddle_core.standin.refusals import placeholder, reason_to_refuse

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
        if name not in self._sources and not reason_to_refuse(name):
            return None
        return ModuleSpec(name, self, loader_state=self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> StandIn:
        return StandIn(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """Nothing to do before a name is used."""

    def resolve(self, module: str, name: str) -> Any:
        """The value of `module.name`."""
        full_name = f"{module}.{name}"
        if full_name in self._sources:
            return self._submodule(full_name)
        for source in self._sources.get(module, ()):
            # Tools probe every module for names such as __file__, which must not import the graph builders.
            if ":" in source or not name.startswith("__"):
                our_name = _names_from(source).get(name)
                if our_name:
                    return getattr(import_late(source.partition(":")[0]), our_name)
        if not name.startswith("_") and (reason := reason_to_refuse(full_name)):
            return placeholder(full_name, reason)
        raise AttributeError(
            f"{full_name} is not there: this `paddle` is paddle_core's stand-in, which has static graphs and inference"
        )

    def names_in(self, module: str) -> Iterator[str]:
        for source in self._sources.get(module, ()):
            yield from _names_from(source)
        yield from (child for parent, _, child in (each.rpartition(".") for each in self._sources) if parent == module)

    def _submodule(self, name: str) -> ModuleType:
        if self not in sys.meta_path:  # code that imported the stand-in keeps it after `uninstall`
            from importlib.util import module_from_spec

            return module_from_spec(self.find_spec(name))  # type: ignore[arg-type]
        return import_module(name)


def _names_from(source: str) -> dict[str, str]:
    """Our name for each of Paddle's."""
    path, _, listed = source.partition(":")
    if listed:
        return {theirs: ours or theirs for theirs, _, ours in (each.partition("=") for each in listed.split())}
    module = import_late(path)
    names = getattr(module, "__all__", None) or [name for name in vars(module) if not name.startswith("_")]
    return dict(zip(names, names, strict=True))
