"""Checks that a program's blocks nest properly, so that code which walks them always ends."""

from collections.abc import Sequence

from paddle_core.core.errors import FormatError, LimitError
from paddle_core.core.limits import limits


def check_blocks(parents: Sequence[int], sub_blocks: Sequence[Sequence[int]]) -> None:
    """`sub_blocks[i]` lists the blocks that the ops of block i name. The root's parent is ignored."""
    if not parents:
        raise FormatError("the program has no blocks")
    enclosing = [[parent] if index and parent != -1 else [] for index, parent in enumerate(parents)]
    _check_links(enclosing, "parent")
    _check_links(sub_blocks, "sub-block")


def _check_links(links: Sequence[Sequence[int]], relation: str) -> None:
    heights: dict[int, int] = {}
    for block, targets in enumerate(links):
        if targets:
            _height([block], links, heights, relation)


def _height(path: list[int], links: Sequence[Sequence[int]], heights: dict[int, int], relation: str) -> int:
    """The longest chain of links from the last block of `path`."""
    block = path[-1]
    check_depth(len(path) - 1 + heights.get(block, 0))
    if block not in heights:
        height = 0
        for target in links[block]:
            if not 0 <= target < len(links):
                raise FormatError(f"block {block} has {relation} {target}, but there are {len(links)} blocks")
            if target in path:
                raise FormatError(f"block {target} is its own {relation}, directly or through others")
            height = max(height, 1 + _height([*path, target], links, heights, relation))
        heights[block] = height
    return heights[block]


def check_depth(depth: int) -> None:
    if depth > limits.block_depth:
        raise LimitError(f"blocks are nested more than {limits.block_depth} deep; see paddle_core.limits.block_depth")
