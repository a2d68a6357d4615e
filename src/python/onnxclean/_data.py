"""Tensors and other data, to and from NumPy. Each crossing makes a copy."""

import ctypes
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._library import Owned, Pointer, String, array_of, c, checked, from_c, items_at
from .errors import LimitError, UsageError

Array: TypeAlias = NDArray[Any]

KIND_TENSOR, KIND_SEQUENCE, KIND_MAP, KIND_OPTIONAL = range(1, 5)
_ONNX_NAMES = {"float32": "float", "float64": "double", "object": "string"}
_NUMPY_NAMES = {"float": "float32", "double": "float64"}
_NUMPY_NAMES |= {f"{sign}int{bits}": f"{sign}int8" for sign in ("", "u") for bits in (2, 4)}


def dtype_name(dtype: int) -> str:
    return from_c(c.oc_dtype_name(dtype))


def _is_minifloat(name: str) -> bool:
    return name == "bfloat16" or (name.startswith("float") and "e" in name)


def strings_at(pointer: Pointer | None, count: int) -> list[str]:
    strings = items_at(pointer, String, count)
    return [from_c(ctypes.string_at(each.bytes, each.size)) for each in strings]


def array_from(tensor: Pointer) -> Array:
    """A type that NumPy lacks is widened: to float32, int8 or uint8."""
    name, count = dtype_name(c.oc_tensor_dtype(tensor)), c.oc_tensor_count(tensor)
    shape = items_at(c.oc_tensor_dims(tensor), ctypes.c_int64, c.oc_tensor_rank(tensor))
    if _is_minifloat(name):
        reals = np.empty(shape, np.float64)
        c.oc_tensor_reals(tensor, reals.ctypes.data)
        return reals.astype(np.float32)
    elements = c.oc_tensor_data(tensor)
    if count and not elements:
        raise LimitError(f"there is no memory for {count} elements")
    if name == "string":
        return np.array(strings_at(elements, count), object).reshape(shape)
    array = np.empty(shape, _NUMPY_NAMES.get(name, name))
    ctypes.memmove(array.ctypes.data, elements, array.nbytes)
    return array


def _string_of(encoded: bytes) -> Any:
    return String(ctypes.cast(ctypes.c_char_p(encoded), ctypes.c_void_p), len(encoded))


def tensor_from(data: Any, wanted: int = 0) -> Owned:
    """Floats are rounded to `wanted` if that is a float type which NumPy lacks."""
    array = np.asarray(data)
    shape = array.ndim, array_of(ctypes.c_int64, list(array.shape))
    if wanted and _is_minifloat(dtype_name(wanted)) and array.dtype.kind == "f":
        reals = np.ascontiguousarray(array, np.float64)
        tensor = checked(c.oc_tensor_new_from_reals, wanted, *shape, reals.ctypes.data)
        return Owned(tensor, c.oc_tensor_release)
    if array.dtype.kind in "OSU":
        texts = [x if isinstance(x, bytes) else str.encode(x) for x in array.flat]
        name, elements = "string", array_of(String, [_string_of(text) for text in texts])
    else:
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
        name, elements = _ONNX_NAMES.get(array.dtype.name, array.dtype.name), array.ctypes.data
    dtype = c.oc_dtype_from_name(name.encode())
    if not dtype or c.oc_dtype_bits(dtype) % 8:
        raise UsageError(f"an array of {array.dtype} cannot be made a tensor")
    return Owned(checked(c.oc_tensor_new, dtype, *shape, elements), c.oc_tensor_release)


def datum_from(data: Any, declared: Pointer | None) -> Owned:
    """A sequence is a list, a map is a dict, and an optional is None or what it holds."""
    kind = c.oc_type_kind(declared) if declared else KIND_TENSOR
    element = c.oc_type_element(declared) if declared else None
    if kind == KIND_SEQUENCE:
        items = [datum_from(item, element) for item in data]
        pointers = array_of(ctypes.c_void_p, [item._as_parameter_ for item in items])
        datum = c.oc_datum_new_sequence(len(items), pointers)
    elif kind == KIND_OPTIONAL:
        datum = c.oc_datum_new_optional(None if data is None else datum_from(data, element))
    elif kind == KIND_MAP:
        datum = c.oc_datum_new_map(tensor_from([*data]), tensor_from([*data.values()]))
    else:
        datum = c.oc_datum_new_tensor(
            tensor_from(data, c.oc_type_dtype(declared) if declared else 0)
        )
    return Owned(datum, c.oc_datum_release)


def data_from(datum: Pointer) -> Any:
    kind = c.oc_datum_kind(datum)
    if kind == KIND_TENSOR:
        return array_from(c.oc_datum_tensor(datum))
    items = [data_from(c.oc_datum_item(datum, i)) for i in range(c.oc_datum_count(datum))]
    if kind == KIND_MAP:
        return dict(zip(items[0].tolist(), items[1].tolist(), strict=True))
    return items if kind == KIND_SEQUENCE else next(iter(items), None)
