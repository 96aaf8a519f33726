"""Finding a model's files, given a folder, a prefix, the program or the weights. Two candidates are an error."""

import os
from collections.abc import Collection, Iterable

from paddle_core._forks import late_import
from paddle_core.core.errors import FileAccessError, InvalidArgumentError, LimitError, MissingFileError
from paddle_core.formats.files import from_file, in_archive, is_file, is_folder, names_in, status_of, stays_inside
from paddle_core.formats.sniff import STATE_DICTS, Kind, identify, wrong_kind
from paddle_core.formats.swap import stem_at_work

_PROGRAM_SUFFIXES = (".pdmodel", ".json")
_STATE_DICT_SUFFIXES = (".pdparams", ".safetensors")
_COMPANION_SUFFIXES = (".pdiparams.info", ".pdopt")  # of files that belong to a model, and are not its weights
_FLUID_PAIRS = {"__model__": "__params__", "model": "params"}  # Paddle 1 names these after no prefix
_WEIGHTS = (Kind.TENSORS, *STATE_DICTS)
_LOOK_ALIKES = (Kind.LFS_POINTER, Kind.ARCHIVE, Kind.ONNX, Kind.LITE, *STATE_DICTS)
_EXPECTED = "a Paddle program"


def find_program(path: str) -> tuple[str, str | None]:
    """The program file that `path` stands for, and `path` itself if it is the weights."""
    if is_file(path):
        kind = _kind(path)
        if kind in _WEIGHTS:
            return _program_of_weights(path), None if path.endswith(_COMPANION_SUFFIXES) else path
        if kind in (Kind.PROTOBUF, Kind.JSON) or not programs_at(path):
            return path, None
    if programs := programs_at(path) or _programs_below(path):
        return _the_only(programs, path), None
    if is_folder(path):
        raise _no_program_in(path)
    if is_file(path + ".json"):
        return path + ".json", None  # reading it says what it is instead
    raise MissingFileError(
        f"no model at '{path}': it is not a file or folder, nor is '{path}.pdmodel' or '{path}.json'"
    )


def archive_on(path: str) -> str | None:
    """The archive that `path` names, or leads into."""
    while path and not os.path.lexists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path if is_file(path) and _kind(path) == Kind.ARCHIVE else None


def programs_at(path: str) -> list[str]:
    """The programs that have `path` as their prefix, and those in the folder of that name."""
    return _programs_with_prefix(path) + (_programs_in(path) if is_folder(path) else [])


def is_model_file(path: str) -> bool:
    """Whether `find_program` would take this very file, and not look for others that have it as their prefix."""
    return _kind(path) in (Kind.PROTOBUF, Kind.JSON, *_WEIGHTS)


def is_pir_file(path: str) -> bool:
    """Folders hold other JSON too. Whatever the order of a PIR file's keys, "base_code" is near one end."""
    if _kind(path) != Kind.JSON:
        return False
    with from_file(path) as source:
        head = source.peek(4096)
        source.stream.seek(max(source.size - 4096, 0))
        ends = head + source.stream.read()
    return any('"base_code"'.encode(encoding) in ends for encoding in ("utf-8", "utf-16-le"))


def find_weights(program: str, names: Collection[str]) -> list[str]:
    """The files that go by the program's name, and its folder if that has a file for any of the weights `names`."""
    folder, name = os.path.split(program)
    if name in _FLUID_PAIRS:
        others = (weights for other, weights in _FLUID_PAIRS.items() if not is_file(os.path.join(folder, other)))
        files = [os.path.join(folder, each) for each in (_FLUID_PAIRS[name], *others) if each not in names]
    elif _is_there(usual := usual_weights_file(program)):
        return [usual]
    else:
        files = []
    files += [os.path.splitext(program)[0] + suffix for suffix in _STATE_DICT_SUFFIXES]
    found = list(filter(_is_there, files))
    if any(stays_inside(each) and is_file(os.path.join(folder, each)) for each in names):
        found.append(folder or os.curdir)
    elif not found and name in _FLUID_PAIRS and not all(map(stays_inside, names)):
        found.append(folder or os.curdir)  # reading the folder refuses those names, which says more than "no weights"
    return found


def usual_weights_file(program: str) -> str:
    """Where Paddle would have put the weights."""
    folder, name = os.path.split(program)
    if name in _FLUID_PAIRS:
        return os.path.join(folder, _FLUID_PAIRS[name])
    return os.path.splitext(program)[0] + ".pdiparams"


def explain_missing_weights(program: str) -> str:
    """Why `find_weights` found none, and which files the user may have meant."""
    folder = os.path.dirname(program)
    strays = [path for path in _files_in(folder) if _kind(path) in _WEIGHTS] if _is_listable(folder) else []
    strays = [path for path in strays if not path.endswith(_COMPANION_SUFFIXES)]
    hint = f", such as {_quoted(strays[:5])}" if strays else ""
    return f"'{usual_weights_file(program)}' does not exist; params= names another file{hint}"


def _the_only(programs: list[str], path: str) -> str:
    if len(programs) > 1:
        with late_import:
            from paddle_core.formats.conversions import without_converted_json  # it needs the reader of PIR

        programs = without_converted_json(programs)
    if len(programs) > 1:
        raise InvalidArgumentError(
            f"'{path}' could be any of {len(programs)} models: {_quoted(programs)}. Load one by its file's name."
        )
    return programs[0]


def _program_of_weights(path: str) -> str:
    """The program of the same name; or else Paddle 1's, which belongs to its whole folder."""
    folder = os.path.dirname(path)
    programs = _programs_with_prefix(os.path.splitext(path.removesuffix(".info"))[0])
    if not programs and _kind(path) == Kind.TENSORS and not path.endswith(".pdiparams"):
        fluid = [program for name in _FLUID_PAIRS if is_file(program := os.path.join(folder, name))]
        programs = [program for program in fluid if usual_weights_file(program) == path] or fluid
    if not programs:
        with from_file(path) as source:
            raise wrong_kind(source, identify(source), _EXPECTED)
    return _the_only(programs, path)


def _programs_with_prefix(prefix: str) -> list[str]:
    return list(filter(_has_program_name, (prefix + suffix for suffix in _PROGRAM_SUFFIXES)))


def _programs_in(folder: str) -> list[str]:
    entries = _entries(folder)
    named = list(filter(_has_program_name, entries))
    return named or [path for path in entries if _kind(path) == Kind.PROTOBUF or is_pir_file(path)]


def _programs_below(folder: str) -> list[str]:
    """Archives wrap a model in a folder or several, which the user cannot see, and so need not name."""
    if not isinstance(in_archive(folder), dict):
        return []
    inner = filter(is_folder, _entries(folder))
    return [program for path in inner for program in _programs_in(path) or _programs_below(path)]


def _has_program_name(path: str) -> bool:
    """A damaged file counts too, so that the error is about the damage. Settings are often kept as NAME.json."""
    stem, suffix = os.path.splitext(path)
    if not (suffix in _PROGRAM_SUFFIXES or os.path.basename(path) in _FLUID_PAIRS) or not is_file(path):
        return False
    return suffix != ".json" or (is_file(stem + ".pdiparams") and not is_file(stem + ".pdmodel")) or is_pir_file(path)


def _no_program_in(folder: str) -> Exception:
    for path in _files_in(folder):
        if (kind := _kind(path)) in _LOOK_ALIKES:
            with from_file(path) as source:
                return wrong_kind(source, kind, _EXPECTED)
    inner = [path for path in _entries(folder) if _is_listable(path) and os.path.basename(path) != "__MACOSX"]
    if len(inner) == 1 and in_archive(folder) is not None:
        return _no_program_in(inner[0])
    hint = _quoted(path for path in inner[:100] if any(map(_has_program_name, _entries(path))))
    return MissingFileError(
        f"'{folder}' holds no .pdmodel, .json or __model__ program" + (f". There are models in {hint}" if hint else "")
    )


def _quoted(paths: Iterable[str]) -> str:
    return ", ".join(f"'{path}'" for path in paths)


def _is_there(path: str) -> bool:
    """A pipe or a broken link counts too, so that the error is about that."""
    return not is_folder(path) and (is_file(path) or status_of(path) is not None or os.path.islink(path))


def _is_listable(folder: str) -> bool:
    if in_archive(folder) is not None:
        return is_folder(folder)
    return is_folder(folder or os.curdir) and os.access(folder or os.curdir, os.R_OK | os.X_OK)


def _kind(path: str) -> Kind:
    try:
        with from_file(path) as source:
            return identify(source)
    except (FileAccessError, MissingFileError, LimitError):
        return Kind.UNKNOWN  # somebody else's file is no reason to fail


def _files_in(folder: str) -> list[str]:
    return list(filter(is_file, _entries(folder)))


def _entries(folder: str) -> list[str]:
    """With the programs that a save may have moved aside, and without hidden files such as macOS's `._NAME`."""
    names = set(names_in(folder))
    names |= {stem + suffix for stem in filter(None, map(stem_at_work, names)) for suffix in _PROGRAM_SUFFIXES}
    return [os.path.join(folder, name) for name in sorted(names) if name[0] != "."]
