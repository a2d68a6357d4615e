"""ModelWrapper: loading, saving, transforming, running and verifying."""

from __future__ import annotations

import ctypes
import importlib
import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

from ._execute import execute, with_outputs
from ._graph import GraphMethods
from ._handle import Handle
from ._library import Owned, array_of, c, checked, from_c, take_bytes, to_c
from ._pipeline import Run
from ._qonnx import is_part_of_qonnx_or_finn, wrapper_of_qonnx
from ._tensors import TensorMethods
from .analyses import AnalysisMethods
from .errors import NotVerifiedWarning, UsageError, VerificationError
from .transformation import Pipeline, PythonPass, Step
from .verification import Comparison, Settings, configure, read_comparison

if TYPE_CHECKING:
    from typing_extensions import Unpack

_VERIFY_MODES = ("final", "each", "off")
_Result = TypeVar("_Result")


class _Message(Protocol):
    def SerializeToString(self) -> bytes: ...


class ModelWrapper(GraphMethods, TensorMethods, AnalysisMethods):
    """A model, for one thread at a time. Separate models, copies too, are independent."""

    report: dict[str, Any] | None = None
    """What `--json` prints, on a model that transform() returned."""

    def __init__(self, model: str | os.PathLike[str] | bytes | _Message) -> None:
        """Takes a path, the bytes of a file, or an onnx.ModelProto."""
        if isinstance(model, str | os.PathLike):
            pointer = checked(c.oc_model_load, to_c(os.fsencode(model)))
        else:
            is_bytes = isinstance(model, bytes | bytearray | memoryview)
            data = bytes(model) if is_bytes else model.SerializeToString()  # type: ignore
            pointer = checked(c.oc_model_load_bytes, data, len(data))
        self._handle = Handle(pointer)

    @classmethod
    def _around(cls, handle: Handle) -> ModelWrapper:
        model = cls.__new__(cls)
        model._handle = handle
        return model

    @classmethod
    def parse(cls, text: str) -> ModelWrapper:
        """Reads ONNX's text syntax."""
        encoded = to_c(text)
        return cls._around(Handle(checked(c.oc_model_parse, encoded, len(encoded))))

    def copy(self) -> ModelWrapper:
        """It shares the weights, so it costs only the graph."""
        return self._around(Handle(c.oc_model_clone(self._handle.validated())))

    __copy__ = copy

    def __deepcopy__(self, _memo: object) -> ModelWrapper:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.to_bytes(),)

    def save(self, filename: str | os.PathLike[str]) -> None:
        checked(c.oc_model_save, self._handle.model, to_c(os.fsencode(filename)))

    def to_bytes(self) -> bytes:
        size = ctypes.c_size_t()
        pointer = checked(c.oc_model_save_bytes, self._handle.model, ctypes.byref(size))
        return take_bytes(pointer, size.value)

    def to_onnx(self) -> Any:
        """A new onnx.ModelProto. This needs the onnx package."""
        return importlib.import_module("onnx").load_from_string(self.to_bytes())

    def to_text(self) -> str:
        return from_c(take_bytes(checked(c.oc_model_print, self._handle.model)))

    def get_metadata_prop(self, key: str) -> str | None:
        """qonnx keeps these in the graph, and older versions of it in the model. Both are read."""
        text = c.oc_graph_metadata(self._handle.graph, to_c(key))
        if text is None:
            text = c.oc_model_metadata(self._handle.model, to_c(key))
        return None if text is None else from_c(text)

    def set_metadata_prop(self, key: str, value: str | None) -> None:
        """Writes it in both places. None removes it."""
        text = None if value is None else to_c(value)
        c.oc_graph_set_metadata(self._handle.graph, to_c(key), text)
        c.oc_model_set_metadata(self._handle.model, to_c(key), text)

    def get_opset_imports(self) -> dict[str, int]:
        """The version of each domain, with "" for the default one."""
        opsets = {each["domain"]: each["version"] for each in self.inspect()["opsets"]}
        return {"" if domain == "ai.onnx" else domain: opsets[domain] for domain in opsets}

    def check_all_tensor_shapes_specified(self) -> bool:
        """Whether inference finds a shape for every tensor."""
        return all(self.get_tensor_shape(name) is not None for name in self.get_all_tensor_names())

    def analysis(self, analysis_fxn: Callable[[ModelWrapper], _Result]) -> _Result:
        """An analysis of qonnx's or FINN's own gets a copy in qonnx's ModelWrapper."""
        is_theirs = is_part_of_qonnx_or_finn(analysis_fxn)
        return analysis_fxn(wrapper_of_qonnx(self.to_bytes()) if is_theirs else self)

    def transform(
        self,
        *steps: Step,
        known_passes: Iterable[PythonPass] = (),
        skip: Iterable[str] = (),
        keep: Iterable[str] = (),
        verify: Literal["final", "each", "off"] | None = None,
        require_verified: bool = False,
        on_message: Callable[[str, str], object] | None = None,
        report: str | os.PathLike[str] | None = None,
        **settings: Unpack[Settings],
    ) -> ModelWrapper:
        """Runs the steps, or else `tidy`, on a copy, and returns that once it is verified.

        Pipelines can name the `known_passes` too. `on_message` is given a kind ("note",
        "progress" or "declined") and a text, and cancels the run by raising. `report` names
        a .json or .html file, which is written after a mismatch too.
        """
        if self._handle.rewriter:
            raise UsageError("a pass cannot run others; make them steps of the same transform()")
        if verify not in (None, *_VERIFY_MODES):
            raise UsageError(f"verify must be one of {_VERIFY_MODES}")
        run = Run(self._around, report)
        for transformation in known_passes:
            run.register(transformation)
        for step in steps or [Pipeline("passes: [{include: tidy}]")]:
            run.add(step)
        for name in skip:
            checked(c.oc_pipeline_skip, run.pipeline, to_c(name))
        for name in keep:
            c.oc_pipeline_keep(run.pipeline, to_c(name))
        if verify:
            c.oc_pipeline_set_verify_mode(run.pipeline, _VERIFY_MODES.index(verify))
        if on_message:
            run.on_message(on_message)
        configure(c.oc_pipeline_verifier(run.pipeline), self._handle, settings)
        return self._accept(*run.finish(self._handle), require_verified)

    def merge(
        self,
        second: ModelWrapper,
        connect: Mapping[str, str] | Iterable[tuple[str, str]] = (),
        *,
        verify: Literal["final", "off"] = "final",
        require_verified: bool = False,
        **settings: Unpack[Settings],
    ) -> ModelWrapper:
        """A new model in which this one's outputs feed `second`, as `onnxclean merge` makes it.

        `connect` pairs outputs with inputs. By default they go by name, or else by position.
        """
        if verify not in _VERIFY_MODES:
            raise UsageError(f"verify must be one of {_VERIFY_MODES}")
        pairs = list(connect.items() if isinstance(connect, Mapping) else connect)
        outputs = array_of(ctypes.c_char_p, [to_c(name) for name, _ in pairs])
        inputs = array_of(ctypes.c_char_p, [to_c(name) for _, name in pairs])
        models = self._handle.validated(), second._handle.validated()
        merger = Owned(
            checked(c.oc_merger_new, *models, len(pairs), outputs, inputs), c.oc_merger_free
        )
        verifier = Owned(c.oc_verifier_new(), c.oc_verifier_free)
        configure(verifier, Handle(c.oc_model_clone(c.oc_merger_draft(merger))), settings)
        result = ctypes.c_void_p()
        chosen = None if verify == "off" else verifier
        report = Owned(
            checked(c.oc_merger_run, merger, chosen, ctypes.byref(result)), c.oc_report_free
        )
        handle = Handle(result.value) if result.value else None
        outcome = json.loads(take_bytes(c.oc_report_json(report)))
        return self._accept(handle, outcome, require_verified)

    def _accept(self, result: Handle | None, report: dict[str, Any], strict: bool) -> ModelWrapper:
        verification = report["verification"]
        outcome = "{verdict}: {reason}".format_map(verification)
        if result is None or (strict and verification["verdict"] != "verified"):
            raise VerificationError(outcome, report)
        if verification["verdict"] != "verified" and verification["seconds"]:
            warnings.warn(outcome, NotVerifiedWarning, stacklevel=3)
        model = self._around(result)
        model.report = report
        return model

    def execute(self, inputs: Mapping[str, Any], all_values: bool = False) -> dict[str, Any]:
        """The outputs by name, and with `all_values` the results of every node too."""
        if not all_values:
            return execute(self._handle, inputs)
        names = [name for node in self.graph.node for name in node.output if name]
        return execute(with_outputs(self._handle, names), inputs)

    def verify(self, other: ModelWrapper, **settings: Unpack[Settings]) -> Comparison:
        """Compares what the two models compute, as `onnxclean verify` does."""
        verifier = Owned(c.oc_verifier_new(), c.oc_verifier_free)
        configure(verifier, self._handle, settings)
        models = self._handle.validated(), other._handle.validated()
        comparison = checked(c.oc_verify_unrelated, verifier, *models)
        return read_comparison(Owned(comparison, c.oc_comparison_free))
