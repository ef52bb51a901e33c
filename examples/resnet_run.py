"""Runs what resnet_export.py wrote, with neither TVM nor PyTorch, and compares it with PyTorch's answer.

pip install ".[tvm]"
python examples/resnet_run.py resnet
"""

import argparse
import json
import sys
import time
from pathlib import Path

import numpy as np

from anydevice import registry, relax

TOLERANCE = 1e-3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not (libraries := sorted(folder.glob("*.so"))):
        sys.exit(f"{folder} has no library: run resnet_export.py first.")
    expected, labels = np.load(folder / "expected.npz"), json.loads((folder / "labels.json").read_bytes())
    image = expected["image"]

    for library in libraries:
        try:
            model = relax.load(library)
        except registry.DeviceUnavailable as absent:
            print(f"{library.name} is passed over: {absent}")
            continue
        model.bind(np.load(folder / "weights.npz"))
        model.call("main", image)  # The first call compiles the kernels.
        start = time.perf_counter()
        logits = model.call("main", image)
        seconds, error = time.perf_counter() - start, np.abs(logits - expected["logits"]).max()
        print(
            f"{model.device.name}: {labels[str(logits.argmax())]!r} in {seconds * 1e3:.1f} ms, {error:.1e} from PyTorch"
        )
        if not error <= TOLERANCE:
            sys.exit(f"That is past {TOLERANCE}.")


if __name__ == "__main__":
    main()
