"""Small .pdmodel files as a given release of Paddle would write them."""

import numpy as np

import paddle_core as pc
from paddle_core.core.desc import ProgramDesc
from paddle_core.core.vartype import VarType
from tests.asserting import assert_alike
from tests.ops.harness.on_core import append_op, declare


class Handmade:
    """Variables are declared as they are named, with no inference. `x` is the first input, and `y` the second."""

    def __init__(self, release, *inputs):
        self.program = ProgramDesc()
        self.block = self.program.block(0)
        self.inputs = [np.asarray(each) for each in inputs]
        if release:
            self.program._set_version(release)
        for name, kind in (("feed", VarType.FEED_MINIBATCH), ("fetch", VarType.FETCH_LIST)):
            self.block.var(name).set_type(kind)
            self.block.var(name).set_persistable(True)
        for column, (name, value) in enumerate(zip("xy", self.inputs, strict=False)):
            declare(self.block, name, value)
            append_op(self.block, "feed", {"X": ["feed"]}, {"Out": [name]}, {"col": column})

    def op(self, type, inputs, shape, attrs=None, output="Out", dtype=None):
        """`inputs` maps slots to names with spaces between them. Gives the output's name."""
        name = f"{type}_{self.block.op_size()}"
        declare(self.block, name, np.zeros((), dtype or self.inputs[0].dtype)).set_shape(shape)
        append_op(
            self.block, type, {slot: names.split() for slot, names in inputs.items()}, {output: [name]}, attrs or {}
        )
        return name

    def bytes(self, result):
        copy = ProgramDesc(self.program)
        append_op(copy.block(0), "fetch", {"X": [result]}, {"Out": ["fetch"]}, {"col": 0})
        return copy.serialize_to_string()

    def result(self, name, folder):
        """What the file gives for a variable, which must stay so when it is saved and loaded again."""
        model = pc.loads(self.bytes(name))
        (value,) = model.run(self.inputs)
        model.save(folder / "saved")
        for again in (pc.load(folder / "saved"), pc.loads(model.program.serialize_to_string())):
            assert_alike(again.run(self.inputs)[0], value)
        return value
