"""Programs made straight from descs, for tests that need a graph's structure and never run it."""

from paddle_core.framework import Program


def add_op(block, op_type, reads="", writes="", **attrs):
    """Names are separated by spaces. One that the block cannot see is declared in it."""
    for name in (reads + " " + writes).split():
        if not block.desc.has_var_recursive(name):
            block.create_var(name=name, shape=[2], dtype="float32")
    op = block.desc.append_op()
    op.set_type(op_type)
    op.set_input("X", reads.split())
    op.set_output("Out", writes.split())
    for name, value in attrs.items():
        block.ops[-1]._set_attr(name, value)
    return block.ops[-1]


def add_owner(block, op_type, reads, writes, **attrs):
    """An op with an empty sub-block, which is returned."""
    body = block.program._create_block(block.idx)
    block.program.current_block_idx = 0
    add_op(block, op_type, reads, writes, sub_block=body, **attrs)
    return body


def types(block):
    return [op.type for op in block.ops]


def decorated_program():
    """A loop, with a value other than the default in everything that exists only in Python."""
    program = Program()
    root = program.global_block()
    program.random_seed = 7
    x = root.create_var(name="x", shape=[-1, 2], is_data=True, stop_gradient=True, need_check_feed=True)
    x.error_clip, x.belong_to_optimizer, x.notes = "clip", True, ["mine"]
    root.create_parameter(
        name="w",
        shape=[2],
        dtype="float32",
        stop_gradient=True,
        optimize_attr={"learning_rate": 0.5},
        regularizer="l2",
        do_model_average=True,
        need_clip=False,
        is_distributed=True,
    )
    root.create_parameter(name="frozen", shape=[2], dtype="float32", trainable=False)
    body = add_owner(root, "while", "x w frozen", "y", is_test=False)
    add_op(body, "step", "x w frozen", "t")
    add_op(body, "assign", "t", "y")
    body.var("t").error_clip = "inner clip"
    return program


def python_side(program):
    flags = ("stop_gradient", "persistable", "need_check_feed")
    return program.random_seed, {
        (var.block.idx, var.name): (type(var), dict(vars(var)), [getattr(var, flag) for flag in flags])
        for var in program.list_vars()
    }
