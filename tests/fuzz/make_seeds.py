"""Usage: make_seeds.py BUILD_FOLDER SEED_FOLDER

Writes a folder of seeds for each fuzz target, from this project's tests, examples and pipelines.
"""

import contextlib
import hashlib
import io
import json
import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

ROOT = Path(__file__).resolve().parents[2]
LARGEST_SEED = 3000
RANDOM_GRAPHS = 100
CASES_PER_OPERATOR = 3

STRING = r'"(?:[^"\\\n]|\\.)*"'
LITERAL = rf"(?:{STRING}\s*)+"


def preprocessed_suites(build):
    """Once their macros are expanded, the C suites hold their models as string literals."""
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if entry["file"].endswith("_test.c"):
            folders = [word for word in shlex.split(entry["command"]) if word.startswith("-I")]
            command = ["cc", "-E", "-P", *folders, entry["file"]]
            done = subprocess.run(command, cwd=entry["directory"], capture_output=True)
            yield done.stdout.decode("latin-1")


def value_of(literal):
    parts = (part[1:-1].encode("latin-1") for part in re.findall(STRING, literal))
    return "".join(part.decode("unicode_escape") for part in parts)


def suite_texts(source):
    """Every string, with the pass that it is given to."""
    for name, literal in re.findall(rf'(?:\("([A-Z][^"\n]*)", *(?="<))?({LITERAL})', source):
        yield f"#{name}\n" * bool(name) + value_of(literal)


def case_texts(path):
    """The pipelines of an .onnxtest file, and its models, each with the first pass run on it."""
    settings = defaults = {"run": "", "opset": "", "imports": ""}
    for word, text in re.findall(r"^(\w+)(.*(?:\n .*)*)", path.read_text(), re.MULTILINE):
        if word == "case":
            settings = dict(defaults)
        elif word == "pipeline":
            yield text
        elif word in ("run", "opset", "imports", "model"):
            settings[word] = text.strip()
        elif "model" in settings:
            opset, graph = re.fullmatch(r"(?s)(?:opset (\d+))?\s*(.*)", settings["model"]).groups()
            imports = filter(None, [f'"" : {opset or settings["opset"]}', settings["imports"]])
            header = f"<ir_version: 10, opset_import: [{', '.join(imports)}]>\n"
            spec = settings["run"].partition(" ")[0]
            yield f"#{spec}\n" * spec[:1].isupper() + header * (graph[0] != "<") + graph


class KernelCases:
    """A pytest plug-in that keeps a few of each operator's models, instead of running them."""

    def __init__(self):
        self.models = []
        self.counts = Counter()

    def keep(self, model, feed, **_):
        operator = model.graph.node[0].op_type
        for name, array in feed.items():
            # Sizes, axes and scales have to be right for the kernel to be reached.
            if array.size <= 8 or array.dtype == np.int64:
                model.graph.initializer.append(numpy_helper.from_array(array, name))
                model.graph.input.remove(next(x for x in model.graph.input if x.name == name))
        if self.counts[operator] < CASES_PER_OPERATOR and model.ByteSize() < LARGEST_SEED // 4:
            self.counts[operator] += 1
            self.models.append(model)

    def pytest_collection_finish(self):
        import conftest
        import differential

        conftest.PROGRAM = Path(__file__)
        differential.Differential.check_model = self.keep


def python_models():
    cases = KernelCases()
    files = [ROOT / f"tests/python/test_kernels_{name}.py" for name in ("math", "movement", "nn")]
    with contextlib.redirect_stdout(io.StringIO()):
        pytest.main([*map(str, files), "-p", "no:cacheprovider"], plugins=[cases])
    from random_graphs.model import random_model

    return cases.models + [random_model(seed)[0] for seed in range(RANDOM_GRAPHS)]


def parsed(texts):
    for text in texts:
        with contextlib.suppress(onnx.parser.ParseError, ValueError, IndexError, RuntimeError):
            yield onnx.parser.parse_model(text)


def binary_only_model():
    """It has what the text syntax lacks."""
    model = onnx.parser.parse_model((ROOT / "data/example.onnxtxt").read_text())
    values = numpy_helper.from_array(np.float32([1, 2]), "sparse")
    indices = numpy_helper.from_array(np.int64([0, 3]))
    model.graph.sparse_initializer.add(values=values, indices=indices, dims=[2, 2])
    annotation = model.graph.quantization_annotation.add(tensor_name="base")
    annotation.quant_parameter_tensor_names.add(key="finn_datatype", value="INT4")
    annotation.quant_parameter_tensor_names.add(key="tensor_layout", value="['N', 'C']")
    model.graph.node[0].metadata_props.add(key="k", value="v")
    model.training_info.add().algorithm.name = "training"
    return model


def data_files():
    for dtype in ("?", "i1", "<u2", ">i4", "<i8", "<f2", ">f4", "<f8", ">c8", "<U3", ">U2", "S2"):
        for shape in ((), (0,), (3,), (2, 1, 3)):
            array = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)
            for version, order in (((1, 0), "C"), ((2, 0), "F"), ((3, 0), "C")):
                file = io.BytesIO()
                np.lib.format.write_array(file, array.copy(order), version)
                yield file.getvalue()
    x = np.float32([1, 2])
    yield numpy_helper.from_array(x).SerializeToString()
    yield numpy_helper.from_list([x, x]).SerializeToString()
    yield numpy_helper.from_optional(x).SerializeToString()
    yield numpy_helper.from_dict({np.int64(1): x}).SerializeToString()


def files_in(*patterns):
    return [path.read_text() for pattern in patterns for path in ROOT.glob(pattern)]


def write(folder, seeds):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        data = seed.encode() if isinstance(seed, str) else seed
        if len(data) <= LARGEST_SEED:
            (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


def main(build, folder):
    strings = {text for source in preprocessed_suites(build) for text in suite_texts(source)}
    strings |= {text for path in ROOT.glob("tests/**/*.onnxtest") for text in case_texts(path)}
    texts = [text for text in strings if "ir_version" in text and "{" in text]
    texts += files_in("data/*.onnxtxt", "examples/*.onnxtxt")
    models = python_models()
    binary = [*parsed(texts), *models, binary_only_model()]
    texts += map(onnx.printer.to_text, models)
    specs = {text[1:].partition("\n")[0] for text in texts if text.startswith("#")}
    pipelines = [text for text in strings if "passes:" in text] + files_in("pipelines/*.yaml")

    write(folder / "model", (model.SerializeToString() for model in binary))
    write(folder / "text", texts)
    write(folder / "flow", texts)
    write(folder / "npy", data_files())
    write(folder / "pipeline", [*pipelines, *specs, *(f"passes: [{s}]" for s in specs)])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
