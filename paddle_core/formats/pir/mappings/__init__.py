"""What each PIR op is in legacy ops, by family. `records` explains the terms.

To add an op, write its `twin` or its `rule` in one of these modules, and a case in tests/exports/cases.
tools/check_pir_records.py compares the records with Paddle's definitions.
"""

from typing import Any

from paddle_core._forks import import_late
from paddle_core.formats.pir.builder import Builder, NoLegacyForm, Value, Variable
from paddle_core.formats.pir.document import Op
from paddle_core.formats.pir.mappings import arithmetic, arrays, constants, gathering, layers, reductions, shapes  # noqa: F401
from paddle_core.formats.pir.records import BOOL, FLOAT, FLOATS, MAPPINGS, STR, Absent, Call, Rule, Twin
from paddle_core.formats.pir.twins import emit_twin

__all__ = ["all_mappings", "current_name", "lower"]

_RARE_FAMILIES = ("detection", "fused", "linear_algebra", "losses", "quantization", "sampling", "sequences", "signals")

# What Paddle's passes, and its translation of a .pdmodel, add to any op whose own definition lacks it.
_EXTRAS = {
    **dict.fromkeys(
        ("is_test", "use_addto", "use_cudnn", "use_mkldnn", "use_onednn", "use_quantizer"), BOOL.harmless()
    ),
    **dict.fromkeys(("mkldnn_data_type", "onednn_data_type"), STR.harmless()),
    **dict.fromkeys(("force_fp32_output", "with_quant_attr"), BOOL.harmless()),
    **dict.fromkeys(("fuse_relu", "fuse_relu_before_depthwise_conv", "fuse_residual_connection"), BOOL.only(False)),
    **dict.fromkeys(("fuse_alpha", "fuse_beta", "shift_data"), FLOAT.only(0)),
    **dict.fromkeys(("scale_data", "scale_in", "scale_in_eltwise", "scale_out", "scale_x", "scale_y"), FLOAT.only(1)),
    "scale_weights": FLOATS.only([1]),
    "fuse_activation": STR.only(""),
}
# And what the oneDNN dialect adds to single ops.
_ONEDNN_EXTRAS = {
    **{(name, "data_format"): STR.harmless() for name in ("fused_transpose", "softmax", "transpose")},
    ("matmul_with_flatten", "scale_y"): FLOATS.only([1]),
    ("relu6", "threshold"): FLOAT.only(6),
    ("swish", "beta"): FLOAT.only(1),
}


def all_mappings() -> dict[str, Twin | Rule]:
    for family in _RARE_FAMILIES:
        import_late(f"formats.pir.mappings.{family}")
    return MAPPINGS


def current_name(name: str, version: int) -> str:
    """Paddle 3.3 gave one op's name to another."""
    return "fused_rms_norm_quant" if name == "rms_norm" and version < 4 else name


def lower(builder: Builder, op: Op, call: Call) -> list[Value]:
    """Emit the legacy ops that stand for `op`, and give its results."""
    dialect, name = op.name.removesuffix("_").split(".", 1)
    if dialect not in ("pd_op", "onednn_op") or op.blocks:
        raise NoLegacyForm
    name = current_name(name, call.version)
    mapping = MAPPINGS.get(name) or all_mappings().get(name)
    if mapping is None:
        raise NoLegacyForm
    _check_operands(mapping, call.operands)
    _check_attrs(mapping, call.attrs)
    if isinstance(mapping, Rule):
        results = mapping.lower(builder, call)
    else:
        results = (mapping.adapter or emit_twin)(builder, call, mapping)
    return [results] if isinstance(results, Variable) else list(results)


def _check_operands(mapping: Twin | Rule, operands: list[Any]) -> None:
    for position, operand in enumerate(operands):
        if operand is None:
            continue
        if position >= len(mapping.operands):
            raise NoLegacyForm(f"operand {position} is not supported")
        if isinstance(declared := mapping.operands[position], Absent):
            raise NoLegacyForm(f"operand {declared.name!r} is not supported")


def _check_attrs(mapping: Twin | Rule, attrs: dict[str, Any]) -> None:
    for name, value in attrs.items():
        declared = mapping.attrs.get(name) or _ONEDNN_EXTRAS.get((mapping.name, name)) or _EXTRAS.get(name)
        if declared is None:
            raise NoLegacyForm(f"attribute {name!r:.80} is not supported")
        if declared.use == "only" and value != declared.default:
            raise NoLegacyForm(f"attribute {name!r} is {value!r:.80}; only {declared.default!r} is supported")
