"""The backend tests that ship in the onnx package, and the values in their files."""

from dataclasses import dataclass
from pathlib import Path

import onnx
from differential import assert_same
from onnx import numpy_helper

DATA = Path(onnx.__file__).parent / "backend/test/data"
SUITES = ("node", "simple", "pytorch-converted", "pytorch-operator")
RANDOM = ("bernoulli", "training_dropout")
READERS = {
    "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
    "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
    "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
}


def read_value(path, declared):
    """An array, a list of arrays, or None for an empty optional."""
    message, convert = READERS[declared.type.WhichOneof("value")]
    return convert(message.FromString(path.read_bytes()))


def assert_same_value(got, want):
    if want is None:
        assert got is None
    elif isinstance(want, list):
        assert isinstance(got, list)
        for pair in zip(got, want, strict=True):
            assert_same_value(*pair)
    else:
        rtol = {"bfloat16": 2**-6, "float16": 2**-8}.get(want.dtype.name, 1e-3)
        assert_same(got, want, rtol)


def default_opset(model):
    """None if the model does not import the default domain."""
    return next((o.version for o in model.opset_import if o.domain in ("", "ai.onnx")), None)


@dataclass
class Case:
    name: str
    path: Path
    model: onnx.ModelProto

    @property
    def stored(self):
        return self.path.parent / "test_data_set_0"

    @property
    def has_only_tensors(self):
        graph = self.model.graph
        return all(end.type.HasField("tensor_type") for end in [*graph.input, *graph.output])

    def input_files(self):
        """The file for each input that has no initializer, by the input's name."""
        defaults = {tensor.name for tensor in self.model.graph.initializer}
        names = [value.name for value in self.model.graph.input if value.name not in defaults]
        return {name: self.stored / f"input_{i}.pb" for i, name in enumerate(names)}

    def read_outputs(self, folder):
        outputs = enumerate(self.model.graph.output)
        return [read_value(folder / f"output_{i}.pb", declared) for i, declared in outputs]

    def assert_outputs(self, results):
        assert_same_value(results, self.read_outputs(self.stored))


def load_cases():
    """All but those with random results."""
    paths = sorted(path for suite in SUITES for path in (DATA / suite).glob("*/model.onnx"))
    cases = [Case(path.parent.name.removeprefix("test_"), path, onnx.load(path)) for path in paths]
    return [case for case in cases if not any(word in case.name for word in RANDOM)]
