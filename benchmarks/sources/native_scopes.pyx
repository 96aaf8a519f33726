# distutils: language = c++
# cython: language_level=3, freethreading_compatible=True
"""The loops of the scopes suite that run without the GIL."""
from cython.operator cimport dereference
from libcpp.string cimport string
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from paddle_core.core cimport (
    Scope, pc_prepared, pc_prepared_of, pc_prepared_run, pc_raise, pc_scope, pc_scope_drop_kids, pc_scope_find_var,
    pc_scope_new_scope, pc_scope_var, pc_var,
)


cdef class Lookups:
    """The same names in a Scope and in a std::unordered_map. Both are looked up by ready-made std::strings."""

    cdef Scope scope
    cdef unordered_map[string, pc_var*] table
    cdef vector[string] queries

    def __init__(self, names, queries):
        self.scope = Scope()
        for name in names:
            self.table[name] = pc_scope_var(self.scope.ptr, name, len(name))
        self.queries = queries

    def in_scope(self):
        cdef string* query
        cdef size_t index, found = 0
        with nogil:
            for index in range(self.queries.size()):
                query = &self.queries[index]
                found += <size_t>pc_scope_find_var(self.scope.ptr, query.data(), query.size())
        return found

    def in_unordered_map(self):
        cdef size_t index, found = 0
        with nogil:
            for index in range(self.queries.size()):
                found += <size_t>dereference(self.table.find(self.queries[index])).second
        return found


def run_many(prepared, Scope scope not None, int count):
    """Runs a program from the scope's `x` to its `y`."""
    cdef pc_prepared* program = pc_prepared_of(prepared)
    cdef pc_var* feed
    cdef pc_var* result
    cdef int status = 0
    with nogil:
        while count > 0 and status == 0:
            feed = pc_scope_find_var(scope.ptr, b"x", 1)
            result = pc_scope_var(scope.ptr, b"y", 1)
            status = pc_prepared_run(program, scope.ptr, &feed, 1, &result, 1, 0)
            count -= 1
    if status != 0:
        pc_raise()


def churn(Scope scope not None, int count):
    """Makes a child with a few variables, looks them up, and drops it."""
    cdef const char* letters = b"abcdefgh"
    cdef pc_scope* kid
    cdef int _, index
    with nogil:
        for _ in range(count):
            kid = pc_scope_new_scope(scope.ptr)
            for index in range(8):
                pc_scope_var(kid, letters + index, 1)
                pc_scope_find_var(kid, letters + index // 2, 1)
            pc_scope_drop_kids(scope.ptr)
