"""An op's module is imported when the op is first needed."""

from pathlib import Path

import paddle_core.ops.index
from tests.service.test_processes import output_of

MAKE_INDEX = Path(__file__).resolve().parents[2] / "tools" / "make_op_index.py"

DEFINED_AFTER = """
import sys
from paddle_core.core import registry
import paddle_core.ops

if sys.argv[1] == "stale":
    del paddle_core.ops.OPS_BY_MODULE["linalg.einsum"]
print(registry.find_op("einsum").builtin, "conv2d" in registry._table)
"""

REPLACED_EARLY = """
import paddle_core as pc
from paddle_core.core import registry

pc.numpy_op("einsum", infer=lambda x: x, replace=True)(lambda x: x)
print([op.type for op in registry.all_ops() if not op.builtin])
"""


def test_the_index_is_current(tmp_path):
    output_of(MAKE_INDEX, tmp_path / "index.py")
    kept = Path(paddle_core.ops.index.__file__).read_text("utf-8")
    assert (tmp_path / "index.py").read_text("utf-8") == kept, "run python tools/make_op_index.py"


def test_an_op_loads_its_own_module_only():
    assert output_of("-c", DEFINED_AFTER, "current") == "True False\n"


def test_an_op_that_the_index_lacks_is_found():
    assert output_of("-c", DEFINED_AFTER, "stale") == "True True\n"


def test_a_users_replacement_outlasts_the_loading_of_the_built_in():
    assert output_of("-c", REPLACED_EARLY) == "['einsum']\n"
