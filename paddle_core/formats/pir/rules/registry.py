"""The rules by the name of their PIR op, without its dialect or a trailing underscore."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from paddle_core.formats.pir.builder import Builder, Value, Variable
from paddle_core.formats.pir.signature import Call

Results = Variable | Sequence[Value]
Rule = Callable[[Builder, Call], Results]
_Rule = TypeVar("_Rule", bound=Rule)

RULES: dict[str, Rule] = {}


def rule(*names: str) -> Callable[[_Rule], _Rule]:
    def register(function: _Rule) -> _Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register
