# cython: boundscheck=False, wraparound=False
"""A program's tables, its interned names, and copying."""
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from paddle_core.core.desc_structs cimport *
from paddle_core.core.memory cimport mem_free, mem_resize, mem_zeroed


cdef extern from * nogil:
    """
    static inline uint64_t fold_product(uint64_t a, uint64_t b) {
        __uint128_t product = (__uint128_t)a * b;
        return (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    """
    uint64_t fold_product(uint64_t a, uint64_t b) noexcept


cdef enum:
    FIRST_ROWS = 16
    GARBAGE_ALLOWANCE = 1 << 16  # bytes; keeps small programs from collecting often

cdef size_t[<int>TABLE_COUNT] ROW_SIZE = [
    sizeof(pc_block_desc), sizeof(pc_var_desc), sizeof(pc_op_desc), sizeof(pc_entry), sizeof(pc_tensor_desc),
    sizeof(int64_t), sizeof(pc_name), sizeof(char), sizeof(uint32_t),
]
# Python's per-process string hash seeds ours, so that no file can be made to collide.
cdef uint64_t SEED = <uint64_t><int64_t>hash("paddle_core") ^ 0x9E3779B97F4A7C15ULL
cdef uint64_t SECOND_SEED = fold_product(SEED, 0xBF58476D1CE4E5B9ULL)


cdef int table_reserve(pc_program* program, pc_table_id table, size_t more) noexcept nogil:
    cdef pc_table* target = &program.tables[<int>table]
    if more <= target.capacity - target.count and target.rows != NULL:
        return 0
    if more > <size_t>INT32_MAX - target.count:
        return -1
    cdef size_t capacity = max(target.count + more, 2 * <size_t>target.capacity, <size_t>FIRST_ROWS)
    capacity = min(capacity, <size_t>INT32_MAX)
    cdef void* rows = mem_resize(target.rows, capacity, ROW_SIZE[<int>table])
    if rows == NULL:
        return -1
    target.rows = rows
    target.capacity = capacity
    return 0


cdef int64_t table_add(pc_program* program, pc_table_id table, size_t count) noexcept nogil:
    if table_reserve(program, table, count):
        return -1
    program.tables[<int>table].count += count
    return row_count(program, table) - count


cdef int64_t span_extend(pc_program* program, pc_table_id table, pc_span* span) noexcept nogil:
    cdef bint at_end = span.start + span.count == row_count(program, table)
    cdef int64_t start = table_add(program, table, 1 if at_end else span.count + 1)
    cdef size_t size = ROW_SIZE[<int>table]
    cdef char* rows = <char*>program.tables[<int>table].rows
    if start < 0:
        return -1
    if not at_end:
        memcpy(rows + start * size, rows + span.start * size, span.count * size)
        span.start = start
    span.count += 1
    return span.start + span.count - 1


cdef inline uint64_t load(const char* text, size_t size) noexcept nogil:
    cdef uint64_t bits = 0
    memcpy(&bits, text, size)
    return bits


cdef inline uint32_t text_hash(const char* text, size_t length) noexcept nogil:
    cdef uint64_t first, last, state = SEED + length
    cdef const char* end = text + length
    if length >= 8:
        while end - text > 16:
            state = fold_product(load(text, 8) ^ SECOND_SEED, load(text + 8, 8) ^ state)
            text += 16
        first, last = load(end - min(length, <size_t>16), 8), load(end - 8, 8)
    elif length >= 4:
        first, last = load(text, 4), load(end - 4, 4)
    else:
        first, last = load(text, 1) << 8 | load(text + length // 2, 1), load(end - 1, 1)
    return <uint32_t>fold_product(fold_product(first ^ SECOND_SEED, last ^ state), SEED)


cdef inline uint32_t* find_bucket(
    const pc_program* program, const char* text, size_t length, uint32_t hash
) noexcept nogil:
    """The bucket that holds the string, or the free one where it belongs."""
    cdef uint32_t* buckets = <uint32_t*>program.tables[<int>TABLE_BUCKETS].rows
    cdef uint32_t mask = row_count(program, TABLE_BUCKETS) - 1
    cdef uint32_t position = hash & mask
    cdef const pc_name* name
    while buckets[position]:
        name = name_at(program, buckets[position])
        if name.hash == hash and name.text.count == length:
            if memcmp(name_text(program, buckets[position]), text, length) == 0:
                break
        position = (position + 1) & mask
    return buckets + position


cdef int grow_buckets(pc_program* program) noexcept nogil:
    cdef pc_table* table = &program.tables[<int>TABLE_BUCKETS]
    cdef size_t count = max(4 * <size_t>table.count, <size_t>FIRST_ROWS)
    cdef uint32_t* buckets = <uint32_t*>mem_zeroed(count, sizeof(uint32_t)) if count <= INT32_MAX else NULL
    cdef uint32_t name, position
    if buckets == NULL:
        return -1
    for name in range(1, row_count(program, TABLE_NAMES)):
        position = name_at(program, name).hash & (count - 1)
        while buckets[position]:
            position = (position + 1) & (count - 1)
        buckets[position] = name
    mem_free(table.rows)
    table.rows = buckets
    table.count = table.capacity = count
    return 0


cdef int64_t name_find(const pc_program* program, const char* text, size_t length) noexcept nogil:
    if length == 0:
        return 0
    cdef uint32_t name = find_bucket(program, text, length, text_hash(text, length))[0]
    return <int64_t>name if name else NO_INDEX


cdef int64_t name_intern(pc_program* program, const char* text, size_t length) noexcept nogil:
    if length == 0:
        return 0
    cdef uint32_t hash = text_hash(text, length)
    cdef uint32_t* bucket = find_bucket(program, text, length, hash)
    if bucket[0]:
        return bucket[0]
    if row_count(program, TABLE_NAMES) >= row_count(program, TABLE_BUCKETS) // 2:
        if grow_buckets(program):
            return -1
        bucket = find_bucket(program, text, length, hash)
    if table_reserve(program, TABLE_NAMES, 1):
        return -1
    cdef int64_t start = table_add(program, TABLE_TEXT, length)
    if start < 0:
        return -1
    memcpy(<char*>program.tables[<int>TABLE_TEXT].rows + start, text, length)
    bucket[0] = table_add(program, TABLE_NAMES, 1)
    name_at(program, bucket[0])[0] = pc_name(pc_span(start, length), hash, NO_INDEX)
    return bucket[0]


cdef void name_link(pc_program* program, int32_t var) noexcept nogil:
    cdef pc_name* name = name_at(program, var_at(program, var).node.name)
    var_at(program, var).next_of_name = name.first_var
    name.first_var = var


cdef void name_unlink(pc_program* program, int32_t var) noexcept nogil:
    cdef int32_t* link = &name_at(program, var_at(program, var).node.name).first_var
    while link[0] != var:
        link = &var_at(program, link[0]).next_of_name
    link[0] = var_at(program, var).next_of_name


cdef int program_init(pc_program* program) noexcept nogil:
    cdef int table
    memset(program, 0, sizeof(pc_program))
    program.free_var = program.free_op = NO_INDEX
    for table in range(<int>TABLE_BUCKETS):
        if table_reserve(program, <pc_table_id>table, 1):
            return -1
    name_at(program, table_add(program, TABLE_NAMES, 1))[0] = pc_name(pc_span(0, 0), 0, NO_INDEX)
    return grow_buckets(program)


cdef void program_clear(pc_program* program) noexcept nogil:
    cdef int table
    for table in range(<int>TABLE_COUNT):
        mem_free(program.tables[table].rows)
    memset(program, 0, sizeof(pc_program))


cdef int copy_table(pc_program* program, const pc_program* source, int table) noexcept nogil:
    """Fills an empty table."""
    cdef const pc_table* original = &source.tables[table]
    if table_add(program, <pc_table_id>table, original.count) < 0:
        return -1
    memcpy(program.tables[table].rows, original.rows, original.count * ROW_SIZE[table])
    return 0


cdef int program_init_copy(pc_program* program, const pc_program* source) noexcept nogil:
    cdef int table
    program[0] = source[0]
    memset(program.tables, 0, sizeof(program.tables))
    for table in range(<int>TABLE_COUNT):
        if copy_table(program, source, table):
            return -1
    return 0


cdef void program_move(pc_program* program, pc_program* source) noexcept nogil:
    cdef uint32_t row
    if program.last_serial:
        for row in range(row_count(source, TABLE_VARS)):
            if var_at(source, row).node.serial:
                var_at(source, row).node.serial += program.last_serial
        for row in range(row_count(source, TABLE_OPS)):
            if op_at(source, row).node.serial:
                op_at(source, row).node.serial += program.last_serial
    source.last_serial += program.last_serial
    source.revision = program.revision + 1
    program_clear(program)
    program[0] = source[0]
    memset(source, 0, sizeof(pc_program))


include "desc_copy.pxi"
