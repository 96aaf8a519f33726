from paddle_core.core.arena cimport Arena
from paddle_core.runtime.structs cimport Plan


# Writes `graph` into `plan`, in memory that `arena` owns. Returns the nodes by instruction id; the
# Python objects that the plan points to, which must outlive it; and the names that each tape holds.
cdef tuple encode_plan(Plan* plan, Arena arena, object graph, set read_first)
