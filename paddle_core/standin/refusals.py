"""The parts of Paddle that need eager mode, a GPU or a cluster. Their names import, and are refused on use."""

from typing import Any, NoReturn

from paddle_core.core.errors import UnsupportedError

EAGER = "needs Paddle's eager mode"
ACCELERATOR = "needs a GPU or another accelerator"
CLUSTER = "needs Paddle's distributed training"

# Each name stands for all that is under it, too. What a table maps is never refused.
_NAMES_BY_REASON = {
    EAGER: """
        Model audio autograd base.dygraph callbacks dataset distribution flops geometric grad hapi hub
        incubate io jit metric onnx profiler quantization sparse summary text vision
    """,
    ACCELERATOR: """
        CUDAPinnedPlace CUDAPlace CustomPlace IPUPlace NPUPlace XPUPlace amp base.CUDAPinnedPlace base.CUDAPlace
        base.core.CUDAPinnedPlace base.core.CUDAPlace device.cuda device.xpu static.amp
        static.cuda_places static.xpu_places
    """,
    CLUSTER: "DataParallel distributed",
    "needs Paddle itself": "_C_ops _legacy_C_ops sysconfig utils.cpp_extension utils.dlpack utils.download",
}
_REASONS = {f"paddle.{name}": reason for reason, names in _NAMES_BY_REASON.items() for name in names.split()}


def reason_to_refuse(name: str) -> str | None:
    while name and name not in _REASONS:
        name = name.rpartition(".")[0]
    return _REASONS.get(name)


def refuse(name: str, reason: str = EAGER) -> NoReturn:
    raise UnsupportedError(f"{name} {reason}, and this `paddle` is paddle_core's stand-in: static graphs on the CPU")


class _Refused(type):
    """A class can be all that an import needs: a base class, an annotation, an `isinstance` test or a namespace."""

    _refusal: tuple[str, str]

    def __call__(cls, *arguments: Any, **options: Any) -> NoReturn:
        refuse(*cls._refusal)

    def __getattr__(cls, name: str) -> type:
        if name.startswith("_"):
            raise AttributeError(name)
        parent, reason = cls._refusal
        return placeholder(f"{parent}.{name}", reason)


_placeholders: dict[str, type] = {}


def placeholder(name: str, reason: str = EAGER) -> type:
    """What stands for `name`. Calling it, or a class derived from it, raises."""
    module, _, short_name = name.rpartition(".")
    return _placeholders.setdefault(name, _Refused(short_name, (), {"__module__": module, "_refusal": (name, reason)}))
