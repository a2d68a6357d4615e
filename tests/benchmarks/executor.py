"""Time the executor and onnxruntime in turn, and print ratios of medians as a table.

    executor.py BUILD MODEL...

BUILD is an optimized build folder. Both sides run on one thread and then on two, onnxruntime with
its graph optimizations off. Times leave out loading and a first run. Each input's first symbolic
size is 1, and any other is --length.
"""

import argparse
import importlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime as ort
from speed import row

sys.path.append(str(Path(__file__).parents[1] / "python"))
from installation import provide_package


def plain_session(model, threads):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def sample(port, length):
    """Integers are taken for tokens, or for a mask that hides none."""
    shape = [
        size if isinstance(size, int) else length if axis else 1
        for axis, size in enumerate(port.shape)
    ]
    rng = np.random.default_rng(0)
    if port.type == "tensor(int64)":
        return np.ones(shape, np.int64) if "mask" in port.name else rng.integers(100, size=shape)
    return rng.standard_normal(shape, np.float32)


def milliseconds(run):
    time.sleep(0.1)  # until the other side's threads have stopped spinning
    start = time.perf_counter()
    run()
    return 1000 * (time.perf_counter() - start)


def compare(package, model, threads, length, rounds):
    package.set_threads(threads)
    wrapper, session = package.ModelWrapper(model), plain_session(model, threads)
    feed = {port.name: sample(port, length) for port in session.get_inputs()}
    sides = (lambda: list(wrapper.execute(feed).values()), lambda: session.run(None, feed))
    pairs = zip(*(side() for side in sides), strict=True)
    difference = max(np.abs(got - want).max() / np.abs(want).max() for got, want in pairs)
    times = [[milliseconds(side) for side in sides] for _ in range(rounds)]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    ratio = f"{ours / theirs:.2f}"
    row(model.stem, str(threads), f"{ours:.0f}", f"{theirs:.0f}", ratio, f"{difference:.0e}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--length", type=int, default=128)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as site:
        provide_package(arguments.build.resolve(), Path(site))
        package = importlib.import_module("onnxclean")
        row("Model", "Threads", "onnxclean, ms", "onnxruntime, ms", "Ratio", "Relative difference")
        row(*["---"] * 6)
        for model in arguments.models:
            for threads in (1, 2):
                compare(package, model, threads, arguments.length, arguments.rounds)
