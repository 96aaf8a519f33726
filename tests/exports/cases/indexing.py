"""Reading and writing through Python's index syntax."""

import paddle

from .table import floats, functions, ints, named

X = floats(3, 4, 5)
INDEX = ints(2, high=3)

functions(
    X,
    getitem_basic=lambda x: [x[1], x[:, -1], x[..., 1:3], x[None, :, None, 2], x[1, 2, 3], x[:, 1:-1, :100]],
    getitem_steps=lambda x: [x[::2], x[:, ::-1], x[1, 3:0:-2, 1::3], x[..., ::2, 0]],
    getitem_backwards=lambda x: [x[:, -2::-2, :0:-1], x[:, paddle.shape(x)[0] :: -1], x[::-1, 1:, 9:-9:-3]],
    getitem_computed=lambda x: [x[:, : paddle.shape(x)[0]], x[:, paddle.shape(x)[0] - 1], x[:, : x.shape[0] : 2]],
    getitem_lists=lambda x: [x[[2, 0]], x[:, [1, 3], [0, 4]], x[[0, 1], :, [2, 3]], x[..., [4, 0]]],
    getitem_mask=lambda x: [x[x > 0], x[x[:, 0, 0] > -1], x[:, x[0, :, 0] > -1]],
    fixed_too=True,
)
functions(
    X,
    INDEX,
    getitem_tensor=lambda x, i: [x[i], x[:, i], x[i, i], x[i, :, i], x[i[0]], x[1:, i, 1:4], x[i[:, None], i]],
    fixed_too=True,
)


def setitem_scalar(x):
    y = x * 2
    y[0] = 1.5
    y[:, 1:3, ::2] = -1
    y[..., -1] = 7
    y[1, ::-2] = 4
    return y


def setitem_tensor(x):
    y = x * 2
    before = y + 1
    y[:, 0] = x[:, 1]
    y[1, :, 1:3] = x[0, 0, :2]
    y[:, paddle.shape(x)[0]] = x[:, 2] * 3
    y[:, :, 0] += 1
    return y, before


def setitem_mask(x):
    y = x * 2
    y[x > 1] = 0
    y[x[:, :, 0] < -1] = 5
    return y


def setitem_index(x, index):
    y = x * 2
    y[index] = 3
    y[:, [0, 2]] = x[:, :2]
    y[[0, 1], [1, 3]] = x[0, 0]
    return y


def setitem_integers(x):
    y = x + 1
    y[1] = 2**40
    flags = x > 4
    flags[:, 0] = True
    return y, flags


functions(X, fixed_too=True, **named(setitem_scalar, setitem_tensor, setitem_mask))
functions(X, INDEX, fixed_too=True, **named(setitem_index))
functions(ints(3, 4, high=9), **named(setitem_integers))
functions(
    X,
    fixed_too=True,
    paddle3_only=True,
    getitem_negative_list=lambda x: x[..., [-1, 0]],
)
