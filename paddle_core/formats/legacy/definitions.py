"""The ops of Paddle 2.6.2, as `tools/make_paddle2_table.py` recorded them in paddle2_ops.json."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from paddle_core.core.desc import AttrType

TABLE = Path(__file__).with_name("paddle2_ops.json")

# What every op of an exported model has, which the table leaves out.
ON_EVERY_OP: dict[str, tuple[AttrType, Any]] = {
    "op_device": (AttrType.STRING, ""),
    "op_namescope": (AttrType.STRING, "/"),
    "op_role": (AttrType.INT, 0),
    "op_role_var": (AttrType.STRINGS, []),
}


class PaddleOp(NamedTuple):
    inputs: dict[str, bool]  # whether each is required
    outputs: dict[str, bool]
    attrs: dict[str, tuple[AttrType, Any]]  # each one's type and default; None if it has none
    extras: list[str]  # attributes that only some back ends read, and that an export leaves out
    dtypes: list[int]  # of its CPU kernels, without oneDNN's


@cache
def paddle_op(op_type: str) -> PaddleOp | None:
    entry = _table().get(op_type)
    if entry is None:
        return None
    inputs, outputs, attrs, extras, dtypes = entry
    typed = {name: (AttrType(attr_type), default) for name, (attr_type, default) in attrs.items()}
    return PaddleOp(_slots(inputs), _slots(outputs), typed, extras.split(), dtypes)


@cache
def _table() -> dict[str, Any]:
    table: dict[str, Any] = json.loads(TABLE.read_bytes())
    return table


def _slots(text: str) -> dict[str, bool]:
    return {slot.removesuffix("?"): not slot.endswith("?") for slot in text.split()}
