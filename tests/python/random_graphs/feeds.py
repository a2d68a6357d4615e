"""The inputs of a model. Each trial pairs a way to size them with a way to fill them."""

import numpy as np
from onnx import helper

from .measures import LENGTH
from .sizes import at, is_fixed

LENGTHS = (49, 147, 375, 441, 640, 882, 1125, 22050)
SPECIAL_NUMBERS = (np.nan, np.inf, -np.inf, -0.0, 0.0)
FAR_NUMBERS = (-1e4, 1e4, -30, -17, 17, 30, 100, 1e-8, -1e-8, 1e-3, 0.99, 1, -0.1, -0.3)


def sample(index):
    return lambda rng, size, named: at(size, index)


def by_name(*choices):
    def draw(rng, size, named):
        sizes = LENGTHS if size == LENGTH and 0 not in choices else choices
        return named.setdefault(size, rng.choice(sizes))

    return draw


def one_by_one(share, *choices):
    """That share of the axes have another size than their name stands for."""
    return lambda rng, size, named: rng.choice(choices) if rng.random() < share else at(size, 0)


def plain(rng, shape):
    return rng.uniform(-3, 3, shape)


def halves(rng, shape):
    return rng.integers(-4, 5, shape) / 2


def whole(rng, shape):
    return rng.integers(0, 100, shape)


def tied(rng, shape):
    """Equal along one axis."""
    axis = rng.integers(max(len(shape), 1))
    sizes = [1 if i == axis else size for i, size in enumerate(shape)]
    return np.broadcast_to(rng.integers(1, 500, sizes) / 7, shape)


def sprinkled(numbers, share):
    return lambda rng, shape: np.where(
        rng.random(shape) < share, rng.choice(numbers, shape), plain(rng, shape)
    )


def uniform(rng, shape):
    """One number throughout, as in a row that is wholly masked."""
    return np.full(shape, rng.choice([-1e4, -np.inf, -0.0, -30, 1e4]))


TRIALS = (
    (sample(0), plain),
    (sample(1), plain),
    (sample(1), whole),
    (sample(0), tied),
    (sample(0), sprinkled(SPECIAL_NUMBERS, 0.15)),
    (sample(1), sprinkled([-0.0, 0.0], 0.5)),
    (sample(0), sprinkled(FAR_NUMBERS, 0.5)),
    (by_name(2, 3, 9, 10), halves),
    (by_name(1, 2), uniform),
    (by_name(1, 1, 2), sprinkled(SPECIAL_NUMBERS, 0.5)),
    (by_name(0, 0, 1, 3), plain),
    (by_name(0, 1, 2, 3), halves),
    (one_by_one(0.4, 1), plain),
    (one_by_one(0.4, 1, 2, 7), plain),
    (one_by_one(0.4, 0), plain),
    (one_by_one(1, 0, 1), plain),
)


def filled(rng, shape, dtype, fill):
    if dtype.kind == "f":
        return np.array(fill(rng, shape), dtype, order="C")
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    # A scalar may be a number of trips.
    low, high = (0, 4) if not shape else (-9 * (dtype.kind == "i"), 100)
    return np.array(rng.integers(low, high, shape), dtype)


def draw_trials(shared):
    trials, rng = [], shared.numbers
    for turn, (size_of, fill) in enumerate(TRIALS):
        feeds, named = {}, {}
        for x in shared.inputs:
            if x.name not in shared.defaults:
                shape = [s if is_fixed(s) else size_of(shared.rng, s, named) for s in x.shape]
                feeds[x.name] = filled(rng, shape, helper.tensor_dtype_to_np_dtype(x.dtype), fill)
            elif turn == 1:
                feeds[x.name] = np.asarray(shared.defaults[x.name] * 2)
        trials.append(feeds)
    return trials
