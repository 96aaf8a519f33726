"""Products, lookups, dropout and normalisation with weights that the caller has, as in `paddle.nn.functional`."""

from collections.abc import Sequence

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.framework.op_building import append, apply, as_list, block_for, check_variable, fresh_name
from paddle_core.framework.tensor_manipulation import flatten
from paddle_core.framework.tensor_math import add, divide, matmul, maximum, norm, sum
from paddle_core.framework.variable import Variable

__all__ = [
    "batch_norm", "cosine_similarity", "dropout", "embedding", "group_norm", "instance_norm", "label_smooth",
    "layer_norm", "linear", "normalize",
]


def linear(x: Variable, weight: Variable, bias: Variable | None = None, name: str | None = None) -> Variable:
    """`x @ weight + bias`."""
    name = name or fresh_name(block_for([x]), "linear")
    product = matmul(x, weight, name=name)
    return product if bias is None else add(product, bias, name)


def embedding(
    x: Variable, weight: Variable, padding_idx: int | None = None, sparse: bool = False, name: str | None = None
) -> Variable:
    """The row of `weight` for each id; zeros for `padding_idx`. With `sparse`, its gradient is a SelectedRows."""
    rows = check_variable(weight, "weight").shape[0]
    if padding_idx is not None and not -rows <= padding_idx < rows:
        raise InvalidArgumentError(f"padding_idx is {padding_idx}, and the table has {rows} rows")
    attrs = {"is_sparse": sparse, "padding_idx": -1 if padding_idx is None else padding_idx % rows}
    return apply("lookup_table_v2", {"W": weight, "Ids": x}, attrs, name or fresh_name(block_for([x]), "embedding"))


def dropout(
    x: Variable,
    p: float = 0.5,
    axis: int | Sequence[int] | None = None,
    training: bool = True,
    mode: str = "upscale_in_train",
    name: str | None = None,
) -> Variable:
    """Zeros each element with the probability `p`, or each slice along `axis`. `clone(for_test=True)` turns it off."""
    mode = "downgrade_in_infer" if mode == "downscale_in_infer" else mode
    attrs = {"dropout_prob": p, "is_test": not training, "dropout_implementation": mode}
    if axis is None:
        return apply("dropout", {"X": x}, attrs, name, "Out Mask")
    return apply("dropout_nd", {"X": x}, attrs | {"axis": as_list(axis)}, name, "Out Mask")


def _layout(data_format: str) -> str:
    return "NCHW" if data_format.startswith("NC") else "NHWC"


def batch_norm(
    x: Variable,
    running_mean: Variable,
    running_var: Variable,
    weight: Variable | None = None,
    bias: Variable | None = None,
    training: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    data_format: str = "NCHW",
    use_global_stats: bool | None = None,
    name: str | None = None,
) -> Variable:
    """Normalises each channel: in training by the batch's statistics, which update the running ones; else by those."""
    inputs = {"X": x, "Scale": weight, "Bias": bias, "Mean": running_mean, "Variance": running_var}
    outputs: dict[str, int | Variable] = {"Y": 1, "SavedMean": 1, "SavedVariance": 1}
    outputs |= {"MeanOut": running_mean, "VarianceOut": running_var}
    attrs = {"is_test": not training, "momentum": momentum, "epsilon": epsilon, "data_layout": _layout(data_format)}
    return append("batch_norm", inputs, outputs, attrs | {"use_global_stats": bool(use_global_stats)}, name)["Y"][0]


def layer_norm(
    x: Variable,
    normalized_shape: int | Sequence[int],
    weight: Variable | None = None,
    bias: Variable | None = None,
    epsilon: float = 1e-5,
    name: str | None = None,
) -> Variable:
    """Normalises each slice over the last dims, which are `normalized_shape`."""
    dims = as_list(normalized_shape)
    axis = check_variable(x, "x").ndim - len(dims)
    if axis < 0 or any(0 <= dim != size for dim, size in zip(x.shape[axis:], dims, strict=True)):
        raise InvalidArgumentError(f"the shape {list(x.shape)} does not end with {dims}")
    weight, bias = (each if each is None or each.ndim == 1 else flatten(each) for each in (weight, bias))
    attrs = {"begin_norm_axis": axis, "epsilon": epsilon}
    return apply("layer_norm", {"X": x, "Scale": weight, "Bias": bias}, attrs, name, "Y Mean Variance")


def group_norm(
    x: Variable,
    num_groups: int,
    epsilon: float = 1e-5,
    weight: Variable | None = None,
    bias: Variable | None = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Variable:
    """Normalises each group of channels of each sample."""
    attrs = {"groups": num_groups, "epsilon": epsilon, "data_layout": _layout(data_format)}
    return apply("group_norm", {"X": x, "Scale": weight, "Bias": bias}, attrs, name, "Y Mean Variance")


def instance_norm(
    x: Variable,
    *,
    weight: Variable | None = None,
    bias: Variable | None = None,
    eps: float = 1e-5,
    name: str | None = None,
) -> Variable:
    """Normalises each channel of each sample. Channels come first."""
    inputs = {"X": x, "Scale": weight, "Bias": bias}
    return apply("instance_norm", inputs, {"epsilon": eps}, name, "Y SavedMean SavedVariance")


def normalize(x: Variable, p: float = 2, axis: int = 1, epsilon: float = 1e-12, name: str | None = None) -> Variable:
    """`x` divided by its p-norm along `axis`, or by `epsilon` if that is larger."""
    return divide(x, maximum(norm(x, p, axis, keepdim=True), epsilon), name)


def cosine_similarity(x1: Variable, x2: Variable, axis: int = 1, eps: float = 1e-8) -> Variable:
    """The cosine of the angle between the vectors along `axis`."""
    return sum(x1 * x2, axis) / maximum(sum(x1 * x1, axis) * sum(x2 * x2, axis), eps * eps).sqrt()


def label_smooth(
    label: Variable, prior_dist: Variable | None = None, epsilon: float = 0.1, name: str | None = None
) -> Variable:
    """One-hot rows with the share `epsilon` spread over all classes, evenly or by `prior_dist`."""
    return apply("label_smooth", {"X": label, "PriorDist": prior_dist}, {"epsilon": epsilon}, name)
