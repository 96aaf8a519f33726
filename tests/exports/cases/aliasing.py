"""In-place changes to a tensor that has several names, through branches and loops."""

import paddle

from .table import floats, functions, named


def alias_detached(x):
    a = x * 2
    b = a.detach()
    b[0] = 9.0
    a[1] = 7.0
    return a + 0, b + 0


def alias_none_for_a_view(x):
    a = x * 2
    flat, row, copy = a.reshape([-1]), a[0], paddle.assign(a)
    a[0] = 9.0
    flat[5] = 7.0
    return a, flat, row + 0, copy + 0


def alias_read_in_loop(x):
    a = x * 2
    b = a
    for i in range(paddle.shape(x)[0]):
        a[i] = b.sum()
    return a


def alias_ends_after_one_iteration(x):
    a = x * 2
    b = a
    for i in range(paddle.shape(x)[0]):
        a[i] = b.sum()
        a = a + 1
    return a, b + 0


def alias_changed_by_its_outer_name(x):
    a = x * 2
    b = a
    for i in range(paddle.shape(x)[0]):
        b[i] = 5.0
        a = a + 1
    return a, b + 0


def alias_every_other_iteration(x):
    a, b = x * 2, x * 3
    c = a
    for i in range(paddle.shape(x)[0]):
        a[i] = c.sum()
        a, b = b, a
    return a, b, c + 0


def alias_chosen_by_a_branch(x):
    a, b = x * 2, x * 3
    if x.abs().sum() > 0:
        first, second = a, b
    else:
        first, second = b, a
    first[0] = 9.0
    b[1] = 7.0
    return a + 0, b + 0, first + 0, second + 0


def alias_changed_in_a_branch_in_a_loop(x):
    a = x * 2
    b = a
    for i in range(paddle.shape(x)[0]):
        if i == 1:
            a = a + b
        else:
            a[i] = b.max()
    return a, b + 0


def alias_none_in_a_list(x):
    a, rows = x * 2, []
    for i in range(paddle.shape(x)[0]):
        rows.append(a)
        a[i] = 9.0
    return a, paddle.stack(rows)


class Swish(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context, x):
        return x * paddle.nn.functional.sigmoid(x)

    @staticmethod
    def backward(context, gradient):
        return gradient


def pylayer(x):
    x.stop_gradient = False
    return Swish.apply(x * 2) + 1


functions(
    floats(3, 2),
    paddle3_only=True,
    **named(
        alias_detached,
        alias_none_for_a_view,
        alias_read_in_loop,
        alias_ends_after_one_iteration,
        alias_changed_by_its_outer_name,
        alias_every_other_iteration,
        alias_chosen_by_a_branch,
        alias_changed_in_a_branch_in_a_loop,
        alias_none_in_a_list,
        pylayer,
    ),
)
