"""Which ops of a block depend on which, for `ProgramDesc.get_op_deps`."""

from collections.abc import Iterable
from enum import IntEnum

from paddle_core.core.registry import EMPTY_NAME


class Dep(IntEnum):
    Same = 0
    Before = 1
    After = 2
    NoDep = 3


def dependencies(ops: Iterable[tuple[list[str], list[str]]]) -> list[list[Dep]]:
    """Given each op's reads and writes: item [i][j] is `Before` if a value flows from op i to op j."""
    sources: list[int] = []  # for each op, a bit for itself and for every op that it depends on
    behind: dict[str, int] = {}  # the same for each name's last writer
    for reads, writes in ops:
        bits = 1 << len(sources)
        for name in reads:
            bits |= behind.get(name, 0)
        sources.append(bits)
        behind.update((name, bits) for name in writes if name != EMPTY_NAME)

    def relation(i: int, j: int) -> Dep:
        if i == j:
            return Dep.Same
        return Dep.Before if sources[j] >> i & 1 else Dep.After if sources[i] >> j & 1 else Dep.NoDep

    return [[relation(i, j) for j in range(len(sources))] for i in range(len(sources))]
