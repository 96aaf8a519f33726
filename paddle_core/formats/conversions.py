"""Telling whether NAME.pdmodel is NAME.json in another format, or another model.

The two share NAME.pdiparams, so if they differ, one of them may be left over from an earlier export. File times cannot
say which: a copy or a checkout changes them.
"""

from paddle_core.core.desc import OpDesc, ProgramDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.scope import Scope
from paddle_core.formats import dialects
from paddle_core.formats.files import from_file
from paddle_core.formats.legacy import for_paddle2
from paddle_core.formats.loading import read_program
from paddle_core.graph.blocks import all_blocks


def without_converted_json(programs: list[str]) -> list[str]:
    """Leaves out each JSON program whose conversion is among them."""

    def is_converted(path: str) -> bool:
        twin = path.removesuffix(".json") + ".pdmodel"
        if not path.endswith(".json") or twin not in programs:
            return False
        program = _program_in(twin)
        return program is not None and is_conversion(program, path)

    return [path for path in programs if not is_converted(path)]


def is_conversion(program: ProgramDesc, json_file: str) -> bool:
    original = _program_in(json_file)
    try:
        return original is not None and _computation(program) == _computation(original)
    except PaddleCoreError:
        return False  # it has no form as a .pdmodel


def _program_in(path: str) -> ProgramDesc | None:
    try:
        with from_file(path) as source:
            program = read_program(source)[0]
    except PaddleCoreError:
        return None
    dialects.upgrade(program, Scope())
    return program


def _computation(program: ProgramDesc) -> list[list[str]]:
    return [list(map(_described, block.all_ops())) for block in all_blocks(for_paddle2(program))]


def _described(op: OpDesc) -> str:
    """As text, so that NaN equals itself."""
    parts = (op.inputs(), op.outputs(), op._attrs_in(op.attr_names()))
    return repr((op.type(), [sorted(part.items()) for part in parts]))
