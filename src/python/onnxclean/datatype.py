"""qonnx's datatypes, such as DataType["INT4"]."""

import ctypes
from typing import Any

from ._library import c, from_c, to_c
from .errors import UsageError

_NAME_SIZE = 48


def name_of(datatype: Any) -> str:
    """Empty for none."""
    return from_c(c.oc_datatype_name(datatype, ctypes.create_string_buffer(_NAME_SIZE)))


class _ByName(type):
    def __getitem__(cls, name: str) -> "DataType":
        return DataType(name)


class DataType(metaclass=_ByName):
    """The numbers that a tensor may hold. It equals its name, and qonnx's type of that name."""

    def __init__(self, name: str) -> None:
        self._datatype = c.oc_datatype_from_name(to_c(name))
        self.name = name_of(self._datatype)
        if not self.name:
            raise UsageError(f"there is no datatype {name!r}")

    def bitwidth(self) -> int:
        return int(self._datatype.bits)

    def signed(self) -> bool:
        return bool(c.oc_datatype_is_signed(self._datatype))

    def is_integer(self) -> bool:
        return bool(c.oc_datatype_is_integer(self._datatype))

    def allowed(self, number: float) -> bool:
        return bool(c.oc_datatype_allows(self._datatype, float(number)))

    def min(self) -> float:
        """Infinite for a type without bounds, as is max()."""
        return self._bounds()[0]

    def max(self) -> float:
        return self._bounds()[1]

    def _bounds(self) -> tuple[float, float]:
        lowest, highest = ctypes.c_double(), ctypes.c_double()
        c.oc_datatype_bounds(self._datatype, ctypes.byref(lowest), ctypes.byref(highest))
        return lowest.value, highest.value

    def __eq__(self, other: object) -> bool:
        return bool(self.name == getattr(other, "name", other))

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"DataType[{self.name!r}]"
