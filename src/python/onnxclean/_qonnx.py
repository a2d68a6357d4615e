"""Has qonnx run one of its own transformations. Whoever holds one has imported qonnx already."""

import importlib
import sys
from typing import TypeGuard

from .transformation import QonnxTransformation


def is_from_qonnx(step: object) -> TypeGuard[QonnxTransformation]:
    base = sys.modules.get("qonnx.transformation.base")
    return base is not None and isinstance(step, base.Transformation)


def run_in_qonnx(transformation: QonnxTransformation, model: bytes) -> bytes:
    wrapper = importlib.import_module("qonnx.core.modelwrapper").ModelWrapper(model)
    result: bytes = wrapper.transform(transformation).model.SerializeToString()
    return result
