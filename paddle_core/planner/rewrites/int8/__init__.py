"""Runs a quantised model on integers, and keeps the weights of a weight-only one in their bytes.

These passes come before all other fusions, and change only the main block, whose weights the prologue has dequantised.
"""

from paddle_core.graph.nodes import Graph
from paddle_core.ops.quantization.int8 import integers_are_faster
from paddle_core.planner import folding
from paddle_core.planner.rewrites.int8 import activations, fusing, simplifying
from paddle_core.planner.rewrites.int8.editing import Editor
from paddle_core.planner.rewrites.int8.weights import Weights


def use_integers(graph: Graph) -> None:
    simplifying.drop_observers(graph)
    editor = Editor(graph)
    if simplifying.split_weight_round_trips(editor):
        folding.fold(graph)
    weights = Weights(editor)
    if not weights.are_quantized():
        return
    unbounded_grids: set[int] = set()
    if integers_are_faster():
        simplifying.split_activation_round_trips(editor)
        unbounded_grids = activations.hold_in_bytes(editor)
    fusing.fuse_levels(editor, weights, unbounded_grids)
    editor.drop_unread_constants()
