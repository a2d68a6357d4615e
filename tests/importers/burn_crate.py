"""One crate for a release of burn: its importer is one program, and the models are another."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

SOURCES = Path(__file__).resolve().parent / "burn"
DTYPES = {"float32": "F32", "float64": "F64", "int32": "I32", "int64": "I64"}

MANIFEST = """\
[package]
name = "importer"
edition = "2021"

[dependencies]
burn = {{ version = "={version}", default-features = false, features = ["std", "{backend}"] }}
{dependencies}

[profile.dev]
debug = false
incremental = false
debug-assertions = false
"""

IMPORTER = """\
fn main() {{
    let args: Vec<String> = std::env::args().collect();
    {module}::ModelGen::new().input(&args[1]).out_dir(&args[2]).run_from_cli();
}}
"""

MAIN = """\
#![allow(warnings)]
extern crate alloc;
mod backend;
mod values;
{modules}

fn main() {{
    match std::env::args().nth(1).unwrap().as_str() {{
        {calls}
        _ => unreachable!(),
    }}
}}
"""

DRIVER = """\
mod model;
use crate::values::{{read, write}};
use burn::tensor::DType;

pub fn run() {{
    let ({results}) = model::{model_type}::default().forward({arguments});
    {writes}
}}
"""


@dataclass(frozen=True)
class Release:
    version: str
    backend: str
    model_type: str
    module: str
    dependencies: str


CURRENT = Release(
    "0.22.0",
    "flex",
    "Model",
    "burn_onnx",
    'burn-onnx = "=0.22.0"\n'
    'burn-store = { version = "=0.22.0", default-features = false, features = ["std"] }',
)
REPORTED = Release(
    "0.17.1",
    "ndarray",
    "Model::<crate::backend::Backend>",
    "burn_import::onnx",
    'burn-import = { version = "=0.17.1", default-features = false, features = ["onnx"] }',
)


@dataclass(frozen=True)
class Failure:
    """The stage at which burn gave up on a model: import, compile or run."""

    stage: str
    message: str


def execute(command, folder):
    environment = os.environ | {"RUST_BACKTRACE": "0"}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace"
    )


def panic(stage, done):
    return Failure(stage, (done.stdout + done.stderr).rpartition("panicked at ")[2])


def write_value(path, value):
    np.concatenate([[value.ndim], value.shape, value.ravel()]).astype("<f8").tofile(path)


def read_value(path):
    numbers = np.fromfile(path, "<f8")
    start = 1 + int(numbers[0])
    return numbers[start:].reshape(numbers[1:start].astype(int))


def driver(release, inputs, output_count):
    results = [f"output_{i}" for i in range(output_count)]
    reads = [f'read("input_{i}", DType::{DTYPES[x.dtype.name]})' for i, x in enumerate(inputs)]
    return DRIVER.format(
        model_type=release.model_type,
        results=", ".join(results),
        arguments=", ".join(reads),
        writes=" ".join(f'write("{name}", {name});' for name in results),
    )


class Crate:
    def __init__(self, release, folder):
        self.release = release
        self.folder = folder
        self.programs = folder / "target/debug"
        self.source = folder / "src/bin/models"

    def build_importer(self):
        (self.folder / "src").mkdir(parents=True, exist_ok=True)
        (self.folder / "Cargo.toml").write_text(MANIFEST.format(**vars(self.release)))
        (self.folder / "src/main.rs").write_text(IMPORTER.format(**vars(self.release)))
        done = execute(["cargo", "build", "--bin", "importer"], self.folder)
        assert done.returncode == 0, done.stderr

    def run(self, jobs):
        """Takes a path and inputs by name, and gives each name its outputs or a Failure.

        The models are compiled together, since most of that time goes into burn's generics.
        """
        shutil.rmtree(self.source, ignore_errors=True)
        self.source.mkdir(parents=True)
        failures = {name: why for name, job in jobs.items() if (why := self._import(name, *job))}
        shutil.copy(SOURCES / "values.rs", self.source)
        shutil.copy(SOURCES / f"{self.release.backend}.rs", self.source / "backend.rs")
        while errors := self._compile([name for name in jobs if name not in failures]):
            failures |= errors
        return {name: failures.get(name) or self._run(name) for name in jobs}

    def _import(self, name, path, inputs):
        module = self.source / name
        module.mkdir()
        model = onnx.load(shutil.copyfile(path, module / "model.onnx"))
        (module / "mod.rs").write_text(driver(self.release, inputs, len(model.graph.output)))
        for i, value in enumerate(inputs):
            write_value(module / f"input_{i}", value)
        done = execute([self.programs / "importer", module / "model.onnx", module], module)
        return panic("import", done) if done.returncode else None

    def _compile(self, names):
        """Returns the first error of each model that has one."""
        modules = "\n".join(f"mod {name};" for name in names)
        calls = " ".join(f'"{name}" => {name}::run(),' for name in names)
        (self.source / "main.rs").write_text(MAIN.format(modules=modules, calls=calls))
        done = execute(["cargo", "build", "--bin=models", "--message-format=short"], self.folder)
        errors = re.findall(r"^src/bin/models/(\w+)/(.*: error.*)", done.stderr, re.MULTILINE)
        assert errors or done.returncode == 0, done.stderr
        return {name: Failure("compile", message) for name, message in reversed(errors)}

    def _run(self, name):
        module = self.source / name
        done = execute([self.programs / "models", name], module)
        if done.returncode:
            return panic("run", done)
        count = len(list(module.glob("output_*")))
        return [read_value(module / f"output_{i}") for i in range(count)]
