"""Holds the executor against onnxruntime, or onnx.reference, on models of one node.

def test_softmax(differential, rng):
    x = rng.normal(size=(2, 3)).astype(np.float32)
    differential.check("Softmax", 13, [x], {"axis": 0})
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator


def one_node_model(op_type, opset, inputs, attributes=None, outputs=1, domain=""):
    """Returns the model and its feed. An input or an attribute that is None is left out."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    feed = {name: np.asarray(x) for name, x in zip(names, inputs, strict=True) if name}
    results = [f"y{i}" for i in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(op_type, names, results, domain=domain, **(attributes or {}))],
        op_type,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feed.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in results],
    )
    imports = [helper.make_opsetid(key, value) for key, value in {"": 21, domain: opset}.items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=10), feed


def run_onnxruntime(model, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)


def run_reference(model, feed):
    return ReferenceEvaluator(model).run(None, feed)


def assert_same(got, want, rtol=1e-4, atol=1e-5, context=""):
    """The same type and shape. Floats are close, with NaNs alike; all else is equal."""
    want = np.asarray(want)
    assert got.shape == want.shape, f"shape {got.shape}, not {want.shape}\n{context}"
    if want.dtype.kind in "OUS":
        assert got.tolist() == want.tolist(), context
        return
    assert got.dtype == want.dtype, f"type {got.dtype}, not {want.dtype}\n{context}"
    if "float" in want.dtype.name:
        np.testing.assert_allclose(
            got.astype(np.float64), want.astype(np.float64), rtol, atol, err_msg=context
        )
    else:
        np.testing.assert_array_equal(got, want, err_msg=context)


class Differential:
    def __init__(self, program, folder):
        self.program = program
        self.folder = folder

    def run(self, model, feed):
        """The program's outputs. The files stay in pytest's folder, to repeat a failure."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        onnx.save(model, folder / "model.onnx")
        inputs = [folder / f"input_{i}.pb" for i in range(len(feed))]
        for path, x in zip(inputs, feed.values(), strict=True):
            onnx.save_tensor(numpy_helper.from_array(x), path)
        command = [self.program, "run", folder / "model.onnx", *inputs]
        done = subprocess.run(
            [*command, "--out", folder, "--format", "pb"],
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        assert done.returncode == 0, f"{done.stderr}{onnx.printer.to_text(model)}"
        return [
            numpy_helper.to_array(onnx.load_tensor(folder / f"output_{i}.pb"))
            for i in range(len(model.graph.output))
        ]

    def check_model(self, model, feed, *, judge=run_onnxruntime, rtol=1e-4, atol=1e-5):
        context = f"{onnx.printer.to_text(model)}\n{feed}"
        for got, want in zip(self.run(model, feed), judge(model, feed), strict=True):
            assert_same(got, want, rtol, atol, context)

    def check(self, op_type, opset, inputs, attributes=None, *, outputs=1, domain="", **options):
        """The options are `rtol`, `atol` and `judge`.

        A judge is `run_onnxruntime`, `run_reference`, or any function from a model and its feed
        to the list of expected outputs.
        """
        model, feed = one_node_model(op_type, opset, inputs, attributes, outputs, domain)
        self.check_model(model, feed, **options)
