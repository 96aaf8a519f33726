"""Builders and operators give NumPy's results, and declare the shapes and dtypes that they give."""

import subprocess
import sys

import numpy as np
import pytest

from paddle_core import framework as F
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import numpy_dtype
from paddle_core.framework import builders
from tests.training.support import build, repeat, run

A = np.linspace(0.05, 0.95, 24)[np.arange(24) * 7 % 24].reshape(2, 3, 4)
B = np.array([0.3, -1.2, 0.7, 2.0])
N = np.array([[2, 0, 1], [3, 3, 0]])
FEED = {"a": A, "b": B, "n": N}


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


PICKED = -np.log(np.take_along_axis(softmax(A), N[..., None], -1))[..., 0]
WEIGHTS = abs(B)[N] * (N != 0)
LABELS = A[::-1]


def assert_builds(function, expected, rtol=1e-12):
    program, _, result = build(function, FEED)
    (actual,) = run(program, FEED, [result])
    expected = np.asarray(expected)
    assert (actual.shape, actual.dtype.kind) == (expected.shape, expected.dtype.kind)
    np.testing.assert_allclose(actual, expected, rtol=rtol)
    assert numpy_dtype(result.dtype) == actual.dtype
    assert all(declared in (-1, dim) for declared, dim in zip(result.shape, actual.shape, strict=True))


SAME_AS_NUMPY = """
    a + b; a - b; a * b; a / b; -a; abs(b); a ** 2; a ** 0.3; 2 ** b; a @ b; a.T; B * a; a + [1, 2, 3, 4]
    a + 0.1; 0.1 - a; a - 2; 2 - a; a * 0.1; 3 * a; a / 3; 3 / a; n + 1; 5 - n; n * (2 ** 40 + 1); n // 2; n % 2; -n
    n * 0.5; n / 2; a * n[..., None]; a < b; a <= 0.5; 0.5 < a; a >= b; n == 3; n != n[0]; n == n; n < 1.5
    (n > 0) & (n < 3); (n > 2) | (n < 1); (n > 0) ^ (n > 1); ~(n > 0); n & 1; (n > 0) * 2; (n > 0).sum()
    a.sum(); a.sum(1); a.mean((0, 2)); a.max(-1); a.min(); a.prod(0); a.argmax(1); a.argmin(); (n > 0).all(1)
    (n > 2).any(); a.reshape([4, -1]); a.transpose([1, 2, 0]); a.flatten(); a[:1].squeeze(0); a.clip(0.25, 0.5)
    a.clip(0.3, None); n.astype("float64")
    a[1]; a[-1]; a[1, 2, 3]; a[:, -2]; a[..., 1:3]; a[:, :-1]; a[::2, 1:]; a[..., ::-1]; a[:, 2:0:-1]; a[...]; a[5:]
    a[None]; a[:, None, 1, None]; a[[1, 0, -1]]; a[:, n[0]]; a[1, n[0] - 2]; a[n[0, 2]]; a[:, n[0, 1] - 1]
    a[..., n[0, 2] : n[1, 0]]; a[:, n[0, 2] :: 2]; a[None, :, [2, 0], ::3]; [*a][1]
    b[3:-1:-1]; b[:-3:-1]; b[9::-2]; b[: n[0, 1] - 1 : -1]; b[: n[0, 1] : -1]; b[:-9:-1]; b[-9:9]
"""


@pytest.mark.parametrize(
    "text", [item.strip() for line in SAME_AS_NUMPY.strip().splitlines() for item in line.split(";")]
)
def test_operators(text):
    assert_builds(lambda a, b, n: eval(text, {"a": a, "b": b, "n": n, "B": B}), eval(text, FEED | {"B": B}))


NUMPY_NAMES = {"acos": "arccos", "asin": "arcsin", "atan": "arctan"}
UNARY = "abs acos asin atan ceil cos cosh exp expm1 floor log log1p log2 log10 reciprocal round sign sin sinh sqrt"


@pytest.mark.parametrize("name", f"{UNARY} square tan tanh zeros_like ones_like cumsum".split())
def test_functions_of_one_tensor(name):
    assert_builds(lambda a, b, n: getattr(F, name)(a), getattr(np, NUMPY_NAMES.get(name, name))(A))


FUNCTIONS = [
    (lambda a, b, n: F.maximum(a, b) + F.minimum(b, 0.5), np.maximum(A, B) + np.minimum(B, 0.5)),
    (lambda a, b, n: F.scale(a, 2, 1, False) + F.scale(b, b[0], 1), (A + 1) * 2 + B * B[0] + 1),
    (lambda a, b, n: F.add_n([a, a, F.rsqrt(a)]), 2 * A + A**-0.5),
    (lambda a, b, n: F.matmul(a, a, transpose_y=True), A @ A.transpose(0, 2, 1)),
    (lambda a, b, n: F.dot(b, b), B @ B),
    (lambda a, b, n: F.logsumexp(a, 1, True), np.log(np.exp(A).sum(1, keepdims=True))),
    (lambda a, b, n: F.logical_xor(F.logical_not(n > 0), F.logical_and(n > 1, n < 3)), (N == 0) | (N == 2)),
    (lambda a, b, n: F.full([F.shape(a)[1], 2], 0.1, "float64"), np.full((3, 2), 0.1)),
    (lambda a, b, n: F.full([2], b[1], "float64"), np.full(2, B[1])),
    (lambda a, b, n: F.full_like(a, 0.1), np.full_like(A, 0.1)),
    (lambda a, b, n: F.fill_constant([2], "int64", 2**60 + 1) - 2**60, [1, 1]),
    (lambda a, b, n: F.ones([2], "bool") & F.to_tensor([True, False]), [True, False]),
    (lambda a, b, n: F.arange(1, n[1, 0] * 2, 2), [1, 3, 5]),
    (lambda a, b, n: F.eye(2, 3), np.eye(2, 3)),
    (lambda a, b, n: F.numel(a), 24),
    (lambda a, b, n: F.create_global_var([2], 3, "int32"), [3, 3]),
    (lambda a, b, n: F.stack(F.split(a, [1, -1, 1], 1)[::2], 1), np.stack([A[:, :1], A[:, 2:]], 1)),
    (lambda a, b, n: F.concat(F.unstack(a, 1), 1), A.reshape(2, 12)),
    (lambda a, b, n: F.reshape(a, F.shape(a.T)), A.reshape(4, 3, 2)),
    (lambda a, b, n: F.slice(a, [2], n[0, 2:], n[1, :1]), A[..., 1:3]),
    (lambda a, b, n: F.gather_nd(a, [[1, 2], [0, 0]]), A[[1, 0], [2, 0]]),
    (lambda a, b, n: F.index_select(a, n[1], 2), A[..., N[1]]),
    (lambda a, b, n: F.take_along_axis(a, n.unsqueeze(2), 2), np.take_along_axis(A, N[..., None], 2)),
    (lambda a, b, n: F.expand(b, [2, 4]) + F.tile(F.flip(b, 0), [2, 1]), np.tile(B + B[::-1], [2, 1])),
    (lambda a, b, n: F.where(b > 0, a, 0.1), np.where(B > 0, A, 0.1)),
    (lambda a, b, n: F.topk(b, 2)[1], [3, 2]),
    (lambda a, b, n: F.one_hot(n, 4), np.eye(4)[N]),
    (lambda a, b, n: F.relu(b) + F.leaky_relu(b, 0.5) + F.relu6(b), np.where(B > 0, 3 * B, B / 2)),
    (
        lambda a, b, n: F.silu(b) + F.softsign(b) + F.elu(b),
        B * sigmoid(B) + B / (1 + abs(B)) + np.where(B > 0, B, np.expm1(B)),
    ),
    (lambda a, b, n: F.softplus(b) + F.log_sigmoid(b), np.logaddexp(0, B) + np.log(sigmoid(B))),
    (lambda a, b, n: F.gelu(b) / (1 + F.erf(b * 0.5**0.5)), B / 2),
    (lambda a, b, n: F.hardswish(b) + F.hardsigmoid(b, 0.125), B * (B + 3) / 6 + B / 8 + 0.5),
    (lambda a, b, n: F.softmax(a) + F.log_softmax(a), softmax(A) + np.log(softmax(A))),
    (lambda a, b, n: F.linear(a, b.unsqueeze(1), b[:1]), A @ B[:, None] + B[0]),
    (lambda a, b, n: F.dropout(a, 0.25, training=False, mode="downscale_in_infer"), A * 0.75),
    (lambda a, b, n: F.embedding(n, a[0].T, padding_idx=-1), A[0].T[N] * (N != 3)[..., None]),
    (lambda a, b, n: F.max_pool2d(a[None], (1, 2)), A.reshape(1, 2, 3, 2, 2).max(-1)),
    (lambda a, b, n: F.avg_pool2d(a[None], (3, 4), padding="valid"), A.mean((1, 2)).reshape(1, 2, 1, 1)),
    (lambda a, b, n: F.cross_entropy(a, n), PICKED.mean()),
    (lambda a, b, n: F.cross_entropy(a, n, reduction="none"), PICKED),
    (lambda a, b, n: F.cross_entropy(a, n[..., None], ignore_index=3), PICKED[N != 3].mean()),
    (lambda a, b, n: F.cross_entropy(a, n * 0, ignore_index=0), 0.0),
    (lambda a, b, n: F.cross_entropy(a, n, abs(b), ignore_index=0), (PICKED * WEIGHTS).sum() / WEIGHTS.sum()),
    (lambda a, b, n: F.cross_entropy(a, a, soft_label=True, reduction="sum"), -(A * np.log(softmax(A))).sum()),
    (lambda a, b, n: F.softmax_with_cross_entropy(a, n, return_softmax=True)[1], softmax(A)),
    (lambda a, b, n: F.nll_loss(F.log_softmax(a[0]), n[0]), PICKED[0].mean()),
    (lambda a, b, n: F.mse_loss(a, b) + F.l1_loss(a, b, "sum"), ((A - B) ** 2).mean() + abs(A - B).sum()),
    (lambda a, b, n: F.smooth_l1_loss(b, b * 0), np.where(abs(B) < 1, B * B / 2, abs(B) - 0.5).mean()),
    (lambda a, b, n: F.kl_div(a, a[::-1], "sum"), (LABELS * (np.log(LABELS) - A)).sum()),
    (lambda a, b, n: F.binary_cross_entropy(a, a[::-1], b, "none"), -B * np.log(A**LABELS * (1 - A) ** (1 - LABELS))),
    (
        lambda a, b, n: F.binary_cross_entropy_with_logits(a - 1, a[::-1], pos_weight=b),
        -(B * LABELS * np.log(sigmoid(A - 1)) + (1 - LABELS) * np.log(sigmoid(1 - A))).mean(),
    ),
    (lambda a, b, n: F.accuracy(a[:, 0], a[:, 0].argmax(1) + F.to_tensor([0, 4])), 0.5),
    (lambda a, b, n: F.array_length(F.array_write(a, 2)), [3]),
    (lambda a, b, n: F.tensor_array_to_tensor(F.create_array("float64", [b, b * 2]), 1, True)[0], np.c_[B, B * 2]),
    (lambda a, b, n: F.cond(n[0, 0] == n[0, 1], lambda: {"k": (1, a)}, lambda: {"k": (2, -a)})["k"][0], 2),
    (lambda a, b, n: F.case([(b[1] > 0, lambda: b), (b[2] > 0, lambda: b * 2)], lambda: b * 3), B * 2),
    (lambda a, b, n: F.switch_case(n[1, 0], {3: lambda: b, 7: lambda: -b}), B),
    (lambda a, b, n: F.switch_case(n[1, 0], [lambda: b, lambda: -b]), -B),
    (lambda a, b, n: repeat(10, lambda s: [{"p": s["q"], "q": s["p"] + s["q"]}], {"q": 1, "p": 0})["p"], 55),
    (lambda a, b, n: F.while_loop(lambda go, i: go, lambda go, i: (i < 2, i + 1), [b[0] > 0, 0])[1], 3),
]


@pytest.mark.parametrize(("function", "expected"), FUNCTIONS)
def test_functions(function, expected):
    assert_builds(function, expected)


REFUSED = [
    (lambda a, b, n: a + n, "elementwise_add"),
    (lambda a, b, n: F.tanh(A), "must be a Variable"),
    (lambda a, b, n: F.add(a, "one"), "a number or an array"),
    (lambda a, b, n: a[0, 0, 0, 0], "too many indices"),
    (lambda a, b, n: a[2], "out of range"),
    (lambda a, b, n: a[b], "must hold integers"),
    (lambda a, b, n: a[[True]], "does not fit the dims"),
    (lambda a, b, n: 1 if b[0] > 0 else 2, "no value until the program runs"),
    (lambda a, b, n: F.data("a", [1]), "already has"),
    (lambda a, b, n: F.fc(F.data("free", [None, None]), 2), "must be known"),
    (lambda a, b, n: F.array_read(a, 0), "not a tensor array"),
    (lambda a, b, n: F.cond(b[0], lambda: a, lambda: a), "must be a bool"),
    (lambda a, b, n: F.cond(b > 0, lambda: a, lambda: a), "one element"),
    (lambda a, b, n: F.cond(b[0] > 0, lambda: a), "same number of values"),
    (lambda a, b, n: F.cond(b[0] > 0, lambda: a, lambda: F.create_array("float64")), "results differ"),
    (lambda a, b, n: F.while_loop(lambda: True, lambda: None, []), "at least one"),
    (lambda a, b, n: F.while_loop(lambda i, h: i < 2, lambda i, h: i, [0, a]), "must return 2 values"),
    (lambda a, b, n: F.while_loop(lambda i: i < 2, lambda i: i + 0.5, [0]), "changes a loop variable"),
    (lambda a, b, n: (kept := [], F.cond(b[0] > 0, lambda: kept.append(-a)), kept[0] + 1), "outside it"),
    (lambda a, b, n: a + build(lambda a, b, n: a, FEED)[2], "different programs"),
]


@pytest.mark.parametrize(("function", "message"), REFUSED)
def test_mistakes_are_named(function, message):
    with pytest.raises(PaddleCoreError, match=message):
        build(function, FEED)


def test_looking_a_variable_up_in_a_list_changes_nothing():
    program, (a, b, n), twin = build(lambda a, b, n: a * 2, FEED)
    before = program.serialize_to_string()
    assert twin in [None, "a", a, b, n, n, twin]
    assert a not in [twin, b, n]
    assert a != twin
    assert [a, b] != [twin, b]
    assert program.serialize_to_string() == before


def test_layers_make_and_share_parameters():
    program, startup, scope = F.Program(), F.Program(), Scope()
    with F.program_guard(program, startup), F.unique_name.guard():
        image = F.data("image", [None, 2, 3, 4], "float64")
        features = F.batch_norm(F.conv2d(image, 3, 1, act="tanh"))
        first, second = (F.fc(F.layer_norm(x), 5, weight_attr="shared") for x in (features, -features))
    assert {parameter.name: parameter.shape for parameter in program.all_parameters()} == {
        "conv2d_0.w_0": (3, 2, 1, 1),
        **dict.fromkeys(("conv2d_0.b_0", "batch_norm_0.b_0", *(f"batch_norm_0.w_{k}" for k in range(3))), (3,)),
        **{f"layer_norm_{k}.{kind}_0": (36,) for k in range(2) for kind in "wb"},
        **{"shared": (36, 5), "fc_0.b_0": (5,), "fc_1.b_0": (5,)},
    }
    run(startup, {}, [], scope)
    normalized, plus, minus = run(program, {"image": A[None]}, [features, first, second], scope)
    np.testing.assert_allclose(normalized.mean((0, 2, 3)), 0, atol=1e-9)
    np.testing.assert_allclose(plus, -minus)
    assert plus.shape == (1, 5)
    assert plus.any()


def test_no_module_hides_a_builder():
    assert [name for name in builders.__all__ if getattr(F, name) is not getattr(builders, name)] == []


@pytest.mark.parametrize("module", ["optimizer", "backward", "initializer", "clipping_and_decay", "nn"])
def test_any_module_can_be_imported_first(module):
    subprocess.run([sys.executable, "-c", f"import paddle_core.framework.{module}"], check=True)


def test_dims_given_as_numbers_stay_known_beside_tensors():
    def function(a, b, n):
        size = F.shape(a)[0]
        return [F.zeros([size, 5]), F.rand([size, 5]), a.reshape([size, 12]), b.expand([size, 4])]

    assert [result.shape for result in build(function, FEED)[2]] == [(-1, 5), (-1, 5), (-1, 12), (-1, 4)]
