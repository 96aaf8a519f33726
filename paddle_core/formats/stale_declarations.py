"""Weights that Paddle's quantisers and inference passes change, while the program goes on declaring them as before."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from paddle_core.core.desc import ProgramDesc, VarDesc
from paddle_core.core.vartype import VarType
from paddle_core.graph.blocks import all_blocks

FC_PADDING = 4  # the rows and the columns that `padding_weights` adds

_INTEGERS = (VarType.INT8, VarType.INT16, VarType.INT32)  # the last is for biases
_FLOATS = (VarType.FP16, VarType.BF16, VarType.FP32, VarType.FP64)
_ONEDNN_SCALES = ("Scale_weights", "Scale_y", "scale_y", "Bias_scales", "Output_shift_scale")


class _Changed(NamedTuple):
    """What the ops of a program say about their inputs."""

    revision: int
    quantized: set[str]
    padded: set[str]


_known: WeakKeyDictionary[ProgramDesc, _Changed] = WeakKeyDictionary()


def is_quantized(variable: VarDesc, dtype: VarType) -> bool:
    """Whether a float weight may hold `dtype`, because an op that reads it has the scale for such integers."""
    return dtype in _INTEGERS and variable.dtype() in _FLOATS and variable.name() in _changed(variable).quantized


def is_padded(variable: VarDesc) -> bool:
    return variable.name() in _changed(variable).padded


def _changed(variable: VarDesc) -> _Changed:
    program = variable.block().program()
    changed = _known.get(program)
    if changed is None or changed.revision != program._revision:
        changed = _Changed(program._revision, set(), set())
        for op in (op for block in all_blocks(program) for op in block.all_ops()):
            scales = op._attrs_in(_ONEDNN_SCALES).values()  # float programs have them too, set to 1
            has_scales = "dequantize" in op.type() or any(scale not in (1.0, [1.0], []) for scale in scales)
            names = op.input_arg_names()
            changed.quantized.update(name for name in names if has_scales or op.has_attr(f"{name}_quant_scale"))
            if op.has_attr("padding_weights") and op.attr("padding_weights"):
                changed.padded.update(op.inputs().get("W", ()))
        _known[program] = changed
    return changed
