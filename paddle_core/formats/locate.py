"""Finding a model's files, given a folder, a prefix, the program or the weights."""

import os
from collections.abc import Collection

from paddle_core.core.errors import FileAccessError, InvalidArgumentError, LimitError, MissingFileError
from paddle_core.formats.files import from_file, stays_inside
from paddle_core.formats.sniff import Kind, identify, wrong_kind

_PROGRAM_NAMES = ("__model__", "model")
_WEIGHTS_SUFFIXES = (".pdiparams", ".pdparams")
_WEIGHTS_NAMES = ("__params__", "params")
_LOOK_ALIKES = (Kind.LFS_POINTER, Kind.ARCHIVE, Kind.ONNX, Kind.LITE, Kind.PICKLE)
_EXPECTED = "a Paddle program"


def find_program(path: str) -> tuple[str, str | None]:
    """The program file that `path` stands for, and `path` itself if it is the weights."""
    if os.path.isfile(path):
        with from_file(path) as source:
            kind = identify(source)
            if kind not in (Kind.TENSORS, Kind.PICKLE):
                return path, None
            program = _program_of_weights(path, kind)
            if program is None:
                raise wrong_kind(source, kind, _EXPECTED)
        return program, None if _is_one_of_many(path, program) else path
    if program := _program_at_prefix(path):
        return program, None
    if os.path.isdir(path):
        return _program_in_folder(path), None
    raise MissingFileError(
        f"no model at '{path}': it is not a file or folder, nor is '{path}.pdmodel' or '{path}.json'"
    )


def usual_weights_file(program: str) -> str:
    """Where Paddle would have put the weights."""
    stem, suffix = os.path.splitext(program)
    if suffix or os.path.basename(program) not in _PROGRAM_NAMES:
        return stem + ".pdiparams"
    return os.path.join(os.path.dirname(program), _WEIGHTS_NAMES[_PROGRAM_NAMES.index(os.path.basename(program))])


def find_weights(program: str, names: Collection[str]) -> str | None:
    """The file that holds the weights called `names`, or the folder with a file for each."""
    folder = os.path.dirname(program) or os.curdir
    usual = usual_weights_file(program)
    if os.path.lexists(usual) and not os.path.isdir(usual) and os.path.basename(usual) not in names:
        return usual
    if any(stays_inside(name) and os.path.isfile(os.path.join(folder, name)) for name in names):
        return folder
    if os.path.isfile(state_dict := os.path.splitext(program)[0] + ".pdparams"):
        return state_dict
    if len(_programs_in(folder)) > 1:
        return None  # files under other names may be another model's
    others = [
        path
        for path in _files_in(folder)
        if os.path.basename(path) in _WEIGHTS_NAMES or path.endswith(".pdiparams") or _kind(path) == Kind.TENSORS
    ]
    if len(others) == 1:
        return others[0]
    escapes = not os.path.splitext(program)[1] and not all(map(stays_inside, names))
    return folder if escapes else None  # reading the folder refuses those names, which says more than "no weights"


def is_pir_file(path: str) -> bool:
    """Folders hold other JSON too. Whatever the order of a PIR file's keys, "base_code" is near one end."""
    if _kind(path) != Kind.JSON:
        return False
    with from_file(path) as source:
        head = source.peek(4096)
        source.stream.seek(max(source.size - 4096, 0))
        return b'"base_code"' in (head + source.stream.read()).replace(b"\0", b"")


def _program_at_prefix(prefix: str) -> str | None:
    """A .pdmodel and a .json under one prefix share their weights, so are one model."""
    if os.path.isfile(prefix + ".pdmodel"):
        return prefix + ".pdmodel"
    return prefix + ".json" if os.path.isfile(prefix + ".json") else None


def _program_of_weights(path: str, kind: Kind) -> str | None:
    stem, suffix = os.path.splitext(path.removesuffix(".info"))
    if program := _program_at_prefix(stem if suffix else path):
        return program
    programs = _programs_in(os.path.dirname(path) or os.curdir)
    return programs[0] if len(programs) == 1 and kind == Kind.TENSORS else None


def _is_one_of_many(path: str, program: str) -> bool:
    """Whether `path` is only part of the weights: a variable's own file, or the notes that jit.save adds."""
    if path.endswith(_WEIGHTS_SUFFIXES) or os.path.basename(path) in _WEIGHTS_NAMES:
        return False
    return path.endswith(".info") or sum(_kind(p) == Kind.TENSORS for p in _files_in(os.path.dirname(program))) > 1


def _program_in_folder(folder: str) -> str:
    programs = _programs_in(folder)
    if len(programs) == 1:
        return programs[0]
    if programs:
        names = ", ".join(f"'{os.path.basename(path)}'" for path in programs)
        raise InvalidArgumentError(f"'{folder}' holds {len(programs)} models: {names}. Load one of them by its name.")
    for path in _files_in(folder):
        if (kind := _kind(path)) in _LOOK_ALIKES:
            with from_file(path) as source:
                raise wrong_kind(source, kind, _EXPECTED)
    inner = [path for path in _entries(folder) if os.path.isdir(path) and os.access(path, os.R_OK | os.X_OK)]
    hint = ", ".join(f"'{path}'" for path in inner[:100] if any(map(_has_program_name, _entries(path))))
    raise MissingFileError(
        f"'{folder}' holds no .pdmodel, .json or __model__ program" + (f". There are models in {hint}" if hint else "")
    )


def _programs_in(folder: str) -> list[str]:
    files = _files_in(folder)
    named = [path for path in files if _has_program_name(path)]
    programs = named or [path for path in files if _kind(path) == Kind.PROTOBUF or is_pir_file(path)]
    return [path for path in programs if not (path.endswith(".json") and path[:-5] + ".pdmodel" in programs)]


def _has_program_name(path: str) -> bool:
    """A damaged file counts too, so that the error is about the damage."""
    stem, suffix = os.path.splitext(path)
    if suffix == ".json":
        return os.path.isfile(stem + ".pdiparams") or is_pir_file(path)
    return suffix == ".pdmodel" or (os.path.basename(path) in _PROGRAM_NAMES and os.path.isfile(path))


def _kind(path: str) -> Kind:
    try:
        with from_file(path) as source:
            return identify(source)
    except (FileAccessError, MissingFileError, LimitError):
        return Kind.UNKNOWN  # somebody else's file is no reason to fail


def _files_in(folder: str) -> list[str]:
    return [path for path in _entries(folder) if os.path.isfile(path)]


def _entries(folder: str) -> list[str]:
    """Hidden files are left out: macOS adds a `._NAME` beside each file of an archive."""
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder or os.curdir)) if name[0] != "."]
    except OSError as error:
        raise FileAccessError(f"'{folder}' cannot be listed: {error.strerror}") from None
