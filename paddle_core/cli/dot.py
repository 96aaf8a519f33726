"""Writes a diagram in Graphviz's DOT language."""

from collections.abc import Iterator

from paddle_core.cli.diagram import Box, Diagram, Group
from paddle_core.core.text import plain

_LONGEST_LINE = 80
_STYLES = {
    "input": 'fillcolor="#c7e9c0"',
    "output": 'fillcolor="#fdd0a2"',
    "control": 'shape=hexagon, style=filled, fillcolor="#fff3b0"',
}
_HEAVY_OPS = ("conv", "matmul", "rnn", "lstm", "gru")
_GROUP_FILLS = ("#fffbe6", "#f3effa")


def to_dot(diagram: Diagram) -> str:
    ids: dict[Box, str] = {}
    lines = [
        "digraph program {",
        '  graph [fontname="Helvetica", fontsize=16, labeljust=l, nodesep=0.25, ranksep=0.25, newrank=true];',
        '  node [shape=box, style="rounded,filled", color="#666666", fontname="Helvetica", fontsize=11, height=0.3];',
        '  edge [color="#777777", fontcolor="#555555", fontname="Helvetica", fontsize=9, arrowsize=0.6];',
        *_group(diagram.root, ids, 0),
    ]
    labelled: set[Box] = set()
    for (writer, reader), shape in diagram.arrows.items():
        label = "" if writer in labelled or writer.kind == "input" else f' [label=" {_escaped(shape)}"]'
        labelled.add(writer)  # one label says it for all of a box's arrows
        lines.append(f"  {ids[writer]} -> {ids[reader]}{label};")
    for writer, reader in diagram.back_arrows:
        lines.append(f'  {ids[writer]} -> {ids[reader]} [style=dashed, color="#c0392b", constraint=false];')
    return "\n".join([*lines, "}"])


def _group(group: Group, ids: dict[Box, str], depth: int) -> Iterator[str]:
    indent = "  " * (depth + 1)
    for box in group.boxes:
        ids[box] = f"n{len(ids)}"
        heavy = any(word in op_type for op_type in box.op_types for word in _HEAVY_OPS)
        style = _STYLES.get(box.kind, 'fillcolor="#c6dbef"' if heavy else 'fillcolor="#f2f2f2"')
        label = "".join(_escaped(line) + ("\\l" if box.kind == "ops" else "\\n") for line in box.lines)
        tooltip = f', tooltip="{_escaped(box.result)}"' if box.result else ""
        yield f'{indent}{ids[box]} [label="{label}", {style}{tooltip}];'
    for inner in group.groups:
        yield f"{indent}subgraph cluster_{len(ids)} {{"
        fill = _GROUP_FILLS[depth % 2]
        yield f'{indent}  label="{_escaped(inner.title)}"; style="rounded,filled"; fillcolor="{fill}";'
        yield from _group(inner, ids, depth + 1)
        for box in inner.boxes[1:]:  # keeps the op that owns the block just above the block's ops
            yield f"{indent}  {ids[inner.boxes[0]]} -> {ids[box]} [style=invis];"
        yield f"{indent}}}"


def _escaped(text: str) -> str:
    """Within quotes, Graphviz would still act on backslashes and on HTML entities."""
    text = plain(text if len(text) <= _LONGEST_LINE else text[: _LONGEST_LINE - 3] + "...")
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
