"""Imports the modules that the extension `_native` holds. Importing this one puts that into effect.

Those are all the Cython modules, and the bytecode of the Python modules that loading and running a model need. The
bytecode saves looking for each file and its .pyc, or compiling it at every start where an installer wrote no .pyc.
Like a checked .pyc, it is used only if the source is the same, so an edit takes effect without a build.
"""

import _imp
import marshal
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from io import FileIO
from types import CodeType, ModuleType

try:
    import paddle_core._native as _native
except ModuleNotFoundError:
    raise ImportError(
        f"'{os.path.dirname(__file__)}' has paddle_core's sources, but no build for this Python. If that is in a "
        "clone, start Python in another folder to use the installed package, or build in place with "
        "`pip install --editable .`"
    ) from None

COMPILED_MODULES = frozenset(_native.names())

_BYTECODE = _native.bytecode()
# By module: its file within the package, the hash of that, and where its code starts.
_INDEX: dict[str, tuple[str, bytes, int]] = {} if sys.flags.optimize else marshal.loads(_BYTECODE)
_PYTHON_VERSION = sys.hexversion >> 16  # keys the hash, since a cross build's bytecode may be of another version
_PACKAGE = os.path.join(os.path.dirname(__file__), "")


class BundleFinder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name in COMPILED_MODULES:
            # Deriving from importlib.abc.Loader would satisfy mypy, but that module is slow to import.
            return ModuleSpec(name, _CythonLoader(), origin=_native.__file__)  # type: ignore[arg-type]
        if name not in _INDEX:
            return None
        file, source_hash, _ = _INDEX[name]
        source = _PACKAGE + file.replace("/", os.sep)
        try:
            with FileIO(source) as stream:
                if _imp.source_hash(_PYTHON_VERSION, stream.readall()) != source_hash:
                    return None
        except OSError:  # a frozen application has no sources
            return None
        spec = ModuleSpec(name, _BytecodeLoader(name, source), origin=source)
        spec.has_location = True
        if file.endswith("/__init__.py"):
            spec.submodule_search_locations = [os.path.dirname(source)]
        return spec


class _CythonLoader:
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _native.create(spec.name, spec)

    def exec_module(self, module: ModuleType) -> None:
        _native.execute(module)


class _BytecodeLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        code: CodeType = marshal.loads(_BYTECODE[_INDEX[fullname][2] :])
        # As importlib does for a .pyc that has moved.
        _imp._fix_co_filename(code, self.path)  # type: ignore[attr-defined]
        return code


sys.meta_path.insert(0, BundleFinder())
