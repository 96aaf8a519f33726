"""Records seeded random nests of While loops over tensor arrays, as Paddle 2.6.2 builds and differentiates them.

Run it with a Python that has Paddle 2.6.2: python tests/training/record_nested_loops.py [COUNT [FILE]]
"""

import zlib  # noqa: F401  (Paddle 2.6.2 aborts on compressed files unless this comes first)

# isort: split
import json
import lzma
import random
import sys
from pathlib import Path

import paddle
from paddle import static
from paddle.static.nn.control_flow import While
from paddle.tensor import array_read, array_write
from record import FEED, integer, serialized

RECORDS = Path(__file__).with_name("nested_loops.json.xz")
FORMULAS = [lambda a, b: paddle.tanh(a * b), lambda a, b: paddle.sin(a) + b * 0.5, lambda a, b: a * 0.5 + b]


class Nest:
    """Each array is written up to its own counter, which all levels share and move on."""

    def __init__(self, seed, x, w):
        self.random = random.Random(seed)
        self.inputs = [x, w]
        self.counters = [integer(self.random.choice([0, 0, 2])) for _ in range(self.random.choice([1, 1, 2]))]
        self.starts = [paddle.assign(counter) for counter in self.counters]
        self.arrays = [array_write(self.formula(x, w), counter) for counter in self.counters]
        self.spare_counters = [integer(0) for _ in range(3)]  # for loops that reset one instead of making their own

    def formula(self, a, b):
        return self.random.choice(FORMULAS)(a, b)

    def read(self):
        which = self.random.randrange(len(self.arrays))
        slot = self.counters if self.random.random() < 0.8 else self.starts
        return array_read(self.arrays[which], slot[which])

    def push(self, values):
        which = self.random.randrange(len(self.arrays))
        other = self.read() if self.random.random() < 0.3 else self.random.choice(values)
        value = self.formula(array_read(self.arrays[which], self.counters[which]), other)
        if self.random.random() < 0.75:
            paddle.increment(self.counters[which])
        else:
            paddle.assign(self.counters[which] + 1, self.counters[which])
        array_write(value, self.counters[which], self.arrays[which])

    def loop(self, depth, outer, values):
        i = paddle.assign(integer(0), self.spare_counters[depth]) if self.random.random() < 0.4 else integer(0)
        end = integer(self.random.choice([1, 2, 2, 3]))
        if outer is not None and self.random.random() < 0.5:
            end = outer + self.random.choice([0, 1])
        running = paddle.less_than(i, end)
        with While(running).block():
            self.body(depth + 1, i, values)
            paddle.increment(i)
            paddle.assign(paddle.less_than(i, end), running)

    def body(self, depth, counter, values):
        kinds = ["loop"] * (depth < 3) * (2 if depth else 9) + ["push", "push", "value"]
        statements = [self.random.choice(kinds) for _ in range(self.random.randint(1, 3 if depth else 2))]
        for kind in statements if set(statements) != {"value"} else [*statements, "push"]:
            if kind == "loop":
                self.loop(depth, counter, values)
            elif kind == "push":
                self.push(values)
            else:
                values = [*values, self.formula(self.read(), self.random.choice(values))]

    def loss(self):
        self.body(0, None, self.inputs)
        return paddle.sum(paddle.add_n([array_read(*each) for each in zip(self.arrays, self.counters, strict=True)]))


def record(seed):
    program = static.Program()
    with static.program_guard(program, static.Program()), paddle.utils.unique_name.guard():
        inputs = [static.data(name, [2, 2], "float64") for name in FEED]
        for each in inputs:
            each.stop_gradient = False
        loss = Nest(seed, *inputs).loss()
        names = [gradient.name for gradient in static.gradients(loss, inputs)]
    return {"seed": seed, "loss": loss.name, "names": names, "program": serialized(program)}


def main(count=40, path=RECORDS):
    paddle.enable_static()
    Path(path).write_bytes(lzma.compress(json.dumps([record(seed) for seed in range(int(count))]).encode()))


if __name__ == "__main__":
    main(*sys.argv[1:])
