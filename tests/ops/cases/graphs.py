"""Segments, messages along edges, and subgraphs."""

from tests.ops.case import Case, distinct, f32, floats, i32, i64, tensor

POOLS = ["SUM", "MEAN", "MAX", "MIN"]
SOURCES, TARGETS = i64(0, 3, 1, 2, 0, 3), i64(1, 1, 3, 0, 3, 3)


def segments(x, ids, kind, **options):
    return Case("segment_pool", {"X": x, "SegmentIds": ids}, {"pooltype": kind}, "Out ~SummedIds", **options)


def send(x, y, attrs, outputs="Out ~Dst_count", more=None, **options):
    inputs = {"X": x, "Y": y, "Src_index": SOURCES, "Dst_index": TARGETS} | (more or {})
    return Case("graph_send_recv" if y is None else "graph_send_ue_recv", inputs, attrs, outputs, **options)


def reindex(seeds, neighbours, counts, **options):
    inputs = {"X": seeds, "Neighbors": neighbours, "Count": counts}
    return Case("graph_reindex", inputs, {}, "Reindex_Src Reindex_Dst Out_Nodes", **options)


def sample(op, slots, nodes, attrs, outputs, **options):
    """No node has more neighbours than are asked for, so the sample is all of them."""
    graph = i64(3, 1, 0, 2, 4, 1, 0), i64(0, 2, 4, 5, 7, 7), nodes, i64(*range(10, 17)), floats(7, low=0.1)
    return Case(op, dict(zip(slots.split(), graph, strict=False)), attrs, outputs, **options)


CASES = [
    *[segments(distinct(6, 3), i32(0, 0, 2, 3, 3, 3), kind, grad="X") for kind in POOLS],
    segments(distinct(3, 2, 2), i64(1, 1, 2), "MAX", grad="X"),
    segments(i64(-3, -4, 3, 4), i64(0, 0, 1, 1), "MEAN"),
    segments(f32(1, 2, 4), i64(1, 0, 1), "SUM", name="unsorted", expect={"Out": f32(2, 5)}),
    segments(floats(0, 2), i64(), "SUM", name="empty", expect={"Out": floats(0, 2)}),
    segments(floats(2), i64(-1, 0), "SUM", refused="SegmentIds must be from 0"),
    segments(floats(3), i64(0, 0), "SUM", refused="X must have shape"),
    *[send(distinct(4, 3), None, {"reduce_op": kind}, grad="X") for kind in POOLS],
    send(tensor(4, 2, dtype="int32"), None, {"reduce_op": "MEAN", "out_size": [6]}, "Out Dst_count"),
    send(floats(4), None, {}, more={"Out_size": i32(5)}, grad="X"),
    send(floats(4), None, {}, more={"Src_index": i32([1], [2]), "Dst_index": i32([0], [0])}),
    # Paddle's gradient counts the edge twice.
    send(
        f32(1, 2),
        None,
        {"reduce_op": "MAX"},
        more={"Src_index": i64(1, 1), "Dst_index": i64(0, 0)},
        grad="X",
        paddle_grad=False,
    ),
    send(floats(4), None, {"out_size": [3]}, refused="Dst_index must be from 0 to 2"),
    send(floats(3), None, {"out_size": [4]}, refused="Src_index must be from 0 to 2"),
    *[
        send(floats(4, 3), floats(6, 3), {"message_op": message, "reduce_op": kind}, grad="X Y")
        for message in ("ADD", "MUL")
        for kind in POOLS
    ],
    send(floats(4, 2, 1), floats(6, 1, 3), {"message_op": "MUL", "reduce_op": "MEAN"}, "Out Dst_count", grad="X Y"),
    send(floats(4, 3), floats(6, 2, 3), {"reduce_op": "MAX", "out_size": [5]}, grad="X Y"),
    send(floats(4, 3), floats(5, 3), {}, refused="Y must have shape"),
    *[
        Case(
            "graph_send_uv",
            {"x": x, "y": y, "src_index": SOURCES, "dst_index": TARGETS},
            {"message_op": message},
            "out",
            grad="x y",
        )
        for message in ("ADD", "MUL")
        for x, y in [(floats(4, 3), floats(4, 3)), (floats(4, 2, 1), floats(4, 1, 3))]
    ],
    reindex(i64(5, 1, 2), i64(8, 9, 5, 4, 7, 8, 7), i32(2, 3, 2)),
    reindex(i32(5, 1), i32(8, 1, 5, 4, 3), i32(2, 0, 1, 2)),
    reindex(i64(5, 1), i64(8, 9), i32(2, 1), refused="share out"),
    # Paddle 2.6.2 fails at the default sample_size, which asks for every neighbour.
    sample(
        "graph_sample_neighbors",
        "Row Col_Ptr X",
        i64(3, 4, 0),
        {},
        "Out Out_Count",
        expect={"Out": i64(1, 0, 3, 1), "Out_Count": i32(2, 0, 2)},
    ),
    sample(
        "graph_sample_neighbors",
        "Row Col_Ptr X Eids",
        i64(2, 1),
        {"sample_size": 2, "return_eids": True},
        "Out Out_Count Out_Eids",
    ),
    sample(
        "graph_sample_neighbors", "Row Col_Ptr X", i64(5), {}, "Out Out_Count", refused="each node must be from 0 to 4"
    ),
    sample(
        "weighted_sample_neighbors",
        "row colptr input_nodes eids edge_weight",
        i64(3, 2),
        {"sample_size": 3, "return_eids": True},
        "out_neighbors out_count out_eids",
    ),
    sample(
        "graph_khop_sampler",
        "Row Col_Ptr X Eids",
        i64(1, 3),
        {"sample_sizes": [2, 2], "return_eids": True},
        "Out_Src Out_Dst Sample_Index Reindex_X Out_Eids",
    ),
]
