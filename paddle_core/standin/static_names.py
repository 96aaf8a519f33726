"""Where the names of Paddle's static-graph API come from. `importer` explains the notation."""

from paddle_core.standin.importer import Table

_CORE, _BUILDING, _FILES = "standin.static.core", "standin.static.building", "standin.static.files"
_BACKWARD, _EXECUTOR = "standin.static.backward", "standin.static.executor"

_MODE = (
    "standin.static.mode: in_dynamic_mode in_dygraph_mode=in_dynamic_mode in_pir_mode no_grad"
    " in_dynamic_or_pir_mode=in_dynamic_mode"
)
_DTYPES = f"{_CORE}: bool=bool_ uint8 int8 int16 int32 int64 bfloat16 float16 float32 float64 complex64 complex128"
_DEFAULT_DTYPE = "framework.defaults: get_default_dtype set_default_dtype"
_PARAM_ATTR = "framework.tensor_creation: ParamAttr"
_CLIPS = "framework.clipping_and_decay: ClipGradByGlobalNorm ClipGradByNorm ClipGradByValue"
_COMPILER = [
    f"{_BUILDING}: CompiledProgram",
    "framework.compiled_program: BuildStrategy ExecutionStrategy=BuildStrategy",
]
_RUNNING = ["framework.executor: global_scope scope_guard", f"{_EXECUTOR}: Executor"]
_PROGRAMS = [
    "standin.static.mode: device_guard",
    f"{_CORE}: cpu_places",
    "framework: Block Operator OpRole Parameter Program Variable convert_np_dtype_to_dtype_ grad_var_name name_scope",
    "framework: default_main_program default_startup_program program_guard switch_main_program switch_startup_program",
]
_GRADIENTS = f"{_BACKWARD}: append_backward gradients"
_LOD_TENSORS = [f"{_BUILDING}: create_lod_tensor", "framework.feeding: create_random_int_lodtensor"]
_PREDICATES = f"{_BUILDING}: is_belong_to_optimizer is_parameter is_persistable"
_OBJECTS = f"{_FILES}: save=save_object load=load_object"
_TENSORS = [_BUILDING, *(f"framework.tensor_{kind}" for kind in ("arrays", "creation", "manipulation", "math"))]
_CONTROL_FLOW = [f"{_BUILDING}: while_loop", "framework.control_flow", "framework.statements"]
_INITIALIZERS = ["standin.static.initializers", "framework.initializer"]
_SAVING = [_FILES, "static_io"]

STATIC_NAMES: Table = {
    "paddle": [
        "framework.variable: Tensor=Variable",
        "core: CPUPlace",
        "core.vartype: dtype=VarType",
        "standin.static.mode: disable_static enable_static",
        f"{_BUILDING}: is_tensor",
        *(_MODE, _DTYPES, _DEFAULT_DTYPE, _OBJECTS, *_TENSORS),
    ],
    "paddle.autograd.backward_mode": [f"{_BACKWARD}: gradients_with_optimizer"],
    "paddle.base": [
        "core: CPUPlace LoDTensorArray Scope",
        f"{_CORE}: LoDTensor Tensor",
        "framework.feeding: DataFeeder",
        "framework.initializer: set_global_initializer",
        *(_MODE, _PARAM_ATTR, _GRADIENTS, *_PROGRAMS, *_RUNNING, *_COMPILER, *_LOD_TENSORS),
    ],
    "paddle.base.backward": [_BACKWARD],
    "paddle.base.compiler": _COMPILER,
    "paddle.base.core": [
        f"{_CORE}: _create_loaded_parameter=create_loaded_parameter _set_eager_deletion_mode=set_eager_deletion_mode",
        f"{_FILES}: save_lod_tensor=save_record load_lod_tensor=load_record_into",
        f"{_FILES}: save_selected_rows=save_record load_selected_rows=load_record_into",
        "framework.variable: grad_var_name",
        *(_CORE, "core", "core: _Scope"),
    ],
    "paddle.base.data_feeder": [
        "framework.feeding: DataFeeder",
        "standin.static.helpers: check_dtype check_type check_variable_and_dtype",
        f"{_BUILDING}: convert_dtype",
    ],
    "paddle.base.default_scope_funcs": ["standin.static.scope_stack"],
    "paddle.base.executor": [*_RUNNING, _EXECUTOR],
    "paddle.base.framework": [
        f"{_BUILDING}: EMPTY_VAR_NAME GRAD_VAR_SUFFIX TEMP_VAR_NAME ZERO_VAR_SUFFIX",
        *(_MODE, *_PROGRAMS),
    ],
    "paddle.base.initializer": _INITIALIZERS,
    "paddle.base.layer_helper": ["standin.static.helpers: LayerHelper"],
    "paddle.base.lod_tensor": _LOD_TENSORS,
    "paddle.base.param_attr": [_PARAM_ATTR],
    "paddle.base.regularizer": ["framework.clipping_and_decay: L1Decay L2Decay"],
    "paddle.base.unique_name": ["framework.unique_name"],
    "paddle.distributed.io": [f"{_FILES}: load_persistables save_persistables"],
    "paddle.framework": ["core: CPUPlace", _MODE, _DEFAULT_DTYPE, _PARAM_ATTR, _OBJECTS, _PREDICATES, *_PROGRAMS],
    "paddle.framework.io": [
        f"{_FILES}: _save_lod_tensor=save_record _load_lod_tensor=read_record",
        f"{_FILES}: _save_selected_rows=save_record _load_selected_rows=read_record",
        _OBJECTS,
    ],
    "paddle.framework.io_utils": [_PREDICATES],
    "paddle.framework.random": [f"{_BUILDING}: seed _manual_program_seed=manual_program_seed"],
    "paddle.incubate.layers.nn": [f"{_BUILDING}: shuffle_batch"],
    "paddle.incubate.optimizer": [
        "standin.static.optimizers: RecomputeOptimizer",
        "framework.optimizer: GradientMergeOptimizer",
    ],
    "paddle.linalg": ["framework.tensor_math: inv=inverse matmul norm"],
    "paddle.metric": ["framework.nn.metrics: accuracy"],
    "paddle.nn": [_CLIPS, "framework.nn.module", "framework.nn.weighted_modules", "framework.nn.plain_modules"],
    "paddle.nn.clip": [_CLIPS, "standin.static.optimizers: set_gradient_clip"],
    "paddle.nn.functional": [f"{_BUILDING}: softmax_with_cross_entropy", "framework.nn.functional"],
    "paddle.nn.initializer": _INITIALIZERS,
    "paddle.optimizer": ["framework.optimizer: Optimizer", "standin.static.optimizers"],
    "paddle.optimizer.lr": ["framework.optimizer.lr", "framework.optimizer.decay_ops"],
    "paddle.pir_utils": ["standin.utils: test_with_pir_api=unchanged"],  # there is one kind of program here
    "paddle.regularizer": ["framework.clipping_and_decay: L1Decay L2Decay"],
    "paddle.static": [
        "core: Scope",
        "standin.static.helpers: InputSpec",
        f"{_BUILDING}: create_parameter data",
        "framework.optimizer: ExponentialMovingAverage",
        "framework.statements: Print",
        "framework.tensor_creation: create_global_var",
        "framework.tensor_indexing: setitem",
        *(_GRADIENTS, *_PROGRAMS, *_RUNNING, *_COMPILER, "framework.nn.metrics", *_SAVING),
    ],
    "paddle.static.io": _SAVING,
    "paddle.static.nn": [
        f"{_BUILDING}: create_parameter",
        *("framework.nn.layers", "framework.nn.sequences", *_CONTROL_FLOW),
    ],
    "paddle.static.nn.common": ["framework.nn.layers"],
    "paddle.static.nn.control_flow": _CONTROL_FLOW,
    "paddle.static.nn.sequence_lod": ["framework.nn.sequences", "framework.nn.layers: sequence_conv"],
    "paddle.tensor": _TENSORS,
    **{f"paddle.tensor.{kind}": _TENSORS for kind in ("array", "creation", "logic", "manipulation", "math", "random")},
    "paddle.utils.unique_name": ["framework.unique_name"],
}
