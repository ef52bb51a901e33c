"""What the BitNet tests share: the maths in NumPy, and the bundle with expected outputs."""

import hashlib
import json
import shutil

import numpy as np

from helpers import DATA

BUNDLE = DATA / "bitnet"
with np.load(BUNDLE / "cases.npz") as _cases:
    CASES = {key[:-2]: (_cases[key], _cases[key[:-1] + "y"]) for key in _cases if key.endswith("/x")}


def assert_close(result, expected, tolerance=1e-5):
    assert result.dtype == np.float32
    assert result.shape == expected.shape
    np.testing.assert_allclose(result, expected, rtol=0, atol=tolerance * np.abs(expected).max(initial=0))


def assert_right(layer, name):
    x, y = CASES[name]
    assert_close(layer(x), y)


def random_case(outs, ins, *lead, seed=0):
    """Ternary weights, scales, a bias and an input."""
    rng = np.random.default_rng(seed)
    return (
        rng.integers(-1, 2, (outs, ins), dtype=np.int8),
        rng.uniform(0.5, 2, outs).astype(np.float32),
        rng.standard_normal(outs, dtype=np.float32),
        rng.standard_normal((*lead, ins), dtype=np.float32),
    )


def reference(weight, scale, bias, x, activations="float", input_scale=None, bits=8):
    if activations == "int8":
        multiplier = np.float32(127) / np.maximum(np.abs(x).max(-1, keepdims=True), np.float32(1e-5))
        x = np.rint(x * multiplier).astype(np.float64) / multiplier
    elif activations == "static_int8":
        step, most = np.maximum(np.float32(input_scale), np.float32(1e-8)), 2 ** (bits - 1) - 1
        x = np.clip(np.rint(x / step), -most, most).astype(np.float64) * step
    return x.astype(np.float64) @ weight.T.astype(np.float64) * scale + (0 if bias is None else bias)


class Copy:
    """A bundle of one of the test layers in `folder`, to be changed and then `saved()`."""

    def __init__(self, folder, name="int8.segments_code3"):
        self.folder, self.name = folder, name
        self.manifest = json.loads((BUNDLE / "manifest.json").read_bytes())
        (self.layer,) = self.manifest["layers"] = [each for each in self.manifest["layers"] if each["name"] == name]
        self.tensors = self.layer["tensors"]
        (folder / "layers").mkdir(parents=True)
        for role, tensor in self.tensors.items():
            shutil.copy(BUNDLE / "layers" / tensor["path"], self.file(role))

    def file(self, role):
        return self.folder / "layers" / self.tensors[role]["path"]

    def put(self, role, values):
        """Replace a tensor, with a true size and checksum."""
        array = np.asarray(values, self.tensors[role]["dtype"])
        self.file(role).write_bytes(array.tobytes())
        self.tensors[role].update(shape=array.shape, bytes=array.nbytes, sha256=hashlib.sha256(array).hexdigest())

    def saved(self):
        (self.folder / "manifest.json").write_text(json.dumps(self.manifest, indent=1))
        return self.folder
