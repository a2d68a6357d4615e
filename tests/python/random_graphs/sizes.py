"""Sizes and shapes. A fixed size is an int, and a dynamic one has two sample values.

The samples guide the generator towards a model that can run. They do not limit what is fed."""

import operator

SAMPLES = 2


class Dynamic:
    def __init__(self, values, name=None):
        self.values = tuple(values)
        self.name = name

    def __eq__(self, other):
        return isinstance(other, Dynamic) and self.values == other.values

    def __hash__(self):
        return hash(self.values)

    def __add__(self, other):
        return combine(operator.add, self, other)

    def __mul__(self, other):
        return combine(operator.mul, self, other)

    def __floordiv__(self, other):
        return combine(operator.floordiv, self, other)

    __radd__ = __add__
    __rmul__ = __mul__


def is_fixed(*sizes):
    return all(isinstance(size, int) for size in sizes)


def at(size, sample):
    return size if isinstance(size, int) else size.values[sample]


def combine(function, *sizes):
    if is_fixed(*sizes):
        return function(*sizes)
    return Dynamic(function(*(at(size, sample) for size in sizes)) for sample in range(SAMPLES))


def new_symbols(rng):
    samples = rng.sample([3, 4, 5], 3), rng.sample([2, 6, 7], 3)
    return [Dynamic(sizes, name) for name, *sizes in zip("NTU", *samples, strict=True)]


def smallest(size):
    return size if is_fixed(size) else min(size.values)


def broadcast(*shapes):
    result = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis in range(-len(shape), 0):
            if result[axis] == 1:
                result[axis] = shape[axis]
    return result


def replaced(shape, axis, size):
    result = list(shape)
    result[axis] = size
    return result
