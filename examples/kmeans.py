"""Cluster points by k-means: those of a .npy file with one point in each row, or else made-up ones.

    python examples/kmeans.py [POINTS.npy] [--clusters K] [--device NAME]

It shows a kernel factory, shared memory, barriers and atomics.
"""

import argparse
import math

import numpy as np

from anydevice import devices
from anydevice import lang as al

BLOCK = 256
Table, Integers = al.Array2D[al.f32], al.Array[al.i32]


def make_assign(clusters: int, axes: int) -> al.Kernel:
    """A kernel for these sizes. As constants, they let a point stay in registers and the sums in shared memory."""

    @al.kernel(block=BLOCK)
    def assign(points: Table, centres: Table, labels: Integers, sums: Table, moved: Integers) -> None:
        """Give each point its nearest centre. Each row of `sums` gets its cluster's total, and then its count."""
        block_sums = al.shared(clusters * (axes + 1), al.f32)
        i, changed = al.global_id(), False
        if i < len(points):
            point = tuple(points[i, axis] for axis in range(axes))
            label, least = 0, math.inf
            for cluster in range(clusters):
                distance = sum((x - centres[cluster, axis]) ** 2 for axis, x in enumerate(point))
                if distance < least:
                    label, least = cluster, distance
            changed, labels[i] = label != labels[i], label
            for column, x in enumerate((*point, 1)):
                al.atomic_add(block_sums, label * (axes + 1) + column, x)
        al.barrier()
        for k in range(al.local_id(), len(block_sums), BLOCK):
            al.atomic_add(sums, divmod(k, axes + 1), block_sums[k])
        count = al.block_sum(changed)
        if al.local_id() == 0:
            al.atomic_add(moved, 0, count)

    return assign


@al.kernel(block=(8, 8))
def recentre(sums: Table, centres: Table) -> None:
    axis, cluster = al.global_id(0), al.global_id(1)
    count = sums[cluster, centres.shape[1]]
    if count > 0:
        centres[cluster, axis] = sums[cluster, axis] / count


def spread_out(points: np.ndarray, clusters: int) -> np.ndarray:
    """First centres: each is the point, of a sample, that is farthest from those before it."""
    sample, chosen = points[:: len(points) // 4096 + 1], [points[0]]
    while len(chosen) < clusters:
        chosen.append(sample[np.min([((sample - centre) ** 2).sum(1) for centre in chosen], 0).argmax()])
    return np.array(chosen)


def kmeans(dev: devices.Device, data: np.ndarray, clusters: int) -> tuple[np.ndarray, np.ndarray]:
    """The centres, and each point's cluster."""
    count, axes = data.shape
    assign = make_assign(clusters, axes)
    points, centres = dev.upload(data), dev.upload(spread_out(data, clusters))
    labels = dev.upload(np.full(count, -1, "int32"))
    for _ in range(100):
        sums, moved = dev.alloc((clusters, axes + 1), "float32"), dev.alloc(1, "int32")
        assign(points, centres, labels, sums, moved, threads=count)
        recentre(sums, centres, threads=(axes, clusters))
        if moved.read()[0] == 0:
            break
    return centres.read(), labels.read()


def main() -> None:
    parser = argparse.ArgumentParser(description="Cluster points by k-means.")
    parser.add_argument("points", nargs="?", type=argparse.FileType("rb"))
    parser.add_argument("--clusters", type=int, default=6)
    parser.add_argument("--device", help="the best one here, unless given")
    options = parser.parse_args()
    if options.clusters < 1:
        parser.error("--clusters must be 1 or more")

    if options.points:
        data = np.load(options.points)
    else:
        rng = np.random.default_rng(0)
        data = rng.choice(rng.uniform(-20, 20, (options.clusters, 3)), 1_000_000) + rng.normal(size=(1_000_000, 3))
    if data.ndim != 2 or not data.size:
        parser.error(f"the points must be the rows of a table, not of shape {data.shape}")
    dev = devices.get(options.device)
    centres, labels = kmeans(dev, data.astype("float32"), options.clusters)
    print(f"{len(data):,} points on {dev.name}")
    for centre, size in zip(centres, np.bincount(labels, minlength=len(centres)), strict=True):
        print(f"{size:9,} round", *(f"{x:8.2f}" for x in centre))


if __name__ == "__main__":
    main()
