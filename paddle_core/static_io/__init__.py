"""The functions of `paddle.static` that read and write files. `framework` offers them too."""

from paddle_core.static_io.checkpoints import load, load_program_state, save, set_program_state
from paddle_core.static_io.inference_models import (
    deserialize_persistables,
    deserialize_program,
    load_from_file,
    load_inference_model,
    normalize_program,
    save_inference_model,
    save_to_file,
    serialize_persistables,
    serialize_program,
)
from paddle_core.static_io.objects import load_object, save_object
from paddle_core.static_io.variable_files import load_vars, save_vars

__all__ = [
    "deserialize_persistables", "deserialize_program", "load", "load_from_file", "load_inference_model", "load_object",
    "load_program_state", "load_vars", "normalize_program", "save", "save_inference_model", "save_object",
    "save_to_file", "save_vars", "serialize_persistables", "serialize_program", "set_program_state",
]
