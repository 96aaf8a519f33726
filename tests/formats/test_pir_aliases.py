"""Random programs of in-place ops, branches and loops give what Python gives with arrays passed by reference."""

import random

import numpy as np
import pytest

import paddle_core as pc

from .support import Pir


class Generator:
    """Writes ops into a `Pir`. Each method gives a function that does the same to a dict of arrays by id."""

    def __init__(self, seed):
        self.pir, self.rng = Pir(), random.Random(seed)

    def block(self, visible, depth):
        kinds = [self.new, self.change, self.change, self.detach, *([self.branch, self.loop] if depth else [])]
        steps = [self.rng.choice(kinds)(visible, depth) for _ in range(self.rng.randint(1, 4))]
        return lambda values: [step(values) for step in steps]

    def new(self, visible, depth):
        a, b = self.rng.choices(visible, k=2)
        visible.append(result := self.pir.op("1.add", [a, b], [1]))
        return lambda values: values.update({result: values[a] + values[b]})

    def change(self, visible, depth):
        a, step = self.rng.choice(visible), float(self.rng.randint(1, 99))
        visible.append(result := self.pir.op("1.increment_", [a], [1], value=step))
        return lambda values: values.update({result: np.add(values[a], step, out=values[a])})

    def detach(self, visible, depth):
        a = self.rng.choice(visible)
        visible.append(result := self.pir.op("1.share_data_", [a], [1]))
        return lambda values: values.update({result: values[a]})

    def region(self, visible, depth, arguments=(), condition=list):
        """Gives the region, and a function that runs it and gives the two arrays that it yields."""
        made = []

        def body(*ids):
            inner = [*visible, *ids]
            made.extend([self.block(inner, depth - 1), self.rng.choices([*inner, *ids, *ids], k=2)])
            return [*condition(), *made[1]]

        def run(values):
            made[0](values)
            return [values[id] for id in made[1]]

        return self.pir.region(body, arguments), run

    def control(self, kind, operands, regions, visible):
        results = [self.pir.value([1]) for _ in range(2)]
        self.pir.add(kind, operands, results, regions=regions)
        visible += (ids := [result["%"] for result in results])
        return ids

    def branch(self, visible, depth):
        a, b = self.rng.choices(visible, k=2)
        condition = self.pir.op("1.less_than", [a, b], [1], "bool")
        (first, if_true), (second, if_false) = self.region(visible, depth), self.region(visible, depth)
        ids = self.control("1.if", [condition], [first, second], visible)
        return lambda values: values.update(
            zip(ids, (if_true if values[a] < values[b] else if_false)(values), strict=True)
        )

    def loop(self, visible, depth):
        pir, count, initial = self.pir, self.rng.randint(0, 3), self.rng.choices(visible, k=2)
        counter, limit, arguments = pir.full(-1.0), pir.full(float(count)), [pir.value([1], key="#") for _ in initial]

        def goes_on():
            return [pir.op("1.less_than", [pir.op("1.increment_", [counter], [1], value=1.0), limit], [1], "bool")]

        operands = [*goes_on(), *initial]
        region, body = self.region(visible, depth, arguments, goes_on)
        ids = self.control("1.while", operands, [region], visible)

        def run(values):
            state = [values[id] for id in initial]
            for _ in range(count):
                values.update(zip([argument["#"] for argument in arguments], state, strict=True))
                state = body(values)
            values.update(zip(ids, state, strict=True))

        return run


@pytest.mark.parametrize("seed", range(60))
def test_a_change_in_place_shows_under_every_name(seed):
    generator = Generator(seed)
    values = {generator.pir.data("x", [1]): np.float32([1]), generator.pir.full(2.0): np.float32([2])}
    visible = list(values)
    for _ in range(2):
        generator.block(visible, 2)(values)
    fetched = generator.rng.choices(visible, k=3)
    actual = pc.loads(generator.pir.fetch(*fetched).dumps()).run({"x": np.float32([1])})
    np.testing.assert_array_equal(actual, [values[id] for id in fetched])
