"""Records small programs that Paddle 2.6.2 built and differentiated, with its results.

Run it with a Python that has Paddle 2.6.2: python tests/training/record.py
"""

import zlib  # noqa: F401  (Paddle 2.6.2 aborts on compressed files unless this comes first)

# isort: split
import base64
import gzip
import hashlib
import json
from pathlib import Path

import numpy as np
import paddle
from paddle import static
from paddle.static.nn import cond, while_loop
from paddle.tensor import array_read, array_write
from paddle.tensor.manipulation import tensor_array_to_tensor

FEED = {"x": np.array([[0.5, -0.3], [0.8, 1.1]]), "w": np.array([[0.9, 0.4], [-0.7, 1.2]])}


def integer(value):
    return paddle.full([1], value, "int64")


def zeros(stop_gradient=False):
    result = paddle.zeros([2, 2], "float64")
    result.stop_gradient = stop_gradient
    return result


def loop(steps, body, *state):
    """`body(i, *state)` gives a tuple. Paddle overwrites the variables in `state`."""
    end = integer(steps)
    return while_loop(lambda i, *_: i < end, lambda i, *values: [i + 1, *body(i, *values)], [integer(0), *state])[1:]


def simple(body, start, steps=3):
    return loop(steps, lambda i, h: (body(h),), start)[0]


def power(x, w, steps=3):
    return simple(lambda h: h * w, paddle.assign(x), steps)


def branching(x, w, prepare):
    def body(i, h):
        t = prepare(h)
        return (cond(i < 1, lambda: t * w, lambda: paddle.sin(t) + w),)

    return loop(3, body, paddle.assign(x))[0]


def state_in_an_array(x, w, result):
    states = array_write(x, integer(0))

    def body(i, states):
        return (array_write(paddle.tanh(array_read(states, i) * w), i + 1, states),)

    return result(loop(3, body, states)[0])


def counter_in_place(x, w):
    i, end = integer(0), integer(3)
    states = array_write(x, i)

    def body(i, states):
        h = paddle.tanh(array_read(states, i) * w)
        return [paddle.increment(i), array_write(h, i, states)]

    i, states = while_loop(lambda i, _: i < end, body, [i, states])
    return array_read(states, i)


def overwritten_slot(x, w):
    array = array_write(x * x, integer(0))
    first = array_read(array, integer(0))
    return first + array_read(array_write(w, integer(0), array), integer(0)) * 3


def overwritten_variable(x, w):
    h = x * w
    paddle.assign(h * h + 1, h)
    return h * h


def read_before_the_loop(x, w):
    h = paddle.assign(x)
    y = h * h
    return simple(lambda h: h * w, h) + y


def sum_of_new_states(i, h, s, w):
    h = h * w
    return h, s + h


def swap(x, w):
    a, b = loop(3, lambda i, a, b: (b, a), paddle.assign(x), paddle.assign(w))
    return 2 * a + b


def nested(x, w):
    return simple(lambda g: simple(lambda h: paddle.tanh(h * w), paddle.assign(g), 2), paddle.assign(x), 2)


LOOPS = {
    "product": power,
    "recurrent": lambda x, w: simple(lambda h: paddle.tanh(h @ w + x), paddle.assign(x)),
    "state read twice": lambda x, w: simple(lambda h: h * h * w, paddle.assign(x)),
    "weight read twice": lambda x, w: simple(lambda h: h * w + w, paddle.assign(x)),
    "two in a row": lambda x, w: power(power(x, w), w, 2),
    "weight also outside": lambda x, w: power(x * w, w) * w,
    "state in an array": lambda x, w: state_in_an_array(x, w, lambda states: array_read(states, integer(3))),
    "stacked array": lambda x, w: state_in_an_array(x, w, lambda states: tensor_array_to_tensor(states, 0, True)[0]),
    "counter in place": counter_in_place,
    "overwritten slot": overwritten_slot,
    "overwritten variable": overwritten_variable,
    "nested": nested,
    "in a branch": lambda x, w: cond(paddle.sum(x) > 0, lambda: power(x, w), lambda: x + w),
    "in a branch not taken": lambda x, w: cond(paddle.sum(x) < 0, lambda: power(x, w), lambda: x * x + w),
    "zero steps": lambda x, w: power(x, w, 0),
    "zero steps, weight also outside": lambda x, w: power(x, w, 0) * w,
    "branch in the body": lambda x, w: branching(x, w, lambda h: h),
    "branch on a temporary": lambda x, w: branching(x, w, lambda h: h * 1.0),
    "old state unused": lambda x, w: simple(lambda h: w * w, paddle.assign(x)),
    "sum of new states": lambda x, w: loop(3, lambda *v: sum_of_new_states(*v, w), paddle.assign(x), zeros())[1],
    "computed initial value": lambda x, w: simple(lambda h: h * w, paddle.tanh(x)),
    "input as the state": lambda x, w: simple(lambda h: paddle.sin(h) * w, x),
    "read before the loop": read_before_the_loop,
    "from zeros": lambda x, w: simple(lambda h: paddle.tanh(h @ w + x), zeros(True)) + x * w,
    "from zeros, with copied flags": lambda x, w: simple(lambda h: paddle.cos(h * 2) * w + x, zeros(True)),
    "swap": swap,
    "sum of old states": lambda x, w: loop(3, lambda i, h, s: (h * w, s + h), paddle.assign(x), zeros())[1],
}


def serialized(program):
    for block in program.blocks:
        for op in block.ops:
            op.desc.remove_attr("op_callstack")  # it names files of the machine that recorded it
    return base64.b64encode(program.desc.serialize_to_string()).decode()


def record_loop(function):
    program = static.Program()
    with static.program_guard(program, static.Program()), paddle.utils.unique_name.guard():
        inputs = [static.data(name, [2, 2], "float64") for name in FEED]
        for each in inputs:
            each.stop_gradient = False
        loss = paddle.sum(function(*inputs))
        record = {"forward": serialized(program), "loss": loss.name}
        record["value"] = float(static.Executor().run(program, FEED, [loss], scope=static.Scope())[0])
        try:
            names = [gradient.name for gradient in static.gradients(loss, inputs)]
            results = static.Executor().run(program, FEED, names, scope=static.Scope())
            record |= {"program": serialized(program), "names": names, "gradients": [each.tolist() for each in results]}
        except (AttributeError, RuntimeError, ValueError) as error:
            print(f"  Paddle gives no gradients: {type(error).__name__}")
    return record


def classifier(words, label):
    """Embedding, a recurrent loop, layer norm and a dense layer."""
    vectors = static.nn.embedding(words, [7, 4], is_sparse=True)
    weight = static.create_parameter([4, 4], "float32")
    start = paddle.tanh(vectors[:, 0])

    def step(i, h):
        return (paddle.tanh(h @ weight + paddle.index_select(vectors, i + 1, 1).squeeze(1)),)

    (h,) = loop(2, step, start * 1.0)
    logits = static.nn.fc(static.nn.layer_norm(paddle.concat([h, start], 1)), 3)
    return paddle.nn.functional.cross_entropy(logits, label)


def record_training(optimizer):
    feed = {"words": np.array([[1, 4, 1], [0, 6, 4]]), "label": np.array([[2], [0]])}
    program, startup, scope = static.Program(), static.Program(), static.Scope()
    paddle.seed(1)
    with static.program_guard(program, startup), paddle.utils.unique_name.guard():
        loss = classifier(*(static.data(name, [-1, value.shape[1]], "int64") for name, value in feed.items()))
        forward = serialized(program)
        optimizer.minimize(loss)

    def weights():
        return {
            each.name: np.array(scope.find_var(each.name).get_tensor()).tolist() for each in program.all_parameters()
        }

    static.Executor().run(startup, scope=scope)
    record = {"forward": forward, "program": serialized(program), "startup": serialized(startup), "before": weights()}
    losses = [float(static.Executor().run(program, feed, [loss], scope=scope)[0]) for _ in range(3)]
    feed = {name: value.tolist() for name, value in feed.items()}
    return record | {"feed": feed, "loss": loss.name, "losses": losses, "after": weights()}


def main():
    paddle.enable_static()
    digest = hashlib.sha256(Path(__file__).read_text("utf-8").encode()).hexdigest()
    records = {"paddle": paddle.__version__, "recorder": digest, "loops": {}, "training": {}}
    for name, function in LOOPS.items():
        print(name)
        records["loops"][name] = record_loop(function)
    for name, arguments in {"SGD": [0.125], "Momentum": [0.125, 0.5]}.items():
        records["training"][name] = record_training(getattr(paddle.optimizer, name)(*arguments))
    Path(__file__).with_name("recorded.json.gz").write_bytes(gzip.compress(json.dumps(records).encode(), mtime=0))


if __name__ == "__main__":
    main()
