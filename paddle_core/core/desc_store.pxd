# Private: a program's tables, its interned names, and copying.
#
# No desc function locks: calls on one program may overlap only if none of them edits it.
# Unless a comment says otherwise, a negative result means that memory ran out and nothing changed.
from libc.stdint cimport int32_t, int64_t, uint32_t

from paddle_core.core.desc_structs cimport pc_node, pc_program, pc_span, pc_table_id

# Makes a program with no blocks. After a failure it still needs `program_clear`.
cdef int program_init(pc_program* program) noexcept nogil
cdef void program_clear(pc_program* program) noexcept nogil
# As `program_init`, for a copy with the same rows and serials.
cdef int program_init_copy(pc_program* program, const pc_program* source) noexcept nogil
# Takes the contents of `source`, which is left cleared. Every earlier serial of `program` goes stale.
cdef void program_move(pc_program* program, pc_program* source) noexcept nogil
# Call before each edit. It may collect garbage, which renumbers names, entries and words.
cdef void program_begin_edit(pc_program* program) noexcept nogil
cdef void program_mark_tidy(pc_program* program) noexcept nogil

cdef int table_reserve(pc_program* program, pc_table_id table, size_t more) noexcept nogil
# Adds unset rows and returns the first.
cdef int64_t table_add(pc_program* program, pc_table_id table, size_t count) noexcept nogil
# Adds one unset row to a span, moving the span to the table's end if need be, and returns it.
cdef int64_t span_extend(pc_program* program, pc_table_id table, pc_span* span) noexcept nogil

# NO_INDEX if the program has no such string.
cdef int64_t name_find(const pc_program* program, const char* text, size_t length) noexcept nogil
# `text` must not point into this program, unless it is a whole name.
cdef int64_t name_intern(pc_program* program, const char* text, size_t length) noexcept nogil
# Enter or remove a variable under its name.
cdef void name_link(pc_program* program, int32_t var) noexcept nogil
cdef void name_unlink(pc_program* program, int32_t var) noexcept nogil

# These copy between two programs or within one. A variable keeps its own name and place.
cdef int copy_name(pc_program* program, const pc_program* source, uint32_t* name) noexcept nogil
cdef int copy_op(pc_program* program, pc_node* op, const pc_program* source, const pc_node* original) noexcept nogil
cdef int copy_var(pc_program* program, int32_t var, const pc_program* source, int32_t original) noexcept nogil
# The version and the op version map.
cdef int copy_header(pc_program* program, const pc_program* source) noexcept nogil
