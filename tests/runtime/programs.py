"""Writes programs op by op, so that these tests depend on no builder and no shape inference."""

import numpy as np

from paddle_core import Executor
from paddle_core.core import ProgramDesc, Scope, VarDesc
from paddle_core.core.vartype import element_type

VarType = VarDesc.VarType


class Writer:
    def __init__(self, program=None, block=None):
        self.program = program or ProgramDesc()
        self.block = block or self.program.block(0)

    def var(self, name, kind=VarType.DENSE_TENSOR, shape=None, dtype="float32", persistable=False, fed=False):
        desc = self.block.var(name)
        desc.set_type(kind)
        desc.set_persistable(persistable)
        desc.set_need_check_feed(fed)
        if shape is not None:
            desc.set_shape(list(shape))
            desc.set_dtype(element_type(dtype))
        return name

    def op(self, type, inputs, outputs, **attrs):
        """Names that no enclosing block declares are declared in this one."""
        op = self.block.append_op()
        op.set_type(type)
        for slots, setter in ((inputs, op.set_input), (outputs, op.set_output)):
            for slot, names in slots.items():
                setter(slot, names.split())
                for name in names.split():
                    if name != "@EMPTY@" and not self.block.has_var_recursive(name):
                        self.var(name)
        for name, value in attrs.items():
            if isinstance(value, Writer):
                op.set_block_attr(name, value.block)
            else:
                op._set_attr(name, value)
        return op

    def unary(self, type, x, out, **attrs):
        return self.op(type, {"X": x}, {"Out": out}, **attrs)

    def binary(self, type, x, y, out, **attrs):
        return self.op(type, {"X": x, "Y": y}, {"Out": out}, **attrs)

    def constant(self, out, value, dtype="float32", shape=(1,)):
        self.op(
            "fill_constant", {}, {"Out": out}, shape=list(shape), value=float(value), dtype=int(element_type(dtype))
        )

    def sub_block(self, forward=None):
        inner = Writer(self.program, self.program.append_block(self.block))
        if forward is not None:
            inner.block._set_forward_block_idx(forward.block.id)
        return inner

    def counted_loop(self, count, fill_body, x, out, tag=""):
        """`while i < count`, where `count` is a variable. Returns the body."""
        i, condition, steps = f"i{tag}", f"c{tag}", self.var(f"steps{tag}", VarType.STEP_SCOPES)
        self.constant(i, 0, "int64")
        self.binary("less_than", i, count, condition)
        body = self.sub_block()
        fill_body(body)
        body.unary("increment", i, i, step=1.0)
        body.binary("less_than", i, count, condition)
        self.op("while", {"X": x, "Condition": condition}, {"Out": out, "StepScopes": steps}, sub_block=body)
        return body

    def run(self, feed=None, fetch="", scope=None, executor=None, **options):
        scope = Scope() if scope is None else scope
        return (executor or Executor()).run(self.program, feed, fetch.split(), scope=scope, **options)


def dense_layer():
    """y = relu(x @ w + 2 * b), whose weights are packed and whose 2 * b is folded."""
    main = Writer()
    main.var("x", shape=[-1, 2], fed=True)
    main.var("w", shape=[2, 2], persistable=True)
    main.var("b", shape=[2], persistable=True)
    main.binary("matmul_v2", "x", "w", "product")
    main.unary("scale", "b", "doubled", scale=2.0)
    main.binary("elementwise_add", "product", "doubled", "sum")
    main.unary("relu", "sum", "y")
    return main, scope_with(w=np.eye(2, dtype=np.float32), b=np.ones(2, np.float32))


def tanh_loop(with_gradient):
    """h = tanh(h * w), n times from x, with the gradient of sum(h) as Paddle would write it."""
    main = Writer()
    main.var("w")
    main.unary("assign", "x", "h")

    def fill_body(body):
        body.binary("elementwise_mul", "h", "w", "product")
        body.unary("tanh", "product", "next")
        body.unary("assign", "next", "h")

    body = main.counted_loop("n", fill_body, x="h w", out="h")
    if with_gradient:
        main.unary("fill_any_like", "h", "h@GRAD", value=1.0)
        back = main.sub_block(forward=body)
        back.unary("assign", "h@GRAD", "next@GRAD")
        back.op("tanh_grad", {"Out": "next", "Out@GRAD": "next@GRAD"}, {"X@GRAD": "product@GRAD"})
        back.op(
            "elementwise_mul_grad",
            {"X": "h", "Y": "w", "Out@GRAD": "product@GRAD"},
            {"X@GRAD": "h@GRAD", "Y@GRAD": "w@GRAD"},
        )
        main.op(
            "while_grad",
            {"X": "h w", "Out": "h", "Out@GRAD": "h@GRAD", "StepScopes": "steps"},
            {"X@GRAD": "h@GRAD w@GRAD"},
            sub_block=back,
            original_output_grad=["h@GRAD"],
        )
    return main


def loop_feed(steps, size=4):
    x, w = np.linspace(-1, 1, size), np.linspace(0.5, 1.5, size)
    return {"x": x, "w": w, "n": np.array([steps])}


def scope_with(**arrays):
    scope = Scope()
    for name, array in arrays.items():
        scope.var(name).get_tensor().set(array)
    return scope
