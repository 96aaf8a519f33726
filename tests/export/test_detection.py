"""Whole detectors, in batches. The ops' own cases try each attribute."""

import numpy as np
import pytest

from paddle_core import framework as F
from tests.export.exported import Exported, model_of, numbers, op

LIMITS = {"score_threshold": 0.3, "nms_top_k": 20, "keep_top_k": 12, "normalized": False}


@pytest.mark.parametrize(
    ("suppression", "counts", "attrs"),
    [("multiclass_nms3", "NmsRoisNum", {"nms_threshold": 0.4}), ("matrix_nms", "RoisNum", {"post_threshold": 0.2})],
)
@pytest.mark.parametrize("opset", [13, 18])
def test_yolo(suppression, counts, attrs, opset):
    def build(x, sizes):
        head = {"anchors": [30, 40, 70, 60], "class_num": 3, "downsample_ratio": 16}
        boxes, scores = op("yolo_box", "Boxes Scores", head, X=x, ImgSize=sizes)
        return op(
            suppression, f"Out Index {counts}", LIMITS | attrs, BBoxes=boxes, Scores=F.transpose(scores, [0, 2, 1])
        )

    exported = Exported(model_of(build, x=[-1, 16, -1, -1], sizes=([-1, 2], "int32")), opset=opset)
    x, sizes = numbers(3, 16, 5, 6), np.array([[200, 300], [100, 100], [640, 480]], "int32")
    x[1] -= 9  # an image with nothing in it
    assert exported.check(x, sizes)[2].tolist() == [12, 0, 12]
    assert exported.check(x[1:2, :, :3], sizes[:1])[0].shape == (0, 6)


def test_ssd_says_that_it_found_nothing_as_paddle_1_does():
    def build(image, x):
        sizes = {"min_sizes": [8.0], "max_sizes": [16.0], "aspect_ratios": [2.0]}
        priors = [F.reshape(each, [-1, 4]) for each in op("prior_box", "Boxes Variances", sizes, Input=x, Image=image)]
        x = F.reshape(F.transpose(x, [0, 2, 3, 1]), [0, -1, 6])
        coded = dict(zip(["PriorBox", "PriorBoxVar", "TargetBox"], [*priors, x[:, :, :4]], strict=True))
        boxes = op("box_coder", "OutputBox", {"code_type": "decode_center_size"}, **coded)
        attrs = LIMITS | {"normalized": True}
        return op("multiclass_nms", "Out", attrs, BBoxes=boxes, Scores=F.transpose(x[:, :, 4:], [0, 2, 1]))

    exported = Exported(model_of(build, image=[-1, 3, -1, -1], x=[-1, 24, -1, -1]))
    assert len(exported.check(numbers(2, 3, 64, 48), numbers(2, 24, 4, 3))[0]) > 12
    assert exported.check(numbers(1, 3, 32, 32), numbers(1, 24, 2, 2, high=0))[0].tolist() == [[-1]]


@pytest.mark.parametrize(
    ("pooling", "expansion"), [("roi_align", "sequence_expand"), ("roi_pool", "sequence_expand_as")]
)
def test_a_two_stage_detector_of_paddle_1_keeps_its_images_apart(pooling, expansion):
    """It has no tensors of counts, only LoDs."""

    def build(x, images):
        sizes = {"anchor_sizes": [16.0, 48.0], "aspect_ratios": [1.0], "variances": [0.5] * 4}
        anchors, variances = op("anchor_generator", "Anchors Variances", sizes, Input=x)
        heads = {"Scores": x[:, :2], "BboxDeltas": x[:, 2:], "Anchors": anchors, "Variances": variances}
        rois, chances = op("generate_proposals", "RpnRois RpnRoiProbs", {"post_nms_topN": 9}, ImInfo=images, **heads)
        lists = {"MultiLevelRois": [rois], "MultiLevelScores": [chances]}
        rois = op("collect_fpn_proposals", "FpnRois", {"post_nms_topN": 14}, **lists)
        pyramid = {"min_level": 2, "max_level": 3, "refer_level": 3, "refer_scale": 30}
        *levels, order = op("distribute_fpn_proposals", "MultiFpnRois MultiFpnRois RestoreIndex", pyramid, FpnRois=rois)
        pooled = F.concat([op(pooling, "Out", {"spatial_scale": 1 / 16}, X=x, ROIs=level) for level in levels])
        scores = op("lod_reset", X=F.sigmoid(F.flatten(F.gather(pooled, F.flatten(order)), 1)[:, :2]), Y=rois)
        scaled = rois / op(expansion, X=images[:, 2:], Y=rois)
        boxes = op("box_clip", "Output", Input=F.stack([scaled, scaled + 3], 1), ImInfo=images)
        return op("multiclass_nms", "Out", LIMITS | {"background_label": -1}, BBoxes=boxes, Scores=scores)

    exported = Exported(model_of(build, x=[-1, 10, -1, -1], images=[-1, 3]))
    images = np.array([[80, 96, 2], [64, 90, 1], [80, 70, 0.5]], "float32")
    assert len(exported.check(numbers(3, 10, 5, 6), images)[0]) > 12
    exported.check(numbers(1, 10, 4, 4), images[:1])


def test_regions_without_counts_fail_for_a_batch():
    exported = Exported(model_of(lambda x, rois: op("roi_align", X=x, ROIs=rois), x=[-1, 2, 4, 4], rois=[-1, 4]))
    rois = np.array([[0, 0, 2, 3]], "float32")
    exported.check(numbers(1, 2, 4, 4), rois)
    with pytest.raises(Exception, match="while running Reshape"):
        exported.run(numbers(2, 2, 4, 4), rois)
