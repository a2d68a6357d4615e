"""The C library, and who frees what."""

import ctypes
import itertools
import json
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

from . import errors

Pointer: TypeAlias = int
PACKAGE = Path(__file__).parent
LIBRARY = str(PACKAGE / "libonnxclean.so")

# Every other type that is passed by value is an enumeration.
_TYPES: dict[str, Any] = {
    "void": None,
    "bool": ctypes.c_bool,
    "double": ctypes.c_double,
    "float": ctypes.c_float,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
    "size_t": ctypes.c_size_t,
    "pointer": ctypes.c_void_p,
    "text": ctypes.c_char_p,
}


def structure(**fields: Any) -> Any:
    """The type of each field is one of ctypes, or a name from above."""
    listed = [(name, _TYPES.get(kind, kind)) for name, kind in fields.items()]
    return type("Structure", (ctypes.Structure,), {"_fields_": listed})


Dim = _TYPES["oc_dim"] = structure(number="int64_t", expr="pointer")
_TYPES["oc_datatype"] = structure(
    **dict.fromkeys(("kind", "bits", "integer_bits", "exponent_bits", "bias"), ctypes.c_int32)
)
String = structure(bytes="pointer", size="size_t")
Failure = structure(status=ctypes.c_int, message=ctypes.c_char * 1024)
_EXCEPTIONS = {
    1: errors.UsageError,
    2: errors.FileError,
    3: errors.ModelError,
    4: errors.UnsupportedError,
    5: errors.LimitError,
    7: errors.VerificationError,
    8: errors.UnfitError,
}


def _load() -> ctypes.CDLL:
    library = ctypes.CDLL(LIBRARY)
    for name, signature in json.loads((PACKAGE / "signatures.json").read_bytes()).items():
        function = getattr(library, name)
        function.restype, *arguments = (_TYPES.get(each, ctypes.c_int) for each in signature)
        function.argtypes = arguments
    return library


c = _load()
c.free.argtypes, c.free.restype = [ctypes.c_void_p], None


class Owned:
    """A C object that is freed with this one, and can be passed in its place."""

    def __init__(self, pointer: Pointer, free: Callable[[Pointer], None]) -> None:
        self._as_parameter_ = ctypes.c_void_p(pointer)
        weakref.finalize(self, free, pointer).atexit = False


def checked(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a function whose last parameter is an oc_error, and raises that."""
    failure = Failure()
    result = function(*arguments, ctypes.byref(failure))
    if not result:
        kind = _EXCEPTIONS.get(failure.status, errors.Error)
        raise kind(failure.message.decode(errors="backslashreplace"))
    return result


def to_c(text: str | bytes) -> bytes:
    encoded = text if isinstance(text, bytes) else text.encode(errors="surrogateescape")
    if b"\0" in encoded:
        raise errors.UsageError(f"{text!r} holds a NUL")
    return encoded


def from_c(text: bytes) -> str:
    """A name that is not UTF-8 still finds its value again."""
    return text.decode(errors="surrogateescape")


def take_bytes(pointer: Pointer, size: int = -1) -> bytes:
    """Frees the memory. Without a size it ends at a NUL."""
    try:
        return ctypes.string_at(pointer, size)
    finally:
        c.free(pointer)


def listed(function: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    """What a function gives for the indices from 0, until it gives NULL."""
    results = (function(*arguments, index) for index in itertools.count())
    return itertools.takewhile(lambda result: result is not None, results)


def array_of(kind: Any, items: list[Any]) -> Any:
    return (kind * len(items))(*items)


def items_at(pointer: Pointer | None, kind: Any, count: int) -> list[Any]:
    return list((kind * count).from_address(pointer)) if pointer else []
