import gc
import os
import signal
from pathlib import Path

import pytest

import paddle_core.framework  # noqa: F401  (its default programs and scope are not a test's leak)
from paddle_core.core import registry
from paddle_core.core.memory import allocated
from tests.switches import verify_every_edit, verify_every_pass

SHARED = Path(os.environ.get("PADDLE_CORE_SHARED", Path(__file__).resolve().parents[2] / "shared"))


def pytest_configure():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with Ctrl-C ignored


def pytest_collection_finish():
    gc.collect()
    gc.freeze()  # keeps the collections below quick


@pytest.fixture(autouse=True, scope="session")
def verified_graphs():
    with verify_every_pass(), verify_every_edit():
        yield


@pytest.fixture(autouse=True)
def no_leaks():
    """Every test gives back all the C memory that it took."""
    before = allocated()
    yield
    if allocated() != before:
        gc.collect()
        gc.freeze()  # what pytest keeps of earlier tests need not be searched again
    assert allocated() == before, "(bytes, blocks) held by the C allocator changed"


@pytest.fixture
def own_ops():
    """Ops that a test defines go away after it."""
    registry.all_ops()  # a built-in family that loaded during the test would go away too
    before = dict(registry._table)
    yield
    registry._table.clear()
    registry._table.update(before)


@pytest.fixture
def shared():
    """The folder of real models and graphs, which is not part of the project."""
    if not (SHARED / "models").is_dir():
        pytest.skip("the real models are not here; PADDLE_CORE_SHARED names their folder")
    return SHARED
