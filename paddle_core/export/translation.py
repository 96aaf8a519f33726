"""Walks a program's graph, and writes each op that its outputs need."""

from collections.abc import Sequence

from onnx import ModelProto

from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import PaddleCoreError, UnsupportedError
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import spec_dtype
from paddle_core.export.assembly import assemble
from paddle_core.export.builder import Builder
from paddle_core.export.calls import write_op
from paddle_core.export.schemas import DEFAULT_OPSET
from paddle_core.export.tensors import Tensor
from paddle_core.graph.binding import declared_spec
from paddle_core.graph.expansion import expand_composites
from paddle_core.graph.half_precision import widen_half_precision
from paddle_core.graph.lowering import lower
from paddle_core.planner.pruning import prune


def to_onnx(
    program: ProgramDesc, scope: Scope, feeds: Sequence[str], fetches: Sequence[str], opset: int = DEFAULT_OPSET
) -> ModelProto:
    graph = lower(program, feeds, fetches)
    expand_composites(graph)
    widen_half_precision(graph)
    prune(graph, fetches_only=True)
    b, tensors = Builder(opset), {}
    for var in graph.feeds.values():
        spec = declared_spec(graph.descs[var])
        assert spec is not None
        tensors[var] = Tensor(b, spec.dtype, spec.shape)
        b.graph.inputs.append(tensors[var])

    def read(var: int) -> Tensor:
        if var not in tensors:
            held = scope[graph.names[var]].get_tensor()
            tensors[var] = b.constant(held.numpy().view(spec_dtype(held.dtype())))
        return tensors[var]

    wanted = {*graph.fetches, *(var for node in graph.body.walk() for var in node.own_reads())}
    for node in graph.body.nodes:
        try:
            tensors.update(write_op(b, node, read, wanted))
        except PaddleCoreError as error:
            raise UnsupportedError(f"op {node.type!r}: {error}") from None
    b.graph.outputs = [read(var) for var in graph.fetches]
    return assemble(b.graph, feeds, fetches, opset)
