"""Prints, as JSON, the op definitions of the Paddle that this interpreter has. It runs on Python 3.7 and later."""

import json
import zlib  # noqa: F401  (Paddle 2.6.2 crashes if its own copy is loaded first)
from importlib import import_module
from typing import Any, Dict  # noqa: UP035


def describe() -> Dict[str, Any]:  # noqa: UP006
    paddle = import_module("paddle")
    package = "paddle.base" if hasattr(paddle, "base") else "paddle.fluid"
    core, framework = import_module(f"{package}.core"), import_module(f"{package}.framework")
    extra_attrs = getattr(core, "get_op_extra_attrs", lambda op_type: {})  # what Paddle 2.4 took out of definitions
    ops = {}
    for proto in framework.get_all_op_protos():
        defaults = core.get_op_attrs_default_value(proto.type.encode())
        ops[proto.type] = {
            "inputs": {slot.name: not slot.dispensable for slot in proto.inputs},
            "outputs": {slot.name: not slot.dispensable for slot in proto.outputs},
            "attrs": {attr.name: [attr.type, defaults.get(attr.name)] for attr in proto.attrs},
            "extras": extra_attrs(proto.type),
        }
    names = core.get_all_op_names() if hasattr(core, "get_all_op_names") else ops
    return {"version": paddle.__version__, "ops": ops, "without_definition": sorted(set(names) - set(ops))}


if __name__ == "__main__":
    print(json.dumps(describe(), default=lambda scalar: scalar.value()))
