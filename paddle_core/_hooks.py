"""What a desc needs from later layers, which `core` may not import.

`paddle_core/__init__.py` runs before any layer does, and fills these in.
"""

from collections.abc import Callable
from typing import Any

fill_op_table: Callable[[], None]
infer_op: Callable[[Any, Any], None]  # given a BlockDesc and an OpDesc
