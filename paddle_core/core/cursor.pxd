# Private: the one bounds-checked way to read untrusted bytes.
#
# A read past the end returns 0 or an empty cursor, sets `failed` and uses up the cursor, so a loop
# on `cursor_left` always ends and a caller may check `failed` once, after a run of reads.
from libc.stdint cimport uint8_t, uint64_t


cdef struct pc_cursor:
    const uint8_t* at
    const uint8_t* end
    bint failed


cdef enum:  # protobuf's wire types; a tag is `field << 3 | wire type`
    WIRE_VARINT = 0
    WIRE_FIXED64 = 1
    WIRE_BYTES = 2
    WIRE_FIXED32 = 5


cdef inline pc_cursor cursor_over(const void* data, size_t size) noexcept nogil:
    cdef pc_cursor cursor
    cursor.at = <const uint8_t*>data
    cursor.end = cursor.at + size
    cursor.failed = False
    return cursor


cdef inline size_t cursor_left(const pc_cursor* cursor) noexcept nogil:
    return cursor.end - cursor.at


cdef inline uint64_t cursor_fail(pc_cursor* cursor) noexcept nogil:
    cursor.failed = True
    cursor.at = cursor.end
    return 0


cdef inline pc_cursor cursor_take(pc_cursor* cursor, uint64_t size) noexcept nogil:
    """The next `size` bytes."""
    if size > cursor_left(cursor):
        size = cursor_fail(cursor)
    cursor.at += size
    return cursor_over(cursor.at - size, size)


cdef inline uint64_t cursor_fixed(pc_cursor* cursor, size_t size) noexcept nogil:
    """A little-endian integer of up to 8 bytes."""
    cdef pc_cursor part = cursor_take(cursor, size)
    cdef uint64_t value = 0
    cdef size_t i
    for i in range(cursor_left(&part)):
        value |= <uint64_t>part.at[i] << (8 * i)
    return value


cdef inline uint64_t cursor_varint(pc_cursor* cursor) noexcept nogil:
    cdef uint64_t value = 0
    cdef int shift = 0
    cdef uint8_t byte
    if cursor.at < cursor.end and cursor.at[0] < 0x80:
        cursor.at += 1
        return cursor.at[-1]
    while cursor.at < cursor.end and shift < 64:
        byte = cursor.at[0]
        cursor.at += 1
        value |= <uint64_t>(byte & 0x7F) << shift
        if byte < 0x80:
            return value
        shift += 7
    return cursor_fail(cursor)


cdef inline pc_cursor cursor_bytes(pc_cursor* cursor) noexcept nogil:
    """A length-prefixed string or message."""
    return cursor_take(cursor, cursor_varint(cursor))


cdef inline uint64_t cursor_number(pc_cursor* cursor, int wire_type) noexcept nogil:
    """The bits of a varint or of a fixed-width value."""
    if wire_type == WIRE_VARINT:
        return cursor_varint(cursor)
    if wire_type == WIRE_FIXED32 or wire_type == WIRE_FIXED64:
        return cursor_fixed(cursor, 4 if wire_type == WIRE_FIXED32 else 8)
    return cursor_fail(cursor)


cdef inline void cursor_skip(pc_cursor* cursor, uint64_t tag) noexcept nogil:
    """Passes over the value of the field whose tag was just read."""
    if tag < 8 or tag >> 32:
        cursor_fail(cursor)
    elif tag & 7 == WIRE_BYTES:
        cursor_bytes(cursor)
    else:
        cursor_number(cursor, tag & 7)
