"""Ops on sequences, on segments and on graphs."""

from paddle_core.formats.pir.records import BOOL, DTYPE, FLOAT, INT, INTS, STR, XY, Mutable, Names, Unread, X, twin

_EDGES = ("Src_index", "Dst_index", Mutable("out_size", "int64s", "Out_size"))

twin("add_position_encoding", alpha=FLOAT, beta=FLOAT)
twin("crf_decoding", ("Emission", "Transition", "Label", "Length"), ("ViterbiPath",))
twin(
    "ctc_align", ("Input", "InputLength"), ("Output", "OutputLength"), blank=INT, merge_repeated=BOOL, padding_value=INT
)
twin("cvm", ("X", "CVM"), ("Y",), use_cvm=BOOL)
twin("gather_tree", ("Ids", "Parents"))
twin(
    "gru",
    ("Input", "H0", "Weight", "Bias"),
    ("BatchGate", "BatchResetHiddenPrev", "BatchHidden", "Hidden"),
    **dict.fromkeys(("activation", "gate_activation"), STR),
    **dict.fromkeys(("is_reverse", "origin_mode"), BOOL),
    is_test=BOOL.harmless(),
)
twin(
    "gru_unit",
    ("Input", "HiddenPrev", "Weight", "Bias"),
    ("Gate", "ResetHiddenPrev", "Hidden"),
    activation=INT,
    gate_activation=INT,
    origin_mode=BOOL,
)
twin("im2sequence", XY, **dict.fromkeys(("kernels", "strides", "paddings", "out_stride"), INTS))
twin("lod_reset", XY, target_lod=INTS, append=BOOL)
twin(
    "lstm",
    ("Input", "H0", "C0", "Weight", "Bias"),
    ("Hidden", "Cell", "BatchGate", "BatchCellPreAct"),
    **dict.fromkeys(("use_peepholes", "is_reverse"), BOOL),
    **dict.fromkeys(("gate_activation", "cell_activation", "candidate_activation"), STR),
    is_test=BOOL.harmless(),
)
twin("row_conv", ("X", "Filter"))
twin(
    "sequence_conv",
    ("X", "PaddingData", "Filter"),
    context_length=INT.to("contextLength"),
    padding_trainable=BOOL.to("paddingTrainable"),
    context_start=INT.to("contextStart"),
    context_stride=INT.to("contextStride"),
)
twin("sequence_expand", XY, ref_level=INT)
twin("sequence_mask", ("X", Mutable("maxlen", "int32", "MaxLenTensor")), ("Y",), out_dtype=DTYPE)
twin("sequence_pool", X, ("Out", "MaxIndex"), is_test=BOOL.harmless(), pooltype=STR, pad_value=FLOAT)
twin("sequence_softmax")
twin("viterbi_decode", ("Input", "Transition", "Length"), ("Scores", "Path"), include_bos_eos_tag=BOOL)

twin(
    Names("reindex_graph", "graph_reindex"),
    ("X", "Neighbors", "Count", Unread("hashtable_value"), Unread("hashtable_index")),
    ("Reindex_Src", "Reindex_Dst", "Out_Nodes"),
)
twin("segment_pool", ("X", "SegmentIds"), ("Out", "SummedIds"), pooltype=STR)
twin(Names("send_u_recv", "graph_send_recv"), ("X", *_EDGES), ("Out", "Dst_count"), reduce_op=STR)
twin(
    Names("send_ue_recv", "graph_send_ue_recv"),
    ("X", "Y", *_EDGES),
    ("Out", "Dst_count"),
    message_op=STR,
    reduce_op=STR,
)
twin(Names("send_uv", "graph_send_uv"), ("x", "y", "src_index", "dst_index"), ("out",), message_op=STR)
