"""Stored pickles of Programs look for this class here."""

from paddle_core.graph.op_role import OpRole

__all__ = ["OpRole"]
