"""Lays the weights that one run packs side by side, on huge pages.

Every run reads all of them once. Most are too small for a huge page of their own, and on small pages a product of few
rows spends much of its time on missing the TLB.
"""
from paddle_core.core.buffer cimport buffer_borrow, buffer_new, buffer_release, buffer_retain
from paddle_core.core.internal cimport PC_ALIGNMENT
from paddle_core.core.structs cimport PC_OUT_OF_MEMORY, pc_buffer, pc_fail, pc_tensor
from paddle_core.platform.system cimport pc_return_pages
from paddle_core.runtime.structs cimport Run


cdef extern from *:
    """
    #if defined(__SANITIZE_ADDRESS__)
    #define PC_SHARES_PAGES 0  /* so that the sanitizer sees where each buffer ends */
    #else
    #define PC_SHARES_PAGES 1
    #endif
    """
    const bint PC_SHARES_PAGES

cdef enum:
    LEAST_BLOCK_BYTES = 4 << 20  # enough to hold a huge page wherever it starts
    MOST_BLOCK_BYTES = 32 << 20  # unless one piece is larger
    LEAST_FIRST_PIECE = 64 << 10

cdef struct Piece:  # PC_ALIGNMENT bytes before its data
    pc_buffer* block  # counted
    size_t size


cdef size_t unpacked_bytes(const Run* run) noexcept nogil:
    # About what the run may still pack. The pages of an excess are never touched.
    cdef const pc_tensor* tensor
    cdef size_t total = 0
    cdef int index
    for index in range(run.plan.bound.count):
        tensor = &run.values[run.plan.bound.items[index]].tensor
        if tensor.data != NULL:
            total += tensor.buffer.size
    return total + total // 16  # packing pads, and adds what is folded


cdef void open_block(Run* run, size_t needed) noexcept nogil:
    # It opens none if the weights are few, or if memory is short.
    cdef size_t size = max(needed, min(unpacked_bytes(run), <size_t>MOST_BLOCK_BYTES))
    close_pages(run)
    if size >= LEAST_BLOCK_BYTES:
        run.weight_block = buffer_new(size, NULL, NULL)
        run.weight_block_used = 0


cdef inline bint has_room(const Run* run, size_t needed) noexcept nogil:
    return run.weight_block != NULL and run.weight_block_used + needed <= run.weight_block.size


cdef void release_piece(void* owner) noexcept nogil:
    cdef Piece piece = (<Piece*>owner)[0]
    pc_return_pages(owner, piece.size)
    buffer_release(piece.block, NULL)


cdef pc_buffer* lasting_buffer(Run* run, size_t size) noexcept nogil:
    cdef size_t needed = (size // PC_ALIGNMENT + 2) * PC_ALIGNMENT
    if PC_SHARES_PAGES and size >= LEAST_FIRST_PIECE and not has_room(run, needed):
        open_block(run, needed)
    if not has_room(run, needed):
        return buffer_new(size, NULL, &run.error)
    cdef Piece* piece = <Piece*>(<char*>run.weight_block.data + run.weight_block_used)
    cdef pc_buffer* buffer = buffer_borrow(<char*>piece + PC_ALIGNMENT, size, release_piece, piece)
    if buffer == NULL:
        pc_fail(&run.error, PC_OUT_OF_MEMORY, "out of memory: could not keep a packed weight")
        return NULL
    piece[0] = Piece(run.weight_block, needed)
    buffer_retain(run.weight_block)
    run.weight_block_used += needed
    return buffer


cdef void close_pages(Run* run) noexcept nogil:
    buffer_release(run.weight_block, NULL)
    run.weight_block = NULL
