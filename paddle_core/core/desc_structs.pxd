# Private: how a program lies in memory.
#
# A program is a few flat tables whose rows refer to each other by index, so a clone is one memcpy
# a table. Every string is interned, and named by its row in NAMES; row 0 is the empty string.
# A pointer into a table is borrowed until the program's next edit. The index of a variable or an
# op lasts until it is removed; `serial` tells it from a later tenant of the same row.
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t


cdef enum pc_table_id:
    TABLE_BLOCKS   # pc_block_desc
    TABLE_VARS     # pc_var_desc
    TABLE_OPS      # pc_op_desc
    TABLE_ENTRIES  # pc_entry
    TABLE_TENSORS  # pc_tensor_desc
    TABLE_WORDS    # int64_t: the items of every list
    TABLE_NAMES    # pc_name
    TABLE_TEXT     # char
    TABLE_BUCKETS  # uint32_t: open addressing over NAMES; 0 is a free bucket
    TABLE_COUNT


cdef enum pc_attr_type:  # Paddle's AttrType, and what one item is in WORDS
    ATTR_INT = 0
    ATTR_FLOAT = 1      # the bits of a float
    ATTR_STRING = 2     # a name
    ATTR_INTS = 3
    ATTR_FLOATS = 4
    ATTR_STRINGS = 5
    ATTR_BOOL = 6
    ATTR_BOOLS = 7
    ATTR_BLOCK = 8      # a block's index, which may be out of range
    ATTR_LONG = 9
    ATTR_BLOCKS = 10
    ATTR_LONGS = 11
    ATTR_FLOAT64S = 12  # the bits of a double
    ATTR_VAR = 13       # a name
    ATTR_VARS = 14
    ATTR_FLOAT64 = 15
    ATTR_SCALAR = 16    # a pc_scalar
    ATTR_SCALARS = 17


cdef enum pc_role:  # what an entry is; the numbers are its field in the OpDesc message
    ROLE_INPUT = 1
    ROLE_OUTPUT = 2
    ROLE_ATTR = 4


cdef enum pc_flag:  # the numbers are the flag's field in its message
    FLAG_PERSISTABLE = 3
    FLAG_NEED_CHECK_FEED = 4
    FLAG_IS_PARAMETER = 5
    FLAG_STOP_GRADIENT = 6
    FLAG_IS_TARGET = 5  # of an op


cdef enum:
    NO_INDEX = -1
    SCALAR_WORDS = 4
    SCALAR_BOOL = 1
    SCALAR_LONG = 2
    SCALAR_FLOAT64 = 3
    SCALAR_COMPLEX = 4
    # Fields of the VarType message
    FIELD_SELECTED_ROWS = 2
    FIELD_DENSE_TENSOR = 3
    FIELD_TENSOR_ARRAY = 4
    FIELD_READER = 5
    FIELD_STRING = 8
    FIELD_STRINGS = 9
    FIELD_VOCAB = 10
    FIELD_SPARSE_COO = 11
    FIELD_SPARSE_CSR = 12


cdef struct pc_table:
    void* rows  # owned
    uint32_t count
    uint32_t capacity


cdef struct pc_span:  # consecutive rows of a table
    uint32_t start
    uint32_t count


cdef struct pc_name:
    pc_span text
    uint32_t hash
    int32_t first_var  # heads the variables of this name, at most one a block


# `unknown`, here and below, names the bytes of the message's fields that the schema lacks.
cdef struct pc_scalar:
    int64_t kind
    int64_t value
    int64_t imaginary
    int64_t unknown


cdef struct pc_entry:  # a slot, whose type is ATTR_VARS, or an attribute
    uint32_t name
    int32_t role
    int32_t type
    uint32_t unknown
    pc_span items  # in WORDS; empty for a single value that the file left out


cdef struct pc_tensor_desc:
    int32_t field  # each container type has a description of its own, and a reader several
    int32_t dtype
    int32_t lod_level
    bint has_lod_level
    pc_span dims  # in WORDS
    uint32_t unknown
    uint32_t outer_unknown  # of the message that adds lod_level


cdef struct pc_node:  # what a variable and an op have in common
    uint64_t serial  # never reused in this program; 0 in a free row
    uint64_t original_id
    int32_t block    # in a free row, the next free row
    uint32_t name    # an op's type
    pc_span entries  # in ENTRIES, in stored order
    uint32_t flags   # bit 1 << pc_flag
    uint32_t flags_present
    uint32_t unknown


cdef struct pc_op_desc:
    pc_node node


cdef struct pc_var_desc:
    pc_node node
    int32_t type
    pc_span tensors  # in TENSORS
    uint32_t type_unknown
    uint32_t reader_unknown
    bint has_reader
    bint type_is_stored  # as read from a file, so the writer adds no default description
    int32_t previous     # in the block's stored order
    int32_t next
    int32_t next_of_name


cdef struct pc_block_desc:
    int32_t stored_index
    int32_t parent
    int32_t forward
    bint has_forward
    int32_t first_var
    int32_t last_var
    uint32_t var_count
    pc_span ops  # in WORDS: rows of OPS
    uint32_t op_capacity
    uint32_t unknown


cdef struct pc_program:
    pc_table tables[<int>TABLE_COUNT]
    int32_t free_var
    int32_t free_op
    uint64_t last_serial
    uint64_t revision    # grows at every edit
    uint64_t tidy_bytes  # the size when it last held no garbage
    int64_t version
    bint has_version
    bint has_version_number
    uint32_t version_unknown
    uint32_t unknown     # the op version map is carried here, untouched


cdef inline uint32_t row_count(const pc_program* program, pc_table_id table) noexcept nogil:
    return program.tables[<int>table].count


cdef inline pc_block_desc* block_at(const pc_program* program, size_t row) noexcept nogil:
    return <pc_block_desc*>program.tables[<int>TABLE_BLOCKS].rows + row


cdef inline pc_var_desc* var_at(const pc_program* program, size_t row) noexcept nogil:
    return <pc_var_desc*>program.tables[<int>TABLE_VARS].rows + row


cdef inline pc_op_desc* op_at(const pc_program* program, size_t row) noexcept nogil:
    return <pc_op_desc*>program.tables[<int>TABLE_OPS].rows + row


cdef inline pc_entry* entry_at(const pc_program* program, size_t row) noexcept nogil:
    return <pc_entry*>program.tables[<int>TABLE_ENTRIES].rows + row


cdef inline pc_tensor_desc* tensor_at(const pc_program* program, size_t row) noexcept nogil:
    return <pc_tensor_desc*>program.tables[<int>TABLE_TENSORS].rows + row


cdef inline int64_t* word_at(const pc_program* program, size_t row) noexcept nogil:
    return <int64_t*>program.tables[<int>TABLE_WORDS].rows + row


cdef inline pc_name* name_at(const pc_program* program, size_t row) noexcept nogil:
    return <pc_name*>program.tables[<int>TABLE_NAMES].rows + row


cdef inline const char* name_text(const pc_program* program, size_t name) noexcept nogil:
    """Not NUL-terminated."""
    return <const char*>program.tables[<int>TABLE_TEXT].rows + name_at(program, name).text.start


cdef inline uint32_t name_length(const pc_program* program, size_t name) noexcept nogil:
    return name_at(program, name).text.count


cdef inline int32_t block_op(const pc_program* program, size_t block, size_t position) noexcept nogil:
    """The row of a block's op."""
    return <int32_t>word_at(program, block_at(program, block).ops.start)[position]


cdef inline bint is_block(const pc_program* program, int64_t index) noexcept nogil:
    return 0 <= index < row_count(program, TABLE_BLOCKS)


cdef inline bint node_flag(const pc_node* node, int flag) noexcept nogil:
    return node.flags >> flag & 1


cdef inline void node_set_flag(pc_node* node, int flag, bint value) noexcept nogil:
    node.flags = node.flags & ~(1u << flag) | <uint32_t>(value != 0) << flag
    node.flags_present |= 1u << flag


cdef inline bint holds_names(int32_t type) noexcept nogil:
    return type in (ATTR_STRING, ATTR_STRINGS, ATTR_VAR, ATTR_VARS)


cdef inline bint holds_scalars(int32_t type) noexcept nogil:
    return type in (ATTR_SCALAR, ATTR_SCALARS)


cdef inline bint holds_list(int32_t type) noexcept nogil:
    return type in (
        ATTR_INTS, ATTR_FLOATS, ATTR_STRINGS, ATTR_BOOLS, ATTR_BLOCKS, ATTR_LONGS, ATTR_FLOAT64S, ATTR_VARS,
        ATTR_SCALARS,
    )


cdef inline bint field_has_lod(int32_t field) noexcept nogil:
    return FIELD_DENSE_TENSOR <= field <= FIELD_READER
