"""The number of threads, as Python sets it."""

import multiprocessing
import os

import numpy as np
import onnx
import pytest

SQUARE = """<ir_version: 8, opset_import: ["" : 17]>
    g (float[300,300] x) => (float[300,300] y) { y = MatMul(x, x) }"""


@pytest.fixture
def square(oc):
    model = oc.ModelWrapper(onnx.parser.parse_model(SQUARE).SerializeToString())
    x = np.random.default_rng(0).standard_normal((300, 300), np.float32)
    yield lambda: model.execute({"x": x})["y"].tobytes()
    oc.set_threads(0)


def test_any_number_gives_the_same_bytes(oc, square):
    assert 1 <= oc.get_threads() <= len(os.sched_getaffinity(0))
    results = set()
    for count in (1, 2, 7):
        oc.set_threads(count)
        assert oc.get_threads() == count
        results.add(square())
    assert len(results) == 1


@pytest.mark.parametrize("count", [-1, 257, 2**64 + 3])
def test_a_bad_number_is_refused(oc, count):
    with pytest.raises(oc.UsageError, match=str(count)):
        oc.set_threads(count)


def test_the_default_follows_the_affinity(oc):
    cores = os.sched_getaffinity(0)
    try:
        os.sched_setaffinity(0, {min(cores)})
        oc.set_threads(0)
        assert oc.get_threads() == 1
    finally:
        os.sched_setaffinity(0, cores)
        oc.set_threads(0)


def test_the_child_of_a_fork_starts_threads_of_its_own(oc, square):
    def in_child():
        assert square() == expected
        assert len(os.listdir("/proc/self/task")) >= 3

    oc.set_threads(3)
    expected = square()
    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
