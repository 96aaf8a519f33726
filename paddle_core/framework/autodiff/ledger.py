"""The gradients of one block's variables, as they stand at one point of the walk backwards."""

from collections.abc import Mapping, Set
from typing import Any

from paddle_core.core.registry import Arguments
from paddle_core.framework.autodiff.forward import ForwardBlock
from paddle_core.framework.autodiff.tape import GradientBlock, GradientOp, Tape


class Ledger:
    """Holds, for each variable's current value, the terms that add up to its gradient.

    A term is a variable that nothing else refers to, so its holder may change it in place.
    """

    def __init__(self, tape: Tape, forward: ForwardBlock) -> None:
        self.tape = tape
        self.forward = forward
        self.block = GradientBlock(forward)
        self.earliest: dict[str, str] = {}  # the gradient of each variable's earliest value so far
        self._terms: dict[str, list[str]] = {}

    def emit(self, type: str, inputs: Arguments, outputs: Arguments, attrs: Mapping[str, Any] | None = None) -> None:
        self.block.ops.append(GradientOp(type, inputs, outputs, attrs or {}))

    def new_gradient(self, name: str) -> str:
        return self.tape.new_gradient(self.block, name)

    def compute(self, name: str, type: str, inputs: Arguments, attrs: Mapping[str, Any] | None = None) -> str:
        """A new gradient of `name`, from an op with one output."""
        gradient = self.new_gradient(name)
        self.emit(type, inputs, {"Out": [gradient]}, attrs)
        return gradient

    def add(self, name: str, term: str) -> None:
        self._terms.setdefault(name, []).append(term)

    def having(self, names: Set[str]) -> set[str]:
        return {name for name in names if name in self._terms}

    def drop(self, names: Set[str]) -> None:
        for name in names:
            self._terms.pop(name, None)

    def take(self, name: str) -> str | None:
        """Add up a variable's terms and forget them."""
        terms = self._terms.pop(name, None)
        if terms is None:
            return None
        total = terms[0]
        if len(terms) > 1:
            total = self.compute(name, "sum", {"X": terms})
            if self.block.sparse.issuperset(terms):
                self.block.sparse.add(total)
        self.earliest[name] = total
        return total

    def take_dense(self, name: str, position: int) -> str:
        """As `take`, but never sparse, and zeros like the value before op `position` if there is no term."""
        total = self.take(name)
        if total is None:
            like = {} if self.forward.is_array(name) else {"X": [self.tape.value(self.forward, name, position)]}
            return self.compute(name, "zero_gradient", like)
        return self.compute(name, "selected_rows_to_dense", {"X": [total]}) if total in self.block.sparse else total
