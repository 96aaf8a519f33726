"""The bookkeeping attributes, above all the one that says which pass an op belongs to."""

from enum import IntFlag

from paddle_core.core.desc import OpDesc

OP_ROLE = "op_role"
OP_ROLE_VAR = "op_role_var"
DEBUG_ATTRS = ("op_callstack", "op_namescope")
BOOKKEEPING_ATTRS = frozenset([OP_ROLE, OP_ROLE_VAR, *DEBUG_ATTRS, "op_device", "with_quant_attr"])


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
