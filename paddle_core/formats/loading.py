"""Reading a model of any format into a ProgramDesc and a Scope."""

import os
from contextlib import ExitStack
from typing import NamedTuple

from paddle_core._forks import late_import
from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import FileAccessError, InvalidArgumentError, PaddleCoreError
from paddle_core.core.scope import Scope
from paddle_core.formats import dialects, locate
from paddle_core.formats.files import Bytes, Folder, Source, StrPath, as_path, from_bytes, from_file, is_folder, mounted
from paddle_core.formats.sniff import STATE_DICTS, Kind, identify, wrong_kind
from paddle_core.formats.versions import upgrade
from paddle_core.formats.weight_files import read_records, read_weight_folder
from paddle_core.formats.weights import Declared, stored_variables

_MOST_ATTEMPTS = 1000


class Origin(NamedTuple):
    """Where a model came from."""

    format: str  # "pdmodel", "fluid-combined", "fluid-separate" or "pir-json"
    writer_version: str | None  # "2.6.2", or "PIR 4"; None if the file does not say
    program_file: str | None = None
    weights_file: str | None = None  # a folder, for "fluid-separate"


class Loaded(NamedTuple):
    program: ProgramDesc
    scope: Scope
    origin: Origin


def load_files(path: StrPath, params: StrPath | None, with_weights: bool) -> Loaded:
    path = as_path(path, "the model's path")
    params = None if params is None else as_path(params, "params")
    with ExitStack() as archives:
        for each in (path, os.path.dirname(params or "")):  # an archive is no file of weights, but may hold one
            if archive := locate.archive_on(each):
                archives.enter_context(mounted(archive, _unpacked(archive)))
        for _ in range(_MOST_ATTEMPTS):
            if loaded := _load_unless_replaced(path, params, with_weights):
                return loaded
    raise FileAccessError(f"'{path}' was replaced each of the {_MOST_ATTEMPTS} times that it was opened")


def load_bytes(program_bytes: Bytes, params_bytes: Bytes | None) -> Loaded:
    program, origin = read_program(from_bytes(program_bytes, "the program argument"))
    scope = Scope()
    if params_bytes is not None:
        scope = _read_weights(from_bytes(params_bytes, "the params argument"), program, stored_variables(program))
    dialects.upgrade(program, scope)
    return Loaded(program, scope, origin)


def _unpacked(archive: str) -> Folder:
    with late_import:
        from paddle_core.formats.archives import unpack  # tarfile and zipfile are slow to import

    with from_file(archive) as source:
        return unpack(source)


def _load_unless_replaced(path: str, params: str | None, with_weights: bool) -> Loaded | None:
    """None if a save came between the opening of the two files. Once both are open, no save affects them."""
    program_file, weights_file = locate.find_program(path)
    with ExitStack() as open_files:
        program_source = open_files.enter_context(from_file(program_file))
        program, origin = read_program(program_source)
        declared, scope = stored_variables(program), Scope()
        if params is not None:
            weights_file = params
        elif declared and (weights_file is None or os.path.basename(weights_file) in declared):
            candidates = locate.find_weights(program_file, declared)
            if len(candidates) > 1 and with_weights:
                raise _two_sets_of_weights(program_file, candidates)
            weights_file = candidates[0] if len(candidates) == 1 else None
        folder = weights_file if weights_file and is_folder(weights_file) else None
        weights = None
        if with_weights and weights_file and not folder:
            weights = open_files.enter_context(from_file(weights_file))
        # The program is the last file that a save moves, so it is the last to be checked.
        if (weights and not weights.is_current()) or not program_source.is_current():
            return None
        if weights:
            scope = _read_weights(weights, program, declared, program_file)
        elif with_weights and folder:
            scope = read_weight_folder(folder, program, declared)
    dialects.upgrade(program, scope)
    if origin.format == "pdmodel" and (folder or not os.path.splitext(program_file)[1]):
        origin = origin._replace(format="fluid-separate" if folder else "fluid-combined")
    return Loaded(program, scope, origin._replace(program_file=program_file, weights_file=weights_file))


def _two_sets_of_weights(program_file: str, candidates: list[str]) -> InvalidArgumentError:
    places = (f"a file for each variable in '{path}'" if is_folder(path) else f"'{path}'" for path in candidates)
    return InvalidArgumentError(
        f"'{program_file}' has more than one set of weights: {' and '.join(places)}. Choose one with params=."
    )


def _read_weights(source: Source, program: ProgramDesc, declared: Declared, program_file: str | None = None) -> Scope:
    """Read one file that holds all the weights: records, or a state dict."""
    if identify(source) in STATE_DICTS:
        with late_import:
            from paddle_core.formats.state_dict import read_named_weights  # few models need pickle

        return read_named_weights(source, program, declared, program_file)
    scope = Scope()
    read_records(source, declared, scope)
    return scope


def read_program(source: Source) -> tuple[ProgramDesc, Origin]:
    kind = identify(source)
    if kind not in (Kind.PROTOBUF, Kind.JSON):
        raise wrong_kind(source, kind, "a Paddle program")
    try:
        if kind == Kind.JSON:
            with late_import:
                from paddle_core.formats.pir import read_pir  # its tables are of no use to a .pdmodel

            program, version = read_pir(source.read_all())
            return program, Origin("pir-json", f"PIR {version}")
        program = ProgramDesc(source.read_all())
    except PaddleCoreError as error:
        raise type(error)(f"{source.label}: {error}") from None
    version = program._version()
    upgrade(program, version)
    release = f"{version // 1_000_000}.{version // 1000 % 1000}.{version % 1000}"
    return program, Origin("pdmodel", release if version > 0 else None)
