"""Telling whether NAME.pdmodel is NAME.json in another format, or another model.

The two share NAME.pdiparams, so if they differ, one of them may be left over from an earlier export. File times cannot
say which: a copy or a checkout changes them.
"""

from paddle_core.core.desc import OpDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.scope import Scope
from paddle_core.formats import dialects
from paddle_core.formats.files import Source, from_bytes, from_file
from paddle_core.formats.legacy import for_paddle2
from paddle_core.formats.legacy.spelling import complete
from paddle_core.formats.loading import read_program
from paddle_core.graph.blocks import all_blocks


def without_converted_json(programs: list[str]) -> list[str]:
    """Leaves out each JSON program whose conversion is among them."""

    def is_converted(path: str) -> bool:
        twin = path.removesuffix(".json") + ".pdmodel"
        if not path.endswith(".json") or twin not in programs:
            return False
        with from_file(twin) as source:
            return is_conversion(source, path)

    return [path for path in programs if not is_converted(path)]


def is_conversion(pdmodel: Source, json_file: str) -> bool:
    try:
        with from_file(json_file) as source:
            original = read_program(source)[0]
        dialects.upgrade(original, Scope())
        converted = from_bytes(for_paddle2(original).serialize_to_string(), "its conversion")
        return _computation(pdmodel) == _computation(converted)
    except PaddleCoreError:
        return False  # one is damaged, or the JSON has no form as a .pdmodel


def _computation(pdmodel: Source) -> list[list[str]]:
    program = for_paddle2(read_program(pdmodel)[0])
    return [list(map(_described, block.all_ops())) for block in all_blocks(program)]


def _described(op: OpDesc) -> str:
    """With the defaults that a file need not spell out; and as text, so that NaN equals itself."""
    complete(op)
    parts = (op.inputs(), op.outputs(), op._attrs_in(op.attr_names()))
    return repr((op.type(), [sorted(part.items()) for part in parts]))
