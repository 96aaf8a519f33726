"""What a fused convolution or matrix product does to its sums, and the form in which its op is told."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from paddle_core.graph.nodes import Node
from paddle_core.ops.linear.stages import Activation, StageKind

_MOST_OPERANDS = 14  # so that two epilogues and their filters can key one cached packing


class Stage(NamedTuple):
    """ops/linear/stages.pxd has these fields in this order, and says what they mean for each kind."""

    kind: StageKind
    activation: Activation = Activation.NONE
    axis: int = 0
    alpha: float = 0
    beta: float = 0


class Link(NamedTuple):
    """Nodes that amount to some stages, and the variable that they end in."""

    nodes: Sequence[Node]
    result: int
    stages: Sequence[Stage]
    operands: Sequence[int] = ()
    addend: int | None = None


class Epilogue(NamedTuple):
    """A chain of links from the variable `source`. It may have none."""

    source: int
    links: tuple[Link, ...] = ()

    @property
    def result(self) -> int:
        return self.links[-1].result if self.links else self.source

    @property
    def nodes(self) -> list[Node]:
        return [node for link in self.links for node in link.nodes]

    @property
    def stages(self) -> list[Stage]:
        return [stage for link in self.links for stage in link.stages]

    @property
    def operands(self) -> list[int]:
        return [operand for link in self.links for operand in link.operands]

    @property
    def addend(self) -> int | None:
        return next((link.addend for link in self.links if link.addend is not None), None)

    @property
    def activation(self) -> Activation:
        return next((stage.activation for stage in self.stages if stage.kind == StageKind.ACTIVATION), Activation.NONE)

    @property
    def is_affine(self) -> bool:
        """Whether it only scales and shifts each channel."""
        return self.addend is None and self.activation == Activation.NONE

    def then(self, link: Link) -> "Epilogue | None":
        """This followed by `link`, unless that is more than a kernel can do."""
        longer = Epilogue(self.source, (*self.links, link))
        kinds = [stage.kind for stage in longer.stages]
        activations, addends = kinds.count(StageKind.ACTIVATION), kinds.count(StageKind.ADDEND)
        if activations > 1 or addends > 1 or len(longer.operands) > _MOST_OPERANDS:
            return None
        if activations and addends:
            places = (kinds.index(StageKind.ACTIVATION) - 1, len(kinds) - 1)
            return longer if kinds.index(StageKind.ADDEND) in places else None
        return longer

    def prefixes(self) -> Iterator["Epilogue"]:
        """Itself, and then ever shorter ones down to one link, to try where the whole cannot be fused."""
        return (Epilogue(self.source, self.links[:count]) for count in range(len(self.links), 0, -1))

    def encode(self) -> list[float]:
        """The value of a fused op's attribute."""
        return [float(number) for stage in self.stages for number in stage]


def slots_of(*epilogues: Epilogue) -> dict[str, list[int]]:
    """The inputs that a fused op needs for these."""
    return {
        "Operands": [operand for epilogue in epilogues for operand in epilogue.operands],
        "Addend": [epilogue.addend for epilogue in epilogues if epilogue.addend is not None],
    }
