"""Every shipped pipeline keeps the meaning of random models, and their judge can tell.

For other seeds, or more of them, see random_graphs/__main__.py."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx.parser
import pytest
from random_graphs import leeway
from random_graphs.runtime import Crash, Sandbox, load_and_run

GRAPHS = 1000


def test_random_graphs(program):
    command = [sys.executable, "-m", "random_graphs", program, "--count", str(GRAPHS)]
    done = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"0 of {GRAPHS} models fail" in done.stdout
    for pipeline in (Path(__file__).parents[2] / "pipelines").glob("*.yaml"):
        assert f"right after {pipeline.stem}\n" in done.stdout, f"{pipeline.stem} only refused"


def serialized(nodes):
    """From x to y. A number after a $ is a constant."""
    constants = {}
    for word in nodes.replace(",", " ").replace(")", " ").replace("(", " ").split():
        if word.startswith("$"):
            constants.setdefault(word, f"k{len(constants)}")
    for word in sorted(constants, key=len, reverse=True):
        nodes = nodes.replace(word, constants[word])
    stored = ", ".join(f"float[1] {name} = {{{word[1:]}}}" for word, name in constants.items())
    header = '<ir_version: 8, opset_import: ["" : 17]> g (float[N] x) => (float[?] y)'
    return onnx.parser.parse_model(f"{header} <{stored}> {{ {nodes} }}").SerializeToString()


def verdict(original, result, x):
    """The symptom, or None. The two must differ, or the leeway would not be asked."""
    feeds = {"x": np.asarray(x, np.float32)}
    (wanted,), (results,) = (load_and_run(serialized(text), [feeds]) for text in (original, result))
    assert leeway.difference(results, wanted)
    found, _ = leeway.weigh(serialized(original), feeds, results, wanted)
    return found and found[0]


WHOLE = np.arange(1, 300)
THERE_AND_BACK = "a = Div(v, $49) b = Mul(a, $49) y = Floor(b)"
SIGMOID = "n = Neg(x) e = Exp(n) a = Add(e, $1) s = Div($1, a)"
TO_INTEGER = "i = Cast<to=7>(v) y = Cast<to=1>(i)"

FAULTS = {
    "a step that every runtime takes alike": (
        f"v = Abs(x) {THERE_AND_BACK}",
        "y = Floor(x)",
        WHOLE,
    ),
    "a step on a size": (
        f"t = Tanh(x) s = Shape(t) v = Cast<to=1>(s) {THERE_AND_BACK}",
        "s = Shape(x) y = Cast<to=1>(s)",
        np.zeros(27),
    ),
    "a wrong step behind a library function": (
        "t = Exp(x) y = Floor(t)",
        "t = Exp(x) y = Round(t)",
        [1],
    ),
    "a wrong factor behind a sum": (
        "s = ReduceSum(x) y = Mul(s, $2)",
        "s = ReduceSum(x) y = Mul(s, $2.001)",
        [1, 2],
    ),
    "a new cancellation": (
        "a = Sub(x, $10000) y = Mul(a, $0.3)",
        "a = Mul(x, $0.3) y = Sub(a, $3000)",
        [10000.5],
    ),
    "a lost tail": (f"{SIGMOID} y = Log(s)", "s = Sigmoid(x) y = Log(s)", [-17, -30]),
    "a lost NaN": (
        "e = Exp(x) s = ReduceSum(e) p = Div(e, s) n = IsNaN(p) y = Where(n, $0, p)",
        "y = Softmax(x)",
        [-1e4, -1e4],
    ),
    "the sign of 0 at a pole": ("a = Add(x, $0) y = Div($1, a)", "y = Div($1, x)", [-0.0]),
    "a fold of what is open": (f"v = Div($1, $0) {TO_INTEGER}", "y = Abs($0)", [1]),
    "a number beside what is open": (f"v = Abs(x) {TO_INTEGER}", "y = Mul(x, $0)", [np.inf, 2]),
    "a shape": ("y = Add(x, $1)", "y = Abs($1)", []),
}

NO_FAULTS = {
    "a step behind a sum": (
        f"v = ReduceSum(x) {THERE_AND_BACK}",
        "v = ReduceSum(x) y = Floor(v)",
        [20, 7],
    ),
    "a pole behind a sum": (
        "s = ReduceSum(x) a = Add(s, $0.1) b = Add(a, $0.2) y = Div($1, b)",
        "s = ReduceSum(x) b = Add(s, $0.3) y = Div($1, b)",
        [-0.3],
    ),
    "a tail that nothing magnifies but a step": (
        f"{SIGMOID} y = Ceil(s)",
        "s = Sigmoid(x) y = Ceil(s)",
        [-30],
    ),
    "an infinity cast to an integer": (f"v = Abs(x) {TO_INTEGER}", "y = Min(x, $2)", [np.inf, 2]),
    "the greatest beside a NaN": (
        "y = ReduceMax(x)",
        "y = Abs($7)",
        [1, np.nan, 2],
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_the_judge_finds(name):
    assert verdict(*FAULTS[name])


@pytest.mark.parametrize("name", NO_FAULTS)
def test_the_judge_allows(name):
    assert not verdict(*NO_FAULTS[name])


def test_the_sandbox_survives_an_abort():
    sandbox = Sandbox()
    with pytest.raises(Crash):
        sandbox.call(os.abort)
    assert sandbox.call(abs, -1) == 1
    sandbox.close()
