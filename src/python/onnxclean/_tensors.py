"""The part of ModelWrapper that reads and sets what is known of tensors, by their names."""

import ast
import importlib
import operator
from collections.abc import Sequence
from typing import Any

from ._data import Array, array_from, tensor_from
from ._handle import Handle
from ._library import Dim, Pointer, array_of, c, from_c, items_at, to_c
from .datatype import DataType, name_of
from .errors import UsageError

Size = int | str | None
_FLOAT, _FLOAT16 = 1, 10


def _size_of(dim: Any) -> Size:
    dim = c.oc_dim_as_declared(dim)
    if c.oc_dim_is_number(dim, None):
        return int(dim.number)
    text = c.oc_dim_text(dim)
    return from_c(text) if text else None


def _dim_of(model: Pointer, size: Size) -> Any:
    if size is None:
        return c.oc_dim_unknown()
    if isinstance(size, str):
        return c.oc_dim_named(model, to_c(size))
    if not 0 <= operator.index(size) < 2**63:
        raise UsageError(f"{size} is no size")
    return c.oc_dim_of(operator.index(size))


class TensorMethods:
    _handle: Handle

    def _inferred_type(self, tensor_name: str) -> Pointer:
        value = self._handle.value(tensor_name)
        self._handle.infer()
        inferred: Pointer = c.oc_value_type(value)
        return inferred

    def get_tensor_shape(self, tensor_name: str) -> list[Size] | None:
        """As inferred: each size a number, an expression over named sizes, or None."""
        if not self._handle.find(tensor_name):
            return None
        inferred = self._inferred_type(tensor_name)
        rank = c.oc_type_rank(inferred)
        return None if rank < 0 else [*map(_size_of, items_at(c.oc_type_dims(inferred), Dim, rank))]

    def get_tensor_valueinfo(self, tensor_name: str) -> Any:
        """A new onnx.ValueInfoProto of what is inferred, or None. This needs the onnx package."""
        found = self._handle.find(tensor_name)
        dtype = found and c.oc_type_dtype(self._inferred_type(tensor_name))
        if not dtype:
            return None
        make = importlib.import_module("onnx.helper").make_tensor_value_info
        return make(tensor_name, dtype, self.get_tensor_shape(tensor_name))

    def set_tensor_shape(
        self, tensor_name: str, tensor_shape: Sequence[Size], dtype: int | None = None
    ) -> None:
        """Declares it. `dtype` is ONNX's number of an element type, by default the present one."""
        model, value = self._handle.model, self._handle.value(tensor_name)
        dtype = dtype or c.oc_type_dtype(self._inferred_type(tensor_name)) or _FLOAT
        if not c.oc_dtype_size(dtype):
            raise UsageError(f"there is no element type {dtype}")
        dims = array_of(Dim, [_dim_of(model, size) for size in tensor_shape])
        declare = c.oc_value_retype_input if c.oc_value_is_input(value) else c.oc_value_declare
        declare(value, c.oc_tensor_type(model, dtype, len(dims), dims))
        self._handle.note_edit()

    def get_initializer(self, tensor_name: str) -> Array | None:
        """A copy, or None for a tensor that has none."""
        value = self._handle.find(tensor_name)
        tensor = value and c.oc_value_initializer(value)
        return array_from(tensor) if tensor else None

    def set_initializer(self, tensor_name: str, tensor_value: Any) -> None:
        """Makes the tensor if there is none by that name."""
        value = self._handle.find(tensor_name)
        if not tensor_name or (value and c.oc_value_producer(value)):
            raise UsageError(f"{tensor_name!r} cannot be an initializer; use a new name")
        if value:
            former = c.oc_value_initializer(value)
            wanted = c.oc_tensor_dtype(former) if former else 0
            c.oc_value_set_initializer(value, tensor_from(tensor_value, wanted))
        else:
            name = to_c(tensor_name)
            value = c.oc_graph_add_initializer(self._handle.graph, name, tensor_from(tensor_value))
            c.oc_value_set_name(value, name)
        self._handle.note_edit()

    def make_new_valueinfo_name(self) -> str:
        wanted = b"tensor_%d" % next(self._handle.name_numbers)
        return from_c(c.oc_model_fresh_name(self._handle.model, wanted))

    def rename_tensor(self, old_name: str, new_name: str) -> None:
        value = self._handle.value(old_name)
        if not new_name or self._handle.find(new_name) not in (None, value):
            raise UsageError(f"the name {new_name!r} is not free")
        c.oc_value_set_name(value, to_c(new_name))

    def get_tensor_datatype(self, tensor_name: str) -> DataType:
        """Without an annotation it is FLOAT32, or FLOAT16 for a tensor that is stored so."""
        name = name_of(c.oc_value_datatype(self._handle.value(tensor_name)))
        if not name:
            is_half = c.oc_type_dtype(self._inferred_type(tensor_name)) == _FLOAT16
            name = "FLOAT16" if is_half else "FLOAT32"
        return DataType(name)

    def set_tensor_datatype(self, tensor_name: str, datatype: DataType | str | None) -> None:
        """qonnx's own datatypes will do too, and None removes the annotation."""
        name = b"" if datatype is None else to_c(DataType(str(datatype)).name)
        c.oc_value_set_datatype(self._handle.value(tensor_name), c.oc_datatype_from_name(name))

    def get_tensor_layout(self, tensor_name: str) -> list[str] | None:
        letters = c.oc_value_layout(self._handle.value(tensor_name))
        return None if letters is None else list(from_c(letters))

    def set_tensor_layout(self, tensor_name: str, data_layout: Sequence[str] | None) -> None:
        letters = None if data_layout is None else to_c("".join(data_layout))
        c.oc_value_set_layout(self._handle.value(tensor_name), letters)

    def get_tensor_sparsity(self, tensor_name: str) -> Any:
        text = c.oc_value_sparsity(self._handle.value(tensor_name))
        return None if text is None else ast.literal_eval(from_c(text))

    def set_tensor_sparsity(self, tensor_name: str, sparsity_dict: dict[Any, Any] | None) -> None:
        text = None if sparsity_dict is None else to_c(repr(sparsity_dict))
        c.oc_value_set_sparsity(self._handle.value(tensor_name), text)
