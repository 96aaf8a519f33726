"""The program that is saved for inference: one that neither trains nor drops out."""

from paddle_core.core.desc import OpDesc, ProgramDesc
from paddle_core.core.errors import PreconditionError
from paddle_core.formats.versions import ops_of
from paddle_core.framework.inference_mode import set_test_mode
from paddle_core.framework.program import Program
from paddle_core.graph.attributes import OP_ROLE
from paddle_core.graph.lowering import graph_of
from paddle_core.graph.op_role import OpRole, has_role, is_for_training
from paddle_core.graph.verifier import verify
from paddle_core.surgery.cutting import extract
from paddle_core.surgery.parts import Parts


def for_inference(parts: Parts) -> Program:
    """A copy without the optimiser, in test mode.

    A model whose outputs are gradients keeps the ops for them, and the modes in which they were derived.
    """
    program = parts.program.clone()
    if any(_is_update(op) or is_for_training(op) for op in ops_of(program.desc)):
        for block in program.blocks:
            for op in reversed([op for op in block.ops if _is_update(op.desc)]):
                if block.idx:
                    block.remove_op(op.idx)
                else:
                    op._set_attr(OP_ROLE, int(OpRole.Optimize))  # so that pruning passes over it
        program = extract(parts._replace(program=program)).program  # the loss goes too, and its labels with it
    for finding in verify(graph_of(program.desc)):
        if finding.node is None:
            raise PreconditionError(f"the model cannot be saved: {finding.text}")
    if not any(has_role(op, OpRole.Backward) for op in ops_of(program.desc)):
        set_test_mode(program.desc)
    return program


def has_optimizer(program: ProgramDesc) -> bool:
    return any(map(_is_update, ops_of(program)))


def _is_update(op: OpDesc) -> bool:
    """An optimiser op that was appended by hand has no role."""
    return has_role(op, OpRole.Optimize) or "ParamOut" in op.output_names()
