"""The rarer random ops, where chance has no say. tests/ops/test_distributions.py has their statistics."""

import numpy as np

from tests.ops.case import Case, f32, floats, i64

CASES = [
    Case("poisson", {"X": f32(0, 0)}),
    Case("seed", {}, {"seed": 123}),
    *(
        Case(f"{op}_grad", {f"{out}@GRAD": f32(1, 2)}, {}, f"{x}@GRAD", expect={f"{x}@GRAD": f32(0, 0)})
        for op, x, out in (
            ("poisson", "X", "Out"),
            ("gaussian_inplace", "x", "out"),
            ("uniform_random_inplace", "X", "Out"),
        )
    ),
    Case("poisson", {"X": f32(-1)}, refused="negative"),
    Case("standard_gamma", {"x": f32(0, 0)}, {}, "out", expect={"out": f32(0, 0)}),
    Case("dirichlet", {"Alpha": f32([2], [3])}),
    Case("dirichlet", {"Alpha": f32(1, 0)}, refused="positive"),
    Case("binomial", {"count": f32(3, 5), "prob": f32(1, 0)}, {}, "out", expect={"out": i64(3, 0)}),
    Case("exponential", {"X": floats(2)}, {"lambda": np.inf}),
    Case("gaussian_inplace", {"x": floats(2, 2)}, {"mean": 2.0, "std": 0.0}, "out"),
    Case("uniform_random_inplace", {"X": floats(2, 2)}, {"min": 3.0, "max": 3.000001}),
    *[
        Case(
            "dropout_nd",
            {"X": floats(2, 3, 4)},
            {"axis": [1], "dropout_implementation": way} | attrs,
            "Out ~Mask",
            grad="X",
        )
        for way in ("downgrade_in_infer", "upscale_in_train")
        for attrs in ({"dropout_prob": 0.0}, {"dropout_prob": 0.25, "is_test": True})
    ],
    # Paddle clears only as many elements as the mask has.
    Case("dropout_nd", {"X": f32([1, 2])}, {"axis": [0], "dropout_prob": 1.0}, expect={"Out": f32([0, 0])}),
    Case("sampling_id", {"X": f32([0, 1, 0], [1, 0, 0], [0, 0, 0])}),
    Case("shuffle_batch", {"X": floats(1, 3), "Seed": i64(4)}, {}, "Out ShuffleIdx ~SeedOut", grad="X"),
    Case(
        "shuffle_batch",
        {"X": np.ones((2, 3, 2), "float32"), "Seed": i64(4)},
        {},
        "Out ~ShuffleIdx ~SeedOut",
        grad="X",
        paddle_grad=False,
    ),
]
