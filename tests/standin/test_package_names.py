"""The names that packages use around a model: they import, and then work or are refused by name."""

import importlib
import pickle
import subprocess
import sys
from functools import reduce

import pytest

from paddle_core import inference
from paddle_core.core.errors import UnsupportedError
from paddle_core.standin.package_names import PACKAGE_NAMES


@pytest.fixture
def paddle():
    inference.install(shadow=True)
    yield importlib.import_module("paddle")
    inference.uninstall()


@pytest.mark.parametrize("name", PACKAGE_NAMES)
def test_every_name_of_the_table_is_there(paddle, name):
    module = importlib.import_module(name)
    assert importlib.reload(module) is module
    assert [each for each in dir(module) if not hasattr(module, each)] == []


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("vision.transforms.Compose", "eager mode"),
        ("jit.save", "eager mode"),
        ("CUDAPlace", "GPU"),
        ("device.cuda.max_memory_allocated", "GPU"),
        ("fluid.CUDAPlace", "GPU"),
        ("distributed.fleet.init", "distributed training"),
    ],
)
def test_what_cannot_work_imports_and_is_refused_on_use(paddle, name, reason):
    found = reduce(getattr, name.split("."), paddle)
    assert found is getattr(importlib.import_module(f"paddle.{name}".rpartition(".")[0]), name.rpartition(".")[2])
    assert not isinstance(object(), found)

    class Derived(found):
        pass

    for refused in (found, Derived):
        with pytest.raises(UnsupportedError, match=f"^paddle.{name} needs .*{reason}"):
            refused(0)


def test_an_unknown_name_is_missing_as_from_any_module(paddle):
    with pytest.raises(AttributeError, match=r"paddle\.device\.nonsense is not there.*stand-in"):
        _ = paddle.device.nonsense
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("paddle.nonsense")


def test_only_the_cpu_is_there(paddle):
    assert not paddle.is_compiled_with_cuda() and not paddle.device.is_compiled_with_custom_device("npu")
    assert (paddle.device.cuda.device_count(), paddle.distributed.get_world_size()) == (0, 1)
    paddle.set_device(paddle.get_device())
    with pytest.raises(UnsupportedError, match=r"set_device\('gpu:0'\) needs a GPU"):
        paddle.set_device("gpu:0")


def test_a_decorated_function_is_refused_when_it_is_called(paddle):
    for decorator in (paddle.jit.to_static, paddle.jit.to_static(input_spec=[])):
        decorated = decorator(abs)
        with pytest.raises(UnsupportedError, match=r"paddle\.jit\.to_static"):
            decorated(1)
    with pytest.raises(UnsupportedError, match=r"paddle\.jit\.to_static"):
        paddle.jit.to_static(object())
    assert paddle.jit.not_to_static(abs) is paddle.utils.deprecated(since="2.0")(abs) is abs


def test_helpers_without_tensors_work(paddle):
    assert paddle.utils.try_import("pickle") is pickle
    with pytest.raises(ImportError, match="no_such_module is needed"):
        paddle.utils.try_import("no_such_module")
    assert list(paddle.batch(lambda: range(5), 2)()) == [[0, 1], [2, 3], [4]]
    assert list(paddle.batch(lambda: range(5), 2, drop_last=True)()) == [[0, 1], [2, 3]]
    shuffled = list(paddle.reader.shuffle(lambda: range(70), 50)())
    assert sorted(shuffled[:50]) + sorted(shuffled[50:]) == list(range(70)) != shuffled
    paddle.set_flags({"FLAGS_eager_delete_tensor_gb": 0.5})
    assert paddle.get_flags("FLAGS_eager_delete_tensor_gb") == {"FLAGS_eager_delete_tensor_gb": 0.5}


def test_the_installation_check_passes(paddle, capsys):
    paddle.utils.run_check()
    assert "stands in for Paddle" in capsys.readouterr().out


def test_a_module_keeps_the_stand_in_after_uninstall(paddle):
    inference.uninstall()
    assert paddle.version.major == "3"
    assert not [name for name in sys.modules if name.partition(".")[0] == "paddle"]


def test_a_predictor_does_not_pay_for_the_graph_builders():
    script = """
import sys
from paddle_core import inference
inference.install(shadow=True)
import paddle, paddle.nn.functional
from paddle.fluid.core import AnalysisConfig
assert not isinstance(0, paddle.Tensor) and not hasattr(paddle, "__wrapped__") and paddle.__version__
assert "paddle_core.framework.builders" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
