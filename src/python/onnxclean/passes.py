"""A class for each pass that `onnxclean passes` lists, and for those of loaded plug-ins.

model.transform(passes.UpgradeOpset(to=21))
"""

import functools

from ._library import c, from_c, listed
from ._pipeline import PassDescription
from .plugins import loaded_registry
from .transformation import LibraryPass


def _help_texts() -> dict[str, str]:
    found = map(PassDescription.from_address, listed(c.oc_registry_pass, loaded_registry()))
    return {from_c(each.name): from_c(each.help) for each in found}


def __dir__() -> list[str]:
    return list(_help_texts())


def __getattr__(name: str) -> type[LibraryPass]:
    return _class_of(name)


@functools.cache
def _class_of(name: str) -> type[LibraryPass]:
    if name not in _help_texts():
        raise AttributeError(f"there is no pass {name!r}")
    return type(name, (LibraryPass,), {"__doc__": _help_texts()[name], "__module__": __name__})
