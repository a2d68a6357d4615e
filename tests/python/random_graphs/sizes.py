"""Sizes and shapes. A fixed size is an int, and a dynamic one has a value for each trial."""

import operator

TRIALS = 4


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


def at(size, trial):
    return size if isinstance(size, int) else size.values[trial]


def combine(function, *sizes):
    if is_fixed(*sizes):
        return function(*sizes)
    return Dynamic(function(*(at(size, trial) for size in sizes)) for trial in range(TRIALS))


def new_symbols(rng):
    """No size is 0 or 1 in the first two trials. Some are 1 in the third, and 0 in the last."""
    trials = [rng.sample([3, 4, 5], 3), rng.sample([2, 6, 7], 3)]
    trials += [[rng.choice(sizes) for _ in range(3)] for sizes in ([1, 1, 2], [0, 0, 1, 2, 3])]
    return [Dynamic(sizes, name) for name, *sizes in zip("NTU", *trials, strict=True)]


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
