"""Writes models as ONNX. Every other module here needs the `onnx` package."""

from importlib.util import find_spec

from paddle_core._forks import late_import
from paddle_core.core.errors import NotFoundError
from paddle_core.formats.writers import Contents
from paddle_core.surgery import Parts


def contents(parts: Parts, opset: int | None, data_file: str) -> Contents:
    """`data_file` is the name under which the weights will lie beside the model, if they are too large for it."""
    if find_spec("onnx") is None:
        raise NotFoundError("writing ONNX needs onnx; install it with: pip install 'paddle-core[onnx]'")
    with late_import:
        from paddle_core.export.files import onnx_contents

    return onnx_contents(parts, opset, data_file)
