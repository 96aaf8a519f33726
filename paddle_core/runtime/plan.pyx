"""Flattens a planned graph into the C structs that the engine runs."""
cimport cython
from libc.stdint cimport int64_t, intptr_t, uint64_t
from libc.string cimport memcpy

from paddle_core.core.arena cimport Arena, Ints
from paddle_core.core.buffer cimport fresh_version
from paddle_core.core.internal cimport pc_mix
from paddle_core.core.kernel cimport NativeKernel
from paddle_core.core.op cimport pc_attr
from paddle_core.core.scope cimport Key, name_hash
from paddle_core.runtime.numpy_kernel cimport numpy_infer, numpy_run
from paddle_core.runtime.structs cimport (
    INPUT_DIMS_ONLY, INPUT_DYING, SAVE_AT_START, SAVE_DATA, KIND_ASSIGN, KIND_FUSED, KIND_OP, Block, Hold,
    Instruction, InstructionKind, Plan,
)

from paddle_core._forks import LateModule
from paddle_core.core.vartype import VarType
from paddle_core.graph.binding import is_list_attr
from paddle_core.graph.nodes import external_reads

cdef object numpy_call = LateModule("runtime.numpy_call")  # most models have only native ops


cdef list flattened(dict slots):
    return [var for members in slots.values() for var in members]


cdef bint is_uint16(desc) except -1:
    return desc is not None and desc.type() == VarType.DENSE_TENSOR and desc.dtype() == VarType.UINT16


cdef inline uint64_t mix_number(uint64_t state, int64_t integer, double real) noexcept:
    cdef uint64_t bits
    memcpy(&bits, &real, sizeof(bits))
    return pc_mix(pc_mix(state, integer), bits)


cdef uint64_t signature_of(const Instruction* instruction, node) except? 0:
    # A plan keeps its ops' definitions alive, so nothing that it holds can be taken for a later definition's.
    definition = node.definition
    cdef uint64_t signature = pc_mix(0, <intptr_t><void*>definition)
    cdef const pc_attr* attr
    cdef int64_t index, item
    if not isinstance(definition.kernel, NativeKernel):  # which gets attributes that a pc_attr cannot hold
        text = repr(node.attrs).encode("utf-8", "backslashreplace")
        signature = pc_mix(signature, name_hash(text, len(text)))
    for index in range(instruction.attr_count):
        attr = &instruction.attrs[index]
        signature = pc_mix(mix_number(signature, attr.i, attr.f), attr.count)
        if attr.ints == NULL:
            signature = pc_mix(signature, name_hash(attr.text, attr.count))
        else:
            for item in range(attr.count):
                signature = mix_number(signature, attr.ints[item], attr.floats[item])
    for index in range(len(node.inputs)):
        signature = pc_mix(signature, instruction.input_starts[index + 1])
    for index in range(len(node.outputs)):
        signature = pc_mix(signature, instruction.output_starts[index + 1])
    for name, variables in node.attr_inputs.items():
        signature = pc_mix(pc_mix(signature, <int64_t>hash(name)), len(variables))
    return signature


@cython.final
@cython.internal
cdef class Encoder:
    cdef Plan* plan
    cdef Arena arena
    cdef object graph
    cdef list nodes
    cdef list calls
    cdef dict tapes

    cdef int block(self, Block* block, list nodes, object local_variables) except -1:
        cdef Instruction* instruction
        block.instructions = <Instruction*>self.arena.take(len(nodes), sizeof(Instruction))
        block.locals = self.arena.ints(local_variables)
        for node in nodes:
            instruction = &block.instructions[block.count]
            block.count += 1
            instruction.id = len(self.nodes)
            self.nodes.append(node)
            instruction.type = self.arena.text(node.type)
            instruction.block_index = node.block
            instruction.op_index = node.index
            instruction.frees = self.arena.ints(node.frees)
            if node.control is None:
                self.op(instruction, node, node.definition)
            else:
                self.control(instruction, node, node.control)
            self.plan.argument_count += instruction.inputs.count + instruction.outputs.count
        return 0

    cdef int op(self, Instruction* instruction, node, definition) except -1:
        cdef NativeKernel native
        self.outputs(instruction, node, self.inputs(instruction, node))
        instruction.attrs = self.arena.attrs(definition.attrs, node.attrs)
        instruction.attr_count = len(definition.attrs)
        instruction.raw = definition.raw
        instruction.channels_last = definition.channels_last
        instruction.keeps_rows = definition.keeps_rows
        for dtype in definition.dtypes or ():
            instruction.dtypes |= <uint64_t>1 << <int>dtype
        cdef list attr_inputs = []
        for name, variables in node.attr_inputs.items():
            attr_inputs += [list(definition.attrs).index(name), is_list_attr(definition, name), len(variables)]
            attr_inputs += variables
        instruction.attr_inputs = self.arena.ints(attr_inputs)

        if isinstance(definition.kernel, NativeKernel):
            native = definition.kernel
            instruction.infer, instruction.run, instruction.variant = native.infer, native.run, native.variant
        else:
            call = numpy_call.NumpyCall(definition, node.attrs, node.attr_inputs)
            self.calls.append(call)
            instruction.infer, instruction.run, instruction.variant = numpy_infer, numpy_run, <intptr_t><void*>call
        instruction.signature = signature_of(instruction, node)
        self.plan.has_users_ops |= not definition.builtin
        if node.fallback is not None:
            instruction.kind = KIND_FUSED
            self.block(&instruction.body, node.fallback, ())
        elif node.type == "assign" and definition.builtin and instruction.inputs.count == 1:
            instruction.kind = KIND_ASSIGN
        return 0

    cdef list inputs(self, Instruction* instruction, node):
        cdef list variables = [], flags = [], starts = [0]
        no_need_buffer, dying = node.definition.no_need_buffer, node.dying
        for slot, members in (<dict>node.inputs).items():
            for var in <list>members:
                variables.append(var)
                flags.append(INPUT_DIMS_ONLY if slot in no_need_buffer else INPUT_DYING if var in dying else 0)
            starts.append(len(variables))
        instruction.inputs = self.arena.ints(variables)
        instruction.input_flags = self.arena.ints(flags).items
        instruction.input_starts = self.arena.ints(starts).items
        return variables

    cdef int outputs(self, Instruction* instruction, node, list inputs) except -1:
        cdef list variables = [], cleared = [], moves = [], starts = [0]
        cdef set taken = set(inputs if node.fallback is None else node.reads())
        unwanted = node.unwanted
        for slot, members in (<dict>node.outputs).items():
            for var in <list>members:
                if len(variables) < 64 and var in unwanted:
                    instruction.unwanted |= <uint64_t>1 << len(variables)
                target = var
                if slot not in node.definition.updates:
                    if var in taken:
                        target = self.graph.new_variable(self.graph.names[var])
                        moves += (target, var)
                    cleared.append(target)
                taken.add(var)
                variables.append(target)
            starts.append(len(variables))
        instruction.outputs = self.arena.ints(variables)
        instruction.cleared = self.arena.ints(cleared)
        instruction.moves = self.arena.ints(moves)
        instruction.output_starts = self.arena.ints(starts).items
        return 0

    cdef int control(self, Instruction* instruction, node, control) except -1:
        cdef list saved = []
        instruction.kind = <InstructionKind><int>control.kind
        instruction.inputs = self.arena.ints(flattened(node.inputs))
        instruction.outputs = self.arena.ints(node.outputs.get("Steps", ()))
        if control.forward is not None:
            instruction.tape = self.tapes.get(control.forward, 0)
            for var, original in control.shadows.items():
                saved += (control.forward.saved[original], var)
        elif control.saved is not None:
            instruction.tape = self.tapes[control] = fresh_version()
            for var in control.saved:
                saved += (var, SAVE_AT_START * (var in control.at_start) + SAVE_DATA * (var in control.saved_data))
        instruction.saved = self.arena.ints(saved)
        return self.block(&instruction.body, control.body.nodes, control.body.locals - self.graph.constants)

    cdef int final_updates(self) except -1:
        cdef Instruction* instruction
        cdef dict untouched = {var: place for place, var in enumerate(self.graph.stored)}  # by any later node
        cdef list nodes = self.graph.body.nodes
        for var in self.graph.fetches:
            untouched.pop(var, None)
        for position in reversed(range(len(nodes))):
            if not untouched:
                break
            node, instruction = nodes[position], &self.plan.body.instructions[position]
            if instruction.kind == KIND_OP and instruction.moves.count != 0:
                inputs, outputs = flattened(node.inputs), flattened(node.outputs)
                renewed = [var for var in outputs if var in untouched and var in inputs and outputs.count(var) == 1]
                instruction.final_updates = self.arena.ints(
                    [number for var in renewed for number in (inputs.index(var), outputs.index(var), untouched[var])])
            for var in node.reads() + node.writes():
                untouched.pop(var, None)
        return 0

    cdef int variables(self, set read_first) except -1:
        cdef Plan* plan = self.plan
        cdef Key* name
        graph = self.graph
        folded = graph.constants - graph.persistable
        bound = (graph.scoped & read_first) - set(graph.feeds.values()) - folded
        plan.variable_count = len(graph.names)
        plan.names = <Key*>self.arena.take(plan.variable_count, sizeof(Key))
        for var in range(plan.variable_count):
            name = &plan.names[var]
            name.text = self.arena.text(graph.names[var])
            name.length = len(self.arena.kept[-1])
            name.hash = name_hash(name.text, name.length)
        plan.feeds = self.arena.ints(graph.feeds.values())
        plan.fetches = self.arena.ints(graph.fetches)
        plan.bound = self.arena.ints(sorted(bound))
        plan.stored = self.arena.ints(graph.stored)
        plan.reads_stored = not bound.isdisjoint(graph.stored)
        plan.uint16s = self.arena.ints([var for var in bound if is_uint16(graph.descs[var])])
        plan.prologue_reads = <Ints*>self.arena.take(plan.prologue.count, sizeof(Ints))
        for position, node in enumerate(graph.prologue.nodes):
            plan.prologue_reads[position] = self.arena.ints(node.reads())
        plan.weights = self.arena.ints(external_reads(graph.prologue.nodes))
        plan.folded = self.arena.ints(folded)
        plan.unstored = self.arena.ints(sorted(set(range(plan.variable_count)).difference(folded, graph.stored)))
        return 0


cdef tuple encode_plan(Plan* plan, Arena arena, object graph, set read_first):
    cdef Encoder encoder = Encoder()
    encoder.plan = plan
    encoder.arena = arena
    encoder.graph = graph
    encoder.nodes = []
    encoder.calls = []
    encoder.tapes = {}
    plan.id = fresh_version()
    encoder.block(&plan.prologue, graph.prologue.nodes, ())
    encoder.block(&plan.body, graph.body.nodes, ())
    encoder.variables(read_first)
    encoder.final_updates()
    plan.holds = <Hold**>arena.take(len(encoder.nodes), sizeof(Hold*))
    plan.instruction_count = len(encoder.nodes)
    saved = {tape: [graph.names[var] for var in control.saved] for control, tape in encoder.tapes.items()}
    return encoder.nodes, encoder.calls, saved
