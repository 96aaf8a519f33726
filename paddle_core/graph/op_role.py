"""Which pass an op belongs to."""

from enum import IntFlag

from paddle_core.core.desc import OpDesc
from paddle_core.graph.attributes import OP_ROLE


class OpRole(IntFlag):
    Forward = 0
    Backward = 1
    Optimize = 2
    RPC = 4
    Dist = 8
    LRSched = 16
    Loss = 256
    NotSpecified = 4096


def has_role(op: OpDesc, roles: int) -> bool:
    role = op._attrs_in((OP_ROLE,)).get(OP_ROLE)
    return isinstance(role, int) and bool(role & int(roles))


def is_for_training(op: OpDesc) -> bool:
    return has_role(op, OpRole.Backward | OpRole.Optimize | OpRole.LRSched)
