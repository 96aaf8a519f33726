"""Lets Python import the Cython modules, which are all linked into one extension, each by its own name."""

from importlib.machinery import ModuleSpec
from types import ModuleType

import paddle_core._native as _native

COMPILED_MODULES = frozenset(_native.names())


class BundleImporter:
    """The finder and the loader of `COMPILED_MODULES`."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in COMPILED_MODULES:
            return None
        # Deriving from importlib.abc.Loader would satisfy mypy, but that module is slow to import.
        return ModuleSpec(name, self, origin=_native.__file__)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _native.create(spec.name, spec)

    def exec_module(self, module: ModuleType) -> None:
        _native.execute(module)
