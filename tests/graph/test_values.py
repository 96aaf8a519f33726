"""What the graph says of a program."""

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.graph.history import ENTRY, History
from paddle_core.graph.lowering import graph_of, outer_names
from paddle_core.graph.values import Values
from tests.framework.sketches import add_op, add_owner


def loop():
    """h = x; while i < 2: h = h * w. Gives the program, its graph, and the nodes of the loop and the product."""
    program = pc.Program()
    with F.program_guard(program, pc.Program()):
        x, w = F.data("x", [1]), F.data("w", [1])
        F.while_loop(lambda i, h: i < 2, lambda i, h: (i + 1, h * w), [0, x])
    graph = graph_of(program.desc)
    (node,) = [node for node in graph.body.nodes if node.control]
    (product,) = [inner for inner in node.control.body.nodes if inner.type == "elementwise_mul"]
    return program, graph, node, product


def test_a_loop_captures_what_it_reads_and_carries_what_it_writes():
    program, graph, node, product = loop()
    body, h, w = node.control.body, product.input("X"), product.input("Y")
    assert {h, w} <= body.captured and h in body.carried and w not in body.carried
    assert outer_names(program.desc, 1) == (graph.names_of(body.captured), graph.names_of(body.carried))


def test_an_iteration_reads_the_first_value_or_the_last_iterations():
    _, graph, node, product = loop()
    state, weight = Values(graph).read[product]
    assert state.writer is node and weight.writer is None
    writers = sorted((origin.writer.type, origin.writer.block) for origin in state.origins())
    assert writers == [("assign", 0), ("assign", 1)]


def test_each_write_of_a_weight_or_an_array_is_a_value():
    root = pc.Program().global_block()
    root.create_var("w", [2], "float32", persistable=True)
    add_op(root, "relu", "w", "w"), add_op(root, "tanh", "w", "w")
    with F.program_guard(root.program):
        F.create_array("float32", [root.var("w"), root.var("w")])
    graph = graph_of(root.program.desc)
    values, (relu, tanh, *_) = Values(graph), graph.body.nodes
    assert values.read[tanh] == values.written[relu] != values.written[tanh]
    first, second = [node for node in graph.body.nodes if node.type == "write_to_array"]
    assert values.written[first][0] in values.read[second]


def test_an_unknown_op_uses_its_attributes_variables_and_those_of_its_blocks():
    root = pc.Program().global_block()
    add_op(root, "relu", "x", "axis"), add_op(root, "relu", "x", "state")
    add_op(add_owner(root, "mystery", "", "", axis=root.var("axis")), "relu", "x", "state")
    graph = graph_of(root.program.desc)
    mystery = graph.body.nodes[-1]
    assert (graph.names_of(mystery.reads()), graph.names_of(mystery.writes())) == ({"axis", "x"}, {"state"})


def test_a_loop_does_not_write_what_it_assigns_to_itself():
    root = pc.Program().global_block()
    add_op(root, "relu", "x", "h")
    add_op(add_owner(root, "while", "h", "h"), "assign", "h", "h")
    graph = graph_of(root.program.desc)
    history = History(graph, graph.body)
    assert (history.last_write("h"), history.last_write("x")) == (0, ENTRY)
