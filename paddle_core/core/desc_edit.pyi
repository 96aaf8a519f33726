"""C functions, but for one name: see the .pxd file."""

__pyx_capi__: dict[str, object]
NAME_LIST_ATTRS: tuple[str, ...]
