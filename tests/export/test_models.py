"""Real models give Paddle's results in ONNX Runtime."""

import numpy as np
import pytest

from paddle_core.core import DenseTensor
from paddle_core.core.errors import UnsupportedError
from tests.export.exported import Exported
from tests.test_real_models import MODELS, Recorded


def at_another_size(array, dims):
    """The batch doubles, and each other free dim grows by 32."""
    growth = [(0, 32 * (axis > 0 and isinstance(dim, str))) for axis, dim in enumerate(dims)]
    return np.pad(np.concatenate([array, array[::-1]]) if isinstance(dims[0], str) else array, growth, "reflect")


@pytest.mark.parametrize("name", MODELS)
def test_model_matches_in_onnx_runtime(shared, name):
    recorded = Recorded(shared / "models" / name)
    inputs = list(recorded.feed.values())
    if any(isinstance(each, DenseTensor) for each in inputs):
        with pytest.raises(UnsupportedError, match="has a LoD"):
            Exported(recorded.model)
        return
    exported = Exported(recorded.model)
    recorded.check(exported.run(*inputs))
    inputs = list(map(at_another_size, inputs, exported.dims("input")))
    recorded.expected = recorded.model.run(inputs)
    recorded.check(exported.run(*inputs))
