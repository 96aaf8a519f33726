"""Making `import paddle` resolve to paddle_core, for code that cannot be changed."""

import os
import sys
from importlib.util import find_spec

from paddle_core.core.errors import AlreadyExistsError
from paddle_core.standin.importer import Importer, StandIn, Table
from paddle_core.standin.package_names import PACKAGE_NAMES
from paddle_core.standin.static_names import STATIC_NAMES

_PREDICTOR_NAMES: Table = {
    "paddle.base.core": [
        "inference.config: AnalysisConfig=Config",
        "inference.fluid: AnalysisPredictor PaddleBuf PaddleTensor create_paddle_predictor",
        "inference.predictor: PaddleDType=DataType PaddlePlace=PlaceType ZeroCopyTensor=Tensor",
    ]
}
_FOUND_UNDER_EXEC = os.path.join("paddle_core", "inference", "python_path", "paddle.py")


def install(*, shadow: bool = False) -> None:
    """Make `import paddle` give the stand-in, whose `inference` is `paddle_core.inference`, in this process.

    If Paddle is installed, this raises unless `shadow` is true. If it has been imported, this always raises.
    """
    present = sys.modules.get("paddle")
    if isinstance(present, StandIn):
        return
    if present is not None:
        raise AlreadyExistsError("paddle has already been imported, so paddle_core.inference cannot stand in for it")
    spec = find_spec("paddle") if "paddle" not in sys.modules else None
    origin = spec and spec.origin  # a bare folder called paddle has none
    if origin and not origin.endswith(_FOUND_UNDER_EXEC) and not shadow:
        raise AlreadyExistsError(f"Paddle is installed at '{origin}'; call install(shadow=True) to hide it")
    importer, inference = Importer(PACKAGE_NAMES, _PREDICTOR_NAMES, STATIC_NAMES), sys.modules["paddle_core.inference"]
    paddle = importer.new_module("paddle")
    vars(paddle)["inference"] = inference
    sys.meta_path.insert(0, importer)
    sys.modules.update({"paddle.inference": inference, "paddle": paddle})


def uninstall() -> None:
    """Undo `install`. Modules that have imported the stand-in keep it."""
    if isinstance(sys.modules.get("paddle"), StandIn):
        sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, Importer)]
        for name in [name for name in sys.modules if name.partition(".")[0] == "paddle"]:
            del sys.modules[name]
