"""Paddle's wrapper for a program that is to be optimised. Here every program is."""

from typing import Any

from paddle_core.core.errors import WrongTypeError
from paddle_core.framework.program import Program

__all__ = ["BuildStrategy", "CompiledProgram"]


class BuildStrategy:
    """Takes any of Paddle's switches, such as `fuse_bn_act_ops`. None has an effect: the planner picks the fusions."""


class CompiledProgram:
    """Stands for its program wherever one is run or saved. Later edits to the program show."""

    def __init__(self, program_or_graph: Program, build_strategy: Any = None) -> None:
        if not isinstance(program_or_graph, Program):
            raise WrongTypeError(f"a CompiledProgram wraps a Program, not {type(program_or_graph).__name__}")
        self._program = program_or_graph

    def __repr__(self) -> str:
        return f"CompiledProgram({self._program!r})"
