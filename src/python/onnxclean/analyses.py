"""The part of ModelWrapper that finds things out, and changes nothing."""

import ctypes
import itertools
import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from ._handle import Handle
from ._library import Owned, array_of, c, checked, from_c, listed, structure, take_bytes, to_c

Bounds: TypeAlias = tuple[float, float] | Mapping[str, tuple[float, float]]

_NOTE = 4
_Put = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p)
_Display = structure(put=_Put, context="pointer", json="bool", quiet="bool", verbose="bool")
_GivenSize = structure(name="text", text="text", is_shape="bool")
_InputBounds = structure(name="text", low="double", high="double")
_REALS = dict.fromkeys(("min", "max", "scale", "bias"), "double")
_ValueRange = structure(**_REALS, is_whole="bool", may_be_nan="bool", axis="int64_t")


class Range(NamedTuple):
    """Where there is a scale, each number is an integer * scale + bias, but for rounding."""

    min: float
    max: float
    is_whole: bool
    may_be_nan: bool
    scale: float | None
    bias: float | None
    axis: int | None = None
    channels: tuple[Any, ...] = ()
    """A Range for each position along the axis."""
    integers: tuple[float, float] | None = None
    """The least and the greatest of the integers that the scale multiplies."""


def _shown(show: Callable[..., None], subject: object, *rest: object, verbose: bool = False) -> Any:
    texts: dict[bool, bytes] = {}
    put = _Put(lambda _, tone, text: texts.update({tone == _NOTE: text}))
    show(ctypes.byref(_Display(put, json=True, verbose=verbose)), subject, *rest)
    return json.loads(texts[False])


def _range_of(analysis: Owned, name: bytes, channel: int = -1) -> Range | None:
    r = _ValueRange()
    if not c.oc_range_analysis_read(analysis, name, channel, ctypes.byref(r)):
        return None
    own = Range(
        r.min, r.max, r.is_whole, r.may_be_nan, r.scale or None, r.bias if r.scale else None
    )
    low, high = ctypes.c_double(), ctypes.c_double()
    if c.oc_range_integers(ctypes.byref(r), ctypes.byref(low), ctypes.byref(high)):
        own = own._replace(integers=(low.value, high.value))
    if channel >= 0 or r.axis < 0:
        return own
    channels = (_range_of(analysis, name, index) for index in itertools.count())
    return own._replace(axis=r.axis, channels=tuple(itertools.takewhile(bool, channels)))


class AnalysisMethods:
    _handle: Handle

    def inspect(self, graph: bool = False) -> dict[str, Any]:
        """What `onnxclean inspect --json` prints."""
        return dict(_shown(c.oc_show_model, self._handle.with_plugins(), verbose=graph))

    def diff(self, other: "AnalysisMethods") -> dict[str, Any]:
        """What `onnxclean diff --json` prints."""
        diff = Owned(c.oc_diff_new(self._handle.model, other._handle.model), c.oc_diff_free)
        return dict(_shown(c.oc_show_diff, diff))

    def check(
        self,
        importer: str | os.PathLike[str] | None = None,
        dims: Mapping[str, int] | None = None,
        shapes: Mapping[str, Sequence[int]] | None = None,
    ) -> dict[str, Any]:
        """What `onnxclean check --json` prints, with --for, --dim and --shape."""
        profile = None
        if importer is not None:
            target = to_c(os.fsencode(importer))
            profile = Owned(checked(c.oc_profile_open, target), c.oc_profile_free)
        sizes = [_GivenSize(to_c(name), to_c(str(size))) for name, size in (dims or {}).items()]
        for name, shape in (shapes or {}).items():
            sizes.append(_GivenSize(to_c(name), to_c("x".join(map(str, shape))), True))
        model = self._handle.with_plugins()
        found = c.oc_diagnosis_new(model, profile, len(sizes), array_of(_GivenSize, sizes))
        return dict(_shown(c.oc_show_diagnosis, Owned(found, c.oc_diagnosis_free), b""))

    def cost(self, discount_sparsity: bool = True) -> dict[str, Any]:
        """What `onnxclean cost --json` prints."""
        text = checked(c.oc_model_cost, self._handle.validated(), not discount_sparsity)
        return dict(json.loads(take_bytes(text)))

    def _analyze(self, inputs: Bounds | None) -> Owned:
        if inputs is None or isinstance(inputs, Mapping):
            given = [_InputBounds(to_c(x), low, high) for x, (low, high) in (inputs or {}).items()]
        else:
            given = [_InputBounds(None, inputs[0], inputs[1])]
        arguments = self._handle.validated(), len(given), array_of(_InputBounds, given)
        return Owned(checked(c.oc_range_analysis_new, *arguments), c.oc_range_analysis_free)

    def ranges(self, inputs: Bounds | None = None) -> dict[str, Range]:
        """Of each numeric tensor, by name. `inputs` is (low, high) for all, or such by name."""
        analysis = self._analyze(inputs)
        names = listed(c.oc_range_analysis_value, analysis)
        return {from_c(name): found for name in names if (found := _range_of(analysis, name))}

    def accumulators(self, inputs: Bounds | None = None) -> list[dict[str, Any]]:
        """Those that `onnxclean ranges --json` lists."""
        return list(_shown(c.oc_show_ranges, self._analyze(inputs))["accumulators"])
