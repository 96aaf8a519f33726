"""A program with its weights: what most users touch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

from paddle_core._forks import import_late, late_import
from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import (
    DeadlineError,
    FormatError,
    InvalidArgumentError,
    MissingFileError,
    PaddleCoreError,
    PreconditionError,
    UnsupportedError,
    WrongTypeError,
)
from paddle_core.core.scope import Scope
from paddle_core.core.threads import with_stack_room
from paddle_core.formats.files import Bytes, StrPath
from paddle_core.formats.loading import Loaded, Origin, load_bytes, load_files
from paddle_core.formats.locate import explain_missing_weights
from paddle_core.formats.weights import listing
from paddle_core.framework.executor import Executor, _fetch_names
from paddle_core.graph.blocks import sub_blocks

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from paddle_core.core.op_values import Ragged
    from paddle_core.core.tensor import DenseTensor, DenseTensorArray, SelectedRows
    from paddle_core.formats.weight_map import Weights
    from paddle_core.framework import Program, Variable
    from paddle_core.surgery import Parts
    from paddle_core.surgery.quantizing import QuantizationReport

    Input = ArrayLike | DenseTensor | Ragged | SelectedRows | DenseTensorArray
    Feed = Mapping[str, Input] | Sequence[Input] | None
    Fetch = Sequence[str | Variable] | str | Variable | None

__all__ = ["Model", "Origin", "load", "loads"]

_PICKLE_VERSION = 1


def load(path: StrPath, params: StrPath | None = None, *, weights: bool = True, precision: str = "float32") -> "Model":
    """Open a model of any format, given its folder, its prefix, its program file or its weights file.

    A tar or zip file counts as a folder, and is unpacked in memory.

    params: the weights, if they are not beside the program: a .pdiparams, .pdparams or safetensors file, or a
        folder with a file for each variable.
    weights: False reads the program alone. So does finding no weights; running the model then says so.
    precision: "bfloat16" lets products and convolutions multiply in it, where the processor does that faster.
    """
    executor = Executor(precision=precision)
    return Model._from_loaded(with_stack_room(load_files, path, params, weights), executor)


def loads(program_bytes: Bytes, params_bytes: Bytes | None = None, *, precision: str = "float32") -> "Model":
    """Open a model given the contents of its program file and of its weights file. `precision` is as for `load`."""
    executor = Executor(precision=precision)
    return Model._from_loaded(with_stack_room(load_bytes, program_bytes, params_bytes), executor)


class _Interface(NamedTuple):
    """What the feed and fetch ops said at one revision of the program."""

    desc: ProgramDesc
    revision: int
    feed_names: tuple[str, ...]
    fetch_names: tuple[str, ...]
    inputs: frozenset[str]


class Model:
    """A Program, whose feed and fetch ops name its inputs and outputs, and the Scope that holds its weights.

    Edits to either show in the next run. Many threads may call `run` at once.
    """

    def __init__(self, program: "Program", scope: Scope | None = None, *, origin: Origin | None = None) -> None:
        if not isinstance(program, _program_class()) or not isinstance(scope, Scope | None):
            raise WrongTypeError("a Model is made of a Program and a Scope; paddle_core.load opens one from its files")
        self._start(program, Scope() if scope is None else scope, origin)

    def _start(self, program: "Program | ProgramDesc", scope: Scope, origin: Origin | None) -> None:
        self._program_or_desc = program  # a loaded model has the bare desc until `program` is asked for
        self.scope = scope
        self.origin = origin
        self.executor = Executor()
        self.quantization: QuantizationReport | None = None  # of the Model that `quantize` returns
        self._known_interface: _Interface | None = None
        self._known_weights: tuple[_Interface, Scope, Weights] | None = None
        self._as_read: _Interface | None = None  # the interface for as long as the program is what a file said
        self._has_paddles_ops = False  # that program is a .pdmodel's own, or what surgery left of one
        self._is_from_file = origin is not None  # or made by surgery from one that is

    @classmethod
    def _from_loaded(cls, loaded: Loaded, executor: Executor) -> "Model":
        model = cls.__new__(cls)
        model._start(loaded.program, loaded.scope, loaded.origin)
        model.executor = executor
        model._as_read = model._interface()
        model._has_paddles_ops = loaded.program._revision == 0
        return model

    @property
    def program(self) -> "Program":
        if isinstance(self._program_or_desc, ProgramDesc):
            with late_import:  # so that all threads get the same one
                if isinstance(self._program_or_desc, ProgramDesc):
                    program = _program_class()(self._program_or_desc)
                    program._has_unmarked_weights = True
                    self._program_or_desc = program
        return self._program_or_desc

    @program.setter
    def program(self, program: "Program") -> None:
        self._program_or_desc = program

    @property
    def feed_names(self) -> list[str]:
        return list(self._interface().feed_names)

    @property
    def fetch_names(self) -> list[str]:
        return list(self._interface().fetch_names)

    @property
    def weights(self) -> "Weights":
        """The weights by name, to read and to assign to."""
        interface, known = self._interface(), self._known_weights
        if known is None or known[0] is not interface or known[1] is not self.scope:
            with late_import:
                from paddle_core.formats.weight_map import Weights  # not needed to run a model

            known = self._known_weights = (interface, self.scope, Weights(interface.desc, self.scope))
        return known[2]

    @overload
    def run(
        self,
        feed: "Feed" = None,
        fetch: "Fetch" = None,
        *,
        return_numpy: Literal[True] = True,
        timeout: float | None = None,
    ) -> "list[NDArray[Any]]": ...

    @overload
    def run(
        self,
        feed: "Feed" = None,
        fetch: "Fetch" = None,
        *,
        return_numpy: Literal[False],
        timeout: float | None = None,
    ) -> "list[DenseTensor]": ...

    @overload
    def run(
        self,
        feed: "Feed" = None,
        fetch: "Fetch" = None,
        *,
        return_numpy: bool,
        timeout: float | None = None,
    ) -> "list[NDArray[Any]] | list[DenseTensor]": ...

    def run(
        self,
        feed: "Feed" = None,
        fetch: "Fetch" = None,
        *,
        return_numpy: bool = True,
        timeout: float | None = None,
    ) -> list[Any]:
        """Compute the outputs, or the variables that `fetch` names, and give them in that order.

        feed: arrays or DenseTensors, in a dict by name, or in a list in the order of `feed_names`. A weight cannot be
            fed; assign to `weights`.
        return_numpy: False gives DenseTensors, which keep their LoD.
        timeout: seconds after which the run stops with a DeadlineError.
        """
        if type(feed) is not dict:
            feed = self._by_name(feed)
        interface = self._interface()
        if not interface.inputs.issuperset(feed):
            self._refuse_weights(feed.keys() - interface.inputs)
        if fetch is None and not interface.fetch_names:
            self._require_outputs()
        try:
            results = self.executor.run(
                interface.desc,
                feed,
                fetch,
                scope=self.scope,
                return_numpy=return_numpy,
                use_prune=fetch is not None,
                timeout=timeout,
            )
        except PaddleCoreError as error:
            if not isinstance(error, UnsupportedError | DeadlineError):
                self._require_weights()
            raise
        for result in results:
            if result is None:
                self._check_missing_results(fetch, results)
                break
        return results

    def save(
        self, prefix: StrPath, *, format: str | None = None, opset: int | None = None, training: bool = False
    ) -> None:
        """Write the model's files. On failure, the old ones are left as they were.

        format: "pdmodel" writes PREFIX.pdmodel and PREFIX.pdiparams for Paddle 2.6.2, "json" writes PREFIX.json and
            PREFIX.pdiparams for Paddle 3.3, and "onnx" writes PREFIX.onnx. The default is the one that the prefix ends
            in, or else "pdmodel".
        opset: ONNX's version, from 13 to 21. The default is 18.

        The files are for inference: the optimiser is left out, and dropout and batch norm are in test mode. A program
        that was loaded and not edited is written as it is, and so is any program with `training=True`.
        """
        with late_import:
            from paddle_core.formats import saving  # not needed to run a model

        stem, format = saving.destination(prefix, format)
        if format == "onnx":
            self._require_outputs()
            self._require_weights()
        elif opset is not None:
            raise InvalidArgumentError(f"opset is for ONNX, and the format is {format!r}")
        if not self._is_from_file and not self.weights and (missing := self.weights.missing()):
            raise PreconditionError(
                f"the model's scope has no value for {listing(missing)}. Make the Model with the scope in which its "
                "startup program ran."
            )
        program, scope = self.program, self.scope.snapshot()
        if not (training or self._is_as_read()):
            self._require_outputs()
            surgery = import_late("surgery")
            program = surgery.for_inference(surgery.Parts(program, scope, self.feed_names, self.fetch_names))
        if format == "onnx":
            interface = program.desc.get_feed_target_names(), self.fetch_names
            parts = import_late("surgery").Parts(program, scope, *interface)
            saving.save_export(stem, format, partial(import_late("export").contents, parts, opset))
        else:
            if self._has_paddles_ops and self._is_as_read():
                # Read anew, it counts as unedited, so its ops are not spelt out and its file does not grow.
                program = program.parse_from_string(program.serialize_to_string())
            saving.save_files(prefix, program.desc, scope, self.origin, format)

    def extract(self, inputs: Sequence[str] | None = None, outputs: Sequence[str] | None = None) -> "Model":
        """A new Model of what computes `outputs` from `inputs`. Either defaults to this model's own."""
        return self._operated_on("extract", inputs, outputs)

    def reshape(self, shapes: Mapping[str, Sequence[int | None]]) -> "Model":
        """A new Model whose inputs have these shapes, with -1 for a free dimension, and whose other shapes follow."""
        return self._operated_on("reshape", shapes)

    def rename(self, names: Mapping[str, str]) -> "Model":
        """A new Model with inputs, outputs, intermediates or weights renamed, from old name to new."""
        return self._operated_on("rename", names)

    def simplify(self) -> "Model":
        """A new Model with constants and batch norms folded, and without dead ops or call stacks."""
        return self._operated_on("simplify")

    def quantize(
        self,
        samples: "Iterable[Feed] | None" = None,
        *,
        tolerance: float = 0.02,
        progress: Callable[[str, int, int | None], object] | None = None,
        timeout: float | None = None,
    ) -> "Model":
        """A new Model for inference, with int8 weights. Its `quantization` says what became of each layer.

        samples: typical feeds, which are read once. With them the layers' inputs are quantised too, so that the layers
            can run on integers.
        tolerance: layers stay in float32 as needed to keep the relative error of the outputs within this.
        progress: is called with the name of a stage, the steps done, and their number if that is known.
        timeout: for each of the runs that it makes, as in `run`.
        """
        if isinstance(samples, Mapping | str | bytes) or not isinstance(samples, Iterable | None):
            raise WrongTypeError(f"samples must be an iterable of feeds, such as [feed], not {type(samples).__name__}")
        self._require_outputs()
        self._require_weights()
        if missing := self.weights.missing():
            raise PreconditionError(f"the model's scope has no value for {listing(missing)}")
        parts = self._parts()
        if not self._is_as_read() or import_late("surgery").has_optimizer(self.program.desc):
            program = import_late("surgery").for_inference(parts)
            parts = parts._replace(program=program, feed_names=program.desc.get_feed_target_names())
        feeds = None if samples is None else map(self._checked_feed, samples)
        quantize = import_late("surgery.quantizing").quantize
        result, report = quantize(parts, feeds, tolerance, progress or (lambda *_: None), timeout)
        model = self._made_of(result)
        model.quantization = report
        return model

    def __repr__(self) -> str:
        source = f" from {self.origin.program_file!r}" if self.origin and self.origin.program_file else ""
        return f"<Model{source}: {self.feed_names} -> {self.fetch_names}>"

    def __reduce__(self) -> tuple[Any, ...]:
        options = {name: getattr(self.executor, name) for name in ("eager_deletion", "optimize", "precision")}
        return _unpickle, (_PICKLE_VERSION, self.program, self.scope, self.origin, options, self._is_as_read())

    def _operated_on(self, operation: str, *arguments: Any) -> "Model":
        surgery = import_late("surgery")  # not needed to run a model
        return self._made_of(getattr(surgery, operation)(self._parts(), *arguments))

    def _parts(self) -> Any:
        return import_late("surgery").Parts(self.program, self.scope.snapshot(), self.feed_names, self.fetch_names)

    def _made_of(self, result: "Parts") -> "Model":
        """The Model for what surgery made of this one."""
        model = Model(result.program, result.scope)
        model.executor = Executor(precision=self.executor.precision)
        model._is_from_file, model._has_paddles_ops = self._is_from_file, self._has_paddles_ops
        if self._is_from_file:  # surgery may have made new weights
            model.program._has_unmarked_weights = True
        if self._is_as_read() and self.fetch_names and not import_late("surgery").has_optimizer(self.program.desc):
            model._as_read = model._interface()  # surgery changes no op's mode, and some models drop out on purpose
        return model

    def _is_as_read(self) -> bool:
        return self._as_read == self._interface()

    def _interface(self) -> _Interface:
        program, known = self._program_or_desc, self._known_interface
        desc = program if isinstance(program, ProgramDesc) else program.desc
        if known is None or known.desc is not desc or known.revision != desc._revision:
            revision = desc._revision
            feeds, fetches = tuple(desc.get_feed_target_names()), tuple(desc.get_fetch_target_names())
            known = self._known_interface = _Interface(desc, revision, feeds, fetches, frozenset(feeds))
        return known

    def _by_name(self, feed: Any) -> dict[Any, Any]:
        if feed is None or isinstance(feed, Mapping):
            return dict(feed or {})
        names = self.feed_names
        if not isinstance(feed, list | tuple):
            raise WrongTypeError(f"feed must be a dict or a list with the inputs {names}, not {type(feed).__name__}")
        if len(feed) != len(names):
            raise InvalidArgumentError(f"feed has {len(feed)} items, and the model's inputs are {names}")
        return dict(zip(names, feed, strict=True))

    def _checked_feed(self, feed: Any) -> dict[Any, Any]:
        by_name = self._by_name(feed)
        self._refuse_weights(by_name.keys() - self._interface().inputs)
        return by_name

    def _refuse_weights(self, names: Iterable[Any]) -> None:
        """A server that passes a request on as the feed must not let it replace a weight."""
        if fed := sorted(self.weights._persistables.intersection(names)):
            raise InvalidArgumentError(
                f"the feed names the weights {listing(fed)}, and the model's inputs are {self.feed_names}. "
                "To change a weight, assign to model.weights."
            )

    def _require_outputs(self) -> None:
        if not self.fetch_names:
            raise PreconditionError("the model has no outputs; extract(inputs, outputs) gives a model that has them")

    def _check_missing_results(self, fetch: Any, results: list[Any]) -> None:
        """An output may be None only if it belongs to a branch that was not taken."""
        self._require_weights()
        block, outputs = self.program.desc.block(0), self.fetch_names
        for name, result in zip(outputs if fetch is None else _fetch_names(fetch), results, strict=True):
            if result is not None or not block.has_var(name):
                continue
            if (writer := block._last_writer(name)) is None:
                raise PreconditionError(f"nothing in the model computes {name!r}")
            if name in outputs and not (sub_blocks(writer) or writer.type() == "select_output"):
                raise UnsupportedError(f"with these attributes, op {writer.type()!r} does not give the output {name!r}")

    def _require_weights(self) -> None:
        """Raise if the model was loaded without its weights, and has not been given any since."""
        weights = self.weights
        if self.origin is None or weights or not (missing := weights.missing()):
            return
        cause = "it was loaded without them"
        if self.origin.program_file and not self.origin.weights_file:
            cause = explain_missing_weights(self.origin.program_file)
        raise MissingFileError(f"the model needs the weights {listing(missing)}, but {cause}") from None


def _program_class() -> "type[Program]":
    with late_import:
        from paddle_core.framework.program import Program  # running a model needs no views of its blocks and ops

    return Program


def _unpickle(
    version: int,
    program: "Program",
    scope: Scope,
    origin: Origin | None,
    options: dict[str, Any],
    as_read: bool = False,
) -> Model:
    if version != _PICKLE_VERSION:
        raise FormatError(f"the pickled Model has format {version!r}; this paddle_core reads format {_PICKLE_VERSION}")
    if origin is not None and origin.format == "pir-json":
        # A program that was parsed and never edited is saved byte for byte, which is only right for Paddle's own.
        program.desc._set_version(program.desc._version())
    model = Model(program, scope, origin=origin)
    model.executor = Executor(**options)
    model._as_read = model._interface() if as_read else None
    return model
