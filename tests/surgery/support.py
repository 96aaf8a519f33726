"""Small models for surgery, and random cuts of real ones."""

import numpy as np

import paddle_core as pc
from paddle_core import framework
from paddle_core.surgery.parts import set_interface


def build(make, **inputs):
    """A Model of `make`, which takes a variable for each input's shape and gives the outputs. Weights are random."""
    program, scope, rng = framework.Program(), pc.Scope(), np.random.default_rng(0)
    with framework.program_guard(program, framework.Program()), framework.unique_name.guard():
        outputs = make(*(framework.data(name, shape) for name, shape in inputs.items()))
    set_interface(program, list(inputs), [output.name for output in outputs])
    for weight in program.all_parameters():
        scope.var(weight.name).get_tensor().set(rng.uniform(0.5, 1.5, weight.shape).astype("float32"))
    return pc.Model(program, scope)


def weight(name, *shape):
    block = framework.default_main_program().global_block()
    return block.create_parameter(name=name, shape=shape, dtype="float32")


def op(op_type, result, attrs=None, slot="Out", **inputs):
    """One op, whose result has a chosen name."""
    block = framework.default_main_program().current_block()
    out = block.create_var(name=result)
    block.append_op(op_type, inputs, {slot: out}, attrs)
    return out


def random(*shape):
    return np.random.default_rng(1).standard_normal(shape).astype("float32")


def op_types(model):
    return [op.type for op in model.program.global_block().ops if op.type not in ("feed", "fetch")]


def output_shapes(model):
    return [list(model.program.global_block().var(name).shape) for name in model.fetch_names]


def random_cut(model, rng):
    """The tensors that depend on an input, are complete at a random op, and are needed after it."""
    ops = [op for op in model.program.global_block().ops if op.type not in ("feed", "fetch")]
    while True:
        position = rng.randrange(1, len(ops))
        varying = set(model.feed_names)
        for before in ops[:position]:
            if varying.intersection(before.input_arg_names):
                varying.update(before.output_arg_names)
        read = {name for after in ops[position:] for name in after.desc.input_arg_names(True)} | {*model.fetch_names}
        written = {name for after in ops[position:] for name in after.output_arg_names}
        if varying & read and not varying & read & written:
            return sorted(varying & read)
