"""Steps of onnxclean within a flow of qonnx or FINN."""

from typing import Any

from .model import ModelWrapper
from .transformation import Pipeline, Step


class AsQonnx:
    """A transformation for qonnx's ModelWrapper, and a build step for FINN.

    It takes the arguments of ModelWrapper.transform. FINN lists the step under `name`.
    """

    report: dict[str, Any] | None = None
    """That of its latest run."""

    def __init__(self, *steps: Step, name: str = "step_onnxclean", **keywords: Any) -> None:
        self._steps = steps or (Pipeline("passes: [{include: tidy}]"),)
        self._keywords = keywords
        self.__name__ = name

    def apply(self, model: Any) -> tuple[Any, bool]:
        # qonnx infers nothing by itself, and runs no model whose shapes are not declared.
        steps = *self._steps, Pipeline("passes: [InferShapes]")
        result = ModelWrapper(model.model).transform(*steps, **self._keywords)
        self.report = result.report
        model.model = result.to_onnx()
        model.check_all_tensor_shapes_specified(fix_missing_init_shape=True)
        return model, False

    def __call__(self, model: Any, _build_config: object = None) -> Any:
        return model.transform(self)
