"""What becomes of an attribute that a built-in op does not declare: it is harmless, switched off, or refused.

`tools/check_op_definitions.py` checks the outcome against Paddle's own definitions.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import filterfalse
from typing import Any

from paddle_core.core.desc import OpDesc
from paddle_core.core.errors import UnsupportedError
from paddle_core.core.registry import OpDef, find_op

OP_ROLE = "op_role"
OP_ROLE_VAR = "op_role_var"
DEBUG_ATTRS = ("op_callstack", "op_namescope")
BOOKKEEPING_ATTRS = frozenset([OP_ROLE, OP_ROLE_VAR, *DEBUG_ATTRS, "op_device", "with_quant_attr"])

_NOTES_OF_PASSES = "grad_merge_cond_name in_dtype negative_indices pipeline_flag skip_eager_deletion_vars struct_name"
_CHOICE_OF_KERNEL = """
    exhaustive_search force_cpu force_fp32_output in_place inplace ipu_index ipu_stage is_test mkldnn_data_type
    onednn_data_type place_type use_cudnn use_mkldnn use_onednn use_quantizer workspace_size_MB
"""
_NOTES_OF_QUANTISERS = """
    Input_scale X_scale activation_bits bit_length enable_int8 quantization_type quantize_weight_bits skip_quant
    out_max out_min support_int8 weight_bits
"""
# These change the result of no op that leaves them undeclared.
HARMLESS = BOOKKEEPING_ATTRS.union(f"{_NOTES_OF_PASSES} {_CHOICE_OF_KERNEL} {_NOTES_OF_QUANTISERS}".split())
_HARMLESS_STARTS = ("@", "__@")
_HARMLESS_ENDS = ("_quant_scale", ".min", ".max", "out_threshold", *(f"{index}_threshold" for index in range(10)))

# An attribute is switched off by False, 0 or an empty value, except for these, which oneDNN adds to many ops.
_SCALES = """
    Scale_in Scale_in_eltwise Scale_out Scale_weights Scale_x Scale_y fused_output_scale scale_out scale_x scale_y
"""
_OFF: dict[str, Any] = {
    **dict.fromkeys(_SCALES.split(), 1.0),
    "data_format": "AnyLayout",
    "fuse_brelu_threshold": 6.0,
    "head_number": 1,
}


def stored_attrs(definition: OpDef, op: OpDesc) -> dict[str, Any]:
    """Those that the op knows, and those that it may have to refuse. A user's op may ignore any."""
    if not definition.builtin:
        return op._attrs_in((*definition.attrs, *definition.only))
    return op._attrs_except(_ignored(definition.harmless, *definition.attrs, *definition.only))


@lru_cache(maxsize=1024)
def _ignored(harmless: frozenset[str], *known: str) -> frozenset[str]:
    return (HARMLESS | harmless).difference(known)


def undeclared(definition: OpDef, names: Iterable[str]) -> list[str]:
    """Those of an op's stored attributes that it neither knows nor may ignore."""
    if not definition.builtin:
        return []
    left = set(names).difference(definition.attrs, definition.only, definition.harmless, HARMLESS)
    return sorted(filterfalse(_is_harmless_by_form, left)) if left else []


@lru_cache(maxsize=1024)
def _is_harmless_by_form(name: str) -> bool:
    return name.startswith(_HARMLESS_STARTS) or name.endswith(_HARMLESS_ENDS)


def refused(definition: OpDef, stored: Mapping[str, Any]) -> dict[str, Any]:
    """The stored attributes that ask for something which the op does not do."""
    asked = {name: stored[name] for name in undeclared(definition, stored) if not is_off(name, stored[name])}
    # Paddle copies an op's attributes to its gradient op, which may have no need of them.
    if asked and definition.type.endswith("_grad") and (forward := find_op(definition.type.removesuffix("_grad"))):
        asked = refused(forward, asked)
    return asked | {name: stored[name] for name, only in definition.only.items() if stored.get(name, only) != only}


def check_supported(definition: OpDef, stored: Mapping[str, Any]) -> None:
    is_all_declared = not definition.only and stored.keys() <= definition.attrs.keys()
    if not is_all_declared and (unsupported := refused(definition, stored)):
        name, value = unsupported.popitem()
        supported = f"only {definition.only[name]!r} is" if name in definition.only else "it is not"
        raise UnsupportedError(f"attribute {name!r} is {value!r:.80}; {supported} supported")


def is_off(name: str, value: Any) -> bool:
    if name in _OFF:
        return value in (_OFF[name], [_OFF[name]], [])
    return not value
