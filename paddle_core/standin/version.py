"""`paddle.version`."""

full_version = "3.0.0"  # callers compare it to decide whether to pass a .json model
major, minor, patch = full_version.split(".")
rc, commit, istaged = "0", "unknown", True


def _not_built_in() -> str:
    return "False"  # a string in Paddle too


cuda = cudnn = nccl = xpu = cinn = _not_built_in


def show() -> None:
    print(f"full_version: {full_version}\nengine: paddle_core")
