"""The feeds that the command line describes: read from files, or made up."""

import os
import zipfile
import zlib
from argparse import Namespace
from collections.abc import Iterable, Iterator
from glob import glob
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np

import paddle_core as pc
from paddle_core.cli.files import ARRAY_SUFFIXES, PICTURE_SUFFIXES
from paddle_core.cli.parser import once_each
from paddle_core.cli.pictures import PictureOptions, read_picture
from paddle_core.cli.terminal import say, shape_text
from paddle_core.cli.variables import Declared, declared
from paddle_core.core import bfloat16
from paddle_core.core.errors import FormatError, InvalidArgumentError, MissingFileError, did_you_mean
from paddle_core.core.op_values import Array
from paddle_core.core.vartype import element_type, working_dtype

_FREE_BATCH, _FREE_DIM = 1, 64  # 64 suits networks that halve an image several times


class Sample(NamedTuple):
    """The files of one run: by input, or under None for a file that says itself what it holds."""

    label: str
    files: dict[str | None, Path]


class Inputs:
    def __init__(self, model: pc.Model, arguments: Namespace, make_up: bool = False, count: int = 1) -> None:
        """With `make_up`, as with --random, inputs that no file gives are made up."""
        if arguments.threads:
            pc.set_num_threads(arguments.threads)
        self._block = model.program.desc.block(0)
        self._names = model.feed_names
        self._make_up = make_up or arguments.random or bool(arguments.shape)
        self._random = np.random.default_rng(arguments.seed)
        self._shapes = {self._known(name): shape for name, shape in once_each(arguments.shape, "--shape").items()}
        self._shapes_given = set(self._shapes)
        self._lods: dict[str, list[list[int]]] = {}
        for name, offsets in arguments.lod:
            self._lods.setdefault(self._known(name), []).append(offsets)
        self.samples = self._samples(arguments.input, count)
        self._pictures = PictureOptions.of(arguments)
        paths = (path for sample in self.samples for path in sample.files.values())
        if self._pictures.given() and not any(map(_is_picture, paths)):
            raise InvalidArgumentError(f"{self._pictures.given()[0]} is for pictures, and --input gives none")
        if max(arguments.mean or [0]) > 1:
            say("pictures are divided by 255 before --mean and --std apply, so you may need to divide those too")

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.feed, self.samples)

    def feed(self, sample: Sample) -> dict[str, Any]:
        feed: dict[str, Any] = {}
        for name, path in sample.files.items():
            arrays = self._read(name, path)
            if twice := feed.keys() & arrays:
                raise InvalidArgumentError(f"input {min(twice)!r} is given twice, the second time by '{path}'")
            feed.update(arrays)
        missing = [name for name in self._names if name not in feed]
        if missing and not feed and not self._make_up:
            wanted = " ".join(f"--input {name}=FILE.npy" for name in missing)
            raise InvalidArgumentError(f"the model needs input: give {wanted}, or --random")
        if unused := self._shapes_given.difference(missing):
            cause = "a file gives it" if min(unused) in feed else f"the model's inputs are {self._names}"
            raise InvalidArgumentError(f"--shape is for a made-up input, and {min(unused)!r} is not one: {cause}")
        for name in missing if self._make_up else ():
            if sample.files and name not in self._shapes:
                say(f"no file gives input {name!r}, so it is made up")
            feed[name] = self._made_up(declared(self._block, name))
        for name, lod in self._lods.items():
            if name not in feed:
                raise InvalidArgumentError(f"--lod is for {name!r}, which is not among the inputs {list(feed)}")
            try:
                feed[name] = pc.core.DenseTensor(feed[name], lod=lod)
            except InvalidArgumentError as error:
                raise InvalidArgumentError(f"--lod does not fit input {name!r}: {error}") from None
        return feed

    def advice(self, sample: Sample) -> str:
        """What to add to the error of a run whose shapes did not fit."""
        if self._pictures.size or not any(map(_is_picture, sample.files.values())):
            return ""
        return ". If the picture's size is at fault, --size sets another: many models need multiples of 32"

    def _known(self, name: str) -> str:
        if not self._block.has_var(name):
            hint = did_you_mean(name, self._names)
            raise InvalidArgumentError(f"the model has no input {name!r}.{hint} Its inputs are {self._names}.")
        return name

    def _samples(self, given: Iterable[str], count: int) -> list[Sample]:
        paths: dict[str | None, list[Path]] = {}
        name: str | None = None  # a shell expands `x=a.npy b*.npy` to one name and several files
        for text in given:
            if "=" in text and not Path(text).exists():
                name, _, text = text.partition("=")
                self._known(name)
            if not text:
                raise InvalidArgumentError("--input needs a file, as in x=picture.npy")
            paths.setdefault(name, []).extend(_matching(text))
        if paths and count > 1:
            raise InvalidArgumentError("--count is for made-up inputs; with --input, there is one run for each file")
        runs = max(map(len, paths.values()), default=count)
        if any(len(files) not in (1, runs) for files in paths.values()):
            counts = ", ".join(f"{len(files)} for {name or 'all inputs'}" for name, files in paths.items())
            raise InvalidArgumentError(f"each input needs one file, or one for each run; there are {counts}")
        leader = max(paths.values(), key=len, default=None)
        return [
            Sample(
                leader[run].stem if leader else f"random_{run}",
                {name: files[run % len(files)] for name, files in paths.items()},
            )
            for run in range(runs)
        ]

    def _read(self, name: str | None, path: Path) -> dict[str, Array]:
        if _is_picture(path):
            if name is None and len(self._names) != 1:
                raise self._needs_name(path)
            name = name or self._names[0]
            return {name: read_picture(path, declared(self._block, name), self._pictures)}
        arrays = _load(path)
        if name is None and len(arrays) == 1 == len(self._names):
            name = self._names[0]
        if name is not None and (name in arrays or len(arrays) == 1):
            return {name: arrays[name] if name in arrays else next(iter(arrays.values()))}
        if name is None and "" in arrays:
            raise self._needs_name(path)
        found = {each: arrays[each] for each in self._names if each in arrays and name is None}
        if not found:
            raise InvalidArgumentError(f"'{path}' holds {list(arrays)}, but none of {[name] if name else self._names}")
        return found

    def _needs_name(self, path: Path) -> InvalidArgumentError:
        return InvalidArgumentError(f"say which of the inputs {self._names} '{path}' is for: --input NAME={path}")

    def _made_up(self, variable: Declared) -> Any:
        shape = self._shapes.get(variable.name)
        if shape is None:
            free = [
                _FREE_DIM if axis or variable.lod_level else _FREE_BATCH for axis in range(len(variable.shape or ()))
            ]
            shape = [dim if dim >= 0 else chosen for dim, chosen in zip(variable.shape or (), free, strict=True)]
            self._shapes[variable.name] = shape
            if shape != variable.shape:
                say(f"input {variable.name!r} is {shape_text(variable.shape)}: using {shape} (--shape sets another)")
        dtype = working_dtype(element_type(variable.dtype or "float32"))
        try:
            # Integers are often indices or sizes, and 1 is valid as either.
            data = self._random.random(shape).astype(dtype) if dtype.kind in "fc" else np.ones(shape, dtype)
        except (ValueError, OverflowError, MemoryError):
            raise InvalidArgumentError(f"cannot make up input {variable.name!r} with the shape {shape}") from None
        if variable.dtype == "bfloat16":
            data = bfloat16.narrow(data)
        if 0 < variable.lod_level <= data.ndim and variable.name not in self._lods:
            return pc.core.DenseTensor(data, lod=[*[[0, 1]] * (variable.lod_level - 1), [0, len(data)]])
        return data


def _matching(pattern: str) -> list[Path]:
    path = Path(os.path.expanduser(pattern))  # which, unlike pathlib, leaves an unknown user alone
    if path.is_dir():
        visible = sorted(file for file in path.iterdir() if not file.name.startswith(".") and not file.is_dir())
        found = [file for file in visible if file.suffix.lower() in ARRAY_SUFFIXES]
        found = found or [file for file in visible if file.suffix.lower() in PICTURE_SUFFIXES]
    else:
        found = [path] if path.exists() else sorted(map(Path, glob(str(path))))
    if not found:
        problem = "holds no .npy or .npz file, and no picture" if path.is_dir() else "does not exist"
        raise MissingFileError(f"'{pattern}' {problem}")
    return found


def _is_picture(path: Path) -> bool:
    """A file with neither kind of name is taken for a picture unless it starts as NumPy's do."""
    if path.suffix.lower() in ARRAY_SUFFIXES + PICTURE_SUFFIXES or not path.is_file():
        return path.suffix.lower() in PICTURE_SUFFIXES
    with open(path, "rb") as file:
        return not file.read(6).startswith((b"\x93NUMPY", b"PK"))


def _load(path: Path) -> dict[str, Array]:
    """The arrays by name; that of a .npy file is under ""."""
    try:
        with open(path, "rb") as file:
            loaded = np.load(file, allow_pickle=False)
            return {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error, TokenError, SyntaxError, NotImplementedError):
        raise FormatError(f"'{path}' is not a whole .npy or .npz file of numbers; numpy.save writes one") from None
