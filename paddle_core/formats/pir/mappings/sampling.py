"""Ops that draw random numbers."""

from paddle_core.formats.pir.builder import Builder, Typed, constant_of
from paddle_core.formats.pir.records import (
    BOOL,
    DTYPE,
    FLOAT,
    INT,
    INTS,
    Call,
    Mutable,
    Names,
    Results,
    Twin,
    Unread,
    adapts,
    twin,
)
from paddle_core.formats.pir.twins import emit_twin

_SHAPE = Mutable("shape", "int64s", "ShapeTensor")
_UNIFORM = {"min": FLOAT, "max": FLOAT, "seed": INT, "diag_num": INT, "diag_step": INT, "diag_val": FLOAT}

for _name in ("bernoulli", "poisson"):
    twin(_name)
twin("binomial", ("count", "prob"), ("out",))
twin("dirichlet", ("Alpha",))
twin("exponential", lam=FLOAT.to("lambda"))
twin("standard_gamma", ("x",), ("out",))
twin("gaussian_inplace", ("x",), ("out",), mean=FLOAT, std=FLOAT, seed=INT)
twin(Names("uniform_inplace", "uniform_random_inplace"), **_UNIFORM)
twin(
    "uniform_random_batch_size_like",
    ("Input",),
    shape=INTS,
    input_dim_idx=INT,
    output_dim_idx=INT,
    dtype=DTYPE,
    **_UNIFORM,
)
twin(
    "truncated_gaussian_random",
    (),
    shape=INTS,
    seed=INT,
    dtype=DTYPE,
    **dict.fromkeys(("mean", "std", "a", "b"), FLOAT),
)
twin("shuffle_batch", ("X", "Seed"), ("Out", "ShuffleIdx", "SeedOut"), startup_seed=INT)
twin(
    "class_center_sample",
    ("Label",),
    ("RemappedLabel", "SampledLocalClassCenter"),
    num_classes=INT,
    num_samples=INT,
    ring_id=INT.harmless(),
    rank=INT.only(0),
    nranks=INT.only(1),
    fix_seed=BOOL,
    seed=INT,
)
twin(
    "graph_sample_neighbors",
    ("Row", "Col_Ptr", "X", "Eids", Unread("perm_buffer")),
    ("Out", "Out_Count", "Out_Eids"),
    sample_size=INT,
    return_eids=BOOL,
    flag_perm_buffer=BOOL.harmless(),
)
twin(
    "graph_khop_sampler",
    ("Row", "Col_Ptr", "X", "Eids"),
    ("Out_Src", "Out_Dst", "Sample_Index", "Reindex_X", "Out_Eids"),
    sample_sizes=INTS,
    return_eids=BOOL,
)
twin(
    "weighted_sample_neighbors",
    ("row", "colptr", "edge_weight", "input_nodes", "eids"),
    ("out_neighbors", "out_count", "out_eids"),
    sample_size=INT,
    return_eids=BOOL,
)
twin("gumbel_softmax", temperature=FLOAT, hard=BOOL, axis=INT)
twin("multinomial", ("X", Mutable("num_samples", "int32")), replacement=BOOL)
twin("randperm", (), n=INT, dtype=DTYPE)


@adapts(
    twin(Names("gaussian", "gaussian_random"), (_SHAPE,), mean=FLOAT, std=FLOAT, seed=INT, dtype=DTYPE),
    twin("randint", (_SHAPE,), low=INT, high=INT, dtype=DTYPE),
    twin(
        Names("uniform", "uniform_random"),
        (_SHAPE, Mutable("min", "real"), Mutable("max", "real")),
        dtype=DTYPE,
        seed=INT,
    ),
)
def _draw_in_a_shape(builder: Builder, call: Call, record: Twin) -> Results:
    """Paddle 2 reads a tensor for the shape of these only if the attribute is empty."""
    if constant_of(call.operands[0]) is None:
        return emit_twin(builder, call, record, shape=Typed("int64s", []))
    return emit_twin(builder, call, record)
