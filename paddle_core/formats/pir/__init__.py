"""Paddle 3's PIR JSON, translated into a ProgramDesc of stock ops.

`document` parses the JSON. `translator` walks its ops: `table` maps those that have a legacy twin, and `rules`
rewrites the others. Both emit through `builder`, whose blocks `assembly` turns into descs.
"""

from paddle_core.core.desc import ProgramDesc
from paddle_core.formats.pir.assembly import assemble
from paddle_core.formats.pir.document import parse
from paddle_core.formats.pir.translator import translate

__all__ = ["read_pir"]


def read_pir(data: bytes) -> tuple[ProgramDesc, int]:
    """The program in a PIR JSON file, and the version of the format that it was written in."""
    document = parse(data)
    return assemble(translate(document)), document.version
