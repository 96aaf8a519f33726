"""Ops on graphs and segments, as in paddle.geometric."""
