"""Handles to the nodes of a model."""

import ctypes
from typing import Any

import numpy as np

from ._data import array_from, strings_at, tensor_from
from ._handle import Handle
from ._library import Pointer, array_of, c, from_c, items_at, to_c
from .errors import StaleHandleError, UnsupportedError, UsageError

_FLOAT, _INT, _STRING, _TENSOR = range(1, 5)
_FLOATS, _INTS, _STRINGS = range(6, 9)
_REQUIRED: Any = object()


def names_of(values: list[Pointer | None]) -> tuple[str, ...]:
    return tuple(from_c(c.oc_value_name(value)) if value else "" for value in values)


def _read_attribute(attr: Pointer) -> Any:
    kind, count = c.oc_attr_kind_of(attr), c.oc_attr_count(attr)
    items: list[Any]
    if kind == _TENSOR:
        return array_from(c.oc_attr_tensor(attr, 0))
    if kind in (_FLOAT, _FLOATS):
        items = items_at(c.oc_attr_floats(attr), ctypes.c_float, count)
    elif kind in (_INT, _INTS):
        items = items_at(c.oc_attr_ints(attr), ctypes.c_int64, count)
    elif kind in (_STRING, _STRINGS):
        items = strings_at(c.oc_attr_strings(attr), count)
    else:
        raise UnsupportedError("only numbers, strings and a dense tensor can be read")
    return items if kind >= _FLOATS else items[0]


def _write_numbers(node: Pointer, name: bytes, value: Any, as_floats: bool) -> None:
    numbers = np.asarray(value)
    if numbers.ndim > 1 or numbers.dtype.kind not in "bif":
        raise UsageError(f"{value!r} is no number, list of numbers, string or array")
    if as_floats or (numbers.size and numbers.dtype.kind == "f"):
        kind: Any = ctypes.c_float
        set_one, set_many = c.oc_node_set_float, c.oc_node_set_floats
    else:
        kind, set_one, set_many = ctypes.c_int64, c.oc_node_set_int, c.oc_node_set_ints
    if numbers.ndim == 0:
        set_one(node, name, numbers.item())
    else:
        set_many(node, name, numbers.size, array_of(kind, numbers.tolist()))


class Node:
    """A node of the main graph. Once it is removed, using it raises StaleHandleError."""

    def __init__(self, handle: Handle, node: Pointer) -> None:
        self._handle, self._address = handle, node

    @property
    def _pointer(self) -> Pointer:
        if self._handle.model and c.oc_node_is_removed(self._address):
            raise StaleHandleError("this node has been removed")
        return self._address

    @property
    def op_type(self) -> str:
        return from_c(c.oc_node_op_type(self._pointer))

    @property
    def domain(self) -> str:
        return from_c(c.oc_node_domain(self._pointer))

    @property
    def name(self) -> str:
        return from_c(c.oc_node_name(self._pointer))

    @name.setter
    def name(self, name: str) -> None:
        c.oc_node_set_name(self._pointer, to_c(name))

    @property
    def input(self) -> tuple[str, ...]:
        """The names of its inputs, with "" for an omitted one."""
        node = self._pointer
        return names_of([c.oc_node_input(node, i) for i in range(c.oc_node_input_count(node))])

    @property
    def output(self) -> tuple[str, ...]:
        node = self._pointer
        return names_of([c.oc_node_output(node, i) for i in range(c.oc_node_output_count(node))])

    def set_input(self, index: int, tensor_name: str) -> None:
        """An index one past the last adds an input, and "" omits one."""
        if not 0 <= index <= len(self.input):
            raise UsageError(f"{self!r} has no place for input {index}")
        value = self._handle.value(tensor_name) if tensor_name else None
        c.oc_node_set_input(self._pointer, index, value)
        self._handle.note_edit()

    def get_nodeattr(self, name: str, default: Any = _REQUIRED) -> Any:
        """What the node states: a number, a string, a list of either, or an array."""
        attr = c.oc_node_attr(self._pointer, to_c(name))
        if not attr and default is _REQUIRED:
            raise UsageError(f"{self!r} has no attribute {name!r}")
        return _read_attribute(attr) if attr else default

    def set_nodeattr(self, name: str, value: Any) -> None:
        """An array makes a tensor attribute, and None removes it."""
        node, key = self._pointer, to_c(name)
        if value is None:
            c.oc_node_remove_attr(node, key)
        elif isinstance(value, np.ndarray):
            c.oc_node_set_tensor(node, key, tensor_from(value))
        elif isinstance(value, str | bytes):
            c.oc_node_set_string(node, key, to_c(value))
        else:
            was_float = bool(c.oc_attr_floats(c.oc_node_attr(node, key)))
            _write_numbers(node, key, value, was_float)
        self._handle.note_edit()

    def _key(self) -> tuple[Handle, Pointer]:
        return self._handle, self._address

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        try:
            return f"<{self.op_type} node {self.name or self.output!r}>"
        except StaleHandleError:
            return "<stale node>"
