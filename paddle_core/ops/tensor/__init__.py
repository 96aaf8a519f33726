"""Ops that create, move, index, search and pad tensors."""

from importlib import import_module

_NATIVE = ("choosing", "creation", "expanding", "indexing", "joining", "reshaping", "slicing")
_IN_NUMPY = ("along_axis", "arranging", "matrices", "scans", "scattering", "searching")

for _family in _NATIVE + _IN_NUMPY:
    import_module(f"{__name__}.{_family}")
