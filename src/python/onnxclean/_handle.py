"""The C model behind a ModelWrapper and its nodes."""

import itertools

from ._library import Owned, Pointer, c, checked, to_c
from .errors import StaleHandleError, UsageError
from .plugins import loaded_registry


class Handle:
    """Owns a model, or borrows it from a rewriter for the length of a pass."""

    def __init__(self, model: Pointer, rewriter: Pointer | None = None) -> None:
        self._model: Pointer | None = model
        self._owner = None if rewriter else Owned(model, c.oc_model_free)
        self._inferred_with: Owned | None = None
        self.rewriter = rewriter
        self.name_numbers = itertools.count()

    def expire(self) -> None:
        self._model = self.rewriter = None

    @property
    def model(self) -> Pointer:
        if self._model is None:
            raise StaleHandleError("this model was lent to a pass that has ended")
        return self._model

    @property
    def graph(self) -> Pointer:
        graph: Pointer = c.oc_model_graph(self.model)
        return graph

    def find(self, name: str) -> Pointer | None:
        value: Pointer | None = c.oc_graph_find_value(self.graph, to_c(name))
        return value

    def value(self, name: str) -> Pointer:
        value = self.find(name)
        if not value:
            raise UsageError(f"the graph has no tensor {name!r}")
        return value

    def note_edit(self) -> None:
        self._inferred_with = None

    def with_plugins(self) -> Pointer:
        c.oc_model_use_operators(self.model, loaded_registry())
        return self.model

    def validated(self) -> Pointer:
        """The model, fit to be run with the plug-ins loaded so far."""
        checked(c.oc_model_validate, self.with_plugins())
        return self.model

    def infer(self) -> None:
        if self._inferred_with is not loaded_registry():
            # A graph may be invalid halfway through a pass, and is validated after it.
            checked(c.oc_model_infer, self.model if self.rewriter else self.validated())
            self._inferred_with = loaded_registry()
