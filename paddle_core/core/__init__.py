"""Scopes, variables, tensors and descs, on C structs."""
