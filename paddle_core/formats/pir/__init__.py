"""Paddle 3's PIR JSON, translated into a ProgramDesc of legacy ops.

`document` parses the JSON, and `aliases` works out which values are one tensor. `translator` walks the ops and looks
each up in `mappings`, which is written in the terms of `records`. A mapping emits through `builder`, whose blocks
`assembly` turns into descs.
"""

from paddle_core.core.desc import ProgramDesc
from paddle_core.core.threads import with_stack_room
from paddle_core.formats.pir.assembly import assemble
from paddle_core.formats.pir.document import parse
from paddle_core.formats.pir.translator import translate

__all__ = ["read_pir"]


def read_pir(data: bytes) -> tuple[ProgramDesc, int]:
    """The program in a PIR JSON file, and the version of the format that it was written in."""
    return with_stack_room(_read, data)  # parsing and translating both recurse


def _read(data: bytes) -> tuple[ProgramDesc, int]:
    document = parse(data)
    return assemble(translate(document), document.release), document.version
