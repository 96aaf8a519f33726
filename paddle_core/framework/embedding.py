"""Moved to preparation.py."""

from paddle_core.framework.preparation import prepare

__all__ = ["prepare"]
