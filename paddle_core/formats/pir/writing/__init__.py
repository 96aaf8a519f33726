"""Writes a ProgramDesc as the PIR JSON of Paddle 3.3.

`translation` walks the program's graph, and `control_flow` makes its blocks into `if` and `while`. Each other op goes
through `emitter`: first to its entry in `rewrites`, if it has one, and then to `twins`, which reads the reader's
records backwards. The result is a `program`, which `predictor` adjusts and `encoding` turns into JSON.
"""

from paddle_core.core.desc import ProgramDesc
from paddle_core.core.scope import Scope
from paddle_core.core.threads import with_stack_room
from paddle_core.formats.pir.writing.encoding import encode
from paddle_core.formats.pir.writing.translation import translate

__all__ = ["write_pir"]


def write_pir(program: ProgramDesc, scope: Scope) -> bytes:
    """Every stored variable becomes a parameter, so the weights file is the same as that of the .pdmodel."""
    return with_stack_room(lambda: encode(translate(ProgramDesc(program), scope)))  # both recurse
