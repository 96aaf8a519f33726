"""Python control flow, as Paddle translates it."""

import paddle

from .table import floats, functions, named

X = floats(3, 4)


def if_else(x):
    if x.sum() > 0:
        y, z = x * 2, x
    else:
        y, z = x - 1, x.abs()
    if x.sum() <= 0:
        y = y + z
    return y, z * 2


def while_counter(x):
    step = paddle.zeros([1], "int64")
    while step < 4:
        x = paddle.tanh(x) + x
        step += 1
    return x, step


def while_without_steps(x):
    y = x * 2
    while y.sum() > 1000:
        y = y - 1
    return y * 3


def while_swapping(x):
    first, second = x * 2, x * x
    for _ in range(paddle.shape(x)[0]):
        first, second = second, first + second
    return first, second, x * 2


def nested_loops_with_break(x):
    total = paddle.zeros([4])
    for row in range(paddle.shape(x)[0]):
        for column in range(row + 1):
            if x[row, column] > 1.5:
                break
            total = total + x[row] * x[row, column]
    return total


def list_append(x):
    rows = []
    for row in range(paddle.shape(x)[0]):
        rows.append(x[row] * 2)
    return paddle.stack(rows), paddle.concat(rows), rows[1], rows[-1]


def list_pop(x):
    rows = []
    for row in range(paddle.shape(x)[0]):
        rows.append(x[row] * 2)
    last = rows.pop()
    return paddle.stack(rows), last


def setitem_in_loop(x):
    result = paddle.zeros_like(x)
    for row in range(paddle.shape(x)[0]):
        result[row] = x[row] + result.sum()
    return result


def asserted(x):
    assert x.abs().sum() > 0
    return x * 2


functions(
    X,
    **named(
        if_else,
        while_counter,
        while_without_steps,
        while_swapping,
        nested_loops_with_break,
        list_append,
        list_pop,
        setitem_in_loop,
        asserted,
    ),
)
