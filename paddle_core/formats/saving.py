"""Putting a model's files in place so that loading the same path gives that model, and no other model is spoilt."""

import filecmp
import os
from collections.abc import Callable
from stat import S_ISREG

from paddle_core._forks import late_import
from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import AlreadyExistsError, InvalidArgumentError
from paddle_core.core.scope import Scope
from paddle_core.formats import locate
from paddle_core.formats.atomic import replacing
from paddle_core.formats.files import StrPath, as_path, from_bytes, from_file, status_of
from paddle_core.formats.loading import Origin, read_program
from paddle_core.formats.weights import declared_weights, stored_variables
from paddle_core.formats.writers import DEFAULT_FORMAT, WRITERS, Contents, Writer
from paddle_core.platform.paths import real_path

_SIBLINGS = {".pdmodel": ".json", ".json": ".pdmodel"}  # the two programs of one name share NAME.pdiparams


def save_files(
    path: StrPath, program: ProgramDesc, scope: Scope, origin: Origin | None, format: str | None = None
) -> None:
    """For Paddle's own formats, which `load` reads back."""
    path = as_path(path, "the prefix")
    stem, format = destination(path, format)
    writer = WRITERS[format]
    program_file = stem + writer.program_suffix
    if writer.contents is None:
        raise InvalidArgumentError(f"'{program_file}' is not one of Paddle's formats; Model.save writes it")
    contents = writer.contents(program, scope)
    lacks_weights = contents.weights is None and bool(stored_variables(program))
    if path != program_file:
        _check_is_not_settings(program_file)
        _check_unambiguous(stem, writer, contents.program)
    if lacks_weights:
        _check_weights_are_its_own(program_file, program, origin)
    real_stem = _stem_behind_links(stem, writer, with_weights=contents.weights is not None)
    with replacing(real_stem, f"'{program_file}'") as replacement:
        replacement.stage(writer.program_suffix, lambda stream: stream.write(contents.program))
        if lacks_weights:
            return
        staged = contents.weights and replacement.stage(writer.weights_suffix, contents.weights)
        if _sibling_keeps_its_weights({stem, real_stem}, writer, contents.program, staged):
            replacement.keep(writer.weights_suffix)
        elif not staged:
            replacement.remove(writer.weights_suffix)


def save_export(stem: str, format: str, make: Callable[[str], Contents]) -> None:
    """For a format that names its own weights file. `make` is given that name."""
    writer = WRITERS[format]
    real_stem = _stem_behind_links(stem, writer, with_weights=False)
    contents = make(os.path.basename(real_stem) + writer.weights_suffix)
    with replacing(real_stem, f"'{stem}{writer.program_suffix}'") as replacement:
        replacement.stage(writer.program_suffix, lambda stream: stream.write(contents.program))
        if contents.weights is None:
            replacement.remove(writer.weights_suffix)
        else:
            replacement.stage(writer.weights_suffix, contents.weights)


def destination(path: StrPath, format: str | None) -> tuple[str, str]:
    """The prefix and the format, which the path's suffix may name too."""
    path = as_path(path, "the prefix")
    if format is not None and (not isinstance(format, str) or format not in WRITERS):
        raise InvalidArgumentError(f"format is {format!r:.80}; it can be {', '.join(map(repr, WRITERS))}")
    stem, suffix = os.path.splitext(path)
    if os.path.basename(path) in ("", os.curdir, os.pardir):
        raise InvalidArgumentError(f"'{path}' names a folder; give a prefix, such as '{os.path.join(path, 'model')}'")
    named = [name for name, writer in WRITERS.items() if suffix in (writer.program_suffix, writer.weights_suffix)]
    if not named:
        return path, format or DEFAULT_FORMAT
    if format is not None and format not in named:
        raise InvalidArgumentError(f"'{path}' ends in {suffix}, but the format is {format!r}")
    return stem, format or named[0]


def _check_unambiguous(stem: str, writer: Writer, program: bytes) -> None:
    """Loading the prefix must not find another model afterwards."""
    program_file, sibling = stem + writer.program_suffix, stem + _SIBLINGS[writer.program_suffix]
    rivals = [stem] if locate.is_model_file(stem) else []
    rivals += [path for path in locate.programs_at(stem) if path != program_file]
    if sibling in rivals and (not _is_program(sibling) or _is_conversion(program, sibling)):
        rivals.remove(sibling)
    if rivals:
        raise AlreadyExistsError(
            f"nothing was written, since '{stem}' also stands for the model in '{rivals[0]}'. Use another prefix, or "
            f"save to '{program_file}' and load it by that name."
        )


def _check_is_not_settings(program_file: str) -> None:
    """A prefix does not say that the user means to replace NAME.json, which often holds a model's settings."""
    status = status_of(program_file) if program_file.endswith(".json") else None  # another save may be moving it
    if status is not None and S_ISREG(status.st_mode) and status.st_size and not _is_program(program_file):
        raise AlreadyExistsError(
            f"nothing was written, since '{program_file}' is not a Paddle program. Use another prefix, or save to "
            f"'{program_file}' to replace it."
        )


def _sibling_keeps_its_weights(stems: set[str], writer: Writer, program: bytes, new_weights: str | None) -> bool:
    """True if the weights file must stay for the other format's program, and already holds the new weights."""
    for stem in stems:
        sibling, weights_file = stem + _SIBLINGS[writer.program_suffix], stem + writer.weights_suffix
        if not _is_program(sibling):
            continue
        if os.path.isfile(weights_file):
            if new_weights and filecmp.cmp(weights_file, new_weights, shallow=False):
                return True
        elif not new_weights or _is_conversion(program, sibling):
            continue
        raise AlreadyExistsError(f"saving would change '{weights_file}', which '{sibling}' reads; use another prefix")
    return False


def _is_program(path: str) -> bool:
    return locate.is_pir_file(path) if path.endswith(".json") else os.path.isfile(path)


def _is_conversion(program: bytes, sibling: str) -> bool:
    with late_import:
        from paddle_core.formats.conversions import is_conversion  # it needs the reader of PIR

    with from_file(sibling) as old:
        new = from_bytes(program, "the new program")
        return is_conversion(new, old) if sibling.endswith(".json") else is_conversion(old, new)


def _check_weights_are_its_own(program_file: str, program: ProgramDesc, origin: Origin | None) -> None:
    """A program that is saved alone will be loaded with whatever weights have its name."""
    for found in locate.find_weights(program_file, stored_variables(program)):
        problem = f"the model has no weights to replace those in '{found}'"
        if not (origin and origin.program_file and _is_same_file(found, origin.weights_file)):
            raise AlreadyExistsError(f"{problem}, which it did not come with; use another prefix, or load them too")
        with from_file(origin.program_file) as source:
            if _layout(read_program(source)[0]) != _layout(program):
                raise AlreadyExistsError(f"{problem}, which no longer fit it; use another prefix, or load them too")


def _is_same_file(path: str, other: str | None) -> bool:
    return other is not None and real_path(path) == real_path(other)


def _layout(program: ProgramDesc) -> list[tuple[object, ...]]:
    """What gives the records of a weights file their meaning."""
    return [(name, variable.dtype(), variable.shape()) for name, variable in declared_weights(program).items()]


def _stem_behind_links(stem: str, writer: Writer, with_weights: bool) -> str:
    """Links are written through, but only to a whole pair: else half of some other model would be replaced."""
    program_file, weights_file = stem + writer.program_suffix, stem + writer.weights_suffix
    real_program, real_weights = real_path(program_file), real_path(weights_file)
    real_stem = real_program.removesuffix(writer.program_suffix)
    has_weights = with_weights or os.path.lexists(weights_file)
    is_pair = os.path.normcase(real_weights) == os.path.normcase(real_stem + writer.weights_suffix)
    if real_stem == real_program or (has_weights and not is_pair):
        raise AlreadyExistsError(
            f"nothing was written, since '{program_file}' and '{weights_file}' lead by links to '{real_program}' and "
            f"'{real_weights}', which are not the two files of one model. Use another prefix, or remove the links."
        )
    return real_stem
