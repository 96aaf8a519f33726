"""Windows, resizings and slices with seeded random attributes: ONNX Runtime must give what the kernels give.

`python -m tests.export.test_geometry 500` makes a long run.
"""

import random
import sys

import pytest

from paddle_core.core.errors import PaddleCoreError
from tests.export.round_trip import matches
from tests.ops.case import Case, data_of, floats, i32
from tests.ops.harness import on_core


def some(draw, low, high, count=2):
    return [draw.randint(low, high) for _ in range(count)]


def flags(draw, names):
    return {name: draw.random() < 0.5 for name in names.split()}


def image(draw):
    return floats(2, 2, *some(draw, 2, 9), seed=0)


def sliding(draw):
    algorithm = draw.choice(["EXPLICIT", "EXPLICIT", "SAME", "VALID"])
    return {
        "strides": some(draw, 1, 4),
        "paddings": some(draw, 0, 2, draw.choice([2, 4])),
        "padding_algorithm": algorithm,
    }


def pooling(draw):
    attrs = sliding(draw) | flags(draw, "ceil_mode exclusive") | {"ksize": some(draw, 1, 5)}
    attrs |= {"pooling_type": draw.choice(["max", "avg"]), "adaptive": draw.random() < 0.15}
    return Case("pool2d", {"X": image(draw)}, attrs)


def convolution(draw):
    op, attrs = draw.choice(["conv2d", "conv2d_transpose"]), sliding(draw) | {"dilations": some(draw, 1, 2)}
    if op == "conv2d_transpose":
        attrs["output_padding"] = some(draw, 0, 1)
    return Case(op, {"Input": image(draw), "Filter": floats(2, 2, *some(draw, 1, 4), seed=0)}, attrs, "Output")


def resizing(draw):
    method, inputs = draw.choice(["nearest", "bilinear", "bicubic"]), {"X": image(draw)}
    attrs = flags(draw, "align_corners centre_single_output") | {"align_mode": draw.randint(0, 1)}
    if draw.random() < 0.5:
        attrs["scale"] = draw.choices([0.5, 1.0, 1.1, 1.5, 2.0, 2.0, 3.0], k=2)
    elif draw.random() < 0.5:
        attrs["out_h"], attrs["out_w"] = some(draw, 1, 18)
    else:
        inputs["OutSize"] = i32(*some(draw, 1, 18))
    return Case(f"{method}_interp{draw.choice(['', '_v2'])}", inputs, attrs, tolerance=1e-4)


def slicing(draw):
    attrs, inputs = flags(draw, "python_bounds") | {"axes": [0, -1]}, {"Input": floats(4, 2, 5, seed=0)}
    op, step = draw.choice([("strided_slice", "strides"), ("set_value", "steps")])
    bounds = [-(2**31), -7, -5, -4, -2, -1, 0, 1, 3, 4, 5, 2**31 - 1]
    for name, choices in {"starts": bounds, "ends": bounds, step: [-2, -1, 1, 3]}.items():
        attrs[name] = draw.choices(choices, k=2)
        if draw.random() < 0.3:
            inputs[f"{name.title()}Tensor"] = i32(*attrs[name])
    return Case(op, inputs | ({"ValueTensor": floats(2, 1, seed=0)} if op == "set_value" else {}), attrs)


KINDS = (pooling, convolution, resizing, slicing)


def overhangs(case):
    """Whether a filter may be larger than the image. Where dims are free, ONNX Runtime then refuses to run."""
    if case.op != "conv2d":
        return False
    (x,), (filters,) = case.inputs.values()
    return any(dim <= (size - 1) * 2 for dim, size in zip(x.shape[2:], filters.shape[2:], strict=True))


def check(kind, seed):
    """Tells whether the case is one that runs."""
    case = kind(random.Random(seed))
    try:
        expected = on_core.run_case(case)
    except PaddleCoreError:
        return False
    if kind is not slicing and not all(data_of(result).size for result in expected.values()):
        return False
    try:
        assert matches(case, expected, "fixed")
        assert overhangs(case) or matches(case, expected, "free")
    except Exception as error:
        raise AssertionError(
            f"seed {seed}: {case.op} of {next(iter(case.feed.values())).shape}, {case.attrs}"
        ) from error
    return True


@pytest.mark.parametrize("kind", KINDS)
def test_random_geometry(kind):
    assert sum(check(kind, seed) for seed in range(25)) > 12


if __name__ == "__main__":
    for each in KINDS:
        print(each.__name__, sum(check(each, seed) for seed in range(int(sys.argv[1]))))
