"""Random views, which a NumPy array and a buffer take alike."""

import numpy as np

GUARD = 0xA5


def spread_out(rng, array):
    """A larger array that holds this one's items between guards, and the function that views them in it or its twin."""
    order = rng.sample(range(array.ndim), array.ndim) if rng.random() < 0.5 else list(range(array.ndim))
    keys, shape = [], []
    for extent in np.take(array.shape, order):
        step, before, after = rng.choice([1, 1, 1, 2, 3, 7]), rng.randint(0, 3), rng.randint(0, 3)
        keys.append((slice(before, before + extent * step, step), slice(None, None, rng.choice([1, 1, 1, -1]))))
        shape.append(before + extent * step + after)
    whole = np.full(int(np.prod(shape)) * array.itemsize, GUARD, np.uint8).view(array.dtype).reshape(shape)

    def view(of):
        crops, turns = zip(*keys, strict=True)
        return of[crops][turns].transpose(np.argsort(order).tolist())

    view(whole)[...] = array
    return whole, view


def basic_index(rng, shape):
    def end(extent):
        return rng.choice([None, None, rng.randint(-extent - 1, extent + 1)])

    keys = [
        rng.randrange(-extent, extent)
        if extent and rng.random() < 0.2
        else slice(end(extent), end(extent), rng.choice([None, None, 2, 3, -1, -2]))
        for extent in shape
    ]
    first = rng.randint(0, len(keys))
    keys[first : rng.randint(first, len(keys))] = [...]
    if len(shape) < 5 and rng.random() < 0.2:
        keys.insert(rng.randint(0, len(keys)), None)
    return tuple(keys)
