"""Mapping ids: to shards, to hashes, and to their children in a tree."""

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import no_gradient, numpy_op
from paddle_core.core.vartype import VarType
from paddle_core.ops.recommendation.xxhash import xxh64
from paddle_core.ops.shape_rules import (
    Specs,
    check_integers,
    check_rank,
    check_shape,
    index_dtype,
    like_first,
    make_spec,
    numel,
    require,
)


@numpy_op(
    "shard_index",
    attrs={**dict.fromkeys(("index_num", "nshards", "shard_id"), required("int")), "ignore_value": -1},
    dtypes="int32 int64",
    infer=like_first,
    gradient=no_gradient,
)
def _shard_index(x: Array, index_num: int, nshards: int, shard_id: int, ignore_value: int) -> Array:
    require(0 <= shard_id < nshards, "shard_id must be from 0 to below nshards")
    require(((x >= 0) & (x < index_num)).all(), "every index must be from 0 to below index_num")
    shards, offsets = np.divmod(x, -(-index_num // nshards))
    return np.where(shards == shard_id, offsets, ignore_value).astype(x.dtype)


def _hash_spec(x: TensorSpec, num_hash: int, mod_by: int) -> TensorSpec:
    check_rank("X", x, 2)
    require(num_hash > 0 and mod_by > 0, "num_hash and mod_by must be positive")
    return make_spec([*x.shape[:-1], num_hash, 1], x.dtype)


@numpy_op(
    "hash",
    attrs={"num_hash": 1, "mod_by": 100000},
    dtypes="int32 int64",
    harmless="ALL_KERNELS_MUST_COMPUTE_RUNTIME_SHAPE",
    infer=_hash_spec,
    gradient=no_gradient,
)
def _hash(x: Array, num_hash: int, mod_by: int) -> Array:
    """The bytes of each row, hashed with the seeds 0, 1 and so on."""
    if not numel(x.shape[:-1]):
        return np.zeros((*x.shape[:-1], num_hash, 1), x.dtype)
    words = np.ascontiguousarray(x, x.dtype.newbyteorder("<")).view("<u4")
    hashes = xxh64(words[..., None, :], np.arange(num_hash, dtype=np.uint64))
    return np.asarray(hashes % np.uint64(mod_by)).astype(x.dtype)[..., None]


def _children_specs(nodes: TensorSpec, tree: TensorSpec, child_nums: int, dtype: int) -> Specs:
    check_integers("TreeInfo", tree)
    _, width = check_shape("TreeInfo", tree, (-1, -1))
    require(child_nums > 0 and (width < 0 or 3 + child_nums <= width), f"TreeInfo does not list {child_nums} children")
    return (make_spec([*nodes.shape, child_nums], index_dtype(dtype)),) * 2


@numpy_op(
    "tdm_child",
    inputs="X TreeInfo",
    outputs="Child LeafMask",
    attrs={"child_nums": required("int"), "dtype": int(VarType.INT32)},
    dtypes="int32 int64",
    infer=_children_specs,
    gradient=no_gradient,
)
def _tdm_child(nodes: Array, tree: Array, child_nums: int, dtype: int) -> tuple[Array, Array]:
    """A node's row holds its item (0 for none), layer and parent, and then its children. Node 0 is padding."""
    require(((nodes >= 0) & (nodes < len(tree))).all(), f"X must be from 0 to {len(tree) - 1}")
    has_children = np.asarray((nodes != 0) & (tree[nodes, 3] != 0))[..., None]
    children = tree[nodes, 3 : 3 + child_nums] * has_children
    return children.astype(index_dtype(dtype)), (has_children & (tree[children, 0] != 0)).astype(index_dtype(dtype))
