"""Sets of dtypes, for `define_op`."""

from paddle_core.core.registry import FLOATS, NUMBERS

REALS = "float16 bfloat16 float32 float64"
INTEGERS = "bool int8 uint8 int16 int32 int64"
COMPLEX = "complex64 complex128"
REALS_AND_INTEGERS = f"{REALS} {INTEGERS}"
EVERY_NUMBER = f"{REALS_AND_INTEGERS} {COMPLEX}"
FLOATS_AND_COMPLEX = f"{FLOATS} {COMPLEX}"
NUMBERS_AND_COMPLEX = f"{NUMBERS} {COMPLEX}"
