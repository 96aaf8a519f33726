import pytest

import paddle_core as pc
from paddle_core import framework as F


@pytest.fixture
def start():
    """New default programs and a new global scope. Calling it runs the startup program, and gives an executor."""

    def run_startup():
        executor = F.Executor()
        executor.run(F.default_startup_program())
        return executor

    with F.program_guard(F.Program(), F.Program()), F.scope_guard(pc.Scope()), F.unique_name.guard():
        yield run_startup
