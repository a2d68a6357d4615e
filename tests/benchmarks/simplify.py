"""Measure what `simplify` leaves of each model, and how fast that runs in onnxruntime.

    simplify.py ONNXCLEAN TOOLS MODEL...

TOOLS is the folder of judge.py, which makes the inputs. The time is the result's over the
original's: a ratio of medians of interleaved runs on one thread, with onnxruntime's own
optimizations off and then on.
"""

import importlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import onnxruntime as ort

LEVELS = (ort.GraphOptimizationLevel.ORT_DISABLE_ALL, ort.GraphOptimizationLevel.ORT_ENABLE_ALL)
SECONDS = 0.6
FEWEST_RUNS = 9


def time_ratio(judge, original, result, level):
    options = ort.SessionOptions()
    options.graph_optimization_level = level
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    sessions = [ort.InferenceSession(str(path), options) for path in (original, result)]
    feeds = judge.make_feeds(original, 0)
    times = ([], [])
    while len(times[0]) < FEWEST_RUNS or sum(times[0]) < SECONDS:
        for session, taken in zip(sessions, times, strict=True):
            start = time.thread_time()
            judge.run(session, feeds)
            taken.append(time.thread_time() - start)
    return statistics.median(times[1]) / statistics.median(times[0])


def main(program, tools, *models):
    sys.path.insert(0, tools)
    judge = importlib.import_module("judge")
    print("model\tbefore\tafter\ttime\ttime, optimized")
    for model in map(Path, models):
        oracle = model.parent / "oracles" / model.name
        with tempfile.TemporaryDirectory() as folder:
            result = Path(folder) / model.name
            command = [program, "-q", "-p", "simplify", "--verify", "off", model, result]
            subprocess.run(command, check=True)
            original = oracle if oracle.exists() else model
            ratios = [f"{time_ratio(judge, original, result, level):.2f}" for level in LEVELS]
            counts = [judge.count_nodes(path) for path in (model, result)]
            print(model.stem, *counts, *ratios, sep="\t", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
