"""`paddle.version`."""

full_version = "3.0.0"  # callers compare it to decide whether to pass a .json model
major, minor, patch = full_version.split(".")
