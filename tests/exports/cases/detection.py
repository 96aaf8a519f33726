"""What detection and text models end with."""

import paddle
from paddle.vision import ops

from .table import floats, functions, image, ints, layers, named, positive


def _boxes(corners):
    return paddle.concat([corners[..., :2], corners[..., :2] + corners[..., 2:]], -1)


def _one_image(boxes):
    return paddle.shape(boxes)[:1].astype("int32")


functions(
    floats(2, 14, 4, 4),
    ints(2, 2, low=100, high=200, dtype="int32"),
    yolo_box=lambda x, size: ops.yolo_box(x, size, [10, 13, 16, 30], 2, 0.3, 32, scale_x_y=1.05),
)
functions(
    image(1, 2, 3, 4),
    image(1, 3, 24, 32),
    prior_box=lambda x, picture: ops.prior_box(x, picture, [4.0], [8.0], [2.0], flip=True, clip=True),
)
functions(
    positive(6, 4),
    floats(2, 6, 4),
    box_coder=lambda prior, x: ops.box_coder(_boxes(prior), [0.1, 0.1, 0.2, 0.2], x, "decode_center_size"),
)
functions(
    positive(2, 12, 4),
    positive(2, 3, 12),
    matrix_nms=lambda x, scores: ops.matrix_nms(_boxes(x), scores, 0.3, 0.3, 10, 8, return_index=True),
    nms=lambda x, scores: ops.nms(_boxes(x[0]), 0.4, scores[0, 0]),
)
functions(
    image(1, 8, 9, 9),
    positive(5, 4),
    roi_align=lambda x, rois: ops.roi_align(x, _boxes(rois) * 4, _one_image(rois), 2),
    roi_pool=lambda x, rois: ops.roi_pool(x, _boxes(rois) * 4, _one_image(rois), 2),
)
functions(
    positive(9, 4),
    distribute_fpn_proposals=lambda x: ops.distribute_fpn_proposals(
        _boxes(x**3) * 600, 2, 5, 4, 224, rois_num=_one_image(x)
    ),
)
functions(
    positive(1, 2, 3, 3),
    floats(1, 8, 3, 3, low=-0.5, high=0.5),
    floats(3, 3, 2, 4, low=2, high=20, free=()),
    generate_proposals=lambda scores, deltas, anchors: ops.generate_proposals(
        scores, deltas, paddle.full([1, 2], 40.0), _boxes(anchors), paddle.ones_like(anchors), return_rois_num=True
    ),
)
layers(floats(1, 2, 5, 5), floats(1, 18, 3, 3), deform_conv=lambda: ops.DeformConv2D(2, 3, 3))
functions(
    floats(1, 2, 5, 5),
    floats(1, 18, 3, 3),
    floats(3, 2, 3, 3, free=()),
    deform_conv_masked=lambda x, offset, weight: ops.deform_conv2d(x, offset, weight, mask=offset[:, :9].abs()),
)
functions(
    floats(2, 5, 4),
    floats(4, 4, free=()),
    ints(2, low=3, high=6),
    viterbi_decode=lambda x, transitions, lengths: paddle.text.viterbi_decode(x, transitions, lengths),
)


def multiclass_nms(corners, scores):
    # paddle.vision has no function for it, so detection toolkits call the op as this does.
    attrs = {
        "score_threshold": 0.3,
        "nms_top_k": 10,
        "keep_top_k": 8,
        "nms_threshold": 0.4,
        "normalized": True,
        "nms_eta": 1.0,
        "background_label": -1,
    }
    return paddle.jit.not_to_static(_multiclass_nms)(_boxes(corners), scores, attrs)


def _multiclass_nms(boxes, scores, attrs):
    if paddle.framework.in_dynamic_or_pir_mode():
        return paddle._C_ops.multiclass_nms3(boxes, scores, None, *attrs.values())
    helper = paddle.base.layer_helper.LayerHelper("multiclass_nms3")
    dtypes = {"Out": "float32", "Index": "int32", "NmsRoisNum": "int32"}
    outputs = {slot: helper.create_variable_for_type_inference(dtype) for slot, dtype in dtypes.items()}
    helper.append_op(type="multiclass_nms3", inputs={"BBoxes": boxes, "Scores": scores}, outputs=outputs, attrs=attrs)
    return list(outputs.values())


functions(positive(2, 12, 4), positive(2, 3, 12), **named(multiclass_nms))
