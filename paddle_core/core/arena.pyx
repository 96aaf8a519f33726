"""C copies of Python values, all freed together."""
cimport cython
from libc.stdint cimport INT64_MAX, int32_t, int64_t

from paddle_core.core.memory cimport mem_free, mem_zeroed
from paddle_core.core.op cimport pc_attr

from paddle_core.core.errors import OutOfMemoryError

cdef enum:
    HEADER = 16
    FIRST_CHUNK = 2048
    LARGEST_CHUNK = 1 << 20


cdef int64_t toward_zero(double value) noexcept nogil:
    if value != value:
        return 0
    if abs(value) >= <double>INT64_MAX:
        return INT64_MAX if value > 0 else -INT64_MAX - 1
    return <int64_t>value


cdef int set_number(object value, int64_t* integer, double* real) except -1:
    real[0] = value
    integer[0] = toward_zero(real[0]) if isinstance(value, float) else <int64_t>value
    return 0


@cython.final
cdef class Arena:
    def __cinit__(self):
        self.next_size = FIRST_CHUNK
        self.kept = []

    def __dealloc__(self):
        cdef void* chunk
        while self.chunks != NULL:
            chunk = self.chunks
            self.chunks = (<void**>chunk)[0]
            mem_free(chunk)

    cdef void* take(self, size_t count, size_t item_size) except NULL:
        cdef size_t size = (count * item_size + 8) & ~<size_t>7
        cdef size_t chunk_size = max(size, self.next_size)
        cdef char* chunk
        if size > self.free_size:
            chunk = <char*>mem_zeroed(HEADER + chunk_size, 1)
            if chunk == NULL:
                raise OutOfMemoryError("out of memory while planning a run")
            (<void**>chunk)[0] = self.chunks
            self.chunks = chunk
            self.free_start = chunk + HEADER
            self.free_size = chunk_size
            self.next_size = min(2 * self.next_size, <size_t>LARGEST_CHUNK)
        self.free_start += size
        self.free_size -= size
        return self.free_start - size

    cdef Ints ints(self, object numbers) except *:
        cdef list items = numbers if type(numbers) is list else list(numbers)
        cdef Ints copy = Ints(<int32_t*>self.take(len(items), sizeof(int32_t)), len(items))
        cdef int32_t index
        for index in range(copy.count):
            copy.items[index] = items[index]
        return copy

    cdef const char* text(self, str text) except NULL:
        cdef bytes encoded = text.encode("utf-8", "surrogateescape")
        self.kept.append(encoded)
        return encoded

    cdef pc_attr* attrs(self, object declared, dict values) except NULL:
        cdef pc_attr* first = <pc_attr*>self.take(len(declared), sizeof(pc_attr))
        cdef pc_attr* attr = first
        cdef int64_t index
        for name, declaration in declared.items():
            value = values[name]
            attr.text = ""
            if isinstance(value, str):
                attr.text = self.text(value)
                attr.count = len(self.kept[-1])
                if value in declaration.choices:
                    attr.i = declaration.choices.index(value)
            elif isinstance(value, (int, float)):
                set_number(value, &attr.i, &attr.f)
            elif isinstance(value, (list, tuple)) and all([isinstance(item, (int, float)) for item in value]):
                attr.count = len(value)
                attr.ints = <int64_t*>self.take(attr.count, sizeof(int64_t))
                attr.floats = <double*>self.take(attr.count, sizeof(double))
                for index in range(attr.count):
                    set_number(value[index], <int64_t*>&attr.ints[index], <double*>&attr.floats[index])
            attr += 1
        return first
