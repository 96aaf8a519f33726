"""The attributes of the per-channel norms, which their gradient ops share."""

from collections.abc import Mapping
from typing import Any

from paddle_core.core.op_attrs import choice, required

# Once settled, a layout is one of the first two, which a kernel reads as "channels at the end".
LAYOUTS = choice("NCHW", "NHWC", "NC", "NCL", "NLC", "NCDHW", "NDHWC", "AnyLayout")

GROUP_NORM_ATTRS = {"epsilon": 1e-5, "data_layout": LAYOUTS, "groups": required("int")}
BATCH_NORM_ATTRS = {
    "epsilon": 1e-5,
    "data_layout": LAYOUTS,
    "momentum": 0.9,
    "use_global_stats": False,
    "is_test": False,
    "trainable_statistics": False,
}


def settle_layout(attrs: dict[str, Any]) -> None:
    name = "data_format" if "data_format" in attrs else "data_layout"
    attrs[name] = "NHWC" if attrs[name] in ("NLC", "NHWC", "NDHWC") else "NCHW"


def uses_running_statistics(attrs: Mapping[str, Any]) -> bool:
    return bool(attrs.get("use_global_stats") or (attrs.get("is_test") and not attrs.get("trainable_statistics")))


def settle_batch_norm(attrs: dict[str, Any]) -> None:
    """Afterwards `use_global_stats` alone tells whether the running statistics are used."""
    settle_layout(attrs)
    attrs["use_global_stats"] = uses_running_statistics(attrs)


def unwritten_statistics(attrs: Mapping[str, Any]) -> tuple[str, ...]:
    return ("MeanOut", "VarianceOut") if uses_running_statistics(attrs) else ()
