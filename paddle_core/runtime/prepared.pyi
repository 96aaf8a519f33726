from typing import Any, final

from paddle_core.core.scope import Scope
from paddle_core.graph.nodes import Graph, Node

@final
class PreparedProgram:
    def __new__(
        cls, graph: Graph, read_first: set[int], poison: bool = False, bfloat16: bool = False
    ) -> PreparedProgram: ...
    @property
    def feed_names(self) -> tuple[str, ...]: ...
    @property
    def fetch_names(self) -> tuple[str, ...]: ...
    def release_memory(self) -> None: ...
    def run(
        self,
        scope: Scope,
        feeds: dict[str, Any],
        as_numpy: bool,
        timeout: float,
        trace: list[tuple[Node, int, int, int, int, bool]] | None,
    ) -> tuple[list[Any], int, int]: ...
