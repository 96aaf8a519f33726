"""Sets of dtypes, for `define_op`."""

REALS = "float16 bfloat16 float32 float64"
INTEGERS = "bool int8 uint8 int16 int32 int64"
REALS_AND_INTEGERS = f"{REALS} {INTEGERS}"
