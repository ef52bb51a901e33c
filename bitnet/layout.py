"""How weights lie in device memory: still two bits each, in the order and the code that the kernels decode fastest.

The words of sixteen outputs are interleaved, as [tile of outputs][word of inputs][output in tile]. Neighbouring
threads then read neighbouring words, all for the same inputs, and a block reads one unbroken range.
"""

import numpy as np

from .weights import ZEROS, chunks

TILE = 16


def to_device(words: np.ndarray, quantised: bool) -> np.ndarray:
    """A flat int32 array. The last tile is filled with weights of 0."""
    tiles = np.pad(words, ((0, -len(words) % TILE), (0, 0)), constant_values=ZEROS).reshape(-1, TILE, words.shape[1])
    laid = np.empty((len(tiles), words.shape[1], TILE), np.uint32)
    for some in chunks(tiles):
        laid[some] = _recode(tiles[some], quantised).swapaxes(1, 2)
    return laid.reshape(-1).view(np.int32)


def from_device(laid: np.ndarray, outs: int, quantised: bool) -> np.ndarray:
    tiles = laid.view(np.uint32).reshape(-(-outs // TILE), -1, TILE)
    words = np.empty((len(tiles), TILE, tiles.shape[1]), "<u4")
    for some in chunks(tiles):
        words[some] = _recode(tiles[some], quantised).swapaxes(1, 2)
    return words.reshape(-1, tiles.shape[1])[:outs]


def _recode(words: np.ndarray, quantised: bool) -> np.ndarray:
    """Each of the two recodings is its own inverse."""
    if not quantised:
        # The codes become 11, 10 and 01. As the top bits of a float32, those are -2.0, -0.0 and 2.0.
        return ~words
    # The sixteen codes are transposed as a 4 x 4 matrix. The j-th pair of bits of each byte, taken by one shift and
    # one mask, then holds the codes of the inputs 4j to 4j + 3.
    for distance, mask in ((6, 0x00CC00CC), (12, 0x0000F0F0)):
        differing = (words ^ (words >> distance)) & mask
        words = words ^ differing ^ (differing << distance)
    return words
