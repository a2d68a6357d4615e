"""Plug-ins, which once loaded serve every model and pipeline of the process."""

import ctypes
import os
import threading

from ._library import LIBRARY, PACKAGE, Owned, c, checked, to_c

_lock = threading.Lock()
_paths: list[bytes] = []


def new_registry(*more_paths: bytes) -> Owned:
    registry = Owned(c.oc_registry_new(), c.oc_registry_free)
    for path in (*_paths, *more_paths):
        checked(c.oc_registry_add_plugin, registry, path)
    return registry


_registry = new_registry()


def loaded_registry() -> Owned:
    """It is replaced and never edited, since other threads may be reading it."""
    return _registry


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Loads a shared object with passes and operators. Loading it again does nothing."""
    global _registry
    file = to_c(os.fsencode(os.path.realpath(path)))
    # A plug-in looks for the API among the global symbols.
    ctypes.CDLL(LIBRARY, ctypes.RTLD_GLOBAL)
    with _lock:
        if file not in _paths:
            _registry = new_registry(file)
            _paths.append(file)


def get_include() -> str:
    """The folder of headers to compile a plug-in with."""
    return str(PACKAGE / "include")
