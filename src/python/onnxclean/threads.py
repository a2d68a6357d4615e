"""The threads that the library computes on. No result depends on how many there are."""

import operator

from ._library import c, checked
from .errors import UsageError


def set_threads(count: int) -> None:
    """For the whole process. The default, 0, stands for the cores that the process may use."""
    if operator.index(count).bit_length() >= 64:  # ctypes would drop the upper bits
        raise UsageError(f"{count} is no possible number of threads")
    checked(c.oc_set_threads, operator.index(count))


def get_threads() -> int:
    return int(c.oc_threads())
