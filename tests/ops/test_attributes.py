"""An attribute is declared, harmless or switched off, or else the op is refused by its name."""

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core.errors import UnsupportedError
from tests.ops.case import Case, f32
from tests.ops.harness.on_core import run_case

X = f32(-1, 2)


def add(**attrs):
    return run_case(Case("elementwise_add", {"X": X, "Y": X}, attrs))["Out.out0"].tolist()


@pytest.mark.parametrize(
    "attrs",
    [
        {"use_mkldnn": True, "op_role": 256, "out_threshold": 3.5, "Out0_threshold": 1.0, "@CACHE@": True},
        {"fuse_activation": "", "fused_reshape_Out": [], "from_the_future": False, "Scale_x": 1.0},
    ],
    ids=["harmless", "switched off"],
)
def test_an_attribute_that_changes_nothing_is_accepted(attrs):
    assert add(**attrs) == [-2, 4]


@pytest.mark.parametrize(("name", "value"), [("fuse_activation", "relu"), ("from_the_future", 1), ("Scale_x", 0.0)])
def test_any_other_is_refused_by_name(name, value):
    with pytest.raises(UnsupportedError, match=f"elementwise_add.*'{name}' is {value!r}"):
        add(**{name: value})


def test_what_is_harmless_to_one_op_is_not_to_all():
    assert run_case(Case("softmax", {"X": f32(1, 1)}, {"data_format": "NHWC"}))["Out.out0"].tolist() == [0.5, 0.5]
    with pytest.raises(UnsupportedError, match="'data_format'"):
        add(data_format="NHWC")


def test_a_gradient_op_may_carry_what_its_forward_op_takes():
    def gradient_of(op_type, **attrs):
        return run_case(Case(f"{op_type}_grad", {"Out@GRAD": X}, attrs, "X@GRAD"))["X@GRAD.out0"].tolist()

    assert gradient_of("round", decimals=2) == [0, 0]
    with pytest.raises(UnsupportedError, match="'decimals'"):
        gradient_of("floor", decimals=2)


def test_a_users_op_ignores_what_it_does_not_declare(own_ops):
    pc.numpy_op("double", infer=lambda x: x, only={"times": 2})(lambda x: x * np.float32(2))
    assert run_case(Case("double", {"X": X}, {"anything": 3}))["Out.out0"].tolist() == [-2, 4]
    with pytest.raises(UnsupportedError, match="'times' is 3; only 2"):
        run_case(Case("double", {"X": X}, {"times": 3}))
