"""The settings of a comparison, and its outcome."""

import ctypes
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypedDict

from ._data import datum_from
from ._handle import Handle
from ._library import Owned, Pointer, array_of, c, checked, from_c, listed, to_c
from .errors import UsageError

_VERDICTS = ("verified", "mismatch", "not verified")

Sample: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


class Settings(TypedDict, total=False):
    """The command line's options for verification."""

    rtol: float
    atol: float
    seed: int
    loop_budget: int
    work_budget: int
    memory_limit: int
    inputs: dict[str, Any]
    test_dims: dict[str, int]
    data: Sample | Sequence[Sample]
    layers: bool


@dataclass(frozen=True)
class OutputScores:
    """Over all trials. What does not apply to an output is NaN."""

    largest_error: float
    cosine: float
    top_1: float


@dataclass(frozen=True)
class Comparison:
    """True only if the verdict is "verified"."""

    verdict: str
    reason: str
    largest_error: float
    trials: tuple[str, ...]
    checked: int
    outputs: dict[str, OutputScores] = field(hash=False)
    layers: dict[str, float] = field(hash=False)

    def __bool__(self) -> bool:
        return self.verdict == "verified"


def _errors(function: Callable[..., bytes | None], comparison: Owned) -> list[tuple[str, float]]:
    error = ctypes.c_double()
    names = listed(lambda index: function(comparison, index, ctypes.byref(error)))
    return [(from_c(name), error.value) for name in names]


def read_comparison(comparison: Owned) -> Comparison:
    outputs = {
        name: OutputScores(
            error, c.oc_comparison_cosine(comparison, i), c.oc_comparison_top_1(comparison, i)
        )
        for i, (name, error) in enumerate(_errors(c.oc_comparison_output, comparison))
    }
    return Comparison(
        _VERDICTS[c.oc_comparison_verdict(comparison)],
        from_c(c.oc_comparison_reason(comparison)),
        c.oc_comparison_largest_error(comparison),
        tuple(map(from_c, listed(c.oc_comparison_trial, comparison))),
        c.oc_comparison_checked(comparison),
        outputs,
        dict(_errors(c.oc_comparison_layer, comparison)),
    )


def _set_number(verifier: Owned | Pointer, key: str, number: Any) -> None:
    if key not in Settings.__annotations__:
        raise TypeError(f"unexpected keyword argument {key!r}")
    if not number >= 0:
        raise UsageError(f"{key} cannot be {number}")
    getattr(c, f"oc_verifier_set_{key}")(verifier, number)


def _datum_for(original: Handle, name: str, data: Any) -> Owned:
    return datum_from(data, c.oc_value_declared_type(original.value(name)))


def _add_sample(verifier: Owned | Pointer, original: Handle, label: str, sample: Sample) -> None:
    if not isinstance(sample, Mapping):
        checked(c.oc_verifier_add_data, verifier, original.model, to_c(os.fsencode(sample)))
        return
    data = [_datum_for(original, name, array) for name, array in sample.items()]
    names = array_of(ctypes.c_char_p, [to_c(name) for name in sample])
    pointers = array_of(ctypes.c_void_p, [datum._as_parameter_ for datum in data])
    c.oc_verifier_add_sample(verifier, to_c(label), len(data), names, pointers)


def configure(verifier: Owned | Pointer, original: Handle, settings: Settings) -> None:
    for key, number in settings.items():
        if key not in ("inputs", "test_dims", "data"):
            _set_number(verifier, key, number)
    for name, data in settings.get("inputs", {}).items():
        c.oc_verifier_set_input(verifier, to_c(name), _datum_for(original, name, data))
    samples = settings.get("data", [])
    if isinstance(samples, str | os.PathLike | Mapping):
        samples = [samples]
    for number, sample in enumerate(samples):
        _add_sample(verifier, original, f"sample {number}", sample)
    for name, size in settings.get("test_dims", {}).items():
        if size < 0:
            raise UsageError(f"{size} is no size")
        c.oc_verifier_set_dim(verifier, to_c(name), size)
