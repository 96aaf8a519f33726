"""Encodes a plan as C structs, and runs it."""
