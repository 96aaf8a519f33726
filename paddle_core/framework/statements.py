"""Control flow as `with` blocks, whose bodies give their results by assigning to outer variables; prints and checks."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from paddle_core.core.errors import PreconditionError, WrongTypeError
from paddle_core.framework.control_flow import append_branch, append_loop, check_condition, sub_block
from paddle_core.framework.defaults import program_guard
from paddle_core.framework.op_building import append, apply, block_for, check_variable
from paddle_core.framework.tensor_math import logical_and, logical_not
from paddle_core.framework.variable import Variable

__all__ = ["Assert", "ConditionalBlock", "Print", "Switch", "While"]


class While:
    """`with While(cond).block():` adds a loop. Its body must assign the next value of `cond`."""

    def __init__(self, cond: Variable, is_test: bool = False, name: str | None = None) -> None:
        if set(check_variable(cond, "cond").shape) - {1, -1}:
            raise WrongTypeError(f"cond must be one bool, but its shape is {list(cond.shape)}")
        self._condition, self._is_test = check_condition(cond, "cond"), is_test

    @contextmanager
    def block(self) -> Iterator[None]:
        """The ops that are added inside are the body."""
        program = block_for([self._condition]).program
        with program_guard(program), sub_block(program) as body:
            yield
        append_loop(body, self._condition, self._is_test)


class ConditionalBlock:
    """`with ConditionalBlock(inputs).block():` adds ops that run only if no input is empty.

    With `is_scalar_condition`, they run if the one input, a bool, holds.
    """

    def __init__(self, inputs: Sequence[Variable], is_scalar_condition: bool = False, name: str | None = None) -> None:
        self._inputs = [check_variable(each, "each input") for each in inputs]
        self._is_scalar_condition = is_scalar_condition

    @contextmanager
    def block(self) -> Iterator[None]:
        """The ops that are added inside are the branch."""
        program = block_for(self._inputs).program
        with program_guard(program), sub_block(program) as body:
            yield
        append_branch(body, self._inputs, self._is_scalar_condition)


class Switch:
    """`with Switch() as switch:` holds `with switch.case(condition):` blocks, of which the first that holds runs."""

    def __init__(self, name: str | None = None) -> None:
        self._is_open = False
        self._none_so_far: Variable | None = None

    def __enter__(self) -> "Switch":
        self._is_open, self._none_so_far = True, None
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_open = False

    def case(self, condition: Variable) -> AbstractContextManager[None]:
        """A block that runs if `condition` holds and no earlier one did."""
        self._check_open()
        earlier, fails = self._none_so_far, logical_not(check_condition(condition, "condition"))
        self._none_so_far = fails if earlier is None else logical_and(earlier, fails)
        return ConditionalBlock([condition if earlier is None else logical_and(earlier, condition)], True).block()

    def default(self) -> AbstractContextManager[None]:
        """A block that runs if no case did."""
        self._check_open()
        if self._none_so_far is None:
            raise PreconditionError("a Switch needs a case before its default")
        return ConditionalBlock([self._none_so_far], True).block()

    def _check_open(self) -> None:
        if not self._is_open:
            raise PreconditionError("cases belong inside `with Switch() as switch:`")


def Print(input: Variable, first_n: int = -1, message: str | None = None, summarize: int = 20, **_: object) -> Variable:
    """`input` again. Each run prints `message` and up to `summarize` of its elements; other switches do nothing."""
    return apply("print", {"In": input}, {"message": message or "", "summarize": summarize})


def Assert(
    cond: Variable, data: Sequence[Variable] | None = None, summarize: int = 20, name: str | None = None
) -> None:
    """Make a run fail unless `cond` holds. The error shows up to `summarize` elements of each of `data`."""
    append("assert", {"Cond": check_condition(cond, "cond"), "Data": data}, {}, {"summarize": summarize}, name)
