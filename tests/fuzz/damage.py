"""Seeded damage to model files. Most of it keeps a file well formed, so that it gets past the parser."""

import contextlib
import json
import struct

from tests.core.wire import varint
from tests.formats.test_damage import damaged_bytes, damaged_json
from tests.fuzz.seeds import Files
from tests.ops.harness.mutate import INTEGERS, REALS

# The paths of field numbers at which a ProgramDesc has a nested message.
BLOCK, VAR, OP = (1,), (1, 3), (1, 4)
MESSAGES = {BLOCK, VAR, OP, (*OP, 1), (*OP, 2), (*OP, 4), (*VAR, 2), (*VAR, 2, 3), (*VAR, 2, 3, 1)}
VARINT, FIXED64, BYTES, FIXED32 = 0, 1, 2, 5


def read_varint(data, position):
    value = shift = 0
    while data[position] & 0x80:
        value, shift, position = value | (data[position] & 0x7F) << shift, shift + 7, position + 1
    return value | data[position] << shift, position + 1


def decode(data, path=()):
    """A message as a list of [path, wire type, value]."""
    fields, position = [], 0
    while position < len(data):
        tag, position = read_varint(data, position)
        here, wire_type = (*path, tag >> 3), tag & 7
        if wire_type == VARINT:
            value, position = read_varint(data, position)
        else:
            size, position = read_varint(data, position) if wire_type == BYTES else (4 + 4 * (wire_type == 1), position)
            value, position = data[position : position + size], position + size
        fields.append([here, wire_type, decode(value, here) if here in MESSAGES and wire_type == BYTES else value])
    return fields


def encode(fields):
    parts = []
    for path, wire_type, value in fields:
        body = varint(value) if wire_type == VARINT else encode(value) if isinstance(value, list) else value
        parts += [varint(path[-1] << 3 | wire_type), varint(len(body)) if wire_type == BYTES else b"", body]
    return b"".join(parts)


def places(fields):
    for field in fields:
        yield fields, field
        if isinstance(field[2], list):
            yield from places(field[2])


def damaged_protobuf(data, rng):
    message = decode(data)
    everywhere = list(places(message))
    # Each kind of field is as likely as any other, however rare it is.
    kind = rng.choice(sorted({(field[0], field[1]) for _, field in everywhere}))
    alike = [place for place in everywhere if (place[1][0], place[1][1]) == kind]
    (parent, field), choice = rng.choice(alike), rng.random()
    if choice < 0.15:
        parent.remove(field)
    elif choice < 0.3:
        parent.insert(rng.randrange(len(parent) + 1), list(rng.choice(alike)[1]))
    elif choice < 0.5 or field[1] == BYTES:
        field[2] = rng.choice(alike)[1][2]
    elif field[1] == VARINT:
        field[2] = rng.choice([rng.choice(INTEGERS), rng.randrange(24), field[2] + rng.choice([-1, 1])])
    else:
        field[2] = struct.pack("<f" if field[1] == FIXED32 else "<d", rng.choice(REALS))
    return encode(message)


def scrambled(data, rng):
    return bytes(damaged_bytes(data.ljust(32, b"\0"), rng))  # padded, so that the cuts leave something


def damaged_program(data, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        if rng.random() < 0.15:
            return scrambled(data, rng)
        try:
            data = damaged_json(data, rng) if data.startswith(b"{") else damaged_protobuf(data, rng)
        except (IndexError, TypeError, UnicodeError, RecursionError, json.JSONDecodeError):  # no longer well formed
            return scrambled(data, rng)
    return data


def damaged_safetensors(data, rng):
    """One value of the header is replaced, and its size kept right."""
    end = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:end])
    holder, key = header, rng.choice(list(header))
    while isinstance(inner := holder[key], dict | list) and inner and rng.random() < 0.8:
        holder, key = inner, rng.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
    holder[key] = rng.choice([*INTEGERS, *REALS, None, True, [], {}, [[1]], "", "BF16", "BOOL", "I32", "C64"])
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data[end:]


def damaged_weights(data, rng):
    choice = rng.random()
    if choice > 0.6 and data[8:10] == b'{"':
        with contextlib.suppress(ValueError, IndexError):  # it may have been damaged before
            return damaged_safetensors(data, rng)
    if choice < 0.1:
        return data[: rng.randrange(len(data))]
    cut = 64 if choice < 0.5 else len(data)  # most of a file is numbers, so aim at the first header
    return scrambled(data[:cut], rng) + data[cut:]


def damaged_archive(data, rng):
    """A tar header gets its checksum mended, or no damage would get past that."""
    headers = [start for start in range(0, len(data), 512) if data[start + 257 : start + 262] == b"ustar"]
    if not headers or rng.random() < 0.3:
        return scrambled(data, rng)
    data, start = bytearray(data), rng.choice(headers)
    for _ in range(rng.choice([1, 2, 4])):
        place = rng.choice([0, 124, 125, 134, 156, 156, 157, 482, rng.randrange(512)])  # name, size, type, link
        if start + place < len(data):
            data[start + place] = rng.choice(b"\0\x80\xff/.-01257KLSgx")
    data[start + 148 : start + 156] = b" " * 8
    data[start + 148 : start + 155] = b"%06o\0" % sum(data[start : start + 512])
    return bytes(data)


def damaged_files(files, rng):
    if files.params and rng.random() < 0.25:
        return Files(files.program, damaged_weights(files.params, rng))
    return Files(damaged_program(files.program, rng), files.params)
