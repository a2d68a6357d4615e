"""Builds a graph node by node, spelling each operator as the opset requires."""

import itertools
import math
import random
from dataclasses import dataclass, field

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from .sizes import SAMPLES, at, broadcast, is_fixed, new_symbols

FLOAT, INT64, BOOL = TensorProto.FLOAT, TensorProto.INT64, TensorProto.BOOL

# The opset from which these attributes, in this order, are inputs.
BECAME_INPUTS = {
    "Clip": (11, ["min", "max"]),
    "Pad": (11, ["pads", "value", "axes"]),
    "ReduceMax": (18, ["axes"]),
    "ReduceMean": (18, ["axes"]),
    "ReduceMin": (18, ["axes"]),
    "ReduceProd": (18, ["axes"]),
    "ReduceSum": (13, ["axes"]),
    "Slice": (10, ["starts", "ends", "axes", "steps"]),
    "Split": (13, ["split"]),
    "Squeeze": (13, ["axes"]),
    "Unsqueeze": (13, ["axes"]),
}

# Factors and addends of real models. Most round, and some undo one another.
PLAIN_NUMBERS = (0.1, 0.3, 0.5, 0.7, 1 / 3, 2, 3, 5, 7, 10, 49, 255, 0.01, -1, -3)


@dataclass(eq=False)
class Value:
    name: str
    shape: list
    dtype: int = FLOAT

    @property
    def rank(self):
        return len(self.shape)

    @property
    def count(self):
        """Of its elements, in the larger sample."""
        return max(math.prod(at(size, i) for size in self.shape) for i in range(SAMPLES))

    def declared(self, with_sizes=True):
        sizes = [size if is_fixed(size) else size.name for size in self.shape]
        return helper.make_tensor_value_info(
            self.name, self.dtype, sizes if with_sizes else [None] * self.rank
        )


@dataclass
class Shared:
    """What the graphs of one model have in common."""

    rng: random.Random
    numbers: np.random.Generator
    opset: int
    symbols: list
    ids: itertools.count = field(default_factory=itertools.count)
    inputs: list = field(default_factory=list)
    defaults: dict = field(default_factory=dict)
    functions: list = field(default_factory=list)
    real: int = FLOAT  # the type that the model computes in
    open_share: float = 0.4  # of the inputs' sizes
    value_info: list = field(default_factory=list)
    is_stale: bool = False  # whether a declared size holds only for some inputs

    @classmethod
    def seeded(cls, seed):
        rng = random.Random(seed)
        return cls(rng, np.random.default_rng(seed), rng.randint(7, 25), new_symbols(rng))


class Builder:
    def __init__(self, shared, parent=None, is_function=False):
        self.shared, self.rng, self.opset = shared, shared.rng, shared.opset
        self.real = shared.real
        self.is_function = is_function or bool(parent and parent.is_function)
        self.depth = parent.depth + 1 if parent else int(is_function)
        self.nodes, self.initializers, self.made = [], [], []
        self.operands = list(parent.operands) if parent else []
        self.weights = dict(parent.weights) if parent else {}

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *choices):
        return self.rng.choice(choices)

    def usually(self, hit, *misses):
        return hit if self.chance(0.88) else self.pick(*misses)

    def size(self):
        if self.chance(self.shared.open_share):
            return self.pick(*self.shared.symbols)
        return 0 if self.chance(0.015) else self.pick(1, 1, 2, 3, 4, 6)

    def spell_axis(self, axis, rank):
        return axis - rank if self.opset >= 11 and self.chance(0.4) else axis

    def value(self, shape, dtype=None):
        prefix = self.usually("v", "/layer.0/v:", "1", "v-")
        return Value(f"{prefix}{next(self.shared.ids)}", list(shape), dtype or self.real)

    def input(self, shape, dtype=None):
        self.shared.inputs.append(self.value(shape, dtype))
        return self.shared.inputs[-1]

    def constant(self, numbers, dtype=None):
        dtype = dtype or self.real
        array = np.asarray(numbers, helper.tensor_dtype_to_np_dtype(dtype))
        value = self.value(array.shape, dtype)
        tensor = numpy_helper.from_array(array, value.name)
        if self.is_function or (self.opset >= 9 and self.chance(0.1)):
            self.nodes.append(helper.make_node("Constant", [], [value.name], value=tensor))
            return value
        self.initializers.append(tensor)
        if dtype == self.real and self.chance(0.02) and self.may_have_default():
            self.shared.inputs.append(value)
            self.shared.defaults[value.name] = array
        return value

    def may_have_default(self):
        return self.depth == 0

    def ints(self, numbers):
        return self.constant(numbers, INT64)

    def weight(self, shape, positive=False):
        """A new one, or an earlier one again, or a copy of that."""
        key = (tuple(shape), positive)
        if key in self.weights and self.chance(0.4):
            value, array = self.weights[key]
            return value if self.chance(0.6) else self.constant(array)
        array = self.shared.numbers.uniform(0.5 if positive else -1, 1.5 if positive else 1, shape)
        self.weights[key] = (self.constant(array), array)
        return self.weights[key][0]

    def node(self, op_type, inputs, shapes, dtype=None, **attributes):
        """An input that is a number becomes a constant. An attribute that is None is left out."""
        since, names = BECAME_INPUTS.get(op_type, (0, []))
        inputs = list(inputs)
        for name in names if self.opset >= since else []:
            given = attributes.pop(name, None)
            inputs.append(self.ints(given) if isinstance(given, list) else given)
        while inputs[-1] is None:
            inputs.pop()
        inputs = [self.constant(x) if isinstance(x, int | float) else x for x in inputs]
        outputs = [self.value(shape, dtype) for shape in shapes]
        names = [[x.name if x else "" for x in values] for values in (inputs, outputs)]
        self.nodes.append(helper.make_node(op_type, *names, **attributes))
        self.made += outputs
        return outputs

    def op(self, op_type, *inputs, shape=None, dtype=None, **attributes):
        """Unless told otherwise, the result has the type of an elementwise operator's."""
        values = [x for x in inputs if isinstance(x, Value)]
        shape = broadcast(*(x.shape for x in values)) if shape is None else shape
        return self.node(op_type, inputs, [shape], dtype or values[0].dtype, **attributes)[0]

    def either_way(self, op_type, a, b):
        return self.op(op_type, *self.pick((a, b), (b, a)))

    def cast(self, x, dtype):
        return self.op("Cast", x, dtype=dtype, to=dtype)

    def transpose(self, x, perm):
        is_default = perm == list(range(x.rank))[::-1] and self.chance(0.5)
        shape = [x.shape[axis] for axis in perm]
        return self.op("Transpose", x, shape=shape, perm=None if is_default else perm)

    def reduce(self, op_type, x, axes, keepdims=1):
        shape = [1 if i in axes else s for i, s in enumerate(x.shape) if keepdims or i not in axes]
        axes = [self.spell_axis(axis, x.rank) for axis in axes]
        return self.op(op_type, x, shape=shape, axes=axes, keepdims=keepdims)

    def operand_for(self, x, positive=False):
        """A constant that broadcasts with `x`, and now and then enlarges it."""
        shape = [s if is_fixed(s) and self.chance(0.4) else 1 for s in x.shape]
        shape = shape[self.rng.randint(0, x.rank) :]
        larger = [2 if size == 1 else 1 for size in x.shape]
        return self.weight(self.usually(shape, [1] * (x.rank + 1), larger), positive)

    def sometimes_bounded(self, x):
        """Unbounded values soon become infinite, and then show little."""
        return self.op("Tanh", x) if self.chance(0.25) else x

    def namesake(self, x):
        """A new input with the sizes of `x`, under their names."""
        return self.like(x) if self.is_function else self.input(x.shape)

    def like(self, x):
        """A value in view that has the shape of `x`."""
        return self.pick(x, *(other for other in self.operands if other.shape == x.shape))

    def traced(self, x):
        """Declares the sizes of one sample, as an exporter that traces does."""
        self.shared.is_stale |= not is_fixed(*x.shape)
        return Value(x.name, [at(size, 0) for size in x.shape], x.dtype).declared()

    def graph(self, inputs, outputs):
        return helper.make_graph(self.nodes, "graph", inputs, outputs, self.initializers)


PATTERNS = []


def pattern(accepts=lambda x: True, example=None, since=7, weight=1):
    """Registers a function from a builder and a float value to another float value.

    `example` draws the shape of a new input, for when no value at hand is accepted."""

    def register(function):
        PATTERNS.extend([(function, accepts, example, since)] * weight)
        return function

    return register


def has_axes(x):
    return x.rank > 0


def grow(g, x, steps):
    """Applies random patterns, most of them to the latest result, and returns the last result."""
    while steps > 0:
        function, accepts, example, since = g.rng.choice(PATTERNS)
        source = x if g.chance(0.8) else g.pick(x, *g.operands)
        if since > g.opset or not (accepts(source) or (example and not g.is_function)):
            continue
        result = function(g, source if accepts(source) else g.input(example(g)))
        if result.rank <= 6 and result.count <= 4000:
            g.operands.append(result)
            x = result
        steps -= 1
    return x
