"""Cleans, transforms and verifies ONNX models. All the work is done by the C library."""

from . import passes
from ._library import c as _c
from .adapter import AsQonnx
from .analyses import Range
from .datatype import DataType
from .errors import (
    Error,
    FileError,
    LimitError,
    ModelError,
    NotVerifiedWarning,
    StaleHandleError,
    UnfitError,
    UnsupportedError,
    UsageError,
    VerificationError,
)
from .model import ModelWrapper
from .node import Node
from .plugins import get_include, load_plugin
from .threads import get_threads, set_threads
from .transformation import Pipeline, Rule, Rules, Target, Transformation
from .verification import Comparison

__version__: str = _c.oc_version().decode()
__all__ = [
    "AsQonnx",
    "Comparison",
    "DataType",
    "Error",
    "FileError",
    "LimitError",
    "ModelError",
    "ModelWrapper",
    "Node",
    "NotVerifiedWarning",
    "Pipeline",
    "Range",
    "Rule",
    "Rules",
    "StaleHandleError",
    "Target",
    "Transformation",
    "UnfitError",
    "UnsupportedError",
    "UsageError",
    "VerificationError",
    "get_include",
    "get_threads",
    "load_plugin",
    "passes",
    "set_threads",
]
