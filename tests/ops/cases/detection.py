import numpy as np

from tests.ops.case import Case, Lod, distinct, f32, floats, i32


def boxes(*shape, extent=1.0, dtype="float32"):
    corners = floats(*shape, 2, low=0, high=0.6 * extent, dtype=dtype)
    return np.concatenate([corners, corners + floats(*shape, 2, low=0.1 * extent, high=0.5 * extent, dtype=dtype)], -1)


def chances(*shape, dtype="float32"):
    return (distinct(*shape, dtype=dtype) + 2) / 4


MAPS = {"Input": floats(1, 1, 2, 3), "Image": floats(1, 1, 20, 33)}
VARIANCES = [0.1, 0.1, 0.2, 0.2]


def prior_box(**attrs):
    attrs = {"min_sizes": [4.0, 6.0], "aspect_ratios": [2.0, 1.0, 3.0], "variances": VARIANCES, **attrs}
    return Case("prior_box", MAPS, attrs, "Boxes Variances")


def density_prior_box(**attrs):
    attrs = {"fixed_sizes": [4.0, 14.0], "fixed_ratios": [1.0, 2.0], "densities": [3, 1], **attrs}
    return Case("density_prior_box", MAPS, {"variances": VARIANCES, **attrs}, "Boxes Variances")


def box_coder(code, targets, spread=None, **attrs):
    inputs = {"PriorBox": boxes(5), "PriorBoxVar": spread, "TargetBox": targets}
    return Case(
        "box_coder", inputs, {"code_type": f"{code}_center_size", **attrs}, "OutputBox", check_lod=code == "encode"
    )


def yolo_box(channels, **attrs):
    inputs = {"X": floats(2, channels, 3, 4, low=-3, high=3), "ImgSize": i32([90, 120], [64, 50])}
    return Case("yolo_box", inputs, {"anchors": [10, 13, 40, 70], "class_num": 3, **attrs}, "Boxes Scores")


NMS = {"score_threshold": 0.3, "nms_top_k": 20, "keep_top_k": 100, "background_label": 0}
NMS_OUTPUTS = {
    "multiclass_nms": "Out",
    "multiclass_nms2": "Out Index",
    "multiclass_nms3": "Out Index NmsRoisNum",
    "matrix_nms": "Out Index RoisNum",
}


def nms(op, extent=1.0, dtype="float32", inputs=None, **attrs):
    inputs = inputs or {"BBoxes": boxes(2, 30, extent=extent, dtype=dtype), "Scores": chances(2, 4, 30, dtype=dtype)}
    # Paddle 2.6 gives these two no LoD, although older versions did.
    return Case(op, inputs, NMS | attrs, NMS_OUTPUTS[op], check_lod=op not in ("multiclass_nms3", "matrix_nms"))


def proposals(op, images, **attrs):
    inputs = {
        "Scores": chances(2, 3, 4, 5),
        "BboxDeltas": floats(2, 12, 4, 5),
        "Anchors": boxes(4, 5, 3, extent=60),
        "Variances": floats(4, 5, 3, 4, low=0.2, high=1),
        **images,
    }
    attrs = {"pre_nms_topN": 25, "post_nms_topN": 8, "nms_thresh": 0.6, "min_size": 9.0, "eta": 1.0, **attrs}
    return Case(op, inputs, attrs, "RpnRois RpnRoiProbs RpnRoisNum", check_lod=op == "generate_proposals")


def pooled(op, channels=3, counts=None, dtype="float32", outputs="Out", paddle_grad=True, **attrs):
    regions = boxes(5, extent=24, dtype=dtype) - 2
    inputs = {"X": floats(2, channels, 8, 9, dtype=dtype), "ROIs": regions, "RoisNum": counts}
    if counts is None:
        inputs["ROIs"] = Lod(regions, [[0, 2, 5]])
    attrs = {"pooled_height": 2, "pooled_width": 3, "spatial_scale": 0.5, **attrs}
    return Case(op, inputs, attrs, outputs, check_lod=False, grad="X", paddle_grad=paddle_grad)


def deformable_pooled(classes, grad="Input Trans", **attrs):
    attrs = {"no_trans": False, "spatial_scale": 0.5, "output_dim": 4, "group_size": [2, 1], "trans_std": 0.1, **attrs}
    attrs |= {"pooled_height": 4, "pooled_width": 3, "part_size": [2, 2], "sample_per_part": 2}
    regions = Lod(boxes(3, extent=20) - 2, [[0, 1, 3]])
    inputs = {"Input": floats(2, 8, 7, 6), "ROIs": regions, "Trans": floats(3, 2 * classes, 2, 2)}
    return Case("deformable_psroi_pooling", inputs, attrs, "Output TopCount", check_lod=False, grad=grad)


def polygons(*shape, corners=4):
    """Stars around their centres: simple, but not all convex."""
    angles = (np.arange(corners) + floats(*shape, corners, low=0, high=0.8)) * 2 * np.pi / corners
    points = floats(*shape, corners, 1, low=2, high=5) * np.stack([np.cos(angles), np.sin(angles)], -1)
    return (points + floats(*shape, 1, 2, low=5, high=12)).astype("float32").reshape(*shape, 2 * corners)


def locality_aware(shapes, **attrs):
    inputs = {"BBoxes": shapes, "Scores": chances(len(shapes), 1, shapes.shape[1])}
    return Case("locality_aware_nms", inputs, NMS | {"background_label": -1, **attrs})


def retinanet(**attrs):
    counts = 20, 6
    inputs = {
        "BBoxes": [floats(2, count, 4) / 4 for count in counts],
        "Scores": [chances(2, count, 3) for count in counts],
        "Anchors": [boxes(count, extent=60) for count in counts],
        "ImInfo": f32([50, 60, 1.5], [40, 45, 1]),
    }
    attrs = {"score_threshold": 0.7, "nms_top_k": 15, "keep_top_k": 50, "nms_threshold": 0.3, "nms_eta": 1.0, **attrs}
    return Case("retinanet_detection_output", inputs, attrs)


def decode_and_assign(classes):
    inputs = {"PriorBox": boxes(5, extent=30), "PriorBoxVar": f32(*VARIANCES), "TargetBox": 9 * floats(5, 4 * classes)}
    inputs["BoxScore"] = chances(5, classes)
    return Case("box_decoder_and_assign", inputs, {"box_clip": 1.0}, "DecodeBox OutputAssignBox")


def bipartite_match(similarities, **attrs):
    return Case("bipartite_match", {"DistMat": similarities}, attrs, "ColToRowMatchIndices ColToRowMatchDist")


LEVELS = {"min_level": 2, "max_level": 5, "refer_level": 4, "refer_scale": 224}
SIZED = boxes(12, extent=1.0) * floats(12, 1, low=100, high=2000)
PER_CLASS = {"BBoxes": boxes(14, 3, extent=30), "Scores": chances(14, 3)}
IMAGE_INFO, IMAGE_SHAPE = {"ImInfo": f32([50, 60, 1.5], [40, 45, 1])}, {"ImShape": f32([50, 60], [40, 45])}

CASES = [
    prior_box(),
    prior_box(flip=False, clip=False, step_w=8.0, step_h=7.0, offset=0.25),
    prior_box(max_sizes=[9.0, 12.0]),
    prior_box(max_sizes=[9.0, 12.0], min_max_aspect_ratios_order=True, clip=False),
    density_prior_box(),
    density_prior_box(clip=False, flatten_to_2d=True, step_w=7.0, step_h=8.0),
    Case(
        "anchor_generator",
        {"Input": MAPS["Input"]},
        {"anchor_sizes": [16.0, 40.0], "aspect_ratios": [0.5, 1.0, 2.0], "stride": [8.0, 4.0], "variances": VARIANCES},
        "Anchors Variances",
    ),
    box_coder("encode", Lod(boxes(3), [[0, 1, 3]])),
    box_coder("encode", boxes(3), floats(5, 4, low=0.1), box_normalized=False),
    box_coder("encode", boxes(3), variance=VARIANCES),
    box_coder("decode", floats(2, 5, 4), floats(5, 4, low=0.1)),
    box_coder("decode", floats(2, 5, 4), box_normalized=False),
    box_coder("decode", Lod(floats(5, 3, 4), [[0, 2, 5]]), axis=1, variance=VARIANCES, box_normalized=False),
    box_coder("decode", floats(5, 3, 4), floats(5, 4, low=0.1), axis=1),
    Case("box_clip", {"Input": Lod(boxes(5, 2, extent=80) - 9, [[0, 2, 5]]), **IMAGE_INFO}, outputs="Output"),
    Case(
        "box_clip",
        {"Input": f32([-1, 3, 40, 40]), "ImInfo": f32([50, 61, 2])},
        outputs="Output",
        expect={"Output": f32([0, 3, 30, 24])},
    ),
    Case("iou_similarity", {"X": Lod(boxes(4), [[0, 1, 4]]), "Y": boxes(3)}),
    Case("iou_similarity", {"X": boxes(4, extent=9), "Y": boxes(3, extent=9)}, {"box_normalized": False}),
    yolo_box(16),
    yolo_box(16, conf_thresh=0.5, clip_bbox=False, scale_x_y=1.2, downsample_ratio=8),
    yolo_box(18, conf_thresh=0.3, iou_aware=True, iou_aware_factor=0.4),
    *(
        case
        for op in NMS_OUTPUTS
        for case in (
            nms(op),
            nms(op, keep_top_k=7, background_label=-1),
            nms(op, extent=20, normalized=False, nms_top_k=-1, keep_top_k=-1, background_label=2),
            nms(op, score_threshold=2.0),
        )
    ),
    nms("multiclass_nms3", nms_threshold=0.8, nms_eta=0.9),
    nms("multiclass_nms3", dtype="float64", keep_top_k=3),
    nms("multiclass_nms3", inputs=PER_CLASS | {"RoisNum": i32(5, 0, 9)}, keep_top_k=6, normalized=False),
    nms("multiclass_nms2", inputs={slot: Lod(data, [[0, 6, 14]]) for slot, data in PER_CLASS.items()}),
    nms("multiclass_nms", inputs={"BBoxes": boxes(1, 9), "Scores": np.full((1, 3, 9), 0.5, "float32")}, keep_top_k=7),
    nms("matrix_nms", post_threshold=0.4, use_gaussian=True, gaussian_sigma=1.5),
    nms("matrix_nms", post_threshold=0.5, nms_top_k=6),
    Case("multiclass_nms", {"BBoxes": floats(1, 2, 6), "Scores": floats(1, 2, 2)}, NMS, refused="last dim"),
    Case("nms", {"Boxes": boxes(30)}, {"iou_threshold": 0.3}, "KeepBoxesIdxs"),
    Case(
        "nms",
        {"Boxes": f32([0, 0, 10, 1], [0, 0, 7, 1], [3, 3, 3, 3], [3, 3, 3, 3])},
        {"iou_threshold": 0.7},
        "KeepBoxesIdxs",
    ),
    proposals("generate_proposals", IMAGE_INFO),
    proposals("generate_proposals", IMAGE_INFO, min_size=500.0),
    proposals("generate_proposals_v2", IMAGE_SHAPE, eta=0.9, nms_thresh=0.7),
    proposals("generate_proposals_v2", IMAGE_SHAPE, pixel_offset=False, pre_nms_topN=100, post_nms_topN=100),
    Case("distribute_fpn_proposals", {"FpnRois": Lod(SIZED, [[0, 5, 12]])}, LEVELS, "MultiFpnRois*4 ~RestoreIndex"),
    Case(
        "distribute_fpn_proposals",
        {"FpnRois": SIZED, "RoisNum": i32(7, 5)},
        LEVELS | {"pixel_offset": False},
        "MultiFpnRois*4 RestoreIndex MultiLevelRoIsNum*4",
    ),
    Case(
        "collect_fpn_proposals",
        {
            "MultiLevelRois": [Lod(boxes(5), [[0, 2, 5]]), Lod(boxes(4), [[0, 3, 4]])],
            "MultiLevelScores": [Lod(floats(5, 1), [[0, 2, 5]]), Lod(floats(4, 1), [[0, 3, 4]])],
        },
        {"post_nms_topN": 6},
        "FpnRois",
    ),
    Case(
        "collect_fpn_proposals",
        {
            "MultiLevelRois": [boxes(5), boxes(4)],
            "MultiLevelScores": [floats(5, 1), floats(4, 1)],
            "MultiLevelRoIsNum": [i32(2, 3), i32(3, 1)],
        },
        {"post_nms_topN": 20},
        "FpnRois RoisNum",
    ),
    pooled("roi_align"),
    pooled("roi_align", 11, i32(4, 1), sampling_ratio=2, aligned=True),
    # Paddle's gradient widens a region to one pixel even if `aligned`, although its forward op does not.
    pooled("roi_align", dtype="float64", aligned=True, spatial_scale=0.25, paddle_grad=False),
    pooled("roi_pool", outputs="Out Argmax"),
    pooled("roi_pool", 5, i32(0, 5), outputs="Out Argmax", spatial_scale=1.0),
    pooled("psroi_pool", 12, output_channels=2),
    pooled("psroi_pool", 18, i32(1, 4), spatial_scale=1.0, output_channels=3),
    Case("roi_align", {"X": floats(2, 1, 4, 4), "ROIs": boxes(3), "RoisNum": i32(1, 1)}, refused="add up"),
    Case("roi_align", {"X": floats(1, 1, 4, 4), "ROIs": f32([0, 0, np.nan, 1])}, refused="outside any image"),
    nms("multiclass_nms2", inputs={"BBoxes": polygons(2, 12), "Scores": chances(2, 3, 12)}),
    nms("multiclass_nms", inputs={"BBoxes": polygons(1, 12, corners=8), "Scores": chances(1, 3, 12)}, keep_top_k=6),
    locality_aware(boxes(2, 30), nms_threshold=0.1),
    locality_aware(boxes(1, 30, extent=9), normalized=False, keep_top_k=3),
    locality_aware(polygons(2, 14), nms_threshold=0.2),
    locality_aware(boxes(1, 5), score_threshold=9.0),
    retinanet(),
    retinanet(keep_top_k=4, nms_threshold=0.7, nms_eta=0.8),
    decode_and_assign(3),
    decode_and_assign(1),
    Case("polygon_box_transform", {"Input": floats(2, 4, 3, 5)}, outputs="Output"),
    bipartite_match(np.maximum(distinct(4, 3) - 1, 0)),
    bipartite_match(Lod(chances(5, 6), [[0, 2, 5]]), match_type="per_prediction", dist_threshold=0.6),
    deformable_pooled(1),
    deformable_pooled(2, trans_std=0.3),
    deformable_pooled(1, "Input", no_trans=True),
]
