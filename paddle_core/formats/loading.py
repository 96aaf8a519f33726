"""Reading a model of any format into a ProgramDesc and a Scope."""

import os
from typing import NamedTuple

from paddle_core._forks import late_import
from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.scope import Scope
from paddle_core.formats import dialects, locate
from paddle_core.formats.files import Bytes, Source, StrPath, as_path, from_bytes, from_file
from paddle_core.formats.sniff import Kind, identify, wrong_kind
from paddle_core.formats.versions import upgrade
from paddle_core.formats.weights import declared_weights, read_weight_folder, read_weights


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
    program_file, weights_file = locate.find_program(as_path(path, "the model's path"))
    if params is not None:
        weights_file = as_path(params, "params")
    with from_file(program_file) as source:
        program, origin = _read_program(source)
    declared, scope = declared_weights(program), Scope()
    if weights_file is None and declared:
        weights_file = locate.find_weights(program_file, declared)
    separate = weights_file is not None and os.path.isdir(weights_file)
    if weights_file is not None and with_weights:
        if separate:
            read_weight_folder(weights_file, program, declared, scope)
        else:
            with from_file(weights_file) as source:
                read_weights(source, declared, scope)
    dialects.upgrade(program, scope)
    if origin.format == "pdmodel" and (separate or not os.path.splitext(program_file)[1]):
        origin = origin._replace(format="fluid-separate" if separate else "fluid-combined")
    return Loaded(program, scope, origin._replace(program_file=program_file, weights_file=weights_file))


def load_bytes(program_bytes: Bytes, params_bytes: Bytes | None) -> Loaded:
    program, origin = _read_program(from_bytes(program_bytes, "the program argument"))
    scope = Scope()
    if params_bytes is not None:
        read_weights(from_bytes(params_bytes, "the params argument"), declared_weights(program), scope)
    dialects.upgrade(program, scope)
    return Loaded(program, scope, origin)


def _read_program(source: Source) -> tuple[ProgramDesc, Origin]:
    kind = identify(source)
    if kind not in (Kind.PROTOBUF, Kind.JSON):
        raise wrong_kind(source, kind, "a Paddle program")
    try:
        if kind == Kind.JSON:
            with late_import:
                from paddle_core.formats.pir import read_pir  # its tables are of no use to a .pdmodel

            program, version = read_pir(source.stream.read())
            return program, Origin("pir-json", f"PIR {version}")
        program = ProgramDesc(source.stream.read())
    except PaddleCoreError as error:
        raise type(error)(f"{source.label}: {error}") from None
    version = program._version()
    upgrade(program, version)
    release = f"{version // 1_000_000}.{version // 1000 % 1000}.{version % 1000}"
    return program, Origin("pdmodel", release if version > 0 else None)
