from typing import Any

ATTRS: dict[str, Any]
TENSOR_ATTRS: dict[str, list[str]]
