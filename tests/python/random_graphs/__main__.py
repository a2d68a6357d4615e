"""Puts random models through the shipped pipelines, and prints each kind of failure, shrunk.

    PYTHONPATH=tests/python python -m random_graphs build/src/cli/onnxclean --count 20000

Every model goes through `simplify`, and through some of the other pipelines in rotation."""

import argparse
import collections
import itertools
import multiprocessing
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from .graphs import all_nodes
from .judge import Judge
from .model import random_model
from .shrink import shrink

VERIFIED_SHARE = 4  # One model in so many also goes through one pipeline with default settings.


@dataclass
class Failure:
    seed: int
    pipeline: str
    nodes: int
    kind: str


def parse_arguments():
    parser = argparse.ArgumentParser("random_graphs", description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("program", type=Path)
    add("--count", type=int, default=1000, help="of seeds, each of which is one model")
    add("--first", type=int, default=0, help="the first seed")
    add("--jobs", type=int, default=2, help="processes")
    add("--rotate", type=int, default=3, help="pipelines for each model, besides simplify")
    add("--pipeline", action="append", help="only this one, also verified; may be repeated")
    add("--examples", type=int, default=1, help="failures to shrink, of each kind")
    add("--out", type=Path, help="a folder for the shrunk models and their feeds")
    add("--replay", type=Path, nargs="+", help="judge these .onnx files from --out, and no seeds")
    return parser.parse_args()


def start_worker(given, folder):
    global arguments, judge, others
    arguments, judge = given, Judge(given.program, Path(tempfile.mkdtemp(dir=folder)))
    others = [name for name in judge.pipelines() if name != "simplify"]


def original_of(seed):
    """The first of the seed's models that onnxruntime can run."""
    for draw in itertools.count():
        if original := judge.original(*random_model(seed, draw)):
            return original
        judge.tally["models drawn again, since onnxruntime runs them on no input"] += 1


def runs_of(seed):
    """Pipelines, each with whether it is also run with verification."""
    if arguments.pipeline:
        return [(name, True) for name in arguments.pipeline]
    count = min(arguments.rotate, len(others))
    names = ["simplify", *(others[(seed * count + i) % len(others)] for i in range(count))]
    verified = seed // VERIFIED_SHARE % len(names) if seed % VERIFIED_SHARE == 0 else None
    return [(name, i == verified) for i, name in enumerate(names)]


def try_seed(seed):
    judge.tally.clear()
    original = original_of(seed)
    faults = {name: judge.fault(original, name, verified) for name, verified in runs_of(seed)}
    tally, failures, kinds = judge.tally.copy(), [], {}
    for pipeline, fault in faults.items():
        if fault:
            # Pipelines share passes, so that one fault shows in several.
            sign = fault.symptom, fault.particulars
            if sign not in kinds:
                suspects = judge.suspects(original, pipeline, fault)
                kinds[sign] = ", ".join([fault.symptom, *suspects[-1:]])
            nodes = len(all_nodes(original.model.graph))
            failures.append(Failure(seed, pipeline, nodes, kinds[sign]))
    return tally, failures


def shown(array):
    """Briefly. The .npz file has all of it."""
    return np.array2string(array.ravel(), 100, separator=", ", threshold=48, floatmode="unique")


def example(failure):
    original, pipeline = original_of(failure.seed), failure.pipeline
    fault = judge.fault(original, pipeline, is_verified=True)
    if not fault:
        return f"--first {failure.seed} --count 1 --pipeline {pipeline} did not fail again\n"
    original, fault = shrink(judge, original, pipeline, fault)
    lines = [
        f"--first {failure.seed} --count 1 --pipeline {pipeline}",
        f"{fault.symptom}: {fault.particulars}",
        f"suspects: {', '.join(judge.suspects(original, pipeline, fault))}",
        onnx.printer.to_text(original.model),
        *(f"{name} = {list(x.shape)} {shown(x)}" for name, x in fault.feeds.items()),
    ]
    text = "\n".join(lines) + "\n"
    if arguments.out:
        stem = arguments.out / f"{failure.seed}.{pipeline}"
        Path(f"{stem}.onnx").write_bytes(original.serialized)
        Path(f"{stem}.txt").write_text(text)
        np.savez(f"{stem}.npz", **fault.feeds)
    return text


def replay(path):
    original = judge.original(onnx.load(path), [dict(np.load(path.with_suffix(".npz")))])
    fault = judge.fault(original, path.suffixes[-2][1:], is_verified=True)
    return fault and f"{fault.symptom}: {fault.particulars}"


def try_files(pool, paths):
    faults = list(pool.map(replay, paths))
    for path, fault in zip(paths, faults, strict=True):
        print(f"{path}: {fault or 'right'}")
    return any(faults)


def try_seeds(pool, given):
    tally, kinds = collections.Counter(), collections.defaultdict(list)
    seeds = range(given.first, given.first + given.count)
    for done, (counts, failures) in enumerate(pool.map(try_seed, seeds, chunksize=5), 1):
        tally += counts
        for failure in failures:
            kinds[failure.kind].append(failure)
        if done % 1000 == 0:
            print(f"{done} models, {len(kinds)} kinds of failure", file=sys.stderr)
    examples = {}
    for kind, failures in sorted(kinds.items()):
        smallest = {f.seed: f for f in sorted(failures[::-1], key=lambda f: f.nodes)}
        examples[kind] = pool.map(example, list(smallest.values())[: given.examples])
    for kind, texts in examples.items():
        cases = " ".join(f"{f.seed}:{f.pipeline}" for f in kinds[kind][:12])
        print(f"==== {kind}: {len(kinds[kind])} times, as in {cases}\n", *texts, sep="\n")
    for label, count in sorted(tally.items()):
        print(f"{count:8} {label}")
    failed = {failure.seed for failures in kinds.values() for failure in failures}
    print(f"{len(failed)} of {given.count} models fail, in {len(kinds)} ways")
    return bool(failed)


def main():
    given = parse_arguments()
    if given.out:
        os.makedirs(given.out, exist_ok=True)
    context = multiprocessing.get_context("fork")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(given.jobs, context, start_worker, (given, folder)) as pool,
    ):
        return try_files(pool, given.replay) if given.replay else try_seeds(pool, given)


if __name__ == "__main__":
    sys.exit(main())
