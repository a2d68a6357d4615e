"""Builds and runs a C pipeline, and carries exceptions across its calls back into Python."""

import ctypes
import itertools
import json
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ._handle import Handle
from ._library import Owned, Pointer, c, checked, from_c, listed, structure, take_bytes, to_c
from ._qonnx import is_from_qonnx, run_in_qonnx
from .errors import LimitError, UsageError
from .plugins import new_registry
from .transformation import (
    LibraryPass,
    Pipeline,
    PythonPass,
    Rule,
    Rules,
    Step,
    Target,
    Transformation,
)

_ABI = 2
_CANCELLED = 6
_MESSAGE_KINDS = ("note", "progress", "declined")
_PassFunction = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_MessageHandler = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p)

PassDescription = structure(
    abi=ctypes.c_int,
    name="text",
    help="text",
    options="pointer",
    rules="pointer",
    run=_PassFunction,
    check_options="pointer",
    rule_file="text",
    declares_results=ctypes.c_bool,
)


def _spec_of(step: LibraryPass) -> str:
    settings = []
    for key, value in step.options.items():
        if isinstance(value, dict):
            value = [f"{name}={item}" for name, item in value.items()]
        for item in value if isinstance(value, list | tuple) else [value]:
            text = str(item).lower() if isinstance(item, bool) else str(item)
            settings.append(f"{key}=" + re.sub(r"[\\,]", r"\\\g<0>", text))
    return f"{type(step).__name__}:{','.join(settings)}"


class Run:
    """One run of one pipeline. `wrap` makes the ModelWrapper that a Python pass is lent."""

    def __init__(
        self, wrap: Callable[[Handle], Any], report: str | os.PathLike[str] | None
    ) -> None:
        self._wrap = wrap
        self._registry = new_registry()
        self.pipeline = Owned(c.oc_pipeline_new(self._registry), c.oc_pipeline_free)
        self._report_path = None if report is None else to_c(os.fsencode(report))
        if self._report_path is not None:
            checked(c.oc_pipeline_expect_report, self.pipeline, self._report_path)
        self._held_by_c: list[object] = []
        self._names: set[bytes] = set()
        self._raised: BaseException | None = None

    def _stop(self, exception: BaseException) -> None:
        self._raised = self._raised or exception
        c.oc_pipeline_cancel(self.pipeline)

    def _apply(self, transformation: PythonPass, handle: Handle) -> None:
        model, name = self._wrap(handle), type(transformation).__name__
        if is_from_qonnx(transformation):
            given = model.to_bytes()
            result = run_in_qonnx(transformation, given)
            if result != given:
                c.oc_replace_model(handle.rewriter, result, len(result))
            return
        for _ in range(100 * c.oc_model_node_count(handle.model) + 10_000):
            match transformation.apply(model):
                case (returned, is_unfinished) if returned is model:
                    if not is_unfinished or self._raised:
                        return
                case _:
                    raise UsageError(f"{name}.apply() must return the model it got, and a flag")
        raise LimitError(f"{name} does not settle")

    def register(self, transformation: PythonPass) -> bytes:
        """Returns its name, which gets "qonnx_" or a number if it is taken."""

        def run(rewriter: Pointer) -> None:
            handle = Handle(c.oc_rewriter_model(rewriter), rewriter)
            try:
                self._apply(transformation, handle)
            except BaseException as exception:
                self._stop(exception)
                c.oc_rewriter_fail(rewriter, _CANCELLED, b"it raised an exception")
            finally:
                handle.expire()

        known = listed(c.oc_registry_pass, self._registry)
        taken = [PassDescription.from_address(each).name for each in known]
        name = to_c(type(transformation).__name__)
        if name in taken and name not in self._names and is_from_qonnx(transformation):
            name = b"qonnx_" + name
        numbered = (name + b"_%d" % number for number in itertools.count(2))
        name = next(each for each in itertools.chain([name], numbered) if each not in taken)
        self._names.add(name)
        description = PassDescription(_ABI, name, b"Written in Python", run=_PassFunction(run))
        self._held_by_c.append(description)
        checked(c.oc_registry_add, self._registry, ctypes.byref(description))
        return name

    def add(self, step: Step) -> None:
        if isinstance(step, Transformation) or is_from_qonnx(step):
            checked(c.oc_pipeline_add_pass, self.pipeline, self.register(step))
        elif isinstance(step, LibraryPass):
            checked(c.oc_pipeline_add_pass, self.pipeline, to_c(_spec_of(step)))
        elif isinstance(step, Rule):
            self.add(Rules(step))
        elif isinstance(step, Target):
            checked(c.oc_pipeline_add_target, self.pipeline, to_c(os.fsencode(step.name)))
        elif isinstance(step, Pipeline):
            text = to_c(step.yaml)
            checked(c.oc_pipeline_add_text, self.pipeline, text, len(text))
        elif isinstance(step, str | os.PathLike):
            checked(c.oc_pipeline_add_file, self.pipeline, to_c(os.fsencode(step)))
        else:
            raise UsageError(f"{step!r} is no pipeline, and no instance of a pass")

    def on_message(self, listener: Callable[[str, str], object]) -> None:
        def handle(_context: None, kind: int, text: bytes) -> None:
            try:
                if not self._raised:
                    listener(_MESSAGE_KINDS[kind], from_c(text))
            except BaseException as exception:
                self._stop(exception)

        self._held_by_c.append(handler := _MessageHandler(handle))
        c.oc_pipeline_on_message(self.pipeline, handler, None)

    def _run(self, original: Handle) -> tuple[Handle | None, dict[str, Any]]:
        result = ctypes.c_void_p()
        try:
            report = checked(
                c.oc_pipeline_run, self.pipeline, original.validated(), ctypes.byref(result)
            )
        except Exception as exception:
            raise self._raised or exception from None
        report, handle = Owned(report, c.oc_report_free), result.value and Handle(result.value)
        if self._report_path:
            checked(c.oc_report_save, report, original.model, result, b"model", self._report_path)
        return handle or None, json.loads(take_bytes(c.oc_report_json(report)))

    def finish(self, original: Handle) -> tuple[Handle | None, dict[str, Any]]:
        """The result, or None after a mismatch, and the report."""
        # The work has a thread of its own, so that this one can hear Ctrl-C and cancel it.
        with ThreadPoolExecutor(1) as worker:
            try:
                return worker.submit(self._run, original).result()
            except BaseException as exception:
                self._stop(exception)
                raise
