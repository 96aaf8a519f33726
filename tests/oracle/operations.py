"""Seeded operations that Paddle 2.6.2 and paddle_core should agree on, each giving a trace.

Run by Paddle's Python, this prints Paddle's traces as JSON. The operations steer clear of the
behaviour in docs/differences.md.
"""

import json
import random

SEEDS = range(30)
NAMES = [f"v{index}" for index in range(8)]


def outcome(function, *args, **kwargs):
    """The result, or the built-in class of the error."""
    try:
        return function(*args, **kwargs)
    except Exception as error:
        kinds = (KeyError, IndexError, ValueError, TypeError, RuntimeError, Exception)
        return next(kind.__name__ for kind in kinds if isinstance(error, kind))


def scopes(rng, core, framework):
    paths = {(): core.Scope()}
    trace = []
    for _ in range(200):
        path, name, action = rng.choice(sorted(paths)), rng.choice(NAMES), rng.randrange(12)
        scope = paths[path]
        if action < 2:
            paths[(*path, len(scope._kids()))] = scope.new_scope()
        elif action < 5:
            trace.append(outcome(scope.var(name).set_int, rng.randrange(100)))
        elif action == 5:
            trace.append(outcome(scope.var(name).set_float, 0.5))
        elif action == 6:
            scope.erase([name, "unknown"])
        elif action == 7 and path:
            paths = {other: kept for other, kept in paths.items() if other == path or other[: len(path)] != path}
            scope.drop_kids()
        elif action == 8:
            trace.append(outcome(scope.var(name).get_float))
        elif scope.find_var(name) is not None:
            trace.append([scope.find_var(name).is_int(), outcome(scope.find_var(name).get_int)])
        trace.append([scope.size(), len(scope._kids())])
    return trace


def var_descs(rng, core, framework):
    program = core.ProgramDesc()
    types = core.VarDesc.VarType
    trace = []
    for name in NAMES:
        var = program.block(0).var(name.encode())
        kinds = ["LOD_TENSOR", "LOD_TENSOR_ARRAY", "SELECTED_ROWS", "STEP_SCOPES", "RAW", "FETCH_LIST", "STRINGS"]
        var.set_type(getattr(types, rng.choice(kinds)))
        trace.append(outcome(var.set_dtype, getattr(types, rng.choice(["FP64", "INT32", "BOOL"]))))
        trace.append(outcome(var.set_shape, rng.choices([-1, 0, 3], k=rng.randrange(4))))
        trace.append(outcome(var.set_lod_level, rng.randrange(3)))
        getattr(var, "set_" + rng.choice(["persistable", "stop_gradient", "is_parameter", "need_check_feed"]))(True)
        trace += [outcome(var.shape), outcome(var.lod_level), var.serialize_to_string().hex()]
    return trace


def describe(program):
    return [
        {
            "vars": {
                var.name: [type(var).__name__, list(var.shape), int(var.dtype), var.persistable, var.stop_gradient]
                for var in block.vars.values()
            },
            "ops": [[op.type, op.input_arg_names, op.output_arg_names, op.attr("op_role")] for op in block.ops],
        }
        for block in program.blocks
    ]


def random_program(rng, framework):
    program = framework.Program()
    block = program.global_block()
    known = [
        block.create_var(name="x", shape=[-1, 3], dtype="float32", is_data=True),
        block.create_parameter(name="w", shape=[1, 3], dtype="float32"),
    ]
    for name in NAMES:
        op_type = rng.choice(["relu", "scale", "elementwise_add"])
        inputs = {slot: rng.choice(known) for slot in ("XY" if op_type == "elementwise_add" else "X")}
        known.append(block.create_var(name=name, dtype="float32"))
        block.append_op(type=op_type, inputs=inputs, outputs={"Out": known[-1]})
        if rng.random() < 0.3:
            block.append_op(type="tanh", inputs={"X": known[-1]}, outputs={"Out": known[-1]})
    known[-1].stop_gradient = True
    return program


def edits(rng, core, framework):
    program = random_program(rng, framework)
    block = program.global_block()
    slots = {"inputs": {"X": block.var("x")}, "outputs": {"Out": block.create_var(name="extra", dtype="float32")}}
    block._insert_op(rng.randrange(len(block.ops)), type="exp", **slots)
    block._prepend_op(type="sigmoid", **slots)
    block._remove_op(rng.randrange(len(block.ops)))
    block._rename_var(rng.choice(NAMES[:4]), "renamed")
    block._remove_var(rng.choice(NAMES[4:]))
    target = framework.Program()
    for name in ("extra", "w", "renamed"):
        target.global_block()._clone_variable(block.var(name), rng.random() < 0.5)
    errors = [
        outcome(block.var, "nothing"),
        outcome(block._remove_var, "nothing"),
        outcome(block._rename_var, "nothing", "other"),
        outcome(block.create_var, name="x", shape=[1, 3]),
        outcome(block._clone_variable, block.var("x")),
        outcome(block.ops[0].input, "nothing"),
        outcome(program._prune, 3),
    ]
    return [describe(program), describe(target), errors]


def copies(rng, core, framework):
    program = random_program(rng, framework)
    feed, *targets = sorted(rng.sample(NAMES, 3))
    trace = [describe(program.clone()), describe(program._prune(targets))]
    trace.append(describe(program._prune_with_input([feed], targets)))
    trace.append(describe(framework.Program.parse_from_string(program.desc.serialize_to_string())))
    for entry in program._find_var_class_kwargs(program.clone().desc)[0]:
        kwargs = {key: int(value) if key in ("type", "dtype") else value for key, value in entry["kwargs"].items()}
        trace.append([entry["class"].__name__, kwargs])
    program._rebuild_from_desc(core.ProgramDesc(program._prune(targets).desc))
    trace.append(describe(program))
    program = random_program(rng, framework)
    for op, role in zip(list(program.global_block().ops)[::-1], (257, 2), strict=False):
        op._set_attr("op_role", role)
    return [*trace, describe(program.clone(for_test=True))]


SUITES = {suite.__name__: suite for suite in (scopes, var_descs, edits, copies)}


def traces(name, core, framework):
    return json.loads(json.dumps([SUITES[name](random.Random(seed), core, framework) for seed in SEEDS]))


if __name__ == "__main__":
    import zlib  # noqa: F401, I001  (Paddle 2.6.2 brings a clashing copy)
    import paddle

    paddle.enable_static()
    print(json.dumps({name: traces(name, paddle.base.core, paddle.base.framework) for name in SUITES}))
