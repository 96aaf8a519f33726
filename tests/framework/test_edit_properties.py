"""Seeded random edits, checked against a model made of dicts and lists."""

import copy
import pickle
import random

import pytest

from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.framework import Program
from tests.framework.sketches import add_op, add_owner

NAMES = [f"v{index}" for index in range(8)]


def snapshot(program):
    return [
        {
            "parent": block.parent_idx,
            "vars": {var.name: (list(var.shape), getattr(var, "tag", None)) for var in block.vars.values()},
            "ops": [(op.input("X"), op.attr("text")) for op in block.ops],
        }
        for block in program.blocks
    ]


def home(model, index, name):
    while index >= 0 and name not in model[index]["vars"]:
        index = model[index]["parent"]
    return index


def rename(block, model, old, new):
    users = [index for index in range(len(model)) if home(model, index, old) == block.idx]
    if not users or (old != new and any(home(model, index, new) >= 0 for index in users)):
        with pytest.raises(PaddleCoreError):
            block._rename_var(old, new)
        return
    block._rename_var(old, new)
    model[block.idx]["vars"][new] = model[block.idx]["vars"].pop(old)
    for index in users:
        for names, _ in model[index]["ops"]:
            names[:] = [new if name == old else name for name in names]


def edit(rng, program, model):
    block = rng.choice(program.blocks)
    variables, ops = model[block.idx]["vars"], model[block.idx]["ops"]
    name, action = rng.choice(NAMES), rng.randrange(9)
    if action < 2:
        variables[name] = ([rng.randrange(9) for _ in range(rng.randrange(4))], rng.random())
        block.create_var(name=name, tag=variables[name][1]).desc.set_shape(variables[name][0])
    elif action == 2 and name in variables:
        block._remove_var(name)
        del variables[name]
    elif action == 3:
        rename(block, model, name, rng.choice(NAMES))
    elif action < 6:
        position = rng.randint(0, len(ops))
        ops.insert(position, (rng.choices(NAMES, k=3), str(rng.random()) * 300))  # long, so that garbage is collected
        op = block.desc._insert_op(position)
        op.set_input("X", ops[position][0])
        op._set_attr("text", ops[position][1])
    elif action == 6 and ops:
        position = rng.randrange(len(ops))
        block._remove_op(position)
        del ops[position]
    elif action == 7 and len(model) < 5:
        program._create_block(block.idx)
        model.append({"parent": block.idx, "vars": {}, "ops": []})
    elif action == 8 and rng.random() < 0.2:
        program._rebuild_from_desc(ProgramDesc(program.serialize_to_string()))


@pytest.mark.parametrize("seed", range(10))
def test_edits_and_copies_agree_with_the_model(seed):
    rng = random.Random(seed)
    pairs = [(Program(), [{"parent": -1, "vars": {}, "ops": []}])]
    for step in range(1, 801):
        program, model = rng.choice(pairs)
        edit(rng, program, model)
        if step % 100 == 0:
            clone = rng.choice([Program.clone, copy.deepcopy, lambda p: pickle.loads(pickle.dumps(p))])(program)
            assert clone.serialize_to_string() == program.serialize_to_string()
            pairs = [*pairs[-2:], (clone, copy.deepcopy(model))]
            assert [snapshot(program) for program, _ in pairs] == [model for _, model in pairs]


def random_ops(rng, block, depth):
    for _ in range(rng.randint(2, 8)):
        reads, written = " ".join(rng.sample(NAMES, rng.randint(0, 2))), rng.choice(NAMES)
        if depth < 2 and rng.random() < 0.2:
            random_ops(rng, add_owner(block, rng.choice(["twice", "never"]), reads, ""), depth + 1)
        else:
            add_op(block, f"f{rng.randrange(1000)}", reads, written)


def interpret(block, values):
    """Each result is a hash of everything that went into it."""
    for op in block.ops:
        if op.has_attr("sub_block"):
            for _ in range(2 if op.type == "twice" else 0):
                interpret(op._block_attr("sub_block"), values)
        else:
            values[op.output("Out")[0]] = hash((op.type, *(values.get(name, name) for name in op.input("X"))))
    return values


@pytest.mark.parametrize("seed", range(100))
def test_a_pruned_program_computes_the_same_target(seed):
    rng = random.Random(seed)
    root = Program().global_block()
    for name in NAMES[:6]:
        add_op(root, "start", "", name)
    random_ops(rng, root, 0)
    target = rng.choice(NAMES[:6])
    program = root.program._prune(target)
    assert interpret(program.global_block(), {})[target] == interpret(root, {})[target]
    assert program._prune(target).serialize_to_string() == program.serialize_to_string()
    for block in program.blocks:
        names = [name for op in block.ops for name in op.input_arg_names + op.output_arg_names]
        assert all(map(block.desc.has_var_recursive, names))
