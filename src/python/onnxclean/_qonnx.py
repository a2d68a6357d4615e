"""Has qonnx run its own transformations and analyses, whose holders have imported it already."""

import importlib
import sys
from typing import Any, TypeGuard

from .transformation import QonnxTransformation


def is_from_qonnx(step: object) -> TypeGuard[QonnxTransformation]:
    base = sys.modules.get("qonnx.transformation.base")
    return base is not None and isinstance(step, base.Transformation)


def is_part_of_qonnx_or_finn(function: object) -> bool:
    return getattr(function, "__module__", "").partition(".")[0] in ("qonnx", "finn")


def wrapper_of_qonnx(model: bytes) -> Any:
    return importlib.import_module("qonnx.core.modelwrapper").ModelWrapper(model)


def run_in_qonnx(transformation: QonnxTransformation, model: bytes) -> bytes:
    result: bytes = wrapper_of_qonnx(model).transform(transformation).model.SerializeToString()
    return result
