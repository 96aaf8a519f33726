# A module that casts op.notes to a struct says `assert_fits_in_notes(sizeof(Struct))` at its top level.

cdef extern from "paddle_core/op.h":
    """
    #define assert_fits_in_notes(size) \
        do { _Static_assert((size) <= PC_OP_NOTES_SIZE, "the struct is larger than op.notes"); } while (0)
    """
    void assert_fits_in_notes(size_t size) noexcept
