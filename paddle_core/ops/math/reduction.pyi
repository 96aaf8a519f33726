from typing import Any

__all__ = ["ATTRS", "TENSOR_ATTRS"]

ATTRS: dict[str, Any]
TENSOR_ATTRS: dict[str, list[str]]
