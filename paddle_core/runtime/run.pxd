# Runs a plan without the GIL. Any number of threads may run one plan at once.
from paddle_core.core.scope cimport pc_scope
from paddle_core.core.structs cimport pc_value
from paddle_core.runtime.structs cimport Plan, RunOptions, RunReport

# `feeds` has plan.feeds.count values, which are shared and never changed. `results` has
# plan.fetches.count initialised values, which are replaced with row-major values that the caller
# owns alone. `report` is filled, and the caller owns its `events` and `exception`.
# Returns 0, or PC_FAILED with the results empty and the scope as it was.
cdef int plan_run(Plan* plan, pc_scope* scope, const pc_value* feeds, pc_value* results,
                  const RunOptions* options, RunReport* report) noexcept nogil
# Call it once the plan is encoded, and before it runs.
cdef void plan_start(Plan* plan) noexcept nogil
# Frees the memory that the plan keeps between runs, apart from packed weights.
cdef void plan_drop_idle_runs(Plan* plan) noexcept nogil
# Frees all that runs have added to the plan. None may be running.
cdef void plan_finish(Plan* plan) noexcept nogil
