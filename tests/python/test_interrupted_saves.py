"""A failure or a kill at each system call of a save, injected by strace."""

import collections
import shutil
import signal
import subprocess

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

SIZE = 40000  # several buffers long, and large enough to be mapped
CALLS = "%file,write,writev,pwrite64,close,fsync,fchmod,fchown"
CALLS += ",ftruncate,fallocate,copy_file_range,sendfile"


def save_model(path, value, data):
    """Adds `value` to its input, with a weight that folding rewrites."""
    weight = numpy_helper.from_array(np.full(SIZE, -value, np.float32), "w")
    x, y = (helper.make_tensor_value_info(name, 1, [SIZE]) for name in "xy")
    nodes = [helper.make_node("Neg", ["w"], ["v"]), helper.make_node("Add", ["x", "v"], ["y"])]
    model = helper.make_model(helper.make_graph(nodes, "g", [x], [y], [weight]))
    onnx.save(model, path, save_as_external_data=data is not None, location=data)


def contents(path):
    """The operators and the weight, with its data read in."""
    graph = onnx.load(path).graph
    (weight,) = graph.initializer
    return [node.op_type for node in graph.node], set(numpy_helper.to_array(weight).tolist())


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


class Save:
    """A folder as it is before a save, which each run gets a fresh copy of."""

    NEW = (["Add"], {1})

    def __init__(self, program, root, is_external, out):
        self.before, self.folder, self.log = root / "before", root / "folder", root / "log"
        self.before.mkdir()
        save_model(self.before / "in.onnx", 1, "in.onnx.data" if is_external else None)
        if out != "in.onnx":
            save_model(self.before / out, 2, f"{out}.data" if is_external else None)
        self.out = out
        self.command = [program, "--pass", "FoldConstants", "--verify", "off", "in.onnx", out]

    def run(self, *options):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.before, self.folder)
        command = ["strace", "-o", self.log, "-e", f"trace={CALLS}", *options, *self.command]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=60)

    def calls(self):
        """As (name, how many of that name so far, the line), from the first temporary file on."""
        assert self.run().returncode == 0
        seen, calls = collections.Counter(), []
        for line in self.log.read_text().splitlines()[:-1]:
            name = line.partition("(")[0]
            seen[name] += 1
            if calls or ".onnxclean-" in line:
                calls.append((name, seen[name], line))
        return calls

    def state(self):
        """Of OUT. Whatever else was there must be untouched."""
        old, now = files(self.before), files(self.folder)
        assert all(now[name] == old[name] for name in old if name != self.out)
        if now[self.out] == old[self.out]:
            return "old"
        assert contents(self.folder / self.out) == self.NEW
        return "new"


@pytest.fixture(scope="module")
def strace():
    probe = ["strace", "-o", "/dev/null", "true"]
    if not shutil.which("strace") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("strace is missing, or may not trace here")


@pytest.fixture(params=["in.onnx", "out.onnx"], ids=["in place", "beside"])
def out(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["inside", "external"])
def save(request, strace, program, tmp_path, out, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")  # which needs to trace, too
    return Save(program, tmp_path, request.param, out)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM], ids=lambda n: n.name)
def test_a_signal_leaves_the_old_model_or_the_new(save, number):
    states = set()
    for name, count, line in save.calls():
        done = save.run("-e", f"inject={name}:signal={number.name}:when={count}")
        assert done.returncode == -number, line
        states.add(save.state())
        if number == signal.SIGTERM:
            assert not list(save.folder.glob(".*")), line
    assert states == {"old", "new"}


@pytest.mark.parametrize("lasts", ["", "+"], ids=["once", "from then on"])
def test_a_failing_call_leaves_the_folder_as_it_was(save, lasts):
    failed = set()
    for name, count, line in save.calls():
        done = save.run("-e", f"inject={name}:error=ENOSPC:when={count}{lasts}")
        if done.returncode == 0:
            assert save.state() == "new", line
            continue
        assert done.returncode == 3, line
        assert files(save.folder) == files(save.before), line
        cause = "the output: No space" if "write(1," in line else "cannot be written: no space left"
        assert lasts or cause in done.stderr
        failed.add(name.removesuffix("2").removesuffix("at"))
    assert failed >= {"open", "write", "fsync", "close", "rename"}


def test_all_is_on_disk_before_a_file_is_replaced(save):
    names = [name.removesuffix("2").removesuffix("at") for name, _, _ in save.calls()]
    steps = [name for name in names if name in ("fsync", "rename")]
    written = 2 if list(save.folder.glob("*.data")) else 1
    assert steps == ["fsync", "rename", "fsync"] * written  # the file, and then its folder


def test_a_read_only_folder(save):
    name, count, _ = save.calls()[0]
    done = save.run("-e", f"inject={name}:error=EROFS:when={count}+")
    assert done.returncode == 3
    assert f"{save.out}: cannot be written: read-only file system" in done.stderr
    assert files(save.folder) == files(save.before)
