"""The rarer random ops, in NumPy. The common ones are in training/random.pyx."""

from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_attrs import choice, ints
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.random_state import generator
from paddle_core.core.registry import FLOATS, no_gradient, numpy_op
from paddle_core.ops.shape_rules import (
    INT64,
    Specs,
    axes_of,
    broadcast_shape,
    check_count,
    check_integers,
    check_rank,
    check_shape,
    like_first,
    make_spec,
    numel,
    require,
)

_RANDOM: dict[str, Any] = {"pure": False, "gradient": no_gradient}
_LIKE_X: dict[str, Any] = {"dtypes": FLOATS, "infer": like_first, **_RANDOM}


@numpy_op("poisson", **_LIKE_X)
def _poisson(rates: Array) -> Array:
    require((rates >= 0).all(), "a rate must not be negative")
    return np.asarray(generator().poisson(rates), rates.dtype)


@numpy_op("standard_gamma", inputs="x", outputs="out", **_LIKE_X)
def _standard_gamma(shapes: Array) -> Array:
    require((shapes >= 0).all(), "a shape must not be negative")
    return np.asarray(generator().standard_gamma(shapes), shapes.dtype)


@numpy_op("dirichlet", inputs="Alpha", **_LIKE_X)
def _dirichlet(alpha: Array) -> Array:
    require(alpha.ndim and (alpha > 0).all(), "Alpha must have an axis, and be positive")
    random = generator()
    # In logs, since the gamma variates of a small alpha underflow.
    logs = np.log(random.standard_gamma(alpha + 1.0)) - random.exponential(size=alpha.shape) / alpha
    return np.asarray(np.exp(logs - np.logaddexp.reduce(logs, -1, keepdims=True)), alpha.dtype)


@numpy_op(
    "binomial",
    inputs="count prob",
    outputs="out",
    dtypes=FLOATS,
    infer=lambda counts, chances: make_spec(broadcast_shape(counts.shape, chances.shape), INT64),
    **_RANDOM,
)
def _binomial(counts: Array, chances: Array) -> Array:
    return np.asarray(generator().binomial(counts.astype(INT64), chances), INT64)


@numpy_op("exponential", attrs={"lambda": 1.0}, no_need_buffer="X", **_LIKE_X)
def _exponential(x: Array, **attrs: float) -> Array:
    require(attrs["lambda"] > 0, "lambda must be positive")
    return np.asarray(generator().exponential(1 / attrs["lambda"], x.shape), x.dtype)


@numpy_op(
    "gaussian_inplace",
    inputs="x",
    outputs="out",
    attrs={"mean": 0.0, "std": 1.0, "seed": 0},
    no_need_buffer="x",
    **_LIKE_X,
)
def _gaussian_like(x: Array, mean: float, std: float, seed: int) -> Array:
    return np.asarray(generator(seed).normal(mean, std, x.shape), x.dtype)


@numpy_op(
    "uniform_random_inplace",
    attrs={"min": -1.0, "max": 1.0, "seed": 0},
    only={"diag_num": 0},
    harmless="diag_step diag_val",
    no_need_buffer="X",
    **_LIKE_X,
)
def _uniform_like(x: Array, seed: int, **bounds: float) -> Array:
    return np.asarray(generator(seed).uniform(bounds["min"], bounds["max"], x.shape), x.dtype)


# Paddle's backward pass has these, which say that a draw does not depend on its input.
for _type, _x, _out in (
    ("poisson", "X", "Out"),
    ("gaussian_inplace", "x", "out"),
    ("uniform_random_inplace", "X", "Out"),
):
    numpy_op(f"{_type}_grad", inputs=f"{_out}@GRAD", outputs=f"{_x}@GRAD?", infer=like_first)(np.zeros_like)


@numpy_op(
    "seed",
    inputs="",
    attrs={"seed": 0},
    harmless="rng_name",
    infer=lambda seed: make_spec([1], np.int32),
    **_RANDOM,
)
def _seed(seed: int) -> Array:
    """For the `Seed` of a dropout that is computed twice and must draw alike."""
    return np.array([seed or generator().integers(1, 2**31)], np.int32)


def _dropout_specs(
    x: TensorSpec, seed_tensor: TensorSpec | None, axis: list[int], dropout_prob: float, **_: Any
) -> tuple[TensorSpec, TensorSpec]:
    require(0 <= dropout_prob <= 1, f"dropout_prob is {dropout_prob}, but must be from 0 to 1")
    check_integers("Seed", seed_tensor)
    check_count("Seed", seed_tensor, 1)
    own = axes_of(axis, len(x.shape))
    return like_first(x), make_spec([dim if index in own else 1 for index, dim in enumerate(x.shape)], np.uint8)


def _scale_kept(x: Array, mask: Array | None, dropout_prob: float, is_test: bool, dropout_implementation: str) -> Array:
    kept, upscales = 1 - dropout_prob, dropout_implementation == "upscale_in_train"
    if is_test:
        return np.asarray(x if upscales else x * kept, x.dtype)
    if mask is None:
        raise InvalidArgumentError("input 'Mask' is missing")
    return np.where(mask, x / kept if upscales else x, 0).astype(x.dtype)


_DROPOUT = {
    "dropout_prob": 0.5,
    "is_test": False,
    "dropout_implementation": choice("downgrade_in_infer", "upscale_in_train"),
}


@numpy_op(
    "dropout_nd",
    inputs="X Seed?",
    outputs="Out Mask?",
    attrs={**_DROPOUT, "axis": ints(), "fix_seed": False, "seed": 0},
    dtypes=FLOATS,
    infer=_dropout_specs,
    pure=False,
    gradient="dropout_nd_grad",
)
def _dropout_nd(
    x: Array, seed_tensor: Array | None, axis: list[int], fix_seed: bool, seed: int, **attrs: Any
) -> tuple[Array, Array]:
    """Drops whole slices: the mask varies only along `axis`."""
    shape = _dropout_specs(make_spec(x.shape, x.dtype), None, axis, **attrs)[1].shape
    mask = np.ones(shape, np.uint8)
    if not attrs["is_test"]:
        random = generator(seed * fix_seed if seed_tensor is None else seed_tensor.item())
        mask[...] = random.random(shape) >= attrs["dropout_prob"]
    return _scale_kept(x, mask, **attrs), mask


numpy_op(
    "dropout_nd_grad", inputs="Out@GRAD Mask?", outputs="X@GRAD?", attrs=_DROPOUT, dtypes=FLOATS, infer=like_first
)(_scale_kept)


def _sampled_spec(chances: TensorSpec, **_: Any) -> TensorSpec:
    rows, classes = check_shape("X", chances, (-1, -1))
    require(classes != 0, "X must have at least one column")
    return make_spec([rows], INT64)


@numpy_op("sampling_id", attrs={"min": 0.0, "max": 1.0, "seed": 0}, dtypes=FLOATS, infer=_sampled_spec, **_RANDOM)
def _sampling_id(chances: Array, seed: int, **bounds: float) -> Array:
    """For each row, the first column at which the sum of its chances passes a uniform number, or else the last."""
    drawn = generator(seed).uniform(bounds["min"], bounds["max"], (len(chances), 1))
    return np.asarray((chances[:, :-1].cumsum(1) <= drawn).sum(1), INT64)


def _shuffled_specs(x: TensorSpec, seed: TensorSpec | None, startup_seed: int) -> Specs:
    check_rank("X", x, 2)
    check_integers("Seed", seed)
    check_count("Seed", seed, 1)
    return like_first(x), make_spec([numel(x.shape[:-1])], INT64), make_spec([1], INT64)


@numpy_op(
    "shuffle_batch",
    inputs="X Seed?",
    outputs="Out ShuffleIdx? SeedOut?",
    attrs={"startup_seed": 0},
    moves_data=True,
    infer=_shuffled_specs,
    pure=False,
    gradient="shuffle_batch_grad",
)
def _shuffle_batch(x: Array, seed: Array | None, startup_seed: int) -> tuple[Array, Array, Array]:
    """ShuffleIdx says where each vector of the last axis went. SeedOut is the seed of the next step."""
    random = generator(startup_seed if seed is None else seed.item())
    rows = x.reshape(numel(x.shape[:-1]), x.shape[-1])
    places = random.permutation(len(rows)).astype(INT64)
    return rows[np.argsort(places)].reshape(x.shape), places, random.integers(1, 2**31, 1, INT64)


@numpy_op("shuffle_batch_grad", inputs="Out@GRAD ShuffleIdx", outputs="X@GRAD?", infer=like_first)
def _shuffle_batch_grad(grad: Array, places: Array) -> Array:
    return np.asarray(grad.reshape(places.size, grad.shape[-1])[places.ravel()].reshape(grad.shape))
