"""Records Paddle 2.6.2's op definitions for the writer: `python tools/make_paddle2_table.py PYTHON_WITH_PADDLE`."""

import json
import sys
from typing import Any

from check_op_definitions import paddles_definitions

from paddle_core.formats.legacy.definitions import ON_EVERY_OP, TABLE

STRIPPED_ON_EXPORT = ("op_callstack", "with_quant_attr")


def slots(required: dict[str, bool]) -> str:
    return " ".join(slot + ("" if is_required else "?") for slot, is_required in required.items())


def entry(op: dict[str, Any]) -> str:
    attrs = {name: attr for name, attr in op["attrs"].items() if name not in (*ON_EVERY_OP, *STRIPPED_ON_EXPORT)}
    fields = [slots(op["inputs"]), slots(op["outputs"]), attrs, " ".join(sorted(op["extras"])), op["dtypes"]]
    return json.dumps(fields, separators=(",", ":"))


if __name__ == "__main__":
    paddle = paddles_definitions(sys.argv[1])
    if paddle["version"] != "2.6.2":
        sys.exit(f"that is Paddle {paddle['version']}, not 2.6.2")
    lines = [f'"{op_type}":{entry(op)}' for op_type, op in sorted(paddle["ops"].items())]
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
