# Private: a plan, which is immutable and shared, and a run, which one thread owns at a time.
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t, intptr_t, uint64_t

from paddle_core.core.arena cimport Ints
from paddle_core.core.op cimport pc_attr, pc_cpu, pc_op, pc_op_fn
from paddle_core.core.scope cimport Key, Transaction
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

# A value that is computed from weights, in the table of derived.pyx.
cdef struct Derived:
    Derived* next  # in its bucket
    uint64_t key
    int64_t refs
    uint64_t filler  # the thread that is computing it, or 0
    uint64_t forks   # fork_count() as that thread began
    pc_value value   # empty until it is filled, and then never changed

cdef struct Hold:
    Hold* next
    int32_t request    # which of a kernel's requests it answers; below 0, which of an instruction's outputs
    uint64_t purpose   # what it is, and for which scope
    uint64_t key       # these two repeat the entry's, whose cache line other threads write
    const void* data
    Derived* entry     # counted
    int64_t patience   # in a run's list: the uses that must pass before its sources may be stowed

cdef struct Instruction

cdef struct Block:
    Instruction* instructions
    int32_t count
    Ints locals  # cleared each time the block has run

cdef struct Instruction:
    InstructionKind kind
    int32_t id             # its place in Run.ops, and in Plan.holds
    pc_op_fn infer
    pc_op_fn run
    Ints inputs            # variables
    int32_t* input_flags
    Ints outputs
    Ints cleared           # the outputs that must be emptied first
    Ints moves             # (from, to): an output that is also an input is made elsewhere first
    Ints frees
    Ints final_updates     # (input, output, place in Plan.stored): it renews a variable that nothing later touches
    Ints attr_inputs       # (attribute, is a list, n, n variables) for each attribute read from tensors
    uint64_t dtypes        # a bit for each dtype that the first input may have; 0 for any
    bint raw
    bint channels_last
    bint keeps_rows
    intptr_t variant
    uint64_t unwanted
    uint64_t signature     # equal in any plan for ops that compute the same from the same inputs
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
    Key* names      # by variable
    Ints feeds
    Ints fetches
    Ints bound      # read from the scope as a run starts
    Ints stored     # written back as it ends
    Ints weights    # what the prologue reads
    Ints folded     # what it leaves, kept from run to run
    Ints unstored   # the variables that are neither stored nor folded
    Ints uint16s    # those of `bound` that are declared uint16, which a scope takes for bfloat16
    Ints* prologue_reads  # by position in the prologue
    bint reads_stored     # some variable is both bound and stored
    bint has_users_ops    # which may take long on any input
    bint poison
    bint bfloat16         # its body may multiply in it
    # What runs change.
    Hold** holds    # by instruction
    Hold* prologue_holds
    Plan* next      # in the list of all plans
    Plan** link     # what points to it there; NULL until it has started
    IdleRuns idle

cdef struct TraceEvent:
    int32_t instruction
    int64_t begin_ns
    int64_t end_ns
    int64_t live_bytes
    int32_t dtype  # in which it computed, or -1
    bint fell_back

cdef struct RunOptions:
    int64_t memory_limit
    int64_t timeout_ns  # 0 for none
    bint trace
    # If not NULL, called when the results are ready and nothing is written yet. If it fails, so does the run.
    int (*deliver)(Run* run, void* recipient) noexcept nogil
    void* recipient

cdef struct RunReport:
    int64_t peak_bytes
    int64_t current_bytes
    TraceEvent* events   # owned, from mem_alloc
    int64_t event_count
    int32_t status
    PyObject* exception  # owned: what Python code raised, or NULL
    char message[REPORT_SIZE]

cdef struct Run:
    pc_pool pool  # first, so that an op finds its run through op.pool
    Plan* plan
    pc_value* values  # by variable
    pc_op* ops        # by instruction
    Transaction transaction  # its reads and writes are Plan.bound and Plan.stored
    Hold** holds      # by instruction
    int64_t derived_bytes  # all that it has held of what is derived from weights
    int64_t needed_ms      # when a run last needed the memory that it keeps
    uint64_t folded_from  # the versions of the weights that `folded` was made from, or 0
    pc_cpu cpu
    # Of the op that is running.
    const Instruction* instruction
    pc_buffer* scratch
    const pc_tensor* taken_over  # an input whose buffer an output now uses too
    int32_t derived_count
    pc_buffer* stows_into  # of what pc_op_derived last returned, if its sources may be stowed now
    pc_error error
    # Of this call.
    RunOptions options
    RunReport* report
    int64_t deadline_ns
    bint handles_signals
    int64_t signals_checked_ns
    bint signalled  # a signal handler has raised
    bint abandoned  # a kernel has skipped work because the run is to stop, though it may report success
    int32_t poll_interval  # in instructions
    int32_t until_poll
    int64_t event_capacity
    pc_buffer* weight_block  # counted, or NULL: see weight_pages.pyx
    size_t weight_block_used
    int (*run_block)(Run* run, const Block* block) noexcept nogil
    int64_t notes[256]  # PC_OP_NOTES_SIZE bytes


cdef inline Run* run_of(const pc_op* op) noexcept nogil:
    return <Run*>op.pool
