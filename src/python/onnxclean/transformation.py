"""The steps that ModelWrapper.transform takes."""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

if TYPE_CHECKING:
    from .model import ModelWrapper


class Transformation(ABC):
    """A pass written in Python. It goes by the name of its class."""

    @abstractmethod
    def apply(self, model: ModelWrapper) -> tuple[ModelWrapper, bool]:
        """Edits `model`, and returns it with whether to be called again.

        The model and its nodes may be used only until the pass ends.
        """


class QonnxTransformation(Protocol):
    """An instance of qonnx's class Transformation, as all of FINN's are too."""

    def apply(self, model: Any) -> tuple[Any, bool]: ...


class LibraryPass:
    """A built-in pass or a plug-in's, with its options. onnxclean.passes has a class for each."""

    def __init__(self, **options: Any) -> None:
        self.options = options


@dataclass(frozen=True)
class Pipeline:
    """The text of a pipeline file."""

    yaml: str


@dataclass(frozen=True)
class Target:
    """What `--for` runs: makes the model fit an importer or a target file, or raises."""

    name: str | os.PathLike[str]


@dataclass(frozen=True)
class Rule:
    """A rewrite as formulas, with the keys that it has in a pipeline file."""

    name: str
    match: str
    replace: str
    when: str | Sequence[str] | None = None
    changes: str | Sequence[str] | None = None


class Rules(Pipeline):
    """Rules that are applied together, until none matches."""

    def __init__(self, *rules: Rule) -> None:
        given = [{key: text for key, text in asdict(rule).items() if text} for rule in rules]
        super().__init__(json.dumps({"passes": [{"rules": given}]}, ensure_ascii=False))


PythonPass: TypeAlias = Transformation | QonnxTransformation
# A string or a path is a pipeline file, or else the name of a shipped pipeline.
Step: TypeAlias = PythonPass | LibraryPass | Rule | Pipeline | Target | str | os.PathLike[str]
