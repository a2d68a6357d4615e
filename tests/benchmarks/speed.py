"""Time whole processes in turn, and print ratios of medians as a table.

    speed.py ONNXCLEAN peers MODEL...       `simplify`, verified, beside other cleaners and cp
    speed.py ONNXCLEAN growth SMALL LARGE   every shipped pipeline on two sizes of a model

Results are written to $TMPDIR.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import peers


@dataclass
class Cost:
    seconds: float
    megabytes: float


def run_once(command):
    """`command` lacks only its output file. None if it fails."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen([*command, Path(folder) / "out.onnx"], **quiet)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        cost = Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)
    return None if process.returncode else cost


def measure(commands, rounds):
    """The median time and the peak memory of each command that never failed."""
    runs = [{name: run_once(each) for name, each in commands.items()} for _ in range(rounds)]
    costs = {name: [run[name] for run in runs] for name in commands}
    return {
        name: Cost(statistics.median(c.seconds for c in each), max(c.megabytes for c in each))
        for name, each in costs.items()
        if all(each)
    }


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def beside_peers(program, models, rounds):
    row("Model", "Tool", "Seconds", "× ours", "Peak MB")
    row(*["---"] * 5)
    for model in models:
        commands = {
            "onnxclean": [program, "-p", "simplify", "--require-verified", model],
            "onnxclean, unverified": [program, "-p", "simplify", "--verify", "off", model],
            "cp": ["cp", model],
            **{name: [sys.executable, peers.__file__, name, model] for name in peers.PEERS},
        }
        run_once(commands["cp"])  # so that the first in turn does not pay for the disk
        costs = measure(commands, rounds)
        for name in commands:
            title = f"{model.stem} ({model.stat().st_size / 1e6:.0f} MB)" * (name == "onnxclean")
            if cost := costs.get(name):
                ratio = cost.seconds / costs["onnxclean"].seconds
                row(title, name, f"{cost.seconds:.2f}", f"{ratio:.2f}", f"{cost.megabytes:.0f}")
            else:
                row(title, name, "fails", "", "")


def growth(program, models, rounds):
    row("Pipeline", "Seconds", "× time", "Peak MB", "× memory")
    row(*["---"] * 5)
    for pipeline in json.loads(subprocess.check_output([program, "pipelines", "--json"])):
        command = [program, "-p", pipeline["name"], "--require-verified"]
        small, large = measure({model: [*command, model] for model in models}, rounds).values()
        row(
            pipeline["name"],
            f"{small.seconds:.2f}, {large.seconds:.2f}",
            f"{large.seconds / small.seconds:.1f}",
            f"{small.megabytes:.0f}, {large.megabytes:.0f}",
            f"{large.megabytes / small.megabytes:.1f}",
        )


if __name__ == "__main__":
    tables = {"peers": beside_peers, "growth": growth}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("program")
    parser.add_argument("table", choices=tables)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    tables[arguments.table](arguments.program, arguments.models, arguments.rounds)
