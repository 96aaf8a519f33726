"""Turning a picture file into the array that one of a model's inputs takes."""

import struct
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paddle_core.cli.optional import optional_package
from paddle_core.cli.terminal import say, shape_text
from paddle_core.cli.variables import Declared
from paddle_core.core import bfloat16
from paddle_core.core.errors import FormatError, InvalidArgumentError, LimitError
from paddle_core.core.op_values import Array

# Pillow knows others, but would hand some of them to another program.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_MODES = {1: "L", 3: "RGB", 4: "RGBA"}  # by the number of channels
_LAYOUTS = {4: ("NCHW", "NHWC"), 3: ("CHW", "HWC", "NHW")}  # by rank, Paddle's usual one first
_FLOATS = ("float16", "bfloat16", "float32", "float64")


class PictureOptions(NamedTuple):
    size: list[int] | None
    mean: list[float] | None
    std: list[float] | None
    bgr: bool

    @classmethod
    def of(cls, arguments: Namespace) -> "PictureOptions":
        return cls(arguments.size, arguments.mean, arguments.std, arguments.bgr)

    def given(self) -> list[str]:
        return [f"--{name}" for name, value in self._asdict().items() if value]


def read_picture(path: Path, variable: Declared, options: PictureOptions) -> Array:
    layout, dims = _layout(variable)
    channels = 3 if dims.get("C", 1) < 0 else dims.get("C", 1)
    planes, white = _planes(path, channels)
    height, width = (options.size[0], options.size[-1]) if options.size else _fitted(planes[0], dims["H"], dims["W"])
    pillow = _pillow()
    if height * width > 2 * pillow.MAX_IMAGE_PIXELS:
        raise LimitError(f"'{path}' would become {height} by {width}, which is too large a picture")
    if options.bgr:
        planes[:3] = planes[:3][::-1]
    resized = [plane.convert("F").resize((width, height), pillow.Resampling.BILINEAR) for plane in planes]
    pixels = _normalized(np.stack(resized, axis=-1) / np.float32(white), variable, options)
    if "C" not in layout:
        return pixels[None, :, :, 0]
    pixels = np.moveaxis(pixels, -1, 0) if layout.endswith("CHW") else pixels
    return np.ascontiguousarray(pixels[None] if "N" in layout else pixels)


def _pillow() -> Any:
    return optional_package("PIL.Image", "reading a picture", "Pillow")


def _layout(variable: Declared) -> tuple[str, dict[str, int]]:
    """The order of the input's axes, and each one's declared size. Of several readings, the commonest wins."""
    shape = variable.shape or []
    described = f"input {variable.name!r} is {variable.dtype} {shape_text(shape)}"
    readings = [(layout, dict(zip(layout, shape, strict=True))) for layout in _LAYOUTS.get(len(shape), ())]
    fitting = [(layout, dims) for layout, dims in readings if dims.get("C") in (1, 3)]
    fitting += [(layout, dims) for layout, dims in readings if dims.get("C") == 4]
    fitting += [(layout, dims) for layout, dims in readings if "C" not in dims and min(dims["H"], dims["W"]) > 0]
    fitting += [(layout, dims) for layout, dims in readings if dims.get("C", 0) < 0]
    if not fitting or 0 in shape or variable.dtype not in (*_FLOATS, "uint8"):
        raise InvalidArgumentError(f"{described}, which a picture does not fit; give it a .npy file")
    layout, dims = fitting[0]
    if dims.get("N", 1) > 1:
        raise InvalidArgumentError(f"{described}, a batch of {dims['N']}; `paddle-core reshape` can make that 1")
    return layout, dims


def _fitted(plane: Any, height: int, width: int) -> tuple[int, int]:
    """The input's fixed dims. A free one keeps the picture's proportions."""
    scale = height / plane.height if height > 0 else width / plane.width if width > 0 else 1
    return (
        height if height > 0 else max(round(plane.height * scale), 1),
        width if width > 0 else max(round(plane.width * scale), 1),
    )


def _planes(path: Path, channels: int) -> tuple[list[Any], int]:
    """Each channel of the picture as a viewer would show it, and the value of full brightness."""
    pillow, operations = _pillow(), optional_package("PIL.ImageOps", "reading a picture", "Pillow")
    with open(path, "rb") as file:
        try:
            picture = pillow.open(file, formats=_FORMATS)
            if picture.format != "MPO" and getattr(picture, "is_animated", False):  # a camera's MPO is one photo
                say(f"'{path}' holds several pictures, and only the first is used")
            picture = operations.exif_transpose(picture)
            if picture.mode.startswith(("I", "F")):
                return _deep_grey_planes(picture, channels)
            if picture.has_transparency_data and channels != 4:
                # What is transparent has no colour of its own, and is often stored as black.
                picture = pillow.alpha_composite(pillow.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
            return list(picture.convert(_MODES[channels]).split()), 255
        except pillow.UnidentifiedImageError:
            raise FormatError(
                f"'{path}' is not a .npy or .npz file, nor a picture of these formats: {', '.join(_FORMATS)}"
            ) from None
        except (OSError, ValueError, SyntaxError, TypeError, struct.error, pillow.DecompressionBombError) as error:
            raise FormatError(f"the picture '{path}' cannot be read: {error}") from None


def _deep_grey_planes(picture: Any, channels: int) -> tuple[list[Any], int]:
    """Pillow would clip 16 bits and floats to 8, where they must be scaled."""
    grey, white = np.array(picture, np.float32), 1 if picture.mode == "F" else 65535
    if not 0 <= grey.min() <= grey.max() <= white:
        raise ValueError(f"its values are not all from 0 to {white}; scale them yourself, and save a .npy file")
    clear = grey == picture.info.get("transparency", -1)
    if channels == 4:
        planes = [grey, grey, grey, ~clear * np.float32(white)]
    else:
        planes = [np.where(clear, np.float32(white), grey)] * channels
    return list(map(_pillow().fromarray, planes)), white


def _normalized(pixels: Array, variable: Declared, options: PictureOptions) -> Array:
    """From values between 0 and 1, with the channels last."""
    if variable.dtype == "uint8":
        if options.mean or options.std:
            raise InvalidArgumentError(f"input {variable.name!r} is uint8, so --mean and --std cannot apply to it")
        return np.asarray(np.rint(pixels * 255), np.uint8)
    mean, std = np.array(options.mean or [0], np.float32), np.array(options.std or [1], np.float32)
    if not {len(mean), len(std)} <= {1, pixels.shape[-1]}:
        raise InvalidArgumentError(f"input {variable.name!r} is not RGB or BGR: give --mean and --std one number")
    pixels = (pixels - mean) / std
    return bfloat16.narrow(pixels) if variable.dtype == "bfloat16" else pixels.astype(variable.dtype)
