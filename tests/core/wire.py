"""Protobuf written by hand, so that the reader is tested against something other than the writer."""


def varint(value):
    value &= (1 << 64) - 1
    low, rest = value & 0x7F, value >> 7
    return bytes([low | 0x80]) + varint(rest) if rest else bytes([low])


def number(field, value):
    return varint(field << 3) + varint(value)


def fixed(field, data):
    return varint(field << 3 | (5 if len(data) == 4 else 1)) + data


def message(field, *parts):
    body = b"".join(parts)
    return varint(field << 3 | 2) + varint(len(body)) + body


def attr(name, attr_type, *parts):
    return message(4, message(1, name), number(2, attr_type), *parts)


def op(op_type, *parts):
    return message(4, message(3, op_type), *parts)


def var(name, *parts, var_type=(b"\x08\x07",)):
    return message(3, message(1, name), message(2, *var_type), *parts)


def block(index, parent, *parts):
    return message(1, number(1, index), number(2, parent), *parts)


def owner_of(index):
    return op(b"while", attr(b"sub_block", 8, number(12, index)))
