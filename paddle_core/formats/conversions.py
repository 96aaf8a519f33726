"""Telling whether NAME.pdmodel is NAME.json in another format, or another model.

The two share NAME.pdiparams, so if they differ, one of them may be left over from an earlier export. File times cannot
say which: a copy or a checkout changes them.
"""

from paddle_core.core.desc import OpDesc, ProgramDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.scope import Scope
from paddle_core.formats import dialects
from paddle_core.formats.files import Source, from_bytes, from_file
from paddle_core.formats.legacy import for_paddle2
from paddle_core.formats.legacy.spelling import complete
from paddle_core.formats.loading import read_program
from paddle_core.formats.writers import WRITERS
from paddle_core.graph.blocks import all_blocks


def without_converted_json(programs: list[str]) -> list[str]:
    """Leaves out each JSON program that is among them as a .pdmodel too."""

    def is_converted(path: str) -> bool:
        twin = path.removesuffix(".json") + ".pdmodel"
        if not path.endswith(".json") or twin not in programs:
            return False
        with from_file(twin) as pdmodel, from_file(path) as json:
            return is_conversion(pdmodel, json)

    return [path for path in programs if not is_converted(path)]


def is_conversion(pdmodel: Source, json: Source) -> bool:
    """Whether saving either in the other's format gives the other."""
    try:
        programs = {"pdmodel": read_program(pdmodel)[0], "json": read_program(json)[0]}
    except PaddleCoreError:
        return False
    return any(_converts_to(format, *programs.values()) for format in programs)


def _converts_to(format: str, pdmodel: ProgramDesc, json: ProgramDesc) -> bool:
    original, other = (ProgramDesc(json), pdmodel) if format == "pdmodel" else (ProgramDesc(pdmodel), json)
    contents = WRITERS[format].contents
    assert contents is not None
    try:
        dialects.upgrade(original, Scope())
        converted = read_program(from_bytes(contents(original, Scope()).program, "its conversion"))[0]
        if format == "pdmodel":
            converted, other = for_paddle2(converted), for_paddle2(other)
        return _computation(converted) == _computation(other)
    except PaddleCoreError:
        return False  # it has no form in that format


def _computation(program: ProgramDesc) -> list[list[str]]:
    return [list(map(_described, block.all_ops())) for block in all_blocks(ProgramDesc(program))]


def _described(op: OpDesc) -> str:
    """With the defaults that a file need not spell out; and as text, so that NaN equals itself."""
    complete(op)
    parts = (op.inputs(), op.outputs(), op._attrs_in(op.attr_names()))
    return repr((op.type(), [sorted(part.items()) for part in parts]))
