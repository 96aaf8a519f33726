"""What `core` and `framework` need from later layers, which they may not import.

Paddle's `OpDesc` fills in an op's defaults and infers its shapes, so ours must reach the ops and the graph.
`framework` offers the functions that save and load programs, as `paddle.static` does.
`paddle_core/__init__.py` runs before any layer does, and fills these in.
"""

from collections.abc import Callable
from typing import Any

load_op: Callable[[str | None], None]  # given an op's type, or None for every op
infer_op: Callable[[Any, Any], None]  # given a BlockDesc and an OpDesc
static_io: Callable[[], Any]  # gives that package
