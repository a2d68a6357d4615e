"""The settings of a comparison, and its outcome."""

from dataclasses import dataclass
from typing import Any, TypedDict

from ._data import datum_from
from ._handle import Handle
from ._library import Owned, Pointer, c, from_c, listed, to_c
from .errors import UsageError

_VERDICTS = ("verified", "mismatch", "not verified")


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


@dataclass(frozen=True)
class Comparison:
    """True only if the verdict is "verified"."""

    verdict: str
    reason: str
    largest_error: float
    trials: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.verdict == "verified"


def read_comparison(comparison: Owned) -> Comparison:
    return Comparison(
        _VERDICTS[c.oc_comparison_verdict(comparison)],
        from_c(c.oc_comparison_reason(comparison)),
        c.oc_comparison_largest_error(comparison),
        tuple(map(from_c, listed(c.oc_comparison_trial, comparison))),
    )


def _set_number(verifier: Owned | Pointer, key: str, number: Any) -> None:
    if key not in Settings.__annotations__:
        raise TypeError(f"unexpected keyword argument {key!r}")
    if not number >= 0:
        raise UsageError(f"{key} cannot be {number}")
    getattr(c, f"oc_verifier_set_{key}")(verifier, number)


def configure(verifier: Owned | Pointer, original: Handle, settings: Settings) -> None:
    for key, number in settings.items():
        if key not in ("inputs", "test_dims"):
            _set_number(verifier, key, number)
    for name, data in settings.get("inputs", {}).items():
        declared = c.oc_value_declared_type(original.value(name))
        c.oc_verifier_set_input(verifier, to_c(name), datum_from(data, declared))
    for name, size in settings.get("test_dims", {}).items():
        if size < 0:
            raise UsageError(f"{size} is no size")
        c.oc_verifier_set_dim(verifier, to_c(name), size)
