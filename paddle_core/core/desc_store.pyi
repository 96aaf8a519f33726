"""Only C functions: see the .pxd file."""

__pyx_capi__: dict[str, object]
