"""Prints, as JSON, the op definitions of the Paddle that this interpreter has. It runs on Python 3.7 and later."""

from __future__ import annotations

import json
import re
import zlib  # noqa: F401  (Paddle 2.6.2 crashes if its own copy is loaded first)
from importlib import import_module
from typing import Any

DTYPES = {"bool": 0, "int16_t": 1, "int": 2, "int64_t": 3, "float16": 4, "float": 5, "double": 6, "uint8_t": 20}
DTYPES.update({"int8_t": 21, "bfloat16": 22, "complex<float>": 23, "complex<double>": 24})


def cpu_dtypes(kernels: list[str]) -> list[int]:
    """The numbers of the dtypes that the plain CPU kernels take, given Paddle's descriptions of all kernels."""
    plain = " ".join(kernel for kernel in kernels if "(cpu)" in kernel and "PLAIN" in kernel)
    return sorted({DTYPES[name] for name in re.findall(r"data_type\[(?:[\w:]*::)?(.*?)\]", plain) if name in DTYPES})


def describe() -> dict[str, Any]:
    paddle = import_module("paddle")
    package = "paddle.base" if hasattr(paddle, "base") else "paddle.fluid"
    core, framework = import_module(f"{package}.core"), import_module(f"{package}.framework")
    has_extras = hasattr(core, "get_op_extra_attrs")  # those that later releases took out of their definitions
    kernels = core._get_all_register_op_kernels()
    ops = {}
    for proto in framework.get_all_op_protos():
        defaults = core.get_op_attrs_default_value(proto.type.encode())
        ops[proto.type] = {
            "inputs": {slot.name: not slot.dispensable for slot in proto.inputs},
            "outputs": {slot.name: not slot.dispensable for slot in proto.outputs},
            "attrs": {attr.name: [attr.type, defaults.get(attr.name)] for attr in proto.attrs},
            "extras": core.get_op_extra_attrs(proto.type) if has_extras else {},
            "dtypes": cpu_dtypes(kernels.get(proto.type, ())),
        }
    return {"version": paddle.__version__, "ops": ops}


if __name__ == "__main__":
    print(json.dumps(describe(), default=lambda scalar: scalar.value()))
