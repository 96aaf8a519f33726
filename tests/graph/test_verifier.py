"""The verifier finds each kind of fault, in a program and in what a pass made of it."""

from unittest import mock

import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.graph.lowering import graph_of
from paddle_core.graph.verifier import verify
from paddle_core.planner import folding
from tests.surgery.support import build


def looping():
    return build(lambda x: F.while_loop(lambda i, h: i < 2, lambda i, h: (i + 1, F.tanh(h) * 2), [0, x])[1:], x=[1])


def findings(model):
    return [finding.describe() for finding in verify(graph_of(model.program.desc))]


def remove_last(block, op_type):
    block.remove_op([op.idx for op in block.ops if op.type == op_type][-1])


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda program: remove_last(program.block(0), "assign"), "nothing computes the output"),
        (lambda program: remove_last(program.block(0), "less_than"), "(block 0, op 5): nothing computes its input"),
        (lambda program: remove_last(program.block(1), "tanh"), "op 'scale' (block 1, op 2): nothing computes"),
        (lambda program: remove_last(program.block(1), "assign"), "never changes its condition"),
        (lambda program: program.block(1).ops[2].desc.set_type("mystery"), "op 'mystery' is not supported"),
        (lambda program: program.block(1).ops[2].desc.set_input("X", []), "input 'X' is missing"),
        (lambda program: program.block(1).remove_var(program.block(1).ops[2].output("Out")[0]), "is not declared"),
    ],
)
def test_a_damaged_program(damage, complaint):
    model = looping()
    assert findings(model) == []
    damage(model.program)
    found = findings(model)
    assert found and all(complaint in each for each in found)


def test_what_only_a_branch_computes_is_no_fault():
    assert findings(build(lambda x: [F.cond(F.sum(x) > 0, lambda: x + 1, lambda: x - 1)], x=[1])) == []


def forget_a_capture(graph):
    graph.body.nodes[-2].control.body.captured.clear()


def drop_a_writer(graph):
    body = graph.body.nodes[-2].control.body
    body.nodes = [node for node in body.nodes if node.type != "tanh"]


@pytest.mark.parametrize("faulty_pass", [forget_a_capture, drop_a_writer])
def test_every_test_notices_a_faulty_pass(faulty_pass):
    with mock.patch.object(folding, "fold", faulty_pass), pytest.raises(AssertionError, match=faulty_pass.__name__):
        pc.Executor().run(looping().program, {"x": [1.0]})
