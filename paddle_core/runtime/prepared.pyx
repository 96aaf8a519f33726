"""A planned program, and the way into a run from Python."""
cimport cython
from cpython.object cimport PyObject
from cpython.ref cimport Py_XDECREF
from libc.stdint cimport int64_t

from paddle_core.core.convert cimport tensor_to_array, value_from_object, value_to_object
from paddle_core.core.internal cimport pc_list
from paddle_core.core.memory cimport mem_alloc, mem_free
from paddle_core.core.scope cimport Scope, new_transient_scope, pc_scope, scope_of
from paddle_core.core.structs cimport (
    PC_BF16, PC_DENSE_TENSOR, PC_DENSE_TENSOR_ARRAY, PC_EMPTY, PC_SELECTED_ROWS, PC_STEP_SCOPES, PC_UINT16, pc_buffer,
    pc_error, pc_tensor, pc_value,
)
from paddle_core.core.value cimport list_length, value_clear, value_init, value_share
from paddle_core.core.variable cimport Variable, raise_error, var_of, var_store
from paddle_core.core.arena cimport Arena
from paddle_core.runtime.control_flow cimport Tape, frame_before, frame_values, tape_of
from paddle_core.runtime.interrupts cimport keep_exception
from paddle_core.runtime.plan cimport encode_plan
from paddle_core.runtime.run cimport plan_drop_idle_runs, plan_finish, plan_run, plan_start
from paddle_core.runtime.structs cimport Run, RunOptions, RunReport, TraceEvent

from numpy import ndarray

from paddle_core._forks import import_late
from paddle_core.core.errors import (
    InvalidArgumentError, LimitError, OutOfMemoryError, PaddleCoreError, UnsupportedError, from_status,
)
from paddle_core.core.limits import limits
from paddle_core.core.scope import _append_step_scope
from paddle_core.runtime.feeds import feed_spec

cdef enum:
    VALUES_ON_STACK = 16

cdef struct Delivery:  # borrowed, while a run lasts
    PyObject* prepared
    PyObject* scope
    PyObject* results  # a list to fill
    pc_value* values
    int count
    bint as_numpy


cdef bint has_declared_dims(const pc_tensor* tensor, tuple declared) except -1:
    cdef int64_t size
    cdef int axis
    for axis in range(min(tensor.rank, len(declared))):
        size = declared[axis]
        if size >= 0 and size != tensor.dims[axis]:
            return False
    return True


cdef int load_feed(pc_value* target, spec, value) except -1:
    # The usual feed needs no conversion, and a small program's run is too short to hide one.
    if type(value) is not ndarray or value.dtype is not spec[1] or spec[2] is None or value.ndim != len(spec[2]):
        try:
            value = spec.convert(value)
        except MemoryError:
            raise OutOfMemoryError(f"out of memory: could not convert input {spec}") from None
    try:
        value_from_object(target, value, True)
    except PaddleCoreError as error:
        raise type(error)(f"input {spec}: {error}") from None
    if target.tensor.dtype == PC_BF16 and spec.element == PC_UINT16:
        target.tensor.dtype = PC_UINT16  # only the declaration tells the two apart
    if target.tensor.rank > limits.rank:
        raise LimitError(f"input {spec} has a rank above {limits.rank} (limits.rank)")
    if target.kind == PC_DENSE_TENSOR and spec[2] is not None and not has_declared_dims(&target.tensor, spec[2]):
        spec.check_order([target.tensor.dims[axis] for axis in range(target.tensor.rank)])
    return 0


cdef list step_scopes(const pc_value* value, Scope parent, dict names, bint is_nested):
    # A step scope is a pooled frame until someone asks to see it. It then lasts while they hold it.
    cdef Tape* tape = tape_of(value)
    cdef list scopes = [
        parent.new_scope() if is_nested else new_transient_scope(parent)
        for _ in range(0 if tape == NULL else tape.length)
    ]
    cdef pc_buffer* frame = NULL if tape == NULL else tape.last
    cdef pc_value saved
    cdef pc_error error
    cdef Variable variable
    for scope in reversed(scopes):
        for index, name in enumerate(names.get(tape.id, ())):
            variable = scope.var(name)
            if frame_values(frame)[index].kind == PC_STEP_SCOPES:
                for inner in step_scopes(&frame_values(frame)[index], scope, names, True):
                    _append_step_scope(variable, inner)
                continue
            value_init(&saved, PC_EMPTY)
            value_share(&saved, &frame_values(frame)[index], NULL)
            if var_store(var_of(variable), &saved, NULL, &error):
                value_clear(&saved, NULL)
                raise_error(&error)
        frame = frame_before(frame)
    return scopes


cdef object to_result(pc_value* value, bint as_numpy, str name):
    cdef int64_t index
    if value.kind == PC_EMPTY or (value.kind == PC_DENSE_TENSOR and value.tensor.data == NULL):
        return None
    if value.kind == PC_DENSE_TENSOR and as_numpy:
        return tensor_to_array(&value.tensor, True)
    if value.kind == PC_DENSE_TENSOR_ARRAY and as_numpy:
        return [to_result(&(<pc_list*>value.payload).items[index], True, name) for index in range(list_length(value))]
    if value.kind == PC_DENSE_TENSOR or value.kind == PC_DENSE_TENSOR_ARRAY or value.kind == PC_SELECTED_ROWS:
        return value_to_object(value)
    raise UnsupportedError(f"cannot fetch {name!r}: it is not a tensor, a SelectedRows or a tensor array")


cdef int convert_results(const Delivery* delivery) except -1:
    cdef PreparedProgram prepared = <PreparedProgram>delivery.prepared
    cdef pc_value* value
    cdef int index
    for index in range(delivery.count):
        value = &delivery.values[index]
        (<list>delivery.results).append(
            step_scopes(value, <Scope>delivery.scope, prepared.step_names, False) if value.kind == PC_STEP_SCOPES
            else to_result(value, delivery.as_numpy, prepared.fetch_names[index])
        )
    return 0


cdef int deliver(Run* run, void* recipient) noexcept nogil:
    # A result that can fail to convert must do so before the run commits. An array cannot, so it need not wait here
    # for the GIL.
    cdef const Delivery* delivery = <const Delivery*>recipient
    cdef int index
    for index in range(delivery.count):
        if not delivery.as_numpy or delivery.values[index].kind != PC_DENSE_TENSOR:
            with gil:
                try:
                    return convert_results(delivery)
                except BaseException as exception:
                    return keep_exception(run, exception)
    return 0


cdef object failure_of(RunReport* report, list specs, const pc_value* feeds):
    cdef int index
    if report.exception == NULL:
        error = from_status(report.status, report.message)
    else:
        in_context = import_late("core.op_calls").in_context
        error = in_context(<object>report.exception, report.message.decode("utf-8", "replace"))
    if type(error) is InvalidArgumentError:  # which the wrong size of input causes, often many ops later
        for index, spec in enumerate(specs):
            dims = [feeds[index].tensor.dims[axis] for axis in range(feeds[index].tensor.rank)]
            error.args = (str(error) + spec.hint(dims),)
    return error


@cython.final
@cython.no_gc_clear
cdef class PreparedProgram:
    """An immutable plan. It does not follow later edits of its program."""

    def __cinit__(self, graph, set read_first not None, bint poison=False, bint bfloat16=False):
        self.arena = Arena()
        self.nodes, self.calls, self.step_names = encode_plan(&self.plan, self.arena, graph, read_first)
        self.plan.poison, self.plan.bfloat16 = poison, bfloat16
        plan_start(&self.plan)
        self.feed_names = tuple(graph.feeds)
        self.fetch_names = tuple([graph.names[var] for var in graph.fetches])
        self.feed_specs = [feed_spec(name, graph.descs[var], name in graph.inputs) for name, var in graph.feeds.items()]
        self.unfed = [
            feed_spec(name, graph.descs[var], True)
            for name, var in sorted(graph.inputs.items())
            if var in read_first and name not in graph.feeds
        ]

    def __dealloc__(self):
        plan_finish(&self.plan)

    def release_memory(self):
        """Free the buffers that are kept for the next run."""
        plan_drop_idle_runs(&self.plan)

    def run(self, Scope scope not None, dict feeds not None, bint as_numpy, double timeout, list trace):
        """Returns the results, then the peak and the final bytes. `feeds` has a value for each of `feed_names`.

        To `trace`, if it is a list, go (node, begin in ns, end in ns, live bytes, dtype or -1, whether it fell back on
        its originals) for each op that ran.
        """
        cdef pc_value on_stack[VALUES_ON_STACK]
        cdef int feed_count = self.plan.feeds.count, count = feed_count + self.plan.fetches.count, index, status
        cdef pc_scope* root = scope_of(scope)
        cdef list results = []
        cdef Delivery delivery
        cdef RunOptions options = RunOptions(
            limits.run_bytes, <int64_t>(min(timeout, 1e9) * 1e9) + 1 if timeout > 0 else 0, trace is not None, deliver,
            &delivery,
        )
        cdef RunReport report
        cdef TraceEvent* event
        if len(feeds) != feed_count:
            raise InvalidArgumentError(f"the plan takes {feed_count} feeds, not {len(feeds)}")
        if self.unfed:
            check_unfed(self.unfed, scope)
        cdef pc_value* values = on_stack
        if count > VALUES_ON_STACK:
            values = <pc_value*>mem_alloc(count, sizeof(pc_value))
        if values == NULL:
            raise OutOfMemoryError("out of memory: could not start a run")
        for index in range(count):
            value_init(&values[index], PC_EMPTY)
        delivery = Delivery(
            <PyObject*>self, <PyObject*>scope, <PyObject*>results, values + feed_count, count - feed_count, as_numpy)
        report.events = NULL
        report.exception = NULL
        try:
            for index in range(feed_count):
                load_feed(&values[index], self.feed_specs[index], feeds[self.feed_names[index]])
            with nogil:
                status = plan_run(&self.plan, root, values, values + feed_count, &options, &report)
            if status != 0:
                raise failure_of(&report, self.feed_specs, values)
            for index in range(report.event_count):
                event = &report.events[index]
                node = self.nodes[event.instruction]
                trace.append((node, event.begin_ns, event.end_ns, event.live_bytes, event.dtype, event.fell_back))
            if not results:
                convert_results(&delivery)
            return results, report.peak_bytes, report.current_bytes
        finally:
            for index in range(count):
                value_clear(&values[index], NULL)
            if values != on_stack:
                mem_free(values)
            mem_free(report.events)
            Py_XDECREF(report.exception)


cdef int check_unfed(list unfed, Scope scope) except -1:
    missing = [str(spec) for spec in unfed if scope.find_var(spec.name) is None]
    if missing:
        raise InvalidArgumentError(f"the program needs {'inputs' if missing[1:] else 'input'} "
                                   f"{', '.join(missing)}, which the feed does not have")
    return 0
