import pytest

from paddle_core.core import registry


@pytest.fixture
def own_ops():
    """Ops that a test defines go away after it."""
    import paddle_core.ops  # noqa: F401

    before = dict(registry._table)
    yield
    registry._table.clear()
    registry._table.update(before)
