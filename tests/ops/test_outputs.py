"""An output that an op does not compute is refused by its name, if anything needs it."""

import pytest

import paddle_core as pc
from paddle_core.core.errors import UnsupportedError
from tests.formats.handmade import Handmade
from tests.ops.case import f32


def run(file, name):
    return pc.loads(file.bytes(name)).run(file.inputs)[0].tolist()


def with_unknown_output():
    """Its relu also claims to write `y`, which has a value from before."""
    file = Handmade(2006002, f32(-1, 2), f32(5, 5))
    file.op("relu", {"X": "x"}, [2])
    file.block.op(2).set_output("Mask", ["y"])
    return file


def test_an_unknown_output_may_go_unread():
    file = with_unknown_output()
    file.op("scale", {"X": "y"}, [2])
    assert run(file, "relu_2") == [0, 2]


def test_it_cannot_be_read_by_an_op():
    file = with_unknown_output()
    with pytest.raises(UnsupportedError, match=r"'y'.*'relu'.*'Mask'"):
        run(file, file.op("scale", {"X": "y"}, [2]))


def test_it_cannot_be_fetched():
    file = Handmade(2006002, f32(-1, 2))
    with pytest.raises(UnsupportedError, match=r"'relu'.*'Mask'"):
        run(file, file.op("relu", {"X": "x"}, [2], output="Mask"))


def test_its_variable_may_be_written_again():
    file = with_unknown_output()
    file.op("scale", {"X": "x"}, [2], {"scale": 2.0})
    file.block.op(3).set_output("Out", ["y"])
    assert run(file, file.op("abs", {"X": "y"}, [2])) == [2, 4]


def test_an_output_that_only_training_gives_is_refused_too():
    file = Handmade(2006002, f32(-1, 2), f32(2))
    scale = file.op("fake_quantize_range_abs_max", {"X": "x", "InScale": "y"}, [1], {"is_test": True}, "OutScale")
    with pytest.raises(UnsupportedError, match="'OutScale'"):
        run(file, scale)
