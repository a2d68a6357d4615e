"""Usage: make_seeds.py BUILD_FOLDER SEED_FOLDER

Writes a folder of seeds for each fuzz target, from this project's tests, examples and pipelines.
"""

import contextlib
import functools
import hashlib
import io
import json
import re
import shlex
import subprocess
import sys
import textwrap
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
import yaml
from onnx import numpy_helper

ROOT = Path(__file__).resolve().parents[2]
LARGEST_SEED = 3000
RANDOM_GRAPHS = 100
CASES_PER_OPERATOR = 3
MODELS_PER_RULE = 3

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


def cases_of(path):
    """Each model of an .onnxtest file, with the word and the text that say what is run on it."""
    settings = defaults = {"step": ("run", ""), "opset": "", "imports": ""}
    for word, text in re.findall(r"^(\w+)(.*(?:\n .*)*)", path.read_text(), re.MULTILINE):
        if word == "case":
            settings = dict(defaults)
        elif word in ("run", "pipeline", "target"):
            settings["step"] = word, textwrap.dedent(text).strip()
        elif word in ("opset", "imports", "model"):
            settings[word] = text.strip()
        elif "model" in settings:
            opset, graph = re.fullmatch(r"(?s)(?:opset (\d+))?\s*(.*)", settings["model"]).groups()
            imports = filter(None, [f'"" : {opset or settings["opset"]}', settings["imports"]])
            header = f"<ir_version: 10, opset_import: [{', '.join(imports)}]>\n"
            yield *settings["step"], header * (graph[0] != "<") + graph


def case_texts(cases):
    """The pipelines, and the models, each with the first pass run on it."""
    for word, text, model in cases:
        if word == "pipeline":
            yield text
        spec = text.partition(" ")[0] if word == "run" else ""
        yield f"#{spec}\n" * spec[:1].isupper() + model


@functools.cache
def operators_in(text):
    return frozenset(re.findall(r"\b[A-Z]\w+", text))


def likeliest(models, text):
    """Those first that have the operators which the text names, and no others."""
    wanted = operators_in(text)
    return sorted(models, key=lambda x: (len(wanted - operators_in(x)), len(operators_in(x))))


def as_yaml(document):
    return yaml.safe_dump(document, default_flow_style=None, sort_keys=False, width=1000)


def rule_seeds(cases, models):
    for word, text, model in cases:
        with contextlib.suppress(yaml.YAMLError, LookupError, TypeError):
            if word == "pipeline":
                yield f"{as_yaml(yaml.safe_load(text)['passes'][0]['rules'])}\n{model}"
    for path in ROOT.glob("transforms/**/*.yaml"):
        files = ROOT.glob(f"tests/**/{path.stem}.onnxtest")
        own = [model for file in files for *_, model in cases_of(file)]
        for rule in yaml.safe_load(path.read_text()):
            for model in likeliest(dict.fromkeys(own) or models, rule["match"])[:MODELS_PER_RULE]:
                yield f"{as_yaml([rule])}\n{model}"


def target_seeds(cases, models):
    """The targets of the cases, and each rule of a shipped target by itself."""
    seeds = {text: f"{text}\n{model}" for word, text, model in cases if word == "target"}
    for text in files_in("data/importers/*.yaml", "examples/npu.yaml"):
        target = yaml.load(text, yaml.BaseLoader)
        settings = {key: value for key, value in target.items() if isinstance(value, str)}
        for rule in target["rules"]:
            head = as_yaml({**settings, "rules": [rule]})
            seeds[head] = f"{head}\n{likeliest(models, str(rule.get('node')))[0]}"
    return {frozenset(re.findall(r"(\w+):", head)): seed for head, seed in seeds.items()}.values()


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


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def data_files():
    for dtype in ("?", "i1", "<u2", ">i4", "<i8", "<f2", ">f4", "<f8", ">c8", "<U3", ">U2", "S2"):
        for shape in ((), (0,), (3,), (2, 1, 3)):
            array = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)
            for version, order in (((1, 0), "C"), ((2, 0), "F"), ((3, 0), "C")):
                yield npy(array.copy(order), version)
    x = np.float32([1, 2])
    yield numpy_helper.from_array(x).SerializeToString()
    yield numpy_helper.from_list([x, x]).SerializeToString()
    yield numpy_helper.from_optional(x).SerializeToString()
    yield numpy_helper.from_dict({np.int64(1): x}).SerializeToString()


def samples():
    """For each model of data_fuzzer.c, by its number."""
    # Without elements, a size can be changed by itself.
    for size, width in ((0, 2), (1, 2), (3, 2), (0, 2**40), (3, 0)):
        x = np.arange(size * width, dtype="f4").reshape(size, width)
        for variant in (x, x.astype(">f4"), x.copy("F"), x.astype("f2"), x + np.inf):
            yield 0, {"x": variant}
        yield 0, {"arr_0": x, "labels": np.arange(size)}
        mixed = {"x": x, "i": np.arange(size), "c": np.array(True)}
        yield 1, {**mixed, "s": np.array(["\xe9a"] * size, "U2")}
        yield 1, {**mixed, "s": np.array([b"a"] * size, "S1"), "b": np.float32([1, 2])}
        yield 1, {**mixed, "x": x.T, "s": np.array(["a"])}
        yield 2, {"q": list(x), "o": x[0] if size else None, "m": {np.int64(1): x.sum()}, "x": x}


def message(name, value):
    if name == "o":
        return numpy_helper.from_optional(value)
    if name in ("q", "m"):
        return (numpy_helper.from_list if name == "q" else numpy_helper.from_dict)(value)
    kind = object if value.dtype.kind in "US" else value.dtype.newbyteorder("=")
    return numpy_helper.from_array(value.astype(kind))


def data_seeds():
    def joined(files):
        return b"".join(b"\n@%s\n%s" % (name.encode(), data) for name, data in files.items())

    for model, sample in samples():
        messages = {name: message(name, x).SerializeToString() for name, x in sample.items()}
        yield b"%d3" % model + joined(messages)
        arrays = {f"{name}.npy": npy(x) for name, x in sample.items() if isinstance(x, np.ndarray)}
        for packing, method in ((1, zipfile.ZIP_STORED), (2, zipfile.ZIP_DEFLATED)):
            yield b"%d%d" % (model, packing) + joined(arrays)
            file = io.BytesIO()
            with zipfile.ZipFile(file, "w", method) as archive:
                for name, data in arrays.items():
                    with archive.open(name, "w", force_zip64=True) as entry:  # as NumPy does
                        entry.write(data)
            yield b"%d0" % model + file.getvalue()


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
    cases = [case for path in sorted(ROOT.glob("tests/**/*.onnxtest")) for case in cases_of(path)]
    strings |= set(case_texts(cases))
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
    small = list(dict.fromkeys(model for *_, model in cases if len(model) < LARGEST_SEED // 4))
    write(folder / "rules", rule_seeds(cases, small))
    write(folder / "target", target_seeds(cases, small))
    write(folder / "data", data_seeds())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
