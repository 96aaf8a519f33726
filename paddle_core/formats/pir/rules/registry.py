"""The rules by the name of their PIR op, without its dialect or a trailing underscore."""

from collections.abc import Callable, Sequence

from paddle_core.formats.pir.builder import Builder, Value, Variable
from paddle_core.formats.pir.signature import Call

Results = Variable | Sequence[Value]
Rule = Callable[[Builder, Call], Results]

RULES: dict[str, Rule] = {}


def rule(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register
