# Private: a plan, which is immutable and shared, and a run, which one thread owns at a time.
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t, intptr_t, uint64_t

from paddle_core.core.arena cimport Ints
from paddle_core.core.op cimport pc_attr, pc_cpu, pc_op, pc_op_fn
from paddle_core.core.structs cimport pc_buffer, pc_error, pc_pool, pc_tensor, pc_value


cdef extern from "paddle_core/core/internal.h":
    pass

cdef enum:
    IDLE_RUNS = 16
    REPORT_SIZE = 2048

cdef enum InstructionKind:
    KIND_OP = 0
    # These four are graph.nodes.ControlKind.
    KIND_LOOP = 1
    KIND_BRANCH = 2
    KIND_BRANCH_IF_NONEMPTY = 3
    KIND_REPLAY = 4
    KIND_FUSED = 5   # an op, with `body` as its fallback
    KIND_ASSIGN = 6  # an op that needs no call when its input is an ordinary tensor

cdef enum:  # what Instruction.input_flags may hold
    INPUT_DIMS_ONLY = 1
    INPUT_DYING = 2

cdef enum:  # what the second number of a Instruction.saved entry may hold
    SAVE_AT_START = 1
    SAVE_DATA = 2

cdef struct Name:
    const char* text
    size_t length
    uint64_t hash

# Memory that an op derived from its inputs, such as packed weights.
cdef struct CacheEntry:
    CacheEntry* next
    uint64_t purpose   # what it is, and for which scope: a newer entry of one purpose replaces the older
    uint64_t contents  # what it is, and from which versions of the inputs
    int32_t ordinal    # which of the kernel's requests it answers
    pc_buffer* buffer

cdef struct SharedCache:
    int64_t users  # atomic: a lock that is tried and never waited for, so a fork cannot jam it
    CacheEntry* entries

cdef struct Instruction

cdef struct Block:
    Instruction* instructions
    int32_t count
    Ints locals  # cleared each time the block has run

cdef struct Instruction:
    InstructionKind kind
    int32_t id             # its place in Run.ops, and in Plan.caches
    pc_op_fn infer
    pc_op_fn run
    Ints inputs            # variables
    int32_t* input_flags
    Ints outputs
    Ints cleared           # the outputs that must be emptied first
    Ints moves             # (from, to): an output that is also an input is made elsewhere first
    Ints frees
    Ints attr_inputs       # (attribute, is a list, n, n variables) for each attribute read from tensors
    uint64_t dtypes        # a bit for each dtype that the first input may have; 0 for any
    bint raw
    bint channels_last
    intptr_t variant
    uint64_t unwanted
    int32_t* input_starts
    int32_t* output_starts
    pc_attr* attrs
    int32_t attr_count
    Block body
    # Control flow. `tape` names the pair: a forward instruction keeps step scopes only if it is not 0.
    uint64_t tape
    Ints saved             # forward: (variable, flags); replay: (position, stand-in)
    # For messages.
    const char* type
    int32_t block_index
    int32_t op_index

cdef struct Run

cdef struct IdleSlot:  # on a cache line of its own
    char before[64]
    Run* run  # atomic; may be NULL
    char after[56]

cdef struct IdleRuns:
    uint64_t last_users[IDLE_RUNS]  # atomic: the thread that last filled each slot. A stale one costs only time
    IdleSlot slots[IDLE_RUNS]

cdef struct Plan:
    uint64_t id
    Block prologue
    Block body
    int32_t variable_count
    int32_t instruction_count
    int64_t argument_count
    Name* names     # by variable
    Ints feeds
    Ints fetches
    Ints bound      # read from the scope as a run starts
    Ints stored     # written back as it ends
    Ints weights    # what the prologue reads
    Ints folded     # what it leaves, kept from run to run
    Ints unstored   # the variables that are neither stored nor folded
    int32_t* is_stored  # by variable
    bint poison
    SharedCache* caches
    IdleRuns idle

cdef struct TraceEvent:
    int32_t instruction
    int64_t begin_ns
    int64_t end_ns
    int64_t live_bytes

cdef struct RunOptions:
    int64_t memory_limit
    int64_t timeout_ns  # 0 for none
    bint check_signals  # the caller is Python's main thread
    bint trace

cdef struct RunReport:
    int64_t peak_bytes
    int64_t current_bytes
    TraceEvent* events   # owned, from mem_alloc
    int64_t event_count
    int32_t status
    PyObject* exception  # owned: what Python code raised, or NULL
    char message[REPORT_SIZE]

# Where a stored variable goes, as the run found it.
cdef struct Destination:
    void* var  # a counted pc_var*, or NULL if the scope had none
    int64_t edits

cdef struct Run:
    pc_pool pool  # first, so that an op finds its run through op.pool
    Plan* plan
    pc_value* values  # by variable
    pc_op* ops        # by instruction
    Destination* destinations  # as Plan.stored
    CacheEntry** caches  # by instruction: what this run used last, found without a lock
    uint64_t folded_from  # the versions of the weights that `folded` was made from, or 0
    void* scope
    pc_cpu cpu
    # Of the op that is running.
    const Instruction* instruction
    pc_buffer* scratch
    const pc_tensor* taken_over  # an input whose buffer an output now uses too
    int32_t derived_count
    pc_error error
    # Of this call.
    RunOptions options
    RunReport* report
    int64_t deadline_ns
    int64_t next_signal_check_ns
    uint64_t iterations
    int64_t event_capacity
    bint watched  # has a deadline or a trace, so each instruction needs a look at the clock
    int (*run_block)(Run* run, const Block* block) noexcept nogil
    int64_t notes[256]  # PC_OP_NOTES_SIZE bytes


cdef inline Run* run_of(const pc_op* op) noexcept nogil:
    return <Run*>op.pool
