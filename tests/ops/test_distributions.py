"""The random ops that are written in NumPy have their distributions, and obey the seed."""

import numpy as np
import pytest

import paddle_core as pc
from tests.ops.case import Case, f32, i64
from tests.ops.harness import on_core

DRAWS = 20000


@pytest.fixture(autouse=True)
def seeded():
    pc.seed(11)
    yield
    pc.seed()


def repeated(*values):
    return np.tile(f32(*values), (DRAWS, 1))


def results(case):
    return list(on_core.run_case(case).values())


@pytest.mark.parametrize(
    ("case", "means", "variances"),
    [
        (Case("poisson", {"X": repeated(0.5, 7)}), [0.5, 7], [0.5, 7]),
        (Case("standard_gamma", {"x": repeated(2, 5)}, {}, "out"), [2, 5], [2, 5]),
        (Case("dirichlet", {"Alpha": repeated(1, 3)}), [0.25, 0.75], [0.0375, 0.0375]),
        (Case("dirichlet", {"Alpha": repeated(1e-4, 1e-4)}), [0.5, 0.5], [0.25, 0.25]),
        (Case("binomial", {"count": repeated(10), "prob": repeated(0.3)}, {}, "out"), [3], [2.1]),
        (Case("exponential", {"X": repeated(0)}, {"lambda": 4.0}), [0.25], [0.0625]),
        (Case("gaussian_inplace", {"x": repeated(0)}, {"mean": 3.0, "std": 2.0}, "out"), [3], [4]),
        (Case("uniform_random_inplace", {"X": repeated(0)}, {"min": 1.0, "max": 4.0}), [2.5], [0.75]),
        (Case("sampling_id", {"X": repeated(0.2, 0.3, 0.5)}), 1.3, 0.61),
    ],
    ids=lambda value: getattr(value, "op", ""),
)
def test_moments_and_seed(case, means, variances):
    (drawn,), (next_drawn,) = results(case), results(case)
    assert drawn.mean(0, "float64") == pytest.approx(means, rel=0.03)
    assert drawn.var(0, "float64") == pytest.approx(variances, rel=0.06)
    assert not np.array_equal(drawn, next_drawn)
    pc.seed(11)
    assert np.array_equal(results(case)[0], drawn)


def test_dropout_nd_drops_whole_slices():
    attrs = {"axis": [0], "dropout_prob": 0.75, "dropout_implementation": "upscale_in_train"}
    out, mask = results(Case("dropout_nd", {"X": repeated(1, 2)}, attrs, "Out Mask"))
    assert mask.shape == (DRAWS, 1) and mask.mean() == pytest.approx(0.25, abs=0.01)
    assert np.array_equal(out, mask * f32(4, 8))


def test_a_shuffle_says_where_each_row_went():
    x = np.arange(40, dtype="float32").reshape(20, 2)
    shuffled, places = results(Case("shuffle_batch", {"X": x, "Seed": i64(3)}, {}, "Out ShuffleIdx"))
    assert np.array_equal(shuffled[places], x) and not np.array_equal(shuffled, x)


def test_neighbours_are_drawn_without_replacement():
    graph = {"Row": i64(5, 6, 7, 8), "Col_Ptr": i64(0, 4), "X": np.zeros(DRAWS, "int64")}
    neighbours, counts = results(Case("graph_sample_neighbors", graph, {"sample_size": 2}, "Out Out_Count"))
    assert (counts == 2).all() and (neighbours[::2] != neighbours[1::2]).all()
    assert np.bincount(neighbours)[5:] / DRAWS == pytest.approx([0.5] * 4, abs=0.02)


def test_neighbours_are_drawn_by_weight():
    graph = {"row": i64(0, 1, 2), "colptr": i64(0, 3), "edge_weight": f32(1, 3, 6)}
    inputs = graph | {"input_nodes": np.zeros(DRAWS, "int64")}
    (neighbours,) = results(Case("weighted_sample_neighbors", inputs, {"sample_size": 1}, "out_neighbors"))
    assert np.bincount(neighbours) / DRAWS == pytest.approx([0.1, 0.3, 0.6], abs=0.02)
