"""Writes docs/ops.md from the op table: `python docs/make_op_table.py`."""

from pathlib import Path

from paddle_core.core.registry import Composite, NumpyKernel, OpDef, all_ops, no_gradient
from paddle_core.core.vartype import dtype_name
from paddle_core.export.table import mappings

PAGE = Path(__file__).with_name("ops.md")

INTRODUCTION = """\
# Supported ops

paddle_core runs these {count} ops, and {gradient_count} gradient ops that are named after them with `_grad`. Names,
slots and attributes are those of Paddle's `.pdmodel` format; PIR JSON is translated to them when it is loaded. A model
with another op still loads, and running it lists every op that is missing. You can
[supply one yourself](embedding.md), or [add it to the library](adding-an-op.md).

- **Slots**: `X?` is optional, `X+` is a list, and `X*` is a list that may be empty. Inputs that stand for an attribute,
  such as `ShapeTensor`, work too and are not listed.
- **Dtypes** are those of the first input. Where none is listed, the op takes any or checks for itself.
- **Kernel**: a native op runs without the GIL, and a NumPy op takes it for the length of its call.
- **Gradient**: "zero" marks an op through which none flows. Differentiating through an op marked "no" is an error.
- **ONNX**: "yes" marks an op that can be [written as ONNX](onnx.md), though some attributes or dtypes may be refused.
  An op that is made of others is written if they are. An op that reads only constants is folded, and needs no form.
- **Only** lists the attributes for which any other value is refused. An attribute that an op does not declare is
  [refused unless it is harmless or switched off](releases.md#attributes-that-an-op-does-not-declare).

`python docs/make_op_table.py` writes this page from the op table.

| Op | Slots | Dtypes | Kernel | Gradient | ONNX | Only |
|---|---|---|---|---|---|---|
"""

_MARKS = {(False, False): "", (True, False): "?", (False, True): "+", (True, True): "*"}


def slots(op: OpDef) -> str:
    sides = [
        " ".join(slot.name + _MARKS[slot.optional, slot.variadic] for slot in side) for side in (op.inputs, op.outputs)
    ]
    return f"`{' -> '.join(sides).strip()}`"


def gradient(op: OpDef, types: set[str]) -> str:
    if op.gradient is no_gradient:
        return "zero"
    return "yes" if op.gradient or f"{op.type}_grad" in types else "no"


def row(op: OpDef, types: set[str]) -> str:
    cells = [
        f"`{op.type}`",
        slots(op),
        ", ".join(sorted({dtype_name(dtype) for dtype in op.dtypes or ()})),
        {NumpyKernel: "NumPy", Composite: "other ops"}.get(type(op.kernel), "native"),
        gradient(op, types),
        "yes" if op.type in mappings() else "as its parts" if isinstance(op.kernel, Composite) else "no",
        ", ".join(f"`{name}={value!r}`" for name, value in op.only.items()),
    ]
    return f"| {' | '.join(cells)} |\n"


def page() -> str:
    built_in = [op for op in all_ops() if op.builtin]
    types = {op.type for op in built_in}
    listed = [op for op in built_in if not (op.type.endswith("_grad") and op.type.removesuffix("_grad") in types)]
    head = INTRODUCTION.format(count=len(listed), gradient_count=len(built_in) - len(listed))
    return head + "".join(row(op, types) for op in listed)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
