"""The files of a folder that has one for each variable. A variable's name comes from a model, so it is not trusted."""

import os
from collections.abc import Iterable

from paddle_core._forks import late_import
from paddle_core.core.errors import FileAccessError, FormatError
from paddle_core.formats.files import in_archive, is_file, names_in, stays_inside
from paddle_core.platform.paths import objection_to, without_length_limit

_ADVICE = "Keep the weights in one file instead."


def paths_to_read(folder: str, names: Iterable[str]) -> dict[str, str]:
    paths = {name: _path(folder, name) for name in names}
    for pair in _differing_only_in_case(paths):
        if not all(_is_spelt_so(folder, name) for name in pair if is_file(paths[name])):
            raise _one_file_for_two(folder, *pair)
    return paths


def paths_to_write(folder: str, names: Iterable[str]) -> dict[str, str]:
    paths = {name: _path(folder, name) for name in names}
    if (pairs := _differing_only_in_case(paths)) and _ignores_case(folder):
        raise _one_file_for_two(folder, *pairs[0])
    return paths


def _path(folder: str, name: str) -> str:
    if not stays_inside(name):
        raise FormatError(f"variable {name!r:.200} would be read from outside the model's folder '{folder}'")
    if in_archive(folder) is not None:
        return os.path.join(folder, name)
    if objection := objection_to(name):
        raise FileAccessError(f"variable {name!r:.200} cannot have a file of its own: {objection}. {_ADVICE}")
    return without_length_limit(os.path.join(folder, name))


def _differing_only_in_case(names: Iterable[str]) -> list[tuple[str, str]]:
    first: dict[str, str] = {}
    return [(other, name) for name in names if (other := first.setdefault(name.lower(), name)) != name]


def _is_spelt_so(folder: str, name: str) -> bool:
    parts = name.replace(os.sep, "/").split("/")
    return all(part in names_in(os.path.join(folder, *parts[:depth])) for depth, part in enumerate(parts))


def _ignores_case(folder: str) -> bool:
    """It is a property of the file system, or even of the folder, so only a trial tells."""
    with late_import:
        from tempfile import NamedTemporaryFile

    folder = os.path.abspath(folder)
    while not os.path.isdir(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    try:
        with NamedTemporaryFile(prefix=".case", dir=folder) as trial:
            return os.path.exists(os.path.join(folder, os.path.basename(trial.name).upper()))
    except OSError as error:
        raise FileAccessError(f"'{folder}' cannot be written: {error.strerror}") from None


def _one_file_for_two(folder: str, first: str, second: str) -> FileAccessError:
    return FileAccessError(
        f"the variables {first!r:.200} and {second!r:.200} would share one file, since '{folder}' is on a file system "
        f"that ignores case. {_ADVICE}"
    )
