from typing import Any

from paddle_core.core.op_values import TensorSpec
from paddle_core.core.registry import OpDef

def infer_native(
    definition: OpDef, inputs: list[list[TensorSpec]], attrs: dict[str, Any], counts: list[int]
) -> list[list[TensorSpec | None]]: ...
