"""Runs a model on the reference executor."""

import ctypes
from collections.abc import Mapping
from typing import Any

from ._data import data_from, datum_from
from ._handle import Handle
from ._library import Owned, array_of, c, checked, listed
from .errors import UsageError
from .node import names_of


def with_outputs(handle: Handle, names: list[str]) -> Handle:
    """A copy in which these tensors are outputs too."""
    copy = Handle(c.oc_model_clone(handle.validated()))
    for value in map(copy.value, names):
        if not c.oc_value_is_output(value):
            c.oc_graph_add_output(copy.graph, value)
    return copy


def execute(handle: Handle, given: Mapping[str, Any]) -> dict[str, Any]:
    executor = Owned(c.oc_executor_new(handle.validated()), c.oc_executor_free)
    inputs = list(listed(c.oc_graph_input, handle.graph))
    names = names_of(inputs)
    if unknown := given.keys() - names:
        raise UsageError(f"the model has no input {min(unknown)!r}; it has {names}")
    data = [
        datum_from(given[name], c.oc_value_declared_type(value)) if name in given else None
        for name, value in zip(names, inputs, strict=True)
    ]
    feed = array_of(ctypes.c_void_p, [datum and datum._as_parameter_ for datum in data])
    outputs = names_of([*listed(c.oc_graph_output, handle.graph)])
    results = (ctypes.c_void_p * len(outputs))()
    checked(c.oc_execute, executor, feed, results)
    try:
        return dict(zip(outputs, map(data_from, results), strict=True))
    finally:
        for result in results:
            c.oc_datum_release(result)
