"""A moving average of the parameters, which often tests better than their last values."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from paddle_core.core.errors import PreconditionError
from paddle_core.core.tensor import DenseTensor
from paddle_core.core.vartype import VarType
from paddle_core.framework.defaults import default_main_program, program_guard
from paddle_core.framework.op_building import converted
from paddle_core.framework.optimizer.base import checked, new_state
from paddle_core.framework.scope_values import set_values
from paddle_core.framework.tensor_creation import assign, full
from paddle_core.framework.variable import Variable
from paddle_core.graph.op_role import OpRole


class ExponentialMovingAverage:
    """Averages the default program's parameters, except those with `do_model_average=False`.

    Given the step as `thres_steps`, the decay is at most (1 + step) / (10 + step).
    """

    def __init__(self, decay: float = 0.999, thres_steps: Variable | None = None, name: str | None = None) -> None:
        self._decay, self._step = checked("decay", decay, below=1), thres_steps
        self._program = program = default_main_program()
        self._averages = [
            (weight, new_state(program, f"{name or ''}{weight.name}_ema", weight.shape, weight.dtype, 0.0))
            for weight in program.all_parameters()
            if weight.do_model_average is not False
        ]
        self._share_of_zeros = new_state(program, "ema_start", [1], VarType.FP64, 1.0)  # the averages start at 0
        self._replaced: list[tuple[Variable, DenseTensor]] = []

    def update(self) -> None:
        """Append the ops that update the averages in each run. Call it after `minimize`."""
        with program_guard(self._program), self._program.role_guard(OpRole.Optimize):
            decay = full([1], self._decay, "float64")
            if self._step is not None:
                step = converted(self._step, "float64")
                decay = decay.minimum((step + 1) / (step + 10))
            assign(self._share_of_zeros * decay, self._share_of_zeros)
            new_share = (1 - decay).reshape([])
            for weight, average in self._averages:
                assign(average + (weight - average) * converted(new_share, weight.dtype), average)

    @contextmanager
    def apply(self, executor: Any = None, need_restore: bool = True) -> Iterator[None]:
        """Inside the `with`, the parameters in the global scope hold their averages."""
        total = 1 - self._share_of_zeros.get_value().numpy().item()
        if not total:
            raise PreconditionError("there is no average yet; call update(), and then run the program")
        self._replaced = [(weight, weight.get_value()) for weight, _ in self._averages]
        set_values([(weight, average.get_value().numpy() / total) for weight, average in self._averages], None)
        try:
            yield
        finally:
            if need_restore:
                self.restore()

    def restore(self, executor: Any = None) -> None:
        """Give the parameters back the values that the last `apply` replaced."""
        set_values(self._replaced, None)
