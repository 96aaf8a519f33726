"""Anchors, boxes, regions and non-maximum suppression."""

from paddle_core.formats.pir.records import BOOL, FLOAT, FLOATS, INT, INTS, OUTPUT, STR, Names, twin

_ROIS = ("X", "ROIs", "RoisNum")
_POOLED = {"pooled_height": INT, "pooled_width": INT, "spatial_scale": FLOAT}
_NMS = {"score_threshold": FLOAT, "nms_top_k": INT, "keep_top_k": INT, "normalized": BOOL, "background_label": INT}

twin(
    "anchor_generator",
    ("Input",),
    ("Anchors", "Variances"),
    offset=FLOAT,
    **dict.fromkeys(("anchor_sizes", "aspect_ratios", "variances", "stride"), FLOATS),
)
twin(
    "bipartite_match", ("DistMat",), ("ColToRowMatchIndices", "ColToRowMatchDist"), match_type=STR, dist_threshold=FLOAT
)
twin("box_clip", ("Input", "ImInfo"), OUTPUT)
twin(
    "box_coder",
    ("PriorBox", "PriorBoxVar", "TargetBox"),
    ("OutputBox",),
    code_type=STR,
    box_normalized=BOOL,
    axis=INT,
    variance=FLOATS,
)
twin(
    "collect_fpn_proposals",
    ("MultiLevelRois", "MultiLevelScores", "MultiLevelRoIsNum"),
    ("FpnRois", "RoisNum"),
    post_nms_topn=INT.to("post_nms_topN"),
)
twin(
    "correlation",
    ("Input1", "Input2"),
    OUTPUT,
    **dict.fromkeys(("pad_size", "kernel_size", "max_displacement", "stride1", "stride2", "corr_type_multiply"), INT),
)
twin(
    "distribute_fpn_proposals",
    ("FpnRois", "RoisNum"),
    ("MultiFpnRois", "MultiLevelRoIsNum", "RestoreIndex"),
    pixel_offset=BOOL,
    **dict.fromkeys(("min_level", "max_level", "refer_level", "refer_scale"), INT),
)
twin(
    Names("generate_proposals", "generate_proposals_v2"),
    ("Scores", "BboxDeltas", "ImShape", "Anchors", "Variances"),
    ("RpnRois", "RpnRoiProbs", "RpnRoisNum"),
    pre_nms_top_n=INT.to("pre_nms_topN"),
    post_nms_top_n=INT.to("post_nms_topN"),
    pixel_offset=BOOL,
    **dict.fromkeys(("nms_thresh", "min_size", "eta"), FLOAT),
)
twin(
    "matrix_nms",
    ("BBoxes", "Scores"),
    ("Out", "Index", "RoisNum"),
    post_threshold=FLOAT,
    use_gaussian=BOOL,
    gaussian_sigma=FLOAT,
    **_NMS,
)
twin(
    "multiclass_nms3",
    ("BBoxes", "Scores", "RoisNum"),
    ("Out", "Index", "NmsRoisNum"),
    nms_threshold=FLOAT,
    nms_eta=FLOAT,
    **_NMS,
)
twin("nms", ("Boxes",), ("KeepBoxesIdxs",), threshold=FLOAT.to("iou_threshold"))
twin(
    "prior_box",
    ("Input", "Image"),
    ("Boxes", "Variances"),
    **dict.fromkeys(("min_sizes", "max_sizes", "aspect_ratios", "variances"), FLOATS),
    **dict.fromkeys(("flip", "clip", "min_max_aspect_ratios_order"), BOOL),
    **dict.fromkeys(("step_w", "step_h", "offset"), FLOAT),
)
twin("psroi_pool", _ROIS, output_channels=INT, **_POOLED)
twin("roi_align", _ROIS, sampling_ratio=INT, aligned=BOOL, **_POOLED)
twin("roi_pool", _ROIS, ("Out", "Argmax"), **_POOLED)
twin(
    "yolo_box",
    ("X", "ImgSize"),
    ("Boxes", "Scores"),
    anchors=INTS,
    **dict.fromkeys(("class_num", "downsample_ratio"), INT),
    **dict.fromkeys(("conf_thresh", "scale_x_y", "iou_aware_factor"), FLOAT),
    **dict.fromkeys(("clip_bbox", "iou_aware"), BOOL),
)
