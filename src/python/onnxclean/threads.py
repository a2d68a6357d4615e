"""The threads that the library computes on. No result depends on how many there are."""

import operator

from ._library import c, checked


def set_threads(count: int) -> None:
    """For the whole process. The default, 0, stands for the cores that the process may use."""
    checked(c.oc_set_threads, operator.index(count))


def get_threads() -> int:
    return int(c.oc_threads())
